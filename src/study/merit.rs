//! What can be said for a move that is no mistake.

use std::fmt;

use endbase_core::judge::{History, JudgedMove};
use endbase_core::{Error, ErrorKind, Move, Result, Wdl};

use super::judgement::cost;
use super::{Mistake, Study};

/// How a move that is no mistake compares with the others. It is shown as the end of a sentence
/// that starts with the move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Merit {
    /// It mates.
    Checkmate,
    /// There is no other legal move.
    Forced,
    /// Every other move gives a worse result.
    OnlyMove,
    /// Every other move gives something away.
    Best,
    /// Some other move may be as good.
    AmongBest,
    /// Every move is as good.
    AllEqual,
    /// Another move may be better, though none is proved to be.
    NoneProvedBetter,
}

impl fmt::Display for Merit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Checkmate => "is checkmate",
            Self::Forced => "is the only legal move",
            Self::OnlyMove => "is the only move that keeps the result",
            Self::Best => "is the best move",
            Self::AmongBest => "is one of the best moves",
            Self::AllEqual => "is as good as any move",
            Self::NoneProvedBetter => "is not known to be a mistake",
        })
    }
}

/// Whether nothing that is known sets the two apart.
fn is_equal(one: &JudgedMove, other: &JudgedMove) -> bool {
    let distances = |it: &JudgedMove| (it.value.dtz_range(), it.value.dtm);
    let (verdict, others) = (one.verdict, other.verdict);
    (verdict.category(), verdict.mate) == (Some(others.outcome), others.mate)
        && others.doubt.is_none()
        && (verdict.outcome == Wdl::Draw
            || verdict.mate.is_some()
            || distances(one) == distances(other))
}

fn merit(moves: &[JudgedMove], played: &JudgedMove) -> Merit {
    let others = || moves.iter().filter(|other| other.mv != played.mv);
    let result = played.verdict.range()[0].points();
    if played.after.is_checkmate() {
        Merit::Checkmate
    } else if moves.len() == 1 {
        Merit::Forced
    } else if others().all(|other| other.verdict.range()[1].points() < result) {
        Merit::OnlyMove
    } else if !is_equal(played, &moves[0]) {
        Merit::NoneProvedBetter
    } else if others().all(|other| cost(played, other).is_some()) {
        Merit::Best
    } else if others().all(|other| is_equal(played, other)) {
        Merit::AllEqual
    } else {
        Merit::AmongBest
    }
}

impl Study<'_> {
    /// The merit of `mv` at the end of `history`, or else what it costs. It judges every move, and
    /// so may take longer than [`Study::judge_in`].
    pub fn review(self, history: &History, mv: Move) -> Result<Result<Merit, Mistake>> {
        let mut judge = self.judge_for(history);
        let moves = judge.moves()?;
        let played = moves.iter().find(|judged| judged.mv == mv);
        let merit = merit(&moves, played.ok_or_else(|| illegal(history, mv))?);
        Ok(self
            .mistake_among(&mut judge, moves, mv)?
            .map_or(Ok(merit), Err))
    }
}

pub(super) fn illegal(history: &History, mv: Move) -> Error {
    let message = format!("{mv} is not a legal move in {}", history.current());
    Error::new(ErrorKind::IllegalPosition, message)
}
