/* A program written against the first release's C interface, which also calls Fathom's functions in
 * libendbase.so. check.py says what it prints. */
#include <assert.h>
#include <endbase.h>
#include <stdbool.h>
#include <stdio.h>

#define WAIT_MS 60000

bool tb_init(const char *);
unsigned tb_probe_wdl_impl(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
                           uint64_t, unsigned, bool);

static void print_field(int32_t number, char end) {
    if (number == ENDBASE_UNKNOWN)
        printf("-%c", end);
    else
        printf("%d%c", (int)number, end);
}

static int answer(const endbase_tables *tables, const char *fen) {
    endbase_position p;
    endbase_value value;
    endbase_move best;
    int32_t tried = ENDBASE_UNKNOWN;
    size_t count;
    if (endbase_parse_fen(fen, &p) ||
        endbase_probe(tables, &p, ENDBASE_DTZ | ENDBASE_DTM, WAIT_MS, &value) ||
        endbase_moves(tables, &p, ENDBASE_DTZ, WAIT_MS, &best, 1, &count) ||
        endbase_try_wdl(tables, &p, &tried) > ENDBASE_NOT_YET)
        return 0;
    assert(tb_probe_wdl_impl(p.white, p.black, p.kings, p.queens, p.rooks, p.bishops, p.knights,
                             p.pawns, p.en_passant, p.white_to_move) == (unsigned)(value.wdl + 2));
    print_field(value.wdl, ' ');
    print_field(value.dtz, ' ');
    print_field(value.dtm, ' ');
    if (count)
        printf("%c%d%c%d%.1s ", 'a' + best.from % 8, 1 + best.from / 8, 'a' + best.to % 8,
               1 + best.to / 8, &best.promotion);
    else
        printf("- ");
    print_field(tried, '\n');
    return 1;
}

int main(int argc, char **argv) {
    endbase_tables *tables;
    char fen[200];
    assert(argc == 2 && endbase_open(argv[1], 0, &tables) == ENDBASE_OK && tb_init(argv[1]));
    assert(endbase_max_pieces(tables) >= 3);
    while (fgets(fen, sizeof fen, stdin))
        if (!answer(tables, fen))
            return fprintf(stderr, "%s%s\n", fen, endbase_last_error()), 1;
    endbase_close(tables);
    return 0;
}
