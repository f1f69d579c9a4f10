//! What each move of a line cost.

use std::time::{Duration, Instant};

use endbase_core::{Color, Error, Layers, Move, Position, Result};
use endbase_study::notation::{full_game, result_tag};
use endbase_study::{History, Mistake, MistakeKind, Study};
use serde::Serialize;

use super::replay::{GameSoFar, ReplayQuery};
use super::views::{ProblemView, StepView, outcome_name};
use crate::inquiry::Inquiry;
use crate::reply::{Refusal, Reply};

/// One request judges for about this long, and the page asks again for the rest.
const REVIEW_TIME: Duration = Duration::from_millis(400);

#[derive(Serialize)]
struct MistakeView {
    is_serious: bool,
    nag: &'static str,
    cost: String,
    words: String,
    best: StepView,
}

impl MistakeView {
    fn new(before: &Position, mistake: Mistake) -> Self {
        Self {
            is_serious: mistake.changes_result() || mistake.kind == MistakeKind::RisksResult,
            nag: mistake.nag(),
            words: mistake.to_string(),
            best: StepView::new(before, mistake.best_move, false),
            cost: mistake.cost,
        }
    }
}

#[derive(Default, Serialize)]
struct Review {
    outcome: Option<&'static str>,
    result: Option<&'static str>,
    is_judged: bool,
    mistake: Option<MistakeView>,
    merit: Option<String>,
    problem: Option<ProblemView>,
}

#[derive(Serialize)]
struct Reviews {
    start: String,
    steps: Vec<StepView>,
    reviews: Vec<Review>,
}

struct Reviewer<'a> {
    inquiry: &'a Inquiry,
    study: Study<'a>,
    wants_merits: bool,
    /// After a fault of the tables, they are not asked about the later moves.
    fault: Option<Error>,
}

impl Reviewer<'_> {
    fn judge(&self, before: &History, mv: Move, review: &mut Review) -> Result<()> {
        let mistake = match self.wants_merits {
            true => {
                let found = self.study.review(before, mv)?;
                review.merit = found.as_ref().ok().map(|merit| format!("{merit}."));
                found.err()
            }
            false => self.study.judge_in(before, mv)?,
        };
        review.mistake = mistake.map(|it| MistakeView::new(before.current(), it));
        review.is_judged = true;
        Ok(())
    }

    fn outcome(&self, after: &History) -> Result<&'static str> {
        // A result needs no search for the length of its mate.
        let verdict = self.study.assess(after, Layers::DTZ)?.verdict;
        Ok(outcome_name(
            &verdict,
            after.current().turn() == Color::Black,
        ))
    }

    fn ask<T>(&mut self, question: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let answer = (self.fault.clone()).map_or_else(|| question(self), Err);
        self.fault = (answer.as_ref().err().cloned()).filter(|error| !error.is_absence());
        answer
    }

    fn review(&mut self, played: Option<(History, Move)>, after: &GameSoFar) -> Review {
        let mut review = Review::default();
        if let Some((before, mv)) = played
            && let Err(error) = self.ask(|it| it.judge(&before, mv, &mut review))
        {
            review.problem = Some(ProblemView::of_tables(self.inquiry, error));
        }
        if let Ok(after) = after.history() {
            let finish = after.finish(self.study.rule());
            review.result = finish.map(|finish| result_tag(finish.winner));
            review.outcome = self.ask(|it| it.outcome(after)).ok();
        }
        review
    }
}

/// Names every move from `from` on, and judges as many of them as there is time for.
pub fn review(inquiry: &Inquiry, question: ReplayQuery) -> Result<Reply, Refusal> {
    let (mut replay, started) = (question.start()?, Instant::now());
    let mut reviewer = Reviewer {
        inquiry,
        study: question.study(inquiry),
        wants_merits: question.merits,
        fault: None,
    };
    let start = full_game::fen(&replay.game);
    let (mut steps, mut reviews) = (Vec::new(), Vec::new());
    for (ply, word) in question.moves()?.enumerate() {
        if ply < question.from {
            replay.play(word)?;
            continue;
        }
        let has_time = reviews.is_empty() || started.elapsed() < REVIEW_TIME;
        let before = replay.history().ok().filter(|_| has_time).cloned();
        let played = replay.play(word)?;
        steps.push(played.step());
        if has_time {
            reviews.push(reviewer.review(before.zip(played.for_tables()), &replay));
        }
    }
    let view = Reviews {
        start,
        steps,
        reviews,
    };
    Ok(Reply::json(&view).lasting(reviewer.fault.is_none()))
}
