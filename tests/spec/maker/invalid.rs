//! Files that break one rule each, and would give an answer to a reader that overlooks it.

use endbase::format::{PAGE_BYTES, PAYLOAD_BYTES, seal_page};
use endbase::{Color, Layer, Material};
use serde_json::json;

use super::draft::*;
use super::valid::{drawn, drawn_as, unknown};
use super::{Case, Maker};

use Color::{Black, White};
use Layer::{Dtm, Dtz, Wdl};

pub const KNIGHT: &str = "8/8/8/3k4/8/8/8/KN6 w - - 0 1";
/// White wins, and no move mates or zeroes.
pub const ROOK: &str = "8/8/8/3k4/8/8/8/KR6 w - - 0 1";

impl Maker {
    /// A case named after `rule` and `what`, in which `fen` gets no answer.
    pub fn invalid_case(&self, rule: &str, what: &str, fen: &str, bytes: Vec<u8>) -> Case {
        let (letter, number) = rule.split_at(1);
        let name = format!("{letter}{number:0>2} {what}")
            .to_lowercase()
            .replace([' ', '_'], "-");
        let mut case = Case::new(&name, "invalid", rule, what);
        let ending: Material = super::position(fen).material();
        case.file(ending, bytes);
        if letter == "V" {
            case.fields["verifier"] = json!({"rule": rule, "sound": false});
            return case;
        }
        if letter == "R" && number.parse::<u8>().unwrap() <= 16 {
            case.fields["verifier"] = json!({"rule": "V1", "sound": false});
        }
        case.probes
            .push(json!({"fen": fen, "errors": ["corrupt-table", "missing-table"]}));
        case
    }

    pub fn invalid(&mut self, rule: &str, what: &str, fen: &str, bytes: Vec<u8>) {
        self.save(self.invalid_case(rule, what, fen, bytes));
    }
}

pub fn make(maker: &mut Maker) {
    headers(maker);
    sections(maker);
    long_extents(maker);
    pages(maker);
    values(maker);
    verifier(maker);
}

fn headers(maker: &mut Maker) {
    let with = |at: usize, field: &[u8]| drawn().edited(|space| put(space, at, field));
    let mut flipped = drawn().bytes();
    flipped[3000] ^= 4;
    let mut unseeded = drawn().bytes();
    let plain_crc = crc32fast::hash(&unseeded[..PAYLOAD_BYTES]);
    put(&mut unseeded, PAYLOAD_BYTES, &plain_crc.to_le_bytes());
    let full = Draft::new(
        "KNvK",
        drawn().sections.into_iter().chain((0..81).map(unknown)),
    );
    for (rule, what, bytes) in [
        ("R1", "wrong magic", with(7, b"\r")),
        ("R1", "empty file", Vec::new()),
        (
            "R1",
            "less than a page",
            drawn().bytes()[..PAGE_BYTES - 1].to_vec(),
        ),
        ("R2", "flipped bit in padding", flipped),
        ("R2", "checksum of the payload alone", unseeded),
        ("R3", "version 0", with(VERSION, &[0, 0])),
        ("R3", "version 257", with(VERSION, &[1, 1])),
        ("R4", "weaker side first", with(ENDING, b"KvKN")),
        ("R4", "lower case", with(ENDING, b"knvk")),
        ("R4", "byte after the name", with(ENDING + 15, b"N")),
        (
            "R5",
            "one byte too long",
            [drawn().bytes(), vec![0]].concat(),
        ),
        (
            "R5",
            "one page too long",
            drawn().edited(|space| space.resize(2 * PAYLOAD_BYTES, 0)),
        ),
        ("R5", "one page too short", with(PAGE_COUNT, &[2])),
        (
            "R5",
            "page_count that wraps",
            with(PAGE_COUNT, &(1u64 << 52 | 1).to_le_bytes()),
        ),
        ("R6", "85 sections", full.bytes()),
    ] {
        maker.invalid(rule, what, KNIGHT, bytes);
    }
    let unsorted = drawn_as("KNBvK", "KkNB").bytes();
    maker.invalid(
        "R4",
        "pieces out of order",
        "8/8/8/3k4/8/8/8/KNB5 w - - 0 1",
        unsorted,
    );
    for (what, ending, order) in [
        ("two pieces", "KvK", "Kk"),
        ("eight pieces", "KQRBvKQRB", "KkQRBqrb"),
    ] {
        let mut case = maker.invalid_case("V1", what, KNIGHT, drawn_as(ending, order).bytes());
        case.files[0].0 = format!("{ending}.ebt");
        maker.save(case);
    }
}

