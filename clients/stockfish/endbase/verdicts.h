// The verdicts on the root's moves, from as many layers as there is time for.
//
// SPDX-License-Identifier: MIT
#pragma once

#include <algorithm>
#include <vector>

#include "background.h"
#include "endbase.h"
#include "game.h"

namespace Stockfish::Endbase {

struct Verdicts {
    using List = std::vector<endbase_verdict>;

    // Best first, and empty after a failure.
    List all;
    // Whether DTZ could not be read in time.
    bool isLate;

    // A game must go on with whatever is known, so the layer that keeps a win comes first.
    // `waitMs` is the user's bound on all waits together.
    static Verdicts by(Patience patience, const Handle& tables, const Game& game, uint32_t waitMs,
                       bool needsEveryMate) {
        const auto waitEnd = Clock::now() + std::chrono::milliseconds(waitMs);
        const auto read = [&](unsigned layers, unsigned flags) {
            const uint32_t timeoutMs =
                waitMs == ENDBASE_FOREVER ? waitMs : milliseconds_until(waitEnd);
            const uint32_t searchMs = milliseconds_until(patience.deadline) / 2;
            auto work = start(patience, tables, [=](const endbase_tables* handle) {
                return judge(handle, game, layers, flags, timeoutMs, searchMs);
            });
            return patience.wait_for(work) ? work.get() : List{};
        };
        Verdicts found{read(ENDBASE_DTZ, 0), false};
        if (found.all.empty()) {
            const uint32_t leftMs = milliseconds_until(std::min(waitEnd, patience.deadline));
            found = {judge(tables.get(), game, ENDBASE_WDL, 0, leftMs, 0), true};
        }
        if (std::none_of(found.all.begin(), found.all.end(), [](auto& it) { return it.outcome; }))
            return found;
        const List whole = read(ENDBASE_DTZ | ENDBASE_DTM, needsEveryMate ? 0 : ENDBASE_ONLY_BEST);
        const bool isBetter = !whole.empty() && whole[0].proven >= found.all[0].proven &&
                              (found.isLate || whole[0].move.value.dtm != ENDBASE_UNKNOWN);
        return isBetter ? Verdicts{whole, false} : found;
    }

    const endbase_verdict* find(Move move, const Position& pos) const {
        for (const endbase_verdict& verdict : all)
            if (converted(verdict.move, pos) == move)
                return &verdict;
        return nullptr;
    }

    bool has_distances() const {
        return std::none_of(all.begin(), all.end(),
                            [](auto& it) { return it.dtz == ENDBASE_UNKNOWN; });
    }

  private:
    static List judge(const endbase_tables* tables, const Game& game, unsigned layers,
                      unsigned flags, uint32_t timeoutMs, uint32_t searchMs) {
        endbase_game view = game.view();
        view.flags |= flags;
        List list(ENDBASE_MAX_MOVES);
        size_t count = 0;
        endbase_judge(tables, &view, layers, timeoutMs, searchMs, list.data(), list.size(), &count);
        list.resize(count);
        return list;
    }
};

}
