//! Exercises: positions to win or to hold, with a level and a solution.

mod pgn;
mod sample;
mod turning;

use endbase_core::{Layers, Move, Position, Result, Wdl};
pub use sample::RandomExercises;
use serde::{Deserialize, Serialize};
use turning::TurningPoint;

use crate::{FiftyMoveRule, Study};

/// A solution has at most this many of the solver's moves.
const MAX_TURNING_POINTS: usize = 6;
const FEWEST_LEGAL_MOVES: usize = 3;

/// How hard an exercise is. It is an estimate, from how natural its moves look.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// The right moves are the natural ones, or nearly. Technique takes 2 to 4 moves.
    Easy,
    /// A wrong move or two look better than the right ones. Technique takes 5 to 7 moves.
    Medium,
    /// That happens again and again. Technique takes 8 moves or more.
    Hard,
}

/// What the side to move has to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Task {
    /// Win.
    Win,
    /// Hold the draw.
    Draw,
}

/// A position that is worth setting. The side to move is not in check, and can capture nothing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Exercise {
    /// Where it begins.
    #[serde(rename = "fen")]
    pub position: Position,
    /// What the side to move has to do.
    pub task: Task,
    /// How hard that is.
    pub level: Level,
    /// Empty in an exercise of technique, where several moves win.
    #[serde(skip)]
    points: Vec<TurningPoint>,
    /// The opponent's moves between them.
    #[serde(skip)]
    replies: Vec<Move>,
}

impl Level {
    /// From the easiest.
    pub const ALL: [Self; 3] = [Self::Easy, Self::Medium, Self::Hard];

    /// Such as `easy`.
    pub fn name(self) -> &'static str {
        ["easy", "medium", "hard"][self as usize]
    }
}

impl Task {
    /// The task that `position` sets, if it is quiet and its result does not hang on the clock.
    fn of(study: Study, position: &Position) -> Result<Option<Self>> {
        let moves = position.successors();
        let is_quiet =
            |(_, after): &(Move, Position)| after.piece_count() == position.piece_count();
        if position.is_check() || moves.len() < FEWEST_LEGAL_MOVES || !moves.iter().all(is_quiet) {
            return Ok(None);
        }
        Ok(match study.tables().probe_wdl(position)? {
            Wdl::Win => Some(Self::Win),
            Wdl::CursedWin if study.rule() == FiftyMoveRule::Ignored => Some(Self::Win),
            Wdl::Draw => Some(Self::Draw),
            _ => None,
        })
    }
}

impl Exercise {
    /// The exercise that `position` is with its clock at 0, if it is one.
    pub fn at(study: Study, position: Position) -> Result<Option<Self>> {
        let position = position.with_clock(0);
        let Some(task) = Task::of(study, &position)? else {
            return Ok(None);
        };
        match Self::of_only_moves(study, position, task)? {
            Some(exercise) if exercise.holds_with_the_clock(study)? => Ok(Some(exercise)),
            _ => Self::of_technique(study, position, task),
        }
    }

    fn of_only_moves(study: Study, position: Position, task: Task) -> Result<Option<Self>> {
        let result = i32::from(task == Task::Win);
        let Some(first) = TurningPoint::at(study, position, result)? else {
            return Ok(None);
        };
        let (mut points, mut replies) = (vec![first], Vec::new());
        while points.len() < MAX_TURNING_POINTS
            && let Some((reply, next)) = points[points.len() - 1].next(study, result, &points)?
        {
            replies.push(reply);
            points.push(next);
        }
        if points.iter().all(TurningPoint::is_pawn_run) {
            return Ok(None);
        }
        // The first move counts twice, since it has to be found with no run-up.
        let level = match points
            .iter()
            .chain(&points[..1])
            .map(TurningPoint::surprise)
            .sum()
        {
            0..=2usize => Level::Easy,
            3..=6 => Level::Medium,
            _ => Level::Hard,
        };
        Ok(Some(Self {
            position,
            task,
            level,
            points,
            replies,
        }))
    }

    fn of_technique(study: Study, position: Position, task: Task) -> Result<Option<Self>> {
        if task == Task::Draw {
            return Ok(None);
        }
        let value = study.probe(&position, Layers::ALL)?;
        let plies = value.dtm.or(value.dtz_ignoring_rounding()).unwrap_or(0);
        let level = match plies.unsigned_abs().div_ceil(2) {
            0..=1 => return Ok(None),
            2..=4 => Level::Easy,
            5..=7 => Level::Medium,
            _ => Level::Hard,
        };
        let (points, replies) = (Vec::new(), Vec::new());
        Ok(Some(Self {
            position,
            task,
            level,
            points,
            replies,
        }))
    }

    /// Whether the moves that lose still do so under the fifty-move rule. A line of only winning
    /// moves is always in time.
    fn holds_with_the_clock(&self, study: Study) -> Result<bool> {
        for point in self.points.iter().filter(|_| self.task == Task::Draw) {
            for (_, after) in point.position.successors() {
                let value = study.probe(&after, Layers::DTZ)?;
                let is_in_doubt = value.category.is_none() && value.rounded_dtz.is_some();
                if is_in_doubt || value.category.unwrap_or(value.wdl) == Wdl::CursedWin {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// The only first move, unless this is an exercise of technique.
    pub fn key(&self) -> Option<Move> {
        self.points.first().map(|point| point.key)
    }

    /// The moves of both sides, up to the solver's last only move. For technique it is best play
    /// to the end.
    pub fn solution(&self, study: Study) -> Result<Vec<Move>> {
        if self.points.is_empty() {
            let steps = study.safe_line(&self.position)?.steps;
            return Ok(steps.iter().map(|step| step.mv).collect());
        }
        let replies = self.replies.iter().map(Some).chain([None]);
        let pairs = self.points.iter().zip(replies);
        Ok(pairs
            .flat_map(|(point, reply)| [Some(point.key), reply.copied()])
            .flatten()
            .collect())
    }

    /// Such as `White to play and win`.
    pub fn prompt(&self) -> String {
        let aim = if self.task == Task::Win {
            "win"
        } else {
            "draw"
        };
        format!("{:?} to play and {aim}", self.position.turn())
    }
}
