"""The first release's clients on today's daemon, and its tables in today's program.

`run` builds what this needs. Each client reads FENs and prints a line for each: WDL, DTZ, DTM,
the best move, and the WDL of a probe that does not wait. A `-` stands for no value.
"""

import contextlib
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

import chess
import chess.gaviota
import chess.syzygy

HERE = Path(__file__).resolve().parent
# Without the reference, the few files that `cargo test --workspace` writes.
SYZYGY = Path(os.environ["ENDBASE"]).parents[1] / "tmp/syzygy-tables"
if "ENDBASE_REFERENCE" in os.environ:
    SYZYGY = Path(os.environ["ENDBASE_REFERENCE"]) / "syzygy"
GAVIOTA = "/usr/share/gaviotatb/gtb4"
TODAY, TABLES = os.environ["ENDBASE"], Path(os.environ["ENDBASE_TABLES"])
RELEASED = Path(os.environ["RELEASED"])
OLD_LIBRARIES = RELEASED / "target/debug"
ENDINGS = sorted(
    file.stem for file in SYZYGY.glob("*.rtbz") if (TABLES / f"{file.stem}.ebt").exists()
)

# Each client's command and environment. The same sources must also work with today's libraries.
CLIENTS = {
    "released Rust": ([OLD_LIBRARIES / "client"], {}),
    "released C": ([RELEASED / "c-client"], {"LD_LIBRARY_PATH": OLD_LIBRARIES}),
    "released Python": (
        [sys.executable, HERE / "client.py"],
        {"PYTHONPATH": RELEASED / "source/clients/python"},
    ),
    "Rust on today's crate": ([RELEASED / "rebuilt-client"], {}),
    "C on today's library": ([RELEASED / "c-client"], {"LD_LIBRARY_PATH": Path(TODAY).parent}),
    "Python on today's package": (
        [sys.executable, HERE / "client.py"],
        {"PYTHONPATH": HERE.parents[1] / "clients/python"},
    ),
}


def run(command, boards=(), **environment):
    fens = "".join(board.fen() + "\n" for board in boards)
    done = subprocess.run(
        command, input=fens, text=True, capture_output=True, env=os.environ | environment
    )
    assert done.returncode == 0, f"{command}: {done.stdout[-2000:]}{done.stderr}"
    return done.stdout.splitlines()


def random_boards(ending, count):
    chooser, (white, black) = random.Random(ending), ending.split("v")
    while count:
        board = chess.Board(None)
        for symbol in white + black.lower():
            empty = list(chess.SquareSet(~board.occupied))
            board.set_piece_at(chooser.choice(empty), chess.Piece.from_symbol(symbol))
        board.turn = chooser.choice(chess.COLORS)
        if board.is_valid() and not board.is_checkmate():
            count -= 1
            yield chooser.choice([board, board.mirror()])


def values(program, folder, boards):
    return list(map(json.loads, run([program, "probe", "--json", "--dir", folder, "-"], boards)))


@contextlib.contextmanager
def daemon(folder, socket):
    with subprocess.Popen(
        [TODAY, "serve", "--dir", folder, "--socket", socket, "--log-level", "error"]
    ) as child:
        try:
            ask = [TODAY, "probe", "--socket", socket, "8/8/8/4k3/8/8/8/KR6 w"]
            while subprocess.run(ask, capture_output=True).returncode:
                assert child.poll() is None
                time.sleep(0.05)
            yield
        finally:
            child.terminate()


