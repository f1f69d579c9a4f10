"""format.md: Answering a position."""

import sys
from collections.abc import Iterable, Iterator
from functools import cache, partial
from pathlib import Path

import chess

from second_reader.cells import cell_of, placement, reordering, runs
from second_reader.common import DTM, DTZ, WDL, Decoder, Failure, Refusal, require, sign
from second_reader.container import Stream, Table, strength
from second_reader.context import context_codec
from second_reader.guided import guided_codec
from second_reader.outcome import outcome_codec, regional_codec
from second_reader.records import constant_codec, lz4_codec
from second_reader.standalone import standalone_codec

CATEGORIES = {2: "win", 1: "cursed-win", 0: "draw", -1: "blessed-loss", -2: "loss"}
CODECS = [constant_codec, lz4_codec, outcome_codec, context_codec]
CODECS += [guided_codec, guided_codec, regional_codec, standalone_codec]


def oriented(p: chess.Board) -> tuple[str, chess.Board]:
    """The ending of a position, and the position with the colours that its table has."""
    white, black = (
        "".join(x * len(p.pieces("PNBRQK".index(x) + 1, colour)) for x in "KQRBNP")
        for colour in (chess.WHITE, chess.BLACK)
    )
    if strength(black) > strength(white) or (white == black and p.turn == chess.BLACK):
        return f"{black}v{white}", p.mirror()
    return f"{white}v{black}", p


def side_to_move(p: chess.Board) -> int:
    return 0 if p.turn == chess.WHITE else 1


@cache
def decoder(stream: Stream) -> Decoder:
    return CODECS[stream.codec](stream)


def number_at(stream: Stream, squares: list[int]) -> int:
    """The squares are in the stream's order."""
    s = placement(stream.order, squares)
    return decoder(stream)(cell_of(stream.order, s), s)


def wdl_of(number: int) -> int:
    require(number <= 4, "R18")
    return number - 2


def stored(stream: Stream, p: chess.Board) -> int:
    """The number in the cell of a position that is already oriented."""
    pieces = [chess.Piece.from_symbol(run[0]) for run in runs(stream.order)]
    return number_at(stream, [x for it in pieces for x in p.pieces(it.piece_type, it.color)])


def after(p: chess.Board, moves: Iterable[chess.Move]) -> Iterator[tuple[chess.Board, bool]]:
    """The position that each move leads to, and whether the move zeroes."""
    for move in moves:
        q = p.copy(stack=False)
        q.push(move)
        yield q, p.is_zeroing(move)


