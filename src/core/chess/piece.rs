use super::{Color, Role};

/// A role with a colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Piece {
    /// Whose it is.
    pub color: Color,
    /// Its kind.
    pub role: Role,
}

impl Piece {
    /// The piece of this colour and kind.
    #[inline]
    pub const fn new(color: Color, role: Role) -> Self {
        Self { color, role }
    }

    /// The king of `color`.
    #[inline]
    pub const fn king(color: Color) -> Self {
        Self::new(color, Role::King)
    }

    /// Whether it is a pawn of either colour.
    #[inline]
    pub fn is_pawn(self) -> bool {
        self.role == Role::Pawn
    }

    /// The letter in FEN: upper case for White.
    pub fn letter(self) -> char {
        let letter = char::from(self.role);
        match self.color {
            Color::White => letter.to_ascii_uppercase(),
            Color::Black => letter,
        }
    }

    /// The piece of a FEN letter. Capitals are White's.
    pub fn from_letter(letter: char) -> Option<Self> {
        let role = Role::try_from(letter.to_ascii_lowercase()).ok()?;
        let color = match letter.is_ascii_uppercase() {
            true => Color::White,
            false => Color::Black,
        };
        Some(Self::new(color, role))
    }
}
