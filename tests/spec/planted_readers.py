"""Shows that the kit fails readers with planted faults, each under the rule that it breaks.

Usage: planted_readers.py [GLOB...], with format-tests/ on PYTHONPATH. A glob picks faults by
their heading, such as 'R4 *'.

A faulty reader is the second reader with pieces of its source replaced. planted/*.txt lists the
faults. Each has a heading with its rule, a glob of the cases to try first, and what is wrong. Its
edits follow: the text to take out, on lines after `-`, and the text to put in, after `+`.

A list's line `codecs:` says which cases may catch its faults, as the runner's `--codecs` does. So a
reader that knows only some codecs is tested as strictly as any.
"""

import fnmatch
import inspect
import io
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, redirect_stderr
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import CodeType, ModuleType

import file_cases
import reader
from file_cases import Case, Json

# The reader's modules, each after those that it imports.
MODULES = [it for name, it in sys.modules.items() if name.startswith("second_reader.")] + [reader]
SOURCES = {module.__name__: inspect.getsource(module) for module in MODULES}
# Seconds of processor time after which a reader counts as stuck in one case.
PATIENCE = 60
# These show a fault that was planted badly. Any other exception is a reader that crashes.
MISPLANTED = (NameError, AttributeError, TypeError)


@cache
def compiled(name: str, source: str) -> CodeType:
    return compile(source, name, "exec")


@dataclass(frozen=True)
class Planted:
    rule: str
    likeliest: str
    fault: str
    edits: list[tuple[str, str]]
    codecs: set[int]

    def __str__(self) -> str:
        return f"{self.rule} {self.likeliest}: {self.fault}"

    def reader(self) -> ModuleType:
        sources = dict(SOURCES)
        for right, wrong in self.edits:
            places = [name for name, text in sources.items() for _ in range(text.count(right))]
            assert len(places) == 1, f"{self}: the reader has {right!r} not just once"
            sources[places[0]] = sources[places[0]].replace(right, wrong)
        module = ModuleType("")
        for name, source in sources.items():
            # An edit may use any name of the modules before, with no import.
            earlier, module = vars(module), ModuleType(name)
            vars(module).update(earlier | vars(module))
            sys.modules[name] = module
            exec(compiled(name, source), vars(module))
        return module


def unmarked(lines: str) -> str:
    return "\n".join(line[2:] for line in lines.splitlines())


def planted_faults() -> Iterator[Planted]:
    for path in sorted(Path(__file__).with_name("planted").glob("*.txt")):
        preamble, *entries = re.split(r"\n(?=[A-Z])", path.read_text())
        codecs = set(map(int, preamble.split("\ncodecs:")[1].split(",")))
        for entry in entries:
            heading = re.match(r"(\w+) (\S+): (.*)", entry)
            pairs = re.findall(r"((?:^- .*\n)+)((?:^\+.*\n?)+)", entry, re.MULTILINE)
            edits = [(unmarked(right), unmarked(wrong)) for right, wrong in pairs]
            assert heading and edits, f"{path}: {entry}"
            yield Planted(heading[1], heading[2], heading[3], edits, codecs)


def fails(faulty: ModuleType, rule: str, case: Case, folder: Path) -> bool:
    """It stops at the first wrong answer."""
    # Any probe with a category tests A10.
    probes = [one for one in case.probes if rule == one["rule"] or rule == "A10"]
    signal.setitimer(signal.ITIMER_VIRTUAL, PATIENCE)
    try:
        tablebase = faulty.Tablebase(folder) if probes else None
        for probe in probes:
            answer: Json = faulty.answer(tablebase, probe["fen"])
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
            faulty, likeliest = planted.reader(), planted.likeliest
            allowed = [it for it in cases if it[0].codecs <= planted.codecs]
            in_turn = sorted(allowed, key=lambda it: not fnmatch.fnmatch(it[0].name, likeliest))
            with redirect_stderr(io.StringIO()):
                failed = next((it[0] for it in in_turn if fails(faulty, planted.rule, *it)), None)
            if failed is None:
                print(f"The kit passes {planted}", flush=True)
                survivors += 1
            elif not fnmatch.fnmatch(failed.name, likeliest):
                print(f"It would be quicker to try {failed.name} first for {planted}", flush=True)
    print(f"The kit fails {len(chosen) - survivors} of {len(chosen)} readers with a planted fault")
    return int(survivors > 0 or not chosen)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
