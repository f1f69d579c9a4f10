// Stockfish's table interface, answered by Endbase. `build` puts it in place of Stockfish's file.
//
// SPDX-License-Identifier: MIT

#include "tbprobe.h"

#include <algorithm>
#include <deque>
#include <string>
#include <vector>

#include "../position.h"
#include "../search.h"
#include "../ucioption.h"
#include "endbase/budget.h"
#include "endbase/game.h"
#include "endbase/lines.h"
#include "endbase/messages.h"
#include "endbase/scores.h"
#include "endbase/verdicts.h"

namespace Stockfish::Tablebases {

using namespace Endbase;

int MaxCardinality;

namespace {

constexpr uint32_t DefaultRootWaitMs = 5000;

// These change only while no search runs, or on its main thread. The handle is left open at exit.
Handle& tables = *new Handle;
std::string openedPaths;

// These hold for one search.
Budget budget;
Lines lines;
uint32_t searchWaitMs, rootWaitMs;
int pieceLimit;
unsigned gameFlags;

// The command `d` probes on the thread that reads commands, where waiting harms no search.
thread_local bool readsCommands;

uint32_t command_wait_ms() { return endbase_root_wait_ms(tables.get(), DefaultRootWaitMs); }

bool is_covered(const Position& pos) {
    return pos.count<ALL_PIECES>() <= pieceLimit && !pos.can_castle(ANY_CASTLING);
}

// Stockfish searches only the moves of the highest rank, and prints the score.
void rank(const Position& pos, Search::RootMoves& moves, bool showsOthers, Config& config) {
    const Verdicts verdicts =
        Verdicts::by(budget.for_root(), tables, Game(pos, gameFlags), rootWaitMs, showsOthers);
    const auto isJudged = [&](const Search::RootMove& it) { return verdicts.find(it.pv[0], pos); };
    if (!std::all_of(moves.begin(), moves.end(), isJudged))
        return;
    const int clock = pos.rule50_count();
    const bool hasDistances = verdicts.has_distances();
    const bool trustsWdl = !hasDistances && (!verdicts.isLate || clock == 0);
    for (Search::RootMove& move : moves) {
        const endbase_verdict& verdict = *verdicts.find(move.pv[0], pos);
        move.tbRank = verdict.rank;
        move.tbScore = score_of(verdict, clock, hasDistances, trustsWdl);
    }
    std::stable_sort(moves.begin(), moves.end(),
                     [](auto& a, auto& b) { return a.tbRank > b.tbRank; });
    config.rootInTB = true;
    // Probes inside the search are then of use only to make progress in a win without distances.
    if (hasDistances || moves[0].tbScore <= VALUE_DRAW || claim_of(moves[0].tbScore).mate)
        config.cardinality = 0;
}

// Cuts `line` where it stops bearing out `claim` or cannot be checked, and leads a win on to mate.
// Until it enters the tables, only the search vouches for it.
template <typename Line> void check(Position& pos, Line& line, endbase_claim claim, bool isRanked) {
    std::deque<StateInfo> states;
    const auto play_next = [&] {
        const Move move = line[states.size()];
        pos.do_move(move, states.emplace_back());
    };
    while (states.size() < line.size()) {
        play_next();
        claim.outcome = -claim.outcome;
        if (claim.mate && --claim.mate == 0)
            break;
        if (!is_covered(pos))
            continue;
        // A mate's line is the same at each depth, and so is found once.
        std::vector<endbase_move> proposed;
        for (size_t ply = states.size(); ply < line.size() && !claim.mate; ++ply)
            proposed.push_back(converted(line[ply]));
        const auto [status, moves] = lines.find(
            budget.for_line(), tables, {Game(pos, gameFlags), claim, proposed, rootWaitMs});
        if (!isRanked && status == ENDBASE_MISSING_TABLE && moves.empty())
            continue;
        line.resize(states.size());
        for (size_t i = 0; i < moves.size() && line.size() < MAX_PLY; ++i) {
            line.push_back(converted(moves[i], pos));
            play_next();
        }
    }
    line.resize(states.size());
    for (size_t ply = line.size(); ply > 0; --ply)
        pos.undo_move(line[ply - 1]);
}

// A Stockfish that keeps the last iteration's line prints that one for a move not yet searched.
template <typename RootMove>
auto printed_line(RootMove& move, int) -> decltype((move.previousPV)) {
    return move.score == -VALUE_INFINITE ? move.previousPV : move.pv;
}

template <typename RootMove> auto& printed_line(RootMove& move, long) { return move.pv; }

} // namespace

// Stockfish also calls this before each game. Keeping the handle then keeps its cache.
void init(const std::string& paths) {
    readsCommands = true;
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
    const uint32_t waitMs = readsCommands ? command_wait_ms() : searchWaitMs;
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
    const int status = endbase_probe_rounded(tables.get(), &position, ENDBASE_DTZ,
                                             command_wait_ms(), &value, &dtz);
    if (status != ENDBASE_OK || (dtz.shortest == ENDBASE_UNKNOWN && value.wdl != ENDBASE_DRAW))
        return 0;
    *result = OK;
    // Stockfish gives a checkmated side -1.
    return value.wdl == ENDBASE_DRAW ? 0 : dtz.shortest ? dtz.shortest : -1;
}

Config rank_before_search(Search::LimitsType& limits, const std::atomic_bool& stop,
                          const OptionsMap& options, Position& pos, Search::RootMoves& moves) {
    budget = Budget(limits, stop, pos.side_to_move(), int(options["Move Overhead"]));
    const bool isCounted = budget.is_counted();
    searchWaitMs = endbase_search_wait_ms(tables.get(), isCounted ? ENDBASE_FOREVER : 0);
    rootWaitMs =
        endbase_root_wait_ms(tables.get(), isCounted ? ENDBASE_FOREVER : DefaultRootWaitMs);
    lines.clear();
    // A daemon or a drive may have come since the last search.
    MaxCardinality = int(endbase_max_pieces(tables.get()));

    Config config;
    const int limit = int(options["SyzygyProbeLimit"]);
    config.useRule50 = bool(options["Syzygy50MoveRule"]);
    config.cardinality = pieceLimit = std::min(limit, MaxCardinality);
    // SyzygyProbeDepth is for positions with as many pieces as the limit.
    config.probeDepth = limit <= MaxCardinality ? int(options["SyzygyProbeDepth"]) : 0;
    const bool showsOthers = int(options["MultiPV"]) > 1 || !limits.searchmoves.empty();
    gameFlags = config.useRule50 ? 0 : ENDBASE_NO_FIFTY_MOVE_RULE;
    if (!moves.empty() && is_covered(pos))
        rank(pos, moves, showsOthers, config);

    // The search would take for ever to find the mate itself.
    const int mate = config.rootInTB ? int(claim_of(moves[0].tbScore).mate) : 0;
    if (mate && (mate + 1) / 2 <= limits.mate && !limits.infinite)
        limits.depth = 1;
    const endbase_position root = converted(pos);
    if (config.cardinality > 0)
        endbase_name_root(tables.get(), &root);
    return config;
}

void check_line(const Position& pos, const Search::RootMove& move, int score, bool isRanked) {
    const endbase_claim claim = claim_of(score);
    // A mate or a plain score from the search says nothing of the tables.
    if (!isRanked && (claim.mate || !claim.outcome))
        return;
    const auto started = Clock::now();
    // Stockfish 16.1 prints through constant references. The position is put back as it was.
    auto& line = printed_line(const_cast<Search::RootMove&>(move), 0);
    if (!line.empty())
        check(const_cast<Position&>(pos), line, claim, isRanked);
    budget.spend_on_lines(Clock::now() - started);
}

} // namespace Stockfish::Tablebases
