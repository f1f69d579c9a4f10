"""A real daemon for each test: $ENDBASE, serving $ENDBASE_TABLES."""

import os
import random
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

import chess
import endbase

LONGEST_KQVKR = chess.Board("K3r3/8/5k2/Q7/8/8/8/8 w - - 50 1")
KRVK = chess.Board("8/8/8/4k3/8/8/8/KR6 w")
# Without the reference, the few files that `cargo test --workspace` writes.
SYZYGY = Path(os.environ["ENDBASE"]).parents[1] / "tmp/syzygy-tables"
if "ENDBASE_REFERENCE" in os.environ:
    SYZYGY = Path(os.environ["ENDBASE_REFERENCE"]) / "syzygy"
GAVIOTA = Path("/usr/share/gaviotatb/gtb4")
# The daemons keep their seals in the build folder, and not in the user's.
os.environ["ENDBASE_SEALS"] = str(Path(os.environ["ENDBASE"]).parents[1] / "tmp/seals")


def random_boards(pieces: str, count: int) -> list[chess.Board]:
    chooser, boards = random.Random(pieces), list[chess.Board]()
    while len(boards) < count:
        board = chess.Board(None)
        for index, square in enumerate(chooser.sample(chess.SQUARES, len(pieces))):
            board.set_piece_at(square, chess.Piece.from_symbol(pieces[index]))
        board.turn = chooser.choice(chess.COLORS)
        if board.is_valid() and not board.is_checkmate():
            boards.append(board)
    return boards


class DaemonTest(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.scratch = Path(scratch.name)
        self.socket = self.scratch / "endbase.sock"
        self.start(os.environ["ENDBASE_TABLES"])
        self.tables = endbase.open_tablebase(self.socket)
        self.addCleanup(self.tables.close)

    def start(self, folder: "str | Path") -> None:
        self.daemon = subprocess.Popen(
            [os.environ["ENDBASE"], "serve", "--dir", folder, "--socket", self.socket],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        self.addCleanup(self.stop)
        for _ in range(3000):
            try:
                with endbase.Tablebase(self.socket) as tables:
                    if tables.endings():
                        return
            except endbase.UnavailableError:
                pass
            time.sleep(0.01)
        self.fail("the daemon did not start")

    def stop(self) -> None:
        self.daemon.kill()
        self.daemon.wait()
