"""Excerpts with the true values of chess."""

import random
from collections.abc import Iterator
from dataclasses import replace

import chess
from draft import BLACK, LZ4, WHITE, Case, Draft, Section, constant, drawn, lz4_record, record_pages
from excerpt import Excerpt, Truth, both_colours, cell, fen_of, successors
from second_reader.common import WDL

UNDER_PROMOTIONS = [
    "8/5P1k/8/7K/8/8/8/8 w - - 0 1",  # Only a rook wins at once.
    "8/k1P5/2K5/8/1N6/8/8/8 w - - 0 1",  # Only a bishop.
    "8/6P1/7k/8/6K1/8/2B5/8 w - - 0 1",  # Only a knight.
    "8/8/8/8/2R5/8/3p1K2/7k b - - 0 1",  # Only a knight puts off the mate.
]

# Every move takes the queen, and leads to two bishops against a knight.
CAPTURES = [
    "7k/B7/2B1n3/8/8/8/q7/K7 w - - 0 1",  # A cursed win.
    "7B/8/1n6/8/8/1B6/q7/K1k5 w - - 0 1",  # A cursed win or a win.
    "8/5k2/8/5B2/1B6/6n1/8/Kq6 w - - 0 1",  # A cursed win or a draw.
    "8/8/1n1B2K1/8/8/8/1Q6/k6B b - - 0 1",  # A blessed loss.
    "8/B6K/8/3B4/3n4/8/2Q5/2k5 b - - 0 1",  # A blessed loss or a loss.
]

EN_PASSANT = [
    "8/8/8/2Pp4/2K1k3/8/8/8 w - d6 0 1",  # It takes the pawn that checks, and wins.
    "8/8/8/2Pp4/2K1k3/8/8/8 w - - 0 1",
    "8/8/5k2/1Pp5/8/8/8/4K3 w - c6 0 1",  # It is worse than another move.
]


def make(truth: Truth) -> Iterator[Case]:
    yield Excerpt(truth, {}).case(
        "under-promotions", "A5", "Only an under-promotion wins at once", UNDER_PROMOTIONS[:3]
    )
    promoting = {"KPvK": BLACK, "KNPvK": BLACK, "KBPvK": BLACK, "KRvKP": WHITE}
    about = "A side without a stream wins, or loses slowest, by an under-promotion"
    yield Excerpt(truth, promoting).case("under-promotions-sought", "A4", about, UNDER_PROMOTIONS)

    about = "Captures into cursed wins and blessed losses"
    yield Excerpt(truth, {}).case("cursed-captures", "A1", about, CAPTURES[3:])
    capturing = {"KQNvKBB": WHITE, "KQBBvKN": WHITE}
    about += ", by a side without a stream"
    yield Excerpt(truth, capturing).case("cursed-captures-sought", "A4", about, CAPTURES)

    about = "The capture ends a check, or is not the best move"
    yield Excerpt(truth, {}).case("en-passant-choices", "A3", about, EN_PASSANT)
    about = "The capture is the only way out of checkmate"
    evasions = [f"8/8/8/Pp6/K7/7k/1q6/8 w - {right} 0 1" for right in ("b6", "-")]
    yield Excerpt(truth, {}).case("en-passant-evasion", "A3", about, evasions)

    about = "A side without a stream needs each kind of move, and tells stalemate from mate"
    yield Excerpt(truth, {"KPvK": BLACK, "KQvK": BLACK, "KRvKN": BLACK, "KQvKP": WHITE}).case(
        "moves-sought",
        "A4",
        about,
        [
            "8/8/8/8/8/8/P7/1k1K4 w - - 0 1",  # The double step mates soonest.
            "8/8/8/8/8/4k3/4P3/4K3 w - - 0 1",  # The pawn is blocked.
            "8/8/8/8/k7/4K3/4P3/8 w - - 0 1",  # It cannot jump over its king.
            "k7/8/8/1Q6/8/8/8/7K w - - 0 1",  # A move stalemates.
            "k7/8/1K6/8/8/8/8/2Q5 w - - 0 1",  # A move mates.
            "k7/7p/1Q6/8/8/8/8/K7 b - - 0 1",  # Only the pawn can move, and it loses.
            "8/8/8/2k5/8/8/8/KR5n w - - 0 1",  # A capture wins.
        ],
    )
    yield from (stronger_sides(), clocks(truth), no_answers(), far_pages(truth), many_pages())


def mates_in_one(ending: str, seed: int) -> Iterator[chess.Board]:
    """Random positions in which White mates at once."""
    white, black = ending.split("v")
    pieces, dice = list(map(chess.Piece.from_symbol, white + black.lower())), random.Random(seed)
    while True:
        p = chess.Board(None)
        squares = dice.sample(range(64), len(pieces))
        # Mates are far more common there.
        squares[len(white)] = dice.choice([chess.A1, chess.H1, chess.A8, chess.H8])
        p.set_piece_map(dict(zip(squares, pieces, strict=True)))
        is_whole = p.occupied.bit_count() == len(pieces) and p.is_valid()
        if is_whole and any(p.gives_check(move) for move in p.legal_moves):
            if any(q.is_checkmate() for q, _ in successors(p)):
                yield p


