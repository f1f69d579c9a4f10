"""More ways to break R1 to R15."""

from collections.abc import Iterator
from dataclasses import replace

from draft import BLACK, OUTCOME, WHITE, Case, Draft, Section, constant, drawn, invalid, usual_order
from second_reader.common import DTM, DTZ, WDL

KNIGHT = "8/8/8/3k4/8/8/8/KN6 w - - 0 1"
UNKNOWN = Section(WDL, WHITE, "", kind=0x8001)


def make() -> Iterator[Case]:
    yield from (*names(), *fields(), *orders(), *streams(), refused_neighbours())
    yield from (*kings(), piece_counts())


def position_of(ending: str) -> str:
    """A legal one with those pieces, in the colours of the name."""
    white, black = (side.replace("K", "") for side in ending.split("v"))
    return f"6k1/8/8/8/8/{8 - len(black)}{black.lower()}/1{white}{7 - len(white)}/K7 w - - 0 1"


def names() -> Iterator[Case]:
    for what, name in [
        ("empty name", ""),
        ("no white king", "NvK"),
        ("no black king", "KNv"),
        ("two white kings", "KKNvK"),
        ("two black kings", "KNvKK"),
        ("king not first", "NKvK"),
        ("no v", "KNK"),
        ("capital V", "KNVK"),
        ("two v", "KNvvK"),
        ("third side", "KNvKvK"),
        ("Black in lower case", "KNvk"),
        ("unknown letter", "KNXvK"),
        ("space after the name", "KNvK "),
        ("newline after the name", "KNvK\n"),
        ("space before the name", " KNvK"),
        ("zero before the name", "\0KNvK"),
        ("zero within the name", "KN\0vK"),
        ("high bit in a letter", "K\xcevK"),
        ("no zero byte", "KNvK".ljust(16)),
    ]:
        yield invalid("R4", what, KNIGHT, replace(drawn(), ending=name), "KNvK")
    for what, name, ending in [
        ("rook before queen", "KRQvK", "KQRvK"),
        ("bishop before rook", "KBRvK", "KRBvK"),
        ("pawn before knight", "KPNvK", "KNPvK"),
        ("like pieces apart", "KNBNvK", "KBNNvK"),
        ("Black out of order", "KRBvKNB", "KRBvKBN"),
        ("fewer pieces first", "KQvKPP", "KPPvKQ"),
        ("fewer queens first", "KRRvKQP", "KQPvKRR"),
        ("fewer rooks first", "KBBvKRP", "KRPvKBB"),
        ("fewer bishops first", "KNNvKBP", "KBPvKNN"),
        ("fewer knights first", "KPvKN", "KNvKP"),
    ]:
        yield invalid("R4", what, position_of(name), drawn(name, usual_order(name)), ending)


def kings() -> Iterator[Case]:
    """The order has the kings of the name, so that R9 does not refuse the file in R4's place."""
    for what, name, order, ending in [
        ("no white king in name or order", "RNvK", "RNk", "KRNvK"),
        ("no black king in name or order", "KRvN", "KRn", "KRvKN"),
        ("two white kings in name and order", "KKNvK", "NkKK", "KNvK"),
        ("two black kings in name and order", "KQRvKK", "KQRkk", "KQRvK"),
    ]:
        yield invalid("R4", what, position_of(ending), drawn(name, order), ending)


def piece_counts() -> Case:
    about = "Files of two and of eight pieces, in which every position is won"
    case = Case("r04-piece-counts", "invalid", "R4", about)
    for ending in "KvK", "KQRBvKQRB":
        case.add(Draft(ending, [constant(WDL, WHITE, usual_order(ending), 4)]))
    case.probes = [
        {"fen": "6k1/8/8/8/8/8/8/K7 w - - 0 1", "wdl": 0},
        {"fen": "5brk/6q1/8/8/8/8/1R6/KQB5 w - - 0 1", "errors": ["too-many-pieces"]},
    ]
    return case


