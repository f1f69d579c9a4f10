//! The start of a file: its sections, their codes and where their data lie.

use byteorder::{ByteOrder, LE};

use super::index::{Numbering, piece_of};
use super::{CHECKSUM_BYTES, layer_of};
use crate::format::{PAGE_BYTES, ReadAt};
use crate::index::MAX_PIECES;
use crate::{Error, Layer, Material, Result};

/// A DTZ section is of Black to move.
pub(super) const FLAG_BLACK: u8 = 1;
/// Its values stand for distances through a list for each outcome.
pub(super) const FLAG_MAPPED: u8 = 2;
/// Its wins, or its losses, are in plies and not in moves.
pub(super) const FLAG_WIN_PLIES: u8 = 4;
pub(super) const FLAG_LOSS_PLIES: u8 = 8;
const FLAG_WIDE_MAP: u8 = 16;
/// Every position of the section has one value.
pub(super) const FLAG_CONSTANT: u8 = 128;

pub(super) const MAX_BLOCK_SHIFT: u8 = 10;
/// The generator goes up to 21. This bounds the walk from an index entry to its block.
pub(super) const MAX_SPAN_SHIFT: u8 = 24;
pub(super) const MAX_SYMBOLS: usize = 4096;
pub(super) const INDEX_ENTRY_BYTES: u64 = 6;

#[derive(Default)]
pub(super) struct Section {
    /// Twice the leading pawn's file, plus the side to move in a WDL file.
    pub slot: usize,
    pub numbering: Numbering,
    positions: u64,
    pub flags: u8,
    pub constant: u8,
    /// The logarithms of a block's bytes, and of the positions to an index entry.
    pub block_shift: u8,
    pub span_shift: u8,
    pub block_count: u32,
    /// Some more than there are blocks, since the last index entry may point past them.
    pub length_count: u64,
    pub shortest_code: u8,
    /// The lowest symbol with a code of each length, from the shortest.
    pub first_symbols: Vec<u16>,
    /// Three bytes for each symbol.
    pub symbols: Vec<u8>,
    /// For wins, losses, cursed wins and blessed losses.
    pub maps: [Vec<u16>; 4],
    pub index_at: u64,
    pub lengths_at: u64,
    pub blocks_at: u64,
}

pub(super) struct Head {
    pub ending: Material,
    pub layer: Layer,
    pub sections: Vec<Section>,
    /// The pages that it was read from.
    pub pages: Vec<u8>,
    pub file_bytes: u64,
}

pub(super) fn ensure(holds: bool, rule: &'static str) -> Result<()> {
    holds.then_some(()).ok_or_else(|| Error::corrupt(rule))
}

/// Reads on in whole pages, and in few reads, since the head's length shows only at its end.
struct HeadReader<'a, R> {
    file: &'a R,
    size: u64,
    bytes: Vec<u8>,
    at: usize,
}

