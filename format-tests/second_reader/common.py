"""What all parts of the reader share."""

from collections.abc import Callable

WDL, DTZ, DTM = 0, 1, 2


# What a codec makes of a stream: from a cell and its placement to the cell's number.
Decoder = Callable[[int, list[int]], int]


class Failure(Exception):
    """A position has no answer. The argument is the error's name in the specification."""


class Refusal(Failure):
    """A file breaks a numbered rule."""

    def __init__(self, rule: str) -> None:
        super().__init__("corrupt-table")
        self.rule = rule


def require(holds: bool, rule: str) -> None:
    if not holds:
        raise Refusal(rule)


def sign(x: int) -> int:
    return (x > 0) - (x < 0)


def u16(data: bytes, at: int) -> int:
    return data[at] + 256 * data[at + 1]
