"""Cases for codec 7: true tables, invented blocks under random weights, and broken models."""

import random
import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import chess
from broken_headers import wrong_layer
from codec_edges import fen_on
from draft import (
    BLACK,
    STANDALONE,
    WHITE,
    Case,
    Draft,
    Section,
    constant,
    invalid,
    lz4_record,
    record_pages,
    sides_of,
    with_records,
)
from excerpt import Excerpt, Truth, successors
from file_cases import FILES
from guided import CAPTURE as CAPTURING
from guided import QUIET
from invented import outcomes
from reader import answer
from second_reader.cells import cell_of
from second_reader.common import DTM, DTZ, WDL
from second_reader.standalone_questions import CAPTURE, DRAW, is_distance
from standalone_encoder import FLAT_MODEL, Picture, encoded


def make(truth: Truth) -> Iterator[Case]:
    yield from (*true_tables(truth), *wild(), example(), blanks(), *broken())


def true_tables(truth: Truth) -> Iterator[Case]:
    """The distances are the library's files, which stay as the kit has them. WDL is an excerpt."""
    for name, about, tables, fens in [
        (
            "standalone",
            "Codec 7 as `endbase generate` wrote it for DTZ and DTM, with WDL in other files",
            ["KPvK", "KPvK-dtz", "KQvK", "KRvK"],
            [
                "8/8/8/4k3/8/8/2Q5/6K1 w",
                "8/8/8/8/8/2K4R/8/1k6 b",
                "R6k/8/7K/8/8/8/8/8 b",
                "8/8/8/1k6/8/8/K5P1/8 b",
                "8/8/8/8/8/4k3/4P3/4K3 w",
                "8/8/8/8/k7/4K3/4P3/8 w",
                "8/8/8/8/8/8/P7/1k1K4 w",
                "8/8/8/8/8/8/P7/1k1K4 b",
            ],
        ),
        (
            "standalone-true-pawns",
            "The same for DTM with both colours' pawns, and with two of one colour",
            ["KPPvK", "KPvK", "KPvKP"],
            [
                "8/8/7k/8/1pP5/7K/8/8 b",
                "8/8/4k3/8/5P2/2P5/8/4K3 b",
                "7k/8/8/8/8/1p6/P7/1K6 w",
                "7K/8/8/8/8/1P6/Pk6/8 b",
            ],
        ),
        (
            "standalone-true-like-pieces",
            "The same for DTM with like pieces",
            ["KRRvK", "KRvK"],
            ["8/8/8/3k4/8/8/1R6/KR6 w", "7R/8/8/2R5/8/4k3/8/2K5 w"],
        ),
    ]:
        case = Case(name, "excerpt", "A1", about)
        case.files = {f"{it}.ebt": (FILES / name / f"{it}.ebt").read_bytes() for it in tables}
        excerpt = Excerpt(truth, {})
        for p in (it for fen in fens for it in variations(chess.Board(f"{fen} - - 0 1"))):
            keep_outcomes(excerpt, p, 1)
            probe = truth.probe(p, "A1")
            has_dtz = "KPvK-dtz" in tables and p.pawns
            case.probes.append({it: probe[it] for it in ("fen", "wdl", "dtz", "dtm")})
            case.probes[-1] |= {} if has_dtz else {"dtz": None}
        for draft in excerpt.cells.drafts(lambda _: []):
            case.add(draft, f"{draft.ending}-wdl")
        yield case

    case = Case("standalone-without-wdl", "whole", "A6", "DTM in codec 7 is no WDL")
    case.files["KQvK.ebt"] = (FILES / "standalone/KQvK.ebt").read_bytes()
    case.probes = [{"fen": "8/8/8/4k3/8/8/2Q5/6K1 w - - 0 1", "errors": ["missing-table"]}]
    case.verifier = {"rule": "V1", "sound": True}
    yield case


def variations(p: chess.Board) -> Iterator[chess.Board]:
    """With pawns, the kings are the inner pieces. So these need no further block."""
    yield p
    for square in (chess.A6, chess.H8) if p.pawns else ():
        q = p.copy()
        q.remove_piece_at(chess.msb(q.kings))
        q.set_piece_at(square, p.piece_at(chess.msb(p.kings)))
        if q.is_valid() and square != chess.msb(p.kings) and p.piece_at(square) is None:
            yield q


def keep_outcomes(excerpt: Excerpt, p: chess.Board, plies: int) -> None:
    """So many plies ahead, and as far as blanks and rights to take en passant may lead."""
    excerpt.keep_wdl(p)
    for (q, _), move in zip(successors(p), list(p.legal_moves), strict=True):
        if p.is_capture(move):
            keep_outcomes(excerpt, q, 1)
        elif plies > 0 or p.has_legal_en_passant():
            keep_outcomes(excerpt, q, 0)


def random_model(
    dice: random.Random, chain: int, weights: int, most_weight: int, priors: range
) -> bytes:
    head = bytes([chain, *(dice.choice(priors) for _ in range(224))])
    drawn = (dice.randint(-most_weight - 1, most_weight) for _ in range(weights))
    return head + struct.pack(f"{weights}b", *drawn)


