"""Why a position got no answer."""

from __future__ import annotations


class Error(Exception):
    """`code` is a name such as "missing-table". `message` is for people, and ends with any advice.

    Where the daemon knows them, `ending` (such as "KRvK"), `layer` ("wdl", "dtz" or "dtm") and
    `path` say which table is at fault, and `advice` what to do.
    """

    ending: str | None = None
    layer: str | None = None
    path: str | None = None
    advice: str | None = None

    def __init__(self, code: str, message: str) -> None:
        Exception.__init__(self, code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


class NotCoveredError(Error, KeyError):
    """The tables do not cover the position. A KeyError, as in python-chess."""


class MissingTableError(NotCoveredError):
    """A table or a layer that the answer needs is absent."""


class IllegalPositionError(Error, ValueError):
    """The board breaks a rule of chess."""


class CorruptTableError(Error):
    """A table that the answer needs is damaged."""


class UnavailableError(Error):
    """The daemon or its drive did not deliver in time. A later call may succeed."""


class ProtocolError(Error):
    """The two sides did not understand each other."""


_BY_STATUS: dict[int, tuple[type[Error], str]] = {
    2: (IllegalPositionError, "illegal-position"),
    3: (NotCoveredError, "castling-rights"),
    4: (NotCoveredError, "too-many-pieces"),
    5: (MissingTableError, "missing-table"),
    6: (CorruptTableError, "corrupt-table"),
    7: (UnavailableError, "storage-unavailable"),
    8: (UnavailableError, "not-yet"),
    16: (ProtocolError, "bad-request"),
    17: (ProtocolError, "unknown-kind"),
    18: (ProtocolError, "unsupported-version"),
    19: (ProtocolError, "too-large"),
    20: (UnavailableError, "busy"),
    21: (Error, "denied"),
}


def from_status(status: int, message: str) -> Error:
    kind, code = _BY_STATUS.get(status, (Error, f"status-{status}"))
    return kind(code, message)


def bad_reply(why: str) -> ProtocolError:
    return ProtocolError("bad-reply", f"the daemon's reply {why}")
