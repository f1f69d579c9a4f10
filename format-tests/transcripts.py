"""Plays the conversations in transcripts/ to a server. README.md describes their form."""

import json
import re
import socket
import struct
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

import file_cases
from connection import HEADER, PROBE, Connection, Fault, message, position, probe
from findings import Finding

TRANSCRIPTS = Path(__file__).resolve().parent / "transcripts"
ERRORS = dict(
    enumerate(
        "illegal-position castling-rights too-many-pieces missing-table corrupt-table".split(), 2
    )
)
CATEGORIES = {-2: "loss", -1: "blessed-loss", 0: "draw", 1: "cursed-win", 2: "win"}
TOO_LARGE = 19
ENDINGS, STATUS = 4, 6

Talk = Callable[[Connection], list[Finding]]


def steps(path: Path) -> list[list[str]]:
    """The words of each step. An indented line continues the one before."""
    text = re.sub(r"#.*", "", path.read_text())
    return [step.split() for step in re.split(r"\n(?=\S)", text) if step.strip()]


def matches(pattern: list[str], data: bytes) -> bool:
    """Whether `data` starts as `pattern` says. More may follow, as in any reply."""
    at = 0
    for word in pattern:
        size = 2 + int.from_bytes(data[at : at + 2], "little") if word == "text" else 1
        if at + size > len(data):
            return False
        if word not in ("text", "??") and f"{data[at]:02x}" not in word.split("|"):
            return False
        at += size
    return True


def play_step(connection: Connection, verb: str, words: list[str]) -> None:
    if verb == "hello":
        connection.greet()
    elif verb == ">":
        connection.send(bytes.fromhex(" ".join(words)))
    elif verb == "<":
        reply = connection.reply()
        data = struct.pack("<IHH", reply.tag, reply.kind, reply.status) + reply.body
        if not matches(words, data):
            raise Fault(f"expected {' '.join(words[:40])}, got {data[:40].hex(' ')}")
    elif verb == "pause":
        time.sleep(float(words[0]))
    elif verb == "shutdown":
        connection.socket.shutdown(socket.SHUT_WR)
    elif verb == "closed":
        if connection.receive(1):
            raise Fault("the server sent more where it should close")
    elif verb != "edition":  # Some frozen transcripts have this mark.
        raise ValueError(f"a transcript has the unknown step {verb!r}")


def play(path: Path, connection: Connection) -> list[Finding]:
    for verb, *words in steps(path):
        play_step(connection, verb, words)
    return []


def values(connection: Connection) -> list[Finding]:
    """Every probe of the served tables, in one request."""
    connection.greet()
    probes = file_cases.load("quick").probes
    connection.send(probe(1, [position(one["fen"]) for one in probes]))
    reply, at, findings = connection.reply(), 4, []
    if reply.status != 0 or reply.body[:4] != struct.pack("<I", len(probes)):
        raise Fault(f"{len(probes)} positions got status {reply.status}, {reply.body[:40]!r}")
    try:
        for one in probes:
            answer: file_cases.Json
            if status := reply.body[at]:
                answer = {"error": ERRORS.get(status, status)}
                at += 3 + struct.unpack_from("<H", reply.body, at + 1)[0]
            else:
                wdl, category, present, dtz, dtm = struct.unpack_from("<bbBii", reply.body, at + 1)
                answer = {"wdl": wdl, "category": CATEGORIES.get(category)}
                answer |= {"dtz": dtz if present & 2 else None, "dtm": dtm if present & 4 else None}
                at += 12
            findings += file_cases.judge("s01-values", one, answer)
    except (IndexError, struct.error):
        raise Fault("the reply ends before its last answer") from None
    return findings


def largest_batch(connection: Connection) -> list[Finding]:
    """As many positions as the server allows, and then one more."""
    max_request_bytes, max_batch = connection.greet()
    fitting = (max_request_bytes - 9) // 72
    kings = position("8/8/8/3k4/8/8/8/K7 w - - 0 1")
    for count, status in (max_batch, 0), (max_batch + 1, TOO_LARGE), (1, 0):
        connection.send(probe(count, [kings] * min(count, fitting)))
        reply = connection.reply()
        if count <= fitting and reply.status != status:
            raise Fault(f"{count} positions got status {reply.status}, not {status}")
    return []


def longest_request(connection: Connection) -> list[Finding]:
    """As many bytes as the server allows, and then one more."""
    max_request_bytes, _ = connection.greet()
    connection.send(HEADER.pack(max_request_bytes, 1, 0x8000, 0) + bytes(max_request_bytes))
    play_step(connection, "<", "01 00 00 00 00 80 11 00".split())
    connection.send(HEADER.pack(max_request_bytes + 1, 2, PROBE, 0))
    play_step(connection, "<", "02 00 00 00 02 00 13 00".split())
    play_step(connection, "closed", [])
    return []


def stream_bytes(table: Path) -> int:
    """The size that ENDINGS gives for a file that supplies all of its streams."""
    header = table.read_bytes()
    entries = header[48:][: 48 * int.from_bytes(header[10:12], "little")]
    return sum(
        4096 * own_pages + -(-4096 * length // 4092)
        for kind, length, own_pages in struct.iter_unpack("<H22xQ8xQ", entries)
        if kind == 1
    )


def sizes(connection: Connection) -> list[Finding]:
    connection.greet()
    connection.send(message(1, ENDINGS, b""))
    body = connection.reply().body
    for table in sorted((file_cases.FILES / "quick").glob("*.ebt")):
        name, size = table.stem.encode(), stream_bytes(table)
        if struct.pack(f"<H{len(name)}sBQ", len(name), name, 7, size) not in body:
            raise Fault(f"ENDINGS does not list {table.stem} with all layers and {size} bytes")
    return []


def state(connection: Connection) -> list[Finding]:
    """The members of STATUS that a client may rely on."""
    connection.greet()
    connection.send(message(1, STATUS, b""))
    body = connection.reply().body
    members = file_cases.parse(body)
    if not isinstance(members.get("version"), str) or json.dumps(members.get("max_pieces")) != "4":
        raise Fault(f"expected a string `version` and a `max_pieces` of 4, got {body[:200]!r}")
    return []


def rule_of(name: str) -> str:
    return f"S{int(name[1:3])}"


def converse(name: str, talk: Talk, path: str, timeout: float) -> list[Finding]:
    """Runs `talk` on a connection of its own."""
    rule = rule_of(name)
    with closing(Connection(path, timeout)) as connection:
        try:
            # Every reply has been held to S16 on its way in.
            return [*talk(connection), Finding(rule, name), Finding("S16", name)]
        except Fault as fault:
            return [Finding(fault.rule or rule, name, str(fault))]


def tests() -> dict[str, Callable[[str, float], list[Finding]]]:
    """By name. Each takes the socket's path and a timeout."""
    paths = TRANSCRIPTS.glob("*.txt")
    talks: dict[str, Talk] = {path.stem: partial(play, path) for path in paths}
    talks |= {"s01-values": values, "s05-longest": longest_request, "s08-largest": largest_batch}
    talks |= {"s01-status": state, "s01-sizes": sizes}
    return {name: partial(converse, name, talks[name]) for name in sorted(talks)}