def fields() -> Iterator[Case]:
    def edited(at: int, data: bytes) -> Draft:
        return replace(drawn(), edits={at: data})

    def claiming(section: Section, **claims: int) -> Draft:
        return drawn().plus(replace(section, claims=claims))

    known = constant(DTM, BLACK, "KkN", 0)
    statistics = Section(DTM, 0, "", model=bytes(10), kind=2)
    for rule, what, draft in [
        ("R1", "first byte without its high bit", edited(0, b"\x09")),
        ("R3", "version 2", edited(8, b"\2")),
        ("R5", "page_count past 32 bits", edited(28, b"\1")),
        ("R6", "260 sections", edited(11, b"\1")),
        ("R7", "offset past 32 bits", claiming(UNKNOWN, extent_offset=2**32)),
        ("R7", "length past 32 bits", claiming(UNKNOWN, extent_length=2**32)),
        ("R7", "first page past 32 bits", claiming(UNKNOWN, first_page=2**32)),
        ("R7", "own pages past 32 bits", claiming(UNKNOWN, first_page=0, own_pages=2**32)),
        ("R7", "guide past the end", claiming(known, extent_offset=4091)),
        ("R7", "pages of statistics", claiming(statistics, first_page=2)),
        ("R7", "first page of a constant", claiming(known, first_page=2)),
        ("R8", "required among other flags", drawn().plus(replace(UNKNOWN, flags=0x8003))),
        ("R8", "required statistics of WDL", drawn().plus(replace(statistics, layer=0, flags=1))),
    ]:
        yield invalid(rule, what, KNIGHT, draft)


def orders() -> Iterator[Case]:
    for what, ending, order in [
        ("empty order", "KNvK", ""),
        ("piece left out", "KNNvK", "KkN"),
        ("piece too many", "KNvK", "KkNN"),
        ("no black king", "KNvK", "KKN"),
        ("first piece with a twin", "KNNvK", "NNKk"),
        ("like pawns apart", "KPPvKP", "PpPKk"),
        ("second pawn after a king", "KPvKP", "PKpk"),
    ]:
        draft = drawn(ending)
        draft = draft.with_section(len(draft.sections) - 1, constant(DTM, WHITE, order, 0))
        yield invalid("R9", what, position_of(ending), draft)


def streams() -> Iterator[Case]:
    white, black, dtz, dtm = drawn().sections
    other = replace(dtm, codec=1, order="kKN")
    short_guide = replace(other, claims={"first_page": 0, "own_pages": 1, "extent_length": 7})
    only_white = Draft("KNvK", [white, dtz, dtm])
    for rule, what, draft in [
        ("R10", "third side of WDL", drawn().plus(replace(black, side=128))),
        ("R11", "stream twice in two codecs", drawn().plus(other)),
        ("R11", "WDL twice", drawn().plus(black)),
        ("R12", "guide a byte short", drawn().with_section(3, short_guide)),
        ("R13", "outcome codec for DTZ", drawn().with_section(2, replace(dtz, codec=OUTCOME))),
        ("R15", "other layer skipped", only_white.plus(replace(dtm, side=BLACK, codec=0x8000))),
        ("R15", "other kind skipped", only_white.plus(UNKNOWN)),
    ]:
        case = invalid(rule, what, KNIGHT, draft)
        yield beside_outcomes(case) if rule == "R15" else case
    only_black = Draft("KNvK", [black, dtz, dtm])
    yield invalid("R15", "WDL for Black alone", KNIGHT.replace(" w ", " b "), only_black)


def beside_outcomes(case: Case) -> Case:
    """With WDL from a sound file, the refusal shows in the distances that are absent."""
    case.add(Draft("KNvK", drawn().sections[:2]), "outcomes")
    case.probes, case.verifier = [{"fen": KNIGHT, "wdl": 0, "dtz": None, "dtm": None}], None
    return case


def wrong_layer(what: str, stream: Section) -> Case:
    """The file is drawn throughout, but for a stream whose codec does not serve its layer."""
    others = [it for it in drawn().sections if (it.layer, it.side) != (stream.layer, stream.side)]
    draft = Draft("KNvK", [replace(stream, order="KkN"), *others])
    return beside_outcomes(invalid("R13", what, KNIGHT, draft))


def refused_neighbours() -> Case:
    about = "Files that are refused for their last section, before and after a sound one"
    case = Case("r08-beside-a-sound-file", "invalid", "R8", about)
    wins = [constant(WDL, side, "KkN", 4) for side in (WHITE, BLACK)]
    refused = Draft("KNvK", [*wins, constant(DTZ, WHITE, "KkN", 9), replace(UNKNOWN, flags=1)])
    for stem in "A", "KNvK", "z":
        case.add(refused, stem)
    return beside_outcomes(case)
