"""A server that says twice that a file is still being checked, and then answers."""

import socket
import struct
import tempfile
import threading
import unittest
from pathlib import Path

import endbase
from support import KRVK

HELLO, PROBE, MOVES, OPTIONS = 1, 2, 3, 11
NOT_YET = 8
WIN = struct.pack("<bbBii", 2, 2, 1, 0, 0)


def serve(listener: socket.socket) -> None:
    stream, _ = listener.accept()
    delays = 2
    with stream:
        while header := stream.recv(12, socket.MSG_WAITALL):
            length, tag, kind, _ = struct.unpack("<IIHH", header)
            stream.recv(length, socket.MSG_WAITALL)
            status, body = {
                (HELLO, True): (0, b"EBTP\1\0"),
                (OPTIONS, True): (0, bytes(4)),
                (PROBE, True): (0, struct.pack("<IBH", 1, NOT_YET, 0)),
                (PROBE, False): (0, struct.pack("<IB", 1, 0) + WIN),
                (MOVES, True): (NOT_YET, b""),
                (MOVES, False): (0, struct.pack("<I4B", 1, 1, 9, 0, 0) + WIN),
            }[kind, delays > 0]
            delays -= kind in (PROBE, MOVES)
            stream.sendall(struct.pack("<IIHH", len(body), tag, kind, status) + body)


class WaitingTest(unittest.TestCase):
    def tables(self, timeout: "float | None") -> endbase.Tablebase:
        folder, listener = tempfile.TemporaryDirectory(), socket.socket(socket.AF_UNIX)
        self.addCleanup(folder.cleanup)
        self.addCleanup(listener.close)
        path = str(Path(folder.name, "socket"))
        listener.bind(path)
        listener.listen()
        threading.Thread(target=serve, args=[listener], daemon=True).start()
        tables = endbase.Tablebase(path, timeout=timeout)
        self.addCleanup(tables.close)
        return tables

    def test_a_call_without_a_timeout_waits_for_the_check(self) -> None:
        self.assertEqual(self.tables(None).probe_wdl(KRVK), 2)
        self.assertEqual(self.tables(None).moves(KRVK)[0].uci, "b1b2")

    def test_a_call_with_a_timeout_fails(self) -> None:
        for ask in self.tables(60).probe_wdl, self.tables(60).moves:
            with self.assertRaises(endbase.UnavailableError) as caught:
                ask(KRVK)
            self.assertEqual(caught.exception.code, "not-yet")
