"""Why a position got no answer."""

from __future__ import annotations


class Error(Exception):
    """`code` is a name such as "missing-table". `message` is for people, and ends with any advice.

    Where they are known, `ending` (such as "KRvK"), `layer` ("wdl", "dtz" or "dtm") and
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
    """The daemon or a drive did not deliver in time. A later call may succeed."""


class ProtocolError(Error):
    """What listens on the socket is not a daemon of this protocol."""


_BY_CODE: dict[str, type[Error]] = {
    "illegal-position": IllegalPositionError,
    "castling-rights": NotCoveredError,
    "too-many-pieces": NotCoveredError,
    "missing-table": MissingTableError,
    "corrupt-table": CorruptTableError,
    "storage-unavailable": UnavailableError,
    "not-yet": UnavailableError,
    "bad-reply": ProtocolError,
}


def from_fields(
    code: str,
    message: str,
    ending: str | None = None,
    layer: str | None = None,
    path: str | None = None,
    advice: str | None = None,
) -> Error:
    """The native module makes its exceptions here."""
    error = _BY_CODE.get(code, Error)(code, message)
    error.ending, error.layer, error.path, error.advice = ending, layer, path, advice
    return error


def missing_layer(layer: str) -> Error:
    message = f"the tables lack the {layer.upper()} layer for this position"
    return from_fields("missing-table", message, layer=layer)
