"""Valid files whose numbers are not those of chess, for what no small true table can show."""

import struct
from collections.abc import Iterator

import chess
from draft import (
    BLACK,
    CONTEXT,
    WHITE,
    Case,
    Draft,
    Section,
    constant,
    lz4_record,
    record_pages,
    usual_order,
    with_records,
)
from excerpt import Cells, both_colours, fen_of, successors
from second_reader.answers import after
from second_reader.common import DTM, DTZ, WDL


def make() -> Iterator[Case]:
    yield from (large_numbers(), pins(), two_captures(), cursed_pawn_moves())
    yield from (large_plain_numbers(), illegal_captures())


def outcomes(ending: str, white: int, black: int) -> Draft:
    """The same `wdl` for all positions of each side to move."""
    order = usual_order(ending)
    return Draft(
        ending, [constant(WDL, WHITE, order, white + 2), constant(WDL, BLACK, order, black + 2)]
    )


def network(width: int, context_rows: int, biases: list[int]) -> bytes:
    """One whose scores are always `biases`."""
    head = struct.pack("<B3xH10x8h", width, context_rows, *biases, *[0] * (8 - len(biases)))
    return head + bytes(288 + 16 * width + width)


def sure_context(number: int) -> bytes:
    """A model that gives `number` for any record of middling bytes."""
    return network(32, 443, [-2000]) + bytes(276) + struct.pack("<H", number)


LARGE_NUMBERS = [
    ("Q", "constant", 65535, 32768),
    ("R", "short record", 256, 65535),
    ("B", "long record", 40000, 33000),
    ("N", "context", 32768, 65535),
]


def large_numbers() -> Case:
    about = "Distances of 256 to 65,535 in each codec and form of record, stored and sought"
    return with_numbers(Case("large-numbers", "invented", "A1", about), LARGE_NUMBERS)


def large_plain_numbers() -> Case:
    about = "The part of `large-numbers` that needs only codecs 0 and 1"
    return with_numbers(Case("large-numbers-plain", "invented", "A1", about), LARGE_NUMBERS[:3])


def with_numbers(case: Case, tables: list[tuple[str, str, int, int]]) -> Case:
    for piece, form, dtz, dtm in tables:
        order = f"Kk{piece}"
        draft = outcomes(f"K{piece}vK", 1, -1)
        for layer, number in (DTZ, dtz), (DTM, dtm):
            record = {
                "short record": struct.pack("<H", number),
                "long record": lz4_record([number] * 4096),
            }.get(form, b"\x80")
            stream = with_records(layer, WHITE, order, {0: record})
            if form == "constant":
                stream = constant(layer, WHITE, order, number)
            elif form == "context":
                pages = record_pages({0: record})
                stream = Section(layer, WHITE, order, CONTEXT, sure_context(number), pages)
            draft = draft.plus(stream)
        case.add(draft)
        board = f"7k/8/8/8/8/8/8/K{piece}6"
        case.probes += [
            {"fen": f"{board} w - - 0 1", "wdl": 1, "dtz": dtz, "dtm": 2 * dtm - 1},
            {"fen": f"{board} b - - 0 1", "wdl": -1, "dtz": -dtz - 1, "dtm": -2 * dtm},
        ]
    return case


def pins() -> Case:
    about = "Every position is drawn but for en passant, which wins if it is a legal move"
    case = Case("en-passant-pins", "invented", "A3", about)
    case.add(outcomes("KQPvKP", 0, 0))
    case.add(outcomes("KQvKP", -2, 0))
    for fen, wdl in [
        ("8/8/8/KPp4q/8/8/8/7k w - c6", 0),  # Both pawns leave the king's rank.
        ("8/8/K7/1Pp5/8/8/8/5q1k w - c6", 0),  # Pinned on a diagonal.
        ("4q3/8/8/1Pp5/K7/8/8/7k w - c6", 2),  # It stays on the line of its pin.
        ("1q6/8/8/1Pp5/8/8/8/1K5k w - c6", 0),  # Pinned on its file.
        ("5q2/8/8/1Pp5/8/K7/8/7k w - c6", 0),  # The taken pawn shields the king.
        ("2q5/8/8/1Pp5/8/8/8/2K4k w - c6", 2),  # The taker shields it in its place.
        ("8/1K5q/8/1Pp5/8/8/8/7k w - c6", 0),  # It leaves the king in check.
        ("8/8/K6q/1Pp5/8/8/8/7k w - c6", 2),  # It blocks the check.
        ("5q2/8/8/pP6/8/8/8/2K4k w - a6", 2),  # At the edges.
        ("5q2/8/8/6Pp/8/8/8/2K4k w - h6", 2),
        ("5q2/8/8/p6P/8/8/8/2K4k w - a6", 0),  # Round the edges.
        ("5q2/8/8/p7/7P/8/8/2K4k w - a6", 0),
        ("5q2/8/P7/7p/8/8/8/2K4k w - h6", 0),
        ("5q2/8/8/P6p/8/8/8/2K4k w - h6", 0),
        ("5q2/8/8/8/2p5/8/1P6/K6k w - c3", 0),  # The square is the other side's.
        ("8/7p/8/1Pq5/8/8/8/K6k w - c6", 0),  # No pawn has passed.
        ("6q1/7p/8/1P6/8/8/8/K6k w - c6", 0),
        ("8/2q5/8/1Pp5/8/8/8/K6k w - c6", 0),  # It cannot have come from c7.
    ]:
        case.probes += [{"fen": fen_of(p), "wdl": wdl} for p in both_colours([f"{fen} 0 1"])]
    return case


