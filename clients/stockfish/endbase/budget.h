// How much of a move's time goes to ranking its root moves, and to the lines that are printed.
//
// SPDX-License-Identifier: MIT
#pragma once

#include <algorithm>
#include <chrono>

#include "../../search.h"
#include "lookups.h"

namespace Stockfish::Endbase {

class Budget {
    using Milliseconds = std::chrono::milliseconds;

  public:
    Budget() = default;

    Budget(const Search::LimitsType& limits, Color us, int moveOverhead) : started(Clock::now()) {
        if (limits.movetime) {
            share = Milliseconds(limits.movetime / 2);
            end = started + Milliseconds(limits.movetime);
        }
        if (limits.use_time_management()) {
            const TimePoint left = std::max<TimePoint>(limits.time[us] - moveOverhead, 0);
            share = std::min<Clock::duration>(
                share, Milliseconds(std::min(left / 16 + limits.inc[us] / 2, left / 4)));
            // The last line is printed when the move's time is already used up.
            step = Milliseconds(moveOverhead) / 4.0;
        }
    }

    Clock::time_point root_deadline() const { return started + share; }

    // Lines get a start, and then an eighth of the time that passes.
    Clock::time_point line_deadline() const {
        const auto now = Clock::now();
        const auto left =
            std::min<Clock::duration>(share / 2, LineStart) + (now - started) / 8 - spentOnLines;
        return std::min(now + std::min(left, std::chrono::duration_cast<Clock::duration>(step)),
                        end);
    }

    void spend_on_lines(Clock::duration time) { spentOnLines += time; }

  private:
    static constexpr std::chrono::hours Unlimited{24 * 365};
    static constexpr Milliseconds LineStart{500};

    Clock::time_point started, end = Clock::time_point::max();
    Clock::duration share = Unlimited, spentOnLines{};
    std::chrono::duration<double> step = Unlimited;
};

}
