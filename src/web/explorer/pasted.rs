//! Text from the box under the board.

use serde::Deserialize;

use super::board::MAX_PLIES;
use super::views::Opened;
use crate::study::notation::{read_game, read_moves};
use crate::web::job::Job;
use crate::web::reply::{Refusal, Reply};
use crate::{Move, Position, Tablebase};

const NULL_MOVE: &str = "0000";

#[derive(Deserialize)]
pub struct Question {
    /// The board's position, in which the text may be moves.
    #[serde(default)]
    fen: String,
}

/// A game opens at its first position that the tables cover, or else at its last.
pub fn open(job: &Job, question: Question, text: &str) -> Result<Reply, Refusal> {
    let board = question.fen.parse::<Position>().ok();
    if let Some(moves) = board.and_then(|board| read_moves(&board, text)) {
        let moves = moves.map_err(Refusal::bad_request)?;
        let (fen, moves) = (String::new(), moves.iter().map(Move::to_string).collect());
        return Ok(Reply::json(&Opened { fen, moves }));
    }
    let game = read_game(text)?;
    let later = game.moves.iter().map(|step| &step.fen);
    let fens: Vec<&String> = [&game.start].into_iter().chain(later).collect();
    let endings = job.endings().unwrap_or_default();
    let is_covered = |fen: &&String| {
        let ending = fen.parse::<Position>().map(|it| it.material().ending());
        ending.is_ok_and(|ending| endings.iter().any(|info| info.ending == ending))
    };
    let first = fens.iter().position(is_covered).unwrap_or(game.moves.len());
    let moves = game.moves[first..].iter().take(MAX_PLIES);
    let moves = moves.take_while(|step| step.uci != NULL_MOVE);
    Ok(Reply::json(&Opened {
        fen: fens[first].clone(),
        moves: moves.map(|step| step.uci.clone()).collect(),
    }))
}
