"""Servers that say that a file is still being checked, or that are no daemon at all."""

import contextlib
import math
import signal
import socketserver
import struct
import threading

import endbase
from support import KRVK, ScratchTest

HELLO, PROBE, MOVES, OPTIONS = 1, 2, 3, 11
NOT_YET, UNKNOWN_KIND = 8, 17
WIN = struct.pack("<bbBii", 2, 2, 1, 0, 0)


class Checking(socketserver.StreamRequestHandler):
    """Says "not yet" as often as its server's `delays`, and then answers. It shares no cache."""

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):
            while header := self.rfile.read(12):
                length, tag, kind, _ = struct.unpack("<IIHH", header)
                self.rfile.read(length)
                status, body = self.reply(kind)
                self.wfile.write(struct.pack("<IIHH", len(body), tag, kind, status) + body)

    def reply(self, kind: int) -> tuple[int, bytes]:
        if kind not in (PROBE, MOVES):
            greetings = {
                HELLO: (0, struct.pack("<4sHII", b"EBTP", 1, 1 << 20, 1024)),
                OPTIONS: (0, bytes(4)),
            }
            return greetings.get(kind, (UNKNOWN_KIND, b""))
        self.server.delays -= 1
        return {
            (PROBE, True): (0, struct.pack("<IBH", 1, NOT_YET, 0)),
            (PROBE, False): (0, struct.pack("<IB", 1, 0) + WIN),
            (MOVES, True): (NOT_YET, b""),
            (MOVES, False): (0, struct.pack("<I4B", 1, 1, 9, 0, 0) + WIN),
        }[kind, self.server.delays >= 0]


class Stranger(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):
            self.wfile.write(b"HTTP/1.1 400 Bad Request\r\n\r\n")
            self.rfile.read()


class WaitingTest(ScratchTest):
    def serve(self, handler: type, delays: float = 0) -> str:
        path = str(self.scratch / "socket")
        self.server = self.enterContext(socketserver.ThreadingUnixStreamServer(path, handler))
        self.server.daemon_threads, self.server.delays = True, delays
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()
        self.addCleanup(self.server.shutdown)
        return path

    def test_a_call_without_a_timeout_waits_for_the_check(self) -> None:
        with endbase.Tablebase(self.serve(Checking)) as tables:
            for ask, expected in [
                (lambda: tables.probe_wdl(KRVK), 2),
                (lambda: tables.probe_many([KRVK])[0].wdl, 2),
                (lambda: tables.moves(KRVK)[0].uci, "b1b2"),
            ]:
                self.server.delays = 2
                self.assertEqual(ask(), expected)

    def test_a_call_with_a_timeout_fails(self) -> None:
        with endbase.Tablebase(self.serve(Checking, math.inf), timeout=1.5) as tables:
            with self.assertRaises(endbase.UnavailableError) as caught:
                tables.moves(KRVK)
            self.assertEqual(caught.exception.code, "not-yet")
            self.assertEqual(tables.probe_many([KRVK])[0].code, "not-yet")

    def test_ctrl_c_ends_the_wait(self) -> None:
        before = signal.signal(signal.SIGALRM, signal.default_int_handler)
        self.addCleanup(signal.signal, signal.SIGALRM, before)
        with endbase.Tablebase(self.serve(Checking, math.inf)) as tables:
            with self.assertRaises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, 0.3)
                tables.probe_wdl(KRVK)

    def test_another_kind_of_server_is_a_protocol_error(self) -> None:
        path = self.serve(Stranger)
        self.assertRaises(endbase.ProtocolError, endbase.open_tablebase, path)
        self.assertRaises(endbase.ProtocolError, endbase.Tablebase(path).probe_wdl, KRVK)
