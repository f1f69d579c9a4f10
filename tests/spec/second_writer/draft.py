"""Files put together byte by byte, with no checks, and the cases that hold them."""

import json
import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

from file_cases import Json
from second_reader.answers import Tablebase
from second_reader.common import DTM, DTZ, WDL
from second_reader.container import HEADER, MAGIC, PAGE, PAYLOAD, SECTION

CONSTANT, LZ4, OUTCOME, CONTEXT, GUIDED, HALVED, REGIONAL, STANDALONE = range(8)
WHITE, BLACK = 0, 1


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number // 128)


def sequence(literals: bytes, distance: int = 0, length: int = 0) -> bytes:
    """One sequence of LZ4: literals, and then a match unless `length` is 0."""

    def extra(count: int) -> bytes:
        return b"" if count < 15 else b"\xff" * ((count - 15) // 255) + bytes([(count - 15) % 255])

    token = 16 * min(len(literals), 15) + (min(length - 4, 15) if length else 0)
    match = struct.pack("<H", distance) + extra(length - 4) if length else b""
    return bytes([token]) + extra(len(literals)) + literals + match


def lz4_record(numbers: list[int]) -> bytes:
    planes = bytes(number % 256 for number in numbers)
    if max(numbers) > 255:
        planes += bytes(number // 256 for number in numbers)
    record = literals = b""
    for _, repeats in groupby(planes):
        run = bytes(repeats)
        if len(run) > 4:
            record, literals = record + sequence(literals + run[:1], 1, len(run) - 1), b""
        else:
            literals += run
    return record + sequence(literals)


def record_pages(records: dict[int, bytes]) -> list[tuple[int, bytes | None]]:
    """Pages with these records, by block. The blocks between get empty ones where these fit."""
    pages: list[tuple[int, bytes | None]] = []
    first_block, next_block, page = 0, 0, bytes(2)
    for block, record in sorted(records.items()):
        start = bytes(block - next_block) + varint(len(record))
        if len(page + start) > PAYLOAD:
            pages.append((4096 * first_block, page))
            first_block, page, start = block, bytes(2), varint(len(record))
        page, next_block = page + start + record, block + 1
        while len(page) > PAYLOAD:
            pages.append((4096 * first_block, page[:PAYLOAD]))
            rest = page[PAYLOAD:]
            first_block, page = next_block, struct.pack("<H", min(len(rest), PAYLOAD - 2)) + rest
    return [*pages, (4096 * first_block, page)]


@dataclass(frozen=True)
class Section:
    layer: int
    side: int
    order: str
    codec: int = CONSTANT
    # A stream's model, or the whole extent of another section.
    model: bytes = b""
    # Each page's first cell and payload. None leaves a hole in the file.
    pages: list[tuple[int, bytes | None]] = field(default_factory=list)
    kind: int = 1
    flags: int = 0
    # What its entry claims in place of the truth, by the field's name.
    claims: dict[str, int] = field(default_factory=dict)


def constant(layer: int, side: int, order: str, number: int) -> Section:
    return Section(layer, side, order, CONSTANT, struct.pack("<H", number))


def with_records(layer: int, side: int, order: str, records: dict[int, bytes]) -> Section:
    return Section(layer, side, order, LZ4, pages=record_pages(records))


@dataclass(frozen=True)
class Draft:
    ending: str
    sections: list[Section]
    # Where the extents start in the payload space, if not right after the header.
    extents_at: int | None = None
    # Bytes that overwrite the header before it gets its checksum, by offset.
    edits: dict[int, bytes] = field(default_factory=dict)

    def plus(self, *sections: Section) -> "Draft":
        return replace(self, sections=[*self.sections, *sections])

    def with_section(self, number: int, section: Section) -> "Draft":
        sections = [*self.sections[:number], section, *self.sections[number + 1 :]]
        return replace(self, sections=sections)

    def pages(self) -> dict[int, bytes]:
        """The pages that hold anything, by number."""
        payloads: dict[int, bytearray] = {}

        def put(offset: int, data: bytes) -> None:
            for at, byte in enumerate(data, offset):
                if at // PAYLOAD not in payloads:
                    payloads[at // PAYLOAD] = bytearray(PAYLOAD)
                payloads[at // PAYLOAD][at % PAYLOAD] = byte

        extents = [
            section.model + b"".join(struct.pack("<Q", first) for first, _ in section.pages)
            for section in self.sections
        ]
        offset = self.extents_at or HEADER.size + SECTION.size * len(self.sections)
        page_count = -(-(offset + sum(map(len, extents))) // PAYLOAD)
        entries = b""
        for section, extent in zip(self.sections, extents, strict=True):
            place = {"extent_offset": offset, "extent_length": len(extent)}
            place |= {"first_page": page_count, "own_pages": len(section.pages)} | section.claims
            fields = section.kind, section.flags, section.layer, section.side, section.codec
            entries += SECTION.pack(*fields, section.order.encode(), *place.values())
            put(offset, extent)
            offset += len(extent)
            for number, (_, payload) in enumerate(section.pages, page_count):
                if payload is not None:
                    payloads[number] = bytearray(payload.ljust(PAYLOAD, b"\0"))
            page_count += len(section.pages)
        contents = zlib.crc32(entries + b"".join(payloads.values()))
        content_id = contents * 0x9E3779B97F4A7C15 % 2**64
        name = self.ending.encode("latin-1")
        put(0, HEADER.pack(MAGIC, 1, len(self.sections), content_id, page_count, name) + entries)
        for at, data in self.edits.items():
            put(at, data)
        payloads.setdefault(page_count - 1, bytearray(PAYLOAD))

        def sealed(number: int, payload: bytes) -> bytes:
            checksum = zlib.crc32(struct.pack("<QQ", content_id, PAGE * number) + payload)
            return payload + struct.pack("<I", checksum)

        return {number: sealed(number, bytes(payloads[number])) for number in sorted(payloads)}


def sides_of(ending: str) -> list[int]:
    white, _, black = ending.partition("v")
    return [WHITE] if white == black else [WHITE, BLACK]


def usual_order(ending: str) -> str:
    """Pawns, then kings, then the rest."""
    white, _, black = ending.partition("v")
    letters = white + black.lower()
    return "".join(sorted(letters, key="PpKkQRBNqrbn".index))


def drawn(ending: str = "KNvK", order: str | None = None) -> Draft:
    """Every position is a draw. WDL's streams come first, then White's DTZ and DTM."""
    order = order or usual_order(ending)
    outcomes = [constant(WDL, side, order, 2) for side in sides_of(ending)]
    return Draft(ending, outcomes + [constant(layer, WHITE, order, 0) for layer in (DTZ, DTM)])


@dataclass
class Case:
    """One folder of the kit."""

    name: str
    kind: str
    rule: str
    about: str
    probes: list[Json] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
    verifier: Json | None = None
    edition: int = 1

    def add(self, draft: Draft, stem: str | None = None) -> None:
        pages, stem = draft.pages(), stem or draft.ending
        if len(pages) == max(pages) + 1:
            self.files[f"{stem}.ebt"] = b"".join(pages.values())
        else:
            numbered = (struct.pack("<Q", number) + page for number, page in pages.items())
            self.files[f"{stem}.pages"] = b"".join(numbered)

    @contextmanager
    def opened(self) -> Iterator[Tablebase]:
        """Its files so far, in the second reader."""
        with TemporaryDirectory() as folder:
            for name, data in self.files.items():
                Path(folder, name).write_bytes(data)
            yield Tablebase(Path(folder))

    def save(self, out: Path) -> None:
        folder = out / self.name
        folder.mkdir(parents=True)
        for name, data in self.files.items():
            (folder / name).write_bytes(data)
        fields: Json = {"about": self.about, "kind": self.kind, "rule": self.rule}
        fields |= {"edition": self.edition} if self.edition > 1 else {}
        fields |= {"verifier": self.verifier} if self.verifier else {}
        head = "".join(f'  "{key}": {json.dumps(value)},\n' for key, value in fields.items())
        probes = ",".join(f"\n    {json.dumps(probe)}" for probe in self.probes)
        (folder / "case.json").write_text(f'{{\n{head}  "probes": [{probes}\n  ]\n}}\n')


def invalid(rule: str, what: str, fen: str, draft: Draft, stem: str | None = None) -> Case:
    """A case in which `fen` gets no answer, and would get one if `rule` were overlooked."""
    name = f"{rule[0]}{rule[1:]:0>2}-{re.sub('[ _]', '-', what)}".lower()
    case = Case(name, "invalid", rule, what)
    case.probes.append({"fen": fen, "errors": ["corrupt-table", "missing-table"]})
    if rule[0] == "R" and int(rule[1:]) <= 16:
        case.verifier = {"rule": "V1", "sound": False}
    case.add(draft, stem)
    return case
