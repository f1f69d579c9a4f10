/* Uses every function of endbase.h. It compiles as C and as C++.
 * The arguments are a socket or a folder with our files of 3 and 4 pieces, and a folder with
 * Syzygy's KRvK. */
#include <assert.h>
#include <endbase.h>
#include <pthread.h>
#include <stdlib.h>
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
    assert(endbase_name_root(tables, &position) == ENDBASE_OK);
    position.queens = position.rooks;
    assert(endbase_name_root(tables, &position) == ENDBASE_ILLEGAL_POSITION);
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

static int count_move(void *count, const endbase_move *move) {
    return move->from != move->to && ++*(int *)count < 100;
}

/* Kb6 would mate in two, but its position has stood twice. */
static void check_judge(void) {
    const char *round[] = {"k7/8/1K6/8/8/8/8/7R b", "1k6/8/1K6/8/8/8/8/7R w",
                           "1k6/8/2K5/8/8/8/8/7R b", "k7/8/2K5/8/8/8/8/7R w - - 7 5"};
    endbase_position positions[8];
    endbase_game game = {positions + 4, 4, 0};
    endbase_verdict best;
    endbase_claim claim = {ENDBASE_WIN, 3};
    size_t count;
    int plies = 0;
    for (int i = 0; i < 8; i++)
        positions[i] = parsed(round[i % 4]);
    assert(!endbase_judge(tables, &game, ALL, WAIT_MS, ENDBASE_FOREVER, &best, 1, &count));
    assert(count == 1 && best.outcome == ENDBASE_WIN && best.proven && best.mate == 3);
    assert(!endbase_line(tables, &game, claim, NULL, 0, WAIT_MS, count_move, &plies) && plies == 3);

    game.positions = positions, game.length = 8;
    endbase_verdict all[ENDBASE_MAX_MOVES];
    assert(!endbase_judge(tables, &game, ALL, WAIT_MS, WAIT_MS, all, ENDBASE_MAX_MOVES, &count));
    const endbase_verdict *last = &all[count - 1];
    assert(last->move.from == 42 && last->move.to == 41 && last->move.value.dtm == 3);
    assert(last->outcome == ENDBASE_DRAW && !last->mate && last->rank < all[count - 2].rank);
    claim.outcome = ENDBASE_LOSS;
    assert(!endbase_line(tables, &game, claim, NULL, 0, WAIT_MS, count_move, &plies) && plies == 3);
    positions[5] = positions[0];
    assert(endbase_judge(tables, &game, ALL, 0, 0, all, 1, &count) == ENDBASE_BAD_ARGUMENT);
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

static void count_message(void *count, const char *message) {
    assert(strstr(message, "no/such/folder"));
    ++*(int *)count;
}

static void check_engine_handle(const char *path) {
    endbase_tables *engine;
    int messages = 0;
    assert(!setenv("ENDBASE_WAIT_MS", "25", 1) && !unsetenv("ENDBASE_ROOT_WAIT_MS"));
    assert(endbase_open_for_engine(path, count_message, &messages, &engine) == ENDBASE_OK);
    assert(endbase_search_wait_ms(engine, 1) == 25 && endbase_root_wait_ms(engine, 2) == 2);
    assert(endbase_search_wait_ms(tables, 1) == 1);
    assert(endbase_count_endings(engine, ALL) >= 35 && messages == 0);
    endbase_close(engine);
    assert(!endbase_open_for_engine("no/such/folder", count_message, &messages, &engine));
    assert(messages == 1 && endbase_pieces_to_expect(engine) == 0);
    assert(endbase_count_endings(engine, ENDBASE_WDL) == 0);
    endbase_close(engine);
    assert(!endbase_open_for_engine("no/such/folder/e.sock", count_message, &messages, &engine));
    assert(messages == 2 && endbase_pieces_to_expect(engine) == 7);
    endbase_close(engine);
}

/* Syzygy's KRvK stores moves, and `tables` has the exact plies. */
static void check_rounding(const char *syzygy) {
    endbase_position position = parsed("8/8/8/4k3/8/8/8/KR6 b - - 70 1");
    endbase_tables *rounding;
    endbase_value exact, value;
    endbase_rounded_dtz dtz, each[ENDBASE_MAX_MOVES];
    endbase_move moves[ENDBASE_MAX_MOVES];
    size_t count;
    assert(!endbase_probe_rounded(tables, &position, ENDBASE_DTZ, WAIT_MS, &exact, &dtz));
    assert(exact.dtz == -30 && dtz.shortest == -30 && dtz.longest == -30);
    assert(endbase_open(syzygy, 0, &rounding) == ENDBASE_OK);
    assert(!endbase_probe_rounded(rounding, &position, ALL, WAIT_MS, &value, &dtz));
    assert(value.dtz == ENDBASE_UNKNOWN && value.dtm == ENDBASE_UNKNOWN);
    assert(dtz.longest == dtz.shortest - 1 && (dtz.shortest == -30 || dtz.longest == -30));
    assert(!endbase_moves_rounded(rounding, &position, ALL, WAIT_MS, moves, each, 3, &count));
    assert(count == 3 && moves[0].value.dtz == ENDBASE_UNKNOWN);
    assert(each[0].shortest == -30 || each[0].longest == -30);
    assert(!endbase_probe_rounded(rounding, &position, ENDBASE_WDL, WAIT_MS, &value, &dtz));
    assert(dtz.shortest == ENDBASE_UNKNOWN && dtz.longest == ENDBASE_UNKNOWN);
    endbase_close(rounding);
}

int main(int argc, char **argv) {
    pthread_t threads[4];
    assert(argc == 3 && endbase_open(argv[1], 0, &tables) == ENDBASE_OK);
    assert(endbase_max_pieces(tables) >= 4);
    for (int i = 0; i < 4; i++)
        assert(!pthread_create(&threads[i], NULL, check_values, NULL));
    for (int i = 0; i < 4; i++)
        assert(!pthread_join(threads[i], NULL));
    check_search_probe();
    check_moves();
    check_judge();
    check_failures();
    check_engine_handle(argv[1]);
    check_rounding(argv[2]);
    endbase_close(tables);
    return 0;
}
