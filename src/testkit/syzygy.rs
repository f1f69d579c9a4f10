//! Writes Syzygy files, so that tests need no download. shakmaty-syzygy reads them too.
//!
//! All codes of a section have one length. Real files, with real Huffman codes, are compared in
//! `tests/oracles`.

use std::collections::BTreeSet;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use endbase::{
    Color, Folder, Layer, Material, Piece, Position, Role, Setup, Square, Tablebase, Wdl,
};
use endbase_core::format::syzygy::{Numbering, checksum, extension};
use endbase_core::index::BLOCK_CELLS;
use endbase_folder::Checker;

const BLOCK_BYTES: usize = 64;

/// The order of one section's pieces, and the places of its leading groups.
#[derive(Clone)]
pub struct Order {
    pub pieces: Vec<Piece>,
    pub places: [u8; 2],
}

impl Order {
    /// Any order that a file may have.
    pub fn random(ending: Material, random: &mut fastrand::Rng) -> Self {
        let mut pieces: Vec<_> = ending.pieces().collect();
        pieces.dedup();
        random.shuffle(&mut pieces);
        let pawns = Color::ALL.map(|color| ending.count(Piece::new(color, Role::Pawn)));
        // The side with fewer pawns leads, or White.
        let leader = Color::index(usize::from(
            pawns[0] == 0 || (1..pawns[0]).contains(&pawns[1]),
        ));
        let has_pawns = ending.pawn_count() > 0;
        pieces.sort_by_key(|&piece| match has_pawns {
            true => (!piece.is_pawn(), piece.is_pawn() && piece.color != leader),
            false => (ending.count(piece) > 1, false),
        });
        let singles = pieces
            .iter()
            .filter(|&&piece| ending.count(piece) == 1)
            .count();
        let groups = pieces.len() + 1 - if has_pawns { 1 } else { singles.min(3) };
        let mut places: Vec<u8> = (0..groups as u8).chain([15]).collect();
        random.shuffle(&mut places[..groups]);
        let each = |piece| std::iter::repeat_n(piece, ending.count(piece));
        Self {
            pieces: pieces.into_iter().flat_map(each).collect(),
            places: [places[0], places[1]],
        }
    }

    fn codes(&self) -> Vec<u8> {
        let code = |piece: &Piece| piece.role as u8 + 1 + 8 * piece.color as u8;
        self.pieces.iter().map(code).collect()
    }

    /// With the leading pawn on `file`. Also gives the count of positions.
    pub fn numbering(&self, file: u8) -> (Numbering, u64) {
        Numbering::new(&self.codes(), self.places, file).unwrap()
    }
}

pub fn pawn_files(ending: Material) -> std::ops::Range<u8> {
    0..if ending.pawn_count() > 0 { 4 } else { 1 }
}

/// A file up to its sections' codes. Every pawn file has the same two `orders`, one for each side.
pub fn start_of_file(ending: Material, layer: Layer, orders: &[Order; 2]) -> Vec<u8> {
    let magic = [[0x71, 0xe8, 0x23, 0x5d], [0xd7, 0x66, 0x0c, 0xa5]][layer as usize];
    let has_pawns = |color| ending.count(Piece::new(color, Role::Pawn)) > 0;
    let kind = (ending.piece_count() as u8) << 4
        | u8::from(ending.pawn_count() > 0) << 1
        | u8::from(!ending.is_symmetric());
    let places = 1 + usize::from(has_pawns(Color::White) && has_pawns(Color::Black));
    let [white, black] = orders
        .each_ref()
        .map(|it| [&it.places[..places], &it.codes()].concat());
    let both: Vec<u8> = white
        .iter()
        .zip(black)
        .map(|(low, high)| low | high << 4)
        .collect();
    let mut bytes = [&magic[..], &[kind], &both.repeat(pawn_files(ending).len())].concat();
    bytes.resize(bytes.len().next_multiple_of(2), 0);
    bytes
}

/// The description of a section whose `symbols` all have codes of `bits` bits.
pub fn codes(flags: u8, span_shift: u8, blocks: u32, bits: u8, symbols: &[[u32; 2]]) -> Vec<u8> {
    let mut bytes = vec![flags, BLOCK_BYTES.ilog2() as u8, span_shift, 0];
    bytes.extend(blocks.to_le_bytes());
    bytes.extend([bits, bits, 0, 0]);
    bytes.extend((symbols.len() as u16).to_le_bytes());
    for [first, second] in symbols {
        bytes.extend(&(first | second << 12).to_le_bytes()[..3]);
    }
    bytes.resize(bytes.len().next_multiple_of(2), 0);
    bytes
}

