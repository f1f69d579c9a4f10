//! An exercise as a game of PGN, which is one chapter of a Lichess study.
//!
//! Lichess starts a chapter at each blank line before a tag, and names it by `ChapterName`. It
//! would print a result under the last move, so there is none.

use endbase_core::{Color, Layers, Move, Position, Result, Wdl};

use super::turning::TurningPoint;
use super::{Exercise, Task};
use crate::Study;
use crate::notation::{move_number, san, wrapped};

const COLUMNS: usize = 79;
const TRAPS_SHOWN: usize = 3;

fn numbered(position: &Position, mv: Move) -> String {
    format!("{} {}", move_number(position), san(position, mv))
}

/// Straight after White's move, Black's has no number.
fn running_on(position: &Position, mv: Move) -> String {
    match position.turn() {
        Color::White => numbered(position, mv),
        Color::Black => san(position, mv),
    }
}

/// Such as `{White wins.}`.
fn result_comment(study: Study, position: &Position) -> Result<String> {
    let value = study.probe(position, Layers::DTZ)?;
    Ok(match value.category.unwrap_or(value.wdl) {
        Wdl::Win => format!("{{{:?} wins.}}", position.turn()),
        Wdl::Loss => format!("{{{:?} wins.}}", !position.turn()),
        _ => "{It is a draw.}".to_owned(),
    })
}

/// The most tempting wrong moves as variations, each with its refutation.
fn traps(study: Study, point: &TurningPoint) -> Result<String> {
    let mut text = String::new();
    let shown = point.traps.iter().take(TRAPS_SHOWN);
    for (trap, after) in shown.filter_map(|&mv| Some((mv, point.position.play(mv)?))) {
        let replies = study.moves(&after, Layers::ALL)?;
        let reply = replies.first().map(|best| running_on(&after, best.mv));
        let (trap, result) = (
            numbered(&point.position, trap),
            result_comment(study, &after)?,
        );
        text += &format!(" ({trap} $2 {} {result})", reply.unwrap_or_default());
    }
    Ok(text)
}

impl Exercise {
    /// With its solution, as the exercise of this `number` in a set.
    pub fn pgn(&self, study: Study, number: usize) -> Result<String> {
        let mut position = self.position;
        let mut moves = format!("{{{}.}}", self.prompt());
        for (ply, mv) in self.solution(study)?.into_iter().enumerate() {
            let follows_note = ply == 0 || moves.ends_with(')');
            moves.push(' ');
            moves += &match follows_note {
                true => numbered(&position, mv),
                false => running_on(&position, mv),
            };
            let point = self.points.get(ply / 2).filter(|_| ply % 2 == 0);
            position = position.play(mv).unwrap_or(position);
            if let Some(point) = point {
                moves += " $1";
                if ply / 2 + 1 == self.points.len() {
                    moves += &format!(" {}", result_comment(study, &position)?);
                }
                moves += &traps(study, point)?;
            }
        }
        let (ending, level) = (self.position.material().ending(), self.level.name());
        let aim = if self.task == Task::Win {
            "Win"
        } else {
            "Draw"
        };
        let tags = [
            ("Event", &*format!("{ending} exercises")),
            ("Site", "?"),
            ("Date", "????.??.??"),
            ("Round", &number.to_string()),
            ("White", "?"),
            ("Black", "?"),
            ("Result", "*"),
            (
                "ChapterName",
                &format!("{number}. {aim} {ending} ({level})"),
            ),
            (
                "Orientation",
                ["white", "black"][self.position.turn() as usize],
            ),
            ("FEN", &self.position.to_string()),
            ("SetUp", "1"),
        ]
        .map(|(name, value)| format!("[{name} \"{value}\"]\n"));
        let movetext = wrapped(moves.split(' ').chain(["*"]), COLUMNS);
        Ok(format!("{}\n{movetext}\n\n", tags.concat()))
    }
}
