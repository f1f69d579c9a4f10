/* A libfathom.so.1 that passes an engine's probes on to the library in RECORDER_LIBRARY,
 * and appends a record of each WDL probe to the file in RECORDER_TRACE. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <tbprobe.h>
#include <time.h>

#define BOARD_PARAMETERS \
    uint64_t w, uint64_t b, uint64_t k, uint64_t q, uint64_t r, uint64_t s, uint64_t n, uint64_t p
#define BOARDS w, b, k, q, r, s, n, p

/* trace.rs reads these. */
struct record {
    uint64_t boards[8];
    uint32_t milliseconds; /* since the first probe */
    uint8_t white, result, blocked, faulted;
};

unsigned TB_LARGEST;
static __typeof__(tb_probe_wdl_impl) *probe_wdl;
static __typeof__(tb_probe_root_impl) *probe_root;
static FILE *trace;

bool tb_init_impl(const char *path) {
    /* Deep binding gives the library its own TB_LARGEST. */
    void *library = dlopen(getenv("RECORDER_LIBRARY"), RTLD_NOW | RTLD_DEEPBIND);
    trace = fopen(getenv("RECORDER_TRACE"), "w");
    if (!library || !trace) {
        fprintf(stderr, "recorder: %s\n", library ? "cannot write the trace" : dlerror());
        exit(1);
    }
    probe_wdl = dlsym(library, "tb_probe_wdl_impl");
    probe_root = dlsym(library, "tb_probe_root_impl");
    bool ok = ((__typeof__(tb_init) *)dlsym(library, "tb_init"))(path);
    TB_LARGEST = *(unsigned *)dlsym(library, "TB_LARGEST");
    return ok;
}

static uint32_t milliseconds(void) {
    static uint64_t first;
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    uint64_t now = time.tv_sec * 1000ull + time.tv_nsec / 1000000;
    if (!first)
        first = now;
    return now - first;
}

unsigned tb_probe_wdl_impl(BOARD_PARAMETERS, unsigned ep, bool turn) {
    struct rusage before, after;
    getrusage(RUSAGE_THREAD, &before);
    unsigned result = probe_wdl(BOARDS, ep, turn);
    getrusage(RUSAGE_THREAD, &after);
    /* A thread that blocks makes a voluntary context switch. */
    struct record record = {{BOARDS}, milliseconds(), turn, result,
                            after.ru_nvcsw > before.ru_nvcsw, after.ru_majflt > before.ru_majflt};
    fwrite(&record, sizeof record, 1, trace);
    return result;
}

unsigned tb_probe_root_impl(BOARD_PARAMETERS, unsigned rule50, unsigned ep, bool turn,
                            unsigned *results) {
    return probe_root(BOARDS, rule50, ep, turn, results);
}
