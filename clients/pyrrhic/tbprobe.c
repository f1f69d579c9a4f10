/* Pyrrhic's functions, answered by Endbase. It compiles as C and as C++.
 *
 * Put it in place of Pyrrhic's tbprobe.c, keep Pyrrhic's headers, and link libendbase.a.
 * Names, numbers and ranking rules are those of Pyrrhic, by Andrew Grant and Fathom's authors.
 *
 * SPDX-License-Identifier: MIT
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "endbase.h"
#include "tbprobe.h"

#define DEFAULT_WAIT_MS 5000
#define CLOCK_LIMIT 100
#define TOP_RANK 0x40000
#define LONGEST_DTZ 0xfff

/* In July 2024 Pyrrhic began to flag en passant in moves, and dropped scores from root moves. */
#ifdef PYRRHIC_FLAG_ENPASS
#define HAS_SCORES 0
#define EN_PASSANT_FLAG PYRRHIC_FLAG_ENPASS
#else
#define HAS_SCORES 1
#define EN_PASSANT_FLAG 0
#define WIN_SCORE (PYRRHIC_VALUE_MATE - PYRRHIC_MAX_MATE_PLY - 1)
#endif

#define BOARD_PARAMETERS                                                                           \
    uint64_t white, uint64_t black, uint64_t kings, uint64_t queens, uint64_t rooks,               \
        uint64_t bishops, uint64_t knights, uint64_t pawns
#define POSITION(clock)                                                                            \
    {white, black, kings, queens, rooks, bishops, knights, pawns, clock, (uint8_t)ep, turn}

int TB_LARGEST, TB_NUM_WDL, TB_NUM_DTZ, TB_NUM_DTM;

static endbase_tables *tables;
static uint32_t search_wait_ms, root_wait_ms;

typedef struct {
    size_t count;
    endbase_move moves[ENDBASE_MAX_MOVES];
    endbase_rounded_dtz dtz[ENDBASE_MAX_MOVES];
} MoveList;

void tb_free(void) {
    endbase_close(tables);
    tables = NULL;
    TB_LARGEST = TB_NUM_WDL = TB_NUM_DTZ = TB_NUM_DTM = 0;
}

bool tb_init(const char *path) {
    tb_free();
    if (!path || !*path || !strcmp(path, "<empty>"))
        return true;
    if (endbase_open_for_engine(path, NULL, NULL, &tables) != ENDBASE_OK) {
        fprintf(stderr, "endbase: %s\n", endbase_last_error());
        return false;
    }
    search_wait_ms = endbase_search_wait_ms(tables, DEFAULT_WAIT_MS);
    root_wait_ms = endbase_root_wait_ms(tables, DEFAULT_WAIT_MS);
    TB_LARGEST = (int)endbase_pieces_to_expect(tables);
    TB_NUM_WDL = (int)endbase_count_endings(tables, ENDBASE_WDL);
    TB_NUM_DTZ = (int)endbase_count_endings(tables, ENDBASE_DTZ);
    TB_NUM_DTM = (int)endbase_count_endings(tables, ENDBASE_DTM);
    return true;
}

/* tb_set_loader, by its name in the linker: older headers lack the type of its argument. */
#ifdef __cplusplus
void endbase_refuse_loader(void (*loader)(void)) __asm__(
    "_Z13tb_set_loaderPFbPKcS0_P15pyrrhic_tb_blobE");
#else
void endbase_refuse_loader(void (*loader)(void)) __asm__("tb_set_loader");
#endif
void endbase_refuse_loader(void (*loader)(void)) {
    if (loader)
        fputs("endbase: tables inside the engine are not read; put them in a folder\n", stderr);
}

unsigned tb_probe_wdl(BOARD_PARAMETERS, unsigned ep, bool turn) {
    const endbase_position position = POSITION(0);
    endbase_value value;
    const int status = search_wait_ms
                           ? endbase_probe(tables, &position, ENDBASE_WDL, search_wait_ms, &value)
                           : endbase_try_wdl(tables, &position, &value.wdl);
    return status == ENDBASE_OK ? (unsigned)(value.wdl - ENDBASE_LOSS) : TB_RESULT_FAILED;
}

static int sign(int number) { return (number > 0) - (number < 0); }

static bool list_moves(const endbase_position *position, unsigned layers, MoveList *list) {
    return endbase_moves_rounded(tables, position, layers, root_wait_ms, list->moves, list->dtz,
                                 TB_MAX_MOVES - 1, &list->count) == ENDBASE_OK;
}

/* Like Pyrrhic, this needs no DTZ table for a draw, a capture, a pawn move or a mate. */
static bool list_moves_with_dtz(const endbase_position *position, MoveList *list) {
    if (!list_moves(position, ENDBASE_DTZ, list))
        return false;
    for (size_t i = 0; i < list->count; i++) {
        const int wdl = list->moves[i].value.wdl;
        if (list->dtz[i].shortest != ENDBASE_UNKNOWN)
            continue;
        if (wdl && !(list->moves[i].flags & (ENDBASE_MOVE_ZEROING | ENDBASE_MOVE_CHECKMATE)))
            return false;
        list->dtz[i].shortest = sign(wdl) * (abs(wdl) == ENDBASE_WIN ? 1 : CLOCK_LIMIT + 1);
    }
    return true;
}

