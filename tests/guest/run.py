#!/usr/bin/env python3
"""Tests the package under a real systemd, in an emulated machine with an exFAT USB drive.

Run it as root on Debian 12 for x86-64, with qemu-system-x86, mmdebstrap, e2fsprogs and exfatprogs.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import image
from checks import STEPS, Guest
from machine import Failure, booted

ENDING, PIECES, POSITIONS = "KQvKR", "KQkr", 150
TOOLS = "qemu-system-x86_64", "mmdebstrap", "mke2fs", "mkfs.exfat", "dpkg-deb"


def random_fen(dice: random.Random) -> str:
    placed = dict(zip(dice.sample(range(64), len(PIECES)), PIECES, strict=True))
    ranks = ("".join(placed.get(8 * rank + file, "1") for file in range(8)) for rank in range(8))
    return f"{'/'.join(ranks)} {dice.choice('wb')} - - 0 1"


def make_files(work: Path, new: Path, old: Path) -> list[dict[str, Any]]:
    """Makes the disk that the guest has at /files, and gives the answers for its positions."""
    files, unpacked = work / "files", work / "package"
    files.mkdir(exist_ok=True)
    shutil.copy(new, files / "new.deb")
    shutil.copy(old, files / "old.deb")
    image.run("dpkg-deb", "--extract", new, unpacked)
    endbase, tables = unpacked / "usr/bin/endbase", files / "tables"
    image.run(endbase, "generate", ENDING, "--effort", "quick", "--dir", tables)
    dice = random.Random(1)
    fens = "".join(random_fen(dice) + "\n" for _ in range(3 * POSITIONS))
    # It ends with an error status, since some of them are not legal.
    command: list[str | Path] = [endbase, "probe", "--json", "-", "--dir", tables]
    lines = subprocess.run(command, input=fens, capture_output=True, text=True).stdout.splitlines()
    answers = [answer for answer in map(json.loads, lines) if "error" not in answer][:POSITIONS]
    assert len(answers) == POSITIONS, lines[:1]
    (files / "positions").write_text("".join(answer["fen"] + "\n" for answer in answers))
    image.make_ext4(files, work / "files.img", "128M")
    return answers


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package", type=Path, help="the .deb, from systemd/debian/build")
    parser.add_argument("--previous", type=Path, help="the .deb to upgrade from; else the same")
    parser.add_argument(
        "--work", type=Path, default=Path("target/guest"), help="where the disks are kept"
    )
    args = parser.parse_args()
    if missing := [tool for tool in TOOLS if not shutil.which(tool)]:
        parser.error(f"these programs are not installed: {', '.join(missing)}")
    if os.geteuid() != 0:
        parser.error("making the guest's disk needs root")
    for package in args.package, args.previous or args.package:
        if not package.is_file():
            parser.error(f"there is no file {package}")

    work: Path = args.work
    work.mkdir(parents=True, exist_ok=True)
    image.make_system(work.resolve())
    image.make_blank_stick(work / "stick.img")
    expected = make_files(work, args.package, args.previous or args.package)
    with booted(work) as machine:
        for step in STEPS:
            name = step.__name__.replace("_", " ")
            try:
                step(Guest(machine, expected))
            except (Failure, TimeoutError) as failure:
                print(f"FAIL  {name}: {failure}\nThe console's log is {work}/console.log")
                if isinstance(failure, Failure):
                    print(machine.attempt("journalctl --lines 40")[1])
                return 1
            print(f"pass  {name}", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
