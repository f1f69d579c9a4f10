//! The tables of a command that solves by itself what they lack.

#[cfg(feature = "generate")]
use endbase_generate::reach::OnDemand;

use endbase_client::Tables;
use endbase_core::probe::MAX_GENERATED_PIECES;
use endbase_core::{Error, ErrorKind, Layer, Layers, Position, Result, Tablebase};
use endbase_study::Assessment;

use super::Source;
#[cfg(feature = "generate")]
use super::solving::SolvingFlags;

// A doc comment here would replace the help of the command that takes the flags.
#[derive(clap::Args, Clone)]
pub struct AnswerSource {
    #[command(flatten)]
    pub source: Source,
    #[cfg(feature = "generate")]
    #[command(flatten)]
    pub solving: SolvingFlags,
}

pub struct Answers<'a> {
    flags: &'a AnswerSource,
    installed: Tables,
    #[cfg(feature = "generate")]
    on_demand: Option<OnDemand>,
}

impl AnswerSource {
    pub fn open(&self) -> Result<Answers<'_>> {
        let installed = self.source.open_with(&Tables::options())?;
        Ok(Answers {
            flags: self,
            #[cfg(feature = "generate")]
            on_demand: self.solving.cache.open(&installed, self.solving.auto_solve),
            installed,
        })
    }
}

impl Answers<'_> {
    pub fn tables(&self) -> &dyn Tablebase {
        #[cfg(feature = "generate")]
        if let Some(on_demand) = &self.on_demand {
            return on_demand;
        }
        &self.installed
    }

    /// The command that solves `position` with its estimate, or why that does not fit.
    #[cfg(feature = "generate")]
    pub fn solve_command(
        &self,
        position: &Position,
        layers: Layers,
    ) -> Option<Result<String, String>> {
        let (tables, flags) = (self.on_demand.as_ref()?, self.flags);
        let next = tables.on_credit(|| tables.next_goal(position, layers))?;
        let command = (flags.solving.cache).solve_command(&flags.source, position, layers);
        let suggest = |(_, cost): (_, endbase_generate::reach::Cost)| {
            let cost = crate::terminal::cost::in_words(cost.seconds, cost.disk);
            format!("`{command}` ({cost})")
        };
        let next = next.map_err(|error| error.to_string()).transpose()?;
        Some(next.map(suggest))
    }

    #[cfg(not(feature = "generate"))]
    pub fn solve_command(&self, _: &Position, _: Layers) -> Option<Result<String, String>> {
        None
    }

    /// Adds to `error` the ways to get an answer for `position`, if no table has one.
    pub fn with_cure(&self, error: Error, position: &Position, layers: Layers) -> Error {
        let error = self.flags.source.with_cure(error);
        let solving = error
            .is_absence()
            .then(|| self.solve_command(position, layers));
        let advice = match (solving.flatten(), error.advice()) {
            (Some(Ok(solve)), Some(make)) => format!("{make}, or solve this position with {solve}"),
            (Some(Ok(solve)), None) if error.kind() == ErrorKind::CastlingRights => {
                return uncovered_castling(format!("solve this position with {solve}"));
            }
            (Some(Ok(solve)), None) => format!("solve this position with {solve}"),
            (Some(Err(why)), _) if error.kind() == ErrorKind::CastlingRights => {
                return uncovered_castling(format!("this position cannot be solved, since {why}"));
            }
            _ => return error,
        };
        error.with_advice(advice)
    }

    /// A sentence on how to get the length of the mate, if `layers` ask for one and there is none.
    pub fn mate_hint(&self, assessment: &Assessment, layers: Layers) -> Option<String> {
        let position = &assessment.position;
        let solve = || self.solve_command(position, layers)?.ok();
        if assessment.lacks_dtm50() {
            let solve = solve()?;
            return Some(format!(
                "For the mate under the fifty-move rule, run {solve}."
            ));
        } else if !assessment.lacks_dtm() || !layers.contains(Layer::Dtm) {
            return None;
        }
        let add = crate::terminal::dtm_hint(position, self.flags.source.folder());
        // A smaller ending is soon made, and a probe should not wait for a second estimate.
        let is_large = position.piece_count() >= MAX_GENERATED_PIECES;
        match (
            add.clone(),
            (add.is_none() || is_large).then(solve).flatten(),
        ) {
            (Some(add), Some(solve)) => {
                Some(format!("{add} For this position alone, run {solve}."))
            }
            (None, Some(solve)) => Some(format!("For the distance to mate, run {solve}.")),
            (add, None) => add,
        }
    }
}

fn uncovered_castling(advice: String) -> Error {
    let error = Error::new(ErrorKind::CastlingRights, "tables do not cover castling");
    error.with_advice(format!(
        "{advice}. If the rights are gone, write - for them"
    ))
}
