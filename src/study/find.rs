//! Searching a whole ending for zugzwangs and exercises.
//!
//! ```
//! use std::ops::ControlFlow;
//!
//! use endbase::Folder;
//! use endbase::study::Study;
//! use endbase::study::find::{Finder, Goal};
//!
//! # std::env::set_current_dir("../..").unwrap();
//! let tables = Folder::open("format-tests/files/default")?;
//! let study = Study::new(&tables);
//! let finder = Finder::new(study, Some(&tables), "KPvK".parse()?, Goal::Zugzwang)?;
//! let mut zugzwangs = Vec::new();
//! finder.run(|_steps_done, found| {
//!     zugzwangs.extend(found);
//!     ControlFlow::Continue(())
//! })?;
//! assert_eq!(zugzwangs.len(), 80);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod answers;
mod exercises;
mod goal;
mod images;
mod map;
mod report;
mod values;

use std::ops::ControlFlow;

use endbase_core::chess::squares_of;
use endbase_core::index::Layout;
use endbase_core::{Color, Error, Layer, Material, Move, Position, Result, Setup};
use endbase_folder::Folder;
pub use exercises::{Exercise, Level, RandomExercises, Task};
pub use goal::{Goal, Keeping, passed};
pub use map::MapSquare;
use rayon::prelude::*;
pub use report::FoundReport;
use values::Values;

use super::Study;

/// A position that meets a [`Goal`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Found {
    /// The clock is at 0, and there is no en passant right.
    pub position: Position,
    /// The one right move, if the goal asks that there be only one.
    pub key: Option<Move>,
}

/// A search of one ending, in numbered steps of a few thousand positions.
///
/// It gives one position for each class of symmetry, and the same one whatever the tables. Only
/// the order depends on them.
pub struct Finder<'a> {
    values: Values<'a>,
    goal: Goal,
    /// How the positions of each side to move are numbered.
    sides: Vec<(Color, Layout)>,
}

impl<'a> Finder<'a> {
    /// Prepares a search. If the study's tables are a [`Folder`], pass it as `folder`: its `.ebt`
    /// files are then read in whole blocks, which is much quicker than probing.
    pub fn new(
        study: Study<'a>,
        folder: Option<&'a Folder>,
        ending: Material,
        goal: Goal,
    ) -> Result<Self> {
        Self::with_cache(study, folder, ending, goal, 256 << 20)
    }

    /// Like [`Finder::new`], with at most `cache_bytes` of decoded blocks and remembered mates.
    #[doc(hidden)]
    pub fn with_cache(
        study: Study<'a>,
        folder: Option<&'a Folder>,
        ending: Material,
        goal: Goal,
        cache_bytes: usize,
    ) -> Result<Self> {
        let ending = ending.ending();
        let mut finder = Self {
            values: Values::new(study, folder, ending, cache_bytes),
            goal,
            sides: Vec::new(),
        };
        if ending == Material::KINGS {
            return Ok(finder);
        }
        let endings = study.tables().endings()?;
        let Some(info) = endings.iter().find(|info| info.ending == ending) else {
            // The tables know best why it is absent.
            let reason = study.tables().statistics(ending).err();
            return Err(reason.unwrap_or(Error::missing(ending, None)));
        };
        if !info.layers.contains(goal.layer()) {
            return Err(Error::missing(ending, Some(goal.layer())));
        }
        let turns = match goal {
            Goal::Zugzwang => &[Color::White],
            _ => ending.sides(),
        };
        for &turn in turns {
            let stored = |side| folder?.catalog().entry(ending)?.stream(goal.layer(), side);
            let stream = stored(turn).or_else(|| stored(!turn));
            let layout = stream.map_or_else(|| Layout::standard(ending), |stream| stream.layout);
            finder.sides.push((turn, layout));
        }
        if matches!(goal, Goal::OnlyMove(_)) && info.layers.contains(Layer::Dtz) {
            finder.values.mind_the_last_ply()?;
        }
        Ok(finder)
    }

    /// How many steps the whole search takes.
    pub fn steps(&self) -> u64 {
        let layouts = self.sides.iter().map(|(_, layout)| layout);
        layouts.map(Layout::block_count).sum()
    }

    /// What one step finds. Steps may be taken in any order, and on any thread.
    pub fn step(&self, mut number: u64) -> Result<Vec<Found>> {
        for (turn, layout) in &self.sides {
            match number.checked_sub(layout.block_count()) {
                Some(later) => number = later,
                None => return self.search_block(*turn, layout, number),
            }
        }
        Ok(Vec::new())
    }

    /// Takes all steps on all cores. `visit` gets the number of steps done and what the last of
    /// them found, in order, and may end the search.
    pub fn run(&self, mut visit: impl FnMut(u64, Vec<Found>) -> ControlFlow<()>) -> Result<()> {
        let (steps, batch) = (self.steps(), 16 * rayon::current_num_threads());
        for first in (0..steps).step_by(batch) {
            let numbers = first..steps.min(first + batch as u64);
            let results: Vec<_> = numbers.into_par_iter().map(|n| self.step(n)).collect();
            for (done, found) in (first + 1..).zip(results) {
                if visit(done, found?).is_break() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn search_block(&self, turn: Color, layout: &Layout, block: u64) -> Result<Vec<Found>> {
        let (values, outer) = (self.values.near(layout), layout.outer_squares(block));
        let mut found = Vec::new();
        for (row, &live) in layout.live_cells(&outer, turn).iter().enumerate() {
            for offset in squares_of(live).map(|column| 64 * row + usize::from(column)) {
                let squares = layout.with_inner(outer, offset);
                let position = Position::try_from(Setup::placing(layout.pieces(), &squares, turn))?;
                if let Some(met) = self.goal.examine(&values, position)? {
                    found.extend(images::once(met, layout, self.goal == Goal::Zugzwang));
                }
            }
        }
        Ok(found)
    }
}
