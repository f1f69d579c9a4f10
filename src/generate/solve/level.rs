//! One level in one slice: finding its positions, and entering them.

use super::geometry::Geometry;
use super::log::{self, Record, RecordBuilder, append_set, append_words, next_record, records};
use super::predecessors::{Set, add_predecessors, keep_free};
use super::score::{self, Score};
use super::simd::{Row, dispatch};
use super::sparse::{self, Change, Mover, Pool, Word};

/// What one slice with one side to move keeps to itself.
#[derive(Default)]
pub(super) struct Work {
    /// The squares of the standing pieces and outer kings; `None` if a king has just taken one.
    pub fixed: Option<u64>,
    /// The positions that are lost as soon as every piece's move loses.
    pub open: Vec<Row>,
    /// The log of the moves that leave the stage, and how much of it is spent.
    pub exits: Vec<u8>,
    pub spent: usize,
    /// The solved positions that are not yet handed over, and how much of that is entered.
    pub solved: Vec<u8>,
    pub entered: usize,
}

/// What the other side reads about one side to move.
pub(super) struct Bitmaps {
    /// The positions, captures included, that are not won so far.
    pub unwon: Vec<Row>,
    pub lost: Vec<Row>,
    /// For each slice, what the last level changed in each bitmap.
    pub new_wins: Vec<Change>,
    pub new_losses: Vec<Change>,
}

dispatch! {
    /// Adds to `rows` the record's real positions, or else its captures.
    fn insert_part<kernels>(geometry: &Geometry, fixed: Option<u64>, record: Record, real: bool, rows: &mut [Row]) {
        let mut entries = record.entries();
        while let Some((word, cells)) = entries.next(kernels) {
            let free = geometry.free_cells(fixed, word);
            rows[word / 64].0[word % 64] |= cells & if real { free } else { !free };
        }
    }
}

/// One thread's buffers, of a slice's size.
pub(super) struct Found {
    rows: Vec<Row>,
    pool: Pool,
    words: Vec<Word>,
    builder: RecordBuilder,
}

impl Found {
    pub fn new(geometry: &Geometry) -> Self {
        Self {
            rows: vec![Row::EMPTY; geometry.rows()],
            pool: Pool::default(),
            words: Vec::new(),
            builder: RecordBuilder::default(),
        }
    }
}

/// One slice with one side to move, and the bitmaps as they stand.
pub(super) struct LevelSearch<'a> {
    pub mover: Mover<'a>,
    pub own: &'a Bitmaps,
    pub other: &'a Bitmaps,
    pub found: &'a mut Found,
}

