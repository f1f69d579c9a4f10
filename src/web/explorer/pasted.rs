//! Text from the box beside the board, or from a file.

use endbase_core::{Move, Tablebase};
use endbase_study::notation::{
    GameTree, MAX_LINE_PLIES, is_position, read_board, read_game, read_moves, without_title,
};
use serde::{Deserialize, Serialize, Serializer as _};

use super::replay::GameSoFar;
use super::views::StepView;
use crate::inquiry::Inquiry;
use crate::reply::{Refusal, Reply};

const MAX_GAMES: usize = 5000;

#[derive(Deserialize)]
pub struct PastedQuery {
    /// The board's position, in which the text may be moves.
    #[serde(default)]
    fen: String,
}

#[derive(Serialize)]
struct Typed {
    steps: Vec<StepView>,
}

#[derive(Serialize)]
struct OpenedGame {
    #[serde(flatten)]
    tree: GameTree,
    opens_at: usize,
}

fn played(fen: &str, words: impl Iterator<Item = impl AsRef<str>>) -> Result<Typed, Refusal> {
    let mut replay = GameSoFar::new(fen)?;
    let steps = words.map(|word| Ok(replay.play(word.as_ref())?.step()));
    let steps = steps.collect::<Result<_, Refusal>>()?;
    Ok(Typed { steps })
}

/// The moves that `text` makes in `fen`, unless it is a position or a game of its own.
fn typed(fen: &str, text: &str) -> Option<Result<Typed, Refusal>> {
    // Only the full game knows castling. It takes no numbers, which may mean another game.
    let words = text.split_whitespace();
    let is_bare = |word: &str| word.len() < 10 && !word.contains('.');
    let is_plain =
        (1..MAX_LINE_PLIES).contains(&words.clone().count()) && words.clone().all(is_bare);
    if is_plain && let Ok(moves) = played(fen, words) {
        return Some(Ok(moves));
    }
    Some(match read_moves(&read_board(fen).ok()?, text)? {
        Ok(moves) if moves.len() <= MAX_LINE_PLIES => {
            played(fen, moves.iter().map(Move::to_string))
        }
        Ok(_) => Err(Refusal::bad_request("that is too many moves for one line")),
        Err(error) => Err(Refusal::bad_request(error)),
    })
}

/// Moves for the board, or a list of games. Each opens at its first position that the tables
/// cover, or else at its last.
pub fn open(inquiry: &Inquiry, question: PastedQuery, text: &str) -> Result<Reply, Refusal> {
    if let Some(moves) = typed(&question.fen, text) {
        return Ok(Reply::json(&moves?));
    }
    let installed = inquiry.endings().unwrap_or_default();
    let opened = |tree: GameTree| {
        let is_covered = |ending| installed.iter().any(|info| Some(info.ending) == ending);
        let first = tree.endings.iter().copied().position(is_covered);
        let opens_at = first.unwrap_or(tree.endings.len().saturating_sub(1));
        OpenedGame { tree, opens_at }
    };
    if is_position(without_title(text)) {
        return Ok(Reply::json(&[opened(read_game(text)?.into())]));
    }
    let mut games = GameTree::all_in(text).peekable();
    let first = games.next();
    let first = first.ok_or_else(|| Refusal::bad_request("there is no position and no game"))?;
    if first.is_unread() && games.peek().is_none() {
        return Err(Refusal::bad_request(&first.problems[0]));
    }
    // Each tree is dropped once it is written, since it takes far more room than its text.
    let mut body = Vec::new();
    let listed = [first].into_iter().chain(&mut games).take(MAX_GAMES);
    (serde_json::Serializer::new(&mut body).collect_seq(listed.map(opened)))
        .map_err(|_| Refusal::Fault)?;
    if games.next().is_some() {
        let message = format!("a text may have at most {MAX_GAMES} games");
        return Err(Refusal::BadRequest(message));
    }
    Ok(Reply::new("application/json", body))
}
