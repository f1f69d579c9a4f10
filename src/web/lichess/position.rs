//! `/standard`.

use std::cmp::Reverse;

use endbase_core::{CLOCK_LIMIT, Error, Layers, Position, Result, Tablebase, Value};
use endbase_study::notation::full_game::table_position;
use serde::Serialize;
use shakmaty::san::SanPlus;
use shakmaty::{CastlingMode, Chess, Move, Position as _};

use super::Dtz;
use super::category::Category;
use crate::inquiry::Inquiry;

#[derive(Serialize)]
pub struct PositionReply {
    #[serde(flatten)]
    facts: Facts,
    moves: Vec<MoveReply>,
}

#[derive(Serialize)]
struct MoveReply {
    uci: String,
    san: String,
    zeroing: bool,
    conversion: bool,
    /// Of the position after the move, for the opponent.
    #[serde(flatten)]
    facts: Facts,
    #[serde(skip)]
    mv: Move,
}

#[derive(Serialize)]
struct Facts {
    checkmate: bool,
    stalemate: bool,
    variant_win: bool,
    variant_loss: bool,
    insufficient_material: bool,
    #[serde(flatten)]
    dtz: Dtz,
    dtm: Option<i32>,
    dtw: Option<i32>,
    dtc: Option<i32>,
    category: Category,
}

impl Facts {
    fn new(game: &Chess, value: Option<Value>, clock_before: u32) -> Self {
        let (checkmate, stalemate) = (game.is_checkmate(), game.is_stalemate());
        let insufficient_material = game.is_insufficient_material();
        let category = match value {
            _ if stalemate || insufficient_material => Category::Draw,
            _ if checkmate && clock_before < CLOCK_LIMIT => Category::Loss,
            _ if checkmate => Category::BlessedLoss,
            Some(value) => Category::of(&value, clock_before),
            None => Category::Unknown,
        };
        Self {
            checkmate,
            stalemate,
            variant_win: false,
            variant_loss: false,
            insufficient_material,
            dtz: value.map_or_else(Dtz::default, |value| Dtz::new(&value, checkmate)),
            dtm: value.and_then(|value| value.dtm).filter(|_| !checkmate),
            dtw: None,
            dtc: None,
            category,
        }
    }
}

impl MoveReply {
    /// The least is the best.
    fn order(&self) -> impl Ord + use<> {
        let Facts { category, dtm, .. } = self.facts;
        let ends_game = [
            self.facts.checkmate,
            self.facts.stalemate,
            self.facts.insufficient_material,
        ];
        // The quickest win, then no mate, then the slowest loss.
        let mate = dtm.map_or((0, 0), |plies| (plies.signum(), -plies));
        let is_losing = category > Category::Draw;
        let progress = [self.conversion, self.zeroing].map(|made| made == is_losing);
        let gains = (self.mv.capture(), self.mv.promotion());
        let dtz = self.facts.dtz.dtz.map(Reverse);
        (
            category,
            Reverse(ends_game),
            mate,
            progress,
            dtz,
            Reverse(gains),
        )
    }
}

/// As much of each value as the tables at hand can give.
fn values(tables: &Inquiry, games: &[Chess]) -> Result<Vec<Option<Value>>> {
    let positions: Vec<Option<Position>> = games.iter().map(table_position).collect();
    let covered: Vec<Position> = positions.iter().flatten().copied().collect();
    let mut answers = tables.probe_batch(&covered, Layers::ALL).into_iter();
    let value = |position: &Option<Position>| {
        let Some((position, whole)) = position.and_then(|it| Some((it, answers.next()?))) else {
            return Ok(None);
        };
        // A distance may need a smaller ending that is absent.
        let parts = [Layers::DTZ, Layers::WDL].into_iter();
        let mut tries = [whole]
            .into_iter()
            .chain(parts.map(|it| tables.probe(&position, it)));
        let answer = tries.find(|answer| !answer.as_ref().is_err_and(Error::is_absence));
        answer.transpose()
    };
    positions.iter().map(value).collect()
}

/// Settles the best moves' categories where rounding hides them and the position's own does not.
fn settle_rounding(own: Category, moves: &mut [MoveReply]) {
    use Category::*;
    let (doubtful, needs_every_move) = match own {
        Win => (SyzygyLoss, false),
        CursedWin => (SyzygyLoss, true),
        BlessedLoss => (SyzygyWin, false),
        Loss => (SyzygyWin, true),
        _ => return,
    };
    let is_doubtful = |reply: &&MoveReply| reply.facts.category == doubtful;
    let count = moves.iter().take_while(is_doubtful).count();
    let is_unknown = |reply: &MoveReply| reply.facts.category == Unknown;
    // Of several candidates, only one need be as good as the position.
    if needs_every_move || (count == 1 && !moves.iter().any(is_unknown)) {
        for reply in &mut moves[..count] {
            reply.facts.category = -own;
        }
        moves.sort_by_key(MoveReply::order);
    }
}

pub fn position(tables: &Inquiry, game: &Chess) -> Result<PositionReply> {
    let legal = game.legal_moves();
    let mut games = vec![game.clone(); legal.len() + 1];
    let play = |(&mv, after)| SanPlus::from_move_and_play_unchecked(after, mv);
    let names: Vec<SanPlus> = legal.iter().zip(&mut games[1..]).map(play).collect();
    let values = values(tables, &games)?;
    let reply = |(at, &mv): (usize, &Move)| MoveReply {
        uci: mv.to_uci(CastlingMode::Standard).to_string(),
        san: names[at].to_string(),
        zeroing: mv.is_zeroing(),
        conversion: mv.is_conversion(),
        facts: Facts::new(&games[at + 1], values[at + 1], game.halfmoves()),
        mv,
    };
    let mut moves: Vec<MoveReply> = legal.iter().enumerate().map(reply).collect();
    moves.sort_by_key(MoveReply::order);
    let mut facts = Facts::new(game, values[0], game.halfmoves().saturating_sub(1));
    settle_rounding(facts.category, &mut moves);
    if let Some(best) = moves.first() {
        facts.category = -best.facts.category;
    }
    Ok(PositionReply { facts, moves })
}
