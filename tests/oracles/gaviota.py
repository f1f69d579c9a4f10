"""Compares the DTM of every three-piece position with Miguel Ballicora's Gaviota tables.

Usage: gaviota.py ENDBASE TABLES [GAVIOTA_FOLDER]
"""

import itertools
import json
import subprocess
import sys

import chess
import chess.gaviota

DEBIAN_FOLDER = "/usr/share/gaviotatb/gtb4"


def positions():
    """Every legal position, up to the symmetries of the board."""
    left_half = [square for square in chess.SQUARES if square % 8 < 4]
    triangle = [square for square in left_half if square // 8 <= square % 8]
    for letter, turn in itertools.product("QRBNP", chess.COLORS):
        kings, squares = (left_half, range(8, 56)) if letter == "P" else (triangle, chess.SQUARES)
        for king, other, square in itertools.product(kings, chess.SQUARES, squares):
            if len({king, other, square}) < 3:
                continue
            board = chess.Board(None)
            board.turn = turn
            for at, symbol in ((king, "K"), (other, "k"), (square, letter)):
                board.set_piece_at(at, chess.Piece.from_symbol(symbol))
            if not board.was_into_check():
                yield board


def main(endbase, tables, folder=DEBIAN_FOLDER):
    with chess.gaviota.PythonTablebase() as gaviota:
        gaviota.add_directory(folder)
        expected = {board.fen(): gaviota.probe_dtm(board) for board in positions()}
    command = [endbase, "probe", "--dir", tables, "--json", "-"]
    answers = subprocess.check_output(command, input="\n".join(expected), text=True).splitlines()
    assert len(answers) == len(expected) > 400_000
    for (fen, dtm), answer in zip(expected.items(), answers, strict=True):
        assert json.loads(answer)["dtm"] == dtm, f"{fen}: Gaviota has {dtm}, and we have {answer}"
    print(f"{len(answers)} positions have Gaviota's DTM")


if __name__ == "__main__":
    main(*sys.argv[1:])
