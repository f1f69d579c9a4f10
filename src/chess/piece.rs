use super::{Color, Role};

/// A role with a colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Piece {
    pub color: Color,
    pub role: Role,
}

impl Piece {
    #[inline]
    pub const fn new(color: Color, role: Role) -> Self {
        Self { color, role }
    }

    #[inline]
    pub const fn king(color: Color) -> Self {
        Self::new(color, Role::King)
    }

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

    pub fn from_letter(letter: char) -> Option<Self> {
        let role = Role::try_from(letter.to_ascii_lowercase()).ok()?;
        let color = match letter.is_ascii_uppercase() {
            true => Color::White,
            false => Color::Black,
        };
        Some(Self::new(color, role))
    }
}
