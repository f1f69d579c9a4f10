//! Exact scores from a stream with halved DTM.
//!
//! Two plies on, each cell is taken for the shorter of its two mates. The best play then comes out
//! right or one move short, and short only where the position has the shorter of its own two.

use endbase_core::format::StoredDistance;
use endbase_core::index::Layout;
use endbase_core::{Material, Position, Result};

use super::Reader;
use super::table::{Table, best_move};
use crate::solve::score::{self, DRAW, Score};

impl Table<'_> {
    /// The score of the position in `cell` of the WDL stream, which is `shorter` or a move longer.
    pub fn settled(&self, cell: u64, shorter: Score) -> Result<Score> {
        self.recall(&self.kept.searched, cell, &|position| {
            let found = self.reader.estimate_by_moves(position, 1)?;
            Ok(if score::plies(found) > score::plies(shorter) {
                found
            } else {
                shorter
            })
        })
    }
}

impl Reader<'_> {
    fn estimate_by_moves(&self, position: &Position, plies_left: u32) -> Result<Score> {
        let material = position.material();
        best_move(position, |after| {
            (self.estimate(after, material, plies_left)).map(score::before_move)
        })
    }

    fn estimate(&self, position: &Position, material: Material, plies_left: u32) -> Result<Score> {
        let stays = position.material() == material && position.en_passant().is_none();
        let table = stays.then(|| self.table(material, position.turn()));
        let Some(table) = table.transpose()?.flatten() else {
            return self.score(position);
        };
        let locate = |layout: &Layout| layout.locate(layout.squares(position, table.flip)).cell;
        let cell = locate(&table.outcomes.layout);
        match (table.outcome(cell)?, plies_left, table.halved()) {
            (DRAW, ..) => Ok(DRAW),
            (_, 1.., _) => table.recall(&table.kept.estimated, cell, &|it| {
                self.estimate_by_moves(it, 0)
            }),
            (outcome, _, Some(stream)) => {
                match table.mate(stream, locate(&stream.layout), outcome)? {
                    StoredDistance::OrMoveLonger(plies) => Ok(score::decided(outcome, plies)),
                    _ => table.score(cell, locate),
                }
            }
            _ => table.score(cell, locate),
        }
    }
}
