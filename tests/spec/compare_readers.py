"""Compares format-tests/reader.py with `endbase probe` on random positions.

Usage: compare_readers.py ENDBASE FOLDER COUNT ENDING...
Each ending gets COUNT won or lost positions, with either colour as the stronger side, and some
draws, which cost no block of a distance.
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


def answers(command: list[str], fens: list[str]) -> dict[str, list[object]]:
    output = subprocess.check_output(command, input="\n".join(fens) + "\n", text=True)
    objects = zip(fens, map(json.loads, output.splitlines()), strict=True)
    return {fen: [answer.get(field) for field in FIELDS] for fen, answer in objects}


def main(endbase: str, folder: str, count: str, *endings: str) -> None:
    draw, draws, decisive = random.Random(7), list[str](), list[str]()
    probe = [endbase, "probe", "--json", "-", "--dir", folder]
    for ending in endings:
        fens = [random_position(ending, draw).fen() for _ in range(100 + 5 * int(count))]
        outcomes = answers([*probe, "--layers", "wdl"], fens)
        draws += [fen for fen in outcomes if outcomes[fen][0] == 0][: max(100, int(count))]
        decisive += [fen for fen in outcomes if outcomes[fen][0] != 0][: int(count)]
    assert len(decisive) == int(count) * len(endings), "too few positions are won or lost"
    ours = answers(probe, draws + decisive)
    for fen, theirs in answers([sys.executable, str(READER), folder], draws + decisive).items():
        assert ours[fen] == theirs and not theirs[-1], f"{fen}: {ours[fen]}, but reader.py {theirs}"
    print(f"Both readers agree on {len(draws)} draws and {len(decisive)} wins and losses")


if __name__ == "__main__":
    main(*sys.argv[1:])
