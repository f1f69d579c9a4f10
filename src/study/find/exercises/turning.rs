//! Positions in which one move keeps the result, and how hard that move is to see.
//!
//! Only WDL is read, so tables of any format give the same answers.

use std::cmp::Reverse;

use endbase_core::chess::attacks;
use endbase_core::{Color, Move, Position, Result, Role, Square};

use crate::Study;

/// A position in which only `key` keeps the result, and some other move is tempting.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct TurningPoint {
    pub position: Position,
    pub key: Move,
    /// The wrong moves that no capture, promotion or mate refutes at once, most natural first.
    pub traps: Vec<Move>,
}

/// Whether `after` comes from a capture or a new queen, or is mate. Anyone looks at those.
fn is_obvious(before: &Position, mv: Move, after: &Position) -> bool {
    let captures = after.piece_count() < before.piece_count();
    captures || mv.promotion == Some(Role::Queen) || after.is_checkmate()
}

/// 1, 0 or -1 for the side to move. The clock plays no part.
fn sign(study: Study, position: &Position) -> Result<i32> {
    Ok(study.tables().probe_wdl(position)?.signum())
}

fn is_refuted_at_once(study: Study, after: &Position) -> Result<bool> {
    let (theirs, replies) = (sign(study, after)?, after.successors());
    for (reply, next) in &replies {
        if is_obvious(after, *reply, next) && -sign(study, next)? == theirs {
            return Ok(true);
        }
    }
    Ok(replies.is_empty())
}

/// Where a king is drawn to: before the pawn that is nearest to promotion, or the other king.
fn focus(position: &Position) -> Option<Square> {
    let pawns = position.pieces().filter(|it| it.0.role == Role::Pawn);
    let leader = pawns.max_by_key(|(pawn, square)| square.rank().relative_to(pawn.color));
    match leader {
        Some((pawn, square)) => {
            square.try_offset(0, if pawn.color == Color::White { 1 } else { -1 })
        }
        None => {
            let mut theirs = position.pieces().filter(|it| it.0.color != position.turn());
            theirs.find(|it| it.0.role == Role::King).map(|it| it.1)
        }
    }
}

/// How readily a player thinks of `mv`. A king's step straight towards its aim counts 10.
fn appeal(position: &Position, mv: Move) -> i32 {
    let (Some(piece), Some(after)) = (position.piece_on(mv.from), position.play(mv)) else {
        return 0;
    };
    let nearness = |square: Square| {
        let focus = focus(position).unwrap_or(square);
        let files = square.file() as i32 - focus.file() as i32;
        let ranks = square.rank() as i32 - focus.rank() as i32;
        -(100 * (files * files + ranks * ranks)).isqrt()
    };
    let theirs = after.setup().by_color[after.turn() as usize];
    let attacked = attacks(piece, mv.to as u8, after.occupied()) & theirs;
    match piece.role {
        _ if mv.promotion.is_some_and(|role| role != Role::Queen) => -20,
        _ if after.is_check() => 15,
        Role::Pawn => 15,
        Role::King => nearness(mv.to) - nearness(mv.from),
        _ if attacked & after.setup().by_role[Role::Pawn as usize] != 0 => 16,
        _ if attacked != 0 => 8,
        _ => 0,
    }
}

impl TurningPoint {
    /// `result` is 1 if the side to move wins, and 0 if it draws.
    pub fn at(study: Study, position: Position, result: i32) -> Result<Option<Self>> {
        let (mut key, mut wrong) = (None, Vec::new());
        for (mv, after) in position.successors() {
            if -sign(study, &after)? < result {
                wrong.push((mv, after));
            } else if key.replace(mv).is_some() || is_obvious(&position, mv, &after) {
                return Ok(None);
            }
        }
        let mut traps = Vec::new();
        for (mv, after) in wrong {
            traps.extend((!is_refuted_at_once(study, &after)?).then_some(mv));
        }
        traps.sort_by_key(|&mv| Reverse(appeal(&position, mv)));
        let key = key.filter(|_| !traps.is_empty());
        Ok(key.map(|key| Self {
            position,
            key,
            traps,
        }))
    }

    /// 0 if the key is the most natural move, 1 if one trap is as natural, and 2 if more are.
    pub fn surprise(&self) -> usize {
        let own = appeal(&self.position, self.key);
        let rivals = self.traps.iter().take(2);
        rivals
            .filter(|&&mv| appeal(&self.position, mv) >= own)
            .count()
    }

    /// Whether the key only runs with a pawn, as anyone would.
    pub fn is_pawn_run(&self) -> bool {
        let mover = self.position.piece_on(self.key.from);
        let is_double_step = (self.key.from as u8).abs_diff(self.key.to as u8) == 16;
        mover.is_some_and(|it| it.role == Role::Pawn) && (is_double_step || self.surprise() == 0)
    }

    /// The opponent's most testing answer to the key, if one sets another problem and gives
    /// nothing away. `earlier` are not returned to.
    pub fn next(
        &self,
        study: Study,
        result: i32,
        earlier: &[Self],
    ) -> Result<Option<(Move, Self)>> {
        let replies = self.position.play(self.key).map(|it| it.successors());
        let boards = |it: &Position| (it.setup().by_color, it.setup().by_role);
        let mut problems = Vec::new();
        for (reply, next) in replies.unwrap_or_default() {
            let is_new = earlier
                .iter()
                .all(|it| boards(&it.position) != boards(&next));
            if is_new && sign(study, &next)? == result {
                problems.extend(Self::at(study, next, result)?.map(|point| (reply, point)));
            }
        }
        let hardness = |(_, point): &(Move, Self)| (point.surprise(), point.traps.len());
        Ok(problems.into_iter().max_by_key(hardness))
    }
}
