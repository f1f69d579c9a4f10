"""Asks a server through berserk, Lichess's own client, with python-chess as the referee.

Only the base URL differs from a program that asks Lichess.
"""

import argparse
import random
import subprocess
from contextlib import contextmanager

import berserk
import chess
import chess.syzygy
import requests

ENDINGS = ["KQkr", "KRkp", "KPkp", "KBNk", "KRkn", "KPPk", "KQkp", "KPk", "KBkn"]
ORDER = (
    "loss unknown syzygy-loss maybe-loss blessed-loss draw cursed-win maybe-win syzygy-win win"
).split()


@contextmanager
def server(endbase, folder):
    command = [endbase, "web", "--dir", folder, "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().split()[1]
        finally:
            process.terminate()


def client_of(url):
    session = requests.Session()
    session.trust_env = False
    return berserk.Client(session, tablebase_url=url).tablebase


def random_board(rng):
    while True:
        board, letters = chess.Board(None), rng.choice(ENDINGS)
        for letter, square in zip(letters, rng.sample(range(64), len(letters)), strict=True):
            board.set_piece_at(square, chess.Piece.from_symbol(letter))
        board.turn = rng.random() < 0.5
        if board.is_valid():
            return board.mirror() if rng.random() < 0.5 else board


def exact_category(board, dtz, clock_before):
    if dtz == 0:
        return "draw"
    in_time = board.is_checkmate() or abs(dtz) + board.halfmove_clock <= 100
    if in_time and clock_before < 100:
        return "win" if dtz > 0 else "loss"
    return "cursed-win" if dtz > 0 else "blessed-loss"


def check_facts(board, facts, clock_before, syzygy):
    assert facts["checkmate"] == board.is_checkmate()
    assert facts["stalemate"] == board.is_stalemate()
    assert facts["insufficient_material"] == board.is_insufficient_material()
    assert facts["precise_dtz"] in (facts["dtz"], None)
    if facts["precise_dtz"] is not None:
        assert facts["category"] == exact_category(board, facts["dtz"], clock_before)
    if syzygy:
        theirs = syzygy.probe_dtz(board)
        assert facts["dtz"] * theirs >= 0 and abs(facts["dtz"]) - abs(theirs) in (0, 1)


def check_reply(board, reply, syzygy):
    check_facts(board, reply, board.halfmove_clock - 1, syzygy)
    moves = {move["uci"]: move for move in reply["moves"]}
    assert sorted(moves) == sorted(move.uci() for move in board.legal_moves)
    for move in board.legal_moves:
        facts, after = moves[move.uci()], board.copy()
        after.push(move)
        assert (facts["san"], facts["zeroing"]) == (board.san(move), board.is_zeroing(move))
        assert facts["conversion"] == bool(board.is_capture(move) or move.promotion)
        check_facts(after, facts, board.halfmove_clock, syzygy)
    places = [ORDER.index(move["category"]) for move in reply["moves"]]
    assert places == sorted(places)


def check_rounded(board, exact, rounded):
    """Syzygy files may leave a category open, and may never give another than the exact one."""
    pairs = [(exact, rounded)]
    moves = {move["uci"]: move for move in exact["moves"]}
    pairs += [(moves[move["uci"]], move) for move in rounded["moves"]]
    for sure, facts in pairs:
        assert facts["precise_dtz"] in (sure["dtz"], None), board.fen()
        if facts["category"].startswith("syzygy-"):
            assert sure["category"].endswith(facts["category"].removeprefix("syzygy-"))
        else:
            assert facts["category"] == sure["category"], board.fen()
    return any(facts["category"].startswith("syzygy-") for _, facts in pairs)


def play_out(client, board):
    while not board.is_game_over():
        board.push_uci(client.standard(board.fen())["moves"][0]["uci"])
    return board


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--endbase", required=True)
    parser.add_argument("--dir", required=True, help="all tables of 3 and 4 pieces")
    parser.add_argument("--syzygy", help="Syzygy's files of 3 and 4 pieces")
    args = parser.parse_args()
    syzygy = args.syzygy and chess.syzygy.open_tablebase(args.syzygy)
    rng = random.Random(1)

    with server(args.endbase, args.dir) as url:
        client = client_of(url)
        game = play_out(client, chess.Board("K3r3/8/5k2/Q7/8/8/8/8 w - - 0 1"))
        assert game.is_checkmate() and len(game.move_stack) == 69
        try:
            client.standard("8/8/8/8/8/8/8/8 w")
            raise AssertionError("an empty board got an answer")
        except berserk.exceptions.ResponseError as error:
            assert error.status_code == 400

        cases = []
        for board in (random_board(rng) for _ in range(200)):
            # The last plies of the clock are where categories go wrong.
            dtz = client.standard(board.fen())["dtz"]
            board.halfmove_clock = rng.choice([0, 100, 100 - abs(dtz), 101 - abs(dtz)])
            cases.append((board, client.standard(board.fen())))
            check_reply(*cases[-1], syzygy)
    print(f"berserk: Browne's mate, and {len(cases)} positions with all their moves")

    if not syzygy:
        print("skipped: the comparison with Syzygy files, for want of --syzygy")
        return
    with server(args.endbase, args.syzygy) as url:
        client, doubts = client_of(url), 0
        for board, exact in cases:
            reply = client.standard(board.fen())
            check_reply(board, reply, syzygy)
            doubts += check_rounded(board, exact, reply)
        assert doubts > 0
        assert play_out(client, chess.Board("K3r3/8/5k2/Q7/8/8/8/8 w - - 0 1")).is_checkmate()
    print(f"berserk: the same on Syzygy files, whose rounding leaves {doubts} open")


if __name__ == "__main__":
    main()
