// What `build` has Stockfish call. It is included from the end of Stockfish's tbprobe.h.
//
// SPDX-License-Identifier: MIT
#pragma once

#include <atomic>

namespace Stockfish::Search {
struct LimitsType;
}

namespace Stockfish::Tablebases {

// In place of rank_root_moves. It lowers the limits if the tables have the mate that they ask for.
Config rank_before_search(Search::LimitsType& limits, const std::atomic_bool& stop,
                          const OptionsMap& options, Position& pos, Search::RootMoves& moves);

// Called before the line of `move` is printed with `score`, which may come from the ranking.
void check_line(const Position& pos, const Search::RootMove& move, int score, bool isRanked);

}
