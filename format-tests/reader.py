#!/usr/bin/env python3
"""A second reader of Endbase tables, written from spec/format.md and spec/codecs.md alone.

Usage: reader.py DIR

Reads one FEN from each line of standard input, and writes one JSON object for each. It shares no
code with the library, so where the two agree, the specification says enough. Comments such as R5
and K2 name its rules. Needs Python 3.11 and `pip install chess`.
"""

import json
import re
import struct
import sys
import zlib
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache, partial
from itertools import groupby
from math import comb
from operator import add, mul
from pathlib import Path

import chess
from chess import square_file as file
from chess import square_rank as rank

WDL, DTZ, DTM = 0, 1, 2
CATEGORIES = {2: "win", 1: "cursed-win", 0: "draw", -1: "blessed-loss", -2: "loss"}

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


# format.md: The file

MAGIC = b"\x89EBT\r\n\x1a\n"
PAGE, PAYLOAD = 4096, 4092
HEADER = struct.Struct("<8sHH4xQQ16s")
SECTION = struct.Struct("<HHBBH8sQQQQ")
LAYERS_SERVED = {0: (WDL, DTZ, DTM), 1: (WDL, DTZ, DTM), 2: (WDL,), 3: (DTZ, DTM)}
LAYERS_SERVED |= {4: (DTZ, DTM), 5: (DTM,)}
LAYERS_SERVED |= {6: (WDL,)}


def strength(side: str) -> list[int]:
    return [len(side)] + [side.count(letter) for letter in "QRBN"]


def is_ending(name: str) -> bool:
    sides = re.fullmatch("(KQ*R*B*N*P*)v(KQ*R*B*N*P*)", name)
    if sides is None:
        return False
    return 3 <= len(name) - 1 <= 7 and strength(sides[1]) >= strength(sides[2])


def text(padded: bytes) -> str:
    # A zero byte within the text stays, so that R4 and R9 refuse it.
    return padded.rstrip(b"\0").decode("latin-1")


