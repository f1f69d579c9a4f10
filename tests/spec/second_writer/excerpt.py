"""True values, and files with only the cells that some positions need."""

from collections import defaultdict
from collections.abc import Callable, Iterator

import chess
from draft import (
    Case,
    Draft,
    Section,
    constant,
    lz4_record,
    sides_of,
    usual_order,
    with_records,
)
from file_cases import Json
from reader import parse
from second_reader.answers import Tablebase, after, category, oriented, side_to_move
from second_reader.cells import cell_of, placement, runs
from second_reader.common import DTM, DTZ, WDL

# What the other cells of a block hold: a rare outcome, and a distance that no free cell means.
FILLER = {WDL: 1, DTZ: 77, DTM: 77}


def successors(p: chess.Board) -> Iterator[tuple[chess.Board, bool]]:
    return after(p, p.legal_moves)


def without_right(p: chess.Board) -> chess.Board:
    q = p.copy(stack=False)
    q.ep_square = None
    return q


def both_colours(fens: list[str]) -> list[chess.Board]:
    return [p for fen in fens for p in (chess.Board(fen), chess.Board(fen).mirror())]


def fen_of(p: chess.Board) -> str:
    return p.fen(en_passant="fen")


def cell(order: str, p: chess.Board) -> int:
    """Of a position that is already oriented."""
    pieces = [chess.Piece.from_symbol(run[0]) for run in runs(order)]
    squares = [x for piece in pieces for x in p.pieces(piece.piece_type, piece.color)]
    return cell_of(order, placement(order, squares))


class Truth(Tablebase):
    """Beyond its tables it knows mates in one, and positions with no move but captures."""

    def is_beyond(self, p: chess.Board) -> bool:
        return p.occupied != p.kings and (oriented(p)[0], WDL) not in self.streams

    def wdl(self, p: chess.Board) -> int:
        if not self.is_beyond(p):
            return super().wdl(p)
        if any(q.is_checkmate() for q, _ in successors(p)):
            return 2
        assert all(map(p.is_capture, p.legal_moves)), f"no table has {p.fen()}"
        return max((-self.wdl(q) for q, _ in successors(p)), default=-2 * p.is_check())

    def distance(self, layer: int, p: chess.Board) -> int | None:
        if not self.is_beyond(p):
            return super().distance(layer, p)
        w = self.wdl(p)
        keeping = [(q, zeroes) for q, zeroes in successors(p) if self.wdl(q) * w < 0]
        return min((self.move_score(layer, *move) or 0 for move in keeping), default=0)

    def number(self, layer: int, p: chess.Board) -> int | None:
        """What the cell of a position without a right holds, or None if it is free."""
        w = self.wdl(p)
        if layer == WDL:
            return w + 2
        plies = self.distance(layer, p) or 0
        if w == 0 or (layer, plies) == (DTZ, 1):
            return None
        return abs(plies) if layer == DTZ else (abs(plies) + 1) // 2

    def probe(self, p: chess.Board, rule: str) -> Json:
        fen, p = fen_of(p), parse(fen_of(p))
        w, dtz, dtm = self.wdl(p), self.distance(DTZ, p), self.distance(DTM, p)
        values = {"wdl": w, "dtz": dtz, "dtm": dtm, "category": category(p, w, dtz)}
        return {"fen": fen, **values, "rule": rule}


class Cells:
    """Some cells of some endings."""

    def __init__(self, filler: dict[int, int] = FILLER) -> None:
        self.filler = filler
        self.numbers: dict[tuple[str, int, int], dict[int, int]] = defaultdict(dict)

    def set(self, layer: int, p: chess.Board, number: int) -> None:
        ending, p = oriented(p)
        self.numbers[ending, layer, side_to_move(p)][cell(usual_order(ending), p)] = number

    def stream(self, ending: str, layer: int, side: int) -> Section:
        order = usual_order(ending)
        blocks: dict[int, list[int]] = defaultdict(lambda: [self.filler[layer]] * 4096)
        for at, number in self.numbers.get((ending, layer, side), {}).items():
            blocks[at // 4096][at % 4096] = number
        if not blocks:
            return constant(layer, side, order, self.filler[layer])
        records = {block: lz4_record(numbers) for block, numbers in blocks.items()}
        return with_records(layer, side, order, records)

    def drafts(self, distance_sides: Callable[[str], list[int]]) -> Iterator[Draft]:
        for ending in sorted({ending for ending, _, _ in self.numbers}):
            streams = [(WDL, side) for side in sides_of(ending)]
            streams += [(layer, side) for layer in (DTZ, DTM) for side in distance_sides(ending)]
            yield Draft(ending, [self.stream(ending, *stream) for stream in streams])


class Excerpt:
    """The true cells that answering some positions may read."""

    def __init__(self, truth: Truth, one_sided: dict[str, int]) -> None:
        """The endings in `one_sided` have their distances for that side alone."""
        self.truth, self.one_sided, self.cells = truth, one_sided, Cells()

    def distance_sides(self, ending: str) -> list[int]:
        return [self.one_sided[ending]] if ending in self.one_sided else sides_of(ending)

    def keep_cell(self, layer: int, p: chess.Board) -> None:
        p = without_right(p)
        if p.occupied != p.kings and (number := self.truth.number(layer, p)) is not None:
            self.cells.set(layer, p, number)

    def keep_wdl(self, p: chess.Board) -> None:
        self.keep_cell(WDL, p)
        for q, _ in after(p, p.generate_legal_ep()):
            self.keep_cell(WDL, q)

    def keep(self, layer: int, p: chess.Board) -> None:
        self.keep_wdl(p)
        if p.occupied == p.kings:
            return
        ending, as_stored = oriented(p)
        has_stream = side_to_move(as_stored) in self.distance_sides(ending)
        if has_stream:
            self.keep_cell(layer, p)
        for q, zeroes in successors(p):
            if zeroes and layer == DTZ:
                self.keep_wdl(q)
            elif not has_stream or p.has_legal_en_passant():
                self.keep(layer, q)

    def drafts(self, positions: list[chess.Board]) -> list[Draft]:
        for p in positions:
            for layer in DTZ, DTM:
                self.keep(layer, parse(fen_of(p)))
        return list(self.cells.drafts(self.distance_sides))

    def case(self, name: str, rule: str, about: str, fens: list[str]) -> Case:
        positions = both_colours(fens)
        case = Case(name, "excerpt", rule, about, [self.truth.probe(p, rule) for p in positions])
        for draft in self.drafts(positions):
            case.add(draft)
        return case
