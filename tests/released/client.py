"""A program written against the first release's Python package. check.py says what it prints."""

import sys

import chess
import endbase

with endbase.open_tablebase(sys.argv[1], timeout=60) as tables:
    for line in sys.stdin:
        board = chess.Board(line)
        value, moves = tables.probe(board), tables.moves(board, endbase.Layers.DTZ)
        best = moves[0].uci if moves else None
        fields = [value.wdl, value.dtz, value.dtm, best, tables.probe_wdl(board)]
        print(*("-" if field is None else field for field in fields))
