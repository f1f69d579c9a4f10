//! Exercises for the Train page.

use endbase_core::{Material, Result};
use endbase_study::Study;
use endbase_study::find::{Exercise, Level, RandomExercises, Task};
use serde::Deserialize;

use crate::inquiry::Inquiry;
use crate::reply::{Refusal, Reply};

const EXERCISES_IN_A_SET: usize = 10;
/// The chapters that a Lichess study can have.
const MAX_EXERCISES_IN_A_FILE: usize = 64;

#[derive(Deserialize)]
pub struct SetQuery {
    name: String,
    level: Level,
    task: Option<Task>,
    seed: u64,
}

/// A random set. It is short or empty where the ending has too few.
pub fn exercises(inquiry: &Inquiry, wish: SetQuery) -> Result<Reply, Refusal> {
    let ending: Material = wish.name.parse().map_err(Refusal::bad_request)?;
    let sample = RandomExercises::new(Study::new(inquiry), ending, wish.seed)?;
    let sample = sample.of_level(Some(wish.level)).of_task(wish.task);
    let set: Result<Vec<Exercise>> = sample.take(EXERCISES_IN_A_SET).collect();
    Ok(Reply::json(&set?))
}

#[derive(Deserialize)]
pub struct ExerciseSet {
    /// FENs, with commas between them.
    set: String,
}

/// A set as PGN, with the solutions.
pub fn solutions(inquiry: &Inquiry, ExerciseSet { set }: ExerciseSet) -> Result<Reply, Refusal> {
    if set.split(',').count() > MAX_EXERCISES_IN_A_FILE {
        let message = format!("a set may have at most {MAX_EXERCISES_IN_A_FILE} exercises");
        return Err(Refusal::BadRequest(message));
    }
    let (study, mut pgn) = (Study::new(inquiry), String::new());
    for (number, fen) in (1..).zip(set.split(',')) {
        let refusal = || Refusal::BadRequest(format!("position {number} is no exercise"));
        let exercise = Exercise::at(study, fen.parse()?)?.ok_or_else(refusal)?;
        pgn += &exercise.pgn(study, number)?;
    }
    Ok(Reply::new("application/x-chess-pgn", pgn))
}
