"""Finding the socket, and one request after another over it."""

from __future__ import annotations

import contextlib
import os
import socket
import struct
import time
from pathlib import Path

from ._errors import UnavailableError, bad_reply
from ._wire import U32_MAX, Kind, Reader

_HEADER = struct.Struct("<IIHH")
_MAGIC = b"EBTP"
_VERSION = 1
_OPTION_ROUNDED_DTZ = 1
_OPTION_ERROR_FIELDS = 4
_MAX_REPLY_BYTES = 1 << 24
_SYSTEM_SOCKET = "/run/endbase/endbase.sock"


def _default_sockets() -> list[str]:
    if named := os.environ.get("ENDBASE_SOCKET"):
        return [named]
    if runtime := os.environ.get("XDG_RUNTIME_DIR"):
        return [f"{runtime}/endbase.sock", _SYSTEM_SOCKET]
    folder = Path(f"/tmp/endbase-{os.geteuid()}")
    with contextlib.suppress(OSError):
        # Anyone can make a folder of that name.
        if folder.lstat().st_uid == os.geteuid():
            return [f"{folder}/endbase.sock", _SYSTEM_SOCKET]
    return [_SYSTEM_SOCKET]


def _connect(path: str | None, deadline: float) -> socket.socket:
    failures = []
    for candidate in [path] if path else _default_sockets():
        stream = socket.socket(socket.AF_UNIX)
        try:
            _limit(stream, deadline)
            stream.connect(candidate)
        except OSError as error:
            stream.close()
            reason = error.strerror or str(error)
            if os.path.isdir(candidate):
                reason = "a folder, which `endbase serve --dir` can serve"
            elif isinstance(error, PermissionError):
                reason += "; join the socket's group"
            failures.append(f"{candidate} ({reason})")
        else:
            return stream
    message = "cannot reach the daemon at " + " or ".join(failures)
    raise UnavailableError("storage-unavailable", message)


def _limit(stream: socket.socket, deadline: float) -> None:
    stream.settimeout(max(deadline - time.monotonic(), 0.001))


class Connection:
    """Closes itself when an exchange breaks off, so a late reply is never misread."""

    def __init__(self, path: str | None, deadline: float) -> None:
        self._stream = _connect(path, deadline)
        self._owner = os.getpid()
        self._tag = 0
        self._options = 0
        try:
            hello = struct.pack("<4sHH", _MAGIC, _VERSION, _VERSION)
            reply = self.exchange(Kind.HELLO, hello, deadline)
            if reply.fields("4sH") != (_MAGIC, _VERSION):
                raise bad_reply("is not in the Endbase protocol")
            wanted = struct.pack("<I", _OPTION_ROUNDED_DTZ | _OPTION_ERROR_FIELDS)
            self._options = self.exchange(Kind.OPTIONS, wanted, deadline).number("I")
        except BaseException:
            self.close()
            raise

    def is_usable(self) -> bool:
        """A forked child must not share its parent's stream."""
        return self._stream.fileno() >= 0 and self._owner == os.getpid()

    def close(self) -> None:
        self._stream.close()

    def exchange(self, kind: Kind, body: bytes, deadline: float) -> Reader:
        self._tag = self._tag % U32_MAX + 1
        try:
            _limit(self._stream, deadline)
            # A daemon that hangs up may have said why.
            with contextlib.suppress(ConnectionError):
                self._stream.sendall(_HEADER.pack(len(body), self._tag, kind, 0) + body)
            header = self._receive(_HEADER.size, deadline)
            length, tag, replied_kind, status = _HEADER.unpack(header)
            is_ours = (tag, replied_kind) == (self._tag, kind)
            if length > _MAX_REPLY_BYTES or not (is_ours or status):
                raise bad_reply("does not fit the request")
            reply = self._receive(length, deadline)
        except BaseException:
            self.close()
            raise
        reader = Reader(reply, has_error_fields=bool(self._options & _OPTION_ERROR_FIELDS))
        if status:
            raise reader.refusal(status)
        return reader

    def _receive(self, count: int, deadline: float) -> bytes:
        received = bytearray()
        while len(received) < count:
            _limit(self._stream, deadline)
            part = self._stream.recv(count - len(received))
            if not part:
                raise ConnectionResetError("it closed the connection")
            received += part
        return bytes(received)
