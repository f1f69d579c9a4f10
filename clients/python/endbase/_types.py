"""What goes into a probe, and what comes out."""

from __future__ import annotations

import enum
from dataclasses import dataclass
from typing import Protocol


class _ByColor(Protocol):
    def __getitem__(self, white: bool, /) -> int: ...


class Board(Protocol):
    """The part of python-chess's Board that a probe reads."""

    pawns: int
    knights: int
    bishops: int
    rooks: int
    queens: int
    kings: int
    turn: bool
    ep_square: int | None
    halfmove_clock: int

    @property
    def occupied_co(self) -> _ByColor: ...

    def clean_castling_rights(self) -> int: ...


class Layers(enum.IntFlag):
    """Kinds of value. WDL is always read."""

    WDL = 1
    DTZ = 2
    DTM = 4
    ALL = 7


@dataclass(frozen=True)
class RoundedDtz:
    """A DTZ that a Syzygy file stores in moves. It is `shortest` or `longest`, in signed plies."""

    shortest: int
    """What Syzygy's own prober reports."""

    @property
    def longest(self) -> int:
        return self.shortest + (1 if self.shortest > 0 else -1)


@dataclass(frozen=True)
class Value:
    """From the side to move. None stands for what is absent or was not asked for."""

    wdl: int
    """With the clock at 0: 2 win, 1 cursed win, 0 draw, -1 blessed loss, -2 loss."""
    dtz: int | None
    """Signed plies to the next capture, pawn move or mate. Always exact."""
    dtm: int | None
    """Signed plies to mate, ignoring the fifty-move rule."""
    category: str | None
    """The outcome with the board's own clock, such as "cursed-win", unless rounding hides it."""
    rounded_dtz: RoundedDtz | None = None
    """Takes the place of `dtz` where the table has only a rounded distance."""


@dataclass(frozen=True)
class RankedMove:
    """`value` is from the mover's side, with the move counted: a mate has DTM 1."""

    uci: str
    value: Value
    zeroing: bool
    checkmate: bool


@dataclass(frozen=True)
class Ending:
    name: str
    layers: Layers
    bytes: int
