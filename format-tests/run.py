#!/usr/bin/env python3
"""Tests a reader, a verifier or a server against the Endbase specification, and reports by rule.

Examples:
  run.py reader -- endbase probe --solved off --json - --dir
  run.py reader --codecs 0,1,2 -- ./my-reader
  run.py verifier -- endbase verify
  run.py server /tmp/endbase.sock
"""

import argparse
import fnmatch
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import file_cases
import transcripts
from findings import Finding, report

Test = Callable[[], list[Finding]]


def codec_numbers(text: str) -> set[int]:
    known = {str(codec): codec for codec in file_cases.ASSIGNED_CODECS}
    words = {word.strip() for word in text.split(",")}
    if unknown := words - known.keys():
        raise argparse.ArgumentTypeError(f"{min(unknown)!r} is none of {','.join(known)}")
    return {known[word] for word in words}


def arguments() -> argparse.Namespace:
    options = argparse.ArgumentParser(add_help=False)
    options.add_argument("--only", action="append", metavar="GLOB", help="run only these cases")
    options.add_argument("--timeout", type=float, default=300, help="seconds for one case")
    options.add_argument("--jobs", type=int, default=2, help="cases to run at once")
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    subjects = parser.add_subparsers(dest="subject", required=True)
    for subject, gets in ("reader", "a folder"), ("verifier", "a file"):
        command = subjects.add_parser(
            subject, parents=[options], help=f"a command that gets {gets}"
        )
        command.add_argument(
            "--codecs",
            type=codec_numbers,
            default=set(file_cases.ASSIGNED_CODECS),
            metavar="LIST",
            help="run only the cases that need no other codecs than these, such as 0,1,2",
        )
        command.add_argument("command", nargs="+", help=f"it gets {gets} at {{}}, or else last")
    server = subjects.add_parser("server", parents=[options], help="a server's Unix socket")
    server.add_argument("socket", help="the server has files/quick and files/r16-served")
    return parser.parse_args()


def tests(args: argparse.Namespace) -> dict[str, Test]:
    if args.subject == "server":
        found = transcripts.tests()
        return {name: partial(test, args.socket, args.timeout) for name, test in found.items()}
    test = file_cases.test_reader if args.subject == "reader" else file_cases.test_verifier
    cases = [case for case in file_cases.cases() if case.codecs <= args.codecs]
    return {case.name: partial(test, case, args.command, args.timeout) for case in cases}


def main() -> int:
    args = arguments()
    chosen = [
        test
        for name, test in tests(args).items()
        if any(fnmatch.fnmatch(name, pattern) for pattern in args.only or ["*"])
    ]
    try:
        with ThreadPoolExecutor(max(1, args.jobs)) as pool:
            findings = [found for some in pool.map(lambda test: test(), chosen) for found in some]
    except OSError as error:
        print(f"run.py: cannot reach the {args.subject}: {error}", file=sys.stderr)
        return 2
    if not findings:
        print(f"run.py: no case for a {args.subject} matches these options", file=sys.stderr)
        return 2
    return 0 if report(findings) else 1


if __name__ == "__main__":
    sys.exit(main())
