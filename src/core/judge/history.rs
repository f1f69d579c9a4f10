//! The positions of a game so far, for the rules that look back.

use std::collections::HashMap;
use std::fmt;

use crate::{CLOCK_LIMIT, Color, Move, Position, Role, Setup};

/// Whether a hundred plies without a capture or pawn move draw the game.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum FiftyMoveRule {
    /// As over the board.
    #[default]
    Applies,
    /// As in studies and correspondence chess. A cursed win is then a win.
    Ignored,
}

/// A position and those that led to it.
///
/// ```
/// use endbase::study::{FiftyMoveRule, History};
///
/// let mut history = History::new("6k1/8/8/8/8/8/1Q6/K7 w".parse()?);
/// assert!(history.play("b2g7".parse().unwrap()) && history.play("g8g7".parse().unwrap()));
/// let finish = history.finish(FiftyMoveRule::Applies).unwrap();
/// assert_eq!(finish.to_string(), "Draw by insufficient material.");
/// # Ok::<(), endbase::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct History(Vec<Position>);

/// How a game ended. It serializes as `result`, `reason` and `words`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finish {
    /// `None` for a draw.
    pub winner: Option<Color>,
    /// What ended it.
    pub reason: FinishReason,
}

impl Finish {
    /// The game is given up by `loser`.
    pub fn resignation(loser: Color) -> Self {
        Self {
            winner: Some(!loser),
            reason: FinishReason::Resignation,
        }
    }
}

/// `1-0`, `0-1` or `1/2-1/2`.
pub fn result_tag(winner: Option<Color>) -> &'static str {
    winner.map_or("1/2-1/2", |winner| ["1-0", "0-1"][winner as usize])
}

/// What can end a game.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FinishReason {
    /// The side to move is in check and has no move.
    Checkmate,
    /// The side to move is not in check and has no move.
    Stalemate,
    /// Neither side could ever mate.
    InsufficientMaterial,
    /// The position stands for the third time.
    Repetition,
    /// A hundred plies have passed without a capture or pawn move.
    FiftyMoves,
    /// The player gave up.
    Resignation,
}

/// What must be equal for two positions to count as a repetition.
pub fn identity(position: &Position) -> Position {
    position.without_counters()
}

/// Whether `color` has anything to mate with, given the worst defence.
pub fn has_mating_material(position: &Position, color: Color) -> bool {
    const LIGHT: u64 = 0x55aa_55aa_55aa_55aa;
    let Setup {
        by_color, by_role, ..
    } = position.setup();
    let pieces = position.occupied() & !by_role[Role::King as usize];
    let only = |role: Role| pieces == by_role[role as usize];
    let lone_knight = only(Role::Knight) && pieces.is_power_of_two();
    let like_bishops = only(Role::Bishop) && (pieces & LIGHT == 0 || pieces & !LIGHT == 0);
    pieces & by_color[color as usize] != 0 && !lone_knight && !like_bishops
}

impl History {
    /// A game with no moves yet.
    pub fn new(start: Position) -> Self {
        Self(vec![start])
    }

    /// Where the game began.
    pub fn start(&self) -> &Position {
        &self.0[0]
    }

    /// Where the game stands.
    pub fn current(&self) -> &Position {
        &self.0[self.0.len() - 1]
    }

    /// How many plies have been played.
    pub fn plies(&self) -> usize {
        self.0.len() - 1
    }

    /// Makes `mv` if it is legal, and says whether it was.
    #[must_use]
    pub fn play(&mut self, mv: Move) -> bool {
        let after = self.current().play(mv);
        self.0.extend(after);
        after.is_some()
    }

    /// Goes on to `position`, which the caller knows to follow, as after a null move.
    pub fn push(&mut self, position: Position) {
        self.0.push(position);
    }

    /// Goes back to the position after `plies` plies.
    pub fn rewind(&mut self, plies: usize) {
        self.0.truncate(plies + 1);
    }

    /// The positions since the last capture or pawn move, latest first.
    fn reversible(&self) -> impl Iterator<Item = &Position> {
        let plies = self.current().clock() as usize;
        self.0.iter().rev().take(plies.saturating_add(1))
    }

    /// How often `position` has stood since the last capture or pawn move.
    pub fn occurrences(&self, position: &Position) -> usize {
        let same = |earlier: &&Position| identity(earlier) == identity(position);
        self.reversible().filter(same).count()
    }

    /// The game from its last capture or pawn move, which is all that the rules look back on.
    pub fn since_zeroing(&self) -> Self {
        Self(self.0[self.0.len() - self.reversible().count()..].to_vec())
    }

    /// The positions that draw the game if they arise once more.
    pub(super) fn repeated(&self) -> impl Iterator<Item = Position> {
        let mut counts = HashMap::new();
        self.reversible().copied().filter(move |position| {
            let count = counts.entry(identity(position)).or_insert(0);
            *count += 1;
            *count == 2
        })
    }

    /// How the game has ended, if it has. A draw that a player could claim counts as claimed.
    pub fn finish(&self, rule: FiftyMoveRule) -> Option<Finish> {
        let position = self.current();
        let can_mate = |color| has_mating_material(position, color);
        let is_late = rule == FiftyMoveRule::Applies && position.clock() >= CLOCK_LIMIT;
        let reasons = [
            (position.is_checkmate(), FinishReason::Checkmate),
            (position.is_stalemate(), FinishReason::Stalemate),
            (
                !Color::ALL.into_iter().any(can_mate),
                FinishReason::InsufficientMaterial,
            ),
            (self.occurrences(position) >= 3, FinishReason::Repetition),
            (is_late, FinishReason::FiftyMoves),
        ];
        Some(Finish {
            winner: position.is_checkmate().then(|| !position.turn()),
            reason: reasons.into_iter().find(|&(holds, _)| holds)?.1,
        })
    }
}

impl fmt::Display for FinishReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Checkmate => "checkmate",
            Self::Stalemate => "stalemate",
            Self::InsufficientMaterial => "insufficient material",
            Self::Repetition => "threefold repetition",
            Self::FiftyMoves => "the fifty-move rule",
            Self::Resignation => "resignation",
        })
    }
}

impl fmt::Display for Finish {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.winner {
            Some(winner) => write!(f, "{winner:?} wins by {}.", self.reason),
            None => write!(f, "Draw by {}.", self.reason),
        }
    }
}
