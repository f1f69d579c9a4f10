"""Invented streams that meet the edges of the codecs, which noise almost never does."""

import random
import struct
from collections.abc import Iterator
from itertools import count, islice

import chess
from draft import CONTEXT, LZ4, OUTCOME, WHITE, Case, Section, record_pages
from invented import network, outcomes
from second_reader.cells import live_cells
from second_reader.common import DTM, WDL
from second_reader.container import PAYLOAD
from second_reader.context import ContextModel
from second_reader.network import rows_before
from second_reader.outcome import word


def make() -> Iterator[Case]:
    yield from (empty_records(), widest_margin(), coder_edges())


def fen_on(order: str, squares: list[int], side: int = WHITE) -> str:
    p = chess.Board(None)
    p.turn = side == WHITE
    p.set_piece_map(dict(zip(squares, map(chess.Piece.from_symbol, order), strict=True)))
    return p.fen()


def empty_records() -> Case:
    about = "An empty record, and a first_cell in the middle of a block"
    case = Case("empty-records", "invented", "A1", about)
    # Block 1 is sought in the first page, and is also the first record of the second.
    pages: list[tuple[int, bytes | None]] = [(0, b"\0\0\0\1\2"), (4096 + 100, b"\0\0\1\3\1\4\1\1")]
    case.add(outcomes("KNvK", 0, 0).with_section(0, Section(WDL, WHITE, "KkN", LZ4, pages=pages)))
    for king, wdl in (chess.A1, -2), (chess.B1, 0), (chess.B2, 2):
        case.probes.append({"fen": fen_on("KkN", [king, chess.H8, chess.E2]), "wdl": wdl})
    return case


def widest_margin() -> Case:
    about = "The filter's word has 14, 15 and 16 bits of zeros, where the margin is 15"
    case = Case("widest-margin", "invented", "A1", about)
    for piece, zeros, wdl in ("Q", 14, 0), ("R", 15, 2), ("N", 16, 2):
        order, ribbon = f"Kk{piece}", bytes(24)

        def fits(cell: int, seed: int, zeros: int = zeros, ribbon: bytes = ribbon) -> bool:
            return word(ribbon, seed, cell) % (2 << zeros) == 1 << zeros

        live = (64 * a + b for a, b in live_offsets(order))
        cell, seed = next((cell, seed) for cell in live for seed in range(256) if fits(cell, seed))
        # The first choice is overruled, and the second is not.
        correction = next(seed for seed in count() if word(ribbon, seed, cell) % 4 == 1)
        model = network(32, 1, [0, 0, 2000]) + struct.pack("<HBB", 0, seed, correction)
        stream = Section(WDL, WHITE, order, OUTCOME, model, [(0, bytes(PAYLOAD))])
        case.add(outcomes(f"K{piece}vK", 0, 0).with_section(0, stream))
        case.probes.append({"fen": fen_on(order, [chess.A1, *divmod(cell, 64)]), "wdl": wdl})
    return case


def live_offsets(order: str) -> Iterator[tuple[int, int]]:
    """Of block 0."""
    for a in range(64):
        yield from ((a, b) for b, _ in live_cells(order, WHITE, [chess.A1], a))


def noisy_network(symbols: int, biases: list[int], dice: random.Random) -> bytes:
    head = struct.pack("<4BH10x8h", 32, 1, 1, 0, 442 + symbols, *biases, 0) + bytes(32)
    outputs = struct.pack("<128h", *(dice.randint(-40, 40) for _ in range(128)))
    return head + outputs + dice.randbytes(16 * 32 + rows_before(3) + 442 + symbols + 32)


def coder_edges() -> Case:
    about = "A code on the bound and just below, one symbol, the least chance, and long strides"
    case, dice = Case("coder-edges", "invented", "A1", about), random.Random(3)
    # "Not blank" takes 2^16 from the range, and the next question halves the rest.
    bound = 2**16 + (2**32 - 2**16) // 2
    for order, symbols, net, record in [
        ("KkQ", 2, network(32, 444, [-2000]), bound.to_bytes(4, "big")),
        ("KkR", 2, network(32, 444, [-2000]), (bound - 1).to_bytes(4, "big")),
        ("PKk", 1, network(32, 443, [-37, 11]), dice.randbytes(40)),
        ("KkB", 99, network(32, 541, [-37, 2000, *[11] * 5]), b"\xff\xff\xc0" + dice.randbytes(40)),
        (
            "KkN",
            999,
            noisy_network(999, [-400, -200, 0, -200, 0, -200, 100], dice),
            dice.randbytes(200),
        ),
    ]:
        model = net + bytes(276) + struct.pack(f"<{symbols}H", *range(100, 100 + symbols))
        stream = Section(DTM, WHITE, order, CONTEXT, model, record_pages({0: record}))
        case.add(outcomes(f"K{order.strip('Kk')}vK", 1, -1).plus(stream))
        outer = [chess.A2 if "P" in order else chess.A1]
        cells = ContextModel(model, 3).decode(order, WHITE, record, outer)
        for offset, number in islice((it for it in cells if it[1]), 1 if symbols == 2 else 30):
            fen = fen_on(order, [*outer, *divmod(offset, 64)])
            case.probes.append({"fen": fen, "wdl": 1, "dtm": 2 * number - 1})
    return case
