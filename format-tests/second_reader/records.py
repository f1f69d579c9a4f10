"""codecs.md: Constant, Records and LZ4."""

from functools import lru_cache

from second_reader.common import Decoder, Refusal, require, u16
from second_reader.container import PAYLOAD, Stream


def constant_codec(stream: Stream) -> Decoder:
    require(len(stream.model) == 2, "K1")
    return lambda cell, s: u16(stream.model, 0)


def varint(data: bytes, at: int) -> tuple[int, int]:
    number = 0
    for i, byte in enumerate(data[at : at + 9]):
        number += byte % 128 << 7 * i
        if byte < 128:
            return number, at + i + 1
    raise Refusal("K2")


def record(stream: Stream, block: int) -> bytes:
    page = stream.find_page(4096 * block)
    data = stream.payload(page)
    length, at = 0, 2 + u16(data, 0)
    for _ in range(block - stream.first_cell[page] // 4096 + 1):
        length, at = varint(data, at + length)
    require(length <= 16383, "K3")
    found = data[at : at + length]
    while len(found) < length:
        page += 1
        require(page < stream.own_pages, "K4")
        data, carry = stream.payload(page), min(length - len(found), PAYLOAD - 2)
        require(u16(data, 0) == carry, "K5")
        found += data[2 : 2 + carry]
    return found


def expand(packed: bytes) -> bytes:
    # Not the lz4 package: that enforces limits on a block's end which the specification waives.
    out, at = bytearray(), 0

    def take(length: int) -> bytes:
        nonlocal at
        at += length
        require(at <= len(packed), "K6")
        return packed[at - length : at]

    def count(short: int) -> int:
        total, more = short, short == 15
        while more:
            byte = take(1)[0]
            total, more = total + byte, byte == 255
        return total

    while True:
        token = take(1)[0]
        out += take(count(token // 16))
        if at == len(packed):
            require(len(out) in (4096, 8192), "K6")
            return bytes(out)
        distance, length = u16(take(2), 0), count(token % 16) + 4
        require(1 <= distance <= len(out) and len(out) + length <= 8192, "K6")
        out += (out[-distance:][:length] * (length // distance + 1))[:length]  # It may overlap.


@lru_cache(8192)
def lz4_block(stream: Stream, block: int) -> bytes:
    found = record(stream, block)
    return expand(found) if len(found) > 2 else found


def lz4_codec(stream: Stream) -> Decoder:
    def number(cell: int, s: list[int]) -> int:
        data = lz4_block(stream, cell // 4096)
        return int.from_bytes(data[cell % 4096 :: 4096] if len(data) > 2 else data, "little")

    return number
