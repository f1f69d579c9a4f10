//! Remembers in which positions the side to move is mated within so many moves. Each is a
//! move away from many of a search's positions, and a table may take a search of its own to tell.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use endbase_core::index::Layout;
use endbase_core::{Material, Position, Result};

/// With the cell, the turn and the answer, they fill a word.
const MOVE_BITS: u32 = 20;
/// More than any table can hold.
pub(super) const MOST_MOVES: u32 = (1 << MOVE_BITS) - 1;

/// A newer answer takes the place of an older one.
pub(super) struct Answers {
    ending: Material,
    bytes: usize,
    /// Made on first use, since most searches ask nothing.
    kept: OnceLock<(Layout, Box<[AtomicU64]>)>,
}

impl Answers {
    pub(super) fn within(ending: Material, bytes: usize) -> Self {
        let kept = OnceLock::new();
        Self {
            ending,
            bytes,
            kept,
        }
    }

    /// Whether `position` is mated within `moves`, as it was found before or else by `ask`.
    #[inline]
    pub(super) fn recall(
        &self,
        position: &Position,
        moves: u32,
        ask: impl FnOnce() -> Result<bool>,
    ) -> Result<bool> {
        if position.material() != self.ending || position.en_passant().is_some() {
            return ask();
        }
        let (layout, words) = self.kept.get_or_init(|| {
            let layout = Layout::standard(self.ending);
            let count = (4 * layout.cell_count()).min(self.bytes as u64 / 8).max(1);
            (layout, (0..count).map(|_| AtomicU64::new(0)).collect())
        });
        let cell = layout.locate(layout.squares(position, false)).cell;
        let cell = cell + layout.cell_count() * position.turn() as u64;
        // A search asks about two numbers of moves, which follow each other.
        let word = &words[((2 * cell + u64::from(moves & 1)) % words.len() as u64) as usize];
        // No position has cell 0, so an empty word answers no question.
        let question = cell << MOVE_BITS | u64::from(moves);
        match word.load(Relaxed) {
            known if known >> 1 == question => Ok(known & 1 == 1),
            _ => ask().inspect(|&answer| word.store(question << 1 | u64::from(answer), Relaxed)),
        }
    }
}
