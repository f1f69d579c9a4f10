"""Stands in for `chess.gaviota`, with its functions, conventions and exceptions.

A directory has `.ebt` files with DTM, or is the daemon's socket. Gaviota's files are not read.
"""

from __future__ import annotations

import contextlib
import importlib
import os
from pathlib import Path

from ._errors import Error, MissingTableError, missing_layer
from ._source import StrPath, is_socket
from ._stand_in import LOGGER, StandIn, files_in
from ._tablebase import or_default
from ._types import Board, Layers

__all__ = [
    "MissingTableError",
    "NativeTablebase",
    "PythonTablebase",
    "open_tablebase",
    "open_tablebase_native",
]

# The first import of python-chess's module sets `chess.gaviota`, which later on would undo a swap.
with contextlib.suppress(ImportError):
    importlib.import_module("chess.gaviota")

# Bots open their tables anew for each move.
_warned_folders: set[str] = set()


def _warn_once_of_gaviotas_files(folder: str) -> None:
    if folder in _warned_folders:
        return
    _warned_folders.add(folder)
    LOGGER.warning(
        "%s has Gaviota's files, which are not read: name a folder of .ebt files, "
        "which `endbase generate` makes, or the daemon's socket",
        folder,
    )


class PythonTablebase(StandIn):
    """Threads may share one. Its values ignore the fifty-move rule."""

    def add_directory(self, directory: StrPath) -> None:
        path = Path(directory)
        if is_socket(path):
            return self._add_socket(path, Layers.WDL)
        if not path.is_dir():
            raise OSError(f"neither a directory nor a socket: {os.path.abspath(path)!r}")
        files = files_in(path)
        # An `.ebt` file with DTM alone takes its WDL from Syzygy's file.
        self._add_files(files, Layers.WDL)
        suffixes = {suffix for file in files for suffix in Path(file).suffixes}
        if ".gtb" in suffixes and ".ebt" not in suffixes:
            _warn_once_of_gaviotas_files(os.path.abspath(path))

    def probe_dtm(self, board: Board) -> int:
        """Signed plies to mate. 0 if drawn or mated."""
        wdl, dtm = self._probe(board, Layers.DTM)
        if wdl and dtm is None:
            raise missing_layer("dtm")
        return dtm or 0

    def probe_wdl(self, board: Board) -> int:
        """1 win, 0 draw or -1 loss."""
        wdl, _ = self._probe(board, Layers.WDL)
        return (wdl > 0) - (wdl < 0)

    def _probe(self, board: Board, layers: Layers) -> tuple[int, int | None]:
        try:
            wdl, _, dtm, _, _ = self._source.open().probe(board, layers)
        except Error as error:
            raise self._as_python_chess(error) from None
        self._note_answer()
        return wdl, dtm

    def get_dtm(self, board: Board, default: int | None = None) -> int | None:
        """`probe_dtm`, or `default` in place of a KeyError."""
        return or_default(self.probe_dtm, board, default)

    def get_wdl(self, board: Board, default: int | None = None) -> int | None:
        """`probe_wdl`, or `default` in place of a KeyError."""
        return or_default(self.probe_wdl, board, default)


class NativeTablebase(PythonTablebase):
    """The same tables. `libgtb` is not used."""

    def __init__(self, libgtb: object = None) -> None:
        super().__init__()


def open_tablebase_native(
    directory: StrPath, *, libgtb: str | None = None, LibraryLoader: object = None
) -> NativeTablebase:
    tables = NativeTablebase()
    tables.add_directory(directory)
    return tables


def open_tablebase(
    directory: StrPath, *, libgtb: str | None = None, LibraryLoader: object = None
) -> NativeTablebase | PythonTablebase:
    tables = PythonTablebase()
    tables.add_directory(directory)
    return tables
