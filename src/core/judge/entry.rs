//! A won or lost position as the tables have it, before the game is taken into account.

use crate::{CLOCK_LIMIT, Color, Position, RankedMove, Value, Wdl};

/// The distance of a win that is sure to come, though nobody knows when.
pub(super) const SOME_DAY: u32 = 1 << 20;

#[derive(Clone, Copy)]
pub(super) struct Standing {
    pub position: Position,
    /// Who wins without the fifty-move rule.
    pub winner: Color,
    /// The least and the most that the DTZ may be, without its sign.
    pub dtz: [u32; 2],
    /// Whether `dtz` comes from a table of distances, and so can guide a search.
    pub has_dtz: bool,
    pub dtm: Option<u32>,
}

fn dtz_range(value: &Value) -> Option<[u32; 2]> {
    let [one, other] = value.dtz_range()?.map(i32::unsigned_abs);
    Some([one.min(other), one.max(other)])
}

impl Standing {
    /// `None` for a draw.
    pub fn new(position: &Position, value: &Value) -> Option<Self> {
        let dtm = value.dtm.map(i32::unsigned_abs);
        let mut entry = Self::with(position, value.wdl, dtz_range(value), dtm)?;
        if value.wdl != value.wdl.spoiled() {
            entry.dtz[1] = entry.dtz[1].min(CLOCK_LIMIT);
        }
        Some(entry)
    }

    /// For `after`, the position that `ranked` leads to.
    pub fn after(ranked: &RankedMove, after: &Position) -> Option<Self> {
        let value = &ranked.value;
        let dtz = dtz_range(value).filter(|_| !ranked.zeroing);
        let dtz = dtz.map(|range| range.map(|plies| plies.saturating_sub(1)));
        let dtm = value.dtm.map(|dtm| dtm.unsigned_abs().saturating_sub(1));
        Self::with(after, -value.wdl, dtz, dtm)
    }

    fn with(
        position: &Position,
        wdl: Wdl,
        mut dtz: Option<[u32; 2]>,
        mut dtm: Option<u32>,
    ) -> Option<Self> {
        if wdl == Wdl::Loss && position.is_checkmate() {
            (dtz, dtm) = (Some([0; 2]), Some(0));
        }
        let implied = match wdl {
            Wdl::Draw => return None,
            Wdl::Win | Wdl::Loss => [1, CLOCK_LIMIT],
            Wdl::CursedWin | Wdl::BlessedLoss => [CLOCK_LIMIT + 1, SOME_DAY],
        };
        let turn = position.turn();
        Some(Self {
            position: *position,
            winner: if wdl > Wdl::Draw { turn } else { !turn },
            dtz: dtz.unwrap_or(implied),
            has_dtz: dtz.is_some(),
            dtm,
        })
    }

    pub fn is_winners_turn(&self) -> bool {
        self.winner == self.position.turn()
    }

    /// The plies that the fifty-move rule leaves for a capture, a pawn move or mate.
    pub fn plies_left(&self) -> u32 {
        CLOCK_LIMIT.saturating_sub(self.position.clock())
    }
}
