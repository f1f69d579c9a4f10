"""What the stand-ins for python-chess's tablebases share: its paths and its exceptions."""

from __future__ import annotations

import functools
import logging
import math
import os
import re
import time
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from ._errors import (
    CorruptTableError,
    Error,
    IllegalPositionError,
    MissingTableError,
    NotCoveredError,
    UnavailableError,
)
from ._native import NativeTables
from ._source import Source
from ._types import Layers

_Self = TypeVar("_Self", bound="StandIn")
LOGGER = logging.getLogger("endbase")
_DAEMON_TIMEOUT_SECONDS = 5.0
# What is cached goes on answering, so an answer this soon after a failure shows no return.
_DOUBT_SECONDS = 10.0
_SYZYGY_NAME = re.compile(r"(?=.{4,8}$)K[QRBNP]*vK[QRBNP]*")
_SYZYGY_LAYERS = {".rtbw": Layers.WDL.value, ".rtbz": Layers.DTZ.value}
# The tables whose absence has been logged. Bots open theirs anew for each move.
away: set[str | None] = set()


class DamagedFileError(CorruptTableError, OSError):
    """An OSError, as in python-chess."""


def _layers_in(path: str) -> int:
    """What a file may hold, by its name. As in python-chess, "KRvK (1).rtbw" is no table."""
    stem, suffix = os.path.splitext(os.path.basename(path))
    if suffix == ".ebt" and not stem.startswith("."):
        return Layers.ALL.value
    return _SYZYGY_LAYERS.get(suffix, 0) if _SYZYGY_NAME.fullmatch(stem) else 0


def files_in(directory: Path) -> list[str]:
    """As in python-chess, subfolders do not count."""
    folder = os.path.abspath(directory)
    return [os.path.join(folder, name) for name in sorted(os.listdir(folder), reverse=True)]


def open_sources(socket: str | None, files: list[str]) -> NativeTables:
    # As in python-chess, the last file of an ending counts, and one that has gone harms no other.
    roots = list(filter(os.path.exists, reversed(files)))
    return NativeTables(socket, roots, _DAEMON_TIMEOUT_SECONDS if socket else None, True, "")


class StandIn:
    def __init__(self) -> None:
        self._failed_at = -math.inf
        self._forget()

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Forgets every directory."""
        self._forget()

    def _forget(self) -> None:
        self._socket: str | None = None
        self._files: list[str] = []
        # An `.ebt` file or a daemon has every layer, whichever was asked for.
        self._loaded = 0
        self._renew()

    def _renew(self) -> None:
        paths = (self._socket, self._files) if self._loaded & Layers.WDL else (None, [])
        self._source = Source(functools.partial(open_sources, *paths))

    def _add_files(self, paths: Iterable[str], wanted: int) -> int:
        """Returns how many of them are tables with a wanted layer."""
        files = [path for path in paths if _layers_in(path) & wanted and os.path.isfile(path)]
        if files:
            self._files += files
            self._loaded |= wanted
            self._renew()
        return len(files)

    def _add_socket(self, path: Path, wanted: int) -> None:
        socket = os.path.abspath(path)
        if self._socket not in (None, socket):
            raise ValueError(f"tables have one daemon, not those at {self._socket} and {socket}")
        self._socket = socket
        self._loaded |= wanted
        self._renew()

    def _as_python_chess(self, error: Error) -> Error:
        """Its callers expect a KeyError wherever there is no answer."""
        if isinstance(error, IllegalPositionError):
            like: Error = NotCoveredError(error.code, error.message)
        elif isinstance(error, CorruptTableError):
            like = DamagedFileError(error.code, error.message)
        elif isinstance(error, UnavailableError):
            self._failed_at = time.monotonic()
            if self._socket not in away:
                away.add(self._socket)
                LOGGER.warning("the tables are away: %s", error)
            like = MissingTableError(error.code, error.message)
        else:
            return error
        vars(like).update(vars(error))
        return like

    def _note_answer(self) -> None:
        if self._socket in away and time.monotonic() > self._failed_at + _DOUBT_SECONDS:
            away.discard(self._socket)
            LOGGER.warning("the tables are back")
