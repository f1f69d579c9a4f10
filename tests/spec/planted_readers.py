"""Shows that the kit fails readers with planted faults, each under the rule that it breaks.

Usage: planted_readers.py [GLOB...], with format-tests/ on PYTHONPATH. A glob picks faults by
their heading, such as 'R4 *'.

A faulty reader is format-tests/reader.py with pieces of its source replaced. planted/*.txt lists
the faults. Each has a heading with its rule, a glob of the cases to try first, and what is wrong.
Its edits follow: the text to take out, on lines after `-`, and the text to put in, after `+`.
"""

import fnmatch
import io
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, redirect_stderr
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

import file_cases
from file_cases import Case, Json

SOURCE = (file_cases.FILES.parent / "reader.py").read_text()
# Seconds of processor time after which a reader counts as stuck in one case.
PATIENCE = 60
# These show a fault that was planted badly. Any other exception is a reader that crashes.
MISPLANTED = (NameError, AttributeError, TypeError)


@dataclass(frozen=True)
class Planted:
    rule: str
    likeliest: str
    fault: str
    edits: list[tuple[str, str]]

    def __str__(self) -> str:
        return f"{self.rule} {self.likeliest}: {self.fault}"

    def reader(self) -> ModuleType:
        source = SOURCE
        for right, wrong in self.edits:
            assert source.count(right) == 1, f"{self}: reader.py has {right!r} not just once"
            source = source.replace(right, wrong)
        module = sys.modules["faulty"] = ModuleType("faulty")
        exec(compile(source, str(self), "exec"), module.__dict__)
        return module


def unmarked(lines: str) -> str:
    return "\n".join(line[2:] for line in lines.splitlines())


def planted_faults() -> Iterator[Planted]:
    for path in sorted(Path(__file__).with_name("planted").glob("*.txt")):
        for entry in re.split(r"\n(?=[A-Z])", path.read_text())[1:]:
            heading = re.match(r"(\w+) (\S+): (.*)", entry)
            pairs = re.findall(r"((?:^- .*\n)+)((?:^\+.*\n?)+)", entry, re.MULTILINE)
            edits = [(unmarked(right), unmarked(wrong)) for right, wrong in pairs]
            assert heading and edits, f"{path}: {entry}"
            yield Planted(heading[1], heading[2], heading[3], edits)


def fails(reader: ModuleType, rule: str, case: Case, folder: Path) -> bool:
    """It stops at the first wrong answer."""
    # Any probe with a category tests A10.
    probes = [one for one in case.probes if rule == one["rule"] or rule == "A10"]
    signal.setitimer(signal.ITIMER_VIRTUAL, PATIENCE)
    try:
        tablebase = reader.Tablebase(folder) if probes else None
        for probe in probes:
            answer: Json = reader.answer(tablebase, probe["fen"])
            findings = file_cases.judge(case.name, probe, answer)
            if any(found.fault and found.rule == rule for found in findings):
                return True
    except MISPLANTED:
        raise
    except Exception:
        return True
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return False


def stuck(*_: object) -> None:
    raise TimeoutError


def main(patterns: list[str]) -> int:
    signal.signal(signal.SIGVTALRM, stuck)
    chosen = [
        planted
        for planted in planted_faults()
        if any(fnmatch.fnmatch(str(planted), pattern) for pattern in patterns or ["*"])
    ]
    survivors = 0
    with ExitStack() as stack:
        cases = [(case, stack.enter_context(case.unpacked())) for case in file_cases.cases()]
        for planted in chosen:
            reader, likeliest = planted.reader(), planted.likeliest
            in_turn = sorted(cases, key=lambda it: not fnmatch.fnmatch(it[0].name, likeliest))
            with redirect_stderr(io.StringIO()):
                failed = next((it[0] for it in in_turn if fails(reader, planted.rule, *it)), None)
            if failed is None:
                print(f"The kit passes {planted}", flush=True)
                survivors += 1
            elif not fnmatch.fnmatch(failed.name, likeliest):
                print(f"It would be quicker to try {failed.name} first for {planted}", flush=True)
    print(f"The kit fails {len(chosen) - survivors} of {len(chosen)} readers with a planted fault")
    return int(survivors > 0 or not chosen)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
