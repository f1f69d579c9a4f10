//! What it would take to get an answer that the tables lack, and having it solved.

use std::sync::Arc;

use endbase_core::chess::fen::Fields;
use endbase_core::{Layers, Position, Result};
use endbase_generate::reach::SolveError;
use serde::{Deserialize, Serialize};

use crate::app::App;
use crate::inquiry::{Inquiry, Solved};
use crate::job::{Job, Jobs};
use crate::reply::{Refusal, Reply};
use crate::visitor::Audience;

/// What solving a position would add.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Lack {
    /// Its value, or those of its moves.
    Answer,
    Dtm,
    /// The mate under the fifty-move rule.
    Dtm50,
}

#[derive(Deserialize)]
pub struct OfferQuery {
    fen: String,
    lacks: Lack,
}

#[derive(Serialize)]
struct Estimate {
    seconds: f64,
    memory: u64,
    disk: u64,
    command: Option<String>,
    may_start: bool,
    is_quick: bool,
}

#[derive(Default, Serialize)]
struct Offer {
    hint: Option<String>,
    estimate: Option<Estimate>,
    obstacle: Option<String>,
}

fn read(fen: &str) -> Result<Position> {
    Fields::read(fen)?.position_with_castling()
}

/// Only this machine's users get an estimate for solving, since nobody else could act on it.
pub fn offer(inquiry: &Inquiry, OfferQuery { fen, lacks }: OfferQuery) -> Result<Reply, Refusal> {
    let (position, mut offer) = (read(&fen)?, Offer::default());
    if lacks == Lack::Dtm {
        offer.hint = inquiry.adviser.dtm_hint(&position);
    }
    if let Some(Solved { tables, config }) = inquiry.solved.as_deref()
        && inquiry.audience == Audience::ThisMachine
    {
        match tables.next_goal(&position, Layers::ALL) {
            Ok(next) => {
                offer.estimate = next.map(|(_, cost)| Estimate {
                    seconds: cost.seconds,
                    memory: cost.memory,
                    disk: cost.disk,
                    command: inquiry.adviser.solve_command(&position),
                    may_start: !config.is_published,
                    is_quick: lacks != Lack::Dtm && cost.seconds <= config.quick_seconds,
                });
            }
            Err(SolveError::Failed(error)) => return Err(error.into()),
            Err(refusal) => offer.obstacle = Some(refusal.to_string()),
        }
    }
    Ok(Reply::json(&offer).lasting(false))
}

#[derive(Serialize)]
struct JobView {
    number: u64,
    fen: Position,
    share: f64,
    seconds: f64,
    state: &'static str,
    failure: Option<String>,
}

impl From<&Job> for JobView {
    fn from(job: &Job) -> Self {
        let (state, failure) = match job.outcome.get() {
            None => ("running", None),
            Some(Ok(())) => ("done", None),
            Some(Err(SolveError::Cancelled)) => ("cancelled", None),
            Some(Err(error)) => ("failed", Some(error.to_string())),
        };
        Self {
            number: job.number,
            fen: job.position,
            share: job.share(),
            seconds: job.started.elapsed().as_secs_f64(),
            state,
            failure,
        }
    }
}

#[derive(Deserialize)]
pub struct JobQuery {
    #[serde(default)]
    fen: String,
    /// The number of the job to cancel, so that a stale page ends no other.
    #[serde(default)]
    job: u64,
}

pub fn solve(app: &Arc<App>, jobs: &Jobs, question: JobQuery) -> Result<Reply, Refusal> {
    let job = jobs.start(app, read(&question.fen)?)?;
    Ok(Reply::json(&JobView::from(&*job)))
}

pub fn job(_: &Arc<App>, jobs: &Jobs, _: JobQuery) -> Result<Reply, Refusal> {
    Ok(Reply::json(&jobs.latest().as_deref().map(JobView::from)))
}

pub fn cancel(app: &Arc<App>, jobs: &Jobs, question: JobQuery) -> Result<Reply, Refusal> {
    if let Some(job) = jobs.latest().filter(|job| job.number == question.job) {
        job.cancel();
    }
    job(app, jobs, question)
}
