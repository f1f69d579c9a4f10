"""The fields of messages, as spec/protocol.md lays them out."""

from __future__ import annotations

import enum
import os
import struct
from numbers import Integral
from typing import Any

from ._errors import Error, IllegalPositionError, bad_reply, from_status
from ._types import Board, Ending, Layers, RankedMove, RoundedDtz, Value

U32_MAX = 0xFFFF_FFFF
_NO_SQUARE = 255
_HAS_ROUNDED_DTZ = 0x80
_CATEGORIES = {
    -2: "loss",
    -1: "blessed-loss",
    0: "draw",
    1: "cursed-win",
    2: "win",
}
_LAYER_NAMES = {0: "wdl", 1: "dtz", 2: "dtm"}
_FIRST_PROTOCOL_STATUS = 16
_PROMOTIONS = ["", "n", "b", "r", "q"]


class Kind(enum.IntEnum):
    HELLO = 1
    PROBE = 2
    MOVES = 3
    ENDINGS = 4
    STATUS = 6
    OPTIONS = 11


def pack_position(board: Board, *, with_clock: bool = True) -> bytes | Error:
    """The error is for a field that no position can have."""
    variant = getattr(board, "uci_variant", "chess")
    if variant != "chess":
        message = f"the tables are for chess, not {variant}"
        raise IllegalPositionError("illegal-position", message)
    if not hasattr(board, "occupied_co"):
        raise TypeError(f"expected a chess.Board, not {type(board).__name__}")
    clock = board.halfmove_clock if with_clock else 0
    if not isinstance(clock, Integral) or int(clock) < 0:
        message = f"the halfmove clock is {clock!r}, not a count of plies"
        return IllegalPositionError("illegal-position", message)
    white, black = board.occupied_co[True], board.occupied_co[False]
    try:
        return struct.pack(
            "<8QBB?xI",
            *(white, black, board.pawns, board.knights),
            *(board.bishops, board.rooks, board.queens, board.kings),
            not board.turn,
            _NO_SQUARE if board.ep_square is None else board.ep_square,
            board.clean_castling_rights(),
            min(int(clock), U32_MAX),
        )
    except struct.error:
        message = "a piece or the en passant square is off the board"
        return IllegalPositionError("illegal-position", message)


def _square_name(square: int) -> str:
    return f"{'abcdefgh'[square % 8]}{square // 8 + 1}"


class Reader:
    """Takes fields off the front of a reply's body."""

    def __init__(self, body: bytes, *, has_error_fields: bool) -> None:
        self.body = body
        self._has_error_fields = has_error_fields
        self._offset = 0

    def fields(self, layout: str) -> tuple[Any, ...]:
        try:
            values = struct.unpack_from("<" + layout, self.body, self._offset)
        except struct.error:
            raise bad_reply("is cut short") from None
        self._offset += struct.calcsize("<" + layout)
        return values

    def number(self, layout: str) -> int:
        return int(self.fields(layout)[0])

    def _counted_bytes(self) -> bytes:
        return bytes(self.fields(f"{self.number('H')}s")[0])

    def text(self) -> str:
        return self._counted_bytes().decode(errors="replace")

    def _error(self, status: int) -> Error:
        if not self._has_error_fields:
            return from_status(status, self.text())
        message, advice, ending = self.text(), self.text(), self.text()
        layer, _reason = self.fields("BB")
        error = from_status(status, f"{message}: {advice}" if advice else message)
        error.advice, error.ending = advice or None, ending or None
        error.layer = _LAYER_NAMES.get(layer)
        error.path = os.fsdecode(self._counted_bytes()) or None
        return error

    def refusal(self, status: int) -> Error:
        """The whole body of a reply with this status."""
        if self._has_error_fields and status < _FIRST_PROTOCOL_STATUS:
            return self._error(status)
        return from_status(status, self.body.decode(errors="replace"))

    def value(self) -> Value:
        wdl, category, present, dtz, dtm = self.fields("bbBii")
        return Value(
            wdl,
            dtz if present & Layers.DTZ.value else None,
            dtm if present & Layers.DTM.value else None,
            _CATEGORIES.get(category),
            RoundedDtz(dtz) if present & _HAS_ROUNDED_DTZ else None,
        )

    def answer(self) -> Value | Error:
        status = self.number("B")
        return self._error(status) if status else self.value()

    def move(self) -> RankedMove:
        origin, target, promotion, flags = self.fields("4B")
        if max(origin, target) > 63 or promotion >= len(_PROMOTIONS):
            raise bad_reply("holds a move that does not exist")
        uci = _square_name(origin) + _square_name(target) + _PROMOTIONS[promotion]
        return RankedMove(uci, self.value(), bool(flags & 1), bool(flags & 2))

    def ending(self) -> Ending:
        name, (layers, size) = self.text(), self.fields("BQ")
        return Ending(name, Layers(layers & Layers.ALL), size)
