//! Moves from single words, for the levels in which too little changes to pay for a pass over a slice.

use endbase_core::Color;
use endbase_core::chess::{attacks, between, squares_of};
use endbase_core::index::Symmetry;

use super::geometry::Geometry;
use super::log::Record;
use super::simd::{Row, SolverKernels, dispatch};

/// A word's number in its slice, and some of its cells.
pub(super) type Word = (usize, u64);

/// A list is kept while it has at most one word in so many.
const LISTED_SHARE: usize = 16;
/// About how many words a move of one piece leads to.
const MOVES_PER_PIECE: usize = 12;
/// Trying the moves from one word takes as long as a pass over this many.
const TRIAL_COST: usize = 8;

/// What the last level changed in one slice of a bitmap.
#[derive(Clone, Default)]
pub(super) enum Change {
    #[default]
    None,
    Listed(Vec<Word>),
    Much,
}

impl Change {
    pub fn is_none(&self) -> bool {
        matches!(self, Self::None)
    }

    fn words(&self) -> Option<&[Word]> {
        match self {
            Self::None => Some(&[]),
            Self::Listed(words) => Some(words),
            Self::Much => None,
        }
    }

    /// Adds the cells of `record` that `kept` lets through in each word.
    #[inline(always)]
    pub fn add<K: SolverKernels>(
        &mut self,
        kernels: K,
        geometry: &Geometry,
        record: Record,
        kept: impl Fn(usize) -> u64,
    ) {
        // One row is passed over sooner than any list is made.
        let limit = (geometry.rows() - 1) * 64 / LISTED_SHARE;
        *self = match std::mem::take(self) {
            Self::None if record.about_words() < limit => Self::Listed(Vec::new()),
            Self::Listed(words) if words.len() + record.about_words() < limit => {
                Self::Listed(words)
            }
            _ => Self::Much,
        };
        if let Self::Listed(words) = self {
            let mut entries = record.entries();
            while let Some((word, cells)) = entries.next(kernels) {
                words.push((word, cells & kept(word)));
            }
        }
    }
}

/// A set of a slice's cells that takes time only for the words that it has.
#[derive(Default)]
pub(super) struct Pool {
    words: Vec<u64>,
    /// For each row, the words that may have cells.
    touched: Vec<u64>,
}

impl Pool {
    #[inline(always)]
    fn add(&mut self, word: usize, cells: u64) {
        self.words[word] |= cells;
        self.touched[word / 64] |= 1 << (word % 64);
    }

    /// Empties it, and lists in order the cells that were in `within` too.
    #[inline(always)]
    fn drain(&mut self, within: &[Row], out: &mut Vec<Word>) {
        out.clear();
        for (row, touched) in self.touched.iter_mut().enumerate() {
            for word in squares_of(std::mem::take(touched)).map(|it| row * 64 + usize::from(it)) {
                let cells = std::mem::take(&mut self.words[word]) & within[row].0[word % 64];
                if cells != 0 {
                    out.push((word, cells));
                }
            }
        }
    }
}

fn inverse(symmetry: Symmetry) -> Symmetry {
    let flip = Symmetry {
        flip: 0,
        ..symmetry
    }
    .square(symmetry.flip);
    Symmetry { flip, ..symmetry }
}

#[inline(always)]
fn image_of_cells(symmetry: Symmetry, mut cells: u64) -> u64 {
    let swap = |cells: u64, mask: u64, by: u32| {
        let differ = (cells ^ cells >> by) & mask;
        cells ^ differ ^ differ << by
    };
    if symmetry.flip & 7 != 0 {
        cells = cells.reverse_bits().swap_bytes();
    }
    if symmetry.flip & 56 != 0 {
        cells = cells.swap_bytes();
    }
    if symmetry.transpose {
        cells = swap(cells, 0x00aa_00aa_00aa_00aa, 7);
        cells = swap(cells, 0x0000_cccc_0000_cccc, 14);
        cells = swap(cells, 0x0000_0000_f0f0_f0f0, 28);
    }
    cells
}

/// One side's moves in one slice that has real positions and both kings outside it.
#[derive(Clone, Copy)]
pub(super) struct Mover<'a> {
    pub geometry: &'a Geometry,
    pub fixed: u64,
    pub slice: usize,
    pub side: Color,
}

