/* Endbase: chess endgame tables, through the daemon or from a folder.
 *
 * Link with -lendbase. For the static library add -lpthread -ldl -lm. The shared library also has
 * Fathom's functions, so a program that wants Fathom's own names it first: -lfathom -lendbase.
 * Any number of threads may probe one handle at once. A handle does not survive fork().
 * No function exits, raises a signal or unwinds. Later releases only add to this interface.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef ENDBASE_H
#define ENDBASE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What the functions that return int give. Treat a code that you do not know as a failure. */
enum endbase_status {
    ENDBASE_OK = 0,
    ENDBASE_NOT_YET = 1, /* the page is on its way: search on */
    ENDBASE_BAD_FEN = 2,
    ENDBASE_ILLEGAL_POSITION = 3,
    ENDBASE_CASTLING_RIGHTS = 4,
    ENDBASE_TOO_MANY_PIECES = 5,
    ENDBASE_MISSING_TABLE = 6,
    ENDBASE_CORRUPT_TABLE = 7,
    ENDBASE_STORAGE_UNAVAILABLE = 8, /* the drive or the daemon is gone, or time ran out */
    ENDBASE_BAD_ARGUMENT = 9,
    ENDBASE_INTERNAL_ERROR = 10
};

/* For the side to move. */
enum endbase_outcome {
    ENDBASE_LOSS = -2,
    ENDBASE_BLESSED_LOSS = -1, /* the fifty-move rule saves it */
    ENDBASE_DRAW = 0,
    ENDBASE_CURSED_WIN = 1, /* the fifty-move rule spoils it */
    ENDBASE_WIN = 2
};

/* Layers, to be joined with |. WDL is always read. */
#define ENDBASE_WDL 1u
#define ENDBASE_DTZ 2u
#define ENDBASE_DTM 4u

/* A field of endbase_value whose layer is absent or was not asked for. */
#define ENDBASE_UNKNOWN INT32_MIN

/* Room for every legal move of any position. */
#define ENDBASE_MAX_MOVES 256

/* A flag of endbase_open: succeed even if the daemon or the tables are not there yet.
 * Probes fail until they are, and then work. */
#define ENDBASE_OPEN_EARLY 1u

/* The flags of a game. */
#define ENDBASE_NO_FIFTY_MOVE_RULE 1u /* the clock ends no game, so a cursed win is a win */
#define ENDBASE_ONLY_BEST 2u          /* quicker, but all moves but the best may stay in doubt */

/* A number of milliseconds that sets no limit. */
#define ENDBASE_FOREVER UINT32_MAX

/* The flags of a move. */
#define ENDBASE_MOVE_ZEROING 1u /* a capture or pawn move */
#define ENDBASE_MOVE_CHECKMATE 2u

typedef struct endbase_tables endbase_tables;

/* Square 0 is a1, 7 is h1 and 63 is h8. Do not probe while a side may still castle. */
typedef struct endbase_position {
    uint64_t white, black, kings, queens, rooks, bishops, knights, pawns;
    uint32_t clock;        /* plies since the last capture or pawn move */
    uint8_t en_passant;    /* the square that a pawn has just passed over, or 0 */
    uint8_t white_to_move; /* 0 for Black */
} endbase_position;

/* From the side to move. Draws and checkmated positions have distance 0. */
typedef struct endbase_value {
    int32_t wdl;      /* the outcome with the clock at 0 */
    int32_t dtz;      /* signed plies to the next capture, pawn move or mate; never rounded */
    int32_t dtm;      /* signed plies to mate, ignoring the fifty-move rule */
    int32_t category; /* the outcome with the position's own clock, unless rounding hides it */
} endbase_value;

/* A Syzygy file may store DTZ in moves. `dtz` above is then ENDBASE_UNKNOWN, and the true number
 * of signed plies is one of these two. They are equal where DTZ is exact, and ENDBASE_UNKNOWN
 * where it is absent. Syzygy's own prober reports `shortest`. */
typedef struct endbase_rounded_dtz {
    int32_t shortest, longest;
} endbase_rounded_dtz;

typedef struct endbase_move {
    endbase_value value; /* from the mover's side, with the move counted: a mate has dtm 1 */
    uint8_t from, to;
    char promotion; /* 'q', 'r', 'b', 'n' or 0 */
    uint8_t flags;
} endbase_move;

/* The positions of a game in the order of play, one move apart. Those before the last capture or
 * pawn move may be left out. Only the last one's clock is read. */
typedef struct endbase_game {
    const endbase_position *positions;
    size_t length;
    unsigned flags;
} endbase_game;

/* What a move achieves in the game at hand, with its clock and its repetitions. */
typedef struct endbase_verdict {
    endbase_move move; /* what the tables say, which know nothing of repetitions */
    int32_t outcome;   /* for the mover */
    int32_t mate;      /* signed plies to a mate that no rule can stop, or 0 if none is known */
    int32_t dtz;       /* as `shortest`, and also known for a draw, a capture or a pawn move */
    int32_t rank;      /* any move of the highest rank keeps the result and comes to an end */
    uint8_t proven;    /* 0 if `outcome` is in doubt, for lack of DTZ or of time */
} endbase_verdict;

/* What a score says of the side to move. */
typedef struct endbase_claim {
    int32_t outcome; /* ENDBASE_WIN, ENDBASE_LOSS, or any other for a draw */
    uint32_t mate;   /* plies, or 0 if no mate is claimed */
} endbase_claim;

/* Opens the daemon's socket, folders of .ebt or Syzygy files, or both, separated by colons, or on
 * Windows by semicolons. NULL or "" is the default socket. On failure *tables is NULL.
 * The handle reconnects by itself when the daemon restarts. */