@dataclass(frozen=True)
class Painting:
    """A stream with random weights. One chain has patterns that are enough like those of chess."""

    ending: str
    order: str
    # The outer squares of a block in that chain.
    outer: str
    chain: int = 2
    side: int = WHITE
    layer: int = DTM
    weights: int = 1024
    most_weight: int = 15
    priors: range = range(24)
    # The symbols that the patterns keep close to.
    bases: tuple[int, ...] = (20, 8200)
    # The chance that a cell breaks its pattern.
    roughness: float = 0.3
    lines: int = 14
    columns: int = 18
    # The place in the chain of a block with an empty record.
    empty: int | None = None

    def pictures(self, dice: random.Random) -> Iterator[Picture]:
        def axis(count: int) -> dict[int, int]:
            """Some squares in a run and some anywhere, each with one of a few habits."""
            squares = [*range(23, 34), 63, *dice.sample(range(64), 64)]
            return {x: dice.choice([0, 0, 0, 1, 2]) for x in list(dict.fromkeys(squares))[:count]}

        def rough(symbol: int) -> int:
            step = dice.choice([1, 1, 2, 3, 5, 6, 7, 9, 16, 126, 252, dice.randrange(8192)])
            other = (symbol + dice.choice([-step, step])) % 16384
            return dice.choice([other, other, other, symbol ^ 8192, CAPTURE, DRAW])

        lines, columns = axis(self.lines), axis(self.columns)
        habits = {
            it: dice.choice(self.bases) + dice.randrange(4) for it in product(range(3), repeat=2)
        }
        habits[2, 1], habits[1, 2] = DRAW, CAPTURE
        for place in range(self.chain):
            picture, left_out = (
                {},
                dice.sample(sorted(lines)[:-2], 1) + dice.sample(sorted(columns), 1),
            )
            for a, b in product(sorted(lines), sorted(columns)):
                symbol = habits[lines[a], columns[b]]
                symbol = (symbol + place * lines[a]) % 16384 if is_distance(symbol) else symbol
                if a != left_out[0] and b != left_out[1]:
                    picture[a, b] = (
                        rough(symbol % 16384) if dice.random() < self.roughness else symbol
                    )
            yield {} if place == self.empty else picture

    def add_to(self, case: Case, dice: random.Random) -> None:
        """The probes are the chain's last distances, which depend on all that came before."""
        order, side = self.order, self.side
        some = cell_of(order, [*map(chess.parse_square, self.outer.split()), 0, 0]) // 4096
        pictures = dict(enumerate(self.pictures(dice), some - some % self.chain))
        model = random_model(dice, self.chain, self.weights, self.most_weight, self.priors)
        stream, last = encoded(Section(self.layer, side, order, STANDALONE, model), pictures, dice)
        numbers, found = [2] * 4096, []
        for (a, b), symbol in pictures[max(pictures)].items():
            plies = 2 * (symbol % 8192) + symbol // 8192
            fen = fen_on(order, [*last.outer, a, b], side)
            if (
                b in last.live[a]
                and is_distance(symbol)
                and plies
                and any(chess.Board(fen).legal_moves)
            ):
                # A loss never wins at once, so its DTZ is in its cell.
                wdl = (1 if plies % 2 else -1) if self.layer == DTM else -1 if plies > 100 else -2
                value = {"dtm" if self.layer == DTM else "dtz": plies if wdl > 0 else -plies}
                found.append((64 * a + b, wdl, {"fen": fen, "wdl": wdl, **value}))
        assert len(found) >= 12, self
        # WDL has the probes alone, since no other cell of it is needed.
        for at, wdl, probe in found[-12:]:
            numbers[at] = wdl + 2
            case.probes.append(probe)
        own = with_records(WDL, side, order, {max(pictures): lz4_record(numbers)})
        others = [constant(WDL, it, order, 2) for it in sides_of(self.ending) if it != side]
        case.add(Draft(self.ending, [own, *others, stream]))


