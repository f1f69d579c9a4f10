"""More ways to break R16 to R20, and the rules of the codecs."""

import struct
from collections.abc import Iterator
from dataclasses import replace

from broken_headers import KNIGHT
from draft import (
    BLACK,
    CONTEXT,
    LZ4,
    OUTCOME,
    WHITE,
    Case,
    Draft,
    Section,
    constant,
    drawn,
    invalid,
    record_pages,
    sequence,
    varint,
    with_records,
)
from invented import network, outcomes, sure_context
from second_reader.common import DTM, DTZ, WDL
from second_reader.container import PAGE

# No move mates, stalemates or zeroes.
ROOK = "8/8/8/3k4/8/8/8/KR6 w - - 0 1"
RESULTS = {2: "win", 1: "cursed win", -1: "blessed loss", -2: "loss"}
LAYERS = {DTZ: "DTZ", DTM: "DTM"}


def make() -> Iterator[Case]:
    yield from (*distances(), *damage(), *records(), *models())


def distances() -> Iterator[Case]:
    for wdl, layer, number in [
        (-2, DTZ, 0),
        (-2, DTZ, 101),
        (2, DTZ, 257),
        (2, DTZ, 65535),
        (1, DTZ, 0),
        (1, DTZ, 1),
        (-1, DTZ, 0),
        (-1, DTZ, 100),
        (1, DTM, 0),
        (-1, DTM, 0),
    ]:
        draft = outcomes("KRvK", wdl, -wdl).plus(constant(layer, WHITE, "KkR", number))
        yield invalid("R19", f"{RESULTS[wdl]} with {LAYERS[layer]} {number}", ROOK, draft)
    for wdl, ahead, layer, number in [
        (2, -2, DTZ, 100),
        (-2, 2, DTZ, 100),
        (1, -2, DTZ, 99),
        (-1, 2, DTZ, 99),
        (2, -2, DTZ, 0),
        (2, -2, DTM, 0),
        (1, -2, DTZ, 120),
    ]:
        draft = outcomes("KRvK", wdl, ahead).plus(constant(layer, BLACK, "KkR", number))
        what = f"{RESULTS[wdl]} before a {RESULTS[ahead]} with {LAYERS[layer]} {number}"
        yield invalid("R19", what, ROOK, draft)
    in_check = "8/8/8/3k4/8/8/8/K2R4 b - - 0 1"
    for layer, name in LAYERS.items():
        draft = outcomes("KRvK", 2, -2).plus(constant(layer, BLACK, "KkR", 0))
        yield invalid("R19", f"check with {name} 0 and no mate", in_check, draft)
    for what, wdl, ahead, layer in [
        ("win with no winning move for DTZ", 2, 0, DTZ),
        ("win whose moves all lose", 2, 2, DTM),
        ("loss with no losing move", -2, 0, DTM),
    ]:
        draft = outcomes("KRvK", wdl, ahead).plus(constant(layer, BLACK, "KkR", 9))
        yield invalid("R20", what, ROOK, draft)
    for number in 130, 65535:
        yield invalid("R18", f"WDL of {number}", ROOK, outcomes("KRvK", number - 2, 0))


def outcomes_from(stream: Section) -> Draft:
    """With no distance, so that R19 cannot turn a wrong outcome into a refusal."""
    return outcomes("KNvK", 0, 0).with_section(0, stream)


def draws(length: int) -> bytes:
    return sequence(bytes([2]) * length)


def damage() -> Iterator[Case]:
    two_pages = outcomes_from(with_records(WDL, WHITE, "KkN", {0: draws(4096)}))
    distance = outcomes("KRvK", 2, -2).plus(with_records(DTM, WHITE, "KkR", {0: b"\x09"}))
    for what, fen, draft, page in [
        ("second page of a record", KNIGHT, two_pages, 2),
        ("page of a distance", ROOK, distance, 1),
        ("second page of a guide", KNIGHT, replace(drawn(), extents_at=4092 - 1), 1),
    ]:
        case = invalid("R16", what, fen, draft)
        [(name, data)] = case.files.items()
        at = PAGE * page + 4000
        case.files[name] = data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]
        yield case


