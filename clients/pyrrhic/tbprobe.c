/* The functions of Fathom, or of its fork Pyrrhic, answered by Endbase. It compiles as C and as C++.
 *
 * Put it in place of the engine's tbprobe.c, keep the engine's headers, and link libendbase.a.
 * Those headers decide which interface this is, and give the sizes of its arrays and its scores.
 * Names, numbers and ranking rules are those of Fathom, by Ronald de Man, basil00 and Jon Dart,
 * and of Pyrrhic, by Andrew Grant.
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
#define LONGEST_DTZ 0xfff

/* In July 2024 Pyrrhic began to flag en passant in moves, and dropped scores from root moves. */
#if defined(PYRRHIC_FLAG_ENPASS)
#define IS_FATHOM 0
#define HAS_SCORES 0
#define EN_PASSANT_FLAG PYRRHIC_FLAG_ENPASS
#elif defined(PYRRHIC_VALUE_MATE)
#define IS_FATHOM 0
#define HAS_SCORES 1
#define EN_PASSANT_FLAG 0
#define WIN_SCORE ((PYRRHIC_VALUE_MATE) - (PYRRHIC_MAX_MATE_PLY) - 1)
#define PAWN_SCORE (PYRRHIC_VALUE_PAWN)
#define DRAW_SCORE (PYRRHIC_VALUE_DRAW)
#elif !defined(TB_MAX_PLY)
/* Fathom before 2019, as in Cute Chess, ranks no root moves, and its tb_init is in the header. */
#define IS_FATHOM 1
#define IS_EARLY_FATHOM
#else
#define IS_FATHOM 1
#define HAS_SCORES 1
#define EN_PASSANT_FLAG 0
#define WIN_SCORE ((TB_VALUE_MATE) - (TB_MAX_MATE_PLY) - 1)
#define PAWN_SCORE (TB_VALUE_PAWN)
#define DRAW_SCORE (TB_VALUE_DRAW)
#endif

#ifdef IS_EARLY_FATHOM
#define INIT tb_init_impl
#else
#define INIT tb_init
#endif

#if IS_FATHOM
#define TOP_RANK 1000
#define PROBE_WDL tb_probe_wdl_impl
#define PROBE_ROOT tb_probe_root_impl
#define CASTLING_PARAMETER unsigned castling,
#define MAY_CASTLE (castling != 0)
#else
#define TOP_RANK 0x40000
#define PROBE_WDL tb_probe_wdl
#define PROBE_ROOT tb_probe_root
#define CASTLING_PARAMETER
#define MAY_CASTLE false
#endif

/* What this file takes for granted. An engine that has changed it would misread the answers. */
#if defined(TB_WIN) && (TB_LOSS != 0 || TB_DRAW != 2 || TB_WIN != 4)
#error "tbprobe.h numbers the outcomes in a way that Endbase does not know"
#endif
#if defined(TB_RESULT_TO_SHIFT) &&                                                                 \
    (TB_RESULT_WDL_SHIFT != 0 || TB_RESULT_TO_SHIFT != 4 || TB_RESULT_FROM_SHIFT != 10 ||          \
     TB_RESULT_PROMOTES_SHIFT != 16 || TB_RESULT_EP_SHIFT != 19 || TB_RESULT_DTZ_SHIFT != 20)
#error "tbprobe.h packs results in a way that Endbase does not know"
#endif
#if (defined(TB_PROMOTES_QUEEN) && (TB_PROMOTES_QUEEN != 1 || TB_PROMOTES_KNIGHT != 4)) ||         \
    (defined(PYRRHIC_SHIFT_TO) && (PYRRHIC_SHIFT_TO != 0 || PYRRHIC_SHIFT_FROM != 6 ||             \
                                   PYRRHIC_SHIFT_FLAGS != 12 || PYRRHIC_FLAG_QPROMO != 1))
