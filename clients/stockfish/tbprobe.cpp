// Stockfish's table interface, answered by Endbase. `build` puts it in place of Stockfish's file.
//
// ENDBASE_STOCKFISH is ten times the version.
//
// SPDX-License-Identifier: MIT

#include "tbprobe.h"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "../movegen.h"
#include "../position.h"
#include "../search.h"
#include "../ucioption.h"
#include "endbase/budget.h"
#include "endbase/grades.h"
#include "endbase/hook.h"
#include "endbase/lookups.h"
#include "endbase/messages.h"

namespace Stockfish::Tablebases {

using namespace Endbase;

int MaxCardinality;

namespace {

constexpr uint32_t DefaultRootWaitMs = 5000;

// These change only while no search runs, or on its main thread. The handle is left open at exit.
Handle& tables = *new Handle;
std::string openedPaths;
uint32_t searchWaitMs, rootWaitMs;
Lookups lookups;
Budget budget;

// The command `d` probes on the thread that reads commands, where waiting harms no search.
thread_local bool readsCommands;

endbase_position converted(const Position& pos) {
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

const MoveValue* value_of(Move move, const MoveValues& values) {
    const char promotion = move.type_of() == PROMOTION ? "nbrq"[move.promotion_type() - KNIGHT] : 0;
    for (const MoveValue& value : values)
        if (value.move.from == move.from_sq() && value.move.to == move.to_sq() &&
            value.move.promotion == promotion)
            return &value;
    return nullptr;
}

// Draws, captures, pawn moves and mates need no DTZ table.
std::optional<int> dtz_of(const MoveValue& value) {
    const int wdl = value.move.value.wdl;
    if (value.dtz.shortest != ENDBASE_UNKNOWN)
        return value.dtz.shortest;
    if (wdl == ENDBASE_DRAW || value.move.flags & (ENDBASE_MOVE_ZEROING | ENDBASE_MOVE_CHECKMATE))
        return std::abs(wdl) == ENDBASE_WIN ? wdl / 2 : wdl * (ClockLimit + 1);
    return std::nullopt;
}

// Whether the game is drawn after `move`, or with `replies` can be after the answer to it.
bool ends_in_draw(Position& pos, Move move, bool useRule50, bool replies = false) {
    StateInfo state;
    pos.do_move(move, state);
    // Stockfish marks a third occurrence with a negative distance.
    bool isDrawn = useRule50 ? pos.is_draw(1) : state.repetition < 0;
    if (replies)
        for (Move reply : MoveList<LEGAL>(pos))
            isDrawn = isDrawn || ends_in_draw(pos, reply, useRule50);
    pos.undo_move(move);
    return isDrawn;
}

// Ranks the moves of one position, with what the tables give by the deadline.
class Ranking {
  public:
    enum class Basis { None, Outcomes, Distances };

    Ranking(Position& position, Search::RootMoves& rootMoves, Situation given, Clock::time_point by)
        : pos(position), moves(rootMoves), situation(given), deadline(by) {}

    // A game must go on with whatever is known. A line is better cut short than shown wrong.
    Basis run(bool isRoot) {
        MoveValues values = look_up(ENDBASE_DTZ);
        if (values.empty() && isRoot)
            values = probe_moves(tables, converted(pos), ENDBASE_WDL, wait_left(deadline));
        Basis basis = grade_by_dtz(values)   ? Basis::Distances
                      : grade_by_wdl(values) ? Basis::Outcomes
                                             : Basis::None;
        const auto isDecisive = [](const Search::RootMove& move) { return move.tbRank != 0; };
        if (basis == Basis::None || std::none_of(moves.begin(), moves.end(), isDecisive))
            return basis;
        values = look_up(ENDBASE_DTM);
        if (values.empty() && !isRoot)
            return Basis::None;
        return grade_mates(values) ? Basis::Distances : basis;
    }

  private:
    // The user's bound holds for all lookups together.
    uint32_t wait_left(Clock::time_point latest = Clock::time_point::max()) const {
        const auto left =
            std::min(started + std::chrono::milliseconds(rootWaitMs), latest) - Clock::now();
        return uint32_t(
            std::max<int64_t>(std::chrono::ceil<std::chrono::milliseconds>(left).count(), 0));
    }

    MoveValues look_up(unsigned layer) const {
        return lookups.find(tables, converted(pos), layer, wait_left(), deadline);
    }

    static void assign(Search::RootMove& move, Grade grade) {
        move.tbRank = grade.rank;
        move.tbScore = grade.score;
    }

    bool grade_by_dtz(const MoveValues& values) {
        for (Search::RootMove& move : moves) {
            const MoveValue* value = value_of(move.pv[0], values);
            if (!value)
                return false;
            const auto dtz =
                ends_in_draw(pos, move.pv[0], situation.useRule50) ? 0 : dtz_of(*value);
            if (!dtz)
                return false;
            assign(move, situation.by_dtz(*dtz));
        }
        return true;
    }

    bool grade_by_wdl(const MoveValues& values) {
        for (Search::RootMove& move : moves) {
            const MoveValue* value = value_of(move.pv[0], values);
            if (!value)
                return false;
            const bool isDrawn = ends_in_draw(pos, move.pv[0], situation.useRule50);
            assign(move, situation.by_wdl(isDrawn ? ENDBASE_DRAW : value->move.value.wdl));
        }
        return true;
    }

    // Whether the best move is now one whose mate is known.
    bool grade_mates(const MoveValues& values) {
        int best = -KnownMate;
        for (Search::RootMove& move : moves) {
            const MoveValue* value = value_of(move.pv[0], values);
            if (value && situation.fits(value->move)) {
                const int dtm = value->move.value.dtm;
                const bool defenceMayRepeat = dtm > 0 && situation.hasRepeated;
                if (!ends_in_draw(pos, move.pv[0], situation.useRule50, defenceMayRepeat))
                    assign(move, Situation::by_dtm(dtm));
            }
            best = std::max(best, move.tbRank);
        }
        return std::abs(best) > SafeWin;
    }

    Position& pos;
    Search::RootMoves& moves;
    const Situation situation;
    const Clock::time_point deadline, started = Clock::now();
};

Config rank(const OptionsMap& options, Position& pos, Search::RootMoves& moves, bool isRoot,
            bool prefersShort) {
    Config config;
    if (moves.empty())
        return config;
    const int limit = int(options["SyzygyProbeLimit"]);
    config.useRule50 = bool(options["Syzygy50MoveRule"]);
    config.cardinality = std::min(limit, MaxCardinality);
    // SyzygyProbeDepth is for positions with as many pieces as the limit.
    config.probeDepth = limit <= MaxCardinality ? int(options["SyzygyProbeDepth"]) : 0;

    auto basis = Ranking::Basis::None;
    if (pos.count<ALL_PIECES>() <= config.cardinality && !pos.can_castle(ANY_CASTLING)) {
        const Situation situation{pos.rule50_count(), pos.has_repeated(), config.useRule50,
                                  prefersShort};
        const auto deadline = isRoot ? budget.root_deadline() : budget.line_deadline();
        basis = Ranking(pos, moves, situation, deadline).run(isRoot);
    }
    if (basis == Ranking::Basis::None) {
        for (Search::RootMove& move : moves)
            move.tbRank = 0;
        return config;
    }
    config.rootInTB = true;
    std::stable_sort(moves.begin(), moves.end(),
                     [](auto& a, auto& b) { return a.tbRank > b.tbRank; });
    // Probes inside the search are then of use only to make progress in a win without distances.
    if (basis == Ranking::Basis::Distances || moves[0].tbScore <= VALUE_DRAW)
        config.cardinality = 0;
    return config;
}

[[maybe_unused]] Config rank_in_line(const OptionsMap& options, Position& pos,
                                     Search::RootMoves& moves, bool prefersShort) {
    const auto started = Clock::now();
    const Config config = rank(options, pos, moves, false, prefersShort);
    budget.spend_on_lines(Clock::now() - started);
    return config;
}

} // namespace

// Stockfish also calls this before each game. Keeping the handle then keeps its cache.
void init(const std::string& paths) {
    readsCommands = true;
    lookups.clear();
    if (paths == openedPaths)
        return;
    openedPaths = paths;
    tables.reset();
    MaxCardinality = 0;
    if (paths.empty() || paths == "<empty>")
        return;

    endbase_tables* opened;
    if (endbase_open_for_engine(paths.c_str(), Messages::hear, nullptr, &opened) != ENDBASE_OK)
        return Messages::say(std::string("endbase: ") + endbase_last_error());
    tables.reset(opened, endbase_close);
    searchWaitMs = endbase_search_wait_ms(opened, 0);
    rootWaitMs = endbase_root_wait_ms(opened, DefaultRootWaitMs);
    MaxCardinality = int(endbase_max_pieces(opened));
    const auto count = [=](unsigned layer) {
        return std::to_string(endbase_count_endings(opened, layer));
    };
    Messages::say("endbase: found " + count(ENDBASE_WDL) + " WDL, " + count(ENDBASE_DTZ) +
                  " DTZ and " + count(ENDBASE_DTM) + " DTM tables, of up to " +
                  std::to_string(MaxCardinality) + " pieces");
}

WDLScore probe_wdl(Position& pos, ProbeState* result) {
    const endbase_position position = converted(pos);
    const uint32_t waitMs = readsCommands ? rootWaitMs : searchWaitMs;
    endbase_value value;
    const int status = waitMs ? endbase_probe(tables.get(), &position, ENDBASE_WDL, waitMs, &value)
                              : endbase_try_wdl(tables.get(), &position, &value.wdl);
    *result = status == ENDBASE_OK ? OK : FAIL;
    return status == ENDBASE_OK ? WDLScore(value.wdl) : WDLDraw;
}

int probe_dtz(Position& pos, ProbeState* result) {
    const endbase_position position = converted(pos);
    endbase_value value;
    endbase_rounded_dtz dtz;
    *result = FAIL;
    if (endbase_probe_rounded(tables.get(), &position, ENDBASE_DTZ, rootWaitMs, &value, &dtz) !=
            ENDBASE_OK ||
        (dtz.shortest == ENDBASE_UNKNOWN && value.wdl != ENDBASE_DRAW))
        return 0;
    *result = OK;
    // Stockfish gives a checkmated side -1.
    return value.wdl == ENDBASE_DRAW ? 0 : dtz.shortest ? dtz.shortest : -1;
}

Config rank_before_search(const Search::LimitsType& limits, const OptionsMap& options,
                          Position& pos, Search::RootMoves& moves) {
    budget = Budget(limits, pos.side_to_move(), int(options["Move Overhead"]));
    lookups.refresh();
    // A daemon or a drive may have come since the last search.
    MaxCardinality = int(endbase_max_pieces(tables.get()));
    const Config config = rank(options, pos, moves, true, false);
    const endbase_position root = converted(pos);
    if (config.cardinality > 0)
        endbase_name_root(tables.get(), &root);
    return config;
}

// From 17 on, Stockfish calls this along each line that it prints.
#if ENDBASE_STOCKFISH >= 180
Config rank_root_moves(const OptionsMap& options, Position& pos, Search::RootMoves& moves,
                       bool prefersShort, const std::function<bool()>&) {
    return rank_in_line(options, pos, moves, prefersShort);
}
#elif ENDBASE_STOCKFISH >= 170
Config rank_root_moves(const OptionsMap& options, Position& pos, Search::RootMoves& moves,
                       bool prefersShort) {
    return rank_in_line(options, pos, moves, prefersShort);
}
#endif

} // namespace Stockfish::Tablebases
