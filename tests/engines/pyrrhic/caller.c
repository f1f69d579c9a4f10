/* Calls Pyrrhic's functions as an engine does, and speaks a little UCI. It plays no chess.
 *
 * `go` probes the root. Failing that, it probes random positions of KRvKP and KPvK: 1,000 for each
 * ply of `depth`, or until `movetime` is over. `ranks REPEATED RULE50` prints every root probe.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "endbase.h"
#include "tbprobe.h"

#define BOARDS_OF(p) p.white, p.black, p.kings, p.queens, p.rooks, p.bishops, p.knights, p.pawns
#define ROOT BOARDS_OF(root), root.clock, root.en_passant, root.white_to_move

static endbase_position root;

static long milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Many of these boards are illegal, and fail. */
static bool probe_at_random(void) {
    const uint64_t king = 1ull << rand() % 64, other = 1ull << rand() % 64;
    const uint64_t rook = (uint64_t)(rand() % 2) << rand() % 64, pawn = 256ull << rand() % 48;
    return tb_probe_wdl(king | rook, other | pawn, king | other, 0, rook, 0, 0, pawn, 0,
                        rand() % 2) != TB_RESULT_FAILED;
}

static void go(long depth, long movetime) {
    const long end = milliseconds() + movetime;
    long nodes = 0, hits = tb_probe_root(ROOT, NULL) != TB_RESULT_FAILED;
    if (!hits)
        for (; nodes < 1000 * depth || milliseconds() < end; nodes++)
            hits += probe_at_random();
    printf("info nodes %ld tbhits %ld\nbestmove 0000\n", nodes, hits);
}

static void print_ranks(bool found, const struct TbRootMoves *ranked) {
    for (unsigned i = 0; found && i < ranked->size; i++) {
        printf("%d %d ", ranked->moves[i].move, ranked->moves[i].tbRank);
#ifdef SCORED
        printf("%d ", ranked->moves[i].tbScore);
#endif
    }
    puts("");
}

static void ranks(bool repeated, bool rule50) {
    static struct TbRootMoves ranked;
    unsigned results[TB_MAX_MOVES];
    printf("%u\n", tb_probe_wdl(BOARDS_OF(root), root.en_passant, root.white_to_move));
    printf("%u\n", tb_probe_root(ROOT, results));
    for (unsigned *result = results; *result != TB_RESULT_FAILED; result++)
        printf("%u ", *result);
    puts("");
    print_ranks(tb_probe_root_wdl(ROOT, rule50, &ranked), &ranked);
#ifdef SCORED
    print_ranks(tb_probe_root_dtz(ROOT, repeated, rule50, &ranked), &ranked);
#else
    print_ranks(tb_probe_root_dtz(ROOT, repeated, &ranked), &ranked);
#endif
}

int main(void) {
    static char line[4096], text[4096];
    long first, second;
    while (fgets(line, sizeof line, stdin) && strcmp(line, "quit\n")) {
        if (sscanf(line, "setoption name SyzygyPath value %[^\n]", text) == 1)
            tb_init(text);
        else if (sscanf(line, "position fen %[^\n]", text) == 1)
            endbase_parse_fen(text, &root);
        else if (sscanf(line, "go depth %ld", &first) == 1)
            go(first, 0);
        else if (sscanf(line, "go movetime %ld", &first) == 1)
            go(0, first);
        else if (sscanf(line, "ranks %ld %ld", &first, &second) == 2)
            ranks(first, second);
        else if (!strcmp(line, "counts\n"))
            printf("%d %d %d %d\n", TB_LARGEST, TB_NUM_WDL, TB_NUM_DTZ, TB_NUM_DTM);
        else if (!strcmp(line, "isready\n"))
            puts("readyok");
        fflush(stdout);
    }
    tb_free();
    return 0;
}