#error "tbprobe.h packs moves in a way that Endbase does not know"
#endif
#ifdef TB_MOVE_FROM
#if TB_MOVE_TO(0x3081) != 1 || TB_MOVE_FROM(0x3081) != 2 || TB_MOVE_PROMOTES(0x3081) != 3
#error "tbprobe.h packs moves in a way that Endbase does not know"
#endif
#endif

/* An engine may number the colours of Pyrrhic the other way round. */
#ifdef PYRRHIC_WHITE
#define IS_WHITE(turn) ((turn) == PYRRHIC_WHITE)
#else
#define IS_WHITE(turn) (turn)
#endif

#define BOARD_PARAMETERS                                                                           \
    uint64_t white, uint64_t black, uint64_t kings, uint64_t queens, uint64_t rooks,               \
        uint64_t bishops, uint64_t knights, uint64_t pawns
#define POSITION(clock)                                                                            \
    {white,   black, kings, queens,      rooks,         bishops,                                   \
     knights, pawns, clock, (uint8_t)ep, IS_WHITE(turn)}

#if IS_FATHOM
unsigned TB_LARGEST;
#else
int TB_LARGEST, TB_NUM_WDL, TB_NUM_DTZ, TB_NUM_DTM;
#endif

static endbase_tables *tables;
static uint32_t search_wait_ms, root_wait_ms;

typedef struct {
    size_t count;
    endbase_move moves[ENDBASE_MAX_MOVES];
    endbase_rounded_dtz dtz[ENDBASE_MAX_MOVES];
} MoveList;

/* Without tables, each count is 0. */
static void count_tables(void) {
    TB_LARGEST = (uint8_t)endbase_pieces_to_expect(tables);
#if !IS_FATHOM
    TB_NUM_WDL = (int)endbase_count_endings(tables, ENDBASE_WDL);
    TB_NUM_DTZ = (int)endbase_count_endings(tables, ENDBASE_DTZ);
    TB_NUM_DTM = (int)endbase_count_endings(tables, ENDBASE_DTM);
#endif
}

void tb_free(void) {
    endbase_close(tables);
    tables = NULL;
    count_tables();
}

bool INIT(const char *path) {
    tb_free();
    if (!path || !*path || !strcmp(path, "<empty>"))
        return true;
    if (endbase_open_for_engine(path, NULL, NULL, &tables) != ENDBASE_OK) {
        fprintf(stderr, "endbase: %s\n", endbase_last_error());
        return false;
    }
    search_wait_ms = endbase_search_wait_ms(tables, DEFAULT_WAIT_MS);
    root_wait_ms = endbase_root_wait_ms(tables, DEFAULT_WAIT_MS);
    count_tables();
    return true;
}

#if !IS_FATHOM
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
#endif

