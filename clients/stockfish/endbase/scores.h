// The scores that Stockfish prints for verdicts. Without a mate or a doubt they are stock's.
//
// SPDX-License-Identifier: MIT
#pragma once

#include <algorithm>
#include <cstdlib>

#include "../../types.h"
#include "endbase.h"

namespace Stockfish::Endbase {

// `trustsWdl` is for tables without DTZ, whose wins stock takes as they stand.
inline Value score_of(const endbase_verdict& verdict, int clock, bool hasDistances,
                      bool trustsWdl) {
    constexpr int ClockLimit = 100;
    const int sign = (verdict.outcome > 0) - (verdict.outcome < 0);
    if (verdict.mate && std::abs(verdict.mate) <= MAX_PLY)
        return sign * mate_in(std::abs(verdict.mate));
    if (std::abs(verdict.outcome) == ENDBASE_WIN)
        return sign * (verdict.proven || trustsWdl ? VALUE_TB : PawnValue);
    if (!hasDistances)
        return sign * 2;
    // A spoiled win is worth up to half a pawn, the more the nearer it is to a real one.
    const int lack = std::max(std::abs(verdict.dtz) + clock - ClockLimit, 0);
    return sign * (std::max(ClockLimit - lack, 3) * PawnValue / (2 * ClockLimit));
}

inline endbase_claim claim_of(Value score) {
    const int size = std::abs(score), outcome = score > 0 ? ENDBASE_WIN : ENDBASE_LOSS;
    return {size >= VALUE_TB_WIN_IN_MAX_PLY ? outcome : ENDBASE_DRAW,
            uint32_t(size >= VALUE_MATE_IN_MAX_PLY ? VALUE_MATE - size : 0)};
}

}
