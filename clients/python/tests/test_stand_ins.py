"""`endbase.syzygy` and `endbase.gaviota` beside the modules that they stand in for."""

import inspect
import os
import shutil
import subprocess
import sys
import unittest
from unittest import mock

import chess
import chess.gaviota
import chess.syzygy
import chess.variant
import endbase.gaviota
import endbase.syzygy
from support import GAVIOTA, KRVK, SYZYGY, TABLES, DaemonTest, ScratchTest, random_boards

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


def outcome(call, board):
    return failure(call, board) or call(board)


class Comparing:
    def assert_same(self, ours, theirs, boards, probes=("probe_wdl", "probe_dtz")):
        for board in boards:
            for probe in probes:
                found, expected = (outcome(getattr(it, probe), board) for it in [ours, theirs])
                self.assertEqual(found, expected, f"{probe} of {board.fen()}")


class FolderTest(Comparing, ScratchTest):
    def both(self, folder, **options):
        modules = endbase.syzygy, chess.syzygy
        return [self.enterContext(it.open_tablebase(str(folder), **options)) for it in modules]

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
        self.assert_same(*self.both(SYZYGY), BOARDS + random_boards("KRkn", 40))

    @unittest.skipUnless("ENDBASE_REFERENCE" in os.environ, "needs Syzygy tables")
    def test_so_do_the_real_files_of_four_and_five_pieces(self):
        boards = [
            b for pieces in ["KPkp", "KRkp", "KQQk", "KBBkn"] for b in random_boards(pieces, 50)
        ]
        self.assert_same(*self.both(SYZYGY), boards + [chess.Board("8/8/7k/8/1pP5/7K/8/8 b - c3")])

    @unittest.skipUnless("ENDBASE_REFERENCE" in os.environ, "needs Syzygy tables")
    def test_a_dtz_of_two_or_three_is_rounded_as_python_chess_rounds_it(self):
        fens = ["8/8/5P2/8/3p4/5k2/1K6/8 b", "8/5k2/5n2/4K3/8/8/8/4R3 w"]
        boards = [chess.Board(fen) for fen in fens]
        self.assert_same(*self.both(SYZYGY), boards)
        with endbase.open_tablebase(SYZYGY) as exact:
            self.assertEqual([exact.probe_dtz(board) for board in boards], [-2, 3])

    def test_only_the_files_of_the_folder_answer(self):
        folder = self.folder("some", SYZYGY, "KRvK.rtbw", "KRvK.rtbz", "KQvK.rtbw")
        self.folder("some/below", SYZYGY, "KBvK.rtbw")
        shutil.copy(SYZYGY / "KNvK.rtbw", folder / "KNvK (1).rtbw")
        (folder / "KPvK.rtbw").mkdir()
        ours, theirs = endbase.syzygy.Tablebase(), chess.syzygy.Tablebase()
        boards = BOARDS + random_boards("KNk", 5)
        with ours, theirs:
            self.assert_same(ours, theirs, SPECIAL)
            self.assertEqual([it.add_directory(str(folder)) for it in [ours, theirs]], [3, 3])
            self.assert_same(ours, theirs, boards, ["probe_wdl"])
            for name, count in ("KNvK.rtbw", 1), ("KNvK.txt", 0), ("KQQQvK.rtbw", 0):
                added = [it.add_file(str(SYZYGY / name)) for it in [ours, theirs]]
                self.assertEqual(added, [count, count])
            self.assert_same(ours, theirs, boards)
        self.assert_same(ours, theirs, SPECIAL)

    def test_a_layer_that_was_not_loaded_is_missing_as_in_python_chess(self):
        for options in {"load_dtz": False}, {"load_wdl": False}:
            boards = SPECIAL[1:] + random_boards("KPk", 30) + random_boards("KQkr", 30)
            self.assert_same(*self.both(SYZYGY, **options), boards)

    def test_a_capture_that_wins_needs_no_table_of_its_own(self):
        fens = ["8/8/8/4k3/8/8/8/KR4n1 w", "8/8/8/4k3/8/8/8/KR4n1 b", "8/8/8/4k3/8/8/6n1/KR6 w"]
        boards = [chess.Board(fen) for fen in fens]
        ours, theirs = self.both(self.folder("small", SYZYGY, "KRvK.rtbw", "KRvK.rtbz"))
        self.assertEqual([ours.get_dtz(board) for board in boards], [1, None, None])
        self.assert_same(ours, theirs, boards)

    def test_a_file_that_has_gone_harms_no_other(self):
        folder = self.folder("two", SYZYGY, "KRvK.rtbw", "KQvK.rtbw")
        with endbase.syzygy.open_tablebase(folder) as tables:
            (folder / "KQvK.rtbw").unlink()
            self.assertEqual(tables.probe_wdl(KRVK), 2)

    def test_answers_from_the_cache_do_not_repeat_the_warning_of_an_absent_drive(self):
        self.addCleanup(endbase._stand_in.away.clear)
        folder = self.folder("drive", TABLES, "KRvK.ebt", "KQvK.ebt")
        unread = chess.Board("8/8/8/4k3/8/8/8/KQ6 w")
        with endbase.syzygy.open_tablebase(folder) as tables, self.assertLogs("endbase") as logs:
            self.assertEqual(tables.probe_wdl(KRVK), 2)
            shutil.rmtree(folder)
            self.assertEqual([tables.get_wdl(it) for it in [unread, KRVK] * 3], [None, 2] * 3)
        self.assertRegex("\n".join(logs.output), r"\A.*away.*KQvK.*\Z")

    def test_gaviota_s_own_files_get_one_warning(self):
        with self.assertLogs("endbase") as logs:
            for _ in range(2):
                with endbase.gaviota.open_tablebase(GAVIOTA) as tables:
                    self.assertRaises(endbase.gaviota.MissingTableError, tables.probe_dtm, KRVK)
        self.assertRegex("\n".join(logs.output), r"\A.*Gaviota's files.*\Z")

    def test_the_swap_holds(self):
        script = """if True:
            import chess, endbase.gaviota, endbase.syzygy
            chess.syzygy, chess.gaviota = endbase.syzygy, endbase.gaviota
            assert chess.syzygy.calc_key(chess.Board("8/8/8/4k3/8/8/8/KR6 w")) == "KRvK"
            assert chess.syzygy.is_tablename("KRvK")
            import chess.gaviota, chess.syzygy
            from chess import gaviota, syzygy
            print(*(it.__name__ for it in [chess.syzygy, syzygy, chess.gaviota, gaviota]))
        """
        names = subprocess.check_output([sys.executable, "-c", script], text=True).split()
        self.assertEqual(names, ["endbase.syzygy"] * 2 + ["endbase.gaviota"] * 2)

    def test_they_import_without_python_chess(self):
        script = "import sys; sys.modules['chess'] = None; import endbase.gaviota, endbase.syzygy"
        self.assertEqual(subprocess.run([sys.executable, "-c", script]).returncode, 0)

    def test_gaviota_values_are_python_chess_s(self):
        ours = endbase.gaviota.open_tablebase(TABLES)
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
            ours, theirs = module.open_tablebase(TABLES), peer.open_tablebase(str(folder))
            with ours, theirs:
                for board, layer in ((b, layer) for b in boards for layer in ["wdl", distance]):
                    expected = failure(getattr(theirs, f"probe_{layer}"), board)
                    self.assertIn("KeyError", expected)
                    self.assertLessEqual(expected, failure(getattr(ours, f"probe_{layer}"), board))
                    self.assertEqual(getattr(ours, f"get_{layer}")(board, 7), 7)
            self.assertRaises(module.MissingTableError, ours.probe_wdl, KRVK)

    def test_a_layer_of_an_ebt_file_that_was_not_loaded_is_missing(self):
        with endbase.syzygy.open_tablebase(TABLES, load_dtz=False) as tables:
            self.assertEqual((tables.get_wdl(KRVK), tables.get_dtz(KRVK)), (2, None))

    def test_the_clock_is_ignored(self):
        board = CHECKMATED.copy()
        board.halfmove_clock = -1
        with endbase.syzygy.open_tablebase(TABLES) as tables:
            self.assertEqual(tables.probe_dtz(board), -1)

    def test_a_damaged_file_is_an_os_error(self):
        table = self.folder("tables", TABLES, "KPvK.ebt") / "KPvK.ebt"
        with open(table, "r+b") as file:
            file.seek(4096)
            file.write(b"\xff" * (os.path.getsize(table) - 4096))
        with endbase.syzygy.open_tablebase(table.parent) as tables:
            with self.assertRaises(OSError) as caught:
                tables.probe_dtz(chess.Board("8/8/8/4k3/8/8/4P3/4K3 b"))
        self.assertEqual(caught.exception.path, str(table))


