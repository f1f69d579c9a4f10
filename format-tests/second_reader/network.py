"""codecs.md: Networks."""

import struct
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from operator import mul

from second_reader.common import require, u16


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
