// Calls the prober as Lc0 does. For each line `REPEATED FEN` it prints the outcome and the DTZ, and
// then the moves that are kept by DTZ, by DTZ if only a win will do, and by WDL.
#include <iostream>

#include "syzygy/syzygy.h"

using namespace lczero;

int main(int argc, char** argv) {
    SyzygyTablebase tables;
    if (argc != 2 || !tables.init(argv[1]))
        return 1;
    Position root;
    bool repeated;
    for (std::string fen; std::cin >> repeated && std::getline(std::cin, fen);) {
        ProbeState states[2];
        std::vector<Move> kept[3];
        if (endbase_parse_fen(fen.c_str(), &root.board.real))
            return 2;
        std::cout << tables.probe_wdl(root, &states[0]) << ' ' << tables.probe_dtz(root, &states[1]);
        if (!states[0] || !states[1] || !tables.root_probe(root, repeated, false, &kept[0]) ||
            !tables.root_probe(root, repeated, true, &kept[1]) ||
            !tables.root_probe_wdl(root, &kept[2]))
            return 3;
        for (const auto& moves : kept) {
            std::cout << ';';
            for (const Move& move : moves)
                std::cout << ' ' << move;
        }
        std::cout << '\n';
    }
}
