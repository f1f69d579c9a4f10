// Stockfish's positions and moves in Endbase's terms.
//
// SPDX-License-Identifier: MIT
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "../../position.h"
#include "endbase.h"

// Defined in position.cpp.
namespace Stockfish::Zobrist {
extern Key psq[PIECE_NB][SQUARE_NB];
extern Key side;
}

namespace Stockfish::Endbase {

inline endbase_position converted(const Position& pos) {
    endbase_position position{};
    position.white = pos.pieces(WHITE);
    position.black = pos.pieces(BLACK);
    position.kings = pos.pieces(KING);
    position.queens = pos.pieces(QUEEN);
    position.rooks = pos.pieces(ROOK);
    position.bishops = pos.pieces(BISHOP);
    position.knights = pos.pieces(KNIGHT);
    position.pawns = pos.pieces(PAWN);
    position.en_passant = pos.ep_square() == SQ_NONE ? 0 : uint8_t(pos.ep_square());
    position.white_to_move = pos.side_to_move() == WHITE;
    return position;
}

inline Move converted(const endbase_move& move, const Position& pos) {
    const Square from = Square(move.from), to = Square(move.to);
    for (PieceType type : {KNIGHT, BISHOP, ROOK, QUEEN})
        if (move.promotion == "nbrq"[type - KNIGHT])
            return Move::make<PROMOTION>(from, to, type);
    const bool isPassing = to == pos.ep_square() && type_of(pos.piece_on(from)) == PAWN;
    return isPassing ? Move::make<EN_PASSANT>(from, to) : Move(from, to);
}

inline endbase_move converted(Move move) {
    const char promotion = move.type_of() == PROMOTION ? "nbrq"[move.promotion_type() - KNIGHT] : 0;
    return {{}, uint8_t(move.from_sq()), uint8_t(move.to_sq()), promotion, 0};
}

// The positions that may yet be repeated, with the present one last.
class Game {
  public:
    Game(const Position& pos, unsigned gameFlags) : positions{converted(pos)}, flags(gameFlags) {
        const StateInfo* state = pos.state();
        positions[0].clock = uint32_t(state->rule50);
        key = state->key * 0x9e3779b97f4a7c15 + (Key(state->rule50) << 8) + flags;
        for (int plies = std::min(state->rule50, state->pliesFromNull); plies > 0; --plies) {
            endbase_position earlier = positions.back();
            if (!take_back(earlier, state->key ^ state->previous->key ^ Zobrist::side))
                break;
            positions.push_back(earlier);
            state = state->previous;
            key += state->key;
        }
        std::reverse(positions.begin(), positions.end());
    }

    endbase_game view() const { return {positions.data(), positions.size(), flags}; }

    // Equal for games whose verdicts are the same.
    Key key;

  private:
    // Stockfish keeps only the keys of earlier positions, but their difference names the move.
    // None fits if a right to castle or to take en passant was lost, which no repetition crosses.
    static bool take_back(endbase_position& position, Key difference) {
        const Color mover = position.white_to_move ? BLACK : WHITE;
        uint64_t& own = mover == WHITE ? position.white : position.black;
        uint64_t* const boards[] = {&position.knights, &position.bishops, &position.rooks,
                                    &position.queens, &position.kings};
        for (PieceType type : {KNIGHT, BISHOP, ROOK, QUEEN, KING}) {
            const Key* keys = Zobrist::psq[make_piece(mover, type)];
            for (Bitboard pieces = *boards[type - KNIGHT] & own; pieces;) {
                const Square to = pop_lsb(pieces);
                const auto from = std::find(keys, keys + SQUARE_NB, difference ^ keys[to]) - keys;
                if (from == SQUARE_NB)
                    continue;
                const uint64_t squares = square_bb(Square(from)) | to;
                *boards[type - KNIGHT] ^= squares;
                own ^= squares;
                position.white_to_move = mover == WHITE;
                return true;
            }
        }
        return false;
    }

    std::vector<endbase_position> positions;
    unsigned flags;
};

}
