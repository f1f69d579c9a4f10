"""Chess endgame values from folders of tables, from the Endbase daemon, or from both.

import chess, endbase

with endbase.open_tablebase("tables") as tables:
    tables.probe_dtm(chess.Board("K3r3/8/5k2/Q7/8/8/8/8 w"))  # 69

`endbase.syzygy` and `endbase.gaviota` stand in for python-chess's modules of those names.
"""

from ._errors import (
    CorruptTableError,
    Error,
    IllegalPositionError,
    MissingTableError,
    NotCoveredError,
    ProtocolError,
    UnavailableError,
)
from ._tablebase import Tablebase, open_tablebase
from ._types import Board, Ending, Layers, RankedMove, RoundedDtz, Value

__all__ = [
    "Board",
    "CorruptTableError",
    "Ending",
    "Error",
    "IllegalPositionError",
    "Layers",
    "MissingTableError",
    "NotCoveredError",
    "ProtocolError",
    "RankedMove",
    "RoundedDtz",
    "Tablebase",
    "UnavailableError",
    "Value",
    "open_tablebase",
]