impl Mover<'_> {
    #[inline(always)]
    fn words(&self) -> usize {
        self.geometry.rows() * 64
    }

    #[inline(always)]
    fn image_of_word(&self, symmetry: Symmetry, word: usize) -> usize {
        const FILES: usize = 0o07_07_07;
        let flipped = word ^ (0o01_01_01 * usize::from(symmetry.flip));
        let transposed = (flipped >> 3 & FILES) | (flipped & FILES) << 3;
        (if symmetry.transpose {
            transposed
        } else {
            flipped
        }) & (self.words() - 1)
    }

    /// The squares of all pieces but the last.
    #[inline(always)]
    fn occupied(&self, word: usize) -> u64 {
        (0..self.geometry.inner.len() - 1).fold(self.fixed, |occupied, digit| {
            occupied | 1 << (word >> (6 * digit) & 63)
        })
    }

    /// Visits the other words that a move joins to `word`, each with the cells in which the last
    /// piece is not in the way, until `visit` returns false.
    #[inline(always)]
    fn each_move(&self, word: usize, occupied: u64, mut visit: impl FnMut(usize, u64) -> bool) {
        let inner = &self.geometry.pieces()[self.geometry.inner.clone()];
        for (digit, &piece) in inner.iter().rev().skip(1).enumerate() {
            if piece.color != self.side {
                continue;
            }
            let from = (word >> (6 * digit) & 63) as u8;
            for to in squares_of(attacks(piece, from, occupied)) {
                let other = word ^ usize::from(from ^ to) << (6 * digit);
                if !visit(other, !between(from, to)) {
                    return;
                }
            }
        }
    }

    /// Whether following `changes`, and `seeds` further words, is quicker than a pass.
    fn is_worth(&self, changes: &[Change], seeds: usize) -> Option<()> {
        let inner = &self.geometry.pieces()[self.geometry.inner.clone()];
        let own = inner.iter().filter(|piece| piece.color == self.side);
        let mut steps = seeds + changes[self.slice].words()?.len() * own.count() * MOVES_PER_PIECE;
        for &(slice, _) in &self.geometry.slices[self.slice].neighbours[self.side as usize] {
            steps += changes[slice].words()?.len();
        }
        (self.geometry.rows() > 1 && steps < self.words()).then_some(())
    }

    #[inline(always)]
    fn add_predecessors(&self, changes: &[Change], pool: &mut Pool) {
        for &(slice, symmetry) in &self.geometry.slices[self.slice].neighbours[self.side as usize] {
            let back = inverse(symmetry);
            for &(word, cells) in changes[slice].words().unwrap_or_default() {
                pool.add(self.image_of_word(back, word), image_of_cells(back, cells));
            }
        }
        let last = self.geometry.pieces()[self.geometry.inner.end - 1];
        for &(word, cells) in changes[self.slice].words().unwrap_or_default() {
            let occupied = self.occupied(word);
            self.each_move(word, occupied, |other, clear| {
                pool.add(other, cells & clear);
                true
            });
            if last.color == self.side {
                let origins = squares_of(cells).map(|to| attacks(last, to, occupied));
                pool.add(word, origins.fold(0, |all, some| all | some));
            }
        }
    }

    /// Those of `cells` from which no move leads into `set`, which spans the stage.
    #[inline(always)]
    fn without_move_into(&self, set: &[Row], (word, mut cells): Word) -> u64 {
        let read =
            |slice: usize, word: usize| set[slice * self.geometry.rows() + word / 64].0[word % 64];
        let last = self.geometry.pieces()[self.geometry.inner.end - 1];
        let occupied = self.occupied(word);
        if last.color == self.side {
            let targets = read(self.slice, word);
            for from in squares_of(cells) {
                cells &= !(u64::from(attacks(last, from, occupied) & targets != 0) << from);
            }
        }
        if cells != 0 {
            self.each_move(word, occupied, |other, clear| {
                cells &= !(read(self.slice, other) & clear);
                cells != 0
            });
        }
        for &(slice, symmetry) in &self.geometry.slices[self.slice].neighbours[self.side as usize] {
            if cells == 0 {
                break;
            }
            let targets = read(slice, self.image_of_word(symmetry, word));
            cells &= !image_of_cells(inverse(symmetry), targets);
        }
        cells
    }
}