unsigned PROBE_WDL(BOARD_PARAMETERS, unsigned ep, bool turn) {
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

/* Like Fathom, this needs no DTZ table for a draw, a capture, a pawn move or a mate. */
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

unsigned PROBE_ROOT(BOARD_PARAMETERS, unsigned rule50, unsigned ep, bool turn, unsigned *results) {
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

#ifndef IS_EARLY_FATHOM
static void set_move(struct TbRootMove *slot, const endbase_position *position,
                     const endbase_move *move, int rank) {
    const unsigned flag = is_en_passant(position, move) ? EN_PASSANT_FLAG : 0;
    slot->move = (uint16_t)(packed_move(move) | flag << 12);
    slot->tbRank = rank;
#if HAS_SCORES
    slot->pv[0] = slot->move;
    slot->pvSize = 1;
#endif
}

/* Safe wins rank alike, and so do hopeless losses. Near the fifty-move limit each ply counts. */
int tb_probe_root_dtz(BOARD_PARAMETERS, unsigned rule50, CASTLING_PARAMETER unsigned ep, bool turn,
                      bool hasRepeated,
#if HAS_SCORES
                      bool useRule50,
#endif
                      struct TbRootMoves *results) {
    const endbase_position position = POSITION(rule50);
    const int clock = rule50 < UINT8_MAX ? (int)rule50 : UINT8_MAX;
    MoveList list;
    if (MAY_CASTLE || !list_moves_with_dtz(&position, &list))
        return 0;
    results->size = (unsigned)list.count;
    for (size_t i = 0; i < list.count; i++) {
        const int dtz = list.dtz[i].shortest, needed = abs(dtz) + clock;
        const bool is_settled =
            dtz > 0 ? needed < CLOCK_LIMIT && !hasRepeated : needed - dtz < CLOCK_LIMIT;
        const int rank = is_settled ? TOP_RANK : needed < TOP_RANK ? TOP_RANK - needed : 1;
        set_move(&results->moves[i], &position, &list.moves[i], sign(dtz) * rank);
#if HAS_SCORES
        const int hope = (needed < 197 ? 200 - needed : 3) * PAWN_SCORE / 200;
        const int score = useRule50 && needed > CLOCK_LIMIT ? hope : WIN_SCORE;
        results->moves[i].tbScore = dtz ? sign(dtz) * score : DRAW_SCORE;
#endif
    }
    return 1;
}

int tb_probe_root_wdl(BOARD_PARAMETERS, unsigned rule50, CASTLING_PARAMETER unsigned ep, bool turn,
                      bool useRule50, struct TbRootMoves *results) {
    const endbase_position position = POSITION(rule50);
    MoveList list;
    if (MAY_CASTLE || !list_moves(&position, ENDBASE_WDL, &list))
        return 0;
    results->size = (unsigned)list.count;
    for (size_t i = 0; i < list.count; i++) {
        const int wdl = list.moves[i].value.wdl;
        const bool is_spoiled = useRule50 && abs(wdl) != ENDBASE_WIN;
        const int rank = is_spoiled ? TOP_RANK - CLOCK_LIMIT - 1 : TOP_RANK;
        set_move(&results->moves[i], &position, &list.moves[i], sign(wdl) * rank);
#if HAS_SCORES
        results->moves[i].tbScore =
            is_spoiled || !wdl ? DRAW_SCORE + 2 * sign(wdl) : sign(wdl) * WIN_SCORE;
#endif
    }
    return 1;
}
#endif

#if IS_FATHOM && !defined(TB_NO_HELPER_API)
/* The squares reached by a step of `files` and `ranks` and its three turns, up to a piece. */
static uint64_t rays(unsigned square, int files, int ranks, uint64_t occupied) {
    uint64_t reached = 0;
    for (int turns = 0; turns < 4; turns++) {
        const int turned = -ranks;
        int file = (int)square % 8 + files, rank = (int)square / 8 + ranks;
        for (; !((file | rank) & ~7); file += files, rank += ranks) {
            reached |= 1ull << (8 * rank + file);
            if (occupied >> (8 * rank + file) & 1)
                break;
        }
        ranks = files;
        files = turned;
    }
    return reached;
}

unsigned tb_pop_count(uint64_t board) { return (unsigned)__builtin_popcountll(board); }
unsigned tb_lsb(uint64_t board) { return (unsigned)__builtin_ctzll(board); }
uint64_t tb_pop_lsb(uint64_t board) { return board & (board - 1); }
uint64_t tb_rook_attacks(unsigned from, uint64_t occupied) { return rays(from, 1, 0, occupied); }
uint64_t tb_bishop_attacks(unsigned from, uint64_t occupied) { return rays(from, 1, 1, occupied); }
uint64_t tb_king_attacks(unsigned from) { return tb_queen_attacks(from, UINT64_MAX); }

uint64_t tb_queen_attacks(unsigned from, uint64_t occupied) {
    return tb_rook_attacks(from, occupied) | tb_bishop_attacks(from, occupied);
}

uint64_t tb_knight_attacks(unsigned from) {
    return rays(from, 1, 2, UINT64_MAX) | rays(from, 2, 1, UINT64_MAX);
}

uint64_t tb_pawn_attacks(unsigned from, bool is_white) {
    const uint64_t ahead = UINT64_MAX << from;
    return tb_bishop_attacks(from, UINT64_MAX) & (is_white ? ahead : ~ahead);
}
#endif
