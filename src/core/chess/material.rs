//! Which pieces each side has.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use super::{Color, Piece, Role};

/// The most pieces that a table can have, in either format.
pub const MAX_PIECES: usize = 7;

const STRONGEST_FIRST: [Role; 5] = [
    Role::Queen,
    Role::Rook,
    Role::Bishop,
    Role::Knight,
    Role::Pawn,
];
const SIDE_BITS: u32 = 20;
const SIDE_MASK: u64 = (1 << SIDE_BITS) - 1;

/// The pieces of both sides. An *ending* is material with the stronger side as White.
///
/// ```
/// let ending: endbase::Material = "kr-krp".parse()?;
/// assert_eq!(ending.to_string(), "KRPvKR");
/// # Ok::<(), endbase::ParseMaterialError>(())
/// ```
// Four bits a count, queens highest, so that comparing two sides as numbers compares strength.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Material(u64);

/// The text names no ending.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{text:?} is not an ending: {reason}. Write one like KRPvKR")]
pub struct ParseMaterialError {
    text: String,
    reason: &'static str,
}

impl Material {
    /// Two bare kings.
    pub const KINGS: Self = Self(0);

    #[inline]
    fn shift(piece: Piece) -> u32 {
        piece.color as u32 * SIDE_BITS + piece.role as u32 * 4
    }

    /// The material with `count` of each piece other than the kings, at most 15.
    #[inline]
    #[doc(hidden)]
    pub fn from_counts(count: impl Fn(Piece) -> u32) -> Self {
        let mut packed = 0;
        for color in Color::ALL {
            for role in STRONGEST_FIRST {
                let piece = Piece::new(color, role);
                packed |= u64::from(count(piece).min(15)) << Self::shift(piece);
            }
        }
        Self(packed)
    }

    /// The material on a board, unless it has so many pieces that a count could overflow. A table's
    /// board has few, and visiting each beats a portable population count.
    #[inline(always)]
    pub(super) fn of_few(by_role: &[u64; 6], black: u64) -> Option<Self> {
        let (mut packed, mut pieces) = (0, 0);
        for role in STRONGEST_FIRST {
            let one = |color| 1u64 << Self::shift(Piece::new(color, role));
            for square in super::squares_of(by_role[role as usize]) {
                let is_black = black >> square & 1 == 1;
                packed += if is_black {
                    one(Color::Black)
                } else {
                    one(Color::White)
                };
                pieces += 1;
            }
        }
        (pieces <= 15).then_some(Self(packed))
    }

    /// The material of a list of pieces. Kings are taken for granted.
    pub fn of(pieces: &[Piece]) -> Self {
        Self::from_counts(|piece| pieces.iter().filter(|&&other| other == piece).count() as u32)
    }

    /// How many there are of `piece`.
    pub fn count(self, piece: Piece) -> usize {
        match piece.role {
            Role::King => 1,
            _ => (self.0 >> Self::shift(piece) & 15) as usize,
        }
    }

    #[inline]
    fn side(self, color: Color) -> u64 {
        self.0 >> (color as u32 * SIDE_BITS) & SIDE_MASK
    }

    /// How many pieces `color` has, its king included.
    pub fn side_count(self, color: Color) -> usize {
        let counts = STRONGEST_FIRST.map(|role| self.count(Piece::new(color, role)));
        1 + counts.iter().sum::<usize>()
    }

    /// How many pieces there are, kings included.
    pub fn piece_count(self) -> usize {
        self.side_count(Color::White) + self.side_count(Color::Black)
    }

    /// The pawns of both sides.
    pub fn pawn_count(self) -> usize {
        let pawns = Color::ALL.map(|color| self.count(Piece::new(color, Role::Pawn)));
        pawns[0] + pawns[1]
    }

    /// One side's pieces: the king, then the others from the strongest.
    pub fn side_pieces(self, color: Color) -> impl Iterator<Item = Piece> {
        let roles = std::iter::once(Role::King).chain(STRONGEST_FIRST);
        roles
            .map(move |role| Piece::new(color, role))
            .flat_map(move |piece| std::iter::repeat_n(piece, self.count(piece)))
    }

    /// White's pieces, then Black's.
    pub fn pieces(self) -> impl Iterator<Item = Piece> {
        self.side_pieces(Color::White)
            .chain(self.side_pieces(Color::Black))
    }

    /// The same pieces with the colours exchanged.
    #[inline]
    pub fn flipped(self) -> Self {
        Self(self.side(Color::White) << SIDE_BITS | self.side(Color::Black))
    }

    /// Whether both sides have the same pieces.
    #[inline]
    pub fn is_symmetric(self) -> bool {
        self == self.flipped()
    }

    /// The ending that covers this material: White has more pieces, or else the stronger ones.
    pub fn ending(self) -> Self {
        let strength = |color| (self.side_count(color), self.side(color));
        match strength(Color::White) >= strength(Color::Black) {
            true => self,
            false => self.flipped(),
        }
    }

