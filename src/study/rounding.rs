//! Finding the outcome that a rounded DTZ hides.
//!
//! With no ply to spare on the clock, a distance that may be one ply short leaves a win in doubt,
//! and two moves of one distance may differ in their result. Only lines that stay in doubt need a
//! search, and each ends within the clock.

use std::collections::HashMap;

use super::Study;
use super::history::identity;
use super::judgement::categories;
use super::strategy::Deadline;
use crate::{CLOCK_LIMIT, Layers, Move, Position, RankedMove, Result, Setup, Value, Wdl};

/// The most positions that one search visits. What it has not settled by then stays in doubt.
const MAX_POSITIONS: usize = 20_000;

pub(super) fn is_in_doubt(value: &Value) -> bool {
    value.category.is_none() && value.rounded_dtz.is_some()
}

/// `wdl` if the winner is in time, and else what the fifty-move rule makes of it.
pub(super) fn category(wdl: Wdl, is_in_time: bool) -> Wdl {
    match is_in_time {
        true => wdl,
        false => Wdl::ALL[(2 + wdl.signum()) as usize],
    }
}

/// Whether a mate in `dtm` plies, the move to `after` among them, comes before the clock runs out.
pub(super) fn fits(after: &Position, dtm: i32) -> bool {
    after.clock().saturating_add(dtm.unsigned_abs()) <= CLOCK_LIMIT + 1
}

struct ClockRace<'a> {
    study: Study<'a>,
    deadline: Deadline,
    known: HashMap<(Setup, u32), Option<bool>>,
}

impl ClockRace<'_> {
    /// Whether the winner is in time after `ranked`, a move in `position`.
    fn after(&mut self, position: &Position, ranked: &RankedMove) -> Result<Option<bool>> {
        match (ranked.value.category, position.play(ranked.mv)) {
            (Some(category), _) => Ok(Some(matches!(category, Wdl::Win | Wdl::Loss))),
            (None, Some(after)) if ranked.value.dtm.is_some_and(|dtm| fits(&after, dtm)) => {
                Ok(Some(true))
            }
            (None, Some(after)) if is_in_doubt(&ranked.value) => self.is_in_time(&after),
            _ => Ok(None),
        }
    }

    fn is_in_time(&mut self, position: &Position) -> Result<Option<bool>> {
        let key = (identity(position), position.clock());
        if let Some(&known) = self.known.get(&key) {
            return Ok(known);
        }
        if self.known.len() >= MAX_POSITIONS || self.deadline.has_passed() {
            return Ok(None);
        }
        let mut moves = self.study.moves(position, Layers::DTZ)?;
        let is_winner = moves.first().is_some_and(|best| best.value.wdl > Wdl::Draw);
        moves.retain(|ranked| !is_winner || ranked.value.wdl == Wdl::Win);
        moves.sort_by_key(|ranked| ranked.value.category.is_none());
        // The winner needs one move that is in time, and the defender one that is not.
        let mut found = Some(!is_winner);
        for ranked in &moves {
            match self.after(position, ranked)? {
                Some(is_in_time) if is_in_time == is_winner => {
                    found = Some(is_in_time);
                    break;
                }
                Some(_) => {}
                None => found = None,
            }
        }
        self.known.insert(key, found);
        Ok(found)
    }
}

impl Study<'_> {
    /// Adds to `moves` the categories that a search finds, for `played` and for any move that may
    /// be better than the best sure one.
    pub(super) fn settle(
        self,
        position: &Position,
        moves: &mut [RankedMove],
        played: Option<Move>,
        deadline: Deadline,
    ) -> Result<()> {
        let mut sure = moves
            .iter()
            .filter_map(|ranked| ranked.value.category)
            .max();
        let mut race = ClockRace {
            study: self,
            deadline,
            known: HashMap::new(),
        };
        for ranked in moves.iter_mut().filter(|m| is_in_doubt(&m.value)) {
            if Some(ranked.mv) == played || sure < Some(categories(&ranked.value)[1]) {
                let is_in_time = race.after(position, ranked)?;
                ranked.value.category =
                    is_in_time.map(|in_time| category(ranked.value.wdl, in_time));
                sure = sure.max(ranked.value.category);
            }
        }
        Ok(())
    }
}
