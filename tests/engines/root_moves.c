/* Prints the move, rank and score that Fathom's interface gives each move of one position. */
#include <stdio.h>

#include "endbase.h"
#include "tbprobe.h"

int main(int argc, char **argv) {
    static struct TbRootMoves ranked;
    endbase_position p;
    if (argc != 2 || !tb_init(argv[1]) || endbase_parse_fen("7k/8/8/8/8/8/8/Kr6 w", &p) ||
        !tb_probe_root_dtz(p.white, p.black, p.kings, p.queens, p.rooks, p.bishops, p.knights,
                           p.pawns, 0, 0, 0, p.white_to_move, false, true, &ranked))
        return 1;
    for (unsigned i = 0; i < ranked.size; i++) {
        const struct TbRootMove *move = &ranked.moves[i];
        const int from = TB_MOVE_FROM(move->move), to = TB_MOVE_TO(move->move);
        printf("%c%d%c%d %d %d\n", 'a' + from % 8, 1 + from / 8, 'a' + to % 8, 1 + to / 8,
               move->tbRank, move->tbScore);
    }
    return 0;
}
