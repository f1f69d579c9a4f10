//! Questions about the position on the board, and the game that led to it.

use serde::{Deserialize, Serialize};

use super::views::{Problem, Step, Verdict};
use crate::study::notation::{Pgn, read_move, result_tag};
use crate::study::{FiftyMoveRule, Game, History, MoveReport, Study, verdict};
use crate::web::job::Job;
use crate::web::reply::{Refusal, Reply, is_uncovered};
use crate::{Color, Layers, Material, Move, Piece, Position, Square};

/// The longest known line has about half as many.
pub const MAX_PLIES: usize = 2400;

#[derive(Deserialize)]
pub struct Question {
    fen: String,
    /// In UCI, with spaces between them.
    #[serde(default)]
    moves: String,
    /// How many of the moves count. The rest are only named.
    ply: Option<usize>,
    /// Whether the fifty-move rule applies.
    rule: Option<bool>,
    square: Option<String>,
    player: Option<char>,
}

impl Question {
    fn study<'a>(&self, tables: &'a Job) -> Study<'a> {
        Study::new(tables).with_rule(match self.rule {
            Some(false) => FiftyMoveRule::Ignored,
            _ => FiftyMoveRule::Applies,
        })
    }

    /// The game up to `ply`, and every move with the position before it.
    fn game(&self) -> Result<(History, Vec<(Position, Move)>), Refusal> {
        let mut position: Position = self.fen.parse()?;
        let (mut history, mut played) = (History::new(position), Vec::new());
        for text in self.moves.split_whitespace() {
            if played.len() == MAX_PLIES {
                let message = format!("a game may have at most {MAX_PLIES} plies");
                return Err(Refusal::BadRequest(message));
            }
            // Reading UCI alone is much quicker, and the page writes nothing else.
            let uci = text.parse().ok().filter(|&mv| position.play(mv).is_some());
            let mv = uci.map_or_else(|| read_move(&position, text), Ok);
            let mv = mv.map_err(Refusal::bad_request)?;
            if self.ply.is_none_or(|ply| played.len() < ply) {
                let _is_legal = history.play(mv);
            }
            played.push((position, mv));
            position = position.play(mv).unwrap_or(position);
        }
        Ok((history, played))
    }
}

#[derive(Serialize)]
struct LegalMove {
    #[serde(flatten)]
    step: Step,
    verdict: Option<Verdict>,
}

#[derive(Serialize)]
struct PositionView {
    fen: Position,
    ending: Material,
    check: Option<String>,
    finish: Option<String>,
    is_zugzwang: bool,
    trail: Vec<Step>,
    verdict: Option<Verdict>,
    moves: Vec<LegalMove>,
    problem: Option<Problem>,
}

/// Whatever the tables lack, the reply has the legal moves.
pub fn position(job: &Job, question: Question) -> Result<Reply, Refusal> {
    let (study, (history, played)) = (question.study(job), question.game()?);
    let fen = *history.current();
    let value = study.probe(&fen, Layers::ALL);
    let ranking = (value.clone()).and_then(|_| study.moves(&fen, Layers::ALL));
    let legal = |mv, verdict| LegalMove {
        step: Step::new(&fen, mv, false),
        verdict,
    };
    let moves = match &ranking {
        Ok(ranking) => Vec::from_iter(ranking.iter().map(|ranked| {
            let words = MoveReport::new(&fen, ranked).words();
            legal(ranked.mv, Some(Verdict::new(words, &ranked.value, false)))
        })),
        Err(_) => Vec::from_iter(fen.successors().iter().map(|&(mv, _)| legal(mv, None))),
    };
    let is_zugzwang = (value.clone()).and_then(|_| study.is_zugzwang(&fen));
    let errors = [ranking.as_ref().err(), is_zugzwang.as_ref().err()];
    let lasts = errors.into_iter().flatten().all(is_uncovered);
    let king = fen.pieces().find(|&(it, _)| it == Piece::king(fen.turn()));
    let named = |(before, mv): &(Position, Move)| Step::new(before, *mv, false);
    let view = PositionView {
        fen,
        ending: fen.material().ending(),
        check: king.filter(|_| fen.is_check()).map(|it| it.1.to_string()),
        finish: history.finish(study.rule()).map(|it| it.to_string()),
        is_zugzwang: is_zugzwang == Ok(true),
        trail: played.iter().map(named).collect(),
        verdict: (value.ok()).map(|value| Verdict::new(verdict(&fen, &value), &value, false)),
        moves,
        problem: (ranking.err()).map(|error| Problem::new(&error.into(), &job.advice)),
    };
    Ok(Reply::json(&view).lasting(lasts))
}

