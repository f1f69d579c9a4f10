/* Judges positions as Cute Chess does: by a root probe at any clock, and with any number of pieces. */
#include <stdio.h>

#include "endbase.h"
#include "tbprobe.h"

static void judge(const char *fen, const char *end) {
    endbase_position p;
    unsigned result = TB_RESULT_FAILED;
    if (!endbase_parse_fen(fen, &p))
        result = tb_probe_root(p.white, p.black, p.kings, p.queens, p.rooks, p.bishops, p.knights,
                               p.pawns, p.clock, 0, 0, p.white_to_move, NULL);
    if (result == TB_RESULT_FAILED)
        printf("none%s", end);
    else
        printf("%u%s", TB_GET_WDL(result), end);
}

int main(int argc, char **argv) {
    if (argc != 2 || !tb_init_impl(argv[1]))
        return 1;
    judge("8/8/8/4k3/8/8/8/KR6 w - - 0 1", " ");
    judge("8/8/8/4k3/8/8/8/KR6 w - - 90 1", " ");
    judge("rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w - - 0 1", "\n");
    return 0;
}
