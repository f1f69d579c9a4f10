"""The commands on Windows."""

import json
import os
import signal
import subprocess
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import ProxyHandler, build_opener

from wine import PREFIX, PROGRAMS, ROOK_WINS, SECONDS, SYZYGY, TABLES, OnDrive, text_of

QUEEN_WINS = "8/8/8/4k3/8/8/8/3QK3 w - - 0 1"
GENERATE = ["generate", "KRvK", "--effort", "quick", "--dir", "served"]
GAME = f'[Event "Übung"]\r\n[FEN "{ROOK_WINS}"]\r\n\r\n1. Ra4 Kd5 2. Rd4+ Kxd4 *\r\n'.encode()


class Mirror(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


class Commands(OnDrive):
    def endbase(self, *words: str, given: bytes = b"", status: int = 0) -> str:
        return self.call("endbase", *words, given=given, status=status)

    def rook_table(self) -> str:
        return self.fill("tables", TABLES / "KRvK.ebt")

    def names(self, subfolder: str) -> list[str]:
        """Those of the tables, and of anything hidden."""
        names = os.listdir(self.folder / subfolder)
        return sorted(name for name in names if name.startswith(".") or name.endswith(".ebt"))

    def test_answers_are_those_of_linux(self) -> None:
        tables = self.rook_table()
        for given, words in [
            (b"", ["probe", ROOK_WINS]),
            (f"{ROOK_WINS}\r\n".encode("utf-16"), ["probe", "--json", "--moves", "-"]),
            (b"", ["line", "--pgn", ROOK_WINS]),
            (b"hint\r\nRa4\r\nresign\r\n", ["play", ROOK_WINS]),
            (GAME, ["annotate", "--better-line"]),
            (b"", ["find", "KRvK", "--mate", "1", "--limit", "3"]),
            (b"", ["stats", "KRvK"]),
        ]:
            with self.subTest(words):
                linux = [os.environ["ENDBASE"], *words, "--dir", str(self.folder / "tables")]
                expected = text_of(subprocess.run(linux, input=given, capture_output=True))
                self.assertEqual(self.endbase(*words, "--dir", tables, given=given), expected)

    def test_two_runs_make_the_tables_of_linux_in_the_data_folder(self) -> None:
        runs = [self.start("endbase", "generate", "KPvK", "--effort", "quick") for _ in range(2)]
        for run in runs:
            printed, _ = run.communicate(timeout=SECONDS)
            self.assertEqual(run.returncode, 0, printed)
        (data,) = PREFIX.glob("drive_c/users/*/AppData/Local/endbase/tables")
        self.assertEqual(self.names(str(data)), [f"K{piece}vK.ebt" for piece in "BNPQR"])
        for table in data.glob("*.ebt"):
            self.assertEqual(table.read_bytes(), (TABLES / table.name).read_bytes(), table.name)
        self.assertIn("White mates in 14", self.endbase("probe", ROOK_WINS))

    def test_a_syzygy_file_is_sealed_in_the_users_folder(self) -> None:
        tables = self.fill("syzygy", SYZYGY / "KQvK.rtbw")
        answer = self.endbase("probe", "--json", "--dir", tables, QUEEN_WINS)
        self.assertEqual(json.loads(answer)["wdl"], 2)
        self.assertTrue(list(PREFIX.glob("drive_c/users/*/AppData/Local/endbase/seals/*.seal")))

    def test_solve_needs_no_table_and_keeps_its_result(self) -> None:
        flags = ["--json", "--dir", self.fill("empty"), "--solved", f"{self.path}\\solved"]
        for command in "solve", "probe":
            answer = json.loads(self.endbase(command, *flags, ROOK_WINS).splitlines()[0])
            self.assertEqual((answer["dtz"], answer["dtm"]), (27, 27))
            self.assertTrue([it for it in (self.folder / "solved").rglob("*") if it.is_file()])

    def test_copy_makes_a_mirror_and_downloads_from_it(self) -> None:
        syzygy = self.fill("syzygy", SYZYGY / "KQvK.rtbw")
        self.endbase("copy", "--from", self.rook_table(), "--from", syzygy, "--to", "mirror")
        handler = partial(Mirror, directory=str(self.folder / "mirror"))
        server = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=server.serve_forever).start()
        self.addCleanup(server.shutdown)
        url = f"http://127.0.0.1:{server.server_port}"
        self.endbase("copy", "--from", url, "--to", f"{self.path}\\fetched")
        self.assertEqual(self.names("fetched"), ["KRvK.ebt"])
        for file in TABLES / "KRvK.ebt", SYZYGY / "KQvK.rtbw":
            self.assertEqual((self.folder / "fetched" / file.name).read_bytes(), file.read_bytes())
        self.endbase("verify", "fetched")

    def test_verify_expands_a_wildcard_and_finds_damage(self) -> None:
        self.rook_table()
        self.endbase("verify", "--deep", "--sample", "50", "tables\\*.ebt")
        with (self.folder / "tables/KRvK.ebt").open("r+b") as table:
            table.seek(-100, os.SEEK_END)
            table.write(b"damage")
        self.assertIn("KRvK.ebt", self.endbase("verify", "tables\\*.ebt", status=1))

    def test_a_suggested_command_is_quoted_for_the_shell(self) -> None:
        tables = self.rook_table()
        printed = self.endbase("probe", "--dir", f"{tables}\\", QUEEN_WINS, status=1)
        self.assertIn(f'endbase generate KQvK --dir "{tables}"', printed)

    def test_annotate_replaces_its_output_but_not_its_input(self) -> None:
        (self.folder / "in.pgn").write_bytes(GAME)
        (self.folder / "out.pgn").write_text("earlier")
        words = ["annotate", "--dir", self.rook_table(), "in.pgn", "--output"]
        self.endbase(*words, f"{self.path}\\out.pgn")
        self.assertIn("Übung", (self.folder / "out.pgn").read_text(encoding="utf-8"))
        self.assertIn("is the input", self.endbase(*words, "IN.PGN", status=1))
        self.assertEqual(self.names("."), [])

    def test_uci_plays_from_the_tables_and_else_lets_the_engine(self) -> None:
        uci = self.start(
            "endbase", "uci", "--dir", self.rook_table(), "--", f"Z:{PROGRAMS}/engine.exe"
        )
        for position, best in ("startpos", "e2e4"), ("fen 4k3/8/4K3/8/8/8/8/R7 w - - 0 1", "a1a8"):
            print(f"uci\r\nposition {position}\r\ngo depth 1\r", file=uci.stdin)
            self.assertEqual(self.read_until(uci, "bestmove"), f"bestmove {best}")
        uci.communicate("quit\r\n", timeout=SECONDS)
        self.assertEqual(uci.returncode, 0)

    def test_web_takes_up_a_table_that_is_replaced_while_open_and_stops_on_ctrl_c(self) -> None:
        self.endbase(*GENERATE, "--layers", "wdl")
        web = self.start("endbase", "web", "--dir", "served", "--listen", "127.0.0.1:0")
        address = self.read_until(web, "Open http").split()[-1]

        def ask(key: str) -> object:
            url = f"{address}standard?fen={ROOK_WINS.replace(' ', '_')}"
            with build_opener(ProxyHandler({})).open(url, timeout=SECONDS) as reply:
                return json.load(reply)[key]

        self.assertEqual((ask("category"), ask("dtm")), ("maybe-win", None))
        self.endbase(*GENERATE)
        deadline = time.monotonic() + SECONDS
        while ask("dtm") != 27:
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.5)
        web.send_signal(signal.SIGINT)
        self.assertEqual(web.wait(SECONDS), 0)
        self.assertEqual(self.names("served"), ["KRvK.ebt"])

    def test_a_table_that_another_program_holds_stays_until_that_has_ended(self) -> None:
        self.endbase(*GENERATE, "--layers", "wdl")
        table = self.folder / "served/KRvK.ebt"
        before = table.read_bytes()
        engine = self.start("engine", "served\\KRvK.ebt")
        print("isready", file=engine.stdin)
        self.read_until(engine, "readyok")
        self.assertIn("another program has the file open", self.endbase(*GENERATE, status=1))
        self.assertEqual(table.read_bytes(), before)
        engine.communicate("quit\n", timeout=SECONDS)
        self.endbase(*GENERATE)
        self.assertEqual(table.read_bytes(), (TABLES / table.name).read_bytes())
        self.assertEqual(self.names("served"), ["KRvK.ebt"])

    def test_the_daemon_needs_linux(self) -> None:
        for words in ["serve", "--dir", "x"], ["status"], ["probe", "--socket", "x", ROOK_WINS]:
            self.assertRegex(self.endbase(*words, status=1), "needs? Linux")
