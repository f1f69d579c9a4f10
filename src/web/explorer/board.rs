//! Questions about the position on the board, in the game that led to it.

use endbase_core::{CLOCK_LIMIT, Error, Layers, Material, Position, Result, Square};
use endbase_study::notation::full_game;
use endbase_study::{FiftyMoveRule, History};
use serde::Serialize;
use shakmaty::Position as _;

use super::replay::ReplayQuery;
use super::solving::Lack;
use super::views::{ProblemView, StepView, VerdictView};
use crate::inquiry::Inquiry;
use crate::reply::{Refusal, Reply};

#[derive(Serialize)]
struct LegalMove {
    #[serde(flatten)]
    step: StepView,
    verdict: Option<VerdictView>,
}

#[derive(Serialize)]
struct PositionView {
    fen: String,
    ending: Option<Material>,
    check: Option<String>,
    finish: Option<String>,
    is_zugzwang: bool,
    verdict: Option<VerdictView>,
    moves: Vec<LegalMove>,
    problem: Option<ProblemView>,
    lacks: Option<Lack>,
}

/// Whatever the tables lack, the reply has the legal moves.
pub fn position(inquiry: &Inquiry, question: ReplayQuery) -> Result<Reply, Refusal> {
    // The board takes no move until it has this reply.
    let (study, replay) = (question.study(inquiry).hurried(), question.end()?);
    let (game, history) = (&replay.game, replay.history());
    let assessed = (history.clone()).and_then(|it| Ok((it, study.assess(it, Layers::ALL)?)));
    let answered = || assessed.as_ref().map(|it| it.0).map_err(Clone::clone);
    let ranking = answered().and_then(|history| {
        let reports = study.move_reports(history, Layers::ALL)?.into_iter();
        Ok(Vec::from_iter(reports.map(|report| LegalMove {
            step: StepView::new(history.current(), report.mv, false),
            verdict: VerdictView::of_move(&report),
        })))
    });
    let is_zugzwang = answered().and_then(|history| study.is_zugzwang(history.current()));
    let errors = [ranking.as_ref().err(), is_zugzwang.as_ref().err()];
    let lasts = errors.into_iter().flatten().all(Error::is_absence);
    let problem = ranking.as_ref().err().cloned();
    let unranked = |mv| LegalMove {
        step: StepView::in_full_game(game, Some(mv)),
        verdict: None,
    };
    let (history, king) = (history.ok(), game.board().king_of(game.turn()));
    let lacks = match (&problem, &assessed) {
        (Some(error), _) => (error.is_absence() && history.is_some()).then_some(Lack::Answer),
        (_, Ok((_, it))) if it.lacks_dtm() => Some(Lack::Dtm),
        (_, Ok((_, it))) if it.lacks_dtm50() => Some(Lack::Dtm50),
        _ => None,
    };
    let view = PositionView {
        lacks,
        fen: full_game::fen(game),
        ending: history.map(|it| it.current().material().ending()),
        check: king.filter(|_| game.is_check()).map(|it| it.to_string()),
        finish: history.and_then(|it| Some(it.finish(study.rule())?.to_string())),
        is_zugzwang: is_zugzwang == Ok(true),
        verdict: assessed
            .ok()
            .map(|(_, it)| VerdictView::of_position(&it, it.position.turn())),
        moves: ranking.unwrap_or_else(|_| game.legal_moves().into_iter().map(unranked).collect()),
        problem: problem.map(|error| ProblemView::of_tables(inquiry, error)),
    };
    Ok(Reply::json(&view).lasting(lasts))
}

#[derive(Serialize)]
struct LineView {
    steps: Vec<StepView>,
    note: Option<String>,
}

pub fn line(inquiry: &Inquiry, question: ReplayQuery) -> Result<Reply, Refusal> {
    let line = question
        .study(inquiry)
        .line_in(question.end()?.history()?)?;
    let steps = line.steps.iter();
    Ok(Reply::json(&LineView {
        steps: Vec::from_iter(steps.map(|it| StepView::new(&it.before, it.mv, it.only))),
        note: line.note,
    }))
}

/// The same line as a game of its own.
pub fn pgn(inquiry: &Inquiry, question: ReplayQuery) -> Result<Reply, Refusal> {
    let line = question
        .study(inquiry)
        .line_in(question.end()?.history()?)?;
    Ok(Reply::new(
        "application/x-chess-pgn",
        line.pgn().to_string(),
    ))
}

#[derive(Serialize)]
struct SquareView {
    square: String,
    fen: Position,
    /// For the side that owns the piece.
    verdict: VerdictView,
}

pub fn map(inquiry: &Inquiry, question: ReplayQuery) -> Result<Reply, Refusal> {
    let (study, replay) = (question.study(inquiry), question.end()?);
    let position = *replay.history()?.current();
    let from = (question.square.as_ref()).and_then(|name| name.parse::<Square>().ok());
    let picked = from.and_then(|from| Some((from, position.piece_on(from)?)));
    let (from, piece) = picked.ok_or_else(|| Refusal::bad_request("no piece is on that square"))?;
    let squares = study.piece_map(&position, from)?.into_iter();
    let views = squares.map(|it| {
        // A search on every square for a mate that fits the clock would take too long.
        let plies = position
            .clock()
            .saturating_add(it.value.dtm.unwrap_or(0).unsigned_abs());
        let is_late = study.rule() == FiftyMoveRule::Applies && plies > CLOCK_LIMIT;
        let layers = if is_late { Layers::DTZ } else { Layers::ALL };
        // The game has led to one square only.
        let assessed = match it.square == from {
            true => study.assess(replay.history()?, layers)?,
            false => study.assess(&History::new(it.position), layers)?,
        };
        Ok(SquareView {
            square: it.square.to_string(),
            fen: it.position,
            verdict: VerdictView::of_position(&assessed, piece.color),
        })
    });
    Ok(Reply::json(&views.collect::<Result<Vec<_>>>()?))
}

/// The defence's reply, or a hint.
pub fn best(inquiry: &Inquiry, question: ReplayQuery) -> Result<Reply, Refusal> {
    let replay = question.end()?;
    let history = replay.history()?;
    let choice = question.study(inquiry).best_move(history)?;
    let step = choice.map(|choice| StepView::new(history.current(), choice.mv, false));
    Ok(Reply::json(&step))
}
