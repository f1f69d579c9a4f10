"""Writes a fuzz target's first inputs, drawn from the conformance kit and the specification.

Usage: seeds.py TARGET FOLDER
"""

import json
import os
import random
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
KIT = ROOT / "format-tests"


def position() -> Iterator[bytes]:
    for case in KIT.glob("files/*/case.json"):
        yield from (probe["fen"].encode() for probe in json.loads(case.read_text())["probes"][-5:])
    board = b"r3k2r/8/8/3pP3/8/8/8/R3K2R"
    yield from (board + rest for rest in (b" w HAha d6 0 1", b"_w", b" w - - hmvc 3; fmvn 4;"))
    yield from (b'[FEN "' + board + b' b - - 1 2"]', b"KRP vs KR", b"wdl, dtm", b"PppRRKk")


def protocol() -> Iterator[bytes]:
    def stream(lines: list[str]) -> bytes:
        return b"\x05" + bytes.fromhex(" ".join(line[1:].split("#")[0] for line in lines))

    for path in KIT.glob("transcripts/*.txt"):
        yield stream(re.findall(r"^>.*(?:\n .*)*", re.sub("#.*", "", path.read_text()), re.M))
    for document in ROOT.glob("spec/*.md"):
        for block in re.findall(r"```transcript\n(.*?)```", document.read_text(), re.S):
            yield stream(re.findall(r"^[<>].*", block, re.M))
    # The reply to ATTACH, with the header of a table whose first page holds nothing else.
    page = (KIT / "files/split/KQvK.ebt").read_bytes()
    body = bytes(12) + b"\1\0\0\0\1\0\0\0\0\x30\0" + page[:48] + page[-4:] + bytes(4)
    yield b"\x05" + len(body).to_bytes(4, "little") + b"\1\0\0\0\x09\0\0\0" + body


def table() -> Iterator[bytes]:
    for path in KIT.glob("files/*/*.ebt"):
        if path.stat().st_size <= 32768:
            yield path.read_bytes()[:-4].rstrip(b"\0")
    noise = random.Random(1)
    for kind in range(9):
        for order in range(8):
            yield bytes([kind, order, 0, 37, 9, 0, 40, 40, 0, 0, 20]) + noise.randbytes(100)


def syzygy() -> Iterator[bytes]:
    """The files that `cargo test` writes, and real ones if there is a reference folder."""
    for folder in (
        ROOT / "target/tmp/syzygy-tables",
        Path(os.getenv("ENDBASE_REFERENCE", ""), "syzygy"),
    ):
        yield from (
            path.read_bytes() for path in folder.glob("*.rtb?") if path.stat().st_size <= 32768
        )


if __name__ == "__main__":
    name, folder = sys.argv[1:]
    seeds = {"position": position, "protocol": protocol, "syzygy": syzygy, "table": table}[name]()
    for number, seed in enumerate(seeds):
        Path(folder, f"seed-{number}").write_bytes(seed)
