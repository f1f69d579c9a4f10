"""Stands in for `chess.gaviota`, with its functions, conventions and exceptions.

A directory may be the daemon's socket. For a folder, the daemon at the default socket answers,
from its own tables with DTM. It does not read Gaviota's files.
"""

from __future__ import annotations

import os
from pathlib import Path

from ._errors import MissingTableError
from ._stand_in import StandIn, is_socket
from ._tablebase import _or_default
from ._types import Board, Layers

__all__ = [
    "MissingTableError",
    "NativeTablebase",
    "PythonTablebase",
    "open_tablebase",
    "open_tablebase_native",
]


class PythonTablebase(StandIn):
    """Threads may share one. Its values ignore the fifty-move rule."""

    def add_directory(self, directory: str | os.PathLike[str]) -> None:
        path = Path(directory)
        if not (is_socket(path) or path.is_dir()):
            raise OSError(f"neither a directory nor a socket: {os.path.abspath(path)!r}")
        self._add(path)

    def probe_dtm(self, board: Board) -> int:
        """Signed plies to mate. 0 if drawn or mated."""
        return self._probe(board, Layers.DTM, lambda value: value.wdl and value.dtm)

    def probe_wdl(self, board: Board) -> int:
        """1 win, 0 draw or -1 loss."""
        return self._probe(board, Layers.WDL, lambda value: (value.wdl > 0) - (value.wdl < 0))

    def get_dtm(self, board: Board, default: int | None = None) -> int | None:
        """`probe_dtm`, or `default` in place of a KeyError."""
        return _or_default(self.probe_dtm, board, default)

    def get_wdl(self, board: Board, default: int | None = None) -> int | None:
        """`probe_wdl`, or `default` in place of a KeyError."""
        return _or_default(self.probe_wdl, board, default)


class NativeTablebase(PythonTablebase):
    """The same tables. `libgtb` is not used."""

    def __init__(self, libgtb: object = None) -> None:
        super().__init__()


def open_tablebase_native(
    directory: str | os.PathLike[str], *, libgtb: str | None = None, LibraryLoader: object = None
) -> NativeTablebase:
    tables = NativeTablebase()
    tables.add_directory(directory)
    return tables


def open_tablebase(
    directory: str | os.PathLike[str], *, libgtb: str | None = None, LibraryLoader: object = None
) -> NativeTablebase | PythonTablebase:
    tables = PythonTablebase()
    tables.add_directory(directory)
    return tables