class Table:
    """One file. Opening it reads page 0 alone."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.page = lru_cache(64)(self.read_page)
        with path.open("rb") as source:
            first = source.read(PAGE)
        require(len(first) == PAGE and first.startswith(MAGIC), "R1")
        _, version, self.section_count, self.content_id, self.page_count, name = HEADER.unpack_from(
            first
        )
        require(self.is_intact(0, first), "R2")
        require(version == 1, "R3")
        self.ending = text(name)
        require(is_ending(self.ending), "R4")

    def is_intact(self, number: int, page: bytes) -> bool:
        checksum = zlib.crc32(struct.pack("<QQ", self.content_id, PAGE * number) + page[:PAYLOAD])
        return page[PAYLOAD:] == struct.pack("<I", checksum)

    def read_page(self, number: int) -> bytes:
        with self.path.open("rb") as source:
            source.seek(PAGE * number)
            page = source.read(PAGE)
        require(self.is_intact(number, page), "R16")
        return page[:PAYLOAD]

    def extent(self, offset: int, length: int) -> bytes:
        if length == 0:
            return b""
        pages = range(offset // PAYLOAD, (offset + length - 1) // PAYLOAD + 1)
        return b"".join(map(self.page, pages))[offset % PAYLOAD :][:length]

    def layers(self) -> dict[int, dict[int, "Stream"]]:
        """The streams of each layer that the file supplies, by side."""
        count = self.page_count
        require(self.path.stat().st_size == PAGE * count and count <= 2**48, "R5")
        require(self.section_count <= 84, "R6")
        white, black = self.ending.split("v")
        sides = 1 if white == black else 2
        layers: dict[int, dict[int, Stream]] = {}
        statistics: set[int] = set()
        skipped_wdl = False
        entries = self.extent(HEADER.size, SECTION.size * self.section_count)
        for kind, flags, layer, side, codec, letters, *place in SECTION.iter_unpack(entries):
            offset, length, first_page, own_pages = place
            require(offset + length <= PAYLOAD * count and first_page + own_pages <= count, "R7")
            if kind == 1 and layer <= DTM and codec in LAYERS_SERVED:
                order = text(letters)
                require(is_order(order, white + black.lower()), "R9")
                require(side < sides, "R10")
                require(side not in layers.setdefault(layer, {}), "R11")
                require(8 * own_pages <= length <= 2**30, "R12")
                require(layer in LAYERS_SERVED[codec], "R13")
                layers[layer][side] = Stream(self, side, codec, order, *place)
            elif kind == 2 and layer in (DTZ, DTM):
                require(layer not in statistics, "R11")
                require(length <= 2**21, "R14")
                statistics.add(layer)
            else:
                require(flags % 2 == 0, "R8")
                skipped_wdl |= kind == 1 and layer == WDL
        if WDL in layers and len(layers[WDL]) < sides:
            require(skipped_wdl, "R15")
            del layers[WDL]  # A8
        return layers


@dataclass(eq=False)
class Stream:
    table: Table
    side: int
    codec: int
    order: str
    extent_offset: int
    extent_length: int
    first_page: int
    own_pages: int
    # The sign of WDL for a placement, which the tablebase knows.
    sign_at: Callable[[list[int]], int] = field(init=False)

    @cached_property
    def model(self) -> bytes:
        return self.table.extent(self.extent_offset, self.extent_length - 8 * self.own_pages)

    @cached_property
    def first_cell(self) -> tuple[int, ...]:
        length = 8 * self.own_pages
        index = self.table.extent(self.extent_offset + self.extent_length - length, length)
        return struct.unpack(f"<{self.own_pages}Q", index)

    @cached_property
    def decoder(self) -> Decoder:
        codecs = constant_codec, lz4_codec, outcome_codec, context_codec, guided_codec, guided_codec
        return (*codecs, regional_codec)[self.codec](self)

    def find_page(self, cell: int) -> int:
        """The cell's page, counted from the stream's first."""
        page = bisect_right(self.first_cell, cell) - 1
        require(page >= 0, "R17")
        return page

    def payload(self, page: int) -> bytes:
        return self.table.page(self.first_page + page)


# format.md: From position to cell

PAIR_BASE = [0, 36, 100, 136, 200, 264, 300, 364, 428, 492]


def runs(letters: str) -> list[str]:
    return ["".join(run) for _, run in groupby(letters)]


def leading_pieces(order: str) -> int:
    return 0 if "P" in order.upper() else 1 if len(order) == 3 else 2


def is_order(order: str, pieces: str) -> bool:
    return (
        sorted(order) == sorted(pieces)
        and len(runs(order)) == len(set(order))
        and "P" not in order.upper().lstrip("P")
        and all(order.count(letter) == 1 for letter in order[: leading_pieces(order)])
    )


def triangle(s: int) -> int:
    return file(s) * (file(s) + 1) // 2 + rank(s)


def pawn_number(s: int) -> int:
    return 12 * min(file(s), 7 - file(s)) + 2 * (rank(s) - 1) + (file(s) < 4)


def placement(order: str, s: list[int]) -> list[int]:
    if order[0] in "Pp":
        if max(map(pawn_number, s[: order.count(order[0])])) % 2 == 0:
            s = [x ^ 7 for x in s]
    else:
        if file(s[0]) > 3:
            s = [x ^ 7 for x in s]
        if rank(s[0]) > 3:
            s = [x ^ 56 for x in s]
        decider = s[1] if len(s) > 3 and rank(s[0]) == file(s[0]) else s[0]
        if rank(decider) > file(decider):
            s = [8 * file(x) + rank(x) for x in s]
    placed: list[int] = []
    for run in runs(order):
        squares = s[len(placed) :][: len(run)]
        placed += sorted(squares, key=pawn_number) if run[0] in "Pp" else sorted(squares)
    return placed


def set_rank(m: list[int]) -> int:
    return sum(comb(x, i + 1) for i, x in enumerate(m))


def lead_base(k: int, h: int) -> int:
    return sum(comb(2 * j + 1, k - 1) for j in range(h))


def cell_of(order: str, s: list[int]) -> int:
    # The first group's radix only ever multiplies 0, so it does not appear.
    at = leading_pieces(order)
    if at == 0:
        at = order.count(order[0])
        m = [pawn_number(x) for x in s[:at]]
        block = lead_base(at, m[-1] // 2) + set_rank(m[:-1])
    elif at == 1:
        block = triangle(s[0])
    else:
        block = PAIR_BASE[triangle(s[0])] + (triangle(s[1]) if rank(s[0]) == file(s[0]) else s[1])
    for run in runs(order[at:-2]):
        m = s[at : at + len(run)]
        if run[0] in "Pp":
            block = block * comb(48, len(m)) + set_rank([pawn_number(x) for x in m])
        else:
            block = block * comb(64, len(m)) + set_rank(m)
        at += len(m)
    return 4096 * block + 64 * s[-2] + s[-1]


def set_of_rank(digit: int, k: int) -> list[int]:
    members: list[int] = []
    for i in range(k, 0, -1):
        members.insert(0, max(x for x in range(64) if comb(x, i) <= digit))
        digit -= comb(members[0], i)
    return members


def outer_squares(order: str, block: int) -> list[int]:
    pawns = {pawn_number(x): x for x in range(8, 56)}
    below = {triangle(x): x for x in range(64) if rank(x) <= file(x)}
    lead = leading_pieces(order) or order.count(order[0])
    squares: list[int] = []
    for group in reversed(runs(order[lead:-2])):
        block, digit = divmod(block, comb(48 if group[0] in "Pp" else 64, len(group)))
        squares[:0] = (pawns[x] if group[0] in "Pp" else x for x in set_of_rank(digit, len(group)))
    if leading_pieces(order) == 0:
        h = max(h for h in range(24) if lead_base(lead, h) <= block)
        numbers = [*set_of_rank(block - lead_base(lead, h), lead - 1), 2 * h + 1]
        return [pawns[x] for x in numbers] + squares
    if lead == 1:
        return [below[block]]
    first = bisect_right(PAIR_BASE, block) - 1
    second = block - PAIR_BASE[first]
    return [below[first], second if below[first] % 9 else below[second], *squares]


def live_cells(stream: Stream, outer: Sequence[int], a: int) -> Iterator[tuple[int, bool]]:
    """The live columns of line `a` of a block, and whether the side to move is in check there."""
    order = stream.order
    if a in outer or (order[-2] == order[-3] and a < outer[-1]):
        return
    *pieces, last = map(chess.Piece.from_symbol, order)
    board = chess.Board(None)
    board.turn = stream.side == 0
    board.set_piece_map(dict(zip([*outer, a], pieces, strict=True)))
    for b in range(a + 1 if order[-1] == order[-2] else 0, 64):
        if b != a and b not in outer:
            board.set_piece_at(b, last)
            if not board.was_into_check():
                yield b, board.is_check()
            board.remove_piece_at(b)


# codecs.md: Constant, Records, LZ4


def constant_codec(stream: Stream) -> Decoder:
    require(len(stream.model) == 2, "K1")
    return lambda cell, s: u16(stream.model, 0)


def varint(data: bytes, at: int) -> tuple[int, int]:
    number = 0
    for i, byte in enumerate(data[at : at + 9]):
        number += byte % 128 << 7 * i
        if byte < 128:
            return number, at + i + 1
    raise Refusal("K2")


def record(stream: Stream, block: int) -> bytes:
    page = stream.find_page(4096 * block)
    data = stream.payload(page)
    length, at = 0, 2 + u16(data, 0)
    for _ in range(block - stream.first_cell[page] // 4096 + 1):
        length, at = varint(data, at + length)
    require(length <= 16383, "K3")
    found = data[at : at + length]
    while len(found) < length:
        page += 1
        require(page < stream.own_pages, "K4")
        data, carry = stream.payload(page), min(length - len(found), PAYLOAD - 2)
        require(u16(data, 0) == carry, "K5")
        found += data[2 : 2 + carry]
    return found


def expand(packed: bytes) -> bytes:
    # Not the lz4 package: that enforces limits on a block's end which the specification waives.
    out, at = bytearray(), 0

    def take(length: int) -> bytes:
        nonlocal at
        at += length
        require(at <= len(packed), "K6")
        return packed[at - length : at]

    def count(short: int) -> int:
        total, more = short, short == 15
        while more:
            byte = take(1)[0]
            total, more = total + byte, byte == 255
        return total

    while True:
        token = take(1)[0]
        out += take(count(token // 16))
        if at == len(packed):
            require(len(out) in (4096, 8192), "K6")
            return bytes(out)
        distance, length = u16(take(2), 0), count(token % 16) + 4
        require(1 <= distance <= len(out) and len(out) + length <= 8192, "K6")
        out += (out[-distance:][:length] * (length // distance + 1))[:length]  # It may overlap.


@lru_cache(8192)
def lz4_block(stream: Stream, block: int) -> bytes:
    found = record(stream, block)
    return expand(found) if len(found) > 2 else found


def lz4_codec(stream: Stream) -> Decoder:
    def number(cell: int, s: list[int]) -> int:
        data = lz4_block(stream, cell // 4096)
        return int.from_bytes(data[cell % 4096 :: 4096] if len(data) > 2 else data, "little")

    return number


# codecs.md: Networks


def offset(s: int, t: int) -> int:
    return 15 * (s // 8 - t // 8 + 7) + s % 8 - t % 8 + 7


def rows_before(i: int) -> int:
    return 64 * i + 225 * (i * (i - 1) // 2)


def lanes(numbers: Iterable[int], bits: int) -> int:
    """Numbers side by side in one integer: one addition adds them all, far faster than a loop."""
    return sum(x << bits * i for i, x in enumerate(numbers))


class Network:
    def __init__(self, model: bytes, n: int) -> None:
        require(len(model) >= 16, "K8")
        width, self.position_stride, self.context_stride = model[:3]
        require(width in (32, 64, 128), "K7")
        self.context_rows = u16(model, 4)
        self.context_start = rows_before(n) * self.position_stride
        rows_at = 320 + 16 * width
        self.size = rows_at + self.context_start + self.context_rows * self.context_stride + width
        require(len(model) >= self.size, "K8")

        self.output_biases = struct.unpack_from("<8h", model, 16)
        self.hidden_biases = struct.unpack_from("<16h", model, 32)
        weights = struct.unpack_from("<128h", model, 64)
        self.output_weights = [
            [weights[16 * (h // 2) + 2 * o + h % 2] for h in range(16)] for o in range(8)
        ]
        # Lanes cannot be negative, so these too are 128 too high, until `scores` takes that off.
        weights = struct.unpack_from(f"{16 * width}b", model, 320)
        self.hidden_weights = [
            lanes((weights[64 * (u // 4) + 4 * h + u % 4] + 128 for h in range(16)), 32)
            for u in range(width)
        ]
        self.unit_lanes = struct.Struct(f"<{width}H")
        self.row: Callable[[int], int] = cache(
            lambda start: lanes(model[rows_at + start : rows_at + start + width], 16)
        )

    def position_rows(self, s: Sequence[int]) -> list[int]:
        rows = []
        for i, square in enumerate(s):
            first = rows_before(i)
            rows.append(first + square)
            rows += [first + 64 + 225 * j + offset(square, s[j]) for j in range(i)]
        return [self.row(row * self.position_stride) for row in rows]

    def scores(self, position_rows: list[int], context: list[int]) -> list[int]:
        start, stride = self.context_start, self.context_stride
        rows = position_rows + [self.row(start + c * stride) for c in context]
        totals = self.unit_lanes.unpack(sum(rows).to_bytes(self.unit_lanes.size, "little"))
        zero = 128 * len(rows)
        units = [0 if t < zero else 127 if t > zero + 255 else (t - zero) >> 1 for t in totals]

        packed: int = sum(map(mul, units, self.hidden_weights))
        totals = struct.unpack("<16I", packed.to_bytes(64, "little"))
        zero = 128 * sum(units)
        raw = [((t - zero) >> 5) + bias for t, bias in zip(totals, self.hidden_biases, strict=True)]
        hidden = [0 if x < 0 else 2047 if x > 2047 else x for x in raw]

        outputs = zip(self.output_weights, self.output_biases, strict=True)
        return [(sum(map(mul, hidden, weights)) >> 10) + bias for weights, bias in outputs]


# codecs.md: Outcome


def fold(a: int, b: int) -> int:
    high, low = divmod(a * b, 2**64)
    return high ^ low


def word(ribbon: bytes, seed: int, cell: int) -> int:
    mask = fold((256 * cell + seed) ^ 0x243F6A8885A308D3, 0x9E3779B97F4A7C15)
    key = fold(mask, 0x6A09E667F3BCC909) + 2**64 * fold(mask, 0xBB67AE8584CAA73B)
    start = (fold(mask, 0xB7E151628AED2A6B) // 2**32) * (len(ribbon) - 23) // 2**32
    window = int.from_bytes(ribbon[start : start + 24], "little")
    product = 0
    for k in range(128):
        if (key >> k) % 2 == 1:
            product ^= window << k
    return mask ^ ((product >> 128) % 2**64)


def outcome_codec(stream: Stream) -> Decoder:
    net = Network(stream.model, len(stream.order))
    entries = stream.model[net.size :]
    require(net.context_rows == 1 and len(entries) == 4 * stream.own_pages, "K9")
    return ranked_by(net, entries, stream)


def ranked_by(net: Network, entries: bytes, stream: Stream) -> Decoder:
    def number(cell: int, s: list[int]) -> int:
        page = stream.find_page(cell)
        split, filter_seed, correction_seed = struct.unpack_from("<HBB", entries, 4 * page)
        require(split <= 4044, "K10")
        data = stream.payload(page)
        filter_word = word(data[: split + 24], filter_seed, cell)
        correction_word = word(data[split + 24 :], correction_seed, cell)
        score = net.scores(net.position_rows(s), [0])
        choices = sorted(range(5), key=lambda v: (score[v], v), reverse=True)
        for place in range(4):
            margin = min((score[choices[place]] - score[choices[place + 1]]) // 64, 15)
            if filter_word % 2**margin != 0 or (correction_word >> place) % 2 == 0:
                return choices[place]
            filter_word >>= margin
        return choices[4]

    return number


# codecs.md: Regional


def regional_codec(stream: Stream) -> Decoder:
    require(stream.order[0] in "Pp", "K15")
    share, surplus = divmod(len(stream.model) - 4 * stream.own_pages, 24)
    require(share > 0 and surplus == 0, "K16")
    lead = stream.order.count(stream.order[0]) - 1

    @cache
    def decoder(region: int) -> Decoder:
        net = Network(stream.model[share * region :][:share], len(stream.order) - 1)
        require((net.context_rows, net.size) == (1, share), "K17")
        return ranked_by(net, stream.model[24 * share :], stream)

    def number(cell: int, s: list[int]) -> int:
        return decoder(6 * file(s[lead]) + rank(s[lead]) - 1)(cell, s[:lead] + s[lead + 1 :])

    return number


# codecs.md: Context

BLANK, VOID = 8192, 16384
NOWHERE = 64  # The matrix has a spare line and column of VOID, for neighbours that do not exist.


def stepped(square: int, files: int, ranks: int) -> int:
    f, r = file(square) + files, rank(square) + ranks
    return 8 * r + f if 0 <= f < 8 and 0 <= r < 8 else NOWHERE


class Axis:
    def __init__(self, data: bytes) -> None:
        self.near, self.far, self.void, self.fading = data[0], data[1], data[2], data[3] % 16
        steps = list(struct.iter_unpack("bb", data[4:-112]))
        self.stepped = [[stepped(square, *step) for step in steps] for square in range(64)]
        self.priors = [
            [data[offset(x, square) - 112] for x in range(square)] for square in range(64)
        ]

    def charge(self, penalties: list[int], others: list[int], symbol: int) -> list[int]:
        costs = {symbol: 0, symbol - 1: self.near, symbol + 1: self.near, VOID: self.void}
        pairs = zip(penalties, others, strict=True)
        return [p - (p >> self.fading) + costs.get(other, self.far) for p, other in pairs]

    def matches(
        self, square: int, penalties: list[int], others: list[int]
    ) -> tuple[list[int], int]:
        ranked = sorted(
            (min(penalties[x] + prior, 1022), -x)
            for x, prior in enumerate(self.priors[square])
            if others[x] != VOID
        )
        best = [-x for _, x in ranked[:4]] + [NOWHERE] * 4
        return best[:4], min(ranked[0][0] // 32, 15) if ranked else 15


def relation(other: int, guess: int, low: int, high: int) -> int:
    if other >= BLANK:
        return 11 if other == BLANK else 12
    apart = abs(other - guess)
    size = min(apart, 3) + (apart > 5) if low <= other <= high else 5
    return 2 * size - (other < guess)


def magnitude(room: int) -> int:
    return min(room.bit_length(), 7)


def chance(score: int) -> int:
    size = min(abs(score), 1023)
    odds = ((128 - size % 64) * 512) >> (size // 64)
    unlikely = (65536 * odds + 65535 + odds) // (65536 + odds)
    return unlikely if score < 0 else 65536 - unlikely


class Coder:
    def __init__(self, data: bytes) -> None:
        self.rest = iter(data[4:])
        self.code, self.range = int.from_bytes(data[:4].ljust(4, b"\0"), "big"), 2**32

    def yes(self, score: int) -> bool:
        bound = self.range * chance(score) // 65536
        answer = self.code < bound
        if answer:
            self.range = bound
        else:
            self.code, self.range = self.code - bound, self.range - bound
        while self.range < 2**24:
            self.code, self.range = 256 * self.code + next(self.rest, 0), 256 * self.range
        return answer


class ContextModel:
    first_symbol_row = 442

    def __init__(self, model: bytes, n: int) -> None:
        self.net = Network(model, n)
        count, rest = self.net.context_rows - 442, model[self.net.size :]
        require(1 <= count <= 4096 and len(rest) == 276 + 2 * count, "K11")
        self.line_axis, self.column_axis = Axis(rest[:138]), Axis(rest[138:276])
        self.values: tuple[int, ...] = struct.unpack(f"<{count}H", rest[276:])

    def decode(
        self, stream: Stream, data: bytes, outer: Sequence[int]
    ) -> Iterator[tuple[int, int]]:
        """The offset and number of each live cell of a block, in ascending order."""
        coder, line_axis, column_axis = Coder(data), self.line_axis, self.column_axis
        m = [[VOID] * 65 for _ in range(65)]
        column_penalties = [[0] * b for b in range(64)]  # Only lower squares can be matches.
        latest = VOID
        for a in range(64):
            line_penalties = [0] * a
            for b, in_check in live_cells(stream, outer, a):
                down, across = [line[b] for line in m[:a]], m[a][:b]
                lines, line_likeness = line_axis.matches(a, line_penalties, down)
                columns, column_likeness = column_axis.matches(b, column_penalties[b], across)
                places = [p for k in range(4) for p in ((a, columns[k]), (lines[k], b))]
                places += zip(line_axis.stepped[a], column_axis.stepped[b], strict=True)
                places += [(lines[k // 2], columns[k % 2]) for k in range(4)]
                near = [m[x][y] for x, y in places] + [latest]
                shared = [312 + 16 * in_check + line_likeness, 344 + column_likeness]

                m[a][b] = symbol = self.search(coder, [*outer, a, b], near, shared)

                line_penalties = line_axis.charge(line_penalties, down, symbol)
                column_penalties[b] = column_axis.charge(column_penalties[b], across, symbol)
                if symbol != BLANK:
                    latest = symbol
                yield 64 * a + b, 0 if symbol == BLANK else self.values[symbol]

    def bounds(self, s: list[int]) -> tuple[int, int]:
        return 0, len(self.values) - 1

    def search(self, coder: Coder, s: list[int], near: list[int], shared: list[int]) -> int:
        position_rows = self.net.position_rows(s)
        low, high = self.bounds(s)
        guesses, strides, rising = 0, 0, True
        while True:
            possible = [x for x in near if low <= x <= high]
            if possible:
                guess = possible[0]
            else:
                jump = min((1 << strides) // 2, (high - low) // 2)
                guess = low + jump if rising else high - jump
            if guesses == 0:
                stage, output = (0 if possible else 1), 1
            elif possible:
                stage, output = 2 * min(guesses, 3) + rising, 3
            else:
                stage, output = 8 + 2 * min(strides, 4) + rising, 5

            context = [13 * k + relation(x, guess, low, high) for k, x in enumerate(near)] + shared
            room = 8 * magnitude(guess - low) + magnitude(high - guess)
            context += [360 + stage, 378 + room, self.first_symbol_row + guess]
            score = self.net.scores(position_rows, context)

            if guesses == 0 and coder.yes(score[0]):
                return BLANK
            if low == high or coder.yes(score[output]):
                return guess
            rising = guess == low if guess in (low, high) else coder.yes(score[output + 1])
            low, high = (guess + 1, high) if rising else (low, guess - 1)
            if low == high:
                return low
            guesses += 1
            strides += not possible


@lru_cache(2048)
def context_block(
    stream: Stream, model: ContextModel, block: int, outer: tuple[int, ...]
) -> tuple[list[int], Iterator[tuple[int, int]]]:
    """A block's numbers so far, and its decoder: that is slow, so it runs only as far as asked."""
    found = record(stream, block)
    return [] if found else [0] * 4096, model.decode(stream, found, outer)


