//! A file's head, worked into tables that a probe uses in place. `spec/shared-cache.md` has the
//! bytes.

use byteorder::{ByteOrder, LE};

use super::head::{FLAG_CONSTANT, Head, Section, ensure};
use super::index::Numbering;
use crate::format::Racy;
use crate::{Error, Result};

const RECORD_BYTES: usize = 192;
/// A code's first bits say how short it can be.
pub(super) const START_BITS: u32 = 10;
/// The second half of a symbol that is one value, which is then its first half.
pub(super) const NO_SYMBOL: u32 = 0xfff;
/// The most values that a symbol stands for.
pub(super) const MAX_RUN: usize = 256;
/// Eight sections with the most symbols and the longest lists.
pub const MAX_GUIDE_BYTES: usize = 1 << 19;

// Where a record's fields lie.
const PIECES: usize = 8;
const GROUPS: usize = 16;
const FACTORS: usize = 24;
const PLACES: usize = 80;
const TABLES: usize = 120;
const TABLE_COUNT: usize = 8;

/// For each code length from 1 to 32: the lowest code, at the top of 32 bits, and what to add to
/// a code for its symbol. Longer codes are lower.
fn code_table(section: &Section) -> Result<Vec<[u32; 2]>> {
    let (shortest, firsts) = (usize::from(section.shortest_code), &section.first_symbols);
    let mut table = vec![[0; 2]; 32];
    let mut lowest = 0u64;
    for (at, &first) in firsts.iter().enumerate().rev() {
        if let Some(&longer) = firsts.get(at + 1) {
            let count = first.checked_sub(longer);
            lowest = (lowest
                + u64::from(count.ok_or(Error::corrupt("a section's codes are out of order"))?))
                / 2;
        }
        let length = shortest + at;
        ensure(lowest >> length == 0, "a section has more codes than fit")?;
        table[length - 1] = [
            (lowest << (32 - length)) as u32,
            u32::from(first).wrapping_sub(lowest as u32),
        ];
    }
    Ok(table)
}

fn halves(symbol: &[u8]) -> [u32; 2] {
    let both = LE::read_u24(symbol);
    [both & 0xfff, both >> 12]
}

/// One less than the count of values that each symbol stands for, and the symbols for the guide.
///
/// Most symbols repeat one value. Each of those becomes that value, which ends a probe's descent.
fn runs_and_symbols(symbols: &[u8]) -> Result<[Vec<u8>; 2]> {
    fn measure(symbols: &mut [u8], runs: &mut [usize], at: usize, depth: usize) -> Option<usize> {
        if *runs.get(at)? == 0 && depth < MAX_RUN {
            runs[at] = match halves(&symbols[3 * at..]) {
                [_, NO_SYMBOL] => 1,
                both => {
                    let [first, second] = both.map(|half| half as usize);
                    let run = measure(symbols, runs, first, depth + 1)?
                        + measure(symbols, runs, second, depth + 1)?;
                    let parts = [first, second].map(|half| halves(&symbols[3 * half..]));
                    if parts[0] == parts[1] && parts[0][1] == NO_SYMBOL {
                        symbols.copy_within(3 * first..3 * first + 3, 3 * at);
                    }
                    run
                }
            };
        }
        Some(runs[at]).filter(|run| (1..=MAX_RUN).contains(run))
    }
    // One byte more, so that the last symbol can be read as four.
    let (mut runs, mut symbols) = (vec![0; symbols.len() / 3], [symbols, &[0]].concat());
    let all = 0..runs.len();
    let run = |at| Some((measure(&mut symbols, &mut runs, at, 0)? - 1) as u8);
    let runs: Option<_> = all.map(run).collect();
    let runs = runs.ok_or(Error::corrupt("a symbol is made of itself, or of too many"))?;
    Ok([runs, symbols])
}

/// A section's starts, codes, runs, symbols and four lists of distances.
fn tables(section: &Section) -> Result<[Vec<u8>; TABLE_COUNT]> {
    let [a, b, c, d] =
        (section.maps.each_ref()).map(|map| map.iter().flat_map(|it| it.to_le_bytes()).collect());
    if section.flags & FLAG_CONSTANT != 0 {
        return Ok([vec![], vec![], vec![], vec![], a, b, c, d]);
    }
    let codes = code_table(section)?;
    let start = |bits: u32| {
        let highest = bits << (32 - START_BITS) | u32::MAX >> START_BITS;
        let fits = |&length: &u8| codes[usize::from(length) - 1][0] <= highest;
        (section.shortest_code..32).find(fits).unwrap_or(32)
    };
    let starts = (0..1 << START_BITS).map(start).collect();
    let codes = codes
        .as_flattened()
        .iter()
        .flat_map(|it| it.to_le_bytes())
        .collect();
    let [runs, symbols] = runs_and_symbols(&section.symbols)?;
    Ok([starts, codes, runs, symbols, a, b, c, d])
}