def records() -> Iterator[Case]:
    def paged(*payloads: bytes | None) -> Section:
        pages = [(4096 * (number > 0), payload) for number, payload in enumerate(payloads)]
        return Section(WDL, WHITE, "KkN", LZ4, pages=pages)

    def record(data: bytes) -> Section:
        return with_records(WDL, WHITE, "KkN", {0: data})

    def carrying(data: bytes, page: int, carry: int) -> Section:
        payloads = [payload or b"" for _, payload in record_pages({0: data})]
        payloads[page] = struct.pack("<H", carry) + payloads[page][2:]
        return paged(*payloads)

    wide = sequence(bytes([2]) * 4096 + bytes(4096))
    run = sequence(b"\2", 1, 4095)
    for rule, what, stream in [
        ("R17", "no pages and no distances", paged()),
        ("K1", "constant of one byte", Section(WDL, WHITE, "KkN", model=b"\2")),
        ("K1", "constant of no bytes", Section(WDL, WHITE, "KkN")),
        ("K2", "carry past the page", paged(b"\xff\xff\1\2")),
        ("K2", "no room for a length", paged(b"\xfa\x0f", b"\0\0\1\2")),
        ("K2", "length cut by the page", paged(b"\xf9\x0f".ljust(4091, b"\0") + b"\x80", b"\0\0")),
        ("K3", "length past 16 bits", paged(b"\0\0" + varint(2**16 + 1) + b"\2")),
        ("K3", "length past 32 bits", paged(b"\0\0" + varint(2**32 + 1) + b"\2")),
        ("K5", "carry too small", carrying(draws(4096), 1, 1)),
        ("K5", "wrong carry of a full page", carrying(wide, 1, 4091)),
        ("K5", "wrong carry in the third page", carrying(wide, 2, 4090)),
        ("K6", "distance cut short", record(draws(4096) + b"\1")),
        ("K6", "last literal missing", record(run + b"\x10")),
        ("K6", "count cut short", record(run + b"\xf0")),
        ("K6", "8191 bytes", record(sequence(bytes([2]) * 4096 + b"\0", 1, 4094) + b"\0")),
        ("K6", "8193 bytes", record(sequence(bytes([2]) * 4096 + b"\0", 1, 4095) + b"\x10\0")),
    ]:
        yield invalid(rule, what, KNIGHT, outcomes_from(stream))


def models() -> Iterator[Case]:
    def sure_of_a_draw(width: int, context_rows: int, entries: bytes) -> Section:
        model = network(width, context_rows, [0, 0, 2000]) + entries
        return Section(WDL, WHITE, "KkN", OUTCOME, model, [(0, b""), (4096, b"")])

    for rule, what, stream in [
        ("K7", "width of 0", sure_of_a_draw(0, 1, bytes(8))),
        ("K7", "width of 16", sure_of_a_draw(16, 1, bytes(8))),
        ("K7", "width of 160", sure_of_a_draw(160, 1, bytes(8))),
        ("K9", "no context row", sure_of_a_draw(32, 0, bytes(8))),
        ("K9", "257 context rows", sure_of_a_draw(32, 257, bytes(8))),
        ("K9", "one entry too few", sure_of_a_draw(32, 1, bytes(4))),
        ("K9", "byte after the entries", sure_of_a_draw(32, 1, bytes(9))),
        ("K10", "split of 32768", sure_of_a_draw(32, 1, b"\0\x80" + bytes(6))),
    ]:
        yield invalid(rule, what, KNIGHT, outcomes_from(stream))
    two_symbols = network(32, 444, [-2000, 2000]) + sure_context(9)[-278:]
    stream = Section(DTM, WHITE, "KkR", CONTEXT, two_symbols, record_pages({0: b"\x80"}))
    yield invalid("K11", "values cut short", ROOK, outcomes("KRvK", 2, -2).plus(stream))