def context_codec(stream: Stream) -> Decoder:
    model = ContextModel(stream.model, len(stream.order))

    def number(cell: int, s: list[int]) -> int:
        numbers, rest = context_block(stream, model, cell // 4096, tuple(s[:-2]))
        while len(numbers) <= cell % 4096:
            at, value = next(rest)
            numbers += [0] * (at - len(numbers)) + [value]
        return numbers[cell % 4096]

    return number


# codecs.md: Guided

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
        checks = [dict(live_cells(stream, outer, a)) if is_sound else {} for a in range(64)]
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
            last = last if m[a][b] == BLANK else m[a][b]
        return m


def guided_codec(stream: Stream) -> Decoder:
    model = GuidedModel(stream)

    def number(cell: int, s: list[int]) -> int:
        found = model.symbols(cell // 4096)[s[-2]][s[-1]]
        return model.values[found] if found < BLANK else 0

    return number


# format.md: Answering a position


def oriented(p: chess.Board) -> tuple[str, chess.Board]:
    """The ending of a position, and the position with the colours that its table has."""
    white, black = (
        "".join(x * len(p.pieces("PNBRQK".index(x) + 1, colour)) for x in "KQRBNP")
        for colour in (chess.WHITE, chess.BLACK)
    )
    if strength(black) > strength(white) or (white == black and p.turn == chess.BLACK):
        return f"{black}v{white}", p.mirror()
    return f"{white}v{black}", p


def side_to_move(p: chess.Board) -> int:
    return 0 if p.turn == chess.WHITE else 1


def stored(stream: Stream, p: chess.Board) -> int:
    """The number in the cell of a position that is already oriented."""
    pieces = [chess.Piece.from_symbol(run[0]) for run in runs(stream.order)]
    s = placement(
        stream.order, [x for each in pieces for x in p.pieces(each.piece_type, each.color)]
    )
    return stream.decoder(cell_of(stream.order, s), s)


def after(p: chess.Board, moves: Iterable[chess.Move]) -> Iterator[tuple[chess.Board, bool]]:
    """The position that each move leads to, and whether the move zeroes."""
    for move in moves:
        q = p.copy(stack=False)
        q.push(move)
        yield q, p.is_zeroing(move)


class Tablebase:
    """The tables of a folder. None stands for an absent value."""

    def __init__(self, folder: Path) -> None:
        self.streams: dict[tuple[str, int], dict[int, Stream]] = {}
        self.refused: set[str] = set()
        for path in sorted(folder.iterdir()):
            if path.name.endswith(".ebt") and path.is_file():
                self.add(path)

    def add(self, path: Path) -> None:
        table = None
        try:
            table = Table(path)
            for layer, streams in table.layers().items():
                self.streams.setdefault((table.ending, layer), streams)
                for stream in streams.values():
                    stream.sign_at = partial(self.sign_at, stream)
        except Refusal as refusal:
            print(f"{path}: refused by rule {refusal.rule}", file=sys.stderr)
            if table is not None:  # Past R4, the header's ending can be trusted.
                self.refused.add(table.ending)

    def sign_at(self, stream: Stream, s: list[int]) -> int:
        return sign(self.wdl_without_right(board_of(stream, s)))

    def wdl_without_right(self, p: chess.Board) -> int:
        if p.occupied == p.kings:
            return 0
        ending, p = oriented(p)
        if (ending, WDL) not in self.streams:
            raise Failure("corrupt-table" if ending in self.refused else "missing-table")
        number = stored(self.streams[ending, WDL][side_to_move(p)], p)
        require(number <= 4, "R18")
        return number - 2

    def wdl(self, p: chess.Board) -> int:
        results = [-self.wdl_without_right(q) for q, _ in after(p, p.generate_legal_ep())]
        if not results or not all(map(p.is_en_passant, p.legal_moves)):
            results.append(self.wdl_without_right(p))
        return max(results)

    def distance(self, layer: int, p: chess.Board) -> int | None:
        w = self.wdl(p)
        if p.occupied == p.kings:
            return 0
        ending, p = oriented(p)
        streams = self.streams.get((ending, layer))
        if streams is None:
            return None
        if w == 0 or p.is_checkmate():
            return 0
        if layer == DTZ and w == 2 and self.wins_at_once(p):
            return 1
        is_stored = not p.has_legal_en_passant() and side_to_move(p) in streams
        codec = streams[side_to_move(p)].codec if is_stored else None
        plies = stored(streams[side_to_move(p)], p) if is_stored else 0
        is_blank = layer == DTM and codec in (4, 5) and plies == 0
        if codec == 5 and not is_blank:
            least = 4 * plies - 2 - (w > 0)
            is_least = self.mates_within(p, least)
            if is_least is None:
                return None
            plies = least if is_least else least + 2
        elif is_stored and not is_blank:
            if layer == DTM:
                plies = 2 * plies - (w > 0)
        else:
            sought = p.generate_legal_captures() if is_blank else p.legal_moves
            scores = [
                self.move_score(layer, q, zeroes)
                for q, zeroes in after(p, sought)
                if sign(self.wdl(q)) == -sign(w)
            ]
            require(scores != [], "R20")
            if None in scores:
                return None
            plies = abs(min(score for score in scores if score is not None))
        require(plies >= 1 and (layer == DTM or (plies > 100) == (abs(w) == 1)), "R19")
        return sign(w) * plies

    def mates_within(self, p: chess.Board, plies: int) -> bool | None:
        outcome, (name, p) = sign(self.wdl(p)), oriented(p)
        held = self.streams.get((name, DTM), {})
        own = None if p.has_legal_en_passant() else held.get(side_to_move(p))
        half = stored(own, p) if own and own.codec == 5 else 0
        if not held or p.is_checkmate() or (own and half == 0):
            exact = 0 if p.is_checkmate() else self.distance(DTM, p)
            return None if exact is None else abs(exact) <= plies
        if own and (shorter := 4 * half - 2 - (outcome > 0)) != plies:
            return shorter < plies
        onward = [q for q, _ in after(p, p.generate_legal_moves()) if outcome * self.wdl(q) < 0]
        require(len(onward) > 0, "R20")
        found = set()
        for q in onward:
            found.add(self.mates_within(q, plies - 1))
            if (outcome > 0) in found:
                return outcome > 0
        return None if None in found else outcome < 0

    def wins_at_once(self, p: chess.Board) -> bool:
        moves = after(p, p.legal_moves)
        return any(q.is_checkmate() or (zeroes and self.wdl(q) == -2) for q, zeroes in moves)

    def move_score(self, layer: int, q: chess.Board, zeroes: bool) -> int | None:
        if q.is_checkmate():
            return 1
        if layer == DTZ and zeroes:
            return {-2: 1, -1: 101, 1: -101, 2: -1}[self.wdl(q)]
        d = self.distance(layer, q)
        return None if d is None else -d - sign(d)


def category(p: chess.Board, w: int, dtz: int | None) -> str | None:
    clock = p.halfmove_clock
    if abs(w) < 2 or clock == 0 or p.is_checkmate():
        return CATEGORIES[w]
    if clock >= 100:
        return CATEGORIES[sign(w)]
    if dtz is None:
        return None
    return CATEGORIES[w if clock + abs(dtz) <= 100 else sign(w)]


# README.md: Testing an implementation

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
