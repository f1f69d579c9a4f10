// The checked lines of one search. One that is cut short goes on when it is next printed.
//
// SPDX-License-Identifier: MIT
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "background.h"
#include "endbase.h"
#include "game.h"

namespace Stockfish::Endbase {

class Lines {
  public:
    using Moves = std::vector<endbase_move>;

    // The arguments of endbase_line.
    struct Question {
        Game game;
        endbase_claim claim;
        Moves proposed;
        uint32_t timeoutMs;
    };

    // The status, and the moves that have been checked in time.
    std::pair<int, Moves> find(Patience patience, const Handle& tables, Question question) {
        const auto [outcome, mate] = question.claim;
        Line& line = known[{question.game.key, outcome, mate, text_of(question.proposed)}];
        line.shared->isWanted = true;
        // Work that was left behind has ended after one more move.
        if (line.work.valid() && patience.wait_for(line.work))
            line.status = line.work.get();
        if (!line.work.valid() && line.status == ENDBASE_NOT_YET) {
            Moves found = line.shared->copy();
            if (text_of(question.proposed).rfind(text_of(found), 0) != 0)
                question.proposed = std::move(found);
            line.work = start(patience, tables, Follower{std::move(question), line.shared});
            if (patience.wait_for(line.work))
                line.status = line.work.get();
        }
        line.shared->isWanted = false;
        // What has failed is tried again the next time.
        const int status = line.status;
        if (status == ENDBASE_STORAGE_UNAVAILABLE)
            line.status = ENDBASE_NOT_YET;
        return {status, line.shared->copy()};
    }

    void clear() { known.clear(); }

  private:
    struct Shared {
        std::mutex lock;
        Moves moves;
        std::atomic_bool isWanted{false};

        Moves copy() {
            std::lock_guard guard(lock);
            return moves;
        }
    };

    struct Line {
        std::shared_ptr<Shared> shared = std::make_shared<Shared>();
        std::future<int> work;
        int status = ENDBASE_NOT_YET;
    };

    // Gives ENDBASE_NOT_YET if it stops because nobody waits for it.
    struct Follower {
        Question question;
        std::shared_ptr<Shared> shared;
        Moves found{};
        bool isCut = false;

        int operator()(const endbase_tables* tables) {
            const endbase_game game = question.game.view();
            const int status =
                endbase_line(tables, &game, question.claim, question.proposed.data(),
                             question.proposed.size(), question.timeoutMs, follow, this);
            return isCut ? ENDBASE_NOT_YET : status;
        }

        static int follow(void* context, const endbase_move* move) {
            Follower& self = *static_cast<Follower*>(context);
            self.found.push_back(*move);
            std::lock_guard guard(self.shared->lock);
            if (self.found.size() > self.shared->moves.size()) {
                self.shared->moves = self.found;
                self.isCut = !self.shared->isWanted;
            }
            return !self.isCut;
        }
    };

    static std::string text_of(const Moves& moves) {
        std::string text;
        for (const endbase_move& move : moves)
            text += {char(move.from), char(move.to), move.promotion};
        return text;
    }

    std::map<std::tuple<Key, int, unsigned, std::string>, Line> known;
};

}
