// How long a search may wait for the tables: at its root, inside it, and for the printed lines.
//
// SPDX-License-Identifier: MIT
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>

#include "../../search.h"
#include "background.h"

namespace Stockfish::Endbase {

class Budget {
    using Milliseconds = std::chrono::milliseconds;

  public:
    Budget() = default;

    Budget(const Search::LimitsType& limits, const std::atomic_bool& stopFlag, Color us,
           int moveOverhead)
        : started(Clock::now()), isTimed(limits.movetime || limits.use_time_management()),
          isCounted(!isTimed && !limits.infinite && (limits.depth || limits.nodes || limits.mate)),
          // A limit on nodes raises this flag before the last line is printed.
          stop(isCounted && limits.nodes ? nullptr : &stopFlag) {
        if (limits.movetime) {
            share = Milliseconds(limits.movetime / 2);
            end = started + Milliseconds(limits.movetime);
        }
        if (limits.use_time_management()) {
            const TimePoint left = std::max<TimePoint>(limits.time[us] - moveOverhead, 0);
            share = std::min<Clock::duration>(
                share, Milliseconds(std::min(left / 16 + limits.inc[us] / 2, left / 4)));
            // The last line is printed when the move's time is already used up.
            step = Milliseconds(moveOverhead) / 2.0;
        }
    }

    // Whether only depth, nodes or a mate limit the search, which then has to be repeatable.
    bool is_counted() const { return isCounted; }

    Patience for_root() const { return {started + share, nullptr}; }

    // On a clock, lines get a start, and then an eighth of the time that passes.
    Patience for_line() const {
        const auto now = Clock::now();
        if (!isTimed)
            return {now + Unlimited, stop};
        const auto left =
            std::min<Clock::duration>(share / 2, LineStart) + (now - started) / 8 - spentOnLines;
        const auto most = std::chrono::duration_cast<Clock::duration>(step);
        return {std::min(now + std::min(left, most), end), nullptr};
    }

    void spend_on_lines(Clock::duration time) { spentOnLines += time; }

  private:
    static constexpr std::chrono::hours Unlimited{24 * 365};
    static constexpr Milliseconds LineStart{500};

    Clock::time_point started, end = Clock::time_point::max();
    bool isTimed = false, isCounted = false;
    const std::atomic_bool* stop = nullptr;
    Clock::duration share = Unlimited, spentOnLines{};
    std::chrono::duration<double> step = Unlimited;
};

}