class SocketTest(Comparing, DaemonTest):
    def test_a_daemon_gives_what_python_chess_reads_from_its_files(self):
        self.restart(SYZYGY)
        ours, theirs = endbase.syzygy.Tablebase(), chess.syzygy.Tablebase()
        with ours, theirs:
            self.assertEqual(ours.add_directory(self.socket), theirs.add_directory(str(SYZYGY)))
            self.assert_same(ours, theirs, BOARDS, ["probe_wdl"])
            for board in BOARDS:
                found, expected = ours.probe_dtz(board), theirs.probe_dtz(board)
                exact = self.tables.get_dtz(board) if abs(found) in (2, 3) else None
                self.assertIn(found, [expected, exact], board.fen())

    def test_a_daemon_gives_gaviota_s_values(self):
        ours = endbase.gaviota.open_tablebase(self.socket)
        with ours, chess.gaviota.open_tablebase(str(GAVIOTA)) as theirs:
            self.assert_same(ours, theirs, SPECIAL, ["probe_wdl", "probe_dtm"])

    def test_the_default_daemon_does_not_answer_for_a_folder(self):
        folder = self.folder("queen", SYZYGY, "KQvK.rtbw")
        with mock.patch.dict(os.environ, ENDBASE_SOCKET=str(self.socket)):
            for module in endbase.syzygy, endbase.gaviota:
                with module.open_tablebase(folder) as tables:
                    self.assertRaises(module.MissingTableError, tables.probe_wdl, KRVK)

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
            self.start(TABLES)
            with endbase.syzygy.open_tablebase(self.socket) as tables:
                self.assertEqual(tables.probe_wdl(KRVK), 2)
        self.assertRegex("\n".join(logs.output), r"\A.*away.*\n.*back\Z")
