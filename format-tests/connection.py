"""The little of a client that the tests of a server need."""

import socket
import struct
from dataclasses import dataclass

HEADER = struct.Struct("<IIHH")
MAX_REPLY_BYTES = 1 << 24
HELLO, PROBE = 1, 2


class Fault(Exception):
    """The server broke a rule: the one under test, unless another is named."""

    def __init__(self, message: str, rule: str | None = None) -> None:
        super().__init__(message)
        self.rule = rule


@dataclass(frozen=True)
class Reply:
    tag: int
    kind: int
    status: int
    body: bytes


def message(tag: int, kind: int, body: bytes) -> bytes:
    return HEADER.pack(len(body), tag, kind, 0) + body


def position(fen: str) -> bytes:
    """The 72 bytes of a FEN of six fields."""
    board, turn, castling, passed, clock, _ = fen.split()
    bitboards = [0] * 8
    for rank, row in enumerate(reversed(board.split("/"))):
        squares = "".join("." * int(letter) if letter.isdigit() else letter for letter in row)
        for file, letter in enumerate(squares):
            if letter != ".":
                for index in int(letter.islower()), 2 + "pnbrqk".index(letter.lower()):
                    bitboards[index] |= 1 << 8 * rank + file
    square = 255 if passed == "-" else "abcdefgh".index(passed[0]) + 8 * (int(passed[1]) - 1)
    return struct.pack("<8Q4BI", *bitboards, turn == "b", square, castling != "-", 0, int(clock))


def probe(tag: int, positions: list[bytes]) -> bytes:
    """A PROBE of all layers that may wait for ten seconds."""
    fields = struct.pack("<BII", 7, 10_000, len(positions))
    return message(tag, PROBE, fields + b"".join(positions))


class Connection:
    def __init__(self, path: str, timeout: float) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(timeout)
        try:
            self.socket.connect(path)
        except OSError as error:
            self.socket.close()
            raise OSError(f"{path}: {error.strerror or error}") from error

    def close(self) -> None:
        self.socket.close()

    def send(self, data: bytes) -> None:
        try:
            self.socket.sendall(data)
        except ConnectionError:
            # A server that has closed may still have left a refusal to read.
            pass
        except TimeoutError:
            raise Fault("the server stopped reading") from None

    def receive(self, count: int) -> bytes:
        """`count` bytes, or fewer if the connection ends."""
        data = b""
        try:
            while len(data) < count and (more := self.socket.recv(count - len(data))):
                data += more
        except ConnectionError:
            pass
        except TimeoutError:
            raise Fault("the server neither sent more nor closed") from None
        return data

    def reply(self) -> Reply:
        header = self.receive(HEADER.size)
        if len(header) < HEADER.size:
            raise Fault("the connection ended where a reply was due")
        length, tag, kind, status = HEADER.unpack(header)
        if length > MAX_REPLY_BYTES:
            raise Fault(f"a reply has a length of {length}", "S16")
        body = self.receive(length)
        if len(body) < length:
            raise Fault("the connection ended within a reply")
        return Reply(tag, kind, status, body)

    def greet(self) -> tuple[int, int]:
        """Says HELLO, and returns `max_request_bytes` and `max_batch`."""
        self.send(message(0, HELLO, b"EBTP\1\0\1\0"))
        reply = self.reply()
        if reply.status != 0 or len(reply.body) < 14 or reply.body[:6] != b"EBTP\1\0":
            raise Fault(f"HELLO got {reply}", "S1")
        max_request_bytes, max_batch = struct.unpack_from("<II", reply.body, 6)
        if max_request_bytes < 131_072 or max_batch < 1024:
            raise Fault(f"the limits are {max_request_bytes} bytes and {max_batch} positions", "S1")
        return max_request_bytes, max_batch
