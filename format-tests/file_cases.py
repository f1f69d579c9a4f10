"""Runs a reader's or a verifier's command on the cases in files/."""

import json
import os
import shutil
import struct
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from findings import Finding

FILES = Path(__file__).resolve().parent / "files"
PAGE = 4096
ASSIGNED_CODECS = range(8)

Json = dict[str, Any]


def spread(pages: Path, table: Path) -> None:
    """Writes the sparse table that a `.pages` file stands for."""
    with table.open("wb") as out:
        for number, page in struct.iter_unpack(f"<Q{PAGE}s", pages.read_bytes()):
            out.seek(PAGE * number)
            out.write(page)


@dataclass(frozen=True)
class Case:
    name: str
    fields: Json

    @property
    def probes(self) -> list[Json]:
        """Each with its rule."""
        return [{"rule": self.fields["rule"], **probe} for probe in self.fields["probes"]]

    @cached_property
    def codecs(self) -> set[int]:
        """The assigned ones that its files name, and so the ones that a reader has to know."""
        found = set()
        for table in (FILES / self.name).iterdir():
            if table.suffix in (".ebt", ".pages"):
                with table.open("rb") as source:
                    source.seek(8 if table.suffix == ".pages" else 0)
                    header = source.read(PAGE).ljust(PAGE, b"\0")
                entries = header[48:][: 48 * min(int.from_bytes(header[10:12], "little"), 84)]
                sections = struct.iter_unpack("<H2xBxH40x", entries)
                found |= {codec for kind, layer, codec in sections if kind == 1 and layer <= 2}
        return found.intersection(ASSIGNED_CODECS)

    @contextmanager
    def unpacked(self) -> Iterator[Path]:
        """A copy of the tables, so that the command neither sees the answers nor harms the kit."""
        with tempfile.TemporaryDirectory() as folder:
            for table in (FILES / self.name).glob("*.ebt"):
                copy = shutil.copyfile(table, Path(folder, table.name))
                if "extend_to" in self.fields:
                    os.truncate(copy, self.fields["extend_to"])
            for pages in (FILES / self.name).glob("*.pages"):
                spread(pages, Path(folder, f"{pages.stem}.ebt"))
            yield Path(folder)


def load(name: str) -> Case:
    return Case(name, json.loads((FILES / name / "case.json").read_bytes()))


def cases() -> list[Case]:
    return [load(path.parent.name) for path in sorted(FILES.glob("*/case.json"))]


def run(command: list[str], path: Path, text: str, timeout: float) -> tuple[int, list[bytes], str]:
    """The exit status, the lines of output, and words for how it ended."""
    words = command if any("{}" in word for word in command) else [*command, "{}"]
    words = [word.replace("{}", str(path)) for word in words]
    try:
        done = subprocess.run(words, input=text.encode(), capture_output=True, timeout=timeout)
    except subprocess.TimeoutExpired:
        return -1, [], f"it did not end within {timeout:g} seconds"
    last_words = "".join(done.stderr.decode(errors="replace").strip().splitlines()[-1:])
    ending = f"it ended with status {done.returncode} {last_words[:200]}".strip()
    return done.returncode, [line for line in done.stdout.splitlines() if line.strip()], ending


def judge(case: str, probe: Json, answer: Json) -> list[Finding]:
    """Compares an answer with what a probe expects."""

    def compare(rule: str, keys: list[str]) -> Finding:
        expected = {key: probe[key] for key in keys if key in probe}
        # As text, since Python takes true and 1.0 for 1.
        got = {key: answer[key] for key in expected if key in answer}
        right = "error" not in answer and json.dumps(got) == json.dumps(expected)
        return finding(rule, right, json.dumps(expected))

    def finding(rule: str, right: bool, expected: str) -> Finding:
        got = json.dumps({key: value for key, value in answer.items() if key != "fen"})
        fault = f"{probe['fen']}: expected {expected}, got {got[:300]}"
        return Finding(rule, case, None if right else fault)

    if "errors" in probe:
        errors = probe["errors"]
        return [finding(probe["rule"], answer.get("error") in errors, " or ".join(errors))]
    values = compare(probe["rule"], ["wdl", "dtz", "dtm"])
    if values.fault or "category" not in answer or "category" not in probe:
        return [values]
    return [values, compare("A10", ["category"])]


def parse(line: bytes) -> Json:
    try:
        answer = json.loads(line)
    except ValueError:
        answer = None
    return answer if isinstance(answer, dict) else {"no object": line.decode(errors="replace")}


def test_reader(case: Case, command: list[str], timeout: float) -> list[Finding]:
    probes = case.probes
    if not probes:
        return []
    with case.unpacked() as folder:
        text = "".join(probe["fen"] + "\n" for probe in probes)
        status, lines, ending = run(command, folder, text, timeout)
    if len(lines) != len(probes) or status < 0:
        fault = f"{len(lines)} lines for {len(probes)} positions, and {ending}"
        return [Finding(rule, case.name, fault) for rule in {probe["rule"] for probe in probes}]
    answers = zip(probes, map(parse, lines), strict=True)
    return [found for probe, answer in answers for found in judge(case.name, probe, answer)]


def test_verifier(case: Case, command: list[str], timeout: float) -> list[Finding]:
    if "verifier" not in case.fields:
        return []
    rule, sound = case.fields["verifier"]["rule"], case.fields["verifier"]["sound"]
    findings = []
    with case.unpacked() as folder:
        for table in sorted(folder.iterdir()):
            status, _, ending = run(command, table, "", timeout)
            fault = f"{table.name} is {'sound' if sound else 'not sound'}, and {ending}"
            findings.append(Finding(rule, case.name, None if status == int(not sound) else fault))
    return findings
