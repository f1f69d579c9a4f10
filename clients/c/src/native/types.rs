//! The structures of `endbase.h`.

use endbase_core::{
    Color, Move, Position, RankedMove, Result, Role, RoundedDtz, Square, Value, Wdl,
};

use crate::board::{self, Bitboards};

pub const UNKNOWN: i32 = i32::MIN;
const ZEROING: u8 = 1;
const CHECKMATE: u8 = 2;

#[repr(C)]
pub struct CPosition {
    boards: Bitboards,
    clock: u32,
    en_passant: u8,
    white_to_move: u8,
}

impl CPosition {
    #[inline]
    pub fn checked(&self) -> Result<Position> {
        let (passed, white) = (self.en_passant.into(), self.white_to_move != 0);
        board::position(self.boards, self.clock, passed, white)
    }
}

impl From<Position> for CPosition {
    fn from(position: Position) -> Self {
        Self {
            boards: board::bitboards(&position),
            clock: position.clock(),
            en_passant: position.en_passant().map_or(0, |square| square as u8),
            white_to_move: (position.turn() == Color::White).into(),
        }
    }
}

#[repr(C)]
pub struct CValue {
    wdl: i32,
    dtz: i32,
    dtm: i32,
    category: i32,
}

impl From<Value> for CValue {
    fn from(value: Value) -> Self {
        Self {
            wdl: value.wdl as i32,
            dtz: value.dtz.unwrap_or(UNKNOWN),
            dtm: value.dtm.unwrap_or(UNKNOWN),
            category: value.category.map_or(UNKNOWN, |category| category as i32),
        }
    }
}

#[repr(C)]
pub struct CRoundedDtz {
    shortest: i32,
    longest: i32,
}

impl From<Value> for CRoundedDtz {
    fn from(value: Value) -> Self {
        let longest = value.dtz.or(value.rounded_dtz.map(RoundedDtz::longest));
        Self {
            shortest: value.dtz_ignoring_rounding().unwrap_or(UNKNOWN),
            longest: longest.unwrap_or(UNKNOWN),
        }
    }
}

#[repr(C)]
pub struct CMove {
    value: CValue,
    from: u8,
    to: u8,
    promotion: u8,
    flags: u8,
}

impl CMove {
    pub fn new(mv: Move, value: Value, is_zeroing: bool, is_checkmate: bool) -> Self {
        Self {
            value: value.into(),
            from: mv.from as u8,
            to: mv.to as u8,
            promotion: mv.promotion.map_or(0, |role| char::from(role) as u8),
            flags: (u8::from(is_zeroing) * ZEROING) | (u8::from(is_checkmate) * CHECKMATE),
        }
    }

    pub fn read(&self) -> Option<Move> {
        Some(Move {
            from: Square::try_index(self.from.into())?,
            to: Square::try_index(self.to.into())?,
            promotion: Role::try_from(char::from(self.promotion)).ok(),
        })
    }
}

impl From<&RankedMove> for CMove {
    fn from(ranked: &RankedMove) -> Self {
        Self::new(ranked.mv, ranked.value, ranked.zeroing, ranked.checkmate)
    }
}

/// With a value that means nothing.
impl From<Move> for CMove {
    fn from(mv: Move) -> Self {
        Self::new(mv, Value::new(Wdl::Draw, None, None, 0), false, false)
    }
}