fn sections(maker: &mut Maker) {
    let placed = |fields: &[(usize, u64)]| {
        drawn().with(unknown(0)).edited(|space| {
            for &(field, number) in fields {
                put_u64(space, entry(4) + field, number);
            }
        })
    };
    let adding = |section: Section| drawn().with(section).bytes();
    let required = |number| {
        adding(Section {
            flags: 1,
            ..unknown(number)
        })
    };
    // The probe is drawn, so it reads no distance: only the check of the header can refuse it.
    let dtm = |edit: &dyn Fn(&mut Section)| {
        let mut draft = drawn();
        edit(&mut draft.sections[3]);
        draft.bytes()
    };
    let statistics = maker.true_statistics("KNvK", Dtm);
    let short_guide = drawn().edited(|space| put_u64(space, entry(3) + OWN_PAGES, 1));
    let mut context_wdl = drawn();
    context_wdl.sections[1].codec = 3;
    let mut one_side = drawn();
    one_side.sections.remove(1);
    for (rule, what, bytes) in [
        (
            "R7",
            "extent past the end",
            placed(&[(EXTENT_OFFSET, PAYLOAD_BYTES as u64 - 1)]),
        ),
        (
            "R7",
            "extent that wraps",
            placed(&[(EXTENT_OFFSET, u64::MAX)]),
        ),
        (
            "R7",
            "pages past the end",
            placed(&[(FIRST_PAGE, 1), (OWN_PAGES, 1)]),
        ),
        (
            "R7",
            "pages that wrap",
            placed(&[(FIRST_PAGE, 1), (OWN_PAGES, u64::MAX)]),
        ),
        ("R8", "required kind", required(0)),
        ("R8", "required layer", required(1)),
        ("R8", "required codec", required(2)),
        (
            "R9",
            "other piece",
            dtm(&|stream| stream.order = "KkB".into()),
        ),
        (
            "R9",
            "other colour",
            dtm(&|stream| stream.order = "Kkn".into()),
        ),
        (
            "R9",
            "byte after the order",
            dtm(&|stream| stream.order = "KkN\0\0\0\0N".into()),
        ),
        ("R10", "side 2", dtm(&|stream| stream.side = 2)),
        ("R11", "stream twice", adding(drawn().sections[3].clone())),
        (
            "R11",
            "statistics twice",
            drawn().with(statistics.clone()).with(statistics).bytes(),
        ),
        ("R12", "guide shorter than its index", short_guide),
        (
            "R13",
            "outcome codec for DTM",
            dtm(&|stream| stream.codec = 2),
        ),
        ("R13", "context codec for WDL", context_wdl.bytes()),
        ("R15", "WDL for one side", one_side.bytes()),
    ] {
        maker.invalid(rule, what, KNIGHT, bytes);
    }
    let knights = "8/8/8/3k4/8/8/8/KNN5 w - - 0 1";
    for (what, ending, order, fen) in [
        (
            "like pieces apart",
            "KBNNvK",
            "KkNBN",
            "8/8/8/3k4/8/8/8/KNNB4 w - - 0 1",
        ),
        ("leading piece with a twin", "KNNvK", "KNNk", knights),
        (
            "pawn after a king",
            "KPvK",
            "KPk",
            "k7/8/8/8/8/8/P7/K7 w - - 0 1",
        ),
    ] {
        maker.invalid("R9", what, fen, drawn_as(ending, order).bytes());
    }
    let mut symmetric = drawn_as("KNvKN", "KkNn");
    symmetric.sections.remove(1);
    symmetric.sections[2].side = 1;
    maker.invalid(
        "R10",
        "Black in a symmetric ending",
        "n7/8/8/3k4/8/8/8/KN6 w - - 0 1",
        symmetric.bytes(),
    );
}

/// The kit holds only their first page, and the runner adds zeros.
fn long_extents(maker: &mut Maker) {
    let with_statistics = drawn().with(maker.true_statistics("KNvK", Dtm));
    for (rule, what, section, limit) in [
        ("R12", "guide too long", 3, 1 << 30),
        ("R14", "statistics too long", 4, 1u64 << 21),
    ] {
        let pages = limit / PAYLOAD_BYTES as u64 + 2;
        let bytes = with_statistics.edited(|space| {
            put_u64(space, PAGE_COUNT, pages);
            put_u64(space, entry(section) + EXTENT_LENGTH, limit + 1);
        });
        let mut case = maker.invalid_case(rule, what, KNIGHT, bytes);
        case.fields["extend_to"] = json!(pages * PAGE_BYTES as u64);
        maker.save(case);
    }
}

/// KNvK with White's WDL in these pages, each with a draw for every block.
fn paged(first_cells: &[u64]) -> Draft {
    let payload = [vec![0, 0], [1, 2].repeat(10)].concat();
    let pages = first_cells
        .iter()
        .map(|&first| (first, payload.clone()))
        .collect();
    let mut draft = drawn();
    draft.sections[0] = Section {
        pages,
        ..Section::stream(Wdl, White, LZ4, "KkN")
    };
    draft
}

