"""format.md: The file."""

import re
import struct
import zlib
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path

from second_reader.cells import is_order
from second_reader.common import DTM, DTZ, WDL, require

MAGIC = b"\x89EBT\r\n\x1a\n"
PAGE, PAYLOAD = 4096, 4092
HEADER = struct.Struct("<8sHH4xQQ16s")
SECTION = struct.Struct("<HHBBH8sQQQQ")
LAYERS_SERVED = {0: (WDL, DTZ, DTM), 1: (WDL, DTZ, DTM), 2: (WDL,), 3: (DTZ, DTM)}
LAYERS_SERVED |= {4: (DTZ, DTM), 5: (DTM,)}
LAYERS_SERVED |= {6: (WDL,), 7: (DTM, DTZ)}


def strength(side: str) -> list[int]:
    return [len(side)] + [side.count(letter) for letter in "QRBN"]


def is_ending(name: str) -> bool:
    sides = re.fullmatch("(KQ*R*B*N*P*)v(KQ*R*B*N*P*)", name)
    if sides is None:
        return False
    return 3 <= len(name) - 1 <= 7 and strength(sides[1]) >= strength(sides[2])


def text(padded: bytes) -> str:
    # A zero byte within the text stays, so that R4 and R9 refuse it.
    return padded.rstrip(b"\0").decode("latin-1")


class Table:
    """One file. Opening it reads page 0 alone."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.page = lru_cache(64)(self.read_page)
        with path.open("rb") as source:
            first = source.read(PAGE)
        require(len(first) == PAGE and first.startswith(MAGIC), "R1")
        _, version, self.section_count, self.content_id, self.page_count, name = HEADER.unpack_from(
            first
        )
        require(self.is_intact(0, first), "R2")
        require(version == 1, "R3")
        self.ending = text(name)
        require(is_ending(self.ending), "R4")

    def is_intact(self, number: int, page: bytes) -> bool:
        checksum = zlib.crc32(struct.pack("<QQ", self.content_id, PAGE * number) + page[:PAYLOAD])
        return page[PAYLOAD:] == struct.pack("<I", checksum)

    def read_page(self, number: int) -> bytes:
        with self.path.open("rb") as source:
            source.seek(PAGE * number)
            page = source.read(PAGE)
        require(self.is_intact(number, page), "R16")
        return page[:PAYLOAD]

    def extent(self, offset: int, length: int) -> bytes:
        if length == 0:
            return b""
        pages = range(offset // PAYLOAD, (offset + length - 1) // PAYLOAD + 1)
        return b"".join(map(self.page, pages))[offset % PAYLOAD :][:length]

    def layers(self) -> dict[int, dict[int, "Stream"]]:
        """The streams of each layer that the file supplies, by side."""
        count = self.page_count
        require(self.path.stat().st_size == PAGE * count and count <= 2**48, "R5")
        require(self.section_count <= 84, "R6")
        white, black = self.ending.split("v")
        sides = 1 if white == black else 2
        layers: dict[int, dict[int, Stream]] = {}
        statistics: set[int] = set()
        skipped_wdl = False
        entries = self.extent(HEADER.size, SECTION.size * self.section_count)
        for kind, flags, layer, side, codec, letters, *place in SECTION.iter_unpack(entries):
            offset, length, first_page, own_pages = place
            require(offset + length <= PAYLOAD * count and first_page + own_pages <= count, "R7")
            if kind == 1 and layer <= DTM and codec in LAYERS_SERVED:
                order = text(letters)
                require(is_order(order, white + black.lower()), "R9")
                require(side < sides, "R10")
                require(side not in layers.setdefault(layer, {}), "R11")
                require(8 * own_pages <= length <= 2**30, "R12")
                require(layer in LAYERS_SERVED[codec], "R13")
                layers[layer][side] = Stream(self, layer, side, codec, order, *place)
            elif kind == 2 and layer in (DTZ, DTM):
                require(layer not in statistics, "R11")
                require(length <= 2**21, "R14")
                statistics.add(layer)
            else:
                require(flags % 2 == 0, "R8")
                skipped_wdl |= kind == 1 and layer == WDL
        if WDL in layers and len(layers[WDL]) < sides:
            require(skipped_wdl, "R15")
            del layers[WDL]  # A8
        return layers


@dataclass(eq=False)
class Stream:
    table: Table
    layer: int
    side: int
    codec: int
    order: str
    extent_offset: int
    extent_length: int
    first_page: int
    own_pages: int
    # The sign of WDL for a placement, which the tablebase knows.
    sign_at: Callable[[list[int]], int] = field(init=False)

    @cached_property
    def model(self) -> bytes:
        return self.table.extent(self.extent_offset, self.extent_length - 8 * self.own_pages)

    @cached_property
    def first_cell(self) -> tuple[int, ...]:
        length = 8 * self.own_pages
        index = self.table.extent(self.extent_offset + self.extent_length - length, length)
        return struct.unpack(f"<{self.own_pages}Q", index)

    def find_page(self, cell: int) -> int:
        """The cell's page, counted from the stream's first."""
        page = bisect_right(self.first_cell, cell) - 1
        require(page >= 0, "R17")
        return page

    def payload(self, page: int) -> bytes:
        return self.table.page(self.first_page + page)