impl<'a> LevelSearch<'a> {
    fn slice_of(&self, rows: &'a [Row]) -> &'a [Row] {
        let len = self.mover.geometry.rows();
        &rows[self.mover.slice * len..][..len]
    }

    /// Makes the found rows the cells with a move into `rows`.
    fn pass(&mut self, rows: &[Row], only: Option<&[Change]>) {
        let Mover {
            geometry,
            fixed,
            slice,
            side,
        } = self.mover;
        self.found.rows.fill(Row::EMPTY);
        let set = Set { rows, only };
        add_predecessors(geometry, fixed, slice, side, set, &mut self.found.rows);
    }

    pub fn mates(mut self, work: &mut Work) {
        self.pass(&self.other.unwon, None);
        // The side to move is in check where it would be illegal for the other to move.
        let out_of_check = self.slice_of(&self.other.unwon);
        let Found { rows, builder, .. } = self.found;
        for ((open, found), out_of_check) in work.open.iter_mut().zip(&mut *rows).zip(out_of_check)
        {
            for ((open, found), out_of_check) in
                open.0.iter_mut().zip(&mut found.0).zip(out_of_check.0)
            {
                (*open, *found) = (*open & *found, *open & !*found & !out_of_check);
            }
        }
        append_set(rows, false, rows, score::loss(0), builder, &mut work.solved);
    }

    pub fn level(mut self, level: u16, work: &mut Work) {
        let Mover {
            geometry,
            slice,
            side,
            ..
        } = self.mover;
        let neighbours = &geometry.slices[slice].neighbours[side as usize];
        let is_near = |changes: &[Change]| {
            !changes[slice].is_none() || neighbours.iter().any(|it| !changes[it.0].is_none())
        };
        // A log has one record for each score, and all earlier levels are spent.
        let pawn_moves = |score: Score| {
            let due = records(&work.exits[work.spent..])
                .take_while(|record| geometry.standing > 0 && score::plies(record.score) <= level);
            due.into_iter().find(|record| record.score == score)
        };
        let (win, loss) = (score::win(level), score::loss(level));
        let (winning, losing) = (pawn_moves(win), pawn_moves(loss));
        if winning.is_some() || is_near(&self.other.new_losses) {
            self.wins(winning, win, &mut work.solved);
        }
        if let Some(record) = losing {
            insert_part(geometry, work.fixed, record, true, &mut work.open);
        }
        if losing.is_some() || is_near(&self.other.new_wins) {
            self.losses(losing, &work.open, loss, &mut work.solved);
        }
    }

    fn wins(&mut self, pawn_moves: Option<Record>, score: Score, solved: &mut Vec<u8>) {
        let (mover, unwon) = (self.mover, self.slice_of(&self.own.unwon));
        let Bitmaps {
            lost, new_losses, ..
        } = self.other;
        let Found {
            pool,
            words,
            builder,
            ..
        } = self.found;
        let seeds = pawn_moves.as_slice();
        if sparse::predecessors(mover, new_losses, seeds, unwon, pool, words).is_some() {
            return append_words(words, score, builder, solved);
        }
        self.pass(lost, Some(new_losses));
        let Found { rows, builder, .. } = self.found;
        seeds.iter().for_each(|&record| log::insert(record, rows));
        keep_free(mover.geometry, mover.fixed, rows);
        append_set(rows, false, unwon, score, builder, solved);
    }

    fn losses(&mut self, opened: Option<Record>, open: &[Row], score: Score, solved: &mut Vec<u8>) {
        let (
            mover,
            Bitmaps {
                unwon, new_wins, ..
            },
        ) = (self.mover, self.other);
        let Found {
            pool,
            words,
            builder,
            ..
        } = self.found;
        let listed = sparse::predecessors(mover, new_wins, opened.as_slice(), open, pool, words)
            .and_then(|()| sparse::keep_without_move(mover, unwon, words));
        if listed.is_some() {
            return append_words(words, score, builder, solved);
        }
        self.pass(unwon, None);
        let Found { rows, builder, .. } = self.found;
        append_set(rows, true, open, score, builder, solved);
    }
}

dispatch! {
    /// Enters what was found in a slice, and its captures up to `level`, in its part of the
    /// bitmaps of unwon and lost positions. Returns the next level worth trying.
    pub(super) fn enter<kernels>(geometry: &Geometry, level: u16, work: &mut Work, bitmaps: [&mut [Row]; 2], changes: [&mut Change; 2]) -> Option<u16> {
        let ([unwon, lost], [wins, losses]) = (bitmaps, changes);
        (*wins, *losses) = (Change::None, Change::None);
        let (mut exits, mut next_exit) = (&work.exits[work.spent..], None);
        while let Some(record) = next_record(&mut exits) {
            if score::plies(record.score) > level {
                next_exit = Some(score::plies(record.score));
                break;
            }
            if record.score > 0 {
                log::remove(record, unwon);
                wins.add(kernels, geometry, record, |_| !0);
            } else {
                insert_part(geometry, work.fixed, record, false, lost);
                losses.add(kernels, geometry, record, |word| !geometry.free_cells(work.fixed, word));
            }
            work.spent = work.exits.len() - exits.len();
        }
        for record in records(&work.solved[work.entered..]) {
            if record.score > 0 {
                log::remove(record, unwon);
                wins.add(kernels, geometry, record, |_| !0);
            } else {
                log::remove(record, &mut work.open);
                log::insert(record, lost);
                losses.add(kernels, geometry, record, |_| !0);
            }
        }
        work.entered = work.solved.len();
        if wins.is_none() && losses.is_none() { next_exit } else { Some(level + 1) }
    }
}
