"""Boards, folders, and a real daemon: $ENDBASE, serving $ENDBASE_TABLES."""

import os
import random
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

import chess
import endbase

LONGEST_KQVKR = chess.Board("K3r3/8/5k2/Q7/8/8/8/8 w - - 50 1")
KRVK = chess.Board("8/8/8/4k3/8/8/8/KR6 w")
TABLES = Path(os.environ["ENDBASE_TABLES"])
# Without the reference, the few files that `cargo test --workspace` writes.
SYZYGY = Path(os.environ["ENDBASE"]).parents[1] / "tmp/syzygy-tables"
if "ENDBASE_REFERENCE" in os.environ:
    SYZYGY = Path(os.environ["ENDBASE_REFERENCE"]) / "syzygy"
GAVIOTA = Path("/usr/share/gaviotatb/gtb4")
# The seals stay in the build folder, and no test finds a daemon of the user's.
os.environ["ENDBASE_SEALS"] = str(Path(os.environ["ENDBASE"]).parents[1] / "tmp/seals")
os.environ["ENDBASE_SOCKET"] = str(Path(os.environ["ENDBASE"]).parents[1] / "tmp/absent.sock")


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


class ScratchTest(unittest.TestCase):
    def setUp(self) -> None:
        self.scratch = Path(
            self.enterContext(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        )

    def folder(self, name: str, source: Path, *files: str) -> Path:
        """A new folder with copies of some files."""
        folder = self.scratch / name
        folder.mkdir(parents=True)
        for file in files:
            shutil.copyfile(source / file, folder / file)
        return folder


class DaemonTest(ScratchTest):
    def setUp(self) -> None:
        super().setUp()
        self.socket = self.scratch / "endbase.sock"
        self.start(TABLES)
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

    def restart(self, folder: Path) -> None:
        """Also leaves the old daemon's cache, which would go on answering for a moment."""
        self.stop()
        self.start(folder)
        self.tables.close()

    def pause(self) -> None:
        self.daemon.send_signal(signal.SIGSTOP)
        os.waitpid(self.daemon.pid, os.WUNTRACED)

    def resume(self) -> None:
        self.daemon.send_signal(signal.SIGCONT)
