"""Shows that the kit fails servers with planted faults, each under the rule that it breaks.

A faulty server is a relay that alters what passes between the runner and a sound one.
Usage: planted_servers.py SOCKET, with format-tests/ on PYTHONPATH.
"""

import socket
import socketserver
import struct
import sys
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import transcripts
from connection import HEADER, PROBE, Connection, Fault, Reply

MOVES, ENDINGS, STATUS, OPTIONS, ROOT = 3, 4, 6, 11, 12
DRAW = bytes([0, 0, 0, 7]) + bytes(8)


@dataclass(frozen=True)
class Planted:
    rule: str
    fault: str
    request: Callable[[bytes], bytes] = lambda data: data
    reply: Callable[[Reply], Reply] = lambda reply: reply
    claimed_length: int | None = None
    stays_open: bool = False


def status(old: int, new: int) -> Callable[[Reply], Reply]:
    return lambda reply: replace(reply, status=new) if reply.status == old else reply


def body(kind: int, edit: Callable[[bytes], bytes]) -> Callable[[Reply], Reply]:
    return lambda reply: replace(reply, body=edit(reply.body)) if reply.kind == kind else reply


def fails_whole_batch(reply: Reply) -> Reply:
    return replace(reply, status=2) if reply.kind == PROBE and reply.body[4:5] == b"\2" else reply


def serves_damage(answers: bytes) -> bytes:
    if answers[4:5] != b"\6":
        return answers
    return answers[:4] + DRAW + answers[7 + struct.unpack_from("<H", answers, 5)[0] :]


PLANTED = [
    Planted("S1", "forgets the tag", reply=lambda reply: replace(reply, tag=0)),
    Planted(
        "S1", "ranks the worst move first", reply=body(MOVES, lambda b: b[:4] + b[-15:] + b[4:-15])
    ),
    Planted("S1", "miscounts a size", reply=body(ENDINGS, lambda b: b[:11] + b"\1" + b[12:])),
    Planted("S1", "omits max_pieces", reply=body(STATUS, lambda b: b.replace(b"max_", b"most_"))),
    Planted("S2", "drops a lone byte", request=lambda data: data if len(data) > 1 else b""),
    Planted("S3", "takes any magic", request=lambda data: data.replace(b"EBTQ", b"EBTP")),
    Planted("S3", "refuses and does not close", stays_open=True),
    Planted(
        "S4", "takes any version", request=lambda data: data.replace(b"P\0\0\0\0", b"P\1\0\1\0")
    ),
    Planted("S5", "calls a long request malformed", reply=status(19, 16)),
    Planted("S6", "accepts an unknown kind", reply=status(17, 0)),
    Planted("S7", "accepts a malformed request", reply=status(16, 0)),
    Planted("S8", "accepts a large batch", reply=status(19, 0)),
    Planted(
        "S9", "takes turn 2 for White", request=lambda data: data.replace(b"\2\xff", b"\0\xff")
    ),
    Planted("S10", "ignores castling", request=lambda data: data.replace(b"\xff\1", b"\xff\0")),
    Planted("S11", "fails a batch for one position", reply=fails_whole_batch),
    Planted("S13", "answers from a damaged page", reply=body(PROBE, serves_damage)),
    Planted("S16", "sends a huge reply", claimed_length=1 << 25),
    Planted("S18", "keeps every option", reply=body(OPTIONS, lambda b: b"\3" + b[1:])),
    Planted("S19", "rounds an exact DTZ", reply=body(PROBE, lambda b: b[:7] + b"\x81" + b[8:])),
    Planted(
        "S21",
        "finds too many pieces in a root",
        reply=lambda it: replace(it, status=4) if (it.kind, it.status) == (ROOT, 0) else it,
    ),
    Planted("S17", "counts a batch after its bytes", reply=status(19, 16)),
    Planted(
        "A1", "is a ply off", reply=body(PROBE, lambda b: b.replace(b"\x13\0\0\0", b"\x14\0\0\0"))
    ),
]


def relay(planted: Planted, client: socket.socket, server: Connection) -> None:
    def forward_requests() -> None:
        with suppress(OSError, Fault):
            while data := client.recv(1 << 16):
                server.send(planted.request(data))
        with suppress(OSError):
            server.socket.shutdown(socket.SHUT_WR)

    requests = threading.Thread(target=forward_requests)
    requests.start()
    with suppress(OSError, Fault):
        while True:
            reply = planted.reply(server.reply())
            length = planted.claimed_length or len(reply.body)
            client.sendall(HEADER.pack(length, reply.tag, reply.kind, reply.status) + reply.body)
    if not planted.stays_open:
        with suppress(OSError):
            client.shutdown(socket.SHUT_RDWR)
    requests.join()


def failed_rules(planted: Planted, sound_server: str) -> set[str]:
    """Runs the tests of the planted fault's rule through a relay."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            with closing(Connection(sound_server, 60)) as server:
                relay(planted, self.request, server)

    rule = planted.rule if planted.rule not in ("S16", "A1") else "S1"
    tests = [
        test for name, test in transcripts.tests().items() if transcripts.rule_of(name) == rule
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "relay.sock"))
        with socketserver.ThreadingUnixStreamServer(path, Handler) as faulty:
            threading.Thread(target=faulty.serve_forever, args=[0.01]).start()
            try:
                # Only a fault that shows by silence waits this long.
                timeout = 1 if planted.stays_open else 5
                findings = [found for test in tests for found in test(path, timeout)]
            finally:
                faulty.shutdown()
    return {finding.rule for finding in findings if finding.fault}


def main(sound_server: str) -> None:
    for rule in sorted({planted.rule for planted in PLANTED}):
        failed = failed_rules(Planted(rule, "none"), sound_server)
        assert not failed, f"the relay alone breaks {failed}"
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda planted: failed_rules(planted, sound_server), PLANTED)
    for planted, failed in zip(PLANTED, results, strict=True):
        assert planted.rule in failed, f"a server that {planted.fault} fails only {failed}"
    print(f"The kit fails each of {len(PLANTED)} servers with a planted fault")


if __name__ == "__main__":
    main(*sys.argv[1:])
