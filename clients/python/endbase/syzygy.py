"""Stands in for `chess.syzygy`, with its functions, conventions and exceptions.

A directory may also have `.ebt` files, or be the daemon's socket.
"""

from __future__ import annotations

import contextlib
import os
from pathlib import Path

from ._errors import Error, MissingTableError, UnavailableError, missing_layer
from ._source import StrPath, is_socket
from ._stand_in import StandIn, away, files_in, open_sources
from ._tablebase import or_default
from ._types import Board, Layers

__all__ = ["TBPIECES", "MissingTableError", "Tablebase", "open_tablebase"]

# These work on the names of files, and are python-chess's own. Its module has to be imported now:
# the first import of it sets `chess.syzygy`, which later on would undo a swap.
with contextlib.suppress(ImportError):
    from chess.syzygy import (
        all_dependencies,
        calc_key,
        dependencies,
        is_tablename,
        normalize_tablename,
        tablenames,
    )

    __all__ += [
        "all_dependencies",
        "calc_key",
        "dependencies",
        "is_tablename",
        "normalize_tablename",
        "tablenames",
    ]

TBPIECES = 7


class Tablebase(StandIn):
    """Threads may share one. `max_fds` has no effect, since no file stays open."""

    def __init__(self, *, max_fds: int | None = 128, VariantBoard: type | None = None) -> None:
        super().__init__()
        self._is_for_chess = getattr(VariantBoard, "uci_variant", "chess") == "chess"

    def add_directory(
        self, directory: StrPath, *, load_wdl: bool = True, load_dtz: bool = True
    ) -> int:
        """Returns the number of table files in a folder, or of tables behind a socket."""
        path, wanted = Path(directory), self._wanted(load_wdl, load_dtz)
        if not is_socket(path):
            return self._add_files(files_in(path), wanted)
        if not wanted:
            return 0
        self._add_socket(path, wanted)
        try:
            endings = open_sources(self._socket, []).endings()
        except UnavailableError:
            return 0
        return sum(bin(layers & wanted).count("1") for _, layers, _ in endings)

    def add_file(self, path: StrPath, *, load_wdl: bool = True, load_dtz: bool = True) -> int:
        """Returns 1 for a table file, and else 0."""
        return self._add_files([os.path.abspath(path)], self._wanted(load_wdl, load_dtz))

    def probe_wdl(self, board: Board) -> int:
        """2 win, 1 cursed win, 0 draw, -1 blessed loss or -2 loss, with the clock at 0."""
        try:
            wdl = (self._source.tables or self._source.open()).syzygy_wdl(board)
        except Error as error:
            raise self._as_python_chess(error) from None
        if away:
            self._note_answer()
        return wdl

    def probe_dtz(self, board: Board) -> int:
        """Signed plies to the next capture, pawn move or mate, perhaps one short. -1 if mated."""
        try:
            dtz = self._source.open().syzygy_dtz(board, self._loaded)
        except Error as error:
            raise self._as_python_chess(error) from None
        self._note_answer()
        if dtz is None:
            raise missing_layer("dtz")
        return dtz

    def get_wdl(self, board: Board, default: int | None = None) -> int | None:
        """`probe_wdl`, or `default` in place of a KeyError."""
        return or_default(self.probe_wdl, board, default)

    def get_dtz(self, board: Board, default: int | None = None) -> int | None:
        """`probe_dtz`, or `default` in place of a KeyError."""
        return or_default(self.probe_dtz, board, default)

    def _wanted(self, load_wdl: bool, load_dtz: bool) -> int:
        return self._is_for_chess * (Layers.WDL * bool(load_wdl) | Layers.DTZ * bool(load_dtz))


def open_tablebase(
    directory: StrPath,
    *,
    load_wdl: bool = True,
    load_dtz: bool = True,
    max_fds: int | None = 128,
    VariantBoard: type | None = None,
) -> Tablebase:
    tables = Tablebase(max_fds=max_fds, VariantBoard=VariantBoard)
    tables.add_directory(directory, load_wdl=load_wdl, load_dtz=load_dtz)
    return tables
