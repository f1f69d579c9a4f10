"""Checks that every MUST in spec/ is a numbered rule, and that every rule has a test.

A rule is tested by a case or transcript of the kit, or by a Rust test with a comment such as
`Rule S14` or `Rules C1, C3` above it. Usage: check_rules.py, with format-tests/ on PYTHONPATH.
"""

import re
import sys
from collections import defaultdict
from pathlib import Path

import file_cases
import transcripts

ROOT = Path(__file__).resolve().parents[2]
RULE = r"[A-Z]\d+"


def stated_rules(faults: list[str]) -> dict[str, bool]:
    """Each rule, and whether it has a MUST."""
    rules: dict[str, bool] = {}
    for document in sorted(ROOT.glob("spec/*.md")):
        for number, line in enumerate(document.read_text().splitlines(), 1):
            place = f"{document.relative_to(ROOT)}:{number}"
            if row := re.match(rf"\| ({RULE}) \|", line):
                if row[1] in rules:
                    faults.append(f"{place}: there are two rules {row[1]}")
                rules[row[1]] = "MUST" in line
            elif "MUST" in line and "RFC 2119" not in line:
                faults.append(f"{place}: this MUST is in no numbered rule")
    return rules


def tested_rules() -> dict[str, set[str]]:
    tests: dict[str, set[str]] = defaultdict(set)
    for case in file_cases.cases():
        for part in *case.probes, case.fields.get("verifier", {}):
            for rule in part.get("rule", "").split():
                tests[rule].add(f"files/{case.name}")
    for name in transcripts.tests():
        for rule in transcripts.rule_of(name), "S16":
            tests[rule].add(f"transcripts/{name}")
    for source in *ROOT.glob("src/**/*.rs"), *ROOT.glob("tests/*/**/*.rs"):
        for heading, name in re.findall(
            r"((?:^ *(?://|#\[).*\n)+) *fn (\w+)", source.read_text(), re.M
        ):
            lists = re.findall(rf"Rules? ({RULE}(?:(?:,| and|, and) {RULE})*)", heading)
            for rule in re.findall(RULE, " ".join(lists)) if "#[test]" in heading else []:
                tests[rule].add(f"{source.relative_to(ROOT)}: {name}")
    return tests


def main() -> int:
    faults: list[str] = []
    rules, tests = stated_rules(faults), tested_rules()
    faults += [f"{rule} has no test" for rule, must in rules.items() if must and rule not in tests]
    faults += [
        f"{min(tests[rule])} names {rule}, which is no rule" for rule in tests.keys() - rules
    ]
    if "--list" in sys.argv:
        for rule in rules:
            print(f"{rule:4} {', '.join(sorted(tests[rule]))}")
    print("\n".join(faults) or f"Each of {sum(rules.values())} rules has a test")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
