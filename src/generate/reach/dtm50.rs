//! The mate under the fifty-move rule, from passes that each say where a mate comes in time.
//!
//! Along moves that do not reset the clock, the plies left to mate and those left on the clock fall
//! together. So one pass serves every position for which the two differ by the same *spare* plies.

use endbase_core::judge::contradiction;
use endbase_core::{CLOCK_LIMIT, Color, Error, Layers, Move, Position, Value};

use super::answers::{Answers, unless_absent};
use crate::solve::score;
use crate::solve::single::{Job, Measure, StageId};

/// A stage is solved for one of these, so that mates of about one length share their passes.
const HORIZONS: [u16; 11] = [100, 116, 132, 164, 196, 228, 292, 356, 612, 1124, 2148];
/// The search for a mate's length never goes further at once.
const LONGEST_STRIDE: i32 = 64;

/// Why there is no answer yet.
pub(super) enum Halt {
    /// The position has to be solved for these layers.
    Layers(Position, Layers),
    Job(Job),
    Failed(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// `None` where something has to be solved first.
pub(super) fn if_known<T>(found: Result<T, Halt>) -> Result<Option<T>, Error> {
    match found {
        Err(Halt::Failed(error)) => Err(error),
        found => Ok(found.ok()),
    }
}

fn plies_left(position: &Position) -> i32 {
    CLOCK_LIMIT.saturating_sub(position.clock()) as i32
}

/// The horizons that hold for a mate in `plies`.
fn horizons(plies: i32) -> impl Iterator<Item = u16> {
    (HORIZONS.into_iter()).filter(move |&horizon| plies <= i32::from(horizon) + 1)
}

/// A move to a position that passes `test`. It halts only if no move is known to.
fn find_move(
    position: &Position,
    test: impl Fn(&Position) -> Result<bool, Halt>,
) -> Result<Option<(Move, Position)>, Halt> {
    let mut halt = None;
    for (mv, after) in position.successors() {
        match test(&after) {
            Ok(true) => return Ok(Some((mv, after))),
            Ok(false) => {}
            Err(Halt::Failed(error)) => return Err(error.into()),
            Err(need) => _ = halt.get_or_insert(need),
        }
    }
    halt.map_or(Ok(None), Err)
}

pub(super) struct Mates<'a>(pub &'a Answers);

impl Mates<'_> {
    /// The position's value and the plies of its DTM, or `None` if it is no win or loss at clock 0.
    fn decided(&self, position: &Position) -> Result<Option<(Value, i32)>, Halt> {
        let unsolved = || Halt::Layers(*position, Layers::WDL | Layers::DTM);
        let value = unless_absent(self.0.probe(position, Layers::DTM))?.ok_or_else(unsolved)?;
        match value.wdl.points() {
            0 => Ok(None),
            _ => Ok(Some((value, value.dtm.ok_or_else(unsolved)?.abs()))),
        }
    }

    /// Whether `winner` mates within `plies` under the rule.
    fn is_within(&self, position: &Position, winner: Color, plies: i32) -> Result<bool, Halt> {
        let (left, is_winners_turn) = (plies_left(position), position.turn() == winner);
        let is_winners = |(value, _): &(Value, i32)| (value.wdl.points() > 0) == is_winners_turn;
        match self.decided(position)?.filter(is_winners) {
            Some((_, dtm)) if dtm <= plies.min(left) => return Ok(true),
            Some((_, dtm)) if dtm <= plies && left > 0 => {}
            _ => return Ok(false),
        }
        if position.en_passant().is_some() {
            let decides =
                |after: &Position| Ok(self.is_within(after, winner, plies - 1)? == is_winners_turn);
            return Ok(find_move(position, decides)?.is_some() == is_winners_turn);
        }
        let spare = (plies - left) as u16;
        let passes = || horizons(plies).map(|horizon| Measure::Clock { spare, horizon });
        for pass in passes() {
            if let Some(found) = self.0.store.score(position, pass) {
                return Ok(found != score::DRAW && i32::from(score::plies(found)) <= left);
            }
        }
        let measure = passes().next().ok_or_else(|| contradiction(position))?;
        let stage = StageId::of(position);
        Err(Halt::Job(Job { stage, measure }))
    }

    /// Signed plies at the position's own clock, and 0 for a draw or where the game is over.
    pub fn plies(&self, position: &Position) -> Result<i32, Halt> {
        let Some((value, dtm)) = self.decided(position)? else {
            return Ok(0);
        };
        let sign = value.wdl.points();
        if dtm <= plies_left(position) {
            return Ok(sign * dtm);
        }
        let (stage, measure) = (StageId::of(position), Measure::Dtz);
        match self.0.probe(position, Layers::DTZ)?.category {
            None => Err(Halt::Job(Job { stage, measure })),
            Some(category) if category.points() == 0 => Ok(0),
            Some(_) => {
                let winner = if sign > 0 {
                    position.turn()
                } else {
                    !position.turn()
                };
                Ok(sign * self.search(position, winner, dtm)?)
            }
        }
    }

    /// The length of a mate that is known to come in time. It takes what passes there are, and else
    /// names one: ever further from DTM until the mate is found, and then between the bounds.
    fn search(&self, position: &Position, winner: Color, dtm: i32) -> Result<i32, Halt> {
        let (mut least, mut most, mut plies) = (dtm, None, dtm);
        while most.is_none() && plies <= least + LONGEST_STRIDE {
            match if_known(self.is_within(position, winner, plies))? {
                Some(true) => most = Some(plies),
                Some(false) => least = plies + 2,
                None => {}
            }
            plies += 2;
        }
        if most == Some(least) {
            return Ok(least);
        }
        // A further horizon costs far more than a further pass.
        let to_horizon = horizons(least)
            .next()
            .map_or(0, |it| i32::from(it) + 1 - least);
        let stride = most.map_or((least - dtm).min(LONGEST_STRIDE), |most| (most - least) / 2);
        self.is_within(position, winner, least + (stride.min(to_horizon) & !1))?;
        // Another run has solved that pass meanwhile.
        self.search(position, winner, dtm)
    }

    /// Best play by both sides until the mate.
    pub fn line(&self, position: &Position) -> Result<Vec<Move>, Halt> {
        let (mate, mut position, mut line) = (self.plies(position)?, *position, Vec::new());
        let winner = if mate > 0 {
            position.turn()
        } else {
            !position.turn()
        };
        for plies in (1..=mate.abs()).rev() {
            let best = match position.turn() == winner {
                true => find_move(&position, |after| self.is_within(after, winner, plies - 1)),
                false => find_move(&position, |after| {
                    Ok(!self.is_within(after, winner, plies - 3)?)
                }),
            };
            let (mv, after) = best?.ok_or_else(|| contradiction(&position))?;
            line.push(mv);
            position = after;
        }
        Ok(line)
    }
}
