"""Compares the kit's expected DTM of three pieces with Miguel Ballicora's Gaviota tables.

Usage: check_gaviota.py, with format-tests/ on PYTHONPATH and Debian's gaviotatb installed.
"""

import chess
import chess.gaviota
import file_cases


def main() -> None:
    compared = 0
    with chess.gaviota.PythonTablebase() as gaviota:
        gaviota.add_directory("/usr/share/gaviotatb/gtb4")
        for case in file_cases.cases():
            for probe in case.probes if case.fields["kind"] != "invented" else []:
                board = chess.Board(probe["fen"])
                if probe.get("dtm") is not None and len(board.piece_map()) == 3:
                    board.ep_square = None
                    assert probe["dtm"] == gaviota.probe_dtm(board), f"{case.name}: {probe}"
                    compared += 1
    assert compared > 400
    print(f"{compared} expected answers have Gaviota's DTM")


if __name__ == "__main__":
    main()
