//! From a position's number to its value.
//!
//! A section's values are cut into blocks of equal bytes and unequal lengths. An index gives the
//! block and the place in it of every so many positions, and a walk along the blocks' lengths leads
//! from there to any other. A block is a string of Huffman codes. Each names a *symbol*, which is
//! a value or a pair of symbols.

use std::ops::Range;

use super::guide::{CodeTables, MAX_RUN, NO_SYMBOL, START_BITS, SectionGuide};
use super::head::{FLAG_CONSTANT, INDEX_ENTRY_BYTES, MAX_BLOCK_SHIFT, MAX_SPAN_SHIFT};
use crate::format::{FileId, Item, PAGE_BYTES, PageSource, Part, Racy};
use crate::{Error, Result};

const PAGE: u64 = PAGE_BYTES as u64;
/// The blocks of WDL files are no longer, and each lies within one such line of its file.
const LINE_BYTES: usize = 64;
/// So many bits are whole in eight bytes, whichever bit they start at.
const WINDOW_BITS: usize = 57;
/// A code that repeats for fewer bits is quicker read one by one.
const REPEATED_BITS: u32 = 10;
const MAX_BLOCK_BYTES: usize = 1 << MAX_BLOCK_SHIFT;

#[cold]
fn astray() -> Error {
    Error::corrupt("the index leads outside its section")
}

#[cold]
fn misfit() -> Error {
    Error::corrupt("a block does not hold the values that its length says")
}

/// Page `number` of a Syzygy file.
#[inline(always)]
pub(super) fn page_item(file: FileId, number: u64) -> Item {
    Item {
        file,
        part: Part::Page(number),
        len: PAGE_BYTES,
    }
}

/// A file's bytes, in pages from a source.
pub(super) struct Pages<'a, S> {
    pub source: &'a S,
    pub file: FileId,
    pub file_bytes: u64,
}

impl<S: PageSource> Pages<'_, S> {
    #[inline(always)]
    fn with_page<R>(&self, offset: u64, read: impl FnMut(Racy) -> R) -> Result<R> {
        match offset < self.file_bytes {
            true => self
                .source
                .with_item(page_item(self.file, offset / PAGE), read),
            false => Err(astray()),
        }
    }

    /// Fills `out`, which is no longer than a page, from byte `offset`.
    #[inline(never)]
    fn copy(&self, offset: u64, out: &mut [u8]) -> Result<()> {
        let start = (offset % PAGE) as usize;
        let (head, tail) = out.split_at_mut(out.len().min(PAGE_BYTES - start));
        self.with_page(offset, |page| page.skip(start).copy_to(head))?;
        match tail.is_empty() {
            true => Ok(()),
            false => self.with_page(offset + head.len() as u64, |page| page.copy_to(tail)),
        }
    }

    /// The index entry at byte `offset`, in the low six bytes.
    #[inline(always)]
    fn entry(&self, offset: u64) -> Result<u64> {
        let start = (offset % PAGE) as usize;
        if start <= PAGE_BYTES - 8 {
            return self.with_page(offset, |page| page.u64(start));
        }
        let mut entry = [0; 8];
        self.copy(offset, &mut entry[..INDEX_ENTRY_BYTES as usize])?;
        Ok(u64::from_le_bytes(entry))
    }

    /// The block of position `number`, and its place there.
    #[inline(always)]
    fn locate(&self, section: &SectionGuide, number: u64) -> Result<(u64, usize)> {
        let shift = section.span_shift().clamp(1, MAX_SPAN_SHIFT);
        let entry_at = (number >> shift).wrapping_mul(INDEX_ENTRY_BYTES);
        let entry = self.entry(section.index_at().wrapping_add(entry_at))?;
        let mut block = u64::from(entry as u32);
        // An entry is of the position in the middle of its span.
        let from_middle = (number & ((1 << shift) - 1)) as i64 - (1 << (shift - 1));
        let mut place = i64::from((entry >> 32) as u16) + from_middle;
        let (lengths_at, count) = (section.lengths_at() & !1, section.length_count());
        // Each block has a position, so the walk is no longer than the span.
        loop {
            let next = block.wrapping_sub(u64::from(place < 0));
            if next >= count {
                return Err(astray());
            }
            let offset = lengths_at.wrapping_add(next.wrapping_mul(2));
            let start = (offset % PAGE) as usize;
            let has_arrived;
            (block, place, has_arrived) =
                self.with_page(offset, |page| walk(page, start, block, place))?;
            if has_arrived {
                return Ok((block, place as usize));
            }
        }
    }

    /// The value of position `number` of `section`.
    #[inline(always)]
    pub fn value(&self, section: &SectionGuide, number: impl FnOnce() -> u64) -> Result<u16> {
        if section.flags() & FLAG_CONSTANT != 0 {
            return Ok(section.constant().into());
        }
        let (block, place) = self.locate(section, number())?;
        if block >= section.block_count() {
            return Err(astray());
        }
        let shift = section.block_shift().min(MAX_BLOCK_SHIFT);
        let offset = section.blocks_at().wrapping_add(block << shift);
        if 1 << shift > LINE_BYTES {
            return self.long_block_value(section, offset, 1 << shift, place);
        }
        let mut line = [0; LINE_BYTES + 8];
        self.with_page(offset, |page| {
            let start = (offset % PAGE) as usize / LINE_BYTES * LINE_BYTES;
            for (at, word) in line[..LINE_BYTES].as_chunks_mut().0.iter_mut().enumerate() {
                *word = page.u64(start + 8 * at).to_le_bytes();
            }
        })?;
        let start = offset as usize % LINE_BYTES;
        let tables = section.code_tables().ok_or_else(misfit)?;
        decode(&tables, &line, start..start + (1 << shift), place).ok_or_else(misfit)
    }

    /// Kept apart, so that short blocks do not pay for its room on the stack.
    #[inline(never)]
    fn long_block_value(
        &self,
        section: &SectionGuide,
        offset: u64,
        len: usize,
        place: usize,
    ) -> Result<u16> {
        let mut block = [0; MAX_BLOCK_BYTES + 8];
        self.copy(offset, &mut block[..len])?;
        let tables = section.code_tables().ok_or_else(misfit)?;
        decode(&tables, &block, 0..len, place).ok_or_else(misfit)
    }
}

