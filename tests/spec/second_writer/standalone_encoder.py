"""A writer of codec 7. It runs the second reader's steps, and knows the answers."""

import random
from dataclasses import replace

from draft import Section, record_pages
from second_reader.context import chance
from second_reader.standalone import StandaloneBlock, StandaloneModel
from second_reader.standalone_questions import (
    CALM,
    COLUMN,
    DIRECTION,
    DRAW,
    LINE,
    NARROWING,
    PARITY,
    STEP_DOWN,
    STEP_UP,
    WIDENING,
)

# The symbols of a block's cells, by line and column. Any other live cell is a draw.
Picture = dict[tuple[int, int], int]
MOST_STEPS = 16388
# No chains, and even odds for every question.
FLAT_MODEL = b"\1" + bytes(224 + 256)


class Encoder:
    """The record of one block. By `dice`, some distances are reached the long way round."""

    def __init__(
        self, model: StandaloneModel, block: StandaloneBlock, picture: Picture, dice: random.Random
    ) -> None:
        self.model, self.block, self.picture, self.dice = model, block, picture, dice
        self.low, self.range, self.length = 0, 2**32, 4
        self.outline = [{cell[axis] for cell in picture} for axis in (LINE, COLUMN)]
        block.start(model, self.ask if picture else None)
        lines, columns = sorted(block.lines), sorted(block.columns)
        self.cells = [(a, b) for a in lines for b in columns if b in block.live[a]][::-1]
        block.line(63)

    def record(self) -> bytes:
        return self.low.to_bytes(self.length, "big") if self.picture else b""

    def ask(self, topic: int, entries: list[int]) -> bool:
        is_outline = topic in (LINE, COLUMN)
        answer = entries[1] in self.outline[topic] if is_outline else self.truth(topic, entries)
        bound = self.range * chance(self.model.score(topic, entries)) // 65536
        self.low, self.range = (
            (self.low, bound) if answer else (self.low + bound, self.range - bound)
        )
        while self.range < 2**24:
            self.low, self.range, self.length = 256 * self.low, 256 * self.range, self.length + 1
        return answer

    def truth(self, topic: int, entries: list[int]) -> bool:
        walk = self.block.walk
        while self.cells[-1][0] in walk.down[self.cells[-1][1]]:
            self.cells.pop()
        symbol = self.picture.get(self.cells[-1], DRAW)
        if topic == CALM:
            return symbol == walk.m[walk.line_lender][self.cells[-1][1]]
        guess, detail = entries[6:8]
        if topic == PARITY:
            return symbol // 8192 != guess // 8192
        if topic == DIRECTION:
            self.is_up = (symbol > guess) != (self.dice.random() < 0.03)
            self.steps = (symbol - guess if self.is_up else guess - symbol) % 8192
            if self.dice.random() < 0.03:
                self.steps = max(range(self.steps, MOST_STEPS + 1, 8192))
            self.fewest = 7
            return self.is_up
        if topic in (STEP_DOWN, STEP_UP):
            return self.steps == detail // 8
        if topic in (WIDENING, NARROWING):
            is_beyond = self.steps >= self.fewest + (1 << detail // 2)
            self.fewest += is_beyond << detail // 2
            return is_beyond == self.is_up
        return symbol == guess


def encoded(
    template: Section, pictures: dict[int, Picture], dice: random.Random
) -> tuple[Section, StandaloneBlock]:
    """The stream with these blocks, which leave no gap in a chain, and the last of them."""
    model, records = StandaloneModel(template.model), {}
    block: StandaloneBlock | None = None
    for number, picture in sorted(pictures.items()):
        before = block if number % model.length else None
        block = StandaloneBlock(template.order, template.side, number, before)
        records[number] = Encoder(model, block, picture, dice).record()
    assert block is not None
    return replace(template, pages=record_pages(records)), block
