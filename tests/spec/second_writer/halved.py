"""Cases for the search that codec 5 needs: small trees of moves with invented mates."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count, product
from random import Random
from types import SimpleNamespace
from typing import cast

import chess
from draft import (
    GUIDED,
    HALVED,
    LZ4,
    STANDALONE,
    Case,
    Draft,
    Section,
    record_pages,
    sides_of,
    usual_order,
)
from excerpt import Cells, cell, fen_of, successors
from guided import model
from invented import network
from second_reader.answers import after, oriented, side_to_move
from second_reader.common import DTM, WDL
from second_reader.container import Stream
from second_reader.context import NIL, Coder
from second_reader.guided import GuidedModel
from second_reader.standalone_questions import CAPTURE
from standalone_encoder import FLAT_MODEL, Picture, encoded


def make() -> Iterator[Case]:
    yield from (
        mates(),
        en_passant(),
        blanks(),
        cursed(),
        absent(),
        beside_others(),
        beside_standalone(),
    )


class Encoder(GuidedModel):
    """For a network whose scores are all 0. Each answer is then one bit, and "yes" is 0."""

    def __init__(self, stream: Stream, block: int, symbols: dict[int, int]) -> None:
        super().__init__(stream)
        self.wanted, self.bits = symbols, ""
        self.decode_block(block)

    def search(self, coder: Coder, s: list[int], near: list[int], shared: list[int]) -> int:
        """Tries ever longer lists of answers, until one leads to the cell's symbol."""
        wanted = self.wanted[64 * s[-2] + s[-1]]
        for bits in ("".join(it) for length in count(1) for it in product("01", repeat=length)):
            rest = iter(bits)
            script = SimpleNamespace(yes=lambda _, rest=rest: next(rest) == "0")
            try:
                if super().search(cast(Coder, script), s, near, shared) == wanted:
                    break
            except StopIteration:
                continue
        self.bits += bits
        return wanted

    def record(self) -> bytes:
        return bytes(int(self.bits[at:][:8].ljust(8, "0"), 2) for at in range(0, len(self.bits), 8))


