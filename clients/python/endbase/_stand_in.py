"""What the stand-ins for python-chess's tablebases share: its paths and its exceptions."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable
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
from ._tablebase import Tablebase
from ._types import Board, Layers, Value
from ._wire import pack_position

_Self = TypeVar("_Self", bound="StandIn")
_LOGGER = logging.getLogger("endbase")
_TIMEOUT_SECONDS = 5.0
# The sockets whose absence has been logged. Bots open their tables anew for each move.
_away: set[str | None] = set()


class DamagedFileError(CorruptTableError, OSError):
    """An OSError, as in python-chess."""


def is_socket(path: Path) -> bool:
    """A daemon that is not running has no socket, so then the name decides."""
    return path.is_socket() or (path.suffix == ".sock" and not path.exists())


class StandIn:
    def __init__(self) -> None:
        # By socket. None is the default daemon, which answers for every folder.
        self._daemons: dict[str | None, Tablebase] = {}

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        while self._daemons:
            self._daemons.popitem()[1].close()

    def _add(self, path: Path) -> Tablebase:
        socket = os.path.abspath(path) if is_socket(path) else None
        return self._daemons.setdefault(socket, Tablebase(socket, timeout=_TIMEOUT_SECONDS))

    def _probe(self, board: Board, layers: Layers, pick: Callable[[Value], int | None]) -> int:
        """Callers of python-chess expect a KeyError wherever there is no answer."""
        if getattr(board, "castling_rights", 0):
            raise NotCoveredError("castling-rights", "no table covers castling rights")
        failure: Error = MissingTableError("missing-table", "no directory has been added")
        for socket, daemon in list(self._daemons.items()):
            try:
                picked = pick(_value(daemon, board, layers))
            except IllegalPositionError as error:
                raise NotCoveredError(error.code, error.message) from None
            except CorruptTableError as error:
                raise DamagedFileError(error.code, error.message) from None
            except UnavailableError as error:
                _note_absence(socket, error)
                failure = MissingTableError(error.code, error.message)
            except NotCoveredError as error:
                failure = error
            else:
                _note_absence(socket, None)
                if picked is not None:
                    return picked
                message = f"the tables lack the {layers.name} layer for this position"
                failure = MissingTableError("missing-table", message)
        raise failure


def _value(daemon: Tablebase, board: Board, layers: Layers) -> Value:
    (answer,) = daemon._probe_packed(iter([pack_position(board, with_clock=False)]), layers)
    if isinstance(answer, Error):
        raise answer
    return answer


def _note_absence(socket: str | None, error: Error | None) -> None:
    if error and socket not in _away:
        _away.add(socket)
        _LOGGER.warning("the tables are away: %s. `endbase serve --dir FOLDER` serves them", error)
    elif not error and socket in _away:
        _away.discard(socket)
        _LOGGER.warning("the tables are back")
