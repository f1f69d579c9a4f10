// The rank and the score of a root move. Without DTM they order and score moves as Stockfish does.
//
// SPDX-License-Identifier: MIT
#pragma once

#include <algorithm>
#include <cstdlib>

#include "../../types.h"
#include "endbase.h"

namespace Stockfish::Endbase {

// Stockfish searches only the moves of the highest rank, and prints the score.
struct Grade {
    int rank = 0;
    Value score = VALUE_DRAW;

    Grade for_sign_of(int value) const {
        return value > 0 ? *this : value < 0 ? Grade{-rank, -score} : Grade{};
    }
};

// Wins come in three bands, each wider than any distance. Losses mirror them.
constexpr int NarrowWin = 1 << 16, SafeWin = 2 << 16, KnownMate = 3 << 16;
constexpr int ClockLimit = 100;

struct Situation {
    int clock;
    bool hasRepeated, useRule50;
    // For a printed line, which has no search to choose among safe wins.
    bool prefersShort;

    Grade by_wdl(int wdl) const {
        const bool isSpoiled = std::abs(wdl) == ENDBASE_CURSED_WIN;
        const Value score = isSpoiled && useRule50 ? VALUE_DRAW + 2 : VALUE_TB;
        return Grade{isSpoiled ? NarrowWin : SafeWin, score}.for_sign_of(wdl);
    }

    // A win is safe with a ply to spare, since `dtz` may be rounded. Any other must make progress.
    Grade by_dtz(int dtz) const {
        const int plies = std::abs(dtz), needed = plies + clock;
        if (dtz > 0 ? needed < ClockLimit && !hasRepeated : needed + plies < ClockLimit)
            return Grade{SafeWin - (prefersShort ? plies : 0), VALUE_TB}.for_sign_of(dtz);
        // A spoiled win is worth up to half a pawn, the more the nearer it is to a real one.
        const Value hope = std::max(2 * ClockLimit - needed, 3) * PawnValue / (2 * ClockLimit);
        const bool isSpoiled = useRule50 && needed > ClockLimit;
        return Grade{NarrowWin - needed, isSpoiled ? hope : VALUE_TB}.for_sign_of(dtz);
    }

    // Whether no defence can reach the fifty-move limit before this mate.
    bool fits(const endbase_move& move) const {
        if (move.value.dtm == ENDBASE_UNKNOWN || move.value.dtm == 0)
            return false;
        const int start = move.flags & ENDBASE_MOVE_ZEROING && clock < ClockLimit ? -1 : clock;
        return !useRule50 || start + std::abs(move.value.dtm) <= ClockLimit;
    }

    static Grade by_dtm(int dtm) {
        const int plies = std::abs(dtm);
        return Grade{KnownMate - plies, plies <= MAX_PLY ? mate_in(plies) : VALUE_TB}.for_sign_of(
            dtm);
    }
};

}
