// The values of all moves of a position, by a deadline.
//
// A timeout bounds only the wait for the daemon. Decoding distances can take a tenth of a second,
// and a folder's drive any time at all, so each lookup runs on a thread that can be left behind.
//
// SPDX-License-Identifier: MIT
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <future>
#include <map>
#include <memory>
#include <thread>
#include <vector>

#include "endbase.h"

namespace Stockfish::Endbase {

using Clock = std::chrono::steady_clock;
using Handle = std::shared_ptr<endbase_tables>;

struct MoveValue {
    endbase_move move;
    endbase_rounded_dtz dtz;
};

// Empty after a failure. A position without moves is never looked up.
using MoveValues = std::vector<MoveValue>;

inline MoveValues probe_moves(const Handle& tables, const endbase_position& position,
                              unsigned layers, uint32_t timeoutMs) {
    endbase_move moves[ENDBASE_MAX_MOVES];
    endbase_rounded_dtz dtz[ENDBASE_MAX_MOVES];
    size_t count = 0;
    MoveValues values;
    if (endbase_moves_rounded(tables.get(), &position, layers, timeoutMs, moves, dtz,
                              ENDBASE_MAX_MOVES, &count) == ENDBASE_OK)
        for (size_t i = 0; i < count; ++i)
            values.push_back({moves[i], dtz[i]});
    return values;
}

// Remembers its answers, since Stockfish checks its whole line again for each `info` that it
// prints.
class Lookups {
  public:
    // `layer` is ENDBASE_DTZ or ENDBASE_DTM. The categories in the result may be for another clock.
    MoveValues find(const Handle& tables, const endbase_position& position, unsigned layer,
                    uint32_t timeoutMs, Clock::time_point deadline) {
        const Key key = {position.white,         position.black,
                         position.kings,         position.queens,
                         position.rooks,         position.bishops,
                         position.knights,       position.en_passant,
                         position.white_to_move, layer};
        auto known = answers.find(key);
        if (known == answers.end()) {
            // Each thread holds a copy of the handle.
            if (Clock::now() >= deadline || tables.use_count() > MaxThreads)
                return {};
            std::promise<MoveValues> promise;
            known = answers.emplace(key, promise.get_future()).first;
            std::thread([=, promise = std::move(promise)]() mutable {
                promise.set_value(probe_moves(tables, position, layer, timeoutMs));
            }).detach();
        }
        if (known->second.wait_until(deadline) != std::future_status::ready)
            return {};
        MoveValues values = known->second.get();
        if (values.empty())
            answers.erase(known);
        return values;
    }

    // Forgets what may have changed since the last search: failures, and absent layers.
    void refresh() {
        if (answers.size() > MaxAnswers)
            clear();
        for (auto it = answers.begin(); it != answers.end();)
            it = is_lacking(it->second, it->first.back()) ? answers.erase(it) : std::next(it);
    }

    void clear() { answers.clear(); }

  private:
    using Key = std::array<uint64_t, 10>;
    using Answer = std::shared_future<MoveValues>;

    static constexpr long MaxThreads = 8;
    static constexpr size_t MaxAnswers = 2048;

    static bool is_lacking(const Answer& answer, uint64_t layer) {
        if (answer.wait_for(Clock::duration::zero()) != std::future_status::ready)
            return false;
        const MoveValues& values = answer.get();
        return values.empty() ||
               std::any_of(values.begin(), values.end(), [=](const MoveValue& it) {
                   return (layer == ENDBASE_DTM ? it.move.value.dtm : it.dtz.shortest) ==
                          ENDBASE_UNKNOWN;
               });
    }

    std::map<Key, Answer> answers;
};

}
