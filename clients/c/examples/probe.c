/* Prints a position's value and its best move.
 *
 *   cc probe.c -lendbase -o probe
 *   ./probe "K3r3/8/5k2/Q7/8/8/8/8 w" [SOCKET | FOLDER]
 */
#include <endbase.h>
#include <stdio.h>

#define TIMEOUT_MS 5000

static void print_distance(const char *name, int32_t plies) {
    if (plies != ENDBASE_UNKNOWN)
        printf("%s %d\n", name, (int)plies);
}

static void print_move(const endbase_move *move) {
    printf("best %c%c%c%c%.1s\n", 'a' + move->from % 8, '1' + move->from / 8, 'a' + move->to % 8,
           '1' + move->to / 8, &move->promotion);
}

static int report(const endbase_tables *tables, const char *fen) {
    endbase_position position;
    endbase_value value;
    endbase_move best;
    size_t count;
    int status;

    if ((status = endbase_parse_fen(fen, &position)))
        return status;
    if ((status = endbase_probe(tables, &position, ENDBASE_DTZ | ENDBASE_DTM, TIMEOUT_MS, &value)))
        return status;
    printf("wdl %d\n", (int)value.wdl);
    print_distance("dtz", value.dtz);
    print_distance("dtm", value.dtm);

    if ((status = endbase_moves(tables, &position, ENDBASE_DTZ, TIMEOUT_MS, &best, 1, &count)))
        return status;
    if (count > 0)
        print_move(&best);
    return ENDBASE_OK;
}

int main(int argc, char **argv) {
    endbase_tables *tables;
    int status;

    if (argc < 2 || argc > 3) {
        fprintf(stderr, "usage: %s FEN [SOCKET | FOLDER]\n", argv[0]);
        return 2;
    }
    status = endbase_open(argv[2], 0, &tables);
    if (status == ENDBASE_OK)
        status = report(tables, argv[1]);
    if (status != ENDBASE_OK)
        fprintf(stderr, "%s: %s\n", endbase_status_name(status), endbase_last_error());
    endbase_close(tables);
    return status != ENDBASE_OK;
}
