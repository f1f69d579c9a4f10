/* A UCI engine that always plays e2e4. Its lines end in CR LF, as any on Windows.
 * It keeps the file that it is given open, in the usual way that lets nobody remove it. */
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
    char line[4096];

    if (argc > 1 && !fopen(argv[1], "rb"))
        return 1;
    while (fgets(line, sizeof line, stdin) && strcmp(line, "quit\n")) {
        if (!strcmp(line, "uci\n"))
            puts("id name Opener\nuciok");
        if (!strcmp(line, "isready\n"))
            puts("readyok");
        if (!strncmp(line, "go", 2))
            puts("bestmove e2e4");
        fflush(stdout);
    }
    return 0;
}
