//! A position and its moves as they stand in a game.

use endbase_core::judge::{History, Judge, Verdict};
use endbase_core::{Layers, Position, Result, Value, Wdl};

use super::words::{game_over, in_game};
use super::{MoveReport, Study};

/// What can be proved of a position, with the clock and the repetitions of its game.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Assessment {
    /// The position.
    pub position: Position,
    /// What the tables say, with the `category` of this game.
    pub value: Value,
    /// For the side to move.
    pub verdict: Verdict,
}

impl Assessment {
    pub(super) fn by(judge: &mut Judge) -> Result<Self> {
        let (mut value, verdict) = judge.assess()?;
        value.category = verdict.category();
        Ok(Self {
            position: *judge.history().current(),
            value,
            verdict,
        })
    }

    /// Whether somebody wins, with the fifty-move rule or without, and there is no DTM.
    pub fn lacks_dtm(&self) -> bool {
        self.verdict.outcome != Wdl::Draw && self.value.dtm.is_none() && self.position.has_move()
    }

    /// Whether somebody wins, and the clock leaves it open how soon the mate comes.
    pub fn lacks_dtm50(&self) -> bool {
        let Verdict { outcome, mate, .. } = self.verdict;
        outcome.points() != 0 && mate.is_none() && self.verdict.mate_without_rule.is_some()
    }

    /// Such as `White mates in 35` or `Draw by repetition`.
    pub fn words(&self) -> String {
        game_over(&self.position)
            .unwrap_or_else(|| in_game(self.position.turn(), &self.value, &self.verdict))
    }
}

impl<'a> Study<'a> {
    pub(super) fn judge_for(self, history: &History) -> Judge<'a> {
        let judge = Judge::new(self.tables, history).with_rule(self.rule);
        match self.is_hurried {
            true => judge.hurried(),
            false => judge,
        }
    }

    /// The position at the end of `history`, from the distances in `layers`.
    ///
    /// ```
    /// use endbase::study::{History, Study};
    ///
    /// # std::env::set_current_dir("../..").unwrap();
    /// let tables = endbase::Folder::open("format-tests/files/default")?;
    /// let history = History::new("6k1/8/8/8/8/8/1Q6/K7 w".parse()?);
    /// let assessment = Study::new(&tables).assess(&history, endbase::Layers::ALL)?;
    /// assert_eq!(assessment.words(), "White mates in 7");
    /// # Ok::<(), endbase::Error>(())
    /// ```
    pub fn assess(self, history: &History, layers: Layers) -> Result<Assessment> {
        Assessment::by(&mut self.judge_for(history).reading(layers))
    }

    /// Every legal move at the end of `history`, best first in that game.
    pub fn move_reports(self, history: &History, layers: Layers) -> Result<Vec<MoveReport>> {
        let moves = self.judge_for(history).reading(layers).moves()?;
        let report = |judged| MoveReport::in_game(history.current(), judged);
        Ok(moves.iter().map(report).collect())
    }
}