int endbase_open(const char *path, unsigned flags, endbase_tables **tables);

/* Takes one line of text for the user. Any thread may call it, one at a time, also in the middle
 * of a probe. It must return soon, and must not call this library. */
typedef void endbase_listener(void *context, const char *message);

/* Like endbase_open with ENDBASE_OPEN_EARLY, for a program that plays on a clock.
 * Every timeout becomes an upper bound: a call waits only while the daemon and its drive deliver.
 * A Syzygy file is checked once before its first value. A call waits 200 ms at most for that,
 * unless its timeout is ENDBASE_FOREVER. ENDBASE_SEALS may name the folder that records the checks.
 * `listener` hears once of such checks, once that the tables are away, and once that they are back.
 * It is not called after endbase_close. With NULL the messages go to standard error. */
int endbase_open_for_engine(const char *path, endbase_listener *listener, void *context,
                            endbase_tables **tables);

/* The timeouts that the user has chosen for probes inside a search, in ENDBASE_WAIT_MS, and at the
 * root, in ENDBASE_ROOT_WAIT_MS. They give `otherwise` if the variable is not set, or if the handle
 * is not from endbase_open_for_engine. */
uint32_t endbase_search_wait_ms(const endbase_tables *tables, uint32_t otherwise);
uint32_t endbase_root_wait_ms(const endbase_tables *tables, uint32_t otherwise);

/* No other call may be using the handle. NULL is allowed. */
void endbase_close(endbase_tables *tables);

/* The pieces of the largest ending at hand, or 0. It changes as drives come and go,
 * so ask before each search. It never waits. */
unsigned endbase_max_pieces(const endbase_tables *tables);

/* For an engine that asks only once: the pieces up to which it should probe. With a socket that is
 * the most that can be served, 7. A path that is not there counts as a socket if it ends in ".sock".
 * Folders alone give what they hold, and so 0 for a mistyped one. */
unsigned endbase_pieces_to_expect(const endbase_tables *tables);

/* How many endings have all of `layers`. 0 if the daemon does not answer. */
unsigned endbase_count_endings(const endbase_tables *tables, unsigned layers);

/* Reads FEN or EPD. */
int endbase_parse_fen(const char *fen, endbase_position *position);

/* The probe for use inside a search: the outcome with the clock at 0.
 * Through the daemon it never waits, and gives ENDBASE_NOT_YET while a page is fetched.
 * From a folder it reads the page on the spot. */
int endbase_try_wdl(const endbase_tables *tables, const endbase_position *position, int32_t *wdl);

/* Call it before each search, with the root, which may have any number of pieces. While its drive
 * is idle, the daemon then fetches what the search is likely to probe. It never waits. */
int endbase_name_root(const endbase_tables *tables, const endbase_position *root);

/* The value of a position. Waits at most timeout_ms for the daemon; a folder has no deadline. */
int endbase_probe(const endbase_tables *tables, const endbase_position *position, unsigned layers,
                  uint32_t timeout_ms, endbase_value *value);

/* The legal moves, best first, up to `capacity` of them. *count is how many were written.
 * They are ranked by category, then by DTM if asked for and present, else by DTZ.
 * To win under the fifty-move rule, ask for ENDBASE_DTZ alone and play the first. */
int endbase_moves(const endbase_tables *tables, const endbase_position *position, unsigned layers,
                  uint32_t timeout_ms, endbase_move *moves, size_t capacity, size_t *count);

/* endbase_probe and endbase_moves, with the DTZ that Syzygy files may have rounded.
 * dtz[i] goes with moves[i], so both arrays have room for `capacity`. */
int endbase_probe_rounded(const endbase_tables *tables, const endbase_position *position,
                          unsigned layers, uint32_t timeout_ms, endbase_value *value,
                          endbase_rounded_dtz *dtz);
int endbase_moves_rounded(const endbase_tables *tables, const endbase_position *position,
                          unsigned layers, uint32_t timeout_ms, endbase_move *moves,
                          endbase_rounded_dtz *dtz, size_t capacity, size_t *count);

/* The legal moves at the end of a game, best first, up to `capacity` of them.
 * The waits for the daemon end after timeout_ms in all. A win that a repetition or a rounded DTZ
 * may spoil needs a search, which ends after search_ms and leaves the rest in doubt.
 * To play, let the engine choose among the moves whose rank is that of the first. */
int endbase_judge(const endbase_tables *tables, const endbase_game *game, unsigned layers,
                  uint32_t timeout_ms, uint32_t search_ms, endbase_verdict *verdicts,
                  size_t capacity, size_t *count);

/* Takes the next move of a line, of which only the squares and the promotion are set.
 * It returns 0 to end the line there. */
typedef int endbase_follower(void *context, const endbase_move *move);

/* A line from the end of a game in which every move bears out `claim`. It starts with as many of
 * the `count` moves of `proposed` as do, and then leads a win on to mate as far as that can be
 * proved. It is empty if the tables do not bear out the claim.
 * Each wait ends after timeout_ms, or along a mate after the handle's own bound. */
int endbase_line(const endbase_tables *tables, const endbase_game *game, endbase_claim claim,
                 const endbase_move *proposed, size_t count, uint32_t timeout_ms,
                 endbase_follower *follower, void *context);

/* A constant name such as "missing-table". */
const char *endbase_status_name(int status);

/* Why this thread's last failed call failed. Valid until the thread calls this again. */
const char *endbase_last_error(void);

#ifdef __cplusplus
}
#endif

#endif
