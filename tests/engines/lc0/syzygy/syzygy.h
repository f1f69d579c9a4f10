// Stands in for Lc0's headers, with as much of their interface as the replacement uses.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "endbase.h"

namespace lczero {

using Move = std::string;

// Lc0 sees each board from the side to move, so Black's has its ranks mirrored.
struct ChessBoard {
    struct Squares {
        uint64_t bits;
        uint64_t as_int() const { return bits; }
    };
    struct Castlings {
        bool no_legal_castle() const { return true; }
    };

    endbase_position real;

    bool flipped() const { return !real.white_to_move; }
    Squares seen(uint64_t bits) const { return {flipped() ? __builtin_bswap64(bits) : bits}; }
    Squares ours() const { return seen(flipped() ? real.black : real.white); }
    Squares theirs() const { return seen(flipped() ? real.white : real.black); }
    Squares kings() const { return seen(real.kings); }
    Squares queens() const { return seen(real.queens); }
    Squares rooks() const { return seen(real.rooks); }
    Squares bishops() const { return seen(real.bishops); }
    Squares knights() const { return seen(real.knights); }
    Squares pawns() const { return seen(real.pawns); }
    Squares en_passant() const { return {real.en_passant ? 1ull << (56 + real.en_passant % 8) : 0}; }
    Castlings castlings() const { return {}; }
    Move ParseMove(const std::string& text) const { return text; }
};

struct Position {
    ChessBoard board;

    const ChessBoard& GetBoard() const { return board; }
    int GetRule50Ply() const { return int(board.real.clock); }
};

enum WDLScore { WDL_LOSS = -2, WDL_DRAW = 0, WDL_WIN = 2 };
enum ProbeState { FAIL, OK };

struct SyzygyTablebase {
    SyzygyTablebase();
    ~SyzygyTablebase();
    bool init(const std::string&);
    WDLScore probe_wdl(const Position&, ProbeState*);
    int probe_dtz(const Position&, ProbeState*);
    bool root_probe(const Position&, bool, bool, std::vector<Move>*);
    bool root_probe_wdl(const Position&, std::vector<Move>*);

    std::string paths_;
    int max_cardinality_;
    std::unique_ptr<class SyzygyTablebaseImpl> impl_;
};

} // namespace lczero