class Forest:
    """Some positions with their mates. Every other position is drawn."""

    def __init__(self, name: str, about: str, codecs: dict[str, list[int | None]]) -> None:
        """`codecs` has the codec of DTM for each side of an ending, if that has a stream."""
        self.case, self.codecs = Case(name, "invented", "A1", about), codecs
        self.cells = Cells({WDL: 2, DTM: 77})

    def codec(self, ending: str, side: int) -> int | None:
        return self.codecs.get(ending, [None, None])[side]

    def put(self, p: chess.Board, dtm: int, cursed: bool = False, blank: bool = False) -> "Node":
        """Gives the position's cell its value. A `dtm` of 0 is checkmate."""
        ending, stored = oriented(p)
        wdl = (1 if cursed else 2) * (1 if dtm > 0 else -1)
        moves = (abs(dtm) + 1) // 2
        number = (moves + 1) // 2 if self.codec(ending, side_to_move(stored)) == HALVED else moves
        assert self.outcome(p) == 2, f"{p.fen()} has two values"
        self.cells.set(WDL, p, wdl + 2)
        self.cells.set(DTM, p, 0 if blank else number)
        return Node(self, p, wdl, dtm)

    def root(self, fen: str, dtm: int, **marks: bool) -> "Node":
        return self.put(chess.Board(f"{fen} - - 0 1"), dtm, **marks)

    def outcome(self, p: chess.Board) -> int:
        """The number in its WDL cell, which has a record from here on."""
        ending, p = oriented(p)
        numbers = self.cells.numbers[ending, WDL, side_to_move(p)]
        return numbers.setdefault(cell(usual_order(ending), p), 2)

    def guided_stream(self, outcomes: Draft, side: int, codec: int) -> Section:
        ending, order = outcomes.ending, usual_order(outcomes.ending)
        signs = self.cells.numbers[ending, WDL, side]
        held = {at: (signs[at] > 2, it) for at, it in self.cells.numbers[ending, DTM, side].items()}
        symbols = sorted({it for it in held.values() if it[1]} | {(False, 1), (True, 1)})
        blocks: dict[int, dict[int, int]] = defaultdict(dict)
        for at, it in held.items():
            blocks[at // 4096][at % 4096] = symbols.index(it) if it[1] else NIL
        net, values = network(32, 554 + len(symbols), []), [number for _, number in symbols]
        fields = model(net, values, losses=symbols.index((True, 1)))
        pages = record_pages(dict.fromkeys(blocks, b""))
        section, trial = Section(DTM, side, order, codec, fields, pages), Case("", "", "", "")
        trial.add(outcomes.plus(section))
        with trial.opened() as tables:
            stream = tables.streams[ending, DTM][side]
            records = {block: Encoder(stream, block, it).record() for block, it in blocks.items()}
        return replace(section, pages=record_pages(records))

    def standalone_stream(self, ending: str, side: int) -> Section:
        signs, order = self.cells.numbers[ending, WDL, side], usual_order(ending)
        pictures: dict[int, Picture] = defaultdict(dict)
        for at, moves in self.cells.numbers[ending, DTM, side].items():
            symbol = 8191 + moves if signs[at] > 2 else moves
            pictures[at // 4096][divmod(at % 4096, 64)] = symbol if moves else CAPTURE
        return encoded(Section(DTM, side, order, STANDALONE, FLAT_MODEL), pictures, Random(7))[0]

    def finished(self) -> Case:
        for outcomes in list(self.cells.drafts(lambda _: [])):
            ending, draft = outcomes.ending, outcomes
            for side in sides_of(ending):
                if (codec := self.codec(ending, side)) == LZ4:
                    draft = draft.plus(self.cells.stream(ending, DTM, side))
                elif codec == STANDALONE:
                    draft = draft.plus(self.standalone_stream(ending, side))
                elif codec is not None:
                    draft = draft.plus(self.guided_stream(outcomes, side, codec))
            self.case.add(draft)
        return self.case


@dataclass(frozen=True)
class Node:
    forest: Forest
    p: chess.Board
    wdl: int
    dtm: int

    def drawn_moves(self) -> list[chess.Board]:
        """Those without a value so far. A search may ask for the outcome after each."""
        found = [q for q, _ in successors(self.p) if q.occupied != q.kings]
        for q in found:
            for r, _ in after(q, q.generate_legal_ep()):
                self.forest.outcome(r)
        return [q for q in found if self.forest.outcome(q) == 2]

    def then(self, move: str, dtm: int, **marks: bool) -> "Node":
        self.drawn_moves()
        [(q, _)] = after(self.p, [self.p.parse_san(move)])
        return self.forest.put(q, dtm, **marks)

    def otherwise(self, dtm: int = 5) -> "Node":
        """Gives the loser's other moves a mate that is too short to matter."""
        for q in self.drawn_moves():
            self.forest.put(q, dtm)
        return self

    def probe(self, rule: str = "A1", is_absent: bool = False) -> "Node":
        self.drawn_moves()
        values = {"wdl": self.wdl, "dtm": None if is_absent else self.dtm, "rule": rule}
        self.forest.case.probes.append({"fen": fen_of(self.p), **values})
        return self


def mates() -> Case:
    about = "Checkmate at the bound of the search, also by a capture, and the longest mates"
    forest = Forest("halved-mates", about, {"KRvK": [HALVED, HALVED], "KQvKN": [HALVED, None]})
    forest.root("7k/5K2/8/8/8/8/8/R7 b", -2).probe().then("Kh7", 1).probe().then("Rh1", 0)
    # KQvK has no DTM, and checkmate needs none.
    forest.root("n6k/8/6K1/8/8/8/Q7/8 w", 1).probe().then("Qxa8", 0)
    for fen, dtm in ("7k/8/8/8/8/8/1R6/2K5 b", -4), ("6k1/8/8/8/8/8/1R6/1K6 b", -262140):
        root = forest.root(fen, dtm)
        root.then("Kg7", -dtm - 1).probe().then("Rb3", dtm + 2)
        root.otherwise().probe()
    return forest.finished()


def en_passant() -> Case:
    about = "A double step within the search gives a right to take en passant"
    forest = Forest("halved-en-passant", about, {"KPvKP": [HALVED], "KPvK": [LZ4, LZ4]})
    # The capture puts off the mate.
    step = forest.root("7k/8/8/8/1p6/8/2P5/7K w", 23).probe("A3").then("c4", -6)
    step.then("bxc3", 21)
    step.otherwise()
    # It hastens the mate.
    root = forest.root("6k1/8/8/8/1p6/8/2P5/7K w", -18)
    root.then("c4", 31).then("bxc3", -16)
    root.otherwise().probe("A3")
    # It draws.
    root = forest.root("5k2/8/8/8/1p6/8/2P5/7K w", 23).probe("A3")
    root.then("c4", -6)
    root.then("c3", -22)
    # It comes on the second ply.
    root = forest.root("7k/2p5/8/1P6/8/8/8/K7 w", -20)
    step = root.then("Kb1", 19).then("c5", -6)
    root.otherwise().probe("A3")
    step.then("bxc6", 17)
    step.otherwise()
    return forest.finished()


def blanks() -> Case:
    about = "Blanks in codec 5: for the winner, for the loser, and within the search"
    codecs: dict[str, list[int | None]] = {"KRvKN": [HALVED, HALVED], "KRvK": [HALVED, HALVED]}
    forest = Forest("halved-blanks", about, codecs | {"KNvK": [LZ4, LZ4]})
    capture = forest.root("7k/8/8/R2n4/8/8/8/1K6 w", 21, blank=True).probe().then("Rxd5", -20)
    capture.then("Kg8", 19).then("Rd6", -18)
    capture.otherwise()
    root = forest.root("7k/8/8/3n4/1R6/8/8/1K6 b", -30, blank=True)
    root.then("Nxb4", 29)
    root.otherwise().probe()
    for king, dtm in ("7K", -20), ("6K1", -18):
        root = forest.root(f"6k1/8/R7/8/3n4/8/8/{king} b", dtm)
        capture = root.then("Ne6", -dtm - 1, blank=True).then("Rxe6", dtm + 2)
        root.otherwise().probe()
        capture.then("Kh8", -dtm - 3).then("Re1", dtm + 4)
        capture.otherwise()
    return forest.finished()


def cursed() -> Case:
    about = "The mate that decides the search goes through a move with another outcome"
    forest = Forest("halved-cursed", about, {"KRvKN": [HALVED, HALVED]})
    root = forest.root("7k/8/8/3n4/8/8/R7/1K6 w", 121).probe()
    root.then("Ra3", -120, cursed=True)
    root.then("Ra4", -122)
    root = forest.root("7k/8/8/3n4/8/8/1R6/2K5 w", 121, cursed=True).probe()
    root.then("Rb3", -120, cursed=True)
    root = forest.root("7k/8/8/3n4/8/8/2R5/1K6 b", -120, cursed=True)
    root.then("Ne7", 117, cursed=True).then("Rc1", -116, cursed=True)
    root.then("Nf6", 119).then("Rc1", -118)
    root.otherwise().probe()
    root = forest.root("7k/8/8/3n4/8/8/3R4/1K6 b", -120, cursed=True)
    root.then("Ne7", 119, cursed=True).then("Rd1", -118, cursed=True)
    root.otherwise().probe()
    return forest.finished()


def absent() -> Case:
    about = "A capture within the search leads to an ending without DTM, which may not matter"
    forest = Forest("halved-absent", about, {"KRvKN": [HALVED, HALVED]})
    for king, dtm, is_absent in ("7k", 23, True), ("6k1", 21, False):
        root = forest.root(f"{king}/8/8/R2n4/8/8/8/1K6 w", dtm).probe("A6", is_absent)
        root.then("Rxd5", -22)
        root.then("Ra4", 1 - dtm)
        root = forest.root(f"{king}/8/8/3n4/1R6/8/8/1K6 b", -20)
        root.then("Nxb4", 19)
        if not is_absent:
            root.then("Ne7", 19).then("Rb2", -18)
        root.otherwise().probe("A6", is_absent)
    root = forest.root("6k1/8/R7/8/3n4/8/8/7K b", -20)
    root.then("Ne6", 19, blank=True).then("Rxe6", -18)
    root.otherwise().probe("A6", is_absent=True)
    for fen, dtm in ("5k2/8/8/3n4/8/8/R7/1K6 w", 21), ("4k3/8/8/3n4/8/8/R7/2K5 b", -20):
        root = forest.root(fen, dtm)
        root.drawn_moves()
        forest.case.probes.append({"fen": root.p.fen(), "errors": ["corrupt-table"], "rule": "R20"})
    return forest.finished()


def beside_others() -> Case:
    about = "The search meets codecs 1 and 4, and a side without a stream"
    codecs: dict[str, list[int | None]] = {"KRvKN": [HALVED, LZ4], "KRvK": [None, GUIDED]}
    forest = Forest("halved-beside-others", about, codecs | {"KQvKN": [HALVED, None]})
    for king, dtm in ("7k", 21), ("6k1", 23):
        forest.root(f"{king}/8/8/3n4/8/8/R7/1K6 w", dtm).probe().then("Ra3", 1 - dtm)
        forest.root(f"{king}/8/8/R2n4/8/8/8/2K5 w", dtm).probe().then("Rxd5", 1 - dtm)
        reply = forest.root(f"{king}/8/8/3n4/8/8/Q7/1K6 w", dtm).probe().then("Qa3", 1 - dtm)
        reply.then("Nf6", dtm - 2)
        reply.otherwise()
    return forest.finished()


def beside_standalone() -> Case:
    about = "Codec 7 within codec 5's search, and blanks that lead from each of them to the other"
    codecs: dict[str, list[int | None]] = {"KRvKN": [HALVED, STANDALONE], "KNvK": [LZ4, HALVED]}
    forest = Forest("standalone-beside-halved", about, codecs | {"KRvK": [None, STANDALONE]})
    for king, dtm in ("7k", 21), ("6k1", 23):
        forest.root(f"{king}/8/8/3n4/8/8/R7/1K6 w", dtm).probe().then("Ra3", 1 - dtm)
        root = forest.root(f"{king}/8/8/R2n4/8/8/8/2K5 w", dtm, blank=True)
        root.probe().then("Rxd5", 1 - dtm)
        root = forest.root(f"{king}/8/8/3n4/8/8/1R6/3K4 w", dtm).probe()
        blank = root.then("Rb4", 1 - dtm, blank=True)
        capture = blank.then("Nxb4", dtm - 2)
        capture.then("Kd2", 3 - dtm)
        blank.otherwise().probe()
    return forest.finished()
