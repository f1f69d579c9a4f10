"""Folders, a socket, both or neither."""

import contextlib
import os
from unittest import mock

import chess
import endbase
from support import KRVK, LONGEST_KQVKR, SYZYGY, TABLES, DaemonTest, ScratchTest

KQVK = chess.Board("8/8/8/4k3/8/8/8/KQ6 w")


def names(tables: endbase.Tablebase) -> set[str]:
    return {ending.name for ending in tables.endings()}


class FoldersTest(ScratchTest):
    def test_several_folders_and_files(self) -> None:
        rook = self.folder("tours é", TABLES, "KRvK.ebt")
        queen = self.folder("queen", SYZYGY, "KQvK.rtbw")
        for paths in [rook, str(queen)], [f"{rook}{os.pathsep}{queen}"], [rook / "KRvK.ebt", queen]:
            with endbase.open_tablebase(*paths) as tables:
                self.assertEqual(names(tables), {"KRvK", "KQvK"})
                self.assertEqual([tables.probe_wdl(it) for it in [KRVK, KQVK]], [2, 2])

    def test_a_name_may_have_the_separator_or_any_bytes(self) -> None:
        folder = self.folder(f"a{os.pathsep}b" + os.fsdecode(b"\xff"), TABLES, "KRvK.ebt")
        with endbase.open_tablebase(str(folder)) as tables:
            self.assertEqual([tables.get_wdl(it) for it in [KRVK, KQVK]], [2, None])

    def test_a_relative_path_outlasts_a_change_of_folder(self) -> None:
        self.folder("rook", TABLES, "KRvK.ebt")
        with contextlib.chdir(self.scratch):
            tables = self.enterContext(endbase.Tablebase("rook"))
        self.assertEqual(tables.probe_wdl(KRVK), 2)

    def test_a_folder_without_tables_is_named(self) -> None:
        late = self.scratch / "late"
        tables = self.enterContext(endbase.Tablebase(late))
        self.assertRaisesRegex(endbase.UnavailableError, "late", endbase.open_tablebase, late)
        self.assertRaisesRegex(endbase.UnavailableError, "late", tables.get_wdl, KRVK)
        self.folder("late", TABLES, "KRvK.ebt")
        self.assertEqual(tables.probe_wdl(KRVK), 2)
        empty = self.folder("empty", TABLES)
        with self.assertRaisesRegex(endbase.MissingTableError, "no table files in .*empty"):
            endbase.open_tablebase(empty)
        (empty / "KRvK.rtbw").write_text("<html>Not found</html>")
        self.assertRaisesRegex(endbase.CorruptTableError, "KRvK", endbase.open_tablebase, empty)

    def test_bad_arguments(self) -> None:
        for timeout in -1, float("nan"):
            self.assertRaises(ValueError, endbase.Tablebase, TABLES, timeout=timeout)
        self.assertRaises(TypeError, endbase.Tablebase, 7)
        sockets = self.scratch / "a.sock", self.scratch / "b.sock"
        self.assertRaisesRegex(ValueError, "one daemon", endbase.open_tablebase, *sockets)
        for timeout in 0, float("inf"):
            self.assertEqual(endbase.open_tablebase(TABLES, timeout=timeout).probe_wdl(KRVK), 2)


class DaemonAndFoldersTest(DaemonTest):
    def test_a_folder_supplies_what_the_daemon_lacks(self) -> None:
        self.restart(self.folder("small", TABLES, "KQvK.ebt", "KRvK.ebt"))
        folder = self.folder("large", TABLES, "KQvKR.ebt")
        for tables in [
            endbase.open_tablebase(self.socket, folder),
            endbase.open_tablebase(folder, socket=self.socket),
        ]:
            with tables:
                self.assertEqual(names(tables), {"KQvK", "KRvK", "KQvKR"})
                self.assertEqual(tables.moves(LONGEST_KQVKR)[0].value.dtm, 69)
                self.assertEqual(tables.status()["max_pieces"], 3)

    def test_a_folder_answers_while_the_daemon_is_away(self) -> None:
        self.stop()
        self.assertRaises(endbase.UnavailableError, endbase.open_tablebase, self.socket, TABLES)
        with endbase.Tablebase(self.socket, TABLES) as tables:
            self.assertEqual(tables.probe_dtm(LONGEST_KQVKR), 69)

    def test_no_path_is_the_daemon_or_else_the_data_folder(self) -> None:
        data = {"XDG_DATA_HOME": str(self.scratch / "data"), "ENDBASE_SOCKET": str(self.socket)}
        self.enterContext(mock.patch.dict(os.environ, data))
        folder = self.folder("data/endbase", TABLES, "KRvK.ebt")
        with endbase.open_tablebase(None) as tables:
            self.assertIn("KQvKR", names(tables))
        self.stop()
        with endbase.open_tablebase() as tables:
            self.assertEqual(names(tables), {"KRvK"})
        (folder / "KRvK.ebt").unlink()
        self.assertRaisesRegex(endbase.UnavailableError, "no daemon", endbase.open_tablebase)
