//! The scores of a slice's cells as a compact list of sets.
//!
//! A log is a run of records. A record is a score, a length, and for each word of the set that
//! is not empty: the distance from the word before, which of its bytes are set, and those bytes.

use endbase_core::format::varint;

use super::score::{self, DRAW, NONE, Score, Scores};
use super::simd::{Lanes, Row, SolverKernels, dispatch};

/// The cells that share a score.
#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    pub score: Score,
    /// From the record's first entry to the end of the log, so that loads may overshoot.
    rest: &'a [u8],
    len: usize,
}

/// Takes the first record off `log`.
#[inline(always)]
pub(super) fn next_record<'a>(log: &mut &'a [u8]) -> Option<Record<'a>> {
    let (score, mut rest) = log.split_first_chunk()?;
    let len = varint::read(&mut rest)? as usize;
    *log = &rest[len..];
    Some(Record {
        score: Score::from_le_bytes(*score),
        rest,
        len,
    })
}

pub(super) fn records(mut log: &[u8]) -> impl Iterator<Item = Record<'_>> {
    std::iter::from_fn(move || next_record(&mut log))
}

/// Reads a record's words in ascending order.
#[derive(Clone, Copy)]
pub(super) struct Entries<'a> {
    record: Record<'a>,
    at: usize,
    word: usize,
}

impl<'a> Record<'a> {
    /// About how many words it has.
    pub fn about_words(self) -> usize {
        self.len.div_ceil(4)
    }

    #[inline(always)]
    pub fn entries(self) -> Entries<'a> {
        Entries {
            record: self,
            at: 0,
            word: 0,
        }
    }
}

impl Entries<'_> {
    /// The next word's number and cells.
    #[inline(always)]
    pub fn next<K: SolverKernels>(&mut self, kernels: K) -> Option<(usize, u64)> {
        let bytes = self.record.rest;
        if self.at >= self.record.len {
            return None;
        }
        loop {
            let gap = bytes[self.at];
            self.at += 1;
            self.word += usize::from(gap);
            if gap < u8::MAX {
                break;
            }
        }
        let (present, tail) = (bytes[self.at], &bytes[self.at + 1..]);
        let packed = match tail.first_chunk() {
            Some(eight) => u64::from_le_bytes(*eight),
            None => tail
                .iter()
                .rev()
                .fold(0, |packed, &byte| packed << 8 | u64::from(byte)),
        };
        self.at += 1 + present.count_ones() as usize;
        Some((self.word, kernels.spread(present, packed)))
    }
}

/// One record in the making.
#[derive(Clone, Default)]
pub(super) struct RecordBuilder {
    bytes: Vec<u8>,
    word: usize,
}

impl RecordBuilder {
    #[inline(always)]
    fn push<K: SolverKernels>(&mut self, kernels: K, word: usize, cells: u64) {
        let mut gap = word - self.word;
        while gap >= u8::MAX.into() {
            self.bytes.push(u8::MAX);
            gap -= usize::from(u8::MAX);
        }
        let (present, packed) = kernels.squeeze(cells);
        let len = self.bytes.len() + 2 + present.count_ones() as usize;
        let entry = gap as u128 | u128::from(present) << 8 | u128::from(packed) << 16;
        self.bytes.extend_from_slice(&entry.to_le_bytes());
        self.bytes.truncate(len);
        self.word = word;
    }

    /// Appends the record unless it is empty, and starts afresh.
    fn flush(&mut self, score: Score, log: &mut Vec<u8>) {
        if !self.bytes.is_empty() {
            log.extend(score.to_le_bytes());
            varint::write(log, self.bytes.len() as u64);
            log.append(&mut self.bytes);
        }
        self.word = 0;
    }
}

dispatch! {
    /// Appends a record of the cells of `rows` that are in `within`, or with `outside`, of the
    /// cells of `within` that are not in `rows`.
    pub(super) fn append_set<kernels>(rows: &[Row], outside: bool, within: &[Row], score: Score, builder: &mut RecordBuilder, log: &mut Vec<u8>) {
        let invert = kernels.splat(if outside { !0 } else { 0 });
        let mut cells = Row::EMPTY;
        for (number, (row, within)) in rows.iter().zip(within).enumerate() {
            let mut words = 0;
            for rank in 0..8 {
                let kept = kernels.load(row, rank).xor(invert).and(kernels.load(within, rank));
                kept.store(&mut cells, rank);
                words |= u64::from(kept.nonzero_lanes()) << (8 * rank);
            }
            for word in endbase_core::chess::squares_of(words).map(usize::from) {
                builder.push(kernels, number * 64 + word, cells.0[word]);
            }
        }
        builder.flush(score, log);
    }
}

dispatch! {
    /// Appends a record of `words`, which are in ascending order.
    pub(super) fn append_words<kernels>(words: &[(usize, u64)], score: Score, builder: &mut RecordBuilder, log: &mut Vec<u8>) {
        for &(word, cells) in words {
            builder.push(kernels, word, cells);
        }
        builder.flush(score, log);
    }
}

/// The log with one record for each outcome, at the least depth that it has. The deepest win and
/// the deepest loss stay as they are, since the statistics name such positions.
pub(super) fn merged_by_outcome(
    log: &[u8],
    rows: &mut [Row],
    builder: &mut RecordBuilder,
) -> Vec<u8> {
    let mut merged = Vec::new();
    for is_win in [false, true] {
        let mut own = Vec::from_iter(records(log).filter(|it| (it.score > 0) == is_win));
        let deepest = own.pop();
        let outcomes = own.chunk_by(|a, b| score::zeroed(a.score) == score::zeroed(b.score));
        for group in outcomes.chain(deepest.as_ref().map(std::slice::from_ref)) {
            if let [only] = group {
                builder.bytes.extend_from_slice(&only.rest[..only.len]);
                builder.flush(only.score, &mut merged);
                continue;
            }
            rows.fill(Row::EMPTY);
            group.iter().for_each(|&record| insert(record, rows));
            append_set(rows, false, rows, group[0].score, builder, &mut merged);
        }
    }
    merged
}

