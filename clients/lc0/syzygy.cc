// Lc0's table interface, answered by Endbase. It needs Lc0 0.32 or later.
//
// Put it and endbase.h in src/syzygy, in place of Lc0's syzygy.cc, and link libendbase.a.
//
// SPDX-License-Identifier: MIT

#include "syzygy/syzygy.h"

#include <algorithm>
#include <bit>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <utility>
#include <vector>

#include "endbase.h"

namespace lczero {

class SyzygyTablebaseImpl {
  public:
    explicit SyzygyTablebaseImpl(endbase_tables* opened)
        : tables(opened, endbase_close), searchWaitMs(endbase_search_wait_ms(opened, WaitMs)),
          rootWaitMs(endbase_root_wait_ms(opened, WaitMs)) {}

    static constexpr uint32_t WaitMs = 5000;
    const std::unique_ptr<endbase_tables, decltype(&endbase_close)> tables;
    const uint32_t searchWaitMs, rootWaitMs;
};

namespace {

constexpr int ClockLimit = 100;

// Lc0 turns the board so that the side to move plays up it, and to the tables that side is White.
endbase_position converted(const Position& pos) {
    const ChessBoard& board = pos.GetBoard();
    // A mark on the last rank names the file of a pawn that may be taken in passing.
    const uint64_t files = board.en_passant().as_int() >> 56;
    return {board.ours().as_int(),
            board.theirs().as_int(),
            board.kings().as_int(),
            board.queens().as_int(),
            board.rooks().as_int(),
            board.bishops().as_int(),
            board.knights().as_int(),
            board.pawns().as_int(),
            uint32_t(pos.GetRule50Ply()),
            uint8_t(files ? 40 + std::countr_zero(files) : 0),
            1};
}

Move converted(const endbase_move& move, const ChessBoard& board) {
    std::string text;
    for (const int square : {move.from, move.to}) {
        text += char('a' + square % 8);
        text += char(board.flipped() ? '8' - square / 8 : '1' + square / 8);
    }
    if (move.promotion)
        text += move.promotion;
    return board.ParseMove(text);
}

// Null, which fails each probe, where no table can answer.
const endbase_tables* tables_for(const SyzygyTablebaseImpl* impl, const Position& pos) {
    return impl && pos.GetBoard().castlings().no_legal_castle() ? impl->tables.get() : nullptr;
}

struct RootMoves {
    RootMoves(const SyzygyTablebaseImpl* impl, const Position& pos, unsigned layers)
        : board(pos.GetBoard()) {
        const endbase_position position = converted(pos);
        isKnown = impl && endbase_moves_rounded(tables_for(impl, pos), &position, layers,
                                                impl->rootWaitMs, moves, dtz, ENDBASE_MAX_MOVES,
                                                &count) == ENDBASE_OK;
    }

    // Signed plies to the next capture, pawn move or mate. Those moves and draws need no DTZ table.
    int plies(size_t at) const {
        const int wdl = moves[at].value.wdl;
        const bool ends = moves[at].flags & (ENDBASE_MOVE_ZEROING | ENDBASE_MOVE_CHECKMATE);
        if (dtz[at].shortest != ENDBASE_UNKNOWN || (wdl != ENDBASE_DRAW && !ends))
            return dtz[at].shortest;
        return std::abs(wdl) == ENDBASE_WIN ? wdl / ENDBASE_WIN : wdl * (ClockLimit + 1);
    }

    // Adds the moves of the highest merit to `kept`, unless that is below `least`.
    template <typename Merit>
    void keep_best(const std::vector<Merit>& merits, Merit least, std::vector<Move>* kept) const {
        for (const Merit& merit : merits)
            least = std::max(least, merit);
        for (size_t at = 0; at < count; ++at)
            if (merits[at] == least)
                kept->push_back(converted(moves[at], board));
    }

