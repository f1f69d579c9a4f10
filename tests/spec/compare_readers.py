"""Compares format-tests/reader.py with `endbase probe` on random positions.

Usage: compare_readers.py ENDBASE FOLDER COUNT ENDING...
Each ending gets COUNT positions, with either colour as the stronger side.
"""

import json
import random
import subprocess
import sys
from pathlib import Path

import chess

READER = Path(__file__).resolve().parents[2] / "format-tests/reader.py"
FIELDS = "wdl", "dtz", "dtm", "error"


def random_position(ending: str, draw: random.Random) -> chess.Board:
    """A legal position. One that allows it has an en passant right."""
    white, black = ending.split("v")
    pieces = [chess.Piece.from_symbol(letter) for letter in white + black.lower()]
    while True:
        board = chess.Board(None)
        board.set_piece_map(dict(zip(draw.sample(chess.SQUARES, len(pieces)), pieces, strict=True)))
        board.turn = draw.choice(chess.COLORS)
        if board.was_into_check() or board.pawns & chess.BB_BACKRANKS:
            continue
        for move in board.legal_moves:
            after = board.copy()
            after.push(move)
            if after.has_legal_en_passant():
                return after
        return board.mirror() if draw.random() < 0.5 else board


def main(endbase: str, folder: str, count: str, *endings: str) -> None:
    draw = random.Random(7)
    fens = [random_position(ending, draw).fen() for ending in endings for _ in range(int(count))]

    def answers(*command: str | Path) -> list[list[object]]:
        lines = subprocess.check_output([*command, folder], input="\n".join(fens) + "\n", text=True)
        return [[json.loads(line).get(field) for field in FIELDS] for line in lines.splitlines()]

    ours = answers(endbase, "probe", "--json", "-", "--dir")
    for fen, first, second in zip(fens, ours, answers(sys.executable, READER), strict=True):
        assert first == second and first[-1] is None, f"{fen}: endbase {first}, reader.py {second}"
    decisive = sum(answer[0] != 0 for answer in ours)
    assert decisive > 0
    print(f"Both readers agree on {len(fens)} positions, {decisive} of them won or lost")


if __name__ == "__main__":
    main(*sys.argv[1:])