static bool is_en_passant(const endbase_position *position, const endbase_move *move) {
    return position->en_passant && move->to == position->en_passant &&
           (position->pawns >> move->from & 1);
}

static unsigned packed_move(const endbase_move *move) {
    static const char promotions[] = "qrbn";
    const unsigned promotion =
        move->promotion ? 1 + (unsigned)(strchr(promotions, move->promotion) - promotions) : 0;
    return move->to | (unsigned)move->from << 6 | promotion << 12;
}

static unsigned result_word(const endbase_position *position, const endbase_move *move, int dtz) {
    const unsigned plies = (unsigned)abs(dtz);
    const int wdl = sign(dtz) * ((uint64_t)plies + position->clock <= CLOCK_LIMIT ? 2 : 1);
    return (unsigned)(wdl - ENDBASE_LOSS) | packed_move(move) << 4 |
           (unsigned)is_en_passant(position, move) << 19 |
           (plies < LONGEST_DTZ ? plies : LONGEST_DTZ) << 20;
}

static unsigned best_result(const endbase_position *position, const MoveList *list) {
    size_t best = 0;
    endbase_value value;
    if (!list->count) {
        if (endbase_probe(tables, position, ENDBASE_WDL, root_wait_ms, &value) != ENDBASE_OK)
            return TB_RESULT_FAILED;
        return value.wdl == ENDBASE_LOSS ? TB_RESULT_CHECKMATE : TB_RESULT_STALEMATE;
    }
    for (size_t i = 1; i < list->count; i++) {
        const int dtz = list->dtz[i].shortest, so_far = list->dtz[best].shortest;
        if (sign(dtz) == sign(so_far) ? dtz < so_far : dtz > so_far)
            best = i;
    }
    return result_word(position, &list->moves[best], list->dtz[best].shortest);
}

unsigned tb_probe_root(BOARD_PARAMETERS, unsigned rule50, unsigned ep, bool turn,
                       unsigned *results) {
    const endbase_position position = POSITION(rule50);
    MoveList list;
    const bool found = list_moves_with_dtz(&position, &list);
    if (results) {
        for (size_t i = 0; found && i < list.count; i++)
            *results++ = result_word(&position, &list.moves[i], list.dtz[i].shortest);
        *results = TB_RESULT_FAILED;
    }
    return found ? best_result(&position, &list) : TB_RESULT_FAILED;
}

static void set_move(struct TbRootMove *slot, const endbase_position *position,
                     const endbase_move *move, int rank) {
    const unsigned flag = is_en_passant(position, move) ? EN_PASSANT_FLAG : 0;
    slot->move = (PyrrhicMove)(packed_move(move) | flag << 12);
    slot->tbRank = rank;
#if HAS_SCORES
    slot->pv[0] = slot->move;
    slot->pvSize = 1;
#endif
}

/* Safe wins rank alike, and so do hopeless losses. Near the fifty-move limit each ply counts. */
int tb_probe_root_dtz(BOARD_PARAMETERS, unsigned rule50, unsigned ep, bool turn, bool hasRepeated,
#if HAS_SCORES
                      bool useRule50,
#endif
                      struct TbRootMoves *results) {
    const endbase_position position = POSITION(rule50);
    const int clock = rule50 < UINT8_MAX ? (int)rule50 : UINT8_MAX;
    MoveList list;
    if (!list_moves_with_dtz(&position, &list))
        return 0;
    results->size = (unsigned)list.count;
    for (size_t i = 0; i < list.count; i++) {
        const int dtz = list.dtz[i].shortest, needed = abs(dtz) + clock;
        const bool is_settled =
            dtz > 0 ? needed < CLOCK_LIMIT && !hasRepeated : needed - dtz < CLOCK_LIMIT;
        const int rank = is_settled ? TOP_RANK : TOP_RANK - needed;
        set_move(&results->moves[i], &position, &list.moves[i], sign(dtz) * rank);
#if HAS_SCORES
        const int hope = (needed < 197 ? 200 - needed : 3) * PYRRHIC_VALUE_PAWN / 200;
        const int score = useRule50 && needed > CLOCK_LIMIT ? hope : WIN_SCORE;
        results->moves[i].tbScore = dtz ? sign(dtz) * score : PYRRHIC_VALUE_DRAW;
#endif
    }
    return 1;
}

int tb_probe_root_wdl(BOARD_PARAMETERS, unsigned rule50, unsigned ep, bool turn, bool useRule50,
                      struct TbRootMoves *results) {
    const endbase_position position = POSITION(rule50);
    MoveList list;
    if (!list_moves(&position, ENDBASE_WDL, &list))
        return 0;
    results->size = (unsigned)list.count;
    for (size_t i = 0; i < list.count; i++) {
        const int wdl = list.moves[i].value.wdl;
        const bool is_spoiled = useRule50 && abs(wdl) != ENDBASE_WIN;
        const int rank = is_spoiled ? TOP_RANK - CLOCK_LIMIT - 1 : TOP_RANK;
        set_move(&results->moves[i], &position, &list.moves[i], sign(wdl) * rank);
#if HAS_SCORES
        results->moves[i].tbScore =
            is_spoiled || !wdl ? PYRRHIC_VALUE_DRAW + 2 * sign(wdl) : sign(wdl) * WIN_SCORE;
#endif
    }
    return 1;
}
