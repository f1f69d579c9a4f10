"""The package's own interface."""

from __future__ import annotations

import os
import pickle
import signal
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import chess
import chess.gaviota
import chess.syzygy
import chess.variant
import endbase
from support import GAVIOTA, KRVK, LONGEST_KQVKR, SYZYGY, DaemonTest, random_boards


class TablebaseTest(DaemonTest):
    def test_the_longest_mate_of_kqvkr(self) -> None:
        expected = endbase.Value(wdl=2, dtz=61, dtm=69, category="cursed-win")
        self.assertEqual(self.tables.probe(LONGEST_KQVKR), expected)
        self.assertEqual(self.tables.get_wdl(LONGEST_KQVKR), 2)
        self.assertEqual(self.tables.get_dtz(LONGEST_KQVKR), 61)
        self.assertEqual(self.tables.get_dtm(LONGEST_KQVKR), 69)
        only_wdl = self.tables.probe(LONGEST_KQVKR, endbase.Layers.WDL)
        self.assertEqual(only_wdl, endbase.Value(2, None, None, None))

    def test_dtm_is_gaviotas(self) -> None:
        with chess.gaviota.open_tablebase(str(GAVIOTA)) as gaviota:
            for board in random_boards("KRk", 100) + random_boards("Kkp", 100):
                found = self.tables.probe_dtm(board)
                self.assertEqual(found, gaviota.probe_dtm(board), board.fen())

    @unittest.skipUnless("ENDBASE_REFERENCE" in os.environ, "needs Syzygy tables")
    def test_wdl_and_dtz_are_syzygys(self) -> None:
        boards = random_boards("KPkp", 100) + random_boards("KRkq", 100)
        boards.append(chess.Board("8/8/7k/8/1pP5/7K/8/8 b - c3"))
        folder = f"{os.environ['ENDBASE_REFERENCE']}/syzygy"
        with chess.syzygy.open_tablebase(folder) as syzygy:
            for board in boards:
                self.assertEqual(self.tables.probe_wdl(board), syzygy.probe_wdl(board))
                rounding = abs(self.tables.probe_dtz(board) - syzygy.probe_dtz(board))
                self.assertLessEqual(rounding, 1, board.fen())

    def test_moves_are_all_legal_moves_best_first(self) -> None:
        board = chess.Board("k7/2P5/1K6/8/8/8/8/8 w")
        moves = self.tables.moves(board)
        legal = [move.uci() for move in board.legal_moves]
        self.assertCountEqual([move.uci for move in moves], legal)
        self.assertTrue(moves[0].checkmate and moves[0].zeroing)
        self.assertEqual((moves[0].value.dtm, moves[-1].value.wdl), (1, 0))
        board.push_uci(moves[0].uci)
        self.assertEqual(self.tables.moves(board), [])

    def test_positions_without_an_answer(self) -> None:
        for fen, code in [
            ("4k3/8/8/8/8/8/8/4K2R w K", "castling-rights"),
            ("rnbqkbnr/8/8/8/8/8/8/RNBQKBNR w", "too-many-pieces"),
            ("k7/8/8/8/8/8/PPPP4/K7 w", "missing-table"),
        ]:
            with self.assertRaises(KeyError) as caught:
                self.tables.probe_wdl(chess.Board(fen))
            self.assertEqual(pickle.loads(pickle.dumps(caught.exception)).code, code)
            self.assertEqual(self.tables.get_dtz(chess.Board(fen), 7), 7)
        for board in [chess.Board(None), chess.variant.AtomicBoard(KRVK.fen())]:
            self.assertRaises(endbase.IllegalPositionError, self.tables.get_wdl, board)

    def test_an_error_names_its_table_in_fields(self) -> None:
        board = chess.Board("k7/8/8/8/8/8/PPP5/K7 w")
        for ask in self.tables.probe_wdl, self.tables.moves:
            with self.assertRaises(endbase.MissingTableError) as caught:
                ask(board)
            error = pickle.loads(pickle.dumps(caught.exception))
            self.assertEqual((error.ending, error.layer, error.path), ("KPPPvK", None, None))
            self.assertEqual(error.advice, "make it with `endbase generate KPPPvK`")
            self.assertEqual(str(error), f"no table for KPPPvK: {error.advice}")

    def test_a_field_out_of_range_is_our_error(self) -> None:
        for field, wrong in [
            ("halfmove_clock", -1),
            ("halfmove_clock", 1.5),
            ("halfmove_clock", None),
            ("ep_square", -1),
            ("ep_square", 300),
            ("pawns", 1 << 64),
        ]:
            board = KRVK.copy()
            setattr(board, field, wrong)
            self.assertRaises(endbase.IllegalPositionError, self.tables.probe, board)
            self.assertRaises(endbase.IllegalPositionError, self.tables.moves, board)
            bad, good = self.tables.probe_many([board, KRVK])
            self.assertIsInstance(bad, endbase.IllegalPositionError)
            self.assertEqual(good, self.tables.probe(KRVK))
        board = KRVK.copy()
        board.halfmove_clock = 1 << 70
        self.assertEqual(self.tables.probe(board).category, "cursed-win")

    def test_a_rounded_dtz_is_never_given_as_exact(self) -> None:
        boards = random_boards("KRk", 100)
        exact = [self.tables.probe_dtz(board) for board in boards]
        self.stop()
        self.start(SYZYGY)
        rounded = 0
        for index, board in enumerate(boards):
            value = self.tables.probe(board)
            self.assertEqual(self.tables.get_dtz(board), value.dtz)
            if value.rounded_dtz:
                rounded += 1
                self.assertIsNone(value.dtz)
                self.assertIn(exact[index], [value.rounded_dtz.shortest, value.rounded_dtz.longest])
            else:
                self.assertEqual(value.dtz, exact[index])
        self.assertGreater(rounded, 0)

    def test_a_long_batch_keeps_its_order_and_its_errors(self) -> None:
        boards = [KRVK, chess.Board(), KRVK.mirror(), chess.Board(None)] * 700
        answers = self.tables.probe_many(boards, endbase.Layers.WDL)
        found = [a.code if isinstance(a, endbase.Error) else a.wdl for a in answers]
        self.assertEqual(found, [2, "castling-rights", 2, "illegal-position"] * 700)

    def test_threads_and_forked_children_may_share_it(self) -> None:
        boards = random_boards("KQkr", 200)
        expected = [self.tables.probe_dtm(board) for board in boards]
        if not (child := os.fork()):
            agrees = False
            try:
                agrees = list(map(self.tables.probe_dtm, boards)) == expected
            finally:
                os._exit(not agrees)
        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(list(pool.map(self.tables.probe_dtm, boards)), expected)
        self.assertEqual(os.waitpid(child, 0)[1], 0)

    def test_it_follows_a_restart_to_tables_without_distances(self) -> None:
        self.assertEqual(self.tables.endings()[0].layers, endbase.Layers.ALL)
        self.stop()
        folder = self.scratch / "tables"
        generate = [os.environ["ENDBASE"], "generate", "KRvK", "--dir", str(folder)]
        options = ["--layers", "wdl", "--effort", "quick"]
        subprocess.run(generate + options, check=True, capture_output=True)
        self.start(folder)
        self.assertEqual(self.tables.status()["max_pieces"], 3)
        self.assertEqual(self.tables.probe_wdl(KRVK), 2)
        self.assertRaises(endbase.MissingTableError, self.tables.probe_dtm, KRVK)
        self.assertIsNone(self.tables.get_dtz(KRVK))
        self.stop()
        with self.assertRaisesRegex(endbase.UnavailableError, "endbase.sock"):
            self.tables.get_wdl(KRVK)

    def test_a_late_reply_is_not_taken_for_the_next(self) -> None:
        environment = mock.patch.dict(os.environ, ENDBASE_SOCKET=str(self.socket))
        with environment, endbase.open_tablebase(timeout=1) as tables:
            self.daemon.send_signal(signal.SIGSTOP)
            os.waitpid(self.daemon.pid, os.WUNTRACED)
            self.assertRaises(endbase.UnavailableError, tables.probe, KRVK)
            self.daemon.send_signal(signal.SIGCONT)
            self.assertEqual(tables.probe_dtm(LONGEST_KQVKR), 69)
