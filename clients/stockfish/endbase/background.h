// Work on the tables that can be left behind.
//
// A timeout bounds only the wait for the daemon. Decoding distances can take a tenth of a second,
// and a folder's drive any time at all, so that work runs on other threads.
//
// SPDX-License-Identifier: MIT
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <memory>
#include <thread>

#include "endbase.h"

namespace Stockfish::Endbase {

using Clock = std::chrono::steady_clock;
using Handle = std::shared_ptr<endbase_tables>;

// Rounded up, and 0 once it has passed.
inline uint32_t milliseconds_until(Clock::time_point time) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(time - Clock::now());
    return uint32_t(std::clamp<int64_t>(left.count(), 0, ENDBASE_FOREVER));
}

// How long to wait for such work.
struct Patience {
    Clock::time_point deadline;
    const std::atomic_bool* stop;

    bool is_over() const { return Clock::now() >= deadline || (stop && *stop); }

    // Whether the work has ended in time.
    template <typename Result> bool wait_for(const std::future<Result>& work) const {
        constexpr std::chrono::milliseconds StopInterval{20};
        while (work.valid()) {
            const auto until = stop ? Clock::now() + StopInterval : deadline;
            if (work.wait_until(std::min(until, deadline)) == std::future_status::ready)
                return true;
            if (is_over())
                break;
        }
        return false;
    }
};

// The result is not valid if the time is over, or if too many threads are stuck.
template <typename Work> auto start(Patience patience, const Handle& tables, Work work) {
    constexpr long MaxThreads = 8;
    std::promise<decltype(work(tables.get()))> promise;
    auto result = promise.get_future();
    // Each thread holds a copy of the handle.
    if (patience.is_over() || tables.use_count() > MaxThreads)
        return decltype(result){};
    std::thread([held = tables, work, promise = std::move(promise)]() mutable {
        auto done = work(held.get());
        held.reset();
        promise.set_value(std::move(done));
    }).detach();
    return result;
}

}