    /// The sides to move that a table of this ending tells apart.
    pub fn sides(self) -> &'static [Color] {
        &Color::ALL[..if self.is_symmetric() { 1 } else { 2 }]
    }

    fn with(self, piece: Piece) -> Self {
        Self(self.0 + (1 << Self::shift(piece)))
    }

    fn without(self, piece: Piece) -> Self {
        Self(self.0 - (1 << Self::shift(piece)))
    }

    /// The endings that one capture or promotion leads to, bare kings aside.
    pub fn successors(self) -> BTreeSet<Self> {
        let mut found = BTreeSet::new();
        let takeable = |color| self.side_pieces(color).skip(1);
        for color in Color::ALL {
            found.extend(takeable(color).map(|piece| self.without(piece)));
            let pawn = Piece::new(color, Role::Pawn);
            for &role in STRONGEST_FIRST[..4].iter().filter(|_| self.count(pawn) > 0) {
                let promoted = self.without(pawn).with(Piece::new(color, role));
                found.insert(promoted);
                let victims = takeable(!color).filter(|piece| !piece.is_pawn());
                found.extend(victims.map(|piece| promoted.without(piece)));
            }
        }
        found.remove(&Self::KINGS);
        found.into_iter().map(Self::ending).collect()
    }

    /// `endings` and all that they lead to. Each comes after those that it needs.
    pub fn with_successors(endings: impl IntoIterator<Item = Self>) -> BTreeSet<Self> {
        let mut found = BTreeSet::new();
        let mut waiting: Vec<Self> = endings.into_iter().map(Self::ending).collect();
        while let Some(ending) = waiting.pop() {
            if ending != Self::KINGS && found.insert(ending) {
                waiting.extend(ending.successors());
            }
        }
        found
    }

    /// Every ending of three to `pieces` pieces. Each comes after those that it needs.
    pub fn all_up_to(pieces: usize) -> BTreeSet<Self> {
        let pawns = pieces.saturating_sub(2).min(15) as u32;
        Self::with_successors((0..=pawns).map(|white| {
            Self::from_counts(|piece| match (piece.is_pawn(), piece.color) {
                (false, _) => 0,
                (true, Color::White) => white,
                (true, Color::Black) => pawns - white,
            })
        }))
    }
}

/// Fewer pieces first, then fewer pawns: the order in which endings can be solved.
impl Ord for Material {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        let key = |m: &Self| (m.piece_count(), m.pawn_count(), m.0);
        key(self).cmp(&key(other))
    }
}

impl PartialOrd for Material {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Material {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [white, black] = Color::ALL.map(|color| {
            let letters = self.side_pieces(color).map(Piece::letter);
            letters.collect::<String>().to_ascii_uppercase()
        });
        f.pad(&format!("{white}v{black}"))
    }
}

impl fmt::Debug for Material {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Reads an ending in any case, with the sides in either order, and `v`, `vs`, `-`, `_`, a space
/// or nothing between them.
impl FromStr for Material {
    type Err = ParseMaterialError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let refuse = |reason| ParseMaterialError {
            text: text.to_owned(),
            reason,
        };
        let upper = text.trim().to_ascii_uppercase().replace("VS", "V");
        let sides: Vec<&str> = upper.split('K').collect();
        let ["", white, black] = sides[..] else {
            return Err(refuse("each of the two sides starts with its king"));
        };
        let white = white.trim_end_matches(['V', '-', '_', ' ']);
        let mut pieces = Vec::new();
        for (color, letters) in [(Color::White, white), (Color::Black, black)] {
            if letters.len() > 15 {
                return Err(refuse("a side has at most 16 pieces"));
            }
            for letter in letters.chars() {
                let piece = Piece::from_letter(letter)
                    .ok_or_else(|| refuse("the pieces are K, Q, R, B, N and P"))?;
                pieces.push(Piece::new(color, piece.role));
            }
        }
        Ok(Self::of(&pieces).ending())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_read_as_people_write_them() {
        for text in ["KRPvKR", "krpkr", "KRvKRP", "KRP-KR", " KPR vs KR "] {
            assert_eq!(text.parse::<Material>().unwrap().to_string(), "KRPvKR");
        }
        for text in ["", "KRP", "RKvK", "KXvK", "KvKvK", "KRvPK", "KéK"] {
            assert!(text.parse::<Material>().is_err(), "{text}");
        }
    }

    #[test]
    fn the_sets_have_their_known_sizes_and_a_solvable_order() {
        let sizes = [2, 3, 4, 5, 6].map(|pieces| Material::all_up_to(pieces).len());
        assert_eq!(sizes, [0, 5, 35, 145, 510]);
        for ending in Material::all_up_to(6) {
            assert!(ending.successors().iter().all(|next| *next < ending));
        }
    }
}
