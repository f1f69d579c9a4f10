//! Reading the solved stages in a folder.

use std::cell::RefCell;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use endbase_core::chess::squares_of;
use endbase_core::index::{Squares, Symmetry};
use endbase_core::{Castling, Color, Material, Piece, Position, Result};
use lru::LruCache;

use super::file::{STAGE_EXTENSION, StageFile};
use super::id::StageId;
use super::measure::Measure;
use crate::solve::exit::{Board, Lines};
use crate::solve::geometry::{Geometry, is_back_rank};
use crate::solve::log::{fill_draws, raise_part_to_log, raise_to_log};
use crate::solve::score::{NONE, Score, Scores};
use crate::solve::simd::Row;

/// More than one stage leads to, and far fewer than a process may have open.
const OPEN_FILES: u64 = 96;

type Weighted<V> = (Arc<V>, u64);

/// The values that were used last, up to a total weight. The latest always stays.
struct Recent<K, V> {
    /// With the sum of their weights.
    held: Mutex<(LruCache<K, Weighted<V>>, u64)>,
    limit: u64,
}

impl<K: Hash + Eq, V> Recent<K, V> {
    fn new(limit: u64) -> Self {
        let held = Mutex::new((LruCache::unbounded(), 0));
        Self { held, limit }
    }

    fn get(&self, key: K, weight: u64, make: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        let lock = || self.held.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((value, _)) = lock().0.get(&key) {
            return Ok(value.clone());
        }
        let value = Arc::new(make()?);
        let (held, total) = &mut *lock();
        *total += weight;
        *total -= held.put(key, (value.clone(), weight)).map_or(0, |it| it.1);
        while *total > self.limit && held.len() > 1 {
            *total -= held.pop_lru().map_or(0, |(_, (_, weight))| weight);
        }
        Ok(value)
    }

    fn forget(&self, key: &K) {
        let (held, total) = &mut *self.held.lock().unwrap_or_else(PoisonError::into_inner);
        *total -= held.pop(key).map_or(0, |it| it.1);
    }
}

type Key = (StageId, Measure);

/// The cells of a slice in which one piece is on a square or on one of its mirror images. A promotion
/// that leaves no pawn reads no others, and they are quicker to unpack than the whole.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Part {
    stride: usize,
    squares: u64,
}

impl Part {
    fn around(square: u8, stride: usize) -> Self {
        let mut squares = 0;
        for flip in [0, 7, 56, 63] {
            for transpose in [false, true] {
                squares |= 1 << Symmetry { flip, transpose }.square(square);
            }
        }
        Self { stride, squares }
    }
}

pub(crate) struct Store {
    folder: PathBuf,
    geometries: Recent<(Material, Castling), Geometry>,
    files: Recent<Key, StageFile>,
    /// The score of every cell, weighed in bytes.
    slices: Recent<(Key, Color, usize, Option<Part>), Vec<Scores>>,
}

impl Store {
    /// Keeps about `bytes` of scores in memory.
    pub fn new(folder: &Path, bytes: u64) -> Self {
        Self {
            folder: folder.to_owned(),
            geometries: Recent::new(16 * 3612),
            files: Recent::new(OPEN_FILES),
            slices: Recent::new(bytes),
        }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn path(&self, stage: StageId, measure: Measure) -> PathBuf {
        (self.folder).join(format!("{stage}.{measure}.{STAGE_EXTENSION}"))
    }

    pub(super) fn geometry(&self, stage: StageId) -> Result<Arc<Geometry>> {
        let make = || Ok(Geometry::with_castling(stage.material, stage.castling));
        (self.geometries).get(
            (stage.material, stage.castling),
            stage.slices() as u64,
            make,
        )
    }

    fn file(&self, (stage, measure): Key) -> Result<Arc<StageFile>> {
        let open = || StageFile::open(self.path(stage, measure), stage.slices());
        self.files.get((stage, measure), 1, open)
    }

    /// The plies of the stage's longest win or loss, if it is solved and can be read.
    pub fn deepest(&self, stage: StageId, measure: Measure) -> Option<u16> {
        Some(self.file((stage, measure)).ok()?.deepest)
    }

    /// The score of `position` without en passant, likewise. So a fault of the cache never costs an
    /// answer that the tables give.
    pub fn score(&self, position: &Position, measure: Measure) -> Option<Score> {
        let board = Board::of(position);
        let lines = self.lines(&board, position.turn(), measure).ok()?;
        let whole = Kept {
            part: None,
            ..lines
        };
        whole.score(board.squares).ok()
    }

    pub(super) fn lines(&self, board: &Board, turn: Color, measure: Measure) -> Result<Kept<'_>> {
        let (stage, image) = StageId::of_board(board);
        let file = self.file((stage, measure))?;
        let geometry = self.geometry(stage)?;
        let may_castle = |slot: usize| board.castling.rooks() >> board.squares[slot] & 1 == 1;
        let (mut slots, mut taken) = ([7; 8], 0u8);
        for (place, piece) in geometry.pieces().iter().enumerate().skip(geometry.standing) {
            let wanted = Some(Piece::new(image.color(piece.color), piece.role));
            let fits = |&slot: &usize| {
                board.pieces[slot] == wanted && taken >> slot & 1 == 0 && !may_castle(slot)
            };
            slots[place] = (0..8).find(fits).expect("a stage has its board's pieces");
            taken |= 1 << slots[place];
        }
        let promoted =
            (geometry.inner.clone()).find(|&place| is_back_rank(board.squares[slots[place]]));
        let part = (promoted.filter(|_| board.is_zeroed && geometry.standing == 0))
            .map(|place| Part::around(board.squares[slots[place]], geometry.stride(place)));
        Ok(Kept {
            part,
            store: self,
            key: (stage, measure),
            file,
            geometry,
            side: image.color(turn),
            flip: image.flip,
            slots,
            latest: RefCell::default(),
        })
    }
}

