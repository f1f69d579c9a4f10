//! Drawing exercises at random.

use std::collections::HashSet;

use endbase_core::chess::MAX_PIECES;
use endbase_core::index::Layout;
use endbase_core::{Color, Error, Material, Position, Result};

use super::{Exercise, Level, Task};
use crate::Study;
use crate::start::random_position;

/// After this many random positions with no new exercise, a kind counts as used up.
const MAX_TRIES: usize = 30_000;

/// Random exercises of one ending, no two of them alike. The same seed gives the same ones.
///
/// Those with only moves come first. Where they run out, as at once in KRvK, wins by technique
/// follow.
///
/// ```
/// use endbase::study::Study;
/// use endbase::study::find::{Level, RandomExercises};
///
/// # std::env::set_current_dir("../..").unwrap();
/// let tables = endbase::Folder::open("format-tests/files/default")?;
/// let study = Study::new(&tables);
/// let mut sample = RandomExercises::new(study, "KPvK".parse()?, 7)?.of_level(Some(Level::Medium));
/// let exercise = sample.next().expect("KPvK has thousands")?;
/// assert!(exercise.pgn(study, 1)?.contains(&exercise.prompt()));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct RandomExercises<'a> {
    study: Study<'a>,
    ending: Material,
    level: Option<Level>,
    task: Option<Task>,
    random: fastrand::Rng,
    /// The side to move and the cell, which mirror images share.
    given: HashSet<(Color, u64)>,
    /// The kinds of exercise that are not used up.
    kinds: &'static [ExerciseKind],
}

#[derive(Clone, Copy)]
enum ExerciseKind {
    OnlyMoves,
    Technique,
}

impl<'a> RandomExercises<'a> {
    /// Of any level and task.
    pub fn new(study: Study<'a>, ending: Material, seed: u64) -> Result<Self> {
        if ending.piece_count() > MAX_PIECES {
            return Err(Error::too_many_pieces(ending.piece_count(), MAX_PIECES));
        }
        Ok(Self {
            study,
            ending: ending.ending(),
            level: None,
            task: None,
            random: fastrand::Rng::with_seed(seed),
            given: HashSet::new(),
            kinds: match ending {
                Material::KINGS => &[],
                _ => &[ExerciseKind::OnlyMoves, ExerciseKind::Technique],
            },
        })
    }

    /// Only those of `level`, if there is one.
    #[must_use]
    pub fn of_level(self, level: Option<Level>) -> Self {
        Self { level, ..self }
    }

    /// Only those with `task`, if there is one.
    #[must_use]
    pub fn of_task(self, task: Option<Task>) -> Self {
        Self { task, ..self }
    }

    fn examine(&self, kind: ExerciseKind, position: Position) -> Result<Option<Exercise>> {
        let is_wanted = |&task: &Task| self.task.is_none_or(|wanted| wanted == task);
        let Some(task) = Task::of(self.study, &position)?.filter(is_wanted) else {
            return Ok(None);
        };
        let only_moves = Exercise::of_only_moves(self.study, position, task)?;
        let exercise = match (kind, only_moves) {
            (ExerciseKind::Technique, None) => Exercise::of_technique(self.study, position, task)?,
            (_, found) => found,
        };
        match exercise.filter(|it| self.level.is_none_or(|wanted| wanted == it.level)) {
            Some(exercise) if exercise.holds_with_the_clock(self.study)? => Ok(Some(exercise)),
            _ => Ok(None),
        }
    }

    fn draw(&mut self) -> Result<Option<Exercise>> {
        while let [kind, ref later @ ..] = *self.kinds {
            let layout = Layout::standard(self.ending);
            for _ in 0..MAX_TRIES {
                let turn = Color::index(self.random.u8(..2).into());
                let position = random_position(self.ending, turn, &mut self.random);
                let class = (turn, layout.locate(layout.squares(&position, false)).cell);
                if !self.given.contains(&class)
                    && let Some(exercise) = self.examine(kind, position)?
                {
                    self.given.insert(class);
                    return Ok(Some(exercise));
                }
            }
            self.kinds = later;
        }
        Ok(None)
    }
}

impl Iterator for RandomExercises<'_> {
    type Item = Result<Exercise>;

    fn next(&mut self) -> Option<Self::Item> {
        self.draw().inspect_err(|_| self.kinds = &[]).transpose()
    }
}
