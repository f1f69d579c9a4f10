"""Checks `uci`, `annotate`, `line` and `play` with python-chess as the referee.

With --syzygy, the defence and the verdicts come from Syzygy's tables wherever that folder
has the ending.
"""

import argparse
import io
import json
import random
import subprocess
from collections import Counter
from pathlib import Path
from typing import Any

import chess
import chess.engine
import chess.pgn
import chess.syzygy

BROWNE = "K3r3/8/5k2/Q7/8/8/8/8 w - - 0 1"
KORCHNOI_KASPAROV = """[White "Korchnoi"]
[Black "Kasparov"]
[SetUp "1"]
[FEN "8/3K4/3R4/4k3/8/8/8/6q1 w - - 0 69"]

69.Re6+ Kf5 70.Rd6 Qa7+ 71.Kd8 Ke5 72.Rg6 Qa5+ 73.Kd7 Qa4+ 74.Ke7 Qh4+ 75.Kf8 Qd8+
76.Kf7 Kf5 77.Rh6 Qd7+ 78.Kf8 Kg5 0-1
"""
# The depth is for the engine, which chooses the moves where there is no DTM.
CLOCKS = chess.engine.Limit(white_clock=3000, black_clock=3000, depth=8)


class Referee:
    """Runs the program, and knows the values of positions."""

    def __init__(self, args: argparse.Namespace) -> None:
        self.program: str = args.endbase
        self.source = ["--socket", args.socket] if args.socket else ["--dir", args.dir]
        self.syzygy = chess.syzygy.Tablebase()
        if args.syzygy:
            self.syzygy.add_directory(args.syzygy)
        self.prober = subprocess.Popen(
            self.command("probe", "--json", "--moves", "-"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.tally: Counter[str] = Counter()

    def command(self, name: str, *args: str) -> list[str]:
        return [self.program, name, *self.source, *args]

    def game_from(self, name: str, *args: str, text: str = "") -> chess.pgn.Game:
        command = self.command(name, *args)
        pgn = subprocess.check_output(command, input=text, text=True)
        game = chess.pgn.read_game(io.StringIO(pgn[pgn.index("[") :]))
        assert game is not None and not game.errors, pgn
        return game

    def probe(self, board: chess.Board) -> Any:
        assert self.prober.stdin and self.prober.stdout
        print(board.fen(), file=self.prober.stdin, flush=True)
        answer = json.loads(self.prober.stdout.readline())
        assert "error" not in answer, answer
        return answer

    def opposition(self, board: chess.Board, chance: random.Random | None) -> chess.Move:
        """Any move with the best outcome and DTZ. Without `chance`, the best by DTM."""
        if chance is None:
            return chess.Move.from_uci(self.probe(board)["moves"][0]["uci"])
        ranks = {
            chess.Move.from_uci(move["uci"]): (move["wdl"], -move["dtz"])
            for move in self.probe(board)["moves"]
        }
        try:
            ranks = {move: self.syzygy_rank(board, move) for move in board.legal_moves}
            self.tally["replies from Syzygy's tables"] += 1
        except KeyError:
            self.tally["replies from Endbase's tables"] += 1
        best = max(ranks.values())
        return chance.choice([move for move, rank in ranks.items() if rank == best])

    def syzygy_rank(self, board: chess.Board, move: chess.Move) -> tuple[int, int]:
        after = board.copy(stack=False)
        after.push(move)
        dtz = self.syzygy.probe_dtz(after) if after.halfmove_clock else 0
        return -self.syzygy.probe_wdl(after), dtz


def play_out(
    referee: Referee,
    engine: chess.engine.SimpleEngine,
    board: chess.Board,
    chance: random.Random | None,
) -> bool | None:
    """Plays the engine's side to move against the tables, and gives the winner."""
    ours, promised = board.turn, None
    while not board.is_game_over():
        if board.halfmove_clock >= 100 or board.is_repetition():
            return None
        if board.turn != ours:
            board.push(referee.opposition(board, chance))
            continue
        played = engine.play(board, CLOCKS, info=chess.engine.INFO_ALL)
        assert played.move and played.info.get("tbhits"), f"the engine played {board.fen()}"
        mate = played.info["score"].relative.mate()
        assert promised is None or (mate and mate < promised), board.fen()
        if mate and mate > 0:
            # The engine's own search counts selective depth, and may lose sight of its mate.
            promised = None if "seldepth" in played.info else mate
            line = board.copy(stack=False)
            for move in played.info["pv"]:
                assert line.halfmove_clock < 100
                line.push(move)
            assert line.is_checkmate() and len(line.move_stack) == 2 * mate - 1
        board.push(played.move)
    return not board.turn if board.is_checkmate() else None


def random_board(ending: str, chance: random.Random) -> chess.Board:
    white, black = chance.sample(ending.split("v"), 2)
    while True:
        board = chess.Board(None)
        board.turn = chance.choice(chess.COLORS)
        letters = white + black.lower()
        squares = chance.sample(chess.SQUARES, len(letters))
        for letter, square in zip(letters, squares, strict=True):
            board.set_piece_at(square, chess.Piece.from_symbol(letter))
        board.halfmove_clock = chance.randrange(100)
        if board.is_valid() and not board.is_game_over():
            return board


def check_uci(referee: Referee, args: argparse.Namespace) -> None:
    chance = random.Random(args.seed)
    names = sorted(path.name.split(".")[0] for path in Path(args.dir).glob("*.ebt"))
    by_size = [[name for name in names if len(name) == size + 1] for size in (4, 5)]
    assert all(by_size), "the folder needs endings of four and of five pieces"
    command = referee.command("uci", "--timeout", "60000", "--", args.engine)
    if args.play_on_syzygy:
        command[2:4] = ["--dir", args.syzygy]
        by_size = [
            [name for name in names if Path(args.syzygy, f"{name}.rtbz").exists()]
            for names in by_size
        ]
    with chess.engine.SimpleEngine.popen_uci(command, timeout=60) as engine:
        opening = engine.play(chess.Board(), chess.engine.Limit(depth=5))
        assert opening.move and opening.move in chess.Board().legal_moves
        board = chess.Board(BROWNE)
        assert len(engine.analyse(board, CLOCKS, multipv=3)) == 3
        assert play_out(referee, engine, board, chance) == chess.WHITE
        board = chess.Board(BROWNE)
        assert play_out(referee, engine, board, None) == chess.WHITE
        assert board.fullmove_number == 35 or args.play_on_syzygy
        print("Browne's position is won against the longest defence by DTZ and by DTM")

        wins = draws = 0
        while wins < args.wins or draws < args.draws:
            size = (wins if wins < args.wins else draws) % 2
            board = random_board(chance.choice(by_size[size]), chance)
            value = referee.probe(board)
            if value["category"] == "win" and wins < args.wins:
                if wins % 4 < 2:
                    board.halfmove_clock = 100 - value["dtz"]
                start, side = board.fen(), board.turn
                assert play_out(referee, engine, board, chance) == side, start
                wins += 1
            elif value["category"] not in ("win", "loss") and wins == args.wins:
                start, side = board.fen(), board.turn
                assert play_out(referee, engine, board, chance) in (None, side), start
                referee.tally[f"held from {value['category']}"] += 1
                draws += 1
        print(f"Won all {wins} wins and lost none of {draws} draws: {dict(referee.tally)}")
        check_repetitions(referee, engine, chance)


def check_repetitions(
    referee: Referee, engine: chess.engine.SimpleEngine, chance: random.Random
) -> None:
    """Wins a game in which the best move's position has already stood twice."""
    for _ in range(10):
        board = random_board("KRvK", chance)
        board.halfmove_clock = 0
        while referee.probe(board)["dtz"] < 15 or not shuffle_twice(referee, board):
            board = random_board("KRvK", chance)
            board.halfmove_clock = 0
        side = board.turn
        assert play_out(referee, engine, board, chance) == side, board.root().fen()


def shuffle_twice(referee: Referee, board: chess.Board) -> bool:
    """Plays best moves there and back until the winner must avoid a repetition."""
    there = []
    for _ in range(2):
        there.append(chess.Move.from_uci(referee.probe(board)["moves"][0]["uci"]))
        board.push(there[-1])
    back = [chess.Move(move.to_square, move.from_square) for move in there]
    for move in back + there:
        if move not in board.legal_moves:
            return False
        board.push(move)
    # Stepping back puts the winner before the positions that have now stood twice.
    if back[0] not in board.legal_moves:
        return False
    board.push(back[0])
    others = [move for move in board.legal_moves if move != back[1]]
    if not others:
        return False
    board.push(others[0])
    return bool(referee.probe(board)["category"] == "win")


def check_annotate(referee: Referee) -> None:
    """Works out each verdict anew from the distances before and after the move."""
    game = referee.game_from("annotate", text=KORCHNOI_KASPAROV)
    nodes = list(game.mainline())
    assert len(nodes) == 20 and game.headers["Result"] == "0-1"
    for node in nodes:
        before, after = referee.probe(node.parent.board()), referee.probe(node.board())
        assert referee.syzygy.get_wdl(node.board(), after["wdl"]) == after["wdl"]
        assert after["wdl"] == -before["wdl"], "no move of this game changed the result"
        lost = abs(abs(after["dtm"]) + 1 - abs(before["dtm"])) // 2
        comment = " ".join(node.comments)
        if lost == 0:
            assert not node.nags and not comment, comment
            continue
        verb = "loses" if before["wdl"] > 0 else "shortens the defence by"
        assert node.nags == {chess.pgn.NAG_DUBIOUS_MOVE}
        assert comment.startswith(f"Endbase: {verb} {lost} move"), comment
        best = node.parent.board()
        best.push_san(comment.split("Best is ")[1].split(":")[0])
        assert abs(referee.probe(best)["dtm"]) + 1 == abs(before["dtm"])
    marked = sum(bool(node.nags) for node in nodes)
    assert marked > 0
    print(f"Korchnoi against Kasparov: 20 verdicts hold, and {marked} moves are marked")


def check_written_games(referee: Referee) -> None:
    for fen in (BROWNE, "8/8/7k/8/1pP5/7K/8/8 b - c3 0 1"):
        game = referee.game_from("line", "--pgn", fen)
        assert game.end().board().is_checkmate()
        assert game.end().board().result() == game.headers["Result"]
        for node in game.mainline():
            value = referee.probe(node.parent.board())
            keeping = [move for move in value["moves"] if move["wdl"] == value["wdl"]]
            assert bool(node.nags) == (len(keeping) == 1 < len(value["moves"]))
    drawn = referee.game_from("line", "--pgn", "7K/8/k1P5/7p/8/8/8/8 w - - 0 1")
    assert all(referee.probe(node.board())["wdl"] == 0 for node in drawn.mainline())
    assert [bool(node.nags) for node in drawn.mainline()][:1] == [True]
    flags = ("--better-line", "--summary")
    lengthened = referee.game_from("annotate", *flags, text=KORCHNOI_KASPAROV)
    assert len(list(lengthened.mainline())) == 20
    for node in lengthened.mainline():
        assert len(node.parent.variations) == 1 + len(node.nags)
    saved = referee.game_from("play", "browne", text="Ka7\nresign\nsave /dev/stdout\n")
    assert saved.headers["Result"] == "0-1" and len(list(saved.mainline())) == 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--endbase", default="endbase", help="the program")
    parser.add_argument("--dir", required=True, help="tables of four and five pieces")
    parser.add_argument("--socket", help="a daemon that serves them")
    parser.add_argument("--syzygy", help="a folder of Syzygy tables")
    parser.add_argument("--play-on-syzygy", action="store_true", help="give `uci` only those")
    parser.add_argument("--engine", default="/usr/games/stockfish")
    parser.add_argument("--wins", type=int, default=200)
    parser.add_argument("--draws", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    referee = Referee(args)
    with referee.prober:
        check_annotate(referee)
        check_written_games(referee)
        check_uci(referee, args)


if __name__ == "__main__":
    main()
