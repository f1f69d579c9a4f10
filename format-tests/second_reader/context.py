"""codecs.md: Context."""

import struct
from collections.abc import Iterator, Sequence
from functools import lru_cache

from chess import square_file as file
from chess import square_rank as rank

from second_reader.cells import live_cells
from second_reader.common import Decoder, require
from second_reader.container import Stream
from second_reader.network import Network, offset
from second_reader.records import record

NIL, VOID = 8192, 16384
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
    if other >= NIL:
        return 11 if other == NIL else 12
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
        self, order: str, side: int, data: bytes, outer: Sequence[int]
    ) -> Iterator[tuple[int, int]]:
        """The offset and number of each live cell of a block, in ascending order."""
        coder, line_axis, column_axis = Coder(data), self.line_axis, self.column_axis
        m = [[VOID] * 65 for _ in range(65)]
        column_penalties = [[0] * b for b in range(64)]  # Only lower squares can be matches.
        latest = VOID
        for a in range(64):
            line_penalties = [0] * a
            for b, in_check in live_cells(order, side, outer, a):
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
                if symbol != NIL:
                    latest = symbol
                yield 64 * a + b, 0 if symbol == NIL else self.values[symbol]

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
                return NIL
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
    return [] if found else [0] * 4096, model.decode(stream.order, stream.side, found, outer)


def context_codec(stream: Stream) -> Decoder:
    model = ContextModel(stream.model, len(stream.order))

    def number(cell: int, s: list[int]) -> int:
        numbers, rest = context_block(stream, model, cell // 4096, tuple(s[:-2]))
        while len(numbers) <= cell % 4096:
            at, value = next(rest)
            numbers += [0] * (at - len(numbers)) + [value]
        return numbers[cell % 4096]

    return number