def illegal_captures() -> Case:
    about = "The pawn that could take en passant is pinned, so no distance depends on the capture"
    case = Case("en-passant-illegal", "invented", "A3", about)
    # The side to move has the stream in one ending, and its distance is sought in the other.
    for piece, side in ("R", BLACK), ("Q", WHITE):
        ending = f"K{piece}PvKP"
        case.add(outcomes(ending, 1, -1).plus(constant(DTM, side, usual_order(ending), 60)))
        for p in both_colours([f"8/8/8/KPp4{piece.lower()}/8/8/8/7k w - c6 0 1"]):
            case.probes.append({"fen": fen_of(p), "wdl": -1, "dtm": -120})
    return case


def two_captures() -> Case:
    about = "Two pawns can take en passant, to different results, and one of them may be pinned"
    case, cells = Case("en-passant-twice", "invented", "A3", about), Cells()
    # The outcome without the right, by the left pawn's capture, and by the right one's.
    for fen, without, left, right, wdl in [
        ("8/8/8/1PpP4/8/8/8/K6k", -2, 2, 0, 2),
        ("8/8/8/1PpP4/8/8/7k/K7", -2, 0, 2, 2),
        ("8/8/8/1PpP4/8/7k/8/K7", -2, 0, 1, 1),
        ("8/8/8/1PpP4/7k/8/8/K7", -2, -1, -2, -1),
        ("1r6/8/8/1PpP4/8/8/8/1K5k", -2, 2, 0, 0),
        ("3r4/8/8/1PpP4/8/8/8/3K3k", -2, 0, 2, 0),
    ]:
        p = chess.Board(f"{fen} w - c6 0 1")
        cells.set(WDL, p, without + 2)
        captures = [chess.Move(square, chess.C6) for square in (chess.B5, chess.D5)]
        for (q, _), result in zip(after(p, captures), (left, right), strict=True):
            cells.set(WDL, q, 2 - result)
        case.probes += [{"fen": fen_of(each), "wdl": wdl} for each in (p, p.mirror())]
    for draft in cells.drafts(lambda _: []):
        case.add(draft)
    return case


def cursed_pawn_moves() -> Case:
    about = "A pawn move leads to a cursed win or a blessed loss, and the king's moves do otherwise"
    case, cells = Case("cursed-pawn-moves", "invented", "A4", about), Cells()
    # Of the position; after the pawn's move; and after each move of the king.
    for black_king, (wdl, dtz), by_pawn, (by_king, king_dtz) in [
        ("7k", (1, 101), -1, (-1, 120)),
        ("6k1", (2, 51), -1, (-2, 50)),
        ("5k2", (-1, -101), 1, (2, 9)),
        ("4k3", (-1, -121), 1, (1, 120)),
        ("3k4", (-1, -101), 2, (2, 100)),
        ("2k5", (1, 101), 0, (-2, 100)),
    ]:
        p = chess.Board(f"{black_king}/8/8/8/8/7P/8/K7 w - - 0 1")
        cells.set(WDL, p, wdl + 2)
        for q, zeroes in successors(p):
            cells.set(WDL, q, 2 + (by_pawn if zeroes else by_king))
            cells.set(DTZ, q, (130 if abs(by_pawn) == 1 else 7) if zeroes else king_dtz)
        case.probes += [{"fen": each.fen(), "wdl": wdl, "dtz": dtz} for each in (p, p.mirror())]
    streams = [(WDL, WHITE), (WDL, BLACK), (DTZ, BLACK)]
    case.add(Draft("KPvK", [cells.stream("KPvK", *stream) for stream in streams]))
    return case
