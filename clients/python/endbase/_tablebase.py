"""The interface, after python-chess's tablebases."""

from __future__ import annotations

import contextlib
import itertools
import json
import os
import struct
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, final

from ._connection import Connection
from ._errors import (
    Error,
    MissingTableError,
    NotCoveredError,
    UnavailableError,
    bad_reply,
)
from ._types import Board, Ending, Layers, RankedMove, Value
from ._wire import U32_MAX, Kind, Reader, pack_position

# Every server takes this many positions at once.
_BATCH = 1024
# Lets the daemon's own account of a late drive arrive before we give up on it.
_GRACE_SECONDS = 1.0
_TIMEOUT_SECONDS = 10.0


@final
class Tablebase:
    """The daemon's tables. Threads may share one, and take turns.

    It connects on first use, and again after the daemon restarts. `socket` defaults
    to the daemon's usual places. `timeout` is the seconds that a request may wait for
    the drive. Without one that is 10, and a call waits for as long as the first check
    of a Syzygy file takes.
    """

    def __init__(
        self, socket: str | os.PathLike[str] | None = None, *, timeout: float | None = None
    ) -> None:
        self._outwaits_checks = timeout is None
        timeout = _TIMEOUT_SECONDS if timeout is None else timeout
        if not timeout >= 0:
            raise ValueError(f"the timeout is {timeout}, not a number of seconds")
        self._path = None if socket is None else os.fspath(socket)
        self._wait_ms = round(min(timeout * 1000, U32_MAX))
        self._lock = threading.Lock()
        self._connection: Connection | None = None

    def __enter__(self) -> Tablebase:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()

    def probe_wdl(self, board: Board) -> int:
        """2 win, 1 cursed win, 0 draw, -1 blessed loss or -2 loss, with the clock at 0."""
        return self.probe(board, Layers.WDL).wdl

    def probe_dtz(self, board: Board) -> int:
        """Signed plies to the next capture, pawn move or mate. 0 if drawn or mated.

        It is exact, so where a Syzygy file has rounded it, the table counts as missing.
        """
        value = self.probe(board, Layers.DTZ)
        if value.rounded_dtz:
            message = "the Syzygy file has only a rounded DTZ: use probe(board).rounded_dtz"
            raise MissingTableError("missing-table", message)
        return _required(value.dtz, "DTZ")

    def probe_dtm(self, board: Board) -> int:
        """Signed plies to mate, ignoring the fifty-move rule. 0 if drawn or mated."""
        return _required(self.probe(board, Layers.DTM).dtm, "DTM")

    def get_wdl(self, board: Board, default: int | None = None) -> int | None:
        """`probe_wdl`, or `default` where the tables do not cover the position."""
        return _or_default(self.probe_wdl, board, default)

    def get_dtz(self, board: Board, default: int | None = None) -> int | None:
        """`probe_dtz`, or `default` where the tables do not cover the position."""
        return _or_default(self.probe_dtz, board, default)

    def get_dtm(self, board: Board, default: int | None = None) -> int | None:
        """`probe_dtm`, or `default` where the tables do not cover the position."""
        return _or_default(self.probe_dtm, board, default)

    def probe(self, board: Board, layers: Layers = Layers.ALL) -> Value:
        (answer,) = self.probe_many([board], layers)
        if isinstance(answer, Error):
            raise answer
        return answer

    def probe_many(
        self, boards: Iterable[Board], layers: Layers = Layers.ALL
    ) -> list[Value | Error]:
        """A value or an error for each board, in order, with few round trips."""
        return self._probe_packed(map(pack_position, boards), layers)

    def _probe_packed(
        self, positions: Iterator[bytes | Error], layers: Layers
    ) -> list[Value | Error]:
        answers: list[Value | Error] = []
        while batch := list(itertools.islice(positions, _BATCH)):
            found = self._probe_batch(batch, layers)
            while late := [at for at, it in enumerate(found) if self._is_worth_asking_again(it)]:
                again = iter(self._probe_batch([batch[at] for at in late], layers))
                for at in late:
                    found[at] = next(again)
            answers += found
        return answers

    def _probe_batch(self, batch: list[bytes | Error], layers: Layers) -> list[Value | Error]:
        sent = [position for position in batch if isinstance(position, bytes)]
        if sent:
            head = struct.pack("<BII", layers, self._wait_ms, len(sent))
            reply = self._request(Kind.PROBE, head + b"".join(sent))
            if reply.number("I") != len(sent):
                raise bad_reply("has the wrong number of answers")
        return [it if isinstance(it, Error) else reply.answer() for it in batch]

    def _is_worth_asking_again(self, answer: Value | Error) -> bool:
        """To a request that waits, "not-yet" says that the check of a file is advancing."""
        return self._outwaits_checks and isinstance(answer, Error) and answer.code == "not-yet"

    def moves(self, board: Board, layers: Layers = Layers.ALL) -> list[RankedMove]:
        """The legal moves, best first: by category, then by DTM, else by DTZ.

        To win under the fifty-move rule, ask for `Layers.DTZ` and play the first.
        """
        position = pack_position(board)
        if isinstance(position, Error):
            raise position
        head = struct.pack("<BI", layers, self._wait_ms)
        while True:
            try:
                reply = self._request(Kind.MOVES, head + position)
                return [reply.move() for _ in range(reply.number("I"))]
            except UnavailableError as error:
                if not self._is_worth_asking_again(error):
                    raise

    def endings(self) -> list[Ending]:
        """The endings at hand, smallest first."""
        reply = self._request(Kind.ENDINGS)
        return [reply.ending() for _ in range(reply.number("I"))]

    def status(self) -> dict[str, Any]:
        """What `endbase status --json` prints."""
        return dict(json.loads(self._request(Kind.STATUS).body))

    def _request(self, kind: Kind, body: bytes = b"") -> Reader:
        with self._lock:
            deadline = time.monotonic() + self._wait_ms / 1000 + _GRACE_SECONDS
            try:
                if self._connection and self._connection.is_usable():
                    # The daemon may have restarted. Any request is safe to repeat.
                    with contextlib.suppress(ConnectionError):
                        return self._connection.exchange(kind, body, deadline)
                if self._connection:
                    self._connection.close()
                self._connection = Connection(self._path, deadline)
                return self._connection.exchange(kind, body, deadline)
            except OSError as error:
                message = f"the daemon did not answer: {error}"
                raise UnavailableError("storage-unavailable", message) from error


def open_tablebase(
    socket: str | os.PathLike[str] | None = None, *, timeout: float | None = None
) -> Tablebase:
    """A `Tablebase` that has reached the daemon, or else an `UnavailableError`."""
    tables = Tablebase(socket, timeout=timeout)
    tables.endings()
    return tables


def _required(distance: int | None, layer: str) -> int:
    if distance is None:
        message = f"the tables lack the {layer} layer for this position"
        raise MissingTableError("missing-table", message)
    return distance


def _or_default(probe: Callable[[Board], int], board: Board, default: int | None) -> int | None:
    try:
        return probe(board)
    except NotCoveredError:
        return default