#[derive(Serialize)]
struct LineView {
    steps: Vec<Step>,
    note: Option<String>,
}

pub fn line(job: &Job, question: Question) -> Result<Reply, Refusal> {
    let line = question
        .study(job)
        .safe_line(question.game()?.0.current())?;
    let steps = line.steps.iter();
    Ok(Reply::json(&LineView {
        steps: Vec::from_iter(steps.map(|it| Step::new(&it.before, it.mv, it.only))),
        note: line.note,
    }))
}

#[derive(Serialize)]
struct MapSquare {
    square: String,
    fen: Position,
    /// For the side that owns the piece.
    verdict: Verdict,
}

pub fn map(job: &Job, question: Question) -> Result<Reply, Refusal> {
    let position = *question.game()?.0.current();
    let from = (question.square.as_ref()).and_then(|name| name.parse::<Square>().ok());
    let picked = from.and_then(|from| Some((from, position.piece_on(from)?)));
    let (from, piece) = picked.ok_or_else(|| Refusal::bad_request("no piece is on that square"))?;
    let squares = question.study(job).piece_map(&position, from)?.into_iter();
    let views = squares.map(|it| {
        let words = verdict(&it.position, &it.value);
        MapSquare {
            square: it.square.to_string(),
            fen: it.position,
            verdict: Verdict::new(words, &it.value, piece.color != position.turn()),
        }
    });
    Ok(Reply::json(&Vec::from_iter(views)))
}

/// The defence's reply, or a hint.
pub fn best(job: &Job, question: Question) -> Result<Reply, Refusal> {
    let (history, _) = question.game()?;
    let choice = question.study(job).best_move(&history)?;
    let step = choice.map(|choice| Step::new(history.current(), choice.mv, false));
    Ok(Reply::json(&step))
}

#[derive(Serialize)]
struct MistakeView {
    changes_result: bool,
    words: String,
}

/// What the last move cost.
pub fn judgement(job: &Job, question: Question) -> Result<Reply, Refusal> {
    let (before, mv) =
        (question.game()?.1.pop()).ok_or(Refusal::bad_request("no move is given"))?;
    let mistake = question.study(job).judge(&before, mv)?;
    Ok(Reply::json(&mistake.map(|mistake| MistakeView {
        changes_result: mistake.changes_result(),
        words: mistake.to_string(),
    })))
}

/// A player's game with its mistakes marked, or else the moves so far and then the best line.
pub fn pgn(job: &Job, question: Question) -> Result<Reply, Refusal> {
    let (study, (history, played)) = (question.study(job), question.game()?);
    let pgn = match question.player.and_then(|side| Color::try_from(side).ok()) {
        Some(player) => {
            let mut game = Game::new(study, *history.start(), player);
            played.iter().try_for_each(|&(_, mv)| game.replay(mv))?;
            game.pgn()
        }
        None if played.is_empty() => study.safe_line(history.start())?.pgn(),
        None => continued(study, &history, &played)?,
    };
    Ok(Reply::new("application/x-chess-pgn", pgn.to_string()))
}

fn continued(study: Study, history: &History, played: &[(Position, Move)]) -> crate::Result<Pgn> {
    let mut pgn = Pgn::new(*history.start());
    pgn.players = ["?"; 2];
    for (before, mv) in played {
        pgn.push_move(before, *mv, "");
    }
    if let Some(finish) = history.finish(study.rule()) {
        pgn.result = result_tag(finish.winner);
        return Ok(pgn);
    }
    let line = match study.safe_line(history.current()) {
        Err(error) if is_uncovered(&error) => return Ok(pgn),
        line => line?,
    };
    pgn.push_comment(&format!("{}. Best play from here:", line.verdict()));
    for step in &line.steps {
        pgn.push_move(&step.before, step.mv, if step.only { " $1" } else { "" });
    }
    pgn.result = result_tag(line.winner);
    Ok(pgn)
}
