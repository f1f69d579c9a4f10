"""Tables that are opened on first use, and again in a child of `fork`."""

from __future__ import annotations

import os
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Union

from ._native import NativeTables

StrPath = Union[str, "os.PathLike[str]"]


def is_socket(path: Path) -> bool:
    """A daemon that is not running has no socket, so then the name decides."""
    return path.is_socket() or (path.suffix == ".sock" and not path.exists())


class Source:
    """It has no lock that a fork could leave held. Threads that race open the tables twice."""

    def __init__(self, opener: Callable[[], NativeTables]) -> None:
        self.tables: NativeTables | None = None
        self._opener = opener

    def open(self) -> NativeTables:
        if (tables := self.tables) is None:
            _OPENED[id(self)] = self
            tables = self.tables = self._opener()
        return tables

    def close(self) -> None:
        """Calls that are under way in other threads keep the tables until they end."""
        self.tables = None


_OPENED: weakref.WeakValueDictionary[int, Source] = weakref.WeakValueDictionary()


def _leave_the_parents_tables() -> None:
    """The child has their connections and their locks, but none of their threads."""
    for source in list(_OPENED.values()):
        source.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_the_parents_tables)
