"""codecs.md: Standalone, its symbols and the questions that find one."""

from collections.abc import Callable
from dataclasses import dataclass

from second_reader.context import VOID

CAPTURE, DRAW = 16640, 16641
KINDS = {CAPTURE: 1, DRAW: 2, VOID: 3}
LINE, COLUMN, CALM, LENT = range(4)
IS_CAPTURE, IS_DRAW, PARITY, BASE, DIRECTION, STEP_DOWN, STEP_UP, WIDENING, NARROWING = range(7, 16)

# From a topic and its entries to the answer.
Ask = Callable[[int, list[int]], bool]


def is_distance(x: int) -> bool:
    return x < 16384


def kind_of(x: int) -> int:
    return KINDS.get(x, 0)


def gap(base: int, x: int, most: int) -> int:
    return max(-most, min(x - base, most)) + most + 1 if is_distance(max(base, x)) else 0


def standing(x: int, guess: int) -> int:
    if x in KINDS:
        return 10 + KINDS[x]
    size = min((x - guess).bit_length(), 5)
    return 5 + size if x > guess else 5 - size


@dataclass
class Inquiry:
    """The search for one cell's symbol."""

    ask: Ask
    near: list[int]
    facts: list[int]
    refused: list[int]

    def about(self, topic: int, guess: int, detail: int) -> bool:
        same, facts, sort = [x == guess for x in self.near], self.facts, kind_of(guess)
        mask = sum([1 << k for k in range(16) if same[k]])
        entries = [mask % 4096, facts[0] + 256 * (mask // 4096) + 4 * (mask % 64)]
        entries += [facts[1] + same[0] + 2 * same[3], facts[2] + same[1] + 2 * same[4]]
        entries += [facts[3] + 4 * sort, facts[4] + sort, guess, detail]
        entries += [256 * sort + 16 * k + standing(x, guess) for k, x in enumerate(self.near)]
        return self.ask(topic, entries)

    def holds(self, topic: int, guess: int, detail: int) -> bool:
        return guess not in self.refused and self.about(topic, guess, detail)

    def symbol(self) -> tuple[int, bool]:
        """And whether the cell's first question found it."""
        refused = self.refused
        for k, guess in enumerate(self.near):
            if k in (6, 7) or guess == VOID or guess in refused or len(refused) == 4:
                continue
            after = 48 * gap(refused[0], guess, 8) + 16 * kind_of(refused[0]) if refused else 0
            if self.about(LENT + len(refused), guess, after + k):
                return guess, not refused
            refused.append(guess)
        for topic, guess in (IS_CAPTURE, CAPTURE), (IS_DRAW, DRAW):
            if self.holds(topic, guess, len(refused)):
                return guess, False
        return self.distance(), False

    def distance(self) -> int:
        distances, tried = list(filter(is_distance, self.near)), len(self.refused)
        base = distances[0]
        if self.about(PARITY, base, base // 8192):
            base = next((x for x in distances if x // 8192 != base // 8192), base ^ 8192)
        if self.holds(BASE, base, tried):
            return base
        gaps = sum(gap(base, x, 3) << 3 * k for k, x in enumerate(self.refused[:3]))
        is_up = self.about(DIRECTION, base, gaps)

        def away(steps: int) -> int:
            return base - base % 8192 + (base + (steps if is_up else -steps)) % 8192

        def is_beyond(topic: int, bits: int) -> bool:
            return self.about(topic, away(fewest + 2**bits - 1), 2 * bits + is_up) == is_up

        for steps in range(1, 7):
            if self.holds(STEP_UP if is_up else STEP_DOWN, away(steps), 8 * steps + tried):
                return away(steps)
        fewest, bits = 7, 1
        while bits < 13 and is_beyond(WIDENING, bits):
            fewest, bits = fewest + 2**bits, bits + 1
        for bit in reversed(range(bits)):
            fewest += is_beyond(NARROWING, bit) << bit
        return away(fewest)
