"""Cases for codecs 4 and 5: true tables, noise in the guided codec, blanks, and broken models."""

import random
import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path

import chess
from broken_headers import wrong_layer
from codec_edges import fen_on
from draft import (
    BLACK,
    CONTEXT,
    GUIDED,
    HALVED,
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
from invented import network, outcomes, sure_context
from reader import answer
from second_reader.answers import Tablebase
from second_reader.cells import cell_of, outer_squares
from second_reader.common import DTM, DTZ, WDL
from second_reader.network import rows_before

CAPTURE = "8/8/8/8/8/8/R6n/K1k5 w - - 0 1"
QUIET = "8/8/8/8/8/7n/R7/K1k5 w - - 0 1"


def make(quick: Path, trained: Path) -> Iterator[Case]:
    """`trained` has KRvKN at default effort, and KRvK at max."""
    cases = [*true_tables(quick, trained), wild(), blanks(), *broken()]
    yield from (replace(case, edition=2) for case in cases)
    yield from (*wilder(), zeros(), *no_blanks(), *more_broken())


def true_tables(quick: Path, trained: Path) -> Iterator[Case]:
    truth = Tablebase(quick)
    for name, about, endings, fens in [
        (
            "guided",
            "Codec 4 as `endbase generate` wrote it",
            ["KRvKN", "KNvK"],
            [
                "8/8/8/8/8/2K5/7R/k1n5 b - - 0 1",
                "8/8/8/8/8/1K6/n6R/k7 b - - 0 1",
                "8/8/8/8/8/1K6/2R3n1/k7 b - - 0 1",
                "8/8/8/8/8/K7/2R3n1/k7 w - - 0 1",
            ],
        ),
        (
            "halved",
            "Codec 5 as `endbase generate --effort max` wrote it",
            ["KRvK"],
            [f"8/8/8/8/8/2K4R/8/{rank} {side} - - 0 1" for rank in ("1k6", "4k3") for side in "wb"],
        ),
    ]:
        case = Case(name, "whole", "A1", about, verifier={"rule": "V1", "sound": True})
        case.files = {"KRvK.ebt": (quick / "KRvK.ebt").read_bytes()}
        case.files |= {f"{it}.ebt": (trained / f"{it}.ebt").read_bytes() for it in endings}
        case.probes = [{"fen": fen} | answer(truth, fen) for fen in fens]
        yield case


def model(
    net: bytes, values: list[int], chain: int = 1, losses: int = 1, rest: bytes = b""
) -> bytes:
    """`rest` is the sign's charge, and then the axes."""
    rest = rest or bytes(265)
    settings = bytes([chain]) + rest[:1] + struct.pack("<H", losses) + rest[1:]
    return net + settings + struct.pack(f"<{len(values)}H", *values)


@dataclass(frozen=True)
class Noise:
    """A DTM stream with random weights, in which one chain has random signs and records."""

    ending: str
    order: str
    # The outer squares of a block in that chain.
    outer: str
    chain: int = 2
    side: int = WHITE
    values: range = range(100, 140)
    losses: int = 15
    sign_charge: int = 16
    # Decided cells are few, since the second reader is slow, and near enough to lend.
    lines: range = range(24, 32)
    columns: range = range(20, 44)
    outcomes: tuple[int, ...] = (0, 1, 2, 3, 4)
    starts_empty: bool = False

    def model(self, dice: random.Random) -> bytes:
        rows = 554 + len(self.values)
        head = struct.pack("<4BH10x8h", 32, 1, 1, 0, rows, -150, 60, 0, 60, 0, 60, 0, 0)
        outputs = struct.pack("<128h", *(dice.randint(-60, 60) for _ in range(128)))
        weights = dice.randbytes(16 * 32 + rows_before(len(self.order)) + rows + 32)
        axes = [
            bytes([28, 40, 12, 4])
            + struct.pack("<16b", *(dice.randint(-1, 1) for _ in range(16)))
            + dice.randbytes(112)
            for _ in range(2)
        ]
        net, rest = head + bytes(32) + outputs + weights, bytes([self.sign_charge]) + b"".join(axes)
        return model(net, list(self.values), self.chain, self.losses, rest)

    def add_to(self, case: Case, dice: random.Random) -> None:
        """The probes are the chain's last cells, which depend on all that came before."""
        order, side = self.order, self.side
        some = cell_of(order, [*map(chess.parse_square, self.outer.split()), 0, 0]) // 4096
        blocks = range(some - some % self.chain, some - some % self.chain + self.chain)
        numbers = [
            dice.choice(self.outcomes) if at // 64 in self.lines and at % 64 in self.columns else 2
            for at in range(4096)
        ]
        signs = {block: lz4_record(numbers[block % 2 :] + [2] * (block % 2)) for block in blocks}
        records = {block: dice.randbytes(600) for block in blocks}
        records |= {blocks[0]: b""} if self.starts_empty else {}
        others = [constant(WDL, it, order, 2) for it in sides_of(self.ending) if it != side]
        mates = Section(DTM, side, order, GUIDED, self.model(dice), record_pages(records))
        case.add(Draft(self.ending, [with_records(WDL, side, order, signs), *others, mates]))
        outer = outer_squares(order, blocks[-1])
        with case.opened() as tables:
            inner = product(self.lines[-4:], self.columns)
            fens = [fen_on(order, [*outer, *squares], side) for squares in inner]
            answers = [{"fen": fen} | answer(tables, fen) for fen in fens]
        found = [it for it in answers if it.get("dtm")]
        assert len(found) >= 12, self
        case.probes += [{key: it[key] for key in ("fen", "wdl", "dtm")} for it in found[-12:]]


def with_noise(name: str, about: str, streams: list[Noise]) -> Case:
    case, dice = Case(name, "invented", "A1", about), random.Random(4)
    for noise in streams:
        noise.add_to(case, dice)
    return case


def wild() -> Case:
    about = "Random weights in codec 4: a chain, seven pieces, like pieces, and both signs"
    dense = partial(Noise, lines=range(16, 32), columns=range(20, 64), outcomes=(0, 2, 3, 4))
    streams = [
        dense("KRvKN", "KkRn", "b2 g5", 3),
        dense("KQRPvKBN", "PKkQbRn", "c4 c3 f5 d8 e3", 1),
        dense("KNNvK", "KkNN", "d2 h7", 2),
    ]
    return with_noise("wild-guided", about, streams)


def wilder() -> Iterator[Case]:
    about = "Random weights in codec 4, with pawns of both colours and up to three of each"
    streams = [
        Noise("KPvKP", "PpKk", "c6 d7"),
        Noise("KRPvKNP", "pPKkRn", "c5 e3 h1 h8", side=BLACK),
        Noise("KPPPvKPP", "PPPppKk", "g2 b6 d2 c6 f7"),
        Noise("KPPPvKPP", "ppPPPkK", "h7 c7 a2 g2 e2", side=BLACK),
    ]
    yield with_noise("guided-pawns", about, streams[:3])
    yield with_noise("guided-black-pawns", "The same with two black pawns in the lead", streams[3:])
    about = "Random weights in codec 4, with like outer pieces, and a run into the inner pieces"
    streams = [
        Noise("KNNNvKBB", "KkNNNbb", "c1 h8 a2 g2 b6"),
        Noise("KNNNvK", "KkNNN", "d1 h8 c2", side=BLACK),
        Noise("KNNNNvK", "kKNNNN", "b1 h8 f2 d4"),
    ]
    yield with_noise("guided-like-pieces", about, streams)
    about = "Random weights in codec 4: 4,096 symbols, values up to 65,535, and charges of 255"
    streams = [
        Noise(
            "KRvKN",
            "KkRn",
            "c1 g8",
            values=range(61440, 65536),
            losses=4094,
            outcomes=(0, 2, 4, 4, 4, 4),
            columns=range(8, 56),
        ),
        Noise("KRvKB", "KkRb", "c1 g8", values=range(250, 550), losses=290, sign_charge=255),
    ]
    yield with_noise("guided-limits", about, streams)
    about = "Random weights in codec 4: a chain of 8, an empty record, and a dead block"
    streams = [
        Noise("KRvKN", "KkRn", "c1 g8", starts_empty=True),
        Noise("KNPvK", "PNKk", "b2 b2", 4),
        Noise("KRvKB", "KkRb", "c1 g8", 8),
    ]
    yield with_noise("guided-chains", about, streams)


def sure(layer: int, order: str, blank: bool, codec: int = GUIDED, **settings: int) -> Section:
    """White's stream, in which each win of the first block is blank, or else is 9."""
    net = network(32, 556, [2000 if blank else -2000])
    pages = record_pages({0: b"", 3: b"" if blank else b"\x80"})
    return Section(layer, WHITE, order, codec, model(net, [8, 9], rest=b"", **settings), pages)


def blanks() -> Case:
    about = "A blank in DTM is the best capture's, whatever the other moves give"
    case = Case("blanks", "invented", "A1", about)
    case.add(outcomes("KRvKN", 1, -1).plus(sure(DTM, "KkRn", blank=True)))
    case.add(outcomes("KRvK", 1, -1).plus(constant(DTM, BLACK, "KkR", 7)))
    case.add(outcomes("KQvKN", 1, -1).plus(sure(DTM, "KkQn", blank=True)))
    case.add(outcomes("KQvK", 1, -1))
    case.probes = [
        {"fen": CAPTURE, "wdl": 1, "dtm": 15},
        {"fen": QUIET, "errors": ["corrupt-table"], "rule": "R20"},
        {"fen": "8/8/8/8/8/8/Q6n/K1k5 w - - 0 1", "wdl": 1, "dtm": None, "rule": "A6"},
    ]
    return case


def zeros() -> Case:
    about = "A symbol whose value is 0 makes a blank too, in codecs 4 and 5"
    case = Case("blanks-by-value", "invented", "A1", about)
    for piece, codec in ("R", GUIDED), ("Q", HALVED):
        stream = sure(DTM, f"Kk{piece}n", blank=False, codec=codec)
        stream = replace(stream, model=stream.model[:-2] + bytes(2))
        case.add(outcomes(f"K{piece}vKN", 1, -1).plus(stream))
        case.add(outcomes(f"K{piece}vK", 1, -1).plus(constant(DTM, BLACK, f"Kk{piece}", 7)))
        case.probes.append({"fen": CAPTURE.replace("R", piece), "wdl": 1, "dtm": 15})
    return case


def no_blanks() -> Iterator[Case]:
    """A 0 that would give an answer if it were a blank, or if any zeroing move could fill one."""
    empty = record_pages({0: b"", 3: b""})
    for what, stream in [
        ("guided DTZ", sure(DTZ, "KkRn", blank=True)),
        ("constant DTM", constant(DTM, WHITE, "KkRn", 0)),
        ("LZ4 DTM", with_records(DTM, WHITE, "KkRn", {3: b""})),
        ("context DTM", Section(DTM, WHITE, "KkRn", CONTEXT, sure_context(9), empty)),
    ]:
        case = invalid("R19", f"blank in {what}", CAPTURE, outcomes("KRvKN", 1, -1).plus(stream))
        case.add(outcomes("KRvK", 1, -1).plus(constant(DTM, BLACK, "KkR", 70)))
        yield case
    for what, pawn in ("pawn move", chess.A2), ("promotion", chess.A7):
        records = record_pages({cell_of("PKk", [pawn, 0, 0]) // 4096: b""})
        stream = replace(sure(DTM, "PKk", blank=True), pages=records)
        draft = outcomes("KPvK", 1, -1).plus(stream, constant(DTM, BLACK, "PKk", 70))
        fen = fen_on("PKk", [pawn, chess.H1, chess.F5])
        case = invalid("R20", f"blank with only a {what}", fen, draft)
        for piece in "QRBN" if pawn == chess.A7 else "":
            case.add(outcomes(f"K{piece}vK", 1, -1).plus(constant(DTM, BLACK, f"Kk{piece}", 70)))
        yield case


def broken() -> Iterator[Case]:
    sound = sure(DTM, "KkRn", blank=False)
    too_many = model(network(32, 554 + 4097, [-2000, 2000]), [9] * 4097)
    for rule, what, stream in [
        ("K12", "long model", replace(sound, model=sound.model + bytes(2))),
        ("K12", "too many symbols", replace(sound, model=too_many)),
        ("K13", "no loss", sure(DTM, "KkRn", False, losses=0)),
        ("K13", "no win", sure(DTM, "KkRn", False, losses=2)),
        ("K14", "no chain", sure(DTM, "KkRn", False, chain=0)),
        ("K14", "long chain", sure(DTM, "KkRn", False, chain=9)),
        ("R13", "halved dtz", sure(DTZ, "KkRn", False, HALVED)),
    ]:
        yield invalid(rule, what, CAPTURE, outcomes("KRvKN", 1, -1).plus(stream))


def more_broken() -> Iterator[Case]:
    sound, halved = (sure(DTM, "KkRn", False, codec) for codec in (GUIDED, HALVED))
    # A win is surely the first of its symbols, so the last is not missed.
    three = model(network(32, 557, [-2000, 2000, 0, 2000, 0, 2000]), [8, 9, 10])

    def with_rows(context_rows: int, values: list[int], width: int = 32) -> Section:
        return replace(sound, model=model(network(width, context_rows, [-2000]), values))

    for rule, what, stream in [
        ("K12", "byte after the values", replace(sound, model=sound.model + bytes(1))),
        ("K12", "last value cut short", replace(sound, model=three[:-1])),
        ("K12", "last value missing", replace(sound, model=three[:-2])),
        ("K12", "network alone", replace(sound, model=sound.model[:-272])),
        ("K13", "no symbol", with_rows(554, [])),
        ("K13", "too few context rows", with_rows(553, [])),
        ("K13", "one symbol", with_rows(555, [9])),
        ("K13", "more losses than symbols", sure(DTM, "KkRn", False, losses=3)),
        ("K13", "257 losses", sure(DTM, "KkRn", False, losses=257)),
        ("K14", "chain of 129", sure(DTM, "KkRn", False, chain=129)),
        ("K7", "guided width of 96", with_rows(556, [8, 9], 96)),
        ("K8", "guided rows cut short", replace(sound, model=sound.model[:-273])),
    ]:
        yield invalid(rule, what, CAPTURE, outcomes("KRvKN", 1, -1).plus(stream))
    mates = replace(halved, model=halved.model + bytes(2)), constant(DTM, BLACK, "KkRn", 17)
    yield invalid("K12", "long halved model", QUIET, outcomes("KRvKN", 1, -1).plus(*mates))
    for name, codec in ("guided", GUIDED), ("halved", HALVED):
        yield wrong_layer(f"{name} wdl", sure(WDL, "KkN", False, codec))
