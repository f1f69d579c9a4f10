//! `/standard/mainline`.

use std::cmp::Reverse;

use endbase_core::chess::MAX_PIECES;
use endbase_core::{
    CLOCK_LIMIT, Error, ErrorKind, Layer, Layers, Move, Position, Result, Tablebase, Value, Wdl,
};
use endbase_study::notation::full_game::table_position;
use endbase_study::notation::san;
use serde::Serialize;
use shakmaty::{Chess, Position as _};

use super::Dtz;
use crate::inquiry::Inquiry;

#[derive(Serialize)]
pub struct MainlineReply {
    mainline: Vec<MainlineStep>,
    winner: Option<char>,
    #[serde(flatten)]
    dtz: Dtz,
}

#[derive(Serialize)]
struct MainlineStep {
    uci: String,
    san: String,
    #[serde(flatten)]
    dtz: Dtz,
}

fn required_dtz(position: &Position, value: &Value) -> Result<Dtz> {
    let dtz = Dtz::new(value, position.is_checkmate());
    let absent = || Error::missing(position.material().ending(), Some(Layer::Dtz));
    dtz.dtz.map(|_| dtz).ok_or_else(absent)
}

/// Of the moves with the best outcome: a mate, then a zeroing move for the winner and any other
/// for the loser, then the best DTZ.
fn best_move(tables: &Inquiry, position: &Position) -> Result<Option<(Move, Position, Dtz)>> {
    let (moves, afters): (Vec<Move>, Vec<Position>) = position.successors().into_iter().unzip();
    let mut promise = Vec::new();
    for (after, value) in afters.iter().zip(tables.probe_batch(&afters, Layers::WDL)) {
        let (wdl, zeroing) = (value?.wdl, after.clock() == 0);
        promise.push((wdl, !after.is_checkmate(), zeroing == (wdl > Wdl::Draw)));
    }
    let best = promise.iter().min();
    let chosen: Vec<usize> = (0..moves.len())
        .filter(|&at| promise.get(at) == best)
        .collect();
    let positions: Vec<Position> = chosen.iter().map(|&at| afters[at]).collect();
    let mut steps = Vec::new();
    for (at, value) in chosen
        .into_iter()
        .zip(tables.probe_batch(&positions, Layers::DTZ))
    {
        steps.push((moves[at], afters[at], required_dtz(&afters[at], &value?)?));
    }
    Ok(steps.into_iter().min_by_key(|step| Reverse(step.2.dtz)))
}

pub fn mainline(tables: &Inquiry, game: &Chess) -> Result<MainlineReply> {
    let mut position = table_position(game).ok_or_else(|| match game.castles().any() {
        true => Error::new(ErrorKind::CastlingRights, "tables do not cover castling"),
        false => Error::too_many_pieces(game.board().occupied().count(), MAX_PIECES),
    })?;
    let value = tables.probe(&position, Layers::DTZ)?;
    let (dtz, mut mainline) = (required_dtz(&position, &value)?, Vec::new());
    while value.wdl != Wdl::Draw
        && position.clock() < CLOCK_LIMIT
        && let Some((mv, after, dtz)) = best_move(tables, &position)?
    {
        let (uci, san) = (mv.to_string(), san(&position, mv));
        mainline.push(MainlineStep { uci, san, dtz });
        position = after;
    }
    Ok(MainlineReply {
        mainline,
        winner: position
            .is_checkmate()
            .then(|| char::from(!position.turn())),
        dtz,
    })
}