dispatch! {
    /// Lists the positions in `within` that are in `seeds` or have a move into `changes`. It is
    /// `None` where a pass over the slice is quicker.
    pub(super) fn predecessors<kernels>(mover: Mover, changes: &[Change], seeds: &[Record], within: &[Row], pool: &mut Pool, found: &mut Vec<Word>) -> Option<()> {
        mover.is_worth(changes, seeds.iter().map(|seed| seed.about_words()).sum())?;
        if pool.words.is_empty() {
            (pool.words, pool.touched) = (vec![0; mover.words()], vec![0; mover.geometry.rows()]);
        }
        for seed in seeds {
            let mut entries = seed.entries();
            while let Some((word, cells)) = entries.next(kernels) {
                pool.add(word, cells);
            }
        }
        mover.add_predecessors(changes, pool);
        pool.drain(within, found);
        found.retain_mut(|(word, cells)| {
            *cells &= mover.geometry.free_cells(Some(mover.fixed), *word);
            *cells != 0
        });
        Some(())
    }
}

dispatch! {
    /// Keeps those of `found` from which no move leads into `set`. It is `None` likewise.
    pub(super) fn keep_without_move<_>(mover: Mover, set: &[Row], found: &mut Vec<Word>) -> Option<()> {
        (found.len() * TRIAL_COST < mover.words()).then(|| {
            found.retain_mut(|word| {
                word.1 = mover.without_move_into(set, *word);
                word.1 != 0
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::solve::predecessors::{Set, add_predecessors, keep_free};
    use crate::solve::stages::Stages;

    fn listed(rows: &[Row]) -> Vec<Word> {
        let words = rows.iter().flat_map(|row| row.0).enumerate();
        words.filter(|&(_, cells)| cells != 0).collect()
    }

    #[test]
    fn single_words_agree_with_a_pass() {
        let mut random = fastrand::Rng::with_seed(5);
        for name in ["KQRvKR", "KNNvKB", "KRBvKRP", "KRBvKQN", "KQNvKRB"] {
            let geometry = Geometry::new(name.parse().unwrap());
            let rows = geometry.rows();
            let pawns = Stages::new(&geometry).squares(0);
            for side in Color::ALL.repeat(2) {
                // Six pieces fit a test only with the slices near the corner.
                let slice = random.usize(..geometry.slices.len().min(16_000 / rows + 1));
                let squares = geometry.fixed_squares(pawns, slice);
                let Some(fixed) = geometry.fixed_occupancy(&squares) else {
                    continue;
                };
                let neighbours = &geometry.slices[slice].neighbours[side as usize];
                let near = || neighbours.iter().map(|it| it.0).chain([slice]);
                let mut set = vec![Row::EMPTY; (near().max().unwrap() + 1) * rows];
                let mut changes = vec![Change::None; geometry.slices.len()];
                for near in near() {
                    for _ in 0..rows / 2 {
                        let cells = random.u64(..) & random.u64(..);
                        set[near * rows + random.usize(..rows)].0[random.usize(..64)] = cells;
                    }
                    changes[near] = Change::Listed(listed(&set[near * rows..][..rows]));
                }
                let mut passed = vec![Row::EMPTY; rows];
                let whole = Set {
                    rows: &set,
                    only: None,
                };
                add_predecessors(&geometry, fixed, slice, side, whole, &mut passed);
                keep_free(&geometry, fixed, &mut passed);

                let mover = Mover {
                    geometry: &geometry,
                    fixed,
                    slice,
                    side,
                };
                let (all, mut found) = (vec![Row([!0; 64]); rows], Vec::new());
                predecessors(mover, &changes, &[], &all, &mut Pool::default(), &mut found).unwrap();
                assert!(found == listed(&passed), "{name} {side:?}");
                for word in (0..2000).map(|_| random.usize(..rows * 64)) {
                    let free = geometry.free_cells(Some(fixed), word);
                    let stuck = free & !passed[word / 64].0[word % 64];
                    assert_eq!(mover.without_move_into(&set, (word, free)), stuck);
                }
            }
        }
    }
}