/// A record in the making for each score: the draw, then a loss and a win for each depth.
#[derive(Default)]
pub(super) struct Sorter(Vec<RecordBuilder>);

dispatch! {
    /// The log of `scores`, by rising depth. Cells with no score are left out, and so are draws
    /// unless `with_draws`.
    pub(super) fn log_of<kernels>(scores: &[Scores], with_draws: bool, sorter: &mut Sorter) -> Vec<u8> {
        let mut used = 0;
        for (word, scores) in scores.iter().enumerate() {
            let mut left = !kernels.cells_with(scores, NONE);
            if !with_draws {
                left &= !kernels.cells_with(scores, DRAW);
            }
            while left != 0 {
                let score = scores[left.trailing_zeros() as usize];
                let cells = kernels.cells_with(scores, score);
                left &= !cells;
                let place = if score == DRAW { 0 } else { 1 + 2 * usize::from(score::plies(score)) + usize::from(score > 0) };
                used = used.max(place + 1);
                if sorter.0.len() < used {
                    sorter.0.resize_with(used, RecordBuilder::default);
                }
                sorter.0[place].push(kernels, word, cells);
            }
        }
        let mut log = Vec::new();
        for (place, builder) in sorter.0[..used].iter_mut().enumerate() {
            let score = match (place, place.saturating_sub(1) as u16 / 2) {
                (0, _) => DRAW,
                (_, plies) if place % 2 == 0 => score::win(plies),
                (_, plies) => score::loss(plies),
            };
            builder.flush(score, &mut log);
        }
        log.shrink_to_fit();
        log
    }
}

dispatch! {
    /// Raises each cell of `log` to its score there. All records pass over one stretch of words
    /// before the next, so that it stays in the processor's cache.
    pub(super) fn raise_to_log<kernels>(log: &[u8], scores: &mut [Scores]) {
        const STRETCH_WORDS: usize = 1024;
        let mut cursors = Vec::new();
        for mut entries in records(log).map(Record::entries) {
            cursors.push((entries.next(kernels), entries));
        }
        for end in (1..=scores.len().div_ceil(STRETCH_WORDS)).map(|stretch| stretch * STRETCH_WORDS) {
            for cursor in &mut cursors {
                let (mut next, mut entries) = *cursor;
                while let Some((word, cells)) = next.filter(|&(word, _)| word < end) {
                    kernels.raise(&mut scores[word], cells, entries.record.score);
                    next = entries.next(kernels);
                }
                *cursor = (next, entries);
            }
        }
    }
}

dispatch! {
    /// Like [`raise_to_log`], for the cells alone in which the piece with `stride` is on one of `squares`.
    pub(super) fn raise_part_to_log<kernels>(log: &[u8], stride: usize, squares: u64, scores: &mut [Scores]) {
        let shift = stride.trailing_zeros().saturating_sub(6);
        let (words, bits) = if stride == 1 { (!0, squares) } else { (squares, !0) };
        for record in records(log) {
            let mut entries = record.entries();
            while let Some((word, cells)) = entries.next(kernels) {
                if words >> (word >> shift & 63) & 1 == 1 && cells & bits != 0 {
                    kernels.raise(&mut scores[word], cells, record.score);
                }
            }
        }
    }
}

dispatch! {
    /// Gives the `legal` cells that have no score a draw.
    pub(super) fn fill_draws<kernels>(legal: &[Row], scores: &mut [Scores]) {
        for (row, scores) in legal.iter().zip(scores.chunks_mut(64)) {
            for (&legal, scores) in row.0.iter().zip(scores) {
                kernels.raise(scores, legal & kernels.cells_with(scores, NONE), DRAW);
            }
        }
    }
}

dispatch! {
    /// Adds the record's cells to `rows`.
    pub(super) fn insert<kernels>(record: Record, rows: &mut [Row]) {
        let mut entries = record.entries();
        while let Some((word, cells)) = entries.next(kernels) {
            rows[word / 64].0[word % 64] |= cells;
        }
    }
}

dispatch! {
    pub(super) fn remove<kernels>(record: Record, rows: &mut [Row]) {
        let mut entries = record.entries();
        while let Some((word, cells)) = entries.next(kernels) {
            rows[word / 64].0[word % 64] &= !cells;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_survive_a_log_whose_records_rise_in_depth() {
        let mut random = fastrand::Rng::with_seed(4);
        for one_in in [1, 7, 30_000] {
            let mut cell = |_| match (random.u32(..one_in), random.u8(..5)) {
                (1.., _) => NONE,
                (_, 0) => DRAW,
                (_, 1 | 2) => score::win(random.u16(..1100)),
                _ => score::loss(random.u16(..3)),
            };
            let scores: Vec<Scores> = (0..4096).map(|_| std::array::from_fn(&mut cell)).collect();
            let log = log_of(&scores, true, &mut Sorter::default());
            assert!(
                records(&log)
                    .filter(|record| record.score != DRAW)
                    .map(|record| score::plies(record.score))
                    .is_sorted()
            );
            let mut read = vec![[NONE; 64]; scores.len()];
            raise_to_log(&log, &mut read);
            assert!(read == scores);
        }
    }
}
