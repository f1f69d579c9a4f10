/* Loads the library as a chess program might, and gives tb_init the bytes on standard input.
 * Prints the most pieces, the outcome of KRvK, and whether the library outlasts FreeLibrary. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <windows.h>

typedef bool Init(const char *);
typedef unsigned Probe(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
                       uint64_t, unsigned, bool);

int main(void) {
    const uint64_t a1 = 1, e1 = 1 << 4, e5 = 1ULL << 36;
    HMODULE library = LoadLibraryA("endbase.dll");
    Init *init = (void *)GetProcAddress(library, "tb_init");
    Probe *probe = (void *)GetProcAddress(library, "tb_probe_wdl_impl");
    const unsigned *largest = (void *)GetProcAddress(library, "TB_LARGEST");
    char path[1024] = "";

    if (!fgets(path, sizeof path, stdin) || !init(path))
        return 1;
    printf("%u %d ", *largest, (int)probe(a1 | e1, e5, e1 | e5, 0, a1, 0, 0, 0, 0, true));
    FreeLibrary(library);
    puts(GetModuleHandleA("endbase.dll") ? "loaded" : "unloaded");
    return 0;
}
