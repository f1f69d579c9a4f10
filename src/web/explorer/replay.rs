//! A line of moves as the page names it, which may begin long before the tables do.

use endbase_core::chess::fen::{Fields, uncovered};
use endbase_core::{ErrorKind, Move, Result};
use endbase_study::notation::full_game::{read_full_fen, solvable_position, table_move};
use endbase_study::notation::{Letters, MAX_LINE_PLIES, full_game, read_board};
use endbase_study::{FiftyMoveRule, History, Study};
use serde::Deserialize;
use shakmaty::uci::UciMove;
use shakmaty::{Chess, Position as _};

use super::views::StepView;
use crate::inquiry::Inquiry;
use crate::reply::Refusal;

#[derive(Deserialize)]
pub struct ReplayQuery {
    fen: String,
    /// In UCI, with spaces between them.
    #[serde(default)]
    moves: String,
    /// Whether the fifty-move rule applies.
    rule: Option<bool>,
    /// Where the piece of a map stands.
    pub square: Option<String>,
    /// How many of the moves need no review.
    #[serde(default)]
    pub from: usize,
    /// Whether a review also says how good the best moves were.
    #[serde(default)]
    pub merits: bool,
}

impl ReplayQuery {
    pub fn study<'a>(&self, tables: &'a Inquiry) -> Study<'a> {
        Study::new(tables).with_rule(match self.rule {
            Some(false) => FiftyMoveRule::Ignored,
            _ => FiftyMoveRule::Applies,
        })
    }

    pub fn start(&self) -> Result<GameSoFar> {
        GameSoFar::new(&self.fen)
    }

    pub fn moves(&self) -> Result<impl Iterator<Item = &str>, Refusal> {
        if self.moves.split_whitespace().count() > MAX_LINE_PLIES {
            let message = format!("a line may have at most {MAX_LINE_PLIES} plies");
            return Err(Refusal::BadRequest(message));
        }
        Ok(self.moves.split_whitespace())
    }

    /// The game after all its moves.
    pub fn end(&self) -> Result<GameSoFar, Refusal> {
        let mut replay = self.start()?;
        for word in self.moves()? {
            replay.play(word)?;
        }
        Ok(replay)
    }
}

pub struct GameSoFar {
    pub game: Chess,
    /// The part of the game that a table could hold, or that could be solved.
    history: Option<History>,
}

/// A move, or a pass, with the position before it.
pub struct PlayedMove(Chess, Option<shakmaty::Move>);

impl PlayedMove {
    pub fn for_tables(&self) -> Option<Move> {
        self.1.map(table_move)
    }

    pub fn step(&self) -> StepView {
        StepView::in_full_game(&self.0, self.1)
    }
}

impl GameSoFar {
    pub fn new(fen: &str) -> Result<Self> {
        // This reader has the better words for what is wrong with a position.
        let may_castle = match read_board(fen) {
            Err(error) if error.kind() != ErrorKind::CastlingRights => return Err(error),
            read => read.is_err(),
        };
        let fen = Fields::read(fen)?.fen();
        let mut game = read_full_fen(&fen, false)?;
        // Rights that fit only Chess960 keep the tables out too.
        if may_castle && !game.castles().any() {
            game = read_full_fen(&fen, true)?;
        }
        let history = solvable_position(&game).map(History::new);
        Ok(Self { game, history })
    }

    /// It fails for too many pieces, and for castling as in Chess960.
    pub fn history(&self) -> Result<&History> {
        let pieces = self.game.board().occupied().count();
        self.history.as_ref().ok_or_else(|| uncovered(pieces))
    }

    pub fn play(&mut self, word: &str) -> Result<PlayedMove, Refusal> {
        // Reading UCI alone is much quicker, and the page writes nothing else.
        let uci = word.parse::<UciMove>().ok();
        let (mv, after) = match uci.and_then(|uci| uci.to_move(&self.game).ok()) {
            Some(mv) => {
                let mut after = self.game.clone();
                after.play_unchecked(mv);
                (Some(mv), after)
            }
            None => full_game::play(&self.game, word, Letters::default())
                .map_err(Refusal::bad_request)?,
        };
        let goes_on = self.history.as_mut().zip(mv);
        if !goes_on.is_some_and(|(history, mv)| history.play(table_move(mv))) {
            self.history = solvable_position(&after).map(History::new);
        }
        Ok(PlayedMove(std::mem::replace(&mut self.game, after), mv))
    }
}
