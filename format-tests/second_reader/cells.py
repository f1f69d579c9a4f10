"""format.md: From position to cell."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from math import comb

import chess
from chess import square_file as file
from chess import square_rank as rank

PAIR_BASE = [0, 36, 100, 136, 200, 264, 300, 364, 428, 492]


@cache
def runs(letters: str) -> list[str]:
    return ["".join(run) for _, run in groupby(letters)]


def leading_pieces(order: str) -> int:
    return 0 if "P" in order.upper() else 1 if len(order) == 3 else 2


def is_order(order: str, pieces: str) -> bool:
    return (
        sorted(order) == sorted(pieces)
        and len(runs(order)) == len(set(order))
        and "P" not in order.upper().lstrip("P")
        and all(order.count(letter) == 1 for letter in order[: leading_pieces(order)])
    )


@cache
def reordering(order: str, other: str) -> list[int]:
    """The place in `order` of each piece of the `other`."""
    return sorted(range(len(order)), key=lambda i: other.index(order[i]))


def triangle(s: int) -> int:
    return file(s) * (file(s) + 1) // 2 + rank(s)


def pawn_number(s: int) -> int:
    return 12 * min(file(s), 7 - file(s)) + 2 * (rank(s) - 1) + (file(s) < 4)


def placement(order: str, s: list[int]) -> list[int]:
    if order[0] in "Pp":
        if max(map(pawn_number, s[: order.count(order[0])])) % 2 == 0:
            s = [x ^ 7 for x in s]
    else:
        if file(s[0]) > 3:
            s = [x ^ 7 for x in s]
        if rank(s[0]) > 3:
            s = [x ^ 56 for x in s]
        decider = s[1] if len(s) > 3 and rank(s[0]) == file(s[0]) else s[0]
        if rank(decider) > file(decider):
            s = [8 * file(x) + rank(x) for x in s]
    placed: list[int] = []
    for run in runs(order):
        squares = s[len(placed) :][: len(run)]
        placed += sorted(squares, key=pawn_number) if run[0] in "Pp" else sorted(squares)
    return placed


def set_rank(m: list[int]) -> int:
    return sum(comb(x, i + 1) for i, x in enumerate(m))


@cache
def lead_base(k: int, h: int) -> int:
    return sum(comb(2 * j + 1, k - 1) for j in range(h))


def cell_of(order: str, s: list[int]) -> int:
    # The first group's radix only ever multiplies 0, so it does not appear.
    at = leading_pieces(order)
    if at == 0:
        at = order.count(order[0])
        m = [pawn_number(x) for x in s[:at]]
        block = lead_base(at, m[-1] // 2) + set_rank(m[:-1])
    elif at == 1:
        block = triangle(s[0])
    else:
        block = PAIR_BASE[triangle(s[0])] + (triangle(s[1]) if rank(s[0]) == file(s[0]) else s[1])
    for run in runs(order[at:-2]):
        m = s[at : at + len(run)]
        if run[0] in "Pp":
            block = block * comb(48, len(m)) + set_rank([pawn_number(x) for x in m])
        else:
            block = block * comb(64, len(m)) + set_rank(m)
        at += len(m)
    return 4096 * block + 64 * s[-2] + s[-1]


def set_of_rank(digit: int, k: int) -> list[int]:
    members: list[int] = []
    for i in range(k, 0, -1):
        members.insert(0, max(x for x in range(64) if comb(x, i) <= digit))
        digit -= comb(members[0], i)
    return members


def outer_squares(order: str, block: int) -> list[int]:
    pawns = {pawn_number(x): x for x in range(8, 56)}
    below = {triangle(x): x for x in range(64) if rank(x) <= file(x)}
    lead = leading_pieces(order) or order.count(order[0])
    squares: list[int] = []
    for group in reversed(runs(order[lead:-2])):
        block, digit = divmod(block, comb(48 if group[0] in "Pp" else 64, len(group)))
        squares[:0] = (pawns[x] if group[0] in "Pp" else x for x in set_of_rank(digit, len(group)))
    if leading_pieces(order) == 0:
        h = max(h for h in range(24) if lead_base(lead, h) <= block)
        numbers = [*set_of_rank(block - lead_base(lead, h), lead - 1), 2 * h + 1]
        return [pawns[x] for x in numbers] + squares
    if lead == 1:
        return [below[block]]
    first = bisect_right(PAIR_BASE, block) - 1
    second = block - PAIR_BASE[first]
    return [below[first], second if below[first] % 9 else below[second], *squares]


def live_cells(order: str, side: int, outer: Sequence[int], a: int) -> Iterator[tuple[int, bool]]:
    """The live columns of line `a` of a block, and whether the side to move is in check there."""
    if a in outer or (order[-2] == order[-3] and a < outer[-1]):
        return
    *pieces, last = map(chess.Piece.from_symbol, order)
    board = chess.Board(None)
    board.turn = side == 0
    board.set_piece_map(dict(zip([*outer, a], pieces, strict=True)))
    for b in range(a + 1 if order[-1] == order[-2] else 0, 64):
        if b != a and b not in outer:
            board.set_piece_at(b, last)
            if not board.was_into_check():
                yield b, board.is_check()
            board.remove_piece_at(b)
