//! What a table of any format holds for a position.

use super::Stream;
use super::codec::Codec;
use crate::{Color, Layer, Material};

/// How a position lies in its ending's tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Orientation {
    /// Whether the position's colours are exchanged to match the table's.
    pub flip: bool,
    /// The side to move, in the table's colours.
    pub side: Color,
}

impl Orientation {
    /// For `material` with `turn` to move. `ending` is [its ending](Material::ending).
    #[inline(always)]
    pub fn of(material: Material, turn: Color, ending: Material) -> Self {
        let flip = ending != material || (material.is_symmetric() && turn == Color::Black);
        let side = if flip { !turn } else { turn };
        Self { flip, side }
    }
}

/// What a distance table holds for a position, in plies without a sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StoredDistance {
    Exact(i32),
    /// This many, or one more.
    Rounded(i32),
    /// This many, or two more.
    OrMoveLonger(i32),
    /// Only the other side to move is stored.
    OtherSide,
    /// It is that of the best capture.
    ByCapture,
}

impl StoredDistance {
    /// What `number` means in a cell of `stream` whose side to move wins, or else loses.
    #[inline(always)]
    pub fn of_cell(stream: &Stream, number: u16, is_win: bool) -> Self {
        let number = i32::from(number);
        let plies = |moves: i32| 2 * moves - i32::from(is_win);
        match (stream.layer, stream.codec) {
            _ if number == 0 && stream.leaves_out_captures() => Self::ByCapture,
            (_, Codec::Halved) => Self::OrMoveLonger(plies(2 * number - 1)),
            (Layer::Dtm, _) => Self::Exact(plies(number)),
            _ => Self::Exact(number),
        }
    }

    /// Whether this DTM is at most `plies`, if it tells.
    #[inline]
    pub fn mates_within(self, plies: i32) -> Option<bool> {
        match self {
            Self::Exact(exact @ 1..) => Some(exact <= plies),
            Self::OrMoveLonger(least) if least > plies => Some(false),
            Self::OrMoveLonger(least) if least + 2 <= plies => Some(true),
            _ => None,
        }
    }
}

/// The positions for which a DTZ table holds nothing of use, beside draws and checkmates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blanks {
    /// Those won by a mate, a capture or a pawn move.
    WinsAtOnce,
    /// Also those where a capture or pawn move keeps a cursed win, or is all that can be played.
    SettledByZeroing,
}
