//! What a search looks for.

use std::cmp::Ordering;
use std::ops::ControlFlow::{Break, Continue};

use endbase_core::{Layer, Layers, Position, Result, Setup, Wdl};

use super::Found;
use super::values::Near;
use crate::Study;

/// The kind of position to find.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Goal {
    /// Each side would get a better result if the other were to move. As in the published lists,
    /// the fifty-move rule plays no part. The position is given with White to move.
    Zugzwang,
    /// The side to move mates in exactly this many moves. More than 1 takes the DTM layer.
    Mate(u32),
    /// Like `Mate`, and only one of several legal moves does it.
    UniqueMate(u32),
    /// Only one of several legal moves keeps the result.
    OnlyMove(Keeping),
}

/// The result that an only move keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keeping {
    /// A win.
    Win,
    /// A draw.
    Draw,
    /// A win or a draw.
    Either,
}

impl Goal {
    /// The layer that the search mostly reads.
    pub(super) fn layer(self) -> Layer {
        match self {
            Self::Mate(2..) | Self::UniqueMate(2..) => Layer::Dtm,
            _ => Layer::Wdl,
        }
    }

    #[inline]
    pub(super) fn examine(self, values: &Near, position: Position) -> Result<Option<Found>> {
        let wdl = values.wdl(&position)?;
        let plain = Found {
            position,
            key: None,
        };
        Ok(match self {
            Self::Zugzwang => {
                is_mutual(&position, wdl, |other| values.wdl(other))?.then_some(plain)
            }
            Self::Mate(_) | Self::UniqueMate(_) if values.points(wdl) < 1 => None,
            Self::Mate(moves @ 2..) if values.has_mate_at_hand(&position) => {
                values.mates_in(&position, moves)?.then_some(plain)
            }
            Self::UniqueMate(moves @ 2..)
                if values.has_mate_at_hand(&position) && !values.mates_in(&position, moves)? =>
            {
                None
            }
            Self::Mate(moves) => mating_moves(values, position, moves)?.map(|_| plain),
            Self::UniqueMate(moves) => {
                mating_moves(values, position, moves)?.filter(|found| found.key.is_some())
            }
            Self::OnlyMove(keeping) => match (keeping, values.points(wdl)) {
                (Keeping::Win | Keeping::Either, 1) => only_move(values, position, 1)?,
                (Keeping::Draw | Keeping::Either, 0) => only_move(values, position, 0)?,
                _ => None,
            },
        })
    }
}

/// `position` with the other side to move, if that is legal.
pub fn passed(position: &Position) -> Option<Position> {
    let setup = Setup {
        turn: !position.turn(),
        en_passant: None,
        ..*position.setup()
    };
    let passed = Position::try_from(setup).ok()?;
    Some(match position.castling().is_empty() {
        true => passed,
        false => passed.with_castling(position.castling()),
    })
}

#[inline]
fn is_mutual(
    position: &Position,
    wdl: Wdl,
    probe: impl FnOnce(&Position) -> Result<Wdl>,
) -> Result<bool> {
    match (wdl <= Wdl::Draw).then(|| passed(position)).flatten() {
        Some(other) => Ok(wdl.signum() + probe(&other)?.signum() < 0),
        None => Ok(false),
    }
}

impl Study<'_> {
    /// Whether `position` meets [`Goal::Zugzwang`].
    pub fn is_zugzwang(self, position: &Position) -> Result<bool> {
        let wdl = |position: &Position| Ok(self.probe(position, Layers::WDL)?.wdl);
        is_mutual(position, wdl(position)?, wdl)
    }
}

/// `position` if its shortest mate takes `moves` moves, with the key if it has only one.
fn mating_moves(values: &Near, position: Position, moves: u32) -> Result<Option<Found>> {
    let (mut legal, mut keys, mut key) = (0, 0, None);
    let search = position.try_each_move(|mv, after| {
        legal += 1;
        let length = || match after.is_checkmate() {
            true => Ok(1.cmp(&moves)),
            false if moves <= 1 || values.wdl(after)? >= Wdl::Draw => Ok(Ordering::Greater),
            false => values.compare_loss(after, moves - 1),
        };
        match length() {
            Err(error) => return Break(Err(error)),
            Ok(Ordering::Less) => return Break(Ok(None)),
            Ok(Ordering::Equal) => (keys, key) = (keys + 1, Some(mv)),
            Ok(Ordering::Greater) => {}
        }
        Continue(())
    });
    let key = key.filter(|_| keys == 1 && legal > 1);
    let found = (keys > 0).then_some(Found { position, key });
    search.break_value().unwrap_or(Ok(found))
}

fn only_move(values: &Near, position: Position, points: i32) -> Result<Option<Found>> {
    let (mut legal, mut key) = (0, None);
    let search = position.try_each_move(|mv, after| {
        legal += 1;
        match values.points_after(after) {
            Err(error) => Break(Err(error)),
            Ok(theirs) if -theirs >= points && key.replace(mv).is_some() => Break(Ok(None)),
            Ok(_) => Continue(()),
        }
    });
    let found = (key.is_some() && legal > 1).then_some(Found { position, key });
    search.break_value().unwrap_or(Ok(found))
}
