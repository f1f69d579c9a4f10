"""The interface, after python-chess's tablebases."""

from __future__ import annotations

import functools
import itertools
import json
import os
import shlex
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, final

from ._errors import Error, MissingTableError, NotCoveredError, from_fields, missing_layer
from ._native import NativeTables
from ._source import Source, StrPath, is_socket
from ._types import Board, Ending, Layers, RankedMove, RoundedDtz, Value

if TYPE_CHECKING:
    from ._native import _ValueFields

# Ctrl-C is heard after this many boards.
_BATCH = 1024


@final
class Tablebase:
    """The tables in some folders or files, those of the daemon at a socket, or both.

    The daemon is asked first. With no path, it is the daemon at its usual places, or else the
    user's data folder. Nothing is opened before the first use. Threads may share one, and so
    may children of `fork`.

    `timeout` is the seconds that a call may wait for the daemon, or for the first check of a
    Syzygy file. Without one, the daemon gets 10, and a check as long as it takes.
    """

    def __init__(
        self, *paths: StrPath | None, socket: StrPath | None = None, timeout: float | None = None
    ) -> None:
        if timeout is not None and not timeout >= 0:
            raise ValueError(f"the timeout is {timeout}, not a number of seconds")
        self._paths = [Path(it).absolute() for path in paths for it in _split(path)]
        named_socket = Path(socket).absolute() if socket else None
        self._source = Source(functools.partial(_open, self._paths, named_socket, timeout))

    def __enter__(self) -> Tablebase:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Frees the cache and the connections. Another call opens the tables again."""
        self._source.close()

    def probe_wdl(self, board: Board) -> int:
        """2 win, 1 cursed win, 0 draw, -1 blessed loss or -2 loss, with the clock at 0."""
        return (self._source.tables or self._source.open()).wdl(board)

    def probe_dtz(self, board: Board) -> int:
        """Signed plies to the next capture, pawn move or mate. 0 if drawn or mated.

        It is exact, so where a Syzygy file has rounded it, the table counts as missing.
        """
        _, dtz, _, _, rounded_dtz = self._source.open().probe(board, Layers.DTZ)
        if rounded_dtz is not None:
            message = "the Syzygy file has only a rounded DTZ: use probe(board).rounded_dtz"
            raise MissingTableError("missing-table", message)
        if dtz is None:
            raise missing_layer("dtz")
        return dtz

    def probe_dtm(self, board: Board) -> int:
        """Signed plies to mate, ignoring the fifty-move rule. 0 if drawn or mated."""
        _, _, dtm, _, _ = self._source.open().probe(board, Layers.DTM)
        if dtm is None:
            raise missing_layer("dtm")
        return dtm

    def get_wdl(self, board: Board, default: int | None = None) -> int | None:
        """`probe_wdl`, or `default` where the tables do not cover the position."""
        return or_default(self.probe_wdl, board, default)

    def get_dtz(self, board: Board, default: int | None = None) -> int | None:
        """`probe_dtz`, or `default` where the tables do not cover the position."""
        return or_default(self.probe_dtz, board, default)

    def get_dtm(self, board: Board, default: int | None = None) -> int | None:
        """`probe_dtm`, or `default` where the tables do not cover the position."""
        return or_default(self.probe_dtm, board, default)

    def probe(self, board: Board, layers: Layers = Layers.ALL) -> Value:
        return _value(self._source.open().probe(board, layers))

    def probe_many(
        self, boards: Iterable[Board], layers: Layers = Layers.ALL
    ) -> list[Value | Error]:
        """A value or an error for each board, in order, with few round trips to a daemon."""
        tables, rest = self._source.open(), iter(boards)
        answers: list[Value | Error] = []
        # Each board is read as it comes, since a generator may yield one board over and over.
        while batch := tables.probe_many(itertools.islice(rest, _BATCH), layers):
            answers += (it if isinstance(it, Error) else _value(it) for it in batch)
        return answers

    def moves(self, board: Board, layers: Layers = Layers.ALL) -> list[RankedMove]:
        """The legal moves, best first: by category, then by DTM, else by DTZ.

        To win under the fifty-move rule, ask for `Layers.DTZ` and play the first.
        """
        return [
            RankedMove(uci, _value(value), zeroing, checkmate)
            for uci, value, zeroing, checkmate in self._source.open().moves(board, layers)
        ]

    def endings(self) -> list[Ending]:
        """The endings at hand, smallest first."""
        found = self._source.open().endings()
        return [Ending(name, Layers(layers), size) for name, layers, size in found]

    def status(self) -> dict[str, Any]:
        """The daemon's state, as `endbase status --json` prints it."""
        return dict(json.loads(self._source.open().status()))


def open_tablebase(
    *paths: StrPath | None, socket: StrPath | None = None, timeout: float | None = None
) -> Tablebase:
    """A `Tablebase` whose daemon has answered and whose folders have tables, or else an `Error`."""
    tables = Tablebase(*paths, socket=socket, timeout=timeout)
    try:
        tables._source.open().require_tables()
    except MissingTableError as error:
        folders = " or ".join(str(path) for path in tables._paths if not is_socket(path))
        raise MissingTableError(error.code, f"{error} in {folders}") from None
    return tables


def _split(path: StrPath | None) -> list[str]:
    """A string may list several paths as an engine's SyzygyPath does, unless it is one itself."""
    if path is None:
        return []
    if isinstance(path, str) and not os.path.exists(path):
        return list(filter(None, path.split(os.pathsep)))
    return [os.fspath(path)]


def _open(paths: list[Path], named_socket: Path | None, timeout: float | None) -> NativeTables:
    sockets = {str(named_socket)} if named_socket else set()
    roots = []
    for path in paths:
        try:
            if is_socket(path):
                sockets.add(str(path))
            else:
                path.stat()
                roots.append(str(path))
        except OSError as error:
            message = f"cannot open a folder or socket at {path}: {error.strerror}"
            raise from_fields("storage-unavailable", message, path=str(path)) from None
    if len(sockets) > 1:
        raise ValueError(f"tables have one daemon, not those at {' and '.join(sorted(sockets))}")
    folder = next(filter(os.path.isdir, roots), None)
    generate_flags = f" --dir {shlex.quote(folder)}" if folder and folder.isprintable() else ""
    return NativeTables(min(sockets, default=None), roots or None, timeout, False, generate_flags)


def _value(fields: _ValueFields) -> Value:
    wdl, dtz, dtm, category, shortest = fields
    return Value(wdl, dtz, dtm, category, None if shortest is None else RoundedDtz(shortest))


def or_default(probe: Callable[[Board], int], board: Board, default: int | None) -> int | None:
    try:
        return probe(board)
    except NotCoveredError:
        return default
