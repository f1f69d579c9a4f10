"""Cases for codec 6: a true table, noise, and broken models."""

import random
import struct
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import chess
from broken_headers import wrong_layer
from codec_edges import fen_on
from draft import BLACK, REGIONAL, WHITE, Case, Draft, Section, constant, invalid
from invented import network, outcomes
from reader import answer
from second_reader.answers import Tablebase
from second_reader.common import DTM, DTZ, WDL
from second_reader.container import PAYLOAD
from second_reader.network import rows_before

PAWN = "7k/8/8/8/8/8/P7/K7 w - - 0 1"
SURE_OF_A_DRAW = network(32, 1, [0, 0, 2000])


def make(quick: Path, trained: Path) -> Iterator[Case]:
    """`trained` has KPvK's WDL with regions."""
    yield from (
        replace(case, edition=4) for case in (true_table(quick, trained), wild(), *broken())
    )
    yield from (wide_regions(), *more_broken())


def fens(order: str, side: int, dice: random.Random) -> Iterator[str]:
    while True:
        p = chess.Board(None)
        pieces = map(chess.Piece.from_symbol, order)
        p.set_piece_map(dict(zip(dice.sample(range(64), len(order)), pieces, strict=True)))
        p.turn = side == WHITE
        if p.is_valid():
            yield p.fen()


def true_table(quick: Path, trained: Path) -> Case:
    about = "Codec 6 as the library wrote it, though by itself it keeps that for large tables"
    case = Case("regional", "whole", "A1", about, verifier={"rule": "V1", "sound": True})
    case.files["KPvK.ebt"] = (trained / "KPvK.ebt").read_bytes()
    truth, dice = Tablebase(quick), random.Random(6)
    for side in WHITE, BLACK:
        for fen in islice(fens("PKk", side, dice), 60):
            case.probes.append({"fen": fen, "wdl": answer(truth, fen)["wdl"]})
    return case


def noisy_network(pieces: int, width: int, length: int, dice: random.Random) -> bytes:
    """Its context row's stride makes up the `length`."""
    stride = min(1, (length - 320 - 17 * width) // rows_before(pieces))
    spare = length - 320 - 17 * width - stride * rows_before(pieces)
    head = struct.pack("<4BH10x", width, stride, spare, 0, 1) + bytes(48)
    outputs = struct.pack("<128h", *(dice.randint(-60, 60) for _ in range(128)))
    return head + outputs + dice.randbytes(length - 320)


def wild() -> Case:
    about = "Random weights and pages in codec 6, with one to three lead pawns and mixed widths"
    case, dice = Case("wild-regional", "invented", "A1", about), random.Random(6)
    for ending, order, side, widths, share in [
        ("KPvK", "PkK", BLACK, [32, 64], 1420),
        ("KRPvKPP", "ppPRKk", WHITE, [32], 3500),
        ("KPPPvK", "PPPKk", WHITE, [32, 128], 2600),
    ]:
        nets = [noisy_network(len(order) - 1, dice.choice(widths), share, dice) for _ in range(24)]
        entries = b"".join(struct.pack("<H", split) + dice.randbytes(2) for split in (900, 3000))
        pages: list[tuple[int, bytes | None]] = [(at, dice.randbytes(PAYLOAD)) for at in (0, 50000)]
        stream = Section(WDL, side, order, REGIONAL, b"".join(nets) + entries, pages)
        case.add(Draft(ending, [stream, constant(WDL, 1 - side, order, 2)]))
        with case.opened() as tables:
            for fen in islice(fens(order, side, dice), 40):
                case.probes.append({"fen": fen, "wdl": answer(tables, fen)["wdl"]})
    return case


def stream(networks: bytes, order: str = "PKk", layer: int = WDL, end: bytes = b"") -> Section:
    return Section(layer, WHITE, order, REGIONAL, networks + bytes(4) + end, [(0, b"")])


def wide_regions() -> Case:
    about = "Each region's network has more than 65,535 bytes"
    case, stride = Case("wide-regions", "invented", "A1", about), 184
    rows = bytes(stride * rows_before(2))
    nets = [network(32, 1, [0] * (region % 5) + [2000]) + rows for region in range(24)]
    model = b"".join(net[:1] + bytes([stride]) + net[2:] for net in nets)
    case.add(outcomes("KPvK", 0, 0).with_section(0, stream(model)))
    for region in 0, 1, 12, 23:
        fen = fen_on("PKk", [chess.square(region // 6, region % 6 + 1), chess.H1, chess.H8])
        case.probes.append({"fen": fen, "wdl": region % 5 - 2})
    return case


def broken() -> Iterator[Case]:
    for rule, what, section in [
        ("K16", "byte after the entries", stream(24 * SURE_OF_A_DRAW, end=bytes(1))),
        ("K17", "two context rows", stream(24 * network(32, 2, [0, 0, 2000]))),
        ("K17", "byte after a network", stream(24 * (SURE_OF_A_DRAW + bytes(1)))),
    ]:
        yield invalid(rule, what, PAWN, outcomes("KPvK", 0, 0).with_section(0, section))
    distances = outcomes("KPvK", 2, -2).plus(stream(24 * SURE_OF_A_DRAW, layer=DTM))
    yield invalid("R13", "regional dtm", PAWN, distances)
    pawnless = outcomes("KNvK", 0, 0).with_section(0, stream(24 * SURE_OF_A_DRAW, "NKk"))
    yield invalid("K15", "no pawn", PAWN.replace("P", "N"), pawnless)


def more_broken() -> Iterator[Case]:
    sound = stream(24 * SURE_OF_A_DRAW)
    for rule, what, section in [
        ("K16", "entries alone", stream(b"")),
        ("K16", "no model", replace(sound, model=b"", pages=6 * sound.pages)),
        ("K16", "entry cut short", replace(sound, model=sound.model[:-1])),
        ("K16", "one entry too many", stream(24 * SURE_OF_A_DRAW, end=bytes(4))),
        ("K17", "no context row", stream(24 * network(32, 0, [0, 0, 2000]))),
        ("K17", "257 context rows", stream(24 * network(32, 257, [0, 0, 2000]))),
        ("K17", "network longer than its share", stream(24 * SURE_OF_A_DRAW[:-1])),
        ("K7", "region with a width of 96", stream(24 * network(96, 1, [0, 0, 2000]))),
        ("K10", "regional split", replace(sound, model=sound.model[:-4] + b"\xcd\x0f\0\0")),
    ]:
        yield invalid(rule, what, PAWN, outcomes("KPvK", 0, 0).with_section(0, section))
    yield wrong_layer("regional dtz", replace(sound, layer=DTZ))
