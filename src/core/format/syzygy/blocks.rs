//! From a position's number to its value.
//!
//! A section's values are cut into blocks of equal bytes and unequal lengths. An index gives the
//! block and the place in it of every so many positions, and a walk along the blocks' lengths leads
//! from there to any other. A block is a string of Huffman codes. Each names a *symbol*, which is
//! a value or a pair of symbols.

use super::guide::{MAX_RUN, NO_SYMBOL, START_BITS, SectionGuide};
use super::head::{FLAG_CONSTANT, INDEX_ENTRY_BYTES, MAX_BLOCK_SHIFT, MAX_SPAN_SHIFT};
use crate::format::{FileId, Item, PAGE_BYTES, PageSource, Part, Racy};
use crate::{Error, Result};

const PAGE: u64 = PAGE_BYTES as u64;
/// The blocks of WDL files are no longer.
const SHORT_BLOCK_BYTES: usize = 64;

#[cold]
fn astray() -> Error {
    Error::corrupt("the index leads outside its section")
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
    #[inline(always)]
    fn copy(&self, offset: u64, out: &mut [u8]) -> Result<()> {
        let start = (offset % PAGE) as usize;
        let (head, tail) = out.split_at_mut(out.len().min(PAGE_BYTES - start));
        self.with_page(offset, |page| page.skip(start).copy_to(head))?;
        match tail.is_empty() {
            true => Ok(()),
            false => self.copy_from_next_page(offset, tail),
        }
    }

    #[cold]
    fn copy_from_next_page(&self, offset: u64, out: &mut [u8]) -> Result<()> {
        self.with_page(offset + PAGE - offset % PAGE, |page| page.copy_to(out))
    }

    /// The block of position `number`, and its place there.
    #[inline(always)]
    fn locate(&self, section: &SectionGuide, number: u64) -> Result<(u64, usize)> {
        let shift = section.span_shift().clamp(1, MAX_SPAN_SHIFT);
        let mut entry = [0; INDEX_ENTRY_BYTES as usize];
        let entry_at = (number >> shift).wrapping_mul(INDEX_ENTRY_BYTES);
        self.copy(section.index_at().wrapping_add(entry_at), &mut entry)?;
        let [a, b, c, d, low, high] = entry;
        let mut block = u64::from(u32::from_le_bytes([a, b, c, d]));
        // An entry is of the position in the middle of its span.
        let from_middle = (number & ((1 << shift) - 1)) as i64 - (1 << (shift - 1));
        let mut place = i64::from(u16::from_le_bytes([low, high])) + from_middle;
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
        match 1 << shift {
            len @ ..=SHORT_BLOCK_BYTES => {
                self.decode::<{ SHORT_BLOCK_BYTES + 8 }>(section, offset, len, place)
            }
            len => self.decode::<{ (1 << MAX_BLOCK_SHIFT) + 8 }>(section, offset, len, place),
        }
    }

    #[inline(always)]
    fn decode<const ROOM: usize>(
        &self,
        section: &SectionGuide,
        offset: u64,
        len: usize,
        place: usize,
    ) -> Result<u16> {
        let mut block = [0; ROOM];
        self.copy(offset, &mut block[..len])?;
        let found = find_symbol(section, &block[..len + 8], place)
            .and_then(|(symbol, place)| expand(section, symbol, place));
        found.ok_or_else(|| Error::corrupt("a block does not hold the values that its length says"))
    }
}

/// Walks from `block` while its lengths are in `page`, where the first that it needs is at byte
/// `at`. Gives the block and the place that it came to, and whether the place lies in that block.
#[inline(always)]
fn walk(page: Racy, mut at: usize, mut block: u64, mut place: i64) -> (u64, i64, bool) {
    let length = |at: usize| i64::from(page.u16(at)) + 1;
    if place < 0 {
        while place < 0 && at < PAGE_BYTES {
            (block, place, at) = (
                block.wrapping_sub(1),
                place + length(at),
                at.wrapping_sub(2),
            );
        }
        return (block, place, place >= 0);
    }
    while at < PAGE_BYTES {
        let length = length(at);
        if place < length {
            return (block, place, true);
        }
        (block, place, at) = (block + 1, place - length, at + 2);
    }
    (block, place, false)
}

/// The symbol that covers `place` of a block, and the place within it. `block` ends with eight
/// bytes of padding.
#[inline(always)]
fn find_symbol(section: &SectionGuide, block: &[u8], mut place: usize) -> Option<(usize, usize)> {
    let (starts, codes, runs) = (section.starts(), section.codes(), section.runs());
    let eight_at = |at: usize| {
        block
            .get(at..)?
            .first_chunk()
            .map(|it| u64::from_be_bytes(*it))
    };
    // `window` starts with `held` bits that end where byte `next` begins.
    let (mut window, mut held, mut next) = (eight_at(0)?, 56, 7);
    while 8 * next - held < 8 * (block.len() - 8) {
        // Enough bits are left for this, so the next code need not wait for the refill.
        let start = starts.u8((window >> (64 - START_BITS)) as usize);
        window |= eight_at(next).unwrap_or(0) >> held;
        (next, held) = (next + (63 - held) / 8, held | 56);
        let bits = (window >> 32) as u32;
        let mut length = usize::from(start.wrapping_sub(1) % 32) + 1;
        let mut code = codes.u64(8 * (length - 1));
        while bits < code as u32 && length < 32 {
            code = codes.u64(8 * length);
            length += 1;
        }
        let symbol = (bits >> (32 - length)).wrapping_add((code >> 32) as u32) as usize;
        let run = usize::from(runs.u8(symbol)) + 1;
        if place < run {
            return (symbol < runs.len()).then_some((symbol, place));
        }
        (place, window, held) = (place - run, window << length, held - length);
    }
    None
}

/// The value at `place` of `symbol`.
#[inline(always)]
fn expand(section: &SectionGuide, mut symbol: usize, mut place: usize) -> Option<u16> {
    let (runs, symbols) = (section.runs(), section.symbols());
    for _ in 0..MAX_RUN {
        let halves = symbols.u32(3 * symbol);
        let (first, second) = (halves & 0xfff, halves >> 12 & 0xfff);
        if second == NO_SYMBOL {
            return Some(first as u16);
        }
        let run = usize::from(runs.u8(first as usize)) + 1;
        (symbol, place) = match place < run {
            true => (first as usize, place),
            false => (second as usize, place - run),
        };
    }
    None
}