def wild() -> Iterator[Case]:
    ends = (0, 8188, 8192, 16380)
    for name, about, paintings in [
        (
            "wild-standalone",
            "a chain in DTM, long calm runs, and DTZ for Black",
            [
                Painting("KRvKN", "KkRn", "c1 g6", 3),
                Painting("KRvKB", "KkRb", "c1 g6", roughness=0.02, lines=26, columns=26),
                Painting("KQvKR", "QrkK", "b1 h5", side=BLACK, layer=DTZ),
            ],
        ),
        (
            "standalone-pawns",
            "pawns of both colours, up to three of each, and seven pieces",
            [
                Painting("KRPvKNP", "pPKkRn", "c5 e3 h1 h8", side=BLACK),
                Painting("KPPPvKPP", "PPPppKk", "g2 b6 d2 c6 f7"),
                Painting("KQRPvKPP", "ppPKkQR", "f5 c5 e3 a1 h8"),
            ],
        ),
        (
            "standalone-like-pieces",
            "like outer pieces, and runs into the inner pieces",
            [
                Painting("KNNNvKBB", "KkNNNbb", "c1 h8 a2 g2 f3", lines=20),
                Painting("KNNNvK", "KkNNN", "d1 h8 a4", side=BLACK, lines=20),
            ],
        ),
        (
            "standalone-limits",
            "the fewest and the most of them, at their bounds, priors up to 255, and 16,383 plies",
            [
                Painting("KRvKN", "KkRn", "c1 g6", weights=256, most_weight=127, bases=ends),
                Painting("KRvKB", "KkRb", "c1 g6", weights=65536, priors=range(256), bases=ends),
                Painting("KQvKN", "KkQn", "c1 g6", priors=range(190, 256), lines=20, columns=24),
                Painting("KQvKB", "KkQb", "c1 g6", 1, bases=(16380,), layer=DTZ, roughness=0.1),
            ],
        ),
        (
            "standalone-chains",
            "an empty record and a dead block within a chain, and a chain of 8",
            [
                Painting("KRvKN", "KkRn", "c1 g6", 3, empty=1),
                Painting("KNPvK", "PNKk", "b2 b2", 4),
                Painting("KRvKB", "KkRb", "c1 g8", 8),
            ],
        ),
    ]:
        case = Case(name, "invented", "A1", f"Random weights in codec 7: {about}")
        dice = random.Random(7)
        for painting in paintings:
            painting.add_to(case, dice)
        yield case


def example() -> Case:
    case = Case("standalone-example", "invented", "A1", "The worked example of codecs.md")
    priors = [7 * i % 30 for i in range(224)]
    model = bytes([2, *priors]) + struct.pack("256b", *(i * i % 29 - 14 for i in range(256)))
    record = bytes((200 + i * i) % 251 for i in range(2000))
    stream = Section(DTZ, WHITE, "KkRn", STANDALONE, model, record_pages({6: record, 7: record}))
    case.add(outcomes("KRvKN", -2, 2).plus(stream))
    with case.opened() as tables:
        inner = product(range(58, 64), range(64))
        fens = (fen_on("KkRn", [chess.A1, chess.D2, *squares]) for squares in inner)
        found = [{"fen": fen} | answer(tables, fen) for fen in fens]
    case.probes = [{key: it[key] for key in ("fen", "wdl", "dtz")} for it in found if it.get("dtz")]
    return case


def holding(layer: int, symbol: int, order: str = "KkRn") -> Section:
    """White's stream, with the symbol in the cells of `CAPTURING` and `QUIET`."""
    picture = {(chess.A2, b): symbol for b in (chess.H2, chess.H3)}
    template = Section(layer, WHITE, order, STANDALONE, FLAT_MODEL)
    return encoded(template, {3: picture}, random.Random(7))[0]


def blanks() -> Case:
    about = "Blanks in codec 7, which lead to another codec or to an absent layer"
    case = Case("standalone-blanks", "invented", "A1", about)
    for piece in "RQ":
        case.add(outcomes(f"K{piece}vKN", 1, -1).plus(holding(DTM, CAPTURE, f"Kk{piece}n")))
    case.add(outcomes("KRvK", 1, -1).plus(constant(DTM, BLACK, "KkR", 7)))
    case.add(outcomes("KQvK", 1, -1))
    case.probes = [
        {"fen": CAPTURING, "wdl": 1, "dtm": 15},
        {"fen": QUIET, "errors": ["corrupt-table"], "rule": "R20"},
        {"fen": CAPTURING.replace("R", "Q"), "wdl": 1, "dtm": None, "rule": "A6"},
    ]
    return case


def broken() -> Iterator[Case]:
    sound = holding(DTM, 8192 + 4)
    for rule, what, model in [
        ("K18", "no model", b""),
        ("K18", "no weights", sound.model[:225]),
        ("K18", "128 weights", sound.model[: 225 + 128]),
        ("K18", "255 weights", sound.model[:-1]),
        ("K18", "257 weights", sound.model + bytes(1)),
        ("K18", "768 weights", sound.model + bytes(512)),
        ("K18", "131072 weights", sound.model.ljust(225 + 2**17, b"\0")),
        ("K19", "no chain", b"\0" + sound.model[1:]),
        ("K19", "chain of 9", b"\x09" + sound.model[1:]),
        ("K19", "chain of 129", b"\x81" + sound.model[1:]),
    ]:
        stream = replace(sound, model=model)
        yield invalid(rule, what, QUIET, outcomes("KRvKN", 1, -1).plus(stream))
    for what, symbol in ("capture", CAPTURE), ("draw", DRAW):
        draft = outcomes("KRvKN", 1, -1).plus(holding(DTZ, symbol))
        case = invalid("R19", f"standalone DTZ with a {what}", CAPTURING, draft)
        case.add(outcomes("KRvK", 1, -1))
        yield case
    yield wrong_layer("standalone wdl", replace(sound, layer=WDL))
