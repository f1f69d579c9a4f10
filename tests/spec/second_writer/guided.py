"""Cases for codecs 4 and 5: true tables, noise in the guided codec, blanks, and broken models."""

import random
import struct
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import chess
import reader
from codec_edges import fen_on
from draft import (
    BLACK,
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
    with_records,
)
from invented import network, outcomes
from reader import DTM, DTZ, WDL


def make(quick: Path, trained: Path) -> Iterator[Case]:
    """`trained` has KRvKN at default effort, and KRvK at max."""
    cases = [*true_tables(quick, trained), wild(), blanks(), *broken()]
    yield from (replace(case, edition=2) for case in cases)


def true_tables(quick: Path, trained: Path) -> Iterator[Case]:
    truth = reader.Tablebase(quick)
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
        case.probes = [{"fen": fen} | reader.answer(truth, fen) for fen in fens]
        yield case


def model(
    net: bytes, values: list[int], chain: int = 1, losses: int = 1, rest: bytes = b""
) -> bytes:
    """`rest` is the sign's charge, and then the axes."""
    rest = rest or bytes(265)
    settings = bytes([chain]) + rest[:1] + struct.pack("<H", losses) + rest[1:]
    return net + settings + struct.pack(f"<{len(values)}H", *values)


def noisy_model(order: str, chain: int, dice: random.Random) -> bytes:
    symbols, rows = 40, reader.rows_before(len(order)) + 554 + 40 + 32
    head = struct.pack("<4BH10x8h", 32, 1, 1, 0, 554 + symbols, -150, 60, 0, 60, 0, 60, 0, 0)
    outputs = struct.pack("<128h", *(dice.randint(-60, 60) for _ in range(128)))
    net = head + bytes(32) + outputs + dice.randbytes(16 * 32 + rows)
    axes = [
        bytes([28, 40, 12, 4])
        + struct.pack("<16b", *(dice.randint(-1, 1) for _ in range(16)))
        + dice.randbytes(112)
        for _ in range(2)
    ]
    return model(net, list(range(100, 100 + symbols)), chain, 15, b"\x10" + b"".join(axes))


def wild() -> Case:
    about = "Random weights in codec 4: a chain, seven pieces, like pieces, and both signs"
    case, dice = Case("wild-guided", "invented", "A1", about), random.Random(4)
    for ending, order, outer, chain in [
        ("KRvKN", "KkRn", ["b2", "g5"], 3),
        ("KQRPvKBN", "PKkQbRn", ["c4", "c3", "f5", "d8", "e3"], 1),
        ("KNNvK", "KkNN", ["d2", "h7"], 2),
    ]:
        squares = [chess.parse_square(name) for name in outer]
        last = reader.cell_of(order, [*squares, 0, 0]) // 4096
        assert last % chain == chain - 1
        blocks = range(last + 1 - chain, last + 1)
        # Decided cells are few, since the second reader is slow, and near enough to lend.
        numbers = [
            dice.choice([0, 2, 3, 4]) if 16 <= at // 64 < 32 and at % 64 >= 20 else 2
            for at in range(4096)
        ]
        signs = {block: lz4_record(numbers[block % 2 :] + [2] * (block % 2)) for block in blocks}
        pages = record_pages({block: dice.randbytes(600) for block in blocks})
        draft = Draft(
            ending,
            [
                with_records(WDL, WHITE, order, signs),
                constant(WDL, BLACK, order, 2),
                Section(DTM, WHITE, order, GUIDED, noisy_model(order, chain, dice), pages),
            ],
        )
        case.add(draft)
        with TemporaryDirectory() as folder:
            Path(folder, "table.ebt").write_bytes(case.files[f"{ending}.ebt"])
            tables = reader.Tablebase(Path(folder))
            fens = [fen_on(order, [*squares, *divmod(at, 64)]) for at in range(64 * 31, 64 * 32)]
            answers = [{"fen": fen} | reader.answer(tables, fen) for fen in fens]
        found = [it for it in answers if it.get("dtm")]
        case.probes += [{key: it[key] for key in ("fen", "wdl", "dtm")} for it in found[-12:]]
    return case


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
        {"fen": "8/8/8/8/8/8/R6n/K1k5 w - - 0 1", "wdl": 1, "dtm": 15},
        {"fen": "8/8/8/8/8/7n/R7/K1k5 w - - 0 1", "errors": ["corrupt-table"], "rule": "R20"},
        {"fen": "8/8/8/8/8/8/Q6n/K1k5 w - - 0 1", "wdl": 1, "dtm": None, "rule": "A6"},
    ]
    return case


def broken() -> Iterator[Case]:
    fen, base = "8/8/8/8/8/8/R6n/K1k5 w - - 0 1", outcomes("KRvKN", 1, -1)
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
        yield invalid(rule, what, fen, base.plus(stream))
