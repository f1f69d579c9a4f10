//! The positions of a game so far, for the rules that look back.

use endbase::{CLOCK_LIMIT, Color, Position, Role, Setup};

/// Never empty.
#[derive(Clone)]
pub struct History(Vec<Position>);

/// How a game ended.
#[derive(Clone, Copy)]
pub struct Finish {
    pub winner: Option<Color>,
    pub reason: &'static str,
}

/// What must be equal for two positions to count as a repetition.
pub fn identity(position: &Position) -> Setup {
    Setup {
        clock: 0,
        move_number: 1,
        ..*position.setup()
    }
}

impl History {
    pub fn new(start: Position) -> Self {
        Self(vec![start])
    }

    pub fn positions(&self) -> &[Position] {
        &self.0
    }

    pub fn current(&self) -> &Position {
        &self.0[self.0.len() - 1]
    }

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

    pub fn occurrences(&self, position: &Position) -> usize {
        let same = |earlier: &&Position| identity(earlier) == identity(position);
        self.reversible().filter(same).count()
    }

    /// The positions that draw the game if they arise once more.
    pub fn repeated(&self) -> impl Iterator<Item = &Position> {
        self.reversible()
            .filter(|position| self.occurrences(position) >= 2)
    }

    /// A draw that a player could claim counts as claimed.
    pub fn finish(&self) -> Option<Finish> {
        let position = self.current();
        let has = |role: Role| position.setup().by_role[role as usize] != 0;
        let can_mate = position.piece_count() > 3
            || [Role::Pawn, Role::Rook, Role::Queen].into_iter().any(has);
        let reason = [
            (position.is_checkmate(), "checkmate"),
            (position.is_stalemate(), "stalemate"),
            (!can_mate, "insufficient material"),
            (self.occurrences(position) >= 3, "threefold repetition"),
            (position.clock() >= CLOCK_LIMIT, "the fifty-move rule"),
        ];
        Some(Finish {
            winner: position.is_checkmate().then(|| !position.turn()),
            reason: reason.into_iter().find(|&(holds, _)| holds)?.1,
        })
    }
}

impl std::fmt::Display for Finish {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.winner {
            Some(winner) => write!(f, "{winner:?} wins by {}.", self.reason),
            None => write!(f, "Draw by {}.", self.reason),
        }
    }
}