class Tablebase:
    """The tables of a folder. None stands for an absent value."""

    def __init__(self, folder: Path) -> None:
        self.streams: dict[tuple[str, int], dict[int, Stream]] = {}
        self.refused: set[str] = set()
        for path in sorted(folder.iterdir()):
            if path.name.endswith(".ebt") and path.is_file():
                self.add(path)

    def add(self, path: Path) -> None:
        table = None
        try:
            table = Table(path)
            for layer, streams in table.layers().items():
                self.streams.setdefault((table.ending, layer), streams)
                for stream in streams.values():
                    stream.sign_at = partial(self.sign_at, stream)
        except Refusal as refusal:
            print(f"{path}: refused by rule {refusal.rule}", file=sys.stderr)
            if table is not None:  # Past R4, the header's ending can be trusted.
                self.refused.add(table.ending)

    def outcomes(self, ending: str, side: int) -> Stream:
        if (ending, WDL) not in self.streams:
            raise Failure("corrupt-table" if ending in self.refused else "missing-table")
        return self.streams[ending, WDL][side]

    def sign_at(self, stream: Stream, s: list[int]) -> int:
        outcomes = self.outcomes(stream.table.ending, stream.side)
        squares = [s[i] for i in reordering(stream.order, outcomes.order)]
        return sign(wdl_of(number_at(outcomes, squares)))

    def wdl_without_right(self, p: chess.Board) -> int:
        if p.occupied == p.kings:
            return 0
        ending, p = oriented(p)
        return wdl_of(stored(self.outcomes(ending, side_to_move(p)), p))

    def wdl(self, p: chess.Board) -> int:
        results = [-self.wdl_without_right(q) for q, _ in after(p, p.generate_legal_ep())]
        if not results or not all(map(p.is_en_passant, p.legal_moves)):
            results.append(self.wdl_without_right(p))
        return max(results)

    def distance(self, layer: int, p: chess.Board) -> int | None:
        w = self.wdl(p)
        if p.occupied == p.kings:
            return 0
        ending, p = oriented(p)
        streams = self.streams.get((ending, layer))
        if streams is None:
            return None
        if w == 0 or p.is_checkmate():
            return 0
        if layer == DTZ and w == 2 and self.wins_at_once(p):
            return 1
        is_stored = not p.has_legal_en_passant() and side_to_move(p) in streams
        codec = streams[side_to_move(p)].codec if is_stored else None
        plies = stored(streams[side_to_move(p)], p) if is_stored else 0
        is_blank = layer == DTM and codec in (4, 5, 7) and plies == 0
        if codec == 5 and not is_blank:
            least = 4 * plies - 2 - (w > 0)
            is_least = self.mates_within(p, least)
            if is_least is None:
                return None
            plies = least if is_least else least + 2
        elif is_stored and not is_blank:
            if layer == DTM:
                plies = 2 * plies - (w > 0)
        else:
            sought = p.generate_legal_captures() if is_blank else p.legal_moves
            scores = [
                self.move_score(layer, q, zeroes)
                for q, zeroes in after(p, sought)
                if sign(self.wdl(q)) == -sign(w)
            ]
            require(scores != [], "R20")
            if None in scores:
                return None
            plies = abs(min(score for score in scores if score is not None))
        require(plies >= 1 and (layer == DTM or (plies > 100) == (abs(w) == 1)), "R19")
        return sign(w) * plies

    def mates_within(self, p: chess.Board, plies: int) -> bool | None:
        outcome, (name, p) = sign(self.wdl(p)), oriented(p)
        held = self.streams.get((name, DTM), {})
        own = None if p.has_legal_en_passant() else held.get(side_to_move(p))
        half = stored(own, p) if own and own.codec == 5 else 0
        if not held or p.is_checkmate() or (own and half == 0):
            exact = 0 if p.is_checkmate() else self.distance(DTM, p)
            return None if exact is None else abs(exact) <= plies
        if own and (shorter := 4 * half - 2 - (outcome > 0)) != plies:
            return shorter < plies
        onward = [q for q, _ in after(p, p.generate_legal_moves()) if outcome * self.wdl(q) < 0]
        require(len(onward) > 0, "R20")
        found = set()
        for q in onward:
            found.add(self.mates_within(q, plies - 1))
            if (outcome > 0) in found:
                return outcome > 0
        return None if None in found else outcome < 0

    def wins_at_once(self, p: chess.Board) -> bool:
        moves = after(p, p.legal_moves)
        return any(q.is_checkmate() or (zeroes and self.wdl(q) == -2) for q, zeroes in moves)

    def move_score(self, layer: int, q: chess.Board, zeroes: bool) -> int | None:
        if q.is_checkmate():
            return 1
        if layer == DTZ and zeroes:
            return {-2: 1, -1: 101, 1: -101, 2: -1}[self.wdl(q)]
        d = self.distance(layer, q)
        return None if d is None else -d - sign(d)


def category(p: chess.Board, w: int, dtz: int | None) -> str | None:
    clock = p.halfmove_clock
    if abs(w) < 2 or clock == 0 or p.is_checkmate():
        return CATEGORIES[w]
    if clock >= 100:
        return CATEGORIES[sign(w)]
    if dtz is None:
        return None
    return CATEGORIES[w if clock + abs(dtz) <= 100 else sign(w)]