/// Walks from `block` while its lengths are in `page`, where the first that it needs is at byte
/// `at`. Gives the block and the place that it came to, and whether the place lies in that block.
#[inline(always)]
fn walk(page: Racy, mut at: usize, mut block: u64, mut place: i64) -> (u64, i64, bool) {
    let length = |at: usize| i64::from(page.u16(at)) + 1;
    if place < 0 {
        while place < 0 && at < PAGE_BYTES - 1 {
            (block, place, at) = (
                block.wrapping_sub(1),
                place + length(at),
                at.wrapping_sub(2),
            );
        }
        return (block, place, place >= 0);
    }
    while at < PAGE_BYTES - 1 {
        let length = length(at);
        if place < length {
            return (block, place, true);
        }
        (block, place, at) = (block + 1, place - length, at + 2);
    }
    (block, place, false)
}

/// The value at `place` of the block in `bytes[block]`. The last eight of `bytes` are padding.
#[inline(never)]
fn decode<const ROOM: usize>(
    tables: &CodeTables,
    bytes: &[u8; ROOM],
    block: Range<usize>,
    mut place: usize,
) -> Option<u16> {
    let end = 8 * block.end.min(ROOM - 8);
    let bits_from = |at: usize| {
        let eight = bytes[at / 8 % (ROOM - 8)..].first_chunk();
        eight.map_or(0, |eight| u64::from_be_bytes(*eight)) << (at % 8)
    };
    let mut at = 8 * block.start;
    let mut ahead = bits_from(at);
    while at < end {
        // The bits that the last code has left tell this one's length, without waiting for more.
        let least = tables.starts.u8((ahead >> (64 - START_BITS)) as usize);
        let (window, mut length) = (bits_from(at), usize::from(least));
        let bits = (window >> 32) as u32;
        let code_of = |length: usize| tables.codes.u64(8 * (length.wrapping_sub(1) % 32));
        let mut code = code_of(length);
        if bits < code as u32 {
            length = longer_length(tables.codes, bits, length);
            code = code_of(length);
        }
        let number = bits.wrapping_shr((length as u32).wrapping_neg());
        let symbol = number.wrapping_add((code >> 32) as u32) as usize;
        if symbol >= tables.runs.len() {
            return None;
        }
        let run = usize::from(tables.runs.u8(symbol)) + 1;
        if place < run {
            return expand(tables, symbol, place);
        }
        // `place` falls at each turn, so the loop ends whatever the lengths are.
        (place, ahead, at) = (place - run, window << (length % 64), at + length);
        // Where one outcome prevails, a block is mostly one short code, again and again.
        if (window ^ ahead) >> (64 - REPEATED_BITS) == 0 {
            let repeated = ((window ^ ahead).leading_zeros() as usize)
                .min(WINDOW_BITS.saturating_sub(length))
                .min(end.saturating_sub(at));
            let copies = repeated / length.max(1);
            if place < copies * run {
                return expand(tables, symbol, place % run);
            }
            (place, at) = (place - copies * run, at + copies * length);
            ahead = bits_from(at);
        }
    }
    None
}

/// The length of the code at the top of `bits`, which is above `least`. Few codes share their first
/// bits with a shorter one.
#[cold]
fn longer_length(codes: Racy, bits: u32, least: usize) -> usize {
    let fits = |length: &usize| bits >= codes.u32(8 * (length - 1));
    (least + 1..32).find(fits).unwrap_or(32)
}

/// The value at `place` of `symbol`.
#[inline(always)]
fn expand(tables: &CodeTables, mut symbol: usize, mut place: usize) -> Option<u16> {
    for _ in 0..MAX_RUN {
        let halves = tables.symbols.u32(3 * symbol);
        let (first, second) = (halves & 0xfff, halves >> 12 & 0xfff);
        if second == NO_SYMBOL {
            return Some(first as u16);
        }
        let run = usize::from(tables.runs.u8(first as usize)) + 1;
        (symbol, place) = match place < run {
            true => (first as usize, place),
            false => (second as usize, place - run),
        };
    }
    None
}
