// What `build` has Stockfish's thread.cpp call in place of rank_root_moves.
//
// SPDX-License-Identifier: MIT
#pragma once

#include "../../search.h"
#include "../tbprobe.h"

namespace Stockfish::Tablebases {

Config rank_before_search(const Search::LimitsType& limits, const OptionsMap& options,
                          Position& pos, Search::RootMoves& moves);

}
