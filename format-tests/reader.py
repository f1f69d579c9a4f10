#!/usr/bin/env python3
"""A second reader of Endbase tables, written from spec/format.md and spec/codecs.md alone.

Usage: reader.py DIR

Reads one FEN from each line of standard input, and writes one JSON object for each. It shares no
code with the library, so where the two agree, the specification says enough. Comments such as R5
and K2 name its rules. Its parts are in second_reader/. Needs Python 3.11 and `pip install chess`.
"""

import json
import re
import sys
from pathlib import Path

import chess
from second_reader.answers import Tablebase, category
from second_reader.common import DTM, DTZ, Failure

# Stricter than `chess`, which fills in missing fields and knows the letters of variants.
FEN = re.compile(r"[1-8KQRBNPkqrbnp/]+ [wb] (-|[KQkq]+) (-|[a-h][36]) [0-9]+ [0-9]+")


def parse(line: str) -> chess.Board:
    fen = " ".join(line.split())
    if not FEN.fullmatch(fen):
        raise Failure("bad-fen")
    try:
        p = chess.Board(fen)
    except ValueError:
        raise Failure("bad-fen") from None
    kings = [len(p.pieces(chess.KING, colour)) for colour in chess.COLORS]
    if kings != [1, 1] or p.pawns & chess.BB_BACKRANKS or p.was_into_check():
        raise Failure("illegal-position")
    if p.clean_castling_rights():
        raise Failure("castling-rights")
    if p.occupied.bit_count() > 7:
        raise Failure("too-many-pieces")
    # `chess` takes the square on trust, even if no pawn can just have passed over it.
    if p.status() & chess.STATUS_INVALID_EP_SQUARE:
        p.ep_square = None
    return p


def answer(tablebase: Tablebase, line: str) -> dict[str, int | str | None]:
    try:
        p = parse(line)
        w, dtz, dtm = tablebase.wdl(p), tablebase.distance(DTZ, p), tablebase.distance(DTM, p)
    except Failure as failure:
        return {"error": str(failure)}
    return {"wdl": w, "dtz": dtz, "dtm": dtm, "category": category(p, w, dtz)}


def main() -> None:
    if len(sys.argv) != 2 or not Path(sys.argv[1]).is_dir():
        sys.exit("usage: reader.py DIR, a folder of .ebt files; FENs come on standard input")
    tablebase = Tablebase(Path(sys.argv[1]))
    for line in sys.stdin.buffer:
        print(json.dumps(answer(tablebase, line.decode("ascii", "replace"))), flush=True)


if __name__ == "__main__":
    main()
