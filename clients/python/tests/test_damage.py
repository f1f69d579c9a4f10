"""Syzygy files that nobody has sealed."""

import os
from unittest import mock

import endbase
from support import KRVK, SYZYGY, DaemonTest, random_boards


class DamageTest(DaemonTest):
    def test_a_damaged_file_gives_errors_until_it_is_replaced(self) -> None:
        boards = random_boards("KRkn", 100)
        truths = [self.tables.probe_wdl(board) for board in boards]
        folder = self.folder("syzygy", SYZYGY, "KRvK.rtbw", "KNvK.rtbw")
        sound = (SYZYGY / "KRvKN.rtbw").read_bytes()
        start, end = len(sound) // 4 + 1, len(sound) - 4096
        (folder / "KRvKN.rtbw").write_bytes(sound[:start] + bytes(end - start) + sound[end:])
        self.enterContext(mock.patch.dict(os.environ, ENDBASE_SEALS=str(self.scratch / "seals")))
        self.restart(folder)
        for path in self.socket, folder:
            with endbase.open_tablebase(path) as tables:
                self.assertEqual(tables.probe_wdl(KRVK), 2)
                # A capture that wins needs only the smaller ending.
                for board in (it for it in boards if not any(it.generate_legal_captures())):
                    with self.assertRaisesRegex(endbase.CorruptTableError, "its own checksum"):
                        tables.probe_wdl(board)
        (folder / "KRvKN.rtbw").write_bytes(sound)
        self.restart(folder)
        for path in self.socket, folder:
            with endbase.open_tablebase(path) as tables:
                self.assertEqual([tables.probe_wdl(board) for board in boards], truths)