/// A section's codes, index, lengths and blocks. Symbols are runs of 1, 2, 4 up to 128 values, and
/// their codes are bytes or pairs of bytes.
fn compress(flags: u8, values: &[u8]) -> [Vec<u8>; 4] {
    const SPAN: usize = 1 << 12;
    let alphabet = Vec::from_iter(BTreeSet::from_iter(values.iter().copied()));
    let symbol = |number: u32| match number % 8 {
        0 => [alphabet[number as usize / 8].into(), 0xfff],
        _ => [number - 1; 2],
    };
    let symbols: Vec<_> = (0..8 * alphabet.len() as u32).map(symbol).collect();
    let code_bytes = if symbols.len() > 256 { 2 } else { 1 };
    let (mut blocks, mut starts, mut done) = (Vec::new(), Vec::new(), 0);
    while done < values.len() {
        if blocks.len() % BLOCK_BYTES == 0 {
            starts.push(done);
        }
        let run = values[done..]
            .iter()
            .take(128)
            .take_while(|&&it| it == values[done]);
        let doublings = run.count().ilog2() as usize;
        let number = 8 * alphabet.binary_search(&values[done]).unwrap() + doublings;
        blocks.extend(&(number as u16).to_be_bytes()[2 - code_bytes..]);
        done += 1 << doublings;
    }
    blocks.resize(blocks.len().next_multiple_of(BLOCK_BYTES), 0);
    let mut index = Vec::new();
    for middle in (0..values.len().div_ceil(SPAN)).map(|span| span * SPAN + SPAN / 2) {
        let block = starts.partition_point(|&start| start <= middle) - 1;
        index.extend((block as u32).to_le_bytes());
        index.extend(((middle - starts[block]) as u16).to_le_bytes());
    }
    let ends = starts[1..]
        .iter()
        .copied()
        .chain([values.len().next_multiple_of(SPAN)]);
    let lengths = ends
        .zip(&starts)
        .flat_map(|(end, start)| ((end - start - 1) as u16).to_le_bytes());
    let codes = codes(
        flags,
        SPAN.ilog2() as u8,
        starts.len() as u32,
        8 * code_bytes as u8,
        &symbols,
    );
    [codes, index, lengths.collect(), blocks]
}

/// The value to store, or `None` where any will do.
fn stored(tables: &Folder, position: &Position, wdl: Wdl, dtz: Option<u16>) -> Option<u8> {
    let moves = position.successors();
    let keeps = |after: &Position| tables.probe_wdl(after).unwrap() == -wdl;
    let Some(dtz) = dtz else {
        let mut captures = moves
            .iter()
            .filter(|it| it.1.piece_count() < position.piece_count());
        // Too low on purpose, so that a prober which does not try the captures fails.
        return Some(if captures.any(|it| keeps(&it.1)) {
            0
        } else {
            (wdl as i8 + 2) as u8
        });
    };
    match wdl {
        Wdl::Win if moves.iter().any(|it| it.1.is_checkmate()) => Some(0),
        Wdl::Win if moves.iter().any(|it| it.1.clock() == 0 && keeps(&it.1)) => None,
        Wdl::Loss if moves.is_empty() => Some(0),
        Wdl::Win | Wdl::Loss => Some(((dtz - 1) / 2) as u8),
        _ => None,
    }
}

