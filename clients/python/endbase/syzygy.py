"""Stands in for `chess.syzygy`, with its functions, conventions and exceptions.

A directory may be the daemon's socket. For a folder, the daemon at the default socket answers.
"""

from __future__ import annotations

import importlib
import os
from pathlib import Path
from typing import Any

from ._errors import MissingTableError, NotCoveredError, UnavailableError
from ._stand_in import StandIn, is_socket
from ._tablebase import _or_default
from ._types import Board, Layers, Value

__all__ = ["TBPIECES", "MissingTableError", "Tablebase", "open_tablebase"]

TBPIECES = 7

# These work on the names of files, and read none. They are python-chess's own.
_NAME_FUNCTIONS = {
    "all_dependencies",
    "calc_key",
    "dependencies",
    "is_tablename",
    "normalize_tablename",
    "tablenames",
}
_SUFFIXES = {".rtbw": Layers.WDL, ".rtbz": Layers.DTZ, ".ebt": Layers.WDL | Layers.DTZ}


def __getattr__(name: str) -> Any:
    if name not in _NAME_FUNCTIONS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module("chess.syzygy"), name)


def _wanted(load_wdl: bool, load_dtz: bool) -> Layers:
    return Layers(Layers.WDL * bool(load_wdl) | Layers.DTZ * bool(load_dtz))


def _dtz(value: Value) -> int | None:
    if value.wdl == 0:
        return 0
    if value.rounded_dtz:
        return value.rounded_dtz.shortest
    return -1 if value.dtz == 0 else value.dtz


class Tablebase(StandIn):
    """Threads may share one. `max_fds` has no effect, since the daemon holds the files."""

    def __init__(self, *, max_fds: int | None = 128, VariantBoard: type | None = None) -> None:
        super().__init__()
        self._variant = getattr(VariantBoard, "uci_variant", "chess")
        self._loaded = Layers(0)

    def add_directory(
        self, directory: str | os.PathLike[str], *, load_wdl: bool = True, load_dtz: bool = True
    ) -> int:
        """Returns the number of table files in a folder, or of tables behind a socket."""
        path, wanted = Path(directory), _wanted(load_wdl, load_dtz)
        files = None if is_socket(path) else list(path.iterdir())
        daemon = self._add(path)
        self._loaded |= wanted
        if files is not None:
            return sum(_is_table(file, wanted) for file in files)
        try:
            return sum(bin(ending.layers & wanted).count("1") for ending in daemon.endings())
        except UnavailableError:
            return 0

    def add_file(
        self, path: str | os.PathLike[str], *, load_wdl: bool = True, load_dtz: bool = True
    ) -> int:
        """Returns 1 for a table file, and else 0."""
        file, wanted = Path(path), _wanted(load_wdl, load_dtz)
        if not _is_table(file, wanted):
            return 0
        self._add(file)
        self._loaded |= wanted & _SUFFIXES[file.suffix]
        return 1

    def probe_wdl(self, board: Board) -> int:
        """2 win, 1 cursed win, 0 draw, -1 blessed loss or -2 loss, with the clock at 0."""
        self._require(Layers.WDL)
        return self._probe(board, Layers.WDL, lambda value: value.wdl)

    def probe_dtz(self, board: Board) -> int:
        """Signed plies to the next capture, pawn move or mate, perhaps one short. -1 if mated."""
        self._require(Layers.WDL | Layers.DTZ)
        return self._probe(board, Layers.DTZ, _dtz)

    def get_wdl(self, board: Board, default: int | None = None) -> int | None:
        """`probe_wdl`, or `default` in place of a KeyError."""
        return _or_default(self.probe_wdl, board, default)

    def get_dtz(self, board: Board, default: int | None = None) -> int | None:
        """`probe_dtz`, or `default` in place of a KeyError."""
        return _or_default(self.probe_dtz, board, default)

    def _require(self, layers: Layers) -> None:
        if self._variant != "chess":
            raise NotCoveredError("missing-table", f"the tables are for chess, not {self._variant}")
        if layers not in self._loaded:
            raise MissingTableError("missing-table", "no directory has been added for this probe")


def _is_table(file: Path, wanted: Layers) -> bool:
    return bool(_SUFFIXES.get(file.suffix, 0) & wanted) and file.is_file()


def open_tablebase(
    directory: str | os.PathLike[str],
    *,
    load_wdl: bool = True,
    load_dtz: bool = True,
    max_fds: int | None = 128,
    VariantBoard: type | None = None,
) -> Tablebase:
    tables = Tablebase(max_fds=max_fds, VariantBoard=VariantBoard)
    tables.add_directory(directory, load_wdl=load_wdl, load_dtz=load_dtz)
    return tables
