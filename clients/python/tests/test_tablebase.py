"""The package's own interface."""

from __future__ import annotations

import os
import pickle
import shlex
import subprocess
import unittest
from collections.abc import Iterator
from types import SimpleNamespace
from unittest import mock

import chess
import chess.gaviota
import chess.syzygy
import chess.variant
import endbase
from support import (
    GAVIOTA,
    KRVK,
    LONGEST_KQVKR,
    SYZYGY,
    TABLES,
    DaemonTest,
    ScratchTest,
    random_boards,
)


class Answers:
    """What a daemon and a folder must both give."""

    tables: endbase.Tablebase
    generate_flags = ""

    def syzygy_tables(self) -> endbase.Tablebase:
        raise NotImplementedError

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
            command = f"endbase generate KPPPvK{self.generate_flags}"
            self.assertEqual(error.advice, f"make it with `{command}`")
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
        tables, rounded = self.syzygy_tables(), 0
        for index, board in enumerate(boards):
            value = tables.probe(board)
            self.assertEqual(tables.get_dtz(board), value.dtz)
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

    def test_a_generator_may_yield_one_board_over_and_over(self) -> None:
        def after_each_move(board: chess.Board) -> Iterator[chess.Board]:
            for move in list(board.legal_moves):
                board.push(move)
                yield board
                board.pop()

        expected = [self.tables.probe(board) for board in after_each_move(KRVK.copy())]
        self.assertGreater(len(set(expected)), 1)
        self.assertEqual(self.tables.probe_many(after_each_move(KRVK.copy())), expected)

    def test_any_object_with_the_fields_is_a_board(self) -> None:
        names = [*endbase.Board.__annotations__, "occupied_co", "clean_castling_rights"]
        board = SimpleNamespace(**{name: getattr(LONGEST_KQVKR, name) for name in names})
        self.assertEqual(self.tables.probe(board), self.tables.probe(LONGEST_KQVKR))
        with self.assertRaisesRegex(TypeError, "expected a chess.Board, not str"):
            self.tables.probe_wdl(KRVK.fen())

    def test_castling_rights_without_their_rook_do_not_count(self) -> None:
        self.assertEqual(self.tables.probe_wdl(chess.Board("4k3/8/8/8/8/8/8/1R2K3 w KQkq")), 2)

    def test_the_endings_are_the_files(self) -> None:
        endings = self.tables.endings()
        self.assertCountEqual([it.name for it in endings], [it.stem for it in TABLES.glob("*.ebt")])
        self.assertEqual({it.layers for it in endings}, {endbase.Layers.ALL})


class FolderTest(Answers, ScratchTest):
    generate_flags = f" --dir {shlex.quote(str(TABLES.absolute()))}"

    def setUp(self) -> None:
        super().setUp()
        self.tables = self.enterContext(endbase.open_tablebase(TABLES))

    def syzygy_tables(self) -> endbase.Tablebase:
        return self.enterContext(endbase.open_tablebase(SYZYGY))

    def test_it_has_no_status(self) -> None:
        self.assertRaisesRegex(endbase.UnavailableError, "only a daemon", self.tables.status)


class SocketTest(Answers, DaemonTest):
    def syzygy_tables(self) -> endbase.Tablebase:
        self.restart(SYZYGY)
        return self.tables

    def test_the_shared_cache_answers_while_the_daemon_stands_still(self) -> None:
        self.assertEqual(self.tables.probe_dtm(LONGEST_KQVKR), 69)
        self.pause()
        self.assertEqual(self.tables.probe_dtm(LONGEST_KQVKR), 69)

    def test_it_follows_a_restart_to_tables_without_distances(self) -> None:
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

    def test_an_absent_daemon_is_named_and_then_reached(self) -> None:
        self.stop()
        tables = self.enterContext(endbase.Tablebase(self.socket))
        for ask in tables.get_wdl, tables.moves, lambda board: tables.probe_many([board]):
            self.assertRaisesRegex(endbase.UnavailableError, "endbase.sock", ask, KRVK)
        self.start(TABLES)
        self.assertEqual(tables.probe_wdl(KRVK), 2)

    def test_a_late_reply_is_not_taken_for_the_next(self) -> None:
        environment = mock.patch.dict(os.environ, ENDBASE_SOCKET=str(self.socket))
        with environment, endbase.open_tablebase(timeout=3) as tables:
            self.pause()
            self.assertRaises(endbase.UnavailableError, tables.probe, KRVK)
            self.resume()
            self.assertEqual(tables.probe_dtm(LONGEST_KQVKR), 69)
