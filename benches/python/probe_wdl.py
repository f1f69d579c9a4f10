"""Times `probe_wdl` on a `chess.Board`, in Endbase and in python-chess, on the same Syzygy files.

Usage: probe_wdl.py SYZYGY_DIR, with an optimised build of the package and PyPI's `chess` installed.
"""

import argparse
import random
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import chess
import chess.syzygy
import endbase
import endbase.syzygy

BOARDS_PER_ENDING = 200
ROUNDS = 5
# Each of Endbase's rounds goes over the boards this often, so that it is long enough to time.
PASSES = 5

Probe = Callable[[chess.Board], int]


def random_board(ending: str, chooser: random.Random) -> chess.Board:
    white, black = ending.split("v")
    symbols = white + black.lower()
    while True:
        board = chess.Board(None)
        for square, symbol in zip(
            chooser.sample(chess.SQUARES, len(symbols)), symbols, strict=True
        ):
            board.set_piece_at(square, chess.Piece.from_symbol(symbol))
        board.turn = chooser.choice(chess.COLORS)
        if board.is_valid():
            return board


def microseconds(probe: Probe, boards: list[chess.Board]) -> float:
    start = time.thread_time()
    for board in boards:
        probe(board)
    return (time.thread_time() - start) / len(boards) * 1e6


def report(name: str, boards: list[chess.Board], peer: Probe, ours: list[Probe]) -> None:
    expected = [peer(board) for board in boards]
    if any([probe(board) for board in boards] != expected for probe in ours):
        raise SystemExit(f"{name}: the answers differ")
    rounds = [
        [microseconds(peer, boards), *(microseconds(probe, boards * PASSES) for probe in ours)]
        for _ in range(ROUNDS)
    ]
    theirs, *times = map(statistics.median, zip(*rounds, strict=True))
    cells = "".join(f"{it:>11.2f} us{theirs / it:>6.1f}x" for it in times)
    print(f"{name:<10}{len(boards):>7}{theirs:>11.1f} us{cells}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    peer = chess.syzygy.open_tablebase(str(folder))
    ours: list[Probe] = [
        endbase.syzygy.open_tablebase(folder).probe_wdl,
        endbase.open_tablebase(folder).probe_wdl,
    ]
    chooser = random.Random(1)
    endings = sorted(file.stem for file in folder.glob("*.rtbw"))
    boards = [random_board(it, chooser) for it in endings for _ in range(BOARDS_PER_ENDING)]
    # A capture may lead to an ending that the folder lacks.
    boards = [board for board in boards if peer.get_wdl(board) is not None]
    chooser.shuffle(boards)
    print(
        f"python-chess {chess.__version__}, {len(endings)} endings, processor time for a warm probe"
    )
    print(
        f"{'':<10}{'boards':>7}{'python-chess':>14}{'endbase.syzygy':>21}{'endbase.Tablebase':>21}"
    )
    for pieces in sorted({chess.popcount(board.occupied) for board in boards}):
        some = [board for board in boards if chess.popcount(board.occupied) == pieces]
        report(f"{pieces} pieces", some, peer.probe_wdl, ours)
    report("all", boards, peer.probe_wdl, ours)


if __name__ == "__main__":
    main()
