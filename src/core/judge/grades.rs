//! The moves among which an engine may choose.
//!
//! An engine plays more naturally than DTZ does, so it gets every move that leaves room on the
//! clock. The rule is that of Syzygy's probers, by Ronald de Man.

use super::history::{FiftyMoveRule, History};
use super::judging::Judge;
use super::verdict::JudgedMove;
use crate::{CLOCK_LIMIT, Wdl};

/// Wider than any distance.
const BAND_WIDTH: i32 = 1 << 16;

/// The kinds of win, from the worst. Losses mirror them.
#[derive(Clone, Copy)]
enum Band {
    Spoiled = 1,
    InDoubt,
    Narrow,
    Safe,
    Mate,
}

/// A move as an engine's root sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GradedMove {
    /// The move and its verdict. One that ends the game by the clock is a plain draw here.
    pub judged: JudgedMove,
    /// The shortest that its DTZ may be. A draw, a capture or a pawn move needs no table for that.
    pub dtz: Option<i32>,
    /// Any move of the highest rank keeps the result, and always playing one brings a win home.
    pub rank: i32,
}

impl Judge<'_> {
    /// Spends little on the length of a mate that only the clock prolongs, since DTZ wins as
    /// surely and an engine asks at every move.
    pub fn for_engine(self) -> Self {
        let has_repeated = self.history.repeated().next().is_some();
        if has_repeated { self } else { self.hurried() }
    }
}

/// Ranks `moves`, which a judge gave for the end of `history`, and sorts them by their ranks.
pub fn grade(history: &History, rule: FiftyMoveRule, moves: &[JudgedMove]) -> Vec<GradedMove> {
    let mut graded = Vec::from_iter(moves.iter().map(|&judged| unranked(judged, rule)));
    let has_distances = graded.iter().all(|it| it.dtz.is_some());
    let has_repeated = history.repeated().next().is_some();
    let clock = history.current().clock().min(2 * CLOCK_LIMIT) as i32;
    for GradedMove { judged, dtz, rank } in &mut graded {
        let (verdict, wdl) = (judged.verdict, judged.value.wdl);
        let plies = dtz.map_or(0, i32::abs);
        let needed = plies + clock;
        // A win needs a ply to spare, since its DTZ may be rounded.
        let is_settled = match verdict.outcome > Wdl::Draw {
            true => needed < CLOCK_LIMIT as i32 && !has_repeated,
            false => needed + plies < CLOCK_LIMIT as i32,
        };
        let is_spoiled = |outcome: Wdl| outcome == outcome.spoiled();
        let (band, distance) = match verdict.mate {
            Some(mate) => (Band::Mate, mate.abs()),
            None if has_distances && is_spoiled(verdict.outcome) => (Band::Spoiled, needed),
            None if has_distances && verdict.doubt.is_some() => (Band::InDoubt, needed),
            None if has_distances && !is_settled => (Band::Narrow, needed),
            None if is_spoiled(verdict.outcome) || is_spoiled(wdl) => (Band::Spoiled, 0),
            None => (Band::Safe, 0),
        };
        *rank = verdict.outcome.signum() * (band as i32 * BAND_WIDTH - distance);
    }
    graded.sort_by_key(|it| -it.rank);
    graded
}

fn unranked(mut judged: JudgedMove, rule: FiftyMoveRule) -> GradedMove {
    let is_mate = judged.after.is_checkmate();
    if rule == FiftyMoveRule::Applies && judged.after.clock() >= CLOCK_LIMIT && !is_mate {
        (judged.verdict.outcome, judged.verdict.doubt) = (Wdl::Draw, None);
    }
    let implied = (judged.zeroing || is_mate).then(|| judged.value.wdl.zeroing_dtz());
    let dtz = match judged.verdict.outcome {
        Wdl::Draw => Some(0),
        _ => judged.value.dtz_ignoring_rounding().or(implied),
    };
    GradedMove {
        judged,
        dtz,
        rank: 0,
    }
}
