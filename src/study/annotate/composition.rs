//! Checking the main line of an endgame study.

use endbase_core::{Color, Error, Layers, Position, Result};

use super::Tally;
use crate::pgn::{Problem, Replayed, TableMove};
use crate::words::list;
use crate::{History, MoveReport, Study};

pub(super) struct Composition<'a> {
    study: Study<'a>,
    /// The positions of the main line that tables could cover.
    line: Vec<Position>,
    stated: Option<Option<Color>>,
    /// The side that is to win or draw, once the tables have had their say.
    solver: Option<Color>,
    /// The plies of the main line before `line`.
    plies_before: usize,
    ply: usize,
}

impl<'a> Composition<'a> {
    pub fn new(study: Study<'a>, game: &Replayed) -> Self {
        let moves = || game.moves.iter().filter(|played| played.is_in_main_line);
        let end = moves()
            .next_back()
            .and_then(|last| last.position.play(last.mv));
        Self {
            study,
            line: moves().map(|played| played.position).chain(end).collect(),
            stated: game.winner,
            solver: None,
            plies_before: game.main_line_plies - moves().count(),
            ply: 0,
        }
    }

    /// What there is to say about `played`, the next move of the main line. It `is_sound` if it
    /// keeps the result.
    pub fn next_remark(
        &mut self,
        played: &TableMove,
        is_sound: bool,
        tally: &mut Tally,
    ) -> Result<Option<String>> {
        let (ply, position) = (self.ply, &played.position);
        self.ply += 1;
        let value = self.study.probe(position, Layers::WDL)?;
        let result = value.wdl.signum();
        let mover = position.turn();
        let winner = (result != 0).then_some(if result > 0 { mover } else { !mover });
        let stated = *self.stated.get_or_insert(winner);
        let is_first = self.solver.is_none();
        let solver = *self.solver.get_or_insert(stated.unwrap_or(Color::White));
        if is_first && winner != stated {
            tally.unsound += 1;
            let truth = (self.study.assess(&History::new(*position), Layers::ALL)?).words();
            return Ok(Some(format!(
                "The study is unsound. Before this move: {truth}."
            )));
        } else if mover != solver || winner != stated || !is_sound {
            return Ok(None);
        }
        let others = self.study.alternatives(&self.line, ply)?;
        let (name, count) = match self.plies_before + ply < 2 {
            true => ("Cook", &mut tally.cooks),
            false => ("Dual", &mut tally.duals),
        };
        *count += others.duals.len() as u64;
        tally.time_wasters += others.time_wasters.len() as u64;
        let aim = if result > 0 { "also win" } else { "also draw" };
        let dual = sentence(&others.duals, aim).map(|words| format!("{name}: {words}."));
        let waste = sentence(&others.time_wasters, "only waste").map(|words| words + " time.");
        Ok(dual
            .into_iter()
            .chain(waste)
            .reduce(|one, two| format!("{one} {two}")))
    }
}

/// Says why, if `game` is a study that was not checked from its first move to its last.
pub(super) fn unchecked(game: &Replayed, failure: Option<Error>) -> Option<Problem> {
    let why = (game.uncovered.clone())
        .or(failure.map(|error| error.to_string()))
        .or((game.main_line_plies == 0).then(|| "it has no moves".to_owned()))?;
    let names: String = game.names.iter().map(|name| format!(" {name}")).collect();
    Some(Problem {
        line: game.first_line?,
        message: format!("the study{names} is unchecked: {why}"),
        language: None,
        is_in_variation: false,
    })
}

/// Such as `Kc3 also wins` or `Kb5 and Kc5 only waste`.
fn sentence(moves: &[MoveReport], verb: &str) -> Option<String> {
    let names = list(moves.iter().map(|report| report.san.clone()));
    let ending = if moves.len() == 1 { "s" } else { "" };
    (!moves.is_empty()).then(|| format!("{names} {verb}{ending}"))
}