    const ChessBoard& board;
    bool isKnown;
    size_t count = 0;
    endbase_move moves[ENDBASE_MAX_MOVES];
    endbase_rounded_dtz dtz[ENDBASE_MAX_MOVES];
};

// Who is ahead, and then a number that is higher for the better move.
using Standing = std::pair<int, int>;

// The search may choose among wins that are in no danger, and among losses that are without hope.
// Otherwise the quickest win and the slowest loss are the best.
Standing standing(int plies, int clock, bool hasRepeated) {
    if (plies > 0)
        return {1, clock + plies < ClockLimit && !hasRepeated ? 0 : -plies};
    if (plies < 0)
        return {-1, clock - 2 * plies < ClockLimit ? 0 : -plies};
    return {0, 0};
}

} // namespace

SyzygyTablebase::SyzygyTablebase() : max_cardinality_(0) {}

SyzygyTablebase::~SyzygyTablebase() = default;

bool SyzygyTablebase::init(const std::string& paths) {
    paths_ = paths;
    impl_.reset();
    endbase_tables* opened = nullptr;
    // To Endbase an empty path is the default socket, and to Lc0 it is no tables.
    if (!paths.empty() && endbase_open_for_engine(paths.c_str(), nullptr, nullptr, &opened))
        std::fprintf(stderr, "endbase: %s\n", endbase_last_error());
    max_cardinality_ = int(endbase_pieces_to_expect(opened));
    if (max_cardinality_ > 0)
        impl_ = std::make_unique<SyzygyTablebaseImpl>(opened);
    else
        endbase_close(opened);
    return impl_ != nullptr;
}

WDLScore SyzygyTablebase::probe_wdl(const Position& pos, ProbeState* result) {
    const endbase_tables* tables = tables_for(impl_.get(), pos);
    const endbase_position position = converted(pos);
    const uint32_t waitMs = tables ? impl_->searchWaitMs : 0;
    endbase_value value;
    const bool failed = waitMs ? endbase_probe(tables, &position, ENDBASE_WDL, waitMs, &value)
                               : endbase_try_wdl(tables, &position, &value.wdl);
    *result = failed ? FAIL : OK;
    return failed ? WDL_DRAW : WDLScore(value.wdl);
}

int SyzygyTablebase::probe_dtz(const Position& pos, ProbeState* result) {
    const endbase_position position = converted(pos);
    endbase_value value;
    endbase_rounded_dtz dtz;
    const bool failed = !impl_ || endbase_probe_rounded(tables_for(impl_.get(), pos), &position,
                                                        ENDBASE_DTZ, impl_->rootWaitMs, &value, &dtz);
    const bool isDraw = !failed && value.wdl == ENDBASE_DRAW;
    *result = isDraw || (!failed && dtz.shortest != ENDBASE_UNKNOWN) ? OK : FAIL;
    if (isDraw || *result == FAIL)
        return 0;
    // Lc0 gives a checkmated side -1.
    return dtz.shortest ? dtz.shortest : -1;
}

bool SyzygyTablebase::root_probe(const Position& pos, bool has_repeated, bool win_only,
                                 std::vector<Move>* safe_moves) {
    const RootMoves root(impl_.get(), pos, ENDBASE_DTZ);
    std::vector<Standing> standings;
    for (size_t at = 0; at < root.count; ++at) {
        if (root.plies(at) == ENDBASE_UNKNOWN)
            return false;
        standings.push_back(standing(root.plies(at), pos.GetRule50Ply(), has_repeated));
    }
    root.keep_best(standings, Standing{win_only ? 1 : -1, INT_MIN}, safe_moves);
    return root.isKnown;
}

bool SyzygyTablebase::root_probe_wdl(const Position& pos, std::vector<Move>* safe_moves) {
    const RootMoves root(impl_.get(), pos, ENDBASE_WDL);
    std::vector<int> outcomes;
    for (size_t at = 0; at < root.count; ++at)
        outcomes.push_back(root.moves[at].value.wdl);
    root.keep_best(outcomes, int(ENDBASE_LOSS), safe_moves);
    return root.isKnown;
}

} // namespace lczero