pub(super) fn build(head: &Head) -> Result<Vec<u8>> {
    let mut guide = vec![0; 8 * RECORD_BYTES];
    for section in &head.sections {
        let mut bounds = vec![guide.len() as u32];
        for table in tables(section)? {
            guide.extend(table);
            bounds.push(guide.len() as u32);
        }
        let record = &mut guide[section.slot * RECORD_BYTES..][..RECORD_BYTES];
        record[..4].copy_from_slice(&[
            section.flags,
            section.constant,
            section.block_shift,
            section.span_shift,
        ]);
        LE::write_u32(&mut record[4..], section.block_count);
        record[PIECES..GROUPS].copy_from_slice(&section.numbering.pieces);
        record[GROUPS..FACTORS].copy_from_slice(&section.numbering.groups);
        LE::write_u64_into(&section.numbering.factors, &mut record[FACTORS..PLACES]);
        let places = [
            section.index_at,
            section.lengths_at,
            section.length_count,
            section.blocks_at,
        ];
        LE::write_u64_into(&places, &mut record[PLACES..][..32]);
        LE::write_u32_into(&bounds, &mut record[TABLES..][..4 * bounds.len()]);
    }
    Ok(guide)
}

/// What turns a block's codes into values.
pub(super) struct CodeTables<'a> {
    pub starts: Racy<'a>,
    pub codes: Racy<'a>,
    pub runs: Racy<'a>,
    pub symbols: Racy<'a>,
}

/// A view of one section in a guide. Any bytes at all give some numbers.
#[derive(Clone, Copy)]
pub(super) struct SectionGuide<'a> {
    guide: Racy<'a>,
    record: Racy<'a>,
}

impl<'a> SectionGuide<'a> {
    #[inline(always)]
    pub fn new(guide: Racy<'a>, slot: usize) -> Result<Self> {
        let record = guide
            .skip(slot * RECORD_BYTES)
            .split_at_checked(RECORD_BYTES);
        let (record, _) = record.ok_or_else(|| Error::corrupt("a guide is too short"))?;
        Ok(Self { guide, record })
    }

    #[inline(always)]
    pub fn flags(&self) -> u8 {
        self.record.u8(0)
    }

    #[inline(always)]
    pub fn constant(&self) -> u8 {
        self.record.u8(1)
    }

    #[inline(always)]
    pub fn block_shift(&self) -> u8 {
        self.record.u8(2)
    }

    #[inline(always)]
    pub fn span_shift(&self) -> u8 {
        self.record.u8(3)
    }

    #[inline(always)]
    pub fn block_count(&self) -> u64 {
        self.record.u32(4).into()
    }

    #[inline(always)]
    pub fn first_piece(&self) -> u8 {
        self.record.u8(PIECES)
    }

    #[inline(always)]
    pub fn numbering(&self) -> Numbering {
        Numbering {
            pieces: self.record.u64(PIECES).to_le_bytes(),
            groups: self.record.u64(GROUPS).to_le_bytes(),
            factors: std::array::from_fn(|at| self.record.u64(FACTORS + 8 * at)),
        }
    }

    #[inline(always)]
    pub fn index_at(&self) -> u64 {
        self.record.u64(PLACES)
    }

    #[inline(always)]
    pub fn lengths_at(&self) -> u64 {
        self.record.u64(PLACES + 8)
    }

    #[inline(always)]
    pub fn length_count(&self) -> u64 {
        self.record.u64(PLACES + 16)
    }

    #[inline(always)]
    pub fn blocks_at(&self) -> u64 {
        self.record.u64(PLACES + 24)
    }

    #[inline(always)]
    fn bound(&self, number: usize) -> usize {
        self.record.u32(TABLES + 4 * number) as usize
    }

    #[inline(always)]
    fn table(&self, number: usize) -> Racy<'a> {
        (self.guide.take(self.bound(number + 1))).skip(self.bound(number))
    }

    /// Two of them have fixed lengths, so that a probe's loop checks no bounds in those.
    #[inline(always)]
    pub fn code_tables(&self) -> Option<CodeTables<'a>> {
        let from = |number: usize| self.guide.skip(self.bound(number));
        let (starts, _) = from(0).split_at_checked(1 << START_BITS)?;
        let (codes, _) = from(1).split_at_checked(8 * 32)?;
        Some(CodeTables {
            starts,
            codes,
            runs: self.table(2),
            symbols: self.table(3),
        })
    }

    /// Two bytes for each distance in list `number`, from 0 to 3.
    pub fn map(&self, number: usize) -> Racy<'a> {
        self.table(4 + number)
    }
}
