"""Parses real tables with the parser that Kaitai Struct made, and compares with `endbase`.

Usage: check_kaitai.py ENDBASE TABLES, with the parser and format-tests/ on PYTHONPATH.
"""

import importlib
import io
import json
import struct
import subprocess
import sys
import zlib
from pathlib import Path
from typing import Any

import file_cases

kaitai = importlib.import_module("kaitaistruct")
Table = importlib.import_module("endbase_table").EndbaseTable


def content(table: Any, section: Any) -> Any:
    """A known section's guide or statistics, joined from its pieces if it spans pages."""
    if section.piece_count <= 1:
        return section.guide or section.statistics
    joined = kaitai.KaitaiStream(io.BytesIO(b"".join(piece.bytes for piece in section.pieces)))
    assert joined.size() == section.extent_length
    if section.is_stream:
        return Table.Guide(section.own_pages, joined)
    return Table.Statistics(len(table.header.ending) - 1, joined)


def parse(path: Path) -> tuple[Any, list[tuple[Any, Any]]]:
    """The header, and each known section with its content. It checks all that they tell."""
    table = Table.from_bytes(path.read_bytes())
    header = table.header
    for number, page in enumerate(table.pages):
        seed = struct.pack("<QQ", header.content_id, 4096 * number)
        assert page.checksum == zlib.crc32(seed + page.payload), f"{path}: page {number}"
    known = [section for section in header.sections if section.is_stream or section.is_statistics]
    for section in header.sections:
        if section.kind == Table.Kind.stream and isinstance(section.layer, Table.Layer):
            assert section.is_stream == (int(section.codec) in file_cases.ASSIGNED_CODECS), path
    sections = [(section, content(table, section)) for section in known]
    for section, guide in sections:
        if section.is_stream:
            assert sorted(section.order.decode().upper()) == sorted(header.ending.replace("v", ""))
            assert guide.first_cell[:1] in ([], [0]), path
            assert guide.first_cell == sorted(guide.first_cell), path
    return header, sections


def compare(endbase: str, path: Path) -> None:
    def ask(*words: str | Path) -> Any:
        return json.loads(subprocess.check_output([endbase, *words, "--json"]))

    header, sections = parse(path)
    info = ask("info", path)
    assert header.ending == info["ending"]
    assert {section.layer.name for section, _ in sections if section.is_stream} == {*info["layers"]}
    stats = ask("stats", header.ending, "--dir", path)
    statistics = [
        (section.layer.name, parts) for section, parts in sections if section.is_statistics
    ]
    assert len(statistics) == 2
    for layer, parts in statistics:
        assert parts.white.draws.value == stats["white"]["outcomes"]["draw"]
        for name in "wins", "losses":
            counts = [count.value for count in getattr(parts.white, name).counts]
            assert counts == stats["white"][layer][name], f"{path}: {layer} {name}"


def main(endbase: str, tables: str) -> None:
    fresh = sorted(Path(tables).glob("*.ebt"))
    for path in fresh:
        compare(endbase, path)
    frozen = 0
    for case in file_cases.cases():
        for path in (file_cases.FILES / case.name).glob("*.ebt"):
            if case.fields["kind"] != "invalid":
                parse(path)
                frozen += 1
            elif case.fields["rule"] in ("R1", "R3", "R5", "R6", "R7"):
                try:
                    Table.from_bytes(path.read_bytes())
                except (kaitai.KaitaiStructError, EOFError):
                    continue
                raise AssertionError(f"Kaitai Struct accepts {path}")
    assert fresh and frozen
    print(f"Kaitai Struct parsed {len(fresh)} fresh tables and {frozen} of the kit")


if __name__ == "__main__":
    main(*sys.argv[1:])
