"""codecs.md: Guided."""

import struct
from collections.abc import Sequence
from functools import lru_cache, partial
from operator import add

import chess

from second_reader.cells import live_cells, outer_squares
from second_reader.common import Decoder, require
from second_reader.container import Stream
from second_reader.context import NIL, VOID, Axis, Coder, ContextModel
from second_reader.network import Network
from second_reader.records import record

Matrix = list[list[int]]


def board_of(stream: Stream, s: Sequence[int]) -> chess.Board:
    p = chess.Board(None)
    p.turn = not stream.side
    p.set_piece_map({x: chess.Piece.from_symbol(it) for x, it in zip(s, stream.order, strict=True)})
    return p


def unlike(signs: dict[int, int], others: dict[int, int]) -> int:
    return sum(others.get(x, own) != own for x, own in signs.items())


def border(signs: dict[int, int], square: int) -> int:
    ring = chess.scan_forward(chess.BB_KING_ATTACKS[square])
    return min(unlike(dict.fromkeys(ring, signs[square]), signs), 3)


def contacts(stream: Stream, s: list[int]) -> int:
    p = board_of(stream, s)
    pieces = [(x, it.isupper()) for x, it in zip(s, stream.order, strict=True) if it not in "Kk"]
    return sum(
        (p.is_attacked_by(not colour, x) + 2 * p.is_attacked_by(colour, x)) * 4**k
        for k, (x, colour) in enumerate(pieces)
    )


def shifted(own: int, now: int, then: int) -> int:
    symbol = now + own - then
    return symbol if all(0 <= x < 4096 for x in (own, now, then, symbol)) else VOID


class GuidedModel(ContextModel):
    first_symbol_row = 554

    def __init__(self, stream: Stream) -> None:
        self.stream, self.net = stream, Network(stream.model, len(stream.order))
        symbols, tail = self.net.context_rows - 554, stream.model[self.net.size :]
        require(symbols <= 4096 and len(tail) == 268 + 2 * max(symbols, 0), "K12")
        self.chain, self.sign_charge, self.losses = struct.unpack_from("<BBH", tail)
        require(1 <= self.losses < symbols, "K13")
        require(1 <= self.chain <= 8, "K14")
        self.axes = Axis(tail[4:136]), Axis(tail[136:268])
        self.values = struct.unpack(f"<{symbols}H", tail[268:])
        self.symbols = lru_cache(256)(self.decode_block)

    def bounds(self, s: list[int]) -> tuple[int, int]:
        is_win = self.stream.sign_at(s) > 0
        return (self.losses, len(self.values) - 1) if is_win else (0, self.losses - 1)

    def decode_block(self, block: int) -> Matrix:
        stream, outer = self.stream, outer_squares(self.stream.order, block)
        m = [[VOID] * 65 for _ in range(65)]
        before = self.symbols(block - 1) if block % self.chain else [[VOID] * 65] * 65
        is_sound = len(set(outer)) == len(outer)
        live = partial(live_cells, stream.order, stream.side, outer)
        checks = [dict(live(a)) if is_sound else {} for a in range(64)]
        by_line = [{b: stream.sign_at([*outer, a, b]) for b in checks[a]} for a in range(64)]
        by_column = [{a: it[b] for a, it in enumerate(by_line) if b in it} for b in range(64)]
        charges = [
            [[self.sign_charge * unlike(it[y], it[x]) for x in range(y)] for y in range(64)]
            for it in (by_line, by_column)
        ]
        source, last = Coder(record(stream, block)), VOID
        penalties = [[[0] * x for x in range(64)] for _ in range(2)]
        decided = [(x, y) for x in range(64) for y, it in by_line[x].items() if it != 0]
        for a, b in decided:
            lenders = [row[b] for row in m[:a]], m[a][:b]
            sides = list(zip(self.axes, (a, b), penalties, charges, lenders, strict=True))
            (ups, up_likeness), (lefts, left_likeness) = (
                axis.matches(x, list(map(add, running[x], standing[x])), cells)
                for axis, x, running, standing, cells in sides
            )
            spots = [spot for k in range(4) for spot in ((a, lefts[k]), (ups[k], b))]
            spots += zip(self.axes[0].stepped[a], self.axes[1].stepped[b], strict=True)
            spots += [(x, y) for x in ups[:2] for y in lefts[:2]]
            around = [*(m[x][y] for x, y in spots), last, before[a][b]]
            around += [shifted(before[a][b], m[x][y], before[x][y]) for x, y in spots[:2]]
            touching = contacts(stream, [*outer, a, b])
            facts = [
                312 + 16 * checks[a][b] + up_likeness,
                344 + left_likeness,
                442 + touching % 64,
                506 + 16 * (by_line[a][b] > 0) + touching // 64,
                538 + 4 * border(by_column[b], a) + border(by_line[a], b),
            ]
            m[a][b] = self.search(source, [*outer, a, b], around, facts)
            for axis, x, running, _, cells in sides:
                running[x] = axis.charge(running[x], cells, m[a][b])
            last = last if m[a][b] == NIL else m[a][b]
        return m


def guided_codec(stream: Stream) -> Decoder:
    model = GuidedModel(stream)

    def number(cell: int, s: list[int]) -> int:
        found = model.symbols(cell // 4096)[s[-2]][s[-1]]
        return model.values[found] if found < NIL else 0

    return number
