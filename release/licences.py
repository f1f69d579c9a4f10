"""Prints the licences of the crates that a package links: licences.py PACKAGE TRIPLE"""

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

Crate = dict[str, Any]

NOTICE = re.compile(r"(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)


def output(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def linked_crates(package: str, triple: str) -> list[Crate]:
    """Without Endbase's own, and without those that only run in the compiler."""
    options = ["--target", triple, "--edges", "normal,no-proc-macro", "--prefix", "none"]
    tree = output("cargo", "tree", "--locked", "--package", package, *options)
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    metadata = output(
        "cargo", "metadata", "--locked", "--format-version", "1", "--filter-platform", triple
    )
    crates = json.loads(metadata)["packages"]
    return [it for it in crates if it["source"] and (it["name"], f"v{it['version']}") in linked]


def notices(crate: Crate) -> list[str]:
    """Also those in subfolders, which cover the code that the crate bundles."""
    files = sorted(Path(crate["manifest_path"]).parent.rglob("*"))
    files = [it for it in files if it.is_file() and NOTICE.match(it.name) and it.suffix != ".rs"]
    texts = [it.read_text(encoding="utf-8", errors="replace").strip() for it in files]
    return texts or [standard_notice(crate)]


def standard_notice(crate: Crate) -> str:
    """For a crate that names its licence and ships no text. Rust has the usual texts."""
    folder = Path(output("rustc", "--print", "sysroot").strip(), "share/doc/rust/licenses")
    choices = [folder / f"{name}.txt" for name in re.split(" OR |/", crate["license"] or "")]
    for choice in filter(Path.exists, choices):
        authors = ", ".join(crate["authors"]) or f"The authors of {crate['name']}"
        text = choice.read_text(encoding="utf-8").strip()
        return text.replace("<year> <copyright holders>", authors)
    sys.exit(f"{crate['name']} ships no licence, and Rust has no text for {crate['license']}")


def main(package: str, triple: str) -> None:
    holders: dict[str, list[str]] = {}
    for crate in linked_crates(package, triple):
        name = f"{crate['name']} {crate['version']}"
        print(f"{name}: {crate['license']}, {crate['repository'] or 'on crates.io'}")
        for text in dict.fromkeys(notices(crate)):
            holders.setdefault(text, []).append(name)
    for text, names in holders.items():
        print(f"\n{'=' * 80}\nFrom {', '.join(names)}:\n\n{text}")


if __name__ == "__main__":
    main(*sys.argv[1:])
