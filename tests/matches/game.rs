//! One game. shakmaty keeps its rules, and a folder of tables on a sound disk knows its value.

use endbase::{Folder, Layers, Position, Tablebase, Wdl};
use shakmaty::fen::Fen;
use shakmaty::uci::UciMove;
use shakmaty::zobrist::Zobrist64;
use shakmaty::{CastlingMode, Chess, EnPassantMode, Position as _};

/// A game that the tables have called drawn for this many plies in a row is over.
const DRAWN_PLIES: usize = 12;

pub struct Game<'a> {
    referee: &'a Folder,
    start: Position,
    position: Position,
    board: Chess,
    moves: Vec<String>,
    /// Since the last capture or pawn move.
    earlier: Vec<Zobrist64>,
    drawn_plies: usize,
}

impl<'a> Game<'a> {
    pub fn new(start: Position, referee: &'a Folder) -> Self {
        let fen: Fen = start.to_string().parse().unwrap();
        Self {
            referee,
            start,
            position: start,
            board: fen.into_position(CastlingMode::Standard).unwrap(),
            moves: Vec::new(),
            earlier: Vec::new(),
            drawn_plies: 0,
        }
    }

    /// What follows `position fen`.
    pub fn command(&self) -> String {
        format!("{} moves {}", self.start, self.moves.join(" "))
    }

    pub fn plies(&self) -> usize {
        self.moves.len()
    }

    /// 0 if White is to move, and 1 if Black is.
    pub fn turn(&self) -> usize {
        usize::from(self.board.turn().is_black())
    }

    /// The value for the side to move, if the tables have it and those of all its moves.
    pub fn value(&self) -> Option<Wdl> {
        self.referee.moves(&self.position, Layers::WDL).ok()?;
        self.referee
            .probe(&self.position, Layers::DTZ)
            .ok()?
            .category
    }

    fn key(&self) -> Zobrist64 {
        self.board.zobrist_hash(EnPassantMode::Legal)
    }

    /// Whether a position has stood twice, so that the tables' value may no longer hold.
    pub fn has_repeated(&self) -> bool {
        let mut keys = self.earlier.iter().enumerate();
        keys.any(|(at, key)| *key == self.key() || self.earlier[..at].contains(key))
    }

    pub fn play(&mut self, mv: &str) {
        let legal = mv.parse::<UciMove>().unwrap().to_move(&self.board);
        self.earlier.push(self.key());
        self.board
            .play_unchecked(legal.unwrap_or_else(|_| panic!("{mv} after {}", self.command())));
        if self.board.halfmoves() == 0 {
            self.earlier.clear();
        }
        self.position = self.position.play(mv.parse().unwrap()).unwrap();
        self.moves.push(mv.into());
        let is_drawn = self.referee.probe_wdl(&self.position) == Ok(Wdl::Draw);
        self.drawn_plies = if is_drawn { self.drawn_plies + 1 } else { 0 };
    }

    pub fn is_over(&self) -> bool {
        let occurrences = 1 + self
            .earlier
            .iter()
            .filter(|&&key| key == self.key())
            .count();
        self.board.is_game_over()
            || self.board.halfmoves() >= 100
            || occurrences >= 3
            || self.drawn_plies >= DRAWN_PLIES
    }

    pub fn winner(&self) -> Option<usize> {
        self.board.is_checkmate().then(|| 1 - self.turn())
    }
}