impl<R: ReadAt> HeadReader<'_, R> {
    fn take(&mut self, len: usize) -> Result<&[u8]> {
        let (start, known) = (self.at, self.bytes.len());
        self.at += len;
        ensure(self.at as u64 <= self.size, "the file is cut short")?;
        if self.at > known {
            let wanted = self.at.max(3 * known).next_multiple_of(PAGE_BYTES);
            self.bytes
                .resize((wanted as u64).min(self.size) as usize, 0);
            self.file.read_at(&mut self.bytes[known..], known as u64)?;
        }
        Ok(&self.bytes[start..self.at])
    }

    fn u8(&mut self) -> Result<u8> {
        Ok(self.take(1)?[0])
    }

    fn u16(&mut self) -> Result<u16> {
        self.take(2).map(LE::read_u16)
    }

    fn u16s(&mut self, count: usize) -> Result<Vec<u16>> {
        Ok(self.take(2 * count)?.chunks(2).map(LE::read_u16).collect())
    }

    fn align(&mut self) {
        self.at += self.at % 2;
    }

    /// The order of the pieces in each section. Each byte has a half for each side to move.
    fn orders(&mut self, layer: Layer) -> Result<(Material, Vec<Section>)> {
        let kind = self.u8()?;
        let (count, has_pawns) = (usize::from(kind >> 4), kind & 2 != 0);
        ensure(
            (3..=MAX_PIECES).contains(&count),
            "the header names no ending of 3 to 7 pieces",
        )?;
        let sides = if layer == Layer::Wdl && kind & 1 != 0 {
            2
        } else {
            1
        };
        let places = 1 + usize::from(has_pawns && self.has_pawns_on_both_sides(count)?);
        let (mut sections, mut materials) = (Vec::new(), Vec::new());
        for file in 0..if has_pawns { 4 } else { 1 } {
            let bytes = self.take(places + count)?;
            for side in 0..sides {
                let halves: Vec<u8> = bytes.iter().map(|byte| byte >> (4 * side) & 15).collect();
                let codes = &halves[places..];
                let (numbering, positions) =
                    Numbering::new(codes, [halves[0], halves[places - 1]], file)
                        .ok_or(Error::corrupt("a section's order of pieces is impossible"))?;
                materials.push(Material::of(&Vec::from_iter(
                    codes.iter().filter_map(|&it| piece_of(it)),
                )));
                sections.push(Section {
                    slot: usize::from(2 * file) + side,
                    numbering,
                    positions,
                    ..Section::default()
                });
            }
        }
        let ending = materials[0];
        let leader = |section: &Section| section.numbering.pieces[0];
        let agree = materials
            .iter()
            .all(|&material| material == ending.ending())
            && (ending.pawn_count() > 0) == has_pawns
            && ending.is_symmetric() == (kind & 1 == 0)
            && (!has_pawns || sections.iter().all(|it| leader(it) == leader(&sections[0])));
        ensure(agree, "the sections disagree about the ending")?;
        self.align();
        Ok((ending, sections))
    }

    /// With such pawns, a second place precedes the pieces. No flag says so, but only then does
    /// the order, read past that place, start with pawns of both colours.
    fn has_pawns_on_both_sides(&mut self, count: usize) -> Result<bool> {
        let start = self.at;
        let codes: Vec<u8> = self.take(2 + count)?[2..]
            .iter()
            .map(|byte| byte & 15)
            .collect();
        self.at = start;
        let pawns = codes.iter().take_while(|&&code| code & 7 == 1);
        Ok(pawns.clone().any(|&code| code == 1) && pawns.clone().any(|&code| code == 9))
    }

    fn codes(&mut self, section: &mut Section) -> Result<()> {
        section.flags = self.u8()?;
        if section.flags & FLAG_CONSTANT != 0 {
            section.constant = self.u8()?;
            return Ok(());
        }
        let sizes: [u8; 9] = std::array::from_fn({
            let bytes = self.take(9)?;
            |at| bytes[at]
        });
        let [block_shift, span_shift, spare, .., longest, shortest] = sizes;
        let in_range = block_shift <= MAX_BLOCK_SHIFT
            && (1..=MAX_SPAN_SHIFT).contains(&span_shift)
            && (1..=longest).contains(&shortest)
            && longest <= 32;
        ensure(in_range, "a section's sizes are out of range")?;
        (section.block_shift, section.span_shift) = (block_shift, span_shift);
        section.block_count = LE::read_u32(&sizes[3..]);
        section.length_count = u64::from(section.block_count) + u64::from(spare);
        section.shortest_code = shortest;
        section.first_symbols = self.u16s(usize::from(longest - shortest) + 1)?;
        let symbols = usize::from(self.u16()?);
        ensure(symbols <= MAX_SYMBOLS, "a section has too many symbols")?;
        section.symbols = self.take(3 * symbols)?.to_vec();
        self.align();
        Ok(())
    }

    fn map(&mut self, is_wide: bool) -> Result<Vec<u16>> {
        if is_wide {
            self.align();
            let len = usize::from(self.u16()?);
            ensure(len <= MAX_SYMBOLS, "a list of distances is too long")?;
            return self.u16s(len);
        }
        let len = self.u8()?.into();
        Ok(self.take(len)?.iter().map(|&byte| byte.into()).collect())
    }
}

impl Head {
    pub fn read(file: &impl ReadAt) -> Result<Self> {
        let mut reader = HeadReader {
            file,
            size: file.size()?,
            bytes: Vec::new(),
            at: 0,
        };
        let magic = LE::read_u32(reader.take(4)?).to_le_bytes();
        let layer = layer_of(magic).ok_or(Error::corrupt("not a Syzygy table"))?;
        let (ending, mut sections) = reader.orders(layer)?;
        for section in &mut sections {
            reader.codes(section)?;
        }
        for section in sections.iter_mut().filter(|_| layer == Layer::Dtz) {
            // The generator's own prober takes no constant from a DTZ file.
            section.constant = 0;
            if section.flags & FLAG_MAPPED != 0 {
                for map in &mut section.maps {
                    *map = reader.map(section.flags & FLAG_WIDE_MAP != 0)?;
                }
            }
        }
        reader.align();
        // Either side's probe would otherwise ask the other's, for ever.
        let has_no_side = layer == Layer::Dtz
            && ending.is_symmetric()
            && ending.pawn_count() > 0
            && sections.iter().any(|it| it.flags & FLAG_BLACK != 0);
        ensure(
            !has_no_side,
            "a symmetric ending is stored with Black to move",
        )?;
        reader
            .bytes
            .truncate(reader.at.next_multiple_of(PAGE_BYTES));
        let file_bytes =
            lay_out(&mut sections, reader.at as u64).next_multiple_of(64) + CHECKSUM_BYTES;
        Ok(Self {
            ending,
            layer,
            sections,
            pages: reader.bytes,
            file_bytes,
        })
    }
}

/// Places all indexes, then all lengths, then all blocks, from byte `end`. Gives their end.
fn lay_out(sections: &mut [Section], mut end: u64) -> u64 {
    let mut place = |alignment: u64, bytes: u64| {
        end = end.next_multiple_of(alignment) + bytes;
        end - bytes
    };
    for section in sections
        .iter_mut()
        .filter(|it| it.flags & FLAG_CONSTANT == 0)
    {
        let entries = section.positions.div_ceil(1 << section.span_shift);
        section.index_at = place(1, INDEX_ENTRY_BYTES * entries);
    }
    for section in sections.iter_mut() {
        section.lengths_at = place(1, 2 * section.length_count);
    }
    for section in sections.iter_mut() {
        section.blocks_at = place(64, u64::from(section.block_count) << section.block_shift);
    }
    end
}
