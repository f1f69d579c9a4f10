"""Shows that the kit fails readers with planted faults, each under the rule that it breaks.

A faulty reader is format-tests/reader.py with one piece of its source replaced.
Usage: planted_readers.py, with format-tests/ on PYTHONPATH.
"""

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import file_cases

SOURCE = (file_cases.FILES.parent / "reader.py").read_text()


class Planted(NamedTuple):
    rule: str
    # Cases whose names start so are tried, until one shows the fault.
    cases: str
    right: str
    wrong: str


def skipping(rule: str) -> Planted:
    """A reader that never makes the check of one rule."""
    cases = f"{rule[0].lower()}{rule[1:]:0>2}"
    return Planted(rule, cases, "    if not holds:", f"    if not holds and rule != {rule!r}:")


REFUSALS = [f"R{n}" for n in range(1, 21)] + [f"K{n}" for n in range(1, 12)]
# Without the check of one of these, reader.py still gives no answer, so they get faults by hand.
BACKED_UP = "R2", "R4", "R15", "K2"

PLANTED = [
    *(skipping(rule) for rule in REFUSALS if rule not in BACKED_UP),
    Planted("R2", "r02", 'return page[PAYLOAD:] == struct.pack("<I", checksum)', "return True"),
    Planted("R4", "r04", "text(name)", "text(name.split(bytes(1))[0])"),
    Planted("R15", "r15", "if WDL in layers and len(layers[WDL]) < sides:", "if False:"),
    Planted("K2", "k02", "data[at : at + 9]", "data[at : at + 10]"),
    Planted("A1", "orders-pawnless", "decider = s[1] if", "decider = s[0] if"),
    Planted("A1", "orders-pawns", "sorted(squares, key=pawn_number)", "sorted(squares)"),
    Planted("A1", "orders-pawns", "block * comb(48, len(m))", "block * comb(64, len(m))"),
    Planted("A1", "long-mate", "data[cell % 4096 :: 4096]", "data[cell % 4096 :][:1]"),
    Planted("A1", "odd-records", "data[at : at + 9]", "data[at : at + 8]"),
    Planted("A1", "wild-outcomes", "// 64, 15)", "// 64, 16)"),
    Planted("A1", "wild-outcomes", "filter_word >>= margin", "pass"),
    Planted("A1", "wild-outcomes", "(score[v], v)", "(score[v], -v)"),
    Planted("A1", "wild-contexts", "data[3] % 16", "data[3]"),
    Planted("A1", "wild-contexts", "next(self.rest, 0)", "next(self.rest, 255)"),
    Planted("A2", "quick", " or (white == black and p.turn == chess.BLACK)", ""),
    Planted("A3", "en-passant-only", "not all(map(p.is_en_passant, p.legal_moves))", "True"),
    Planted("A3", "en-passant", "not p.has_legal_en_passant() and ", ""),
    Planted("A3", "en-passant", "q.push(move)", "q.push(move); q.ep_square = None"),
    Planted("A3", "en-passant", "p.status() & chess.STATUS_INVALID_EP_SQUARE", "False"),
    Planted("A4", "promotions", "abs(min(score", "abs(max(score"),
    Planted("A4", "fifty-moves", "(plies > 100)", "(plies >= 100)"),
    Planted("A5", "free-cells", "w == 2 and self.wins_at_once(p)", "False"),
    Planted("A6", "absent-successor", "if None in scores:", "if set(scores) == {None}:"),
    Planted("A7", "split", "setdefault((table.ending, layer)", "setdefault((path.stem, layer)"),
    Planted("A8", "unknown-sections", "flags % 2 == 0", "flags == 0"),
    Planted("A8", "later-codec", 'require(skipped_wdl, "R15")', 'require(False, "R15")'),
    Planted("A9", "scattered", "(offset + length - 1) // PAYLOAD + 1", "offset // PAYLOAD + 1"),
    Planted("A10", "quick", "clock + abs(dtz) <= 100", "clock + abs(dtz) < 100"),
    Planted("A11", "quick", "if p.clean_castling_rights():", "if False:"),
]


def is_caught(planted: Planted) -> bool:
    assert planted.right in SOURCE, f"reader.py no longer has {planted.right!r}"
    cases = [case for case in file_cases.cases() if case.name.startswith(planted.cases)]
    with tempfile.TemporaryDirectory() as folder:
        faulty = Path(folder, "faulty.py")
        text = SOURCE.replace(planted.right, planted.wrong)
        # A reader that cannot even start would fail every case, and show nothing.
        compile(text, faulty, "exec")
        faulty.write_text(text)
        command = [sys.executable, str(faulty)]
        findings = (found for case in cases for found in file_cases.test_reader(case, command, 300))
        return any(found.fault and found.rule == planted.rule for found in findings)


def main() -> None:
    with ThreadPoolExecutor(2) as pool:
        results = zip(PLANTED, pool.map(is_caught, PLANTED), strict=True)
        missed = [str(planted) for planted, caught in results if not caught]
    assert not missed, "the kit passes these faults:\n" + "\n".join(missed)
    print(f"The kit fails each of {len(PLANTED)} readers with a planted fault")


if __name__ == "__main__":
    main()
