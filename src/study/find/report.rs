//! What a search has found, with its values.

use endbase_core::{Layers, Position, Result, Value};
use serde::Serialize;

use super::{Exercise, Found, Goal, passed};
use crate::notation::san;
use crate::{Study, verdict};

#[derive(Clone, Debug, Serialize)]
struct Valued {
    fen: Position,
    #[serde(flatten)]
    value: Value,
    verdict: String,
}

impl Valued {
    fn new(study: Study, fen: Position) -> Result<Self> {
        let value = study.probe(&fen, Layers::ALL)?;
        let verdict = verdict(&fen, &value);
        Ok(Self {
            fen,
            value,
            verdict,
        })
    }
}

/// A line of `endbase find --json`.
#[derive(Clone, Debug, Serialize)]
pub struct FoundReport {
    #[serde(flatten)]
    position: Valued,
    uci: Option<String>,
    san: Option<String>,
    passed: Option<Valued>,
    #[serde(flatten)]
    exercise: Option<ExerciseFields>,
}

#[derive(Clone, Debug, Serialize)]
struct ExerciseFields {
    task: super::Task,
    level: super::Level,
    solution: Vec<String>,
}

impl FoundReport {
    /// For a position that meets `goal`.
    pub fn new(study: Study, found: Found, goal: Goal) -> Result<Self> {
        let other = passed(&found.position).filter(|_| goal == Goal::Zugzwang);
        Ok(Self {
            passed: other.map(|other| Valued::new(study, other)).transpose()?,
            ..Self::plain(study, found)?
        })
    }

    /// With the further fields `task`, `level` and `solution`.
    pub fn of_exercise(study: Study, exercise: &Exercise) -> Result<Self> {
        let (position, key) = (exercise.position, exercise.key());
        Ok(Self {
            exercise: Some(ExerciseFields {
                task: exercise.task,
                level: exercise.level,
                solution: exercise
                    .solution(study)?
                    .iter()
                    .map(|mv| mv.to_string())
                    .collect(),
            }),
            ..Self::plain(study, Found { position, key })?
        })
    }

    fn plain(study: Study, Found { position, key }: Found) -> Result<Self> {
        Ok(Self {
            position: Valued::new(study, position)?,
            uci: key.map(|key| key.to_string()),
            san: key.map(|key| san(&position, key)),
            passed: None,
            exercise: None,
        })
    }
}
