// Passes the library's messages on as `info string`.
//
// SPDX-License-Identifier: MIT
#pragma once

#include <algorithm>
#include <iostream>
#include <mutex>
#include <string>
#include <thread>
#include <utility>

#include "../../misc.h"

namespace Stockfish::Endbase {

class Messages {
  public:
    // An endbase_listener. The probing thread may hold Stockfish's output lock, as in the command
    // `d`, so another one prints.
    static void hear(void*, const char* message) {
        add(message);
        std::thread(print).detach();
    }

    static void say(std::string message) {
        add(std::move(message));
        print();
    }

  private:
    static void add(std::string message) {
        std::replace_if(
            message.begin(), message.end(), [](char c) { return c == '\n' || c == '\r'; }, ' ');
        std::lock_guard guard(lock);
        pending += "info string " + message + "\n";
    }

    static void print() {
        std::cout << IO_LOCK;
        std::unique_lock guard(lock);
        const std::string lines = std::exchange(pending, {});
        guard.unlock();
        std::cout << lines << std::flush << IO_UNLOCK;
    }

    static inline std::mutex lock;
    // Never destroyed, since a thread may print while the program exits.
    static inline std::string& pending = *new std::string;
};

}