/// A solved stage with one side to move, as one board sees it.
pub(super) struct Kept<'a> {
    store: &'a Store,
    key: Key,
    file: Arc<StageFile>,
    geometry: Arc<Geometry>,
    side: Color,
    flip: u8,
    /// For each piece of the geometry that is not standing, the board's.
    slots: [usize; 8],
    /// Where the board's positions lie, unless that is everywhere.
    part: Option<Part>,
    latest: RefCell<Option<(usize, Arc<Vec<Scores>>)>>,
}

impl Kept<'_> {
    fn expand(&self, slice: usize) -> Result<Vec<Scores>> {
        let (geometry, log) = (&self.geometry, self.file.log(self.side, slice));
        let log = log.inspect_err(|_| self.store.files.forget(&self.key))?;
        let mut scores = vec![[NONE; 64]; geometry.rows() * 64];
        match self.part {
            Some(Part { stride, squares }) => raise_part_to_log(&log, stride, squares, &mut scores),
            None => raise_to_log(&log, &mut scores),
        }
        let mut legal = vec![Row::EMPTY; geometry.rows()];
        let fixed = geometry.fixed_squares(self.key.0.standing_squares(), slice);
        geometry.legal(fixed, self.side, &mut legal);
        fill_draws(&legal, &mut scores);
        Ok(scores)
    }

    /// Calls `read` with the scores of the slice of `squares`, their cell there, and the symmetry
    /// that takes the stage's squares to the slice's. Where the kings touch there is none.
    fn with_slice(
        &self,
        squares: Squares,
        read: impl FnOnce(&[Score], usize, Symmetry),
    ) -> Result<()> {
        let geometry = &*self.geometry;
        let squares = self.slots.map(|slot| squares[slot & 7] ^ self.flip);
        let kings = [squares[geometry.standing], squares[geometry.standing + 1]];
        let Some((slice, symmetry)) = geometry.slice_of(kings) else {
            return Ok(());
        };
        let mut latest = self.latest.borrow_mut();
        let scores = match &*latest {
            Some((held, scores)) if *held == slice => scores,
            _ => {
                let (key, bytes) = (
                    (self.key, self.side, slice, self.part),
                    geometry.rows() << 13,
                );
                let scores = (self.store.slices).get(key, bytes as u64, || self.expand(slice))?;
                &latest.insert((slice, scores)).1
            }
        };
        let cell = geometry.cell_of(&symmetry.squares(squares));
        read(scores.as_flattened(), cell, symmetry);
        Ok(())
    }

    fn score(&self, squares: Squares) -> Result<Score> {
        let mut score = NONE;
        self.with_slice(squares, |scores, cell, _| score = scores[cell])?;
        Ok(score)
    }
}

impl Lines for Kept<'_> {
    fn nearness(&self, slot: usize) -> usize {
        self.slots.iter().position(|&it| it == slot).unwrap_or(0)
    }

    fn line(&self, mut squares: Squares, slot: usize, empty: u64) -> Result<Scores> {
        let (mut line, place) = ([NONE; 64], self.nearness(slot));
        if !self.geometry.inner.contains(&place) {
            for square in squares_of(empty) {
                squares[slot] = square;
                line[usize::from(square)] = self.score(squares)?;
            }
            return Ok(line);
        }
        squares[slot] = 0;
        let stride = self.geometry.stride(place);
        self.with_slice(squares, |scores, first, symmetry| {
            // A step along a rank and one along a file each flip bits of the cell.
            let [file_step, rank_step] = match symmetry.transpose {
                true => [8 * stride, stride],
                false => [stride, 8 * stride],
            };
            if file_step == 1 && first % 64 == 0 {
                return line.copy_from_slice(&scores[first..][..64]);
            }
            for (rank, line) in line.as_chunks_mut::<8>().0.iter_mut().enumerate() {
                for (file, score) in line.iter_mut().enumerate() {
                    *score = scores[first ^ (rank * rank_step) ^ (file * file_step)];
                }
            }
        })?;
        squares_of(!empty).for_each(|square| line[usize::from(square)] = NONE);
        Ok(line)
    }
}
