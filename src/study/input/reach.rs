//! The endings that a file of games or positions reaches.

use std::collections::BTreeSet;
use std::io::{self, Read};

use endbase_core::{Material, Position};

use super::{PositionList, text};
use crate::notation::full_game::table_position;
use crate::notation::{Letters, looks_like_position};
use crate::pgn;

/// How much of a file's start tells a list of positions from games.
const START_BYTES: u64 = 4096;

/// Whether a board comes before any tag or comment of PGN.
fn is_list(start: &str) -> bool {
    let mut lines = start
        .split(['\r', '\n'])
        .take_while(|line| !line.trim_start().starts_with('['));
    lines.any(|line| looks_like_position(line.split('{').next().unwrap_or_default()))
}

/// The endings in a file, and what could not be read of it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reach {
    /// Those of three to seven pieces.
    pub endings: BTreeSet<Material>,
    /// How many games, variations or positions could not be read.
    pub unread: u64,
    /// The line and the cause of the first of those.
    pub first_problem: Option<String>,
}

impl Reach {
    /// Reads a PGN with its variations, or a [`PositionList`]. Either may be packed.
    pub fn of(input: impl Read) -> io::Result<Self> {
        let (mut input, mut start, mut reach) = (text(input)?, Vec::new(), Self::default());
        input.by_ref().take(START_BYTES).read_to_end(&mut start)?;
        let is_list = is_list(&String::from_utf8_lossy(&start));
        let input = start.chain(input);
        match is_list {
            true => reach.read_list(input)?,
            false => reach.read_games(input)?,
        }
        reach.endings.remove(&Material::KINGS);
        Ok(reach)
    }

    fn read_list(&mut self, input: impl Read) -> io::Result<()> {
        for entry in PositionList::new(input) {
            let entry = entry?;
            match entry.position {
                Ok(position) => self.add(position),
                Err(error) if error.kind() == endbase_core::ErrorKind::TooManyPieces => {}
                Err(error) => self.fail(entry.line, error),
            }
        }
        Ok(())
    }

    fn read_games(&mut self, input: impl Read) -> io::Result<()> {
        let mut games = pgn::Games::new(input);
        while let Some(game) = games.read()? {
            match pgn::replay(&game, Letters::default(), |_, _| {}) {
                Ok(replayed) => {
                    let positions = replayed.moves.iter().map(|it| it.position);
                    (positions.chain(table_position(&replayed.end))).for_each(|it| self.add(it));
                    (replayed.bad_variations.iter()).for_each(|it| self.fail(it.line, it));
                }
                Err(problem) => self.fail(problem.line, problem),
            }
        }
        Ok(())
    }

    fn add(&mut self, position: Position) {
        if position.piece_count() <= endbase_core::index::MAX_PIECES {
            self.endings.insert(position.material().ending());
        }
    }

    fn fail(&mut self, line: u64, cause: impl std::fmt::Display) {
        self.unread += 1;
        (self.first_problem).get_or_insert_with(|| format!("line {line}: {cause}"));
    }
}
