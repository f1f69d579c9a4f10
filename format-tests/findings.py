"""The results of checks, and their report."""

from collections import defaultdict
from dataclasses import dataclass

FAULTS_SHOWN = 3


@dataclass(frozen=True)
class Finding:
    """One check of one rule. It passed unless it has a fault."""

    rule: str
    case: str
    fault: str | None = None


def rule_order(rule: str) -> tuple[str, int]:
    return rule[0], int(rule[1:])


def report(findings: list[Finding]) -> bool:
    """Prints a line for each rule, and says whether all passed."""
    by_rule: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        by_rule[finding.rule].append(finding)
    failed = 0
    for rule in sorted(by_rule, key=rule_order):
        faults = [finding for finding in by_rule[rule] if finding.fault]
        checks = len(by_rule[rule])
        print(f"{rule:4} {'FAIL' if faults else 'pass'}  {checks - len(faults)} of {checks}")
        for finding in faults[:FAULTS_SHOWN]:
            print(f"     {finding.case}: {finding.fault}")
        failed += bool(faults)
    print(f"{len(by_rule) - failed} of {len(by_rule)} rules passed, in {len(findings)} checks")
    return failed == 0
