//! Checking the line that an engine wants to print.

use super::judging::Judge;
use super::verdict::{Doubt, Verdict};
use crate::{Layers, Move, Result, Wdl};

/// What a score says of the side to move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Claim {
    /// Any outcome but a win and a loss stands for a draw.
    pub outcome: Wdl,
    /// The plies to mate, if it names them.
    pub mate: Option<u32>,
}

impl Claim {
    fn after_a_move(self) -> Self {
        Self {
            outcome: -self.outcome,
            mate: self.mate.map(|plies| plies.saturating_sub(1)),
        }
    }

    /// Tables without DTZ are taken at their word, as their score was.
    fn is_borne_out(self, verdict: Verdict) -> bool {
        verdict.outcome.points() == self.outcome.points()
            && matches!(verdict.doubt, None | Some(Doubt::NoDtz))
            && (self.mate.is_none() || verdict.mate.map(i32::unsigned_abs) == self.mate)
    }

    fn layers(self) -> Layers {
        match (self.mate, self.outcome) {
            (Some(_), _) => Layers::ALL,
            (None, Wdl::Draw) => Layers::WDL,
            (None, _) => Layers::DTZ,
        }
    }
}

impl Judge<'_> {
    /// Gives `follow` a line in which every move bears out `claim`, until it returns `false`.
    ///
    /// The line starts with as many of the `proposed` moves as do. A win then goes on by
    /// [`Judge::line`]. There is no move if the claim cannot be proved.
    pub fn check_line(
        self,
        mut claim: Claim,
        proposed: &[Move],
        mut follow: impl FnMut(Move) -> bool,
    ) -> Result<()> {
        let mut judge = self.reading(claim.layers());
        if !claim.is_borne_out(judge.verdict()?) {
            return Ok(());
        }
        let is_decisive = matches!(claim.outcome, Wdl::Win | Wdl::Loss);
        for &mv in proposed {
            let mut next = judge.clone();
            if judge.history.finish(judge.rule).is_some() || !next.play(mv) {
                break;
            }
            let goes_round = is_decisive && next.history.occurrences(next.history.current()) > 1;
            claim = claim.after_a_move();
            if (goes_round && claim.mate.is_none()) || !claim.is_borne_out(next.verdict()?) {
                break;
            } else if !follow(mv) {
                return Ok(());
            }
            judge = next;
        }
        for mv in is_decisive.then(|| judge.line()).into_iter().flatten() {
            if !follow(mv?) {
                break;
            }
        }
        Ok(())
    }
}
