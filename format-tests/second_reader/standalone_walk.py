"""codecs.md: Standalone, its walk, lenders and evidence."""

from functools import cache
from typing import NamedTuple, TypeVar

from second_reader.context import VOID
from second_reader.network import offset
from second_reader.standalone_questions import CALM, Ask, Inquiry, is_distance, kind_of

T = TypeVar("T")


@cache
def shade(x: int) -> int:
    return x % 8192 % 126 + 126 * (x // 8192) if is_distance(x) else 252 + kind_of(x)


def grade(key: int) -> int:
    return key // 6 if key < 48 else min(5 + key // 16, 14)


def moved(now: int, old: int, new: int) -> int:
    if old in (new, now):
        return now if old == new else new
    result = now + new - old
    return result if is_distance(max(now, old, new)) and 0 <= result < 16384 else VOID


class Walked(NamedTuple):
    """What a walked cell offers to later ones."""

    shade: int
    tactics: int
    shade_before: int


class Lenders:
    def __init__(
        self,
        others: dict[int, Walked],
        own: int,
        then: int,
        penalties: list[int],
        priors: list[int],
    ) -> None:
        keys = []
        for x, it in others.items():
            charges = 20 * (it.tactics != own) + 10 * (it.shade_before != then)
            if (key := penalties[x] + charges + priors[x]) < 255:
                keys.append((key, -x))
        self.key, self.best = self.least(keys)
        rest = [it for it in keys if others[-it[1]].shade != others[self.best].shade]
        rival_key, self.rival = self.least(rest)
        self.margin = 16 * grade(self.key) + (grade(rival_key - self.key) if rest else 15)

    @staticmethod
    def least(keys: list[tuple[int, int]]) -> tuple[int, int]:
        key, negated = min(keys, default=(255, -63))
        return key, -negated


def charge_shades(penalties: list[int], others: dict[int, Walked], own_shade: int) -> None:
    for x, penalty in enumerate(penalties):
        cost = min(6 * abs(others[x].shade - own_shade), 12) if x in others else 5
        penalties[x] = penalty - penalty // 8 + cost


class Walk:
    def __init__(self, ask: Ask, priors: list[list[list[int]]]) -> None:
        self.ask, self.priors = ask, priors
        self.m = [[VOID] * 64 for _ in range(64)]
        self.before = [[VOID] * 64] * 64
        self.down: list[dict[int, Walked]] = [{} for _ in range(64)]
        self.column_penalties = [[0] * b for b in range(64)]  # Only lower squares can lend.
        self.column_lenders, self.column_runs = [63] * 64, [0] * 64
        self.line_run = self.last_distance = 0

    def start_line(self, a: int, before: list[int]) -> None:
        self.before[a] = before
        self.across: dict[int, Walked] = {}
        self.line_penalties, self.line_lender = [0] * a, 63

    def cell(self, a: int, b: int, own: int) -> int:
        """The symbol of the next walked cell, whose tactics are `own`."""
        x, y, then = self.line_lender, self.column_lenders[b], shade(self.before[a][b])
        symbol, is_hit, refused = self.m[x][b], False, []
        if symbol != VOID and symbol == self.m[a][y]:
            up, left = self.down[b][x], self.across[y]
            signs = 16 * (then == up.shade) + 8 * (then == up.shade_before)
            signs += (
                4 * (then == left.shade_before) + 2 * (own == up.tactics) + (own == left.tactics)
            )
            entries = own, 16 * self.line_run + self.column_runs[b], signs
            is_hit, refused = self.ask(CALM, [3 * it + kind_of(symbol) for it in entries]), [symbol]
        if not is_hit:
            lines = Lenders(self.down[b], own, then, self.line_penalties, self.priors[0][a])
            columns = Lenders(self.across, own, then, self.column_penalties[b], self.priors[1][b])
            self.line_lender, self.column_lenders[b] = lines.best, columns.best
            near, facts = self.evidence(a, b, own, lines, columns)
            symbol, is_hit = Inquiry(self.ask, near, facts, refused).symbol()
            charge_shades(self.line_penalties, self.down[b], shade(symbol))
            charge_shades(self.column_penalties[b], self.across, shade(symbol))
            self.last_distance = symbol if is_distance(symbol) else self.last_distance
        self.m[a][b] = symbol
        self.down[b][a] = self.across[b] = Walked(shade(symbol), own, then)
        runs = self.line_run, self.column_runs[b]
        self.line_run, self.column_runs[b] = (min(run + 1, 15) if is_hit else 0 for run in runs)
        return symbol

    def evidence(
        self, a: int, b: int, own: int, lines: Lenders, columns: Lenders
    ) -> tuple[list[int], list[int]]:
        m, x, y, then = self.m, lines.best, columns.best, self.before[a][b]
        of_line, of_column, corner = m[x][b], m[a][y], m[x][y]
        is_better = corner != of_line and lines.key <= columns.key
        line_leads = of_line != VOID and (of_column in (VOID, corner) or is_better)

        def pair(by_line: T, by_column: T) -> list[T]:
            return [by_line, by_column] if line_leads else [by_column, by_line]

        def changed(x: int, y: int) -> int:
            old = VOID if m[x][y] == VOID else self.before[x][y]
            return VOID if then == VOID else moved(m[x][y], old, then)

        news, rivals = pair(changed(x, b), changed(a, y)), (m[lines.rival][b], m[a][columns.rival])
        near = [*pair(of_line, of_column), news[0], *pair(*rivals), news[1], corner, then]
        near += [m[a][b - 1] if b % 8 else VOID, m[a - 1][b] if a % 8 else VOID]
        near += [m[a][b - 8] if b >= 8 else VOID, m[a - 8][b] if a >= 8 else VOID]
        near += [moved(of_line, corner, of_column), moved(rivals[0], m[lines.rival][y], of_column)]
        near += [moved(rivals[1], m[x][columns.rival], of_line), self.last_distance]

        lent = pair(self.down[b].get(x), self.across.get(y))
        first, second = (it is not None and it.tactics == own for it in lent)
        facts = [2 * line_leads + (then == VOID), *pair(3 * lines.margin, 3 * columns.margin)]
        return near, [*facts, 12 * own + 2 * first + second, 3 * offset(b, a)]