fn pages(maker: &mut Maker) {
    let damaged = |draft: Draft, damage: &dyn Fn(u64, &mut [u8; PAGE_BYTES])| {
        let mut bytes = draft.bytes();
        let content_id = u64::from_le_bytes(*bytes[CONTENT_ID..].first_chunk().unwrap());
        damage(content_id, &mut bytes.as_chunks_mut().0[1]);
        bytes
    };
    let far_guides = Draft {
        scattered: true,
        ..drawn()
    };
    for (rule, what, bytes) in [
        (
            "R16",
            "flipped bit in a value",
            damaged(paged(&[0]), &|_, page| page[3] ^= 2),
        ),
        (
            "R16",
            "flipped bit in padding",
            damaged(paged(&[0]), &|_, page| page[4000] ^= 1),
        ),
        (
            "R16",
            "page from another place",
            damaged(paged(&[0]), &|id, page| seal_page(id, 2, page)),
        ),
        (
            "R16",
            "page from another file",
            damaged(paged(&[0]), &|id, page| seal_page(id + 1, 1, page)),
        ),
        (
            "R16",
            "flipped bit in a guide",
            damaged(far_guides, &|_, page| page[0] ^= 1),
        ),
        ("R17", "index starts late", paged(&[4096]).bytes()),
        ("R17", "no pages", paged(&[]).bytes()),
    ] {
        maker.invalid(rule, what, KNIGHT, bytes);
    }
    // For the server's transcripts, which need a damaged ending beside the whole ones.
    let mut rooks = Draft::new("KRvKR", paged(&[0]).sections.into_iter().take(1));
    rooks.sections[0].order = "KkRr".into();
    rooks.sections[0].pages[0].1 = [vec![0, 0], [1, 2].repeat(528)].concat();
    let bytes = damaged(rooks, &|_, page| page[4000] ^= 1);
    maker.invalid("R16", "served", "7r/8/8/3k4/8/8/8/KR6 w - - 0 1", bytes);
}

fn values(maker: &mut Maker) {
    let constants = |wdl: [u16; 2], layer, side, number| {
        let outcomes =
            [White, Black].map(|side| Section::constant(Wdl, side, "KkR", wdl[side as usize]));
        Draft::new("KRvK", outcomes)
            .with(Section::constant(layer, side, "KkR", number))
            .bytes()
    };
    for (rule, what, bytes) in [
        ("R18", "WDL of 5", constants([5, 0], Dtm, White, 9)),
        ("R18", "WDL of 260", constants([260, 0], Dtm, White, 9)),
        ("R19", "win with DTM 0", constants([4, 0], Dtm, White, 0)),
        (
            "R19",
            "loss with DTM 0 and no mate",
            constants([0, 4], Dtm, White, 0),
        ),
        ("R19", "win with DTZ 0", constants([4, 0], Dtz, White, 0)),
        (
            "R19",
            "win with DTZ 101",
            constants([4, 0], Dtz, White, 101),
        ),
        (
            "R19",
            "cursed win with DTZ 100",
            constants([3, 1], Dtz, White, 100),
        ),
        (
            "R20",
            "win with no winning move",
            constants([4, 2], Dtm, Black, 9),
        ),
    ] {
        maker.invalid(rule, what, ROOK, bytes);
    }
}

fn verifier(maker: &mut Maker) {
    let mut unused = drawn().edited(|space| {
        space.resize(2 * PAYLOAD_BYTES, 0);
        put_u64(space, PAGE_COUNT, 2);
    });
    unused[PAGE_BYTES] ^= 1;
    // White's part, and then an empty one for Black.
    let counts = |white: &[u8]| {
        drawn()
            .with(Section::statistics(Dtm, &[white, &[0; 5]].concat()))
            .bytes()
    };
    let one_win = |examples: &[u8]| counts(&[&[9, 2, 0, 1], examples, &[0, 0]].concat());
    for (rule, what, bytes) in [
        ("V1", "damage in an unused page", unused),
        ("V2", "index starts late", paged(&[4096]).bytes()),
        ("V2", "index falls", paged(&[0, 8192, 4096]).bytes()),
        (
            "V2",
            "index passes the last cell",
            paged(&[0, 11 * 4096]).bytes(),
        ),
        ("V3", "statistics end early", counts(&[9, 0, 0, 0])),
        (
            "V3",
            "varint of ten bytes",
            counts(&[&[0x80; 9][..], &[0; 5]].concat()),
        ),
        ("V3", "last count of 0", counts(&[9, 1, 0, 0, 0, 0])),
        (
            "V3",
            "too many positions",
            counts(&[&varint(1 << 42)[..], &[2, 0, 1, 0, 0, 0]].concat()),
        ),
        (
            "V3",
            "example without a count",
            counts(&[9, 0, 1, 0, 1, 35, 0, 0]),
        ),
        (
            "V3",
            "256 examples",
            one_win(&[varint(256), [0, 1, 35].repeat(256)].concat()),
        ),
        (
            "V3",
            "example with kings side by side",
            one_win(&[1, 0, 35, 1]),
        ),
        ("V3", "example off the board", one_win(&[1, 0, 1, 99])),
    ] {
        maker.invalid(rule, what, KNIGHT, bytes);
    }
}