class ReleasedTest(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.syzygy = self.enterContext(chess.syzygy.open_tablebase(str(SYZYGY)))
        self.gaviota = self.enterContext(chess.gaviota.open_tablebase(GAVIOTA))

    def check_against_others(self, board, value):
        self.assertEqual(value["wdl"], self.syzygy.probe_wdl(board), board.fen())
        self.assertIn(abs(value["dtz"]) - abs(self.syzygy.probe_dtz(board)), [0, 1], board.fen())
        self.assertEqual(value["dtm"], self.gaviota.get_dtm(board, value["dtm"]), board.fen())

    def check_line(self, line, board, truth, is_whole):
        """Syzygy files lack DTM and may round DTZ. Such a distance is absent, and never wrong."""
        wdl, dtz, dtm, best, tried = line.split()
        self.assertEqual(int(wdl), truth["wdl"], board.fen())
        self.assertIn(tried, [wdl, "-"], board.fen())
        for found, layer in [(dtz, "dtz"), (dtm, "dtm")]:
            self.assertIn(found, [str(truth[layer])] + ["-"] * (not is_whole), board.fen())
        if board.is_stalemate():
            return
        after = board.copy()
        after.push_uci(best)
        self.assertEqual(-self.syzygy.probe_wdl(after), truth["wdl"], f"{board.fen()}: {best}")
        if truth["wdl"] == 2 and after.halfmove_clock and not after.is_checkmate():
            self.assertLess(-self.syzygy.probe_dtz(after), truth["dtz"], f"{board.fen()}: {best}")

    def check_clients(self, ours):
        """`ours` are the endings in our format. The others are served from Syzygy files."""
        folder, socket = self.scratch / "tables", self.scratch / "socket"
        folder.mkdir()
        for ending in ENDINGS:
            for file in (
                [TABLES / f"{ending}.ebt"] if ending in ours else SYZYGY.glob(f"{ending}.rtb?")
            ):
                shutil.copy(file, folder)
        boards = [board for ending in ENDINGS for board in random_boards(ending, 12)]
        truths = values(TODAY, TABLES, boards)
        for board, truth in zip(boards, truths, strict=True):
            self.check_against_others(board, truth)
        with daemon(folder, socket):
            for name, (command, environment) in CLIENTS.items():
                with self.subTest(name):
                    lines = run([*command, socket], boards, **environment)
                    for line, board, truth in zip(lines, boards, truths, strict=True):
                        self.check_line(line, board, truth, ours == ENDINGS)

    def test_clients_on_our_files(self):
        self.check_clients(ENDINGS)

    def test_clients_on_syzygy_files(self):
        self.check_clients([])

    def test_clients_on_a_mixed_folder(self):
        self.check_clients(ENDINGS[::2])

    def test_clients_on_the_other_mixed_folder(self):
        self.check_clients(ENDINGS[1::2])

    def test_clients_on_later_codecs(self):
        for case, ending in ("guided", "KRvKN"), ("halved", "KRvK"):
            folder, socket = HERE.parents[1] / "format-tests/files" / case, self.scratch / case
            boards = list(random_boards(ending, 40))
            truths = values(TODAY, TABLES, boards)
            with daemon(folder, socket):
                for name, (command, environment) in CLIENTS.items():
                    with self.subTest(name):
                        lines = run([*command, socket], boards, **environment)
                        for line, board, truth in zip(lines, boards, truths, strict=True):
                            self.check_line(line, board, truth, is_whole=True)
            alone = values(OLD_LIBRARIES / "endbase", folder, boards)
            for value, truth in zip(alone, truths, strict=True):
                self.assertEqual((value["wdl"], value["dtm"]), (truth["wdl"], None))

    def test_clients_on_regional_outcomes(self):
        folder, socket = self.scratch / "tables", self.scratch / "socket"
        regional = HERE.parents[1] / "format-tests/files/regional"
        shutil.copytree(regional, folder)
        for ending in "KQvK", "KRvK", "KBvK", "KNvK":
            shutil.copy(TABLES / f"{ending}.ebt", folder)
        run([TODAY, "generate", "KPvK", "--dir", folder])
        boards = list(random_boards("KPvK", 60))
        truths = values(TODAY, TABLES, boards)
        with daemon(folder, socket):
            for name, (command, environment) in CLIENTS.items():
                with self.subTest(name):
                    lines = run([*command, socket], boards, **environment)
                    for line, board, truth in zip(lines, boards, truths, strict=True):
                        self.check_line(line, board, truth, is_whole=True)

    def test_tables_that_the_released_program_writes(self):
        released, folder = OLD_LIBRARIES / "endbase", self.scratch / "tables"
        run([released, "generate", "--pieces", "3", "--effort", "quick", "--dir", folder])
        run([TODAY, "verify", "--deep", folder])
        boards = [board for file in folder.glob("*.ebt") for board in random_boards(file.stem, 60)]
        self.assertEqual(len(boards), 300)
        old, new = values(released, folder, boards), values(TODAY, folder, boards)
        for board, before, now in zip(boards, old, new, strict=True):
            self.check_against_others(board, now)
            self.assertLessEqual(before.items(), now.items())

    def test_the_released_conformance_kit(self):
        """It holds tables of every codec that the release wrote, with their values."""
        runner = [sys.executable, RELEASED / "source/format-tests/run.py"]
        only = ["--only", "default", "--only", "quick"]
        run([*runner, "reader", *only, "--", TODAY, "probe", "--json", "-", "--dir"])


if __name__ == "__main__":
    unittest.main()
