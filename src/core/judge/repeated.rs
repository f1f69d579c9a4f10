//! The positions that have stood twice, and so draw the game if they arise again.
//!
//! No other position matters: a distance falls with every ply of best play, so the winner brings
//! none about more than once.

use std::collections::HashSet;

use super::entry::Standing;
use super::history::{History, identity};
use crate::{Color, Layers, Piece, Position, Result, Role, Tablebase};

#[derive(Clone, Default)]
pub(super) struct Repeated {
    positions: HashSet<Position>,
    /// Those of them that are won or lost.
    entries: Vec<Standing>,
}

impl Repeated {
    pub fn read(tables: &dyn Tablebase, history: &History, layers: Layers) -> Result<Self> {
        let mut repeated = Self::default();
        for position in history.repeated() {
            repeated.positions.insert(identity(&position));
            let value = tables.probe(&position, layers)?;
            repeated.entries.extend(Standing::new(&position, &value));
        }
        Ok(repeated)
    }

    pub fn is_empty(&self) -> bool {
        self.positions.is_empty()
    }

    pub fn contains(&self, position: &Position) -> bool {
        !self.is_empty() && self.positions.contains(&identity(position))
    }

    /// Whether the winner may meet one of them by following DTZ from `entry`.
    pub fn may_spoil_dtz(&self, entry: &Standing) -> bool {
        self.lies_ahead(entry, entry.dtz[1], |it| it.dtz[0])
    }

    /// The DTM of `entry`, if the winner meets none of them by following it.
    pub fn unspoiled_dtm(&self, entry: &Standing) -> Option<u32> {
        let is_clear = |&dtm: &u32| !self.lies_ahead(entry, dtm, |it| it.dtm.unwrap_or(1));
        entry.dtm.filter(is_clear)
    }

    fn lies_ahead(&self, from: &Standing, distance: u32, least: impl Fn(&Standing) -> u32) -> bool {
        self.entries.iter().any(|to| {
            to.winner == from.winner
                && least(to) < distance
                && fewest_plies(&from.position, &to.position)
                    .is_some_and(|plies| least(to) + plies <= distance)
        })
    }
}

/// A lower bound on the plies from one position to another, or `None` if a capture or pawn move
/// lies between them.
fn fewest_plies(from: &Position, to: &Position) -> Option<u32> {
    let pawns = |position: &Position| position.setup().by_role[Role::Pawn as usize];
    if from.piece_count() != to.piece_count() || pawns(from) != pawns(to) {
        return None;
    }
    let moves = |color: Color| {
        let [here, there] = [from, to].map(|it| it.board(Piece::king(color)).trailing_zeros());
        let king_steps = ((here / 8).abs_diff(there / 8)).max((here % 8).abs_diff(there % 8));
        let misplaced = [Role::Knight, Role::Bishop, Role::Rook, Role::Queen].map(|role| {
            let piece = Piece::new(color, role);
            (from.board(piece) & !to.board(piece)).count_ones()
        });
        king_steps + misplaced.iter().sum::<u32>()
    };
    let (first, second) = (moves(from.turn()), moves(!from.turn()));
    Some(match from.turn() == to.turn() {
        true => 2 * first.max(second).max(1),
        false => 2 * first.saturating_sub(1).max(second) + 1,
    })
}
