/* Uses every function of endbase.h. It compiles as C and as C++.
 * The argument is a socket or a folder with the endings of 3 and 4 pieces. */
#include <assert.h>
#include <endbase.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#define WAIT_MS 30000
#define ALL (ENDBASE_WDL | ENDBASE_DTZ | ENDBASE_DTM)

/* An engine may have its own Fathom, which the static library must not clash with. */
unsigned TB_LARGEST;
int tb_init(const char *path) { return !path; }
int probe_wdl(void) { return 0; }

static endbase_tables *tables;

static endbase_position parsed(const char *fen) {
    endbase_position position;
    assert(endbase_parse_fen(fen, &position) == ENDBASE_OK);
    return position;
}

static void *check_values(void *unused) {
    endbase_position position = parsed("K3r3/8/5k2/Q7/8/8/8/8 w - - 40 1");
    endbase_value value;
    assert(endbase_probe(tables, &position, ALL, WAIT_MS, &value) == ENDBASE_OK);
    assert(value.wdl == ENDBASE_WIN && value.dtz == 61 && value.dtm == 69);
    assert(value.category == ENDBASE_CURSED_WIN);
    assert(endbase_probe(tables, &position, ENDBASE_WDL, WAIT_MS, &value) == ENDBASE_OK);
    assert(value.wdl == ENDBASE_WIN && value.dtz == ENDBASE_UNKNOWN);
    assert(value.dtm == ENDBASE_UNKNOWN && value.category == ENDBASE_UNKNOWN);
    return unused;
}

static void check_search_probe(void) {
    endbase_position position;
    int32_t wdl = 0;
    int status, tries = 0;
    memset(&position, 0, sizeof position);
    position.white = 1ull << 0 | 1ull << 1;
    position.black = 1ull << 36;
    position.kings = 1ull << 0 | 1ull << 36;
    position.rooks = 1ull << 1;
    while ((status = endbase_try_wdl(tables, &position, &wdl)) == ENDBASE_NOT_YET) {
        assert(++tries < WAIT_MS);
        usleep(1000);
    }
    assert(status == ENDBASE_OK && wdl == ENDBASE_LOSS);
    position.queens = position.rooks;
    assert(endbase_try_wdl(tables, &position, &wdl) == ENDBASE_ILLEGAL_POSITION);
}

static void check_moves(void) {
    endbase_position position = parsed("k7/2P5/1K6/8/8/8/8/8 w");
    endbase_move moves[ENDBASE_MAX_MOVES];
    size_t count;
    assert(!endbase_moves(tables, &position, ALL, WAIT_MS, moves, ENDBASE_MAX_MOVES, &count));
    assert(count == 9 && moves[0].from == 50 && moves[0].to == 58 && moves[0].promotion == 'q');
    assert(moves[0].flags == (ENDBASE_MOVE_ZEROING | ENDBASE_MOVE_CHECKMATE));
    assert(moves[0].value.dtm == 1 && moves[8].value.wdl == ENDBASE_DRAW);
    moves[2].from = 99;
    assert(!endbase_moves(tables, &position, ALL, WAIT_MS, moves, 2, &count));
    assert(count == 2 && moves[2].from == 99);
    assert(parsed("8/8/7k/8/1pP5/7K/8/8 b - c3").en_passant == 18);
}

static void check_failures(void) {
    endbase_position position = parsed("rnbqkbnr/8/8/8/8/8/8/RNBQKBNR w");
    endbase_tables *absent = tables;
    endbase_value value;
    assert(endbase_probe(tables, &position, ALL, WAIT_MS, &value) == ENDBASE_TOO_MANY_PIECES);
    assert(endbase_probe(tables, &position, 8, WAIT_MS, &value) == ENDBASE_BAD_ARGUMENT);
    assert(endbase_probe(NULL, &position, ALL, WAIT_MS, &value) == ENDBASE_BAD_ARGUMENT);
    assert(endbase_probe(tables, NULL, ALL, WAIT_MS, &value) == ENDBASE_BAD_ARGUMENT);
    assert(endbase_parse_fen("\xff w", &position) == ENDBASE_BAD_FEN);
    assert(endbase_parse_fen("4k3/8/8/8/8/8/8/4K2R w K", &position) == ENDBASE_CASTLING_RIGHTS);
    position = parsed("k7/8/8/8/8/8/PPPP4/K7 w");
    assert(endbase_probe(tables, &position, ALL, WAIT_MS, &value) == ENDBASE_MISSING_TABLE);
    assert(strstr(endbase_last_error(), "KPPPPvK"));
    assert(!strcmp(endbase_status_name(ENDBASE_MISSING_TABLE), "missing-table"));

    assert(endbase_open("no/such/folder", 0, &absent) == ENDBASE_STORAGE_UNAVAILABLE && !absent);
    assert(strstr(endbase_last_error(), "no/such/folder"));
    assert(endbase_open("no/such/folder", ENDBASE_OPEN_EARLY, &absent) == ENDBASE_OK);
    assert(endbase_max_pieces(absent) == 0);
    assert(endbase_probe(absent, &position, ALL, 0, &value) == ENDBASE_STORAGE_UNAVAILABLE);
    endbase_close(absent);
    endbase_close(NULL);
}

int main(int argc, char **argv) {
    pthread_t threads[4];
    assert(argc == 2 && endbase_open(argv[1], 0, &tables) == ENDBASE_OK);
    assert(endbase_max_pieces(tables) >= 4);
    for (int i = 0; i < 4; i++)
        assert(!pthread_create(&threads[i], NULL, check_values, NULL));
    for (int i = 0; i < 4; i++)
        assert(!pthread_join(threads[i], NULL));
    check_search_probe();
    check_moves();
    check_failures();
    endbase_close(tables);
    return 0;
}
