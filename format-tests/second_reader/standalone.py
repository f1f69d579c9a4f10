"""codecs.md: Standalone, from a model and its records to the numbers of cells."""

import struct
from collections.abc import Iterator, Sequence
from functools import lru_cache

import chess

from second_reader.cells import live_cells, outer_squares
from second_reader.common import DTM, Decoder, require
from second_reader.container import Stream
from second_reader.context import VOID, Coder
from second_reader.network import offset
from second_reader.records import record
from second_reader.standalone_questions import COLUMN, DRAW, LINE, Ask, is_distance
from second_reader.standalone_walk import Walk


class StandaloneModel:
    def __init__(self, data: bytes) -> None:
        size = len(data) - 225
        require(size in [2**bits for bits in range(8, 17)], "K18")
        self.length = data[0]
        require(self.length in range(1, 9), "K19")
        self.priors = [
            [[table[offset(x, square)] for x in range(square)] for square in range(64)]
            for table in (data[1:113], data[113:225])
        ]
        self.weights: tuple[int, ...] = struct.unpack_from(f"{size}b", data, 225)
        self.starts = [[40503 * (9 * it + min(i, 8)) for i in range(24)] for it in range(16)]

    def score(self, topic: int, entries: list[int]) -> int:
        weights, size = self.weights, len(self.weights)
        places = zip(self.starts[topic], entries, strict=False)
        return 2 * sum([weights[(start + entry) % size] for start, entry in places])


def outline(ask: Ask, topic: int, live: set[int], earlier: set[int] | None) -> set[int]:
    taken: set[int] = set()
    for x in sorted(live):
        nearby = state = 2 if earlier is None else x in earlier
        for back in x - 1, x - 7, x - 8, x - 9:
            nearby = 3 * nearby + (back in taken if back in live else 2)
        groups = taken, live - taken, taken ^ (earlier or set())
        sizes = [sum(y < x for y in group).bit_length() for group in groups]
        if ask(topic, [nearby, x, 8 * sizes[0] + sizes[1], 3 * sizes[2] + state]):
            taken.add(x)
    return taken


def tactics_along(
    order: str, side: int, squares: Sequence[int], columns: list[int]
) -> Iterator[int]:
    """For the last piece on each of `columns`, and the others on `squares`."""
    *pieces, last = map(chess.Piece.from_symbol, order)
    p = chess.BaseBoard(None)
    p.set_piece_map(dict(zip(squares, pieces, strict=True)))
    watched = [(i, it.isupper()) for i, it in enumerate(order) if it not in "Kk"][:4]
    for b in columns:
        p.set_piece_at(b, last)
        s = [*squares, b]
        total = int(p.is_attacked_by(side == 1, s[order.index("Kk"[side])]))
        for k, (i, colour) in enumerate(watched):
            if p.is_attacked_by(not colour, s[i]):
                total += 3**k * (2 if p.is_attacked_by(colour, s[i]) else 4)
        p.remove_piece_at(b)
        yield total


class StandaloneBlock:
    """Decoding is slow, so it runs only as far as the line that is asked for."""

    def __init__(self, order: str, side: int, block: int, before: "StandaloneBlock | None") -> None:
        self.order, self.side, self.before = order, side, before
        self.outer = outer = outer_squares(order, block)
        is_apart = len(set(outer)) == len(outer)
        self.live = [
            [b for b, _ in live_cells(order, side, outer, a)] if is_apart else [] for a in range(64)
        ]
        self.lines: set[int] = set()
        self.columns: set[int] = set()
        self.done: list[list[int]] = []

    def start(self, model: StandaloneModel, ask: Ask | None) -> None:
        """Nothing is asked of an empty record."""
        if ask is not None:
            before, lines = self.before, {a for a in range(64) if self.live[a]}
            self.lines = outline(ask, LINE, lines, before.lines if before else None)
            columns = {b for line in self.live for b in line}
            self.columns = outline(ask, COLUMN, columns, before.columns if before else None)
            self.walk = Walk(ask, model.priors)

    def line(self, wanted: int) -> list[int]:
        for a in range(len(self.done), wanted + 1):
            symbols = [VOID] * 64
            for b in self.live[a]:
                symbols[b] = DRAW
            if a in self.lines:
                walked = [b for b in self.live[a] if b in self.columns]
                self.walk.start_line(a, self.before.line(a) if self.before else [VOID] * 64)
                tactics = tactics_along(self.order, self.side, [*self.outer, a], walked)
                for b, own in zip(walked, tactics, strict=True):
                    symbols[b] = self.walk.cell(a, b, own)
            self.done.append(symbols)
        return self.done[wanted]


def standalone_codec(stream: Stream) -> Decoder:
    model = StandaloneModel(stream.model)

    @lru_cache(256)
    def decoding(block: int) -> StandaloneBlock:
        before = decoding(block - 1) if block % model.length else None
        data, started = (
            record(stream, block),
            StandaloneBlock(stream.order, stream.side, block, before),
        )
        coder = Coder(data)
        started.start(model, (lambda *asked: coder.yes(model.score(*asked))) if data else None)
        return started

    def number(cell: int, s: list[int]) -> int:
        symbol = decoding(cell // 4096).line(s[-2])[s[-1]]
        count = 2 * (symbol % 8192) + symbol // 8192 if is_distance(symbol) else 0
        return (count + 1) // 2 if stream.layer == DTM else count

    return number