/// The values of one side's sections, from our own tables. DTZ is in moves, and so rounded.
fn sections(
    tables: &Folder,
    ending: Material,
    layer: Layer,
    side: Color,
    order: &Order,
) -> Vec<Vec<u8>> {
    let numberings: Vec<_> = pawn_files(ending)
        .map(|file| order.numbering(file))
        .collect();
    let mut values: Vec<_> = numberings
        .iter()
        .map(|it| vec![None; it.1 as usize])
        .collect();
    let (entry, source) = (
        tables.catalog().entry(ending).unwrap(),
        tables.prober().source,
    );
    let [outcomes, own] = [Layer::Wdl, layer].map(|layer| entry.stream(layer, side).unwrap());
    let layout = own.layout;
    for block in 0..layout.block_count() {
        let (outer, mut cells) = (layout.outer_squares(block), [0; BLOCK_CELLS]);
        own.read_block(source, block, &mut cells).unwrap();
        let mut outcome_cells = [0; BLOCK_CELLS];
        if outcomes.layout == layout {
            outcomes
                .read_block(source, block, &mut outcome_cells)
                .unwrap();
        }
        let live = layout.live_cells(&outer, side);
        for offset in (0..BLOCK_CELLS).filter(|at| live[at / 64] >> (at % 64) & 1 == 1) {
            let placed = |turn: fn(u8) -> u8| {
                let mut setup = Setup::new(side);
                for (&piece, square) in layout.pieces().iter().zip(layout.with_inner(outer, offset))
                {
                    setup.put(piece, Square::index(turn(square).into()));
                }
                Position::try_from(setup).unwrap()
            };
            let position = placed(|square| square);
            let wdl = match outcomes.layout == layout {
                true => Wdl::ALL[usize::from(outcome_cells[offset])],
                false => tables.probe_wdl(&position).unwrap(),
            };
            let value = stored(
                tables,
                &position,
                wdl,
                (layer == Layer::Dtz).then_some(cells[offset]),
            );
            let (file, twin) = match position.board(Piece::new(Color::White, Role::Pawn)) {
                0 => (0, placed(|square| square / 8 + square % 8 * 8)),
                pawn => (
                    [0, 1, 2, 3, 3, 2, 1, 0][pawn.trailing_zeros() as usize % 8],
                    position,
                ),
            };
            for position in [position, twin] {
                values[file][numberings[file].0.number(&position, false) as usize] = value;
            }
        }
    }
    let repeat_last = |last: &mut u8, value: Option<u8>| {
        *last = value.unwrap_or(*last);
        Some(*last)
    };
    let filled = |values: Vec<_>| values.into_iter().scan(0, repeat_last).collect();
    values.into_iter().map(filled).collect()
}

/// Writes both files of `ending`, which has at most one pawn and no cursed result.
pub fn write_ending(tables: &Folder, ending: Material, folder: &Path) {
    let mut random = fastrand::Rng::with_seed(1);
    for layer in [Layer::Wdl, Layer::Dtz] {
        let entry = tables.catalog().entry(ending).unwrap();
        let sides = Color::ALL
            .into_iter()
            .filter(|&side| entry.stream(layer, side).is_some());
        let sides: Vec<_> = sides
            .take(if layer == Layer::Wdl { 2 } else { 1 })
            .collect();
        let orders = [(); 2].map(|()| Order::random(ending, &mut random));
        let values: Vec<_> = (sides.iter().zip(&orders))
            .map(|(&side, order)| sections(tables, ending, layer, side, order))
            .collect();
        let flags = u8::from(layer == Layer::Dtz && sides[0] == Color::Black);
        let of_file = |file: u8| {
            values
                .iter()
                .map(move |side| compress(flags, &side[usize::from(file)]))
        };
        let parts: Vec<_> = pawn_files(ending).flat_map(of_file).collect();
        let mut bytes = start_of_file(ending, layer, &orders);
        for kind in 0..4 {
            bytes.resize(
                bytes.len().next_multiple_of(if kind == 3 { 64 } else { 2 }),
                0,
            );
            parts
                .iter()
                .for_each(|section| bytes.extend(&section[kind]));
        }
        bytes.extend(checksum(&bytes));
        let name = format!("{ending}.{}", extension(layer).unwrap());
        std::fs::write(folder.join(name), bytes).unwrap();
    }
}

/// Writes a sound WDL file of about `size` bytes that calls every position of `ending` a draw. It is
/// as long to check as a real one of that size. No seal of it exists anywhere.
pub fn write_stand_in(ending: Material, size: u64, folder: &Path) -> PathBuf {
    let mut random = fastrand::Rng::with_seed(1);
    let orders = [(); 2].map(|()| Order::random(ending, &mut random));
    let mut chunk = start_of_file(ending, Layer::Wdl, &orders);
    let constant_draw = [128, 2];
    chunk.extend(constant_draw.repeat(pawn_files(ending).len() * ending.sides().len()));
    chunk.extend(fastrand::u128(..).to_le_bytes());
    let path = folder.join(format!("{ending}.rtbw"));
    let (file, summed, mut hashes) = (File::create(&path).unwrap(), size / 64 * 64, Vec::new());
    file.write_all_at(&chunk, 0).unwrap();
    for start in (0..summed).step_by(checksum::CHUNK_BYTES as usize) {
        chunk.resize((summed - start).min(checksum::CHUNK_BYTES) as usize, 0);
        hashes.extend(checksum::of_chunk(&chunk));
        chunk.clear();
    }
    file.write_all_at(&checksum::of_file(&hashes), summed)
        .unwrap();
    path
}

/// Makes the kept seals of the files in `folder`, as an earlier use of them would have.
pub fn seal_ahead(folder: &Path) {
    let checker = Checker::default();
    for opened in Folder::open_all(&[folder], 0).unwrap().opened() {
        checker
            .admit(opened.clone())
            .unwrap()
            .await_check()
            .unwrap();
    }
}
