//! Choosing a move in a game: the judge's best, and among draws the most natural.

use std::cmp::Reverse;
use std::time::{Duration, Instant};

use endbase_core::judge::{History, JudgedMove, Verdict};
use endbase_core::{Move, Position, Result, Value, Wdl};

use super::Study;
use super::chances::Chances;
use super::reply::as_text;

const THINKING_TIME: Duration = Duration::from_secs(2);

/// A legal move and what it achieves in a game.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Choice {
    /// The move.
    #[serde(rename = "uci", serialize_with = "as_text")]
    pub mv: Move,
    /// The position that it leads to.
    pub after: Position,
    /// The value that the position would have if this were its only move.
    #[serde(flatten)]
    pub value: Value,
    /// The outcome with the clock and repetition counted.
    pub outcome: Wdl,
    /// Signed plies to a mate that neither the fifty-move rule nor repetition can stop.
    pub mate: Option<i32>,
    /// Whether `outcome` is proved. Without DTZ it often cannot be, nor where a search is cut short.
    pub proven: bool,
    /// The same in full, with the reason for a doubt.
    #[serde(skip)]
    pub verdict: Verdict,
}

impl Study<'_> {
    /// The move to play in a game, or `None` if there is none. It looks ahead for two seconds at
    /// most.
    ///
    /// A winner takes the shortest mate that can be forced, and else the least DTZ. A loser takes
    /// a draw by rule if it can, and else resists longest. In a draw, the weaker side ends the
    /// game or takes a piece if it can. Otherwise the move keeps the winning chances and leaves
    /// the largest share of losing replies.
    ///
    /// ```
    /// use endbase::study::{History, Study};
    ///
    /// # std::env::set_current_dir("../..").unwrap();
    /// let tables = endbase::Folder::open("format-tests/files/default")?;
    /// let history = History::new("6k1/8/6K1/8/8/8/8/R7 w".parse()?);
    /// let best = Study::new(&tables).best_move(&history)?.unwrap();
    /// assert_eq!((best.mv.to_string(), best.mate), ("a1a8".into(), Some(1)));
    /// # Ok::<(), endbase::Error>(())
    /// ```
    pub fn best_move(self, history: &History) -> Result<Option<Choice>> {
        self.best_until(history, Some(Instant::now() + THINKING_TIME))
    }

    /// With no `deadline`, the answer is the same on any machine.
    pub(super) fn best_until(
        self,
        history: &History,
        deadline: Option<Instant>,
    ) -> Result<Option<Choice>> {
        let is_time_up = || has_passed(deadline);
        let moves = self.judge_for(history).until(&is_time_up).rank(|_| false)?;
        let ordered = self.in_natural_order(history, moves, &is_time_up);
        Ok(ordered.first().map(|best| self.choice(best)))
    }

    /// The legal moves among `allowed`, or all if it has none, in the order of
    /// [`Study::best_move`]. Looking ahead for repetitions and traps stops at `deadline`.
    pub fn choices(
        self,
        history: &History,
        allowed: &[Move],
        deadline: Option<Instant>,
    ) -> Result<Vec<Choice>> {
        let is_time_up = || has_passed(deadline);
        let is_free = !(allowed.iter()).any(|&mv| history.current().play(mv).is_some());
        let is_allowed = |mv| is_free || allowed.contains(&mv);
        let mut moves = (self.judge_for(history).until(&is_time_up)).rank(is_allowed)?;
        moves.retain(|judged| is_allowed(judged.mv));
        let ordered = self.in_natural_order(history, moves, &is_time_up);
        Ok(ordered.iter().map(|judged| self.choice(judged)).collect())
    }

    /// Orders the draws among `moves`, if none is better.
    pub(super) fn in_natural_order(
        self,
        history: &History,
        mut moves: Vec<JudgedMove>,
        is_time_up: &dyn Fn() -> bool,
    ) -> Vec<JudgedMove> {
        let is_draw = |judged: &&JudgedMove| judged.verdict.outcome == Wdl::Draw;
        let draws = moves.iter().take_while(is_draw).count();
        moves[..draws].sort_by_cached_key(|judged| {
            let tables = (!is_time_up()).then_some(self);
            Reverse(Chances::after(tables, history, judged))
        });
        moves
    }

    fn choice(self, judged: &JudgedMove) -> Choice {
        let verdict = judged.verdict;
        Choice {
            mv: judged.mv,
            after: judged.after,
            value: self.ruled(judged.value),
            outcome: verdict.outcome,
            mate: verdict.mate,
            proven: verdict.doubt.is_none(),
            verdict,
        }
    }
}

fn has_passed(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|end| Instant::now() >= end)
}
