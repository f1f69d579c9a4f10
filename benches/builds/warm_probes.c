// Probes random positions of KRvKN through Fathom's interface, for `instructions` to count.
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

bool tb_init(const char *path);
unsigned tb_probe_wdl_impl(uint64_t white, uint64_t black, uint64_t kings, uint64_t queens,
                           uint64_t rooks, uint64_t bishops, uint64_t knights, uint64_t pawns,
                           unsigned en_passant, bool white_to_move);

enum { OUTCOMES = 5 };

static struct Board {
    uint64_t white_king, rook, black_king, knight;
    bool white_to_move;
} boards[PROBES];

static unsigned probe(const struct Board *it) {
    return tb_probe_wdl_impl(it->white_king | it->rook, it->black_king | it->knight,
                             it->white_king | it->black_king, 0, it->rook, 0, it->knight, 0, 0,
                             it->white_to_move);
}

static uint64_t any_square(void) { return 1ull << rand() % 64; }

__attribute__((noinline)) unsigned measured(void) {
    unsigned sum = 0;
    for (int at = 0; at < PROBES; at++) sum += probe(&boards[at]);
    return sum;
}

int main(int count, char **arguments) {
    if (count != 2 || !tb_init(arguments[1])) return 1;
    // The library connects to the daemon in the background.
    sleep(1);
    // Illegal boards fail and are drawn again. The others warm the cache.
    for (int at = 0, tries = 0; at < PROBES; tries++) {
        if (tries > 10 * PROBES) return 1;
        struct Board *it = &boards[at];
        it->white_king = any_square(), it->rook = any_square();
        it->black_king = any_square(), it->knight = any_square();
        it->white_to_move = rand() % 2;
        at += probe(it) < OUTCOMES;
    }
    printf("%u\n", measured());
}
