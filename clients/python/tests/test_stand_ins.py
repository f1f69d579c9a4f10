"""`endbase.syzygy` and `endbase.gaviota` beside the modules that they stand in for."""

import inspect
import os
import shutil
from unittest import mock

import chess
import chess.gaviota
import chess.syzygy
import chess.variant
import endbase.gaviota
import endbase.syzygy
from support import GAVIOTA, KRVK, SYZYGY, DaemonTest, random_boards

CHECKMATED = chess.Board("R1k5/8/2K5/8/8/8/8/8 b")
SPECIAL = [
    CHECKMATED,
    chess.Board("k7/8/1K6/8/8/8/8/7R w"),
    chess.Board("k7/2Q5/1K6/8/8/8/8/8 b"),
    chess.Board("k7/8/1K6/8/8/8/8/8 b"),
    chess.Board("8/8/8/4k3/8/8/8/KR6 w - - 140 90"),
]
UNCOVERED = [
    chess.Board("4k3/8/8/8/8/8/8/4K2R w K"),
    chess.Board("rnbqkbnr/8/8/8/8/8/8/RNBQKBNR w"),
    chess.Board("k7/8/8/8/8/8/PPP5/K7 w"),
]
BOARDS = SPECIAL + [b for pieces in ["KRk", "Kkq", "KPk", "Kkb"] for b in random_boards(pieces, 60)]


def failure(call, *arguments):
    """The names of the exception's classes, as far as callers of python-chess know them."""
    try:
        call(*arguments)
    except Exception as error:
        known = {"KeyError", "MissingTableError", "OSError", "FileNotFoundError"}
        return known & {kind.__name__ for kind in type(error).__mro__}
    return None


def parameters(function):
    return [(it.name, it.kind) for it in inspect.signature(function).parameters.values()]


def bot_move(board, distance):
    """As bots choose: by the distance after each move, where 0 is a draw."""

    def cost(move):
        board.push(move)
        plies = -distance(board)
        if plies > 0 and board.halfmove_clock == 0:
            plies = 0.5
        board.pop()
        return (plies <= 0, plies)

    return min(board.legal_moves, key=cost)


class StandInTest(DaemonTest):
    def test_they_have_the_same_functions(self):
        for ours, theirs in [
            (endbase.syzygy, chess.syzygy),
            (endbase.syzygy.Tablebase, chess.syzygy.Tablebase),
            (endbase.gaviota, chess.gaviota),
            (endbase.gaviota.PythonTablebase, chess.gaviota.PythonTablebase),
            (endbase.gaviota.NativeTablebase, chess.gaviota.NativeTablebase),
        ]:
            wanted = ("open", "probe_wdl", "probe_dt", "get_", "add_", "close", "is_table", "calc")
            names = [name for name in vars(theirs) if name.startswith(wanted)]
            self.assertTrue(names)
            for name in names:
                self.assertEqual(parameters(getattr(ours, name)), parameters(getattr(theirs, name)))

    def test_syzygy_files_give_what_python_chess_reads_from_them(self):
        self.stop()
        self.start(SYZYGY)
        ours, theirs = endbase.syzygy.Tablebase(), chess.syzygy.Tablebase()
        with ours, theirs, mock.patch.dict(os.environ, ENDBASE_SOCKET=str(self.socket)):
            self.assertEqual(ours.add_directory(SYZYGY), theirs.add_directory(str(SYZYGY)))
            for board in BOARDS:
                self.assertEqual(ours.probe_wdl(board), theirs.probe_wdl(board), board.fen())
                self.assertEqual(ours.probe_dtz(board), theirs.probe_dtz(board), board.fen())

    def test_gaviota_values_are_python_chess_s(self):
        ours = endbase.gaviota.open_tablebase(self.socket)
        with ours, chess.gaviota.open_tablebase(str(GAVIOTA)) as theirs:
            for board in BOARDS:
                self.assertEqual(ours.probe_wdl(board), theirs.probe_wdl(board), board.fen())
                self.assertEqual(ours.probe_dtm(board), theirs.probe_dtm(board), board.fen())

    def test_the_exceptions_are_python_chess_s(self):
        atomic = chess.variant.AtomicBoard(KRVK.fen())
        for module, peer, folder, distance, boards in [
            (endbase.syzygy, chess.syzygy, SYZYGY, "dtz", [*UNCOVERED, atomic]),
            (endbase.gaviota, chess.gaviota, GAVIOTA, "dtm", UNCOVERED),
        ]:
            absent = str(self.scratch / "absent")
            expected = failure(peer.open_tablebase, absent)
            self.assertEqual(failure(module.open_tablebase, absent), expected)
            ours, theirs = module.open_tablebase(self.socket), peer.open_tablebase(str(folder))
            with ours, theirs:
                for board, layer in ((b, layer) for b in boards for layer in ["wdl", distance]):
                    expected = failure(getattr(theirs, f"probe_{layer}"), board)
                    self.assertIn("KeyError", expected)
                    self.assertLessEqual(expected, failure(getattr(ours, f"probe_{layer}"), board))
                    self.assertEqual(getattr(ours, f"get_{layer}")(board, 7), 7)
            self.assertRaises(module.MissingTableError, ours.probe_wdl, KRVK)

    def test_a_layer_that_was_not_loaded_is_missing(self):
        with endbase.syzygy.open_tablebase(self.socket, load_dtz=False) as tables:
            self.assertEqual((tables.get_wdl(KRVK), tables.get_dtz(KRVK)), (2, None))

    def test_the_clock_is_ignored(self):
        board = CHECKMATED.copy()
        board.halfmove_clock = -1
        with endbase.syzygy.open_tablebase(self.socket) as tables:
            self.assertEqual(tables.probe_dtz(board), -1)

    def test_a_bot_mates(self):
        board = chess.Board("8/8/8/4k3/8/8/8/KR6 w")
        with endbase.syzygy.open_tablebase(self.socket) as tables:
            while not board.is_game_over(claim_draw=True):
                board.push(bot_move(board, tables.probe_dtz))
        self.assertEqual(board.result(), "1-0")

    def test_a_bot_plays_on_while_the_daemon_is_away(self):
        self.stop()
        self.socket.unlink()
        with self.assertLogs("endbase") as logs:
            for _ in range(3):
                with endbase.syzygy.open_tablebase(self.socket) as tables:
                    self.assertRaises(endbase.syzygy.MissingTableError, tables.probe_dtz, KRVK)
            self.start(os.environ["ENDBASE_TABLES"])
            with endbase.syzygy.open_tablebase(self.socket) as tables:
                self.assertEqual(tables.probe_wdl(KRVK), 2)
        self.assertRegex("\n".join(logs.output), r"\A.*away.*\n.*back\Z")

    def test_a_damaged_file_is_an_os_error(self):
        self.stop()
        folder = self.scratch / "tables"
        folder.mkdir()
        table = shutil.copy(f"{os.environ['ENDBASE_TABLES']}/KPvK.ebt", folder)
        with open(table, "r+b") as file:
            file.seek(4096)
            file.write(b"\xff" * (os.path.getsize(table) - 4096))
        self.start(folder)
        with endbase.syzygy.open_tablebase(self.socket) as tables, self.assertRaises(OSError):
            tables.probe_dtz(chess.Board("8/8/8/4k3/8/8/4P3/4K3 b"))