def stronger_sides() -> Case:
    about = "Endings whose stronger side has less worth, or is decided by each kind of piece"
    case = Case("stronger-sides", "excerpt", "A2", about)
    for ending in "KRPvKQ", "KQPvKRR", "KRPvKBB", "KBPvKNN", "KQNvKQP", "KQQvKQR":
        case.add(drawn_but_for_white(ending))
        for p in both_colours([next(mates_in_one(ending, 1)).fen()]):
            case.probes.append({"fen": p.fen(), "wdl": 2})
    return case


def drawn_but_for_white(ending: str) -> Draft:
    white, black = drawn(ending).sections[:2]
    return Draft(ending, [constant(WDL, WHITE, white.order, 4), black])


def clocks(truth: Truth) -> Case:
    fens = [f"8/8/8/8/8/2K4R/8/1k6 b - - {clock} 999" for clock in (1, 99, 100, 128, 257)]
    fens += [f"7k/8/6K1/8/8/8/8/R7 w - - {clock} 999" for clock in (200, 256)]
    fens += ["R6k/8/7K/8/8/8/8/8 b - - 150 999"]
    return Excerpt(truth, {}).case("clocks", "A1", "Clocks past 127 and past 255", fens)


def no_answers() -> Case:
    about = "Each way not to be legal or to have a right to castle, and which error comes first"
    case = Case("no-answers", "whole", "A11", about, verifier={"rule": "V1", "sound": True})
    case.add(drawn("KNvK"))
    crowd = "pppp4/8/8/8/8/PPPP4"
    for error, fens in {
        "illegal-position": [
            "8/8/8/3k4/8/8/8/KN5K w - -",
            "7k/8/8/3k4/8/8/8/KN6 w - -",
            "8/8/8/3k4/8/8/8/1N6 w - -",
            "8/8/8/3k4/8/8/8/KP6 w - -",
            "8/8/8/3k4/8/8/8/K6p w - -",
            "7p/8/8/3k4/8/8/8/K7 w - -",
            "8/8/8/3k4/2K5/8/8/1N6 w - -",
            "8/8/8/3k4/8/2N5/8/K7 w - -",
            "8/8/8/3k4/2P5/8/8/K7 w - -",
            "8/8/8/3k4/8/8/1p6/K7 b - -",
            "8/8/8/3k4/8/8/B7/K7 w - -",
            "8/8/8/3k4/8/8/8/K2Q4 w - -",
            "7k/8/8/8/8/8/8/4K2R w K -",
            f"P3k3/{crowd}/4K3 w - -",
        ],
        "castling-rights": [
            "4k3/8/8/8/8/8/8/R3K3 w Q -",
            "4k3/8/8/8/8/8/8/4K2R b K -",
            "4k2r/8/8/8/8/8/8/4K3 w k -",
            "r3k3/8/8/8/8/8/8/4K3 b q -",
            f"4k3/{crowd}/4K2R w K -",
        ],
        "too-many-pieces": ["rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w - -"],
    }.items():
        case.probes += [{"fen": f"{fen} 0 1", "errors": [error]} for fen in fens]
    # No game reaches this double check.
    case.add(drawn("KNNvK"))
    case.probes.append({"fen": "8/8/8/3k4/8/2N1N3/8/K7 b - - 0 1", "wdl": 0, "rule": "A1"})
    return case


def far_pages(truth: Truth) -> Case:
    about = "A sparse file: a guide spans byte 2^32 of the payload space, and all else lies beyond"
    positions = both_colours(["8/8/8/3k4/8/8/8/KR6 w - - 0 1", "8/8/8/8/8/2K4R/8/1k6 b - - 0 1"])
    case = Case("far-pages", "excerpt", "A9", about, [truth.probe(p, "A9") for p in positions])
    for draft in Excerpt(truth, {}).drafts(positions):
        case.add(replace(draft, extents_at=2**32 - 3))
    return case


def many_pages() -> Case:
    about = "A sparse file whose stream has 66,000 pages, with cells past 2^32"
    case, order = Case("many-pages", "excerpt", "A1", about), "KkQRrn"
    wanted = [255, 256, 32768, 65535, 65536, 65999]
    mates = mates_in_one("KQRvKRN", 2)
    positions = sorted((next(mates) for _ in range(60)), key=lambda p: cell(order, p))[9::10]
    pages: list[tuple[int, bytes | None]] = [(0, None)]
    for page, p in zip(wanted, positions, strict=True):
        block, offset = divmod(cell(order, p), 4096)
        pages += [(4096 * (block - page + at), None) for at in range(len(pages), page)]
        numbers = [4 if at == offset else 1 for at in range(4096)]
        pages.append((4096 * block, record_pages({0: lz4_record(numbers)})[0][1]))
        case.probes.append({"fen": fen_of(p), "wdl": 2})
    assert [first for first, _ in pages] == sorted({first for first, _ in pages})
    white = Section(WDL, WHITE, order, LZ4, pages=pages)
    case.add(Draft("KQRvKRN", [white, constant(WDL, BLACK, order, 1)]))
    return case
