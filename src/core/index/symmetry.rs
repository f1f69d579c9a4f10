use super::Squares;

const EACH: u64 = 0x0101_0101_0101_0101;

/// One of the board's eight symmetries: mirror files, mirror ranks, then swap files with ranks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Symmetry {
    /// Exclusive-ored with a square: 7 mirrors files and 56 mirrors ranks.
    pub flip: u8,
    pub transpose: bool,
}

impl Symmetry {
    pub const IDENTITY: Self = Self {
        flip: 0,
        transpose: false,
    };
    pub const MIRROR_FILES: Self = Self {
        flip: 7,
        transpose: false,
    };

    /// Brings `first` into the triangle a1-d1-d4 and, if that leaves it on the long diagonal,
    /// `second` onto or below the diagonal.
    #[inline]
    pub fn canonical(first: u8, second: u8) -> Self {
        let flip = (first >> 2 & 1) * 7 + (first >> 5 & 1) * 56;
        let above_diagonal =
            |square: u8| ((square ^ flip) >> 3) as i16 - ((square ^ flip) & 7) as i16;
        let transpose = above_diagonal(first) * 8 + above_diagonal(second) > 0;
        Self { flip, transpose }
    }

    #[inline]
    pub fn square(self, square: u8) -> u8 {
        let flipped = square ^ self.flip;
        if self.transpose {
            flipped >> 3 | (flipped & 7) << 3
        } else {
            flipped
        }
    }

    #[inline]
    pub fn squares(self, squares: Squares) -> Squares {
        let flipped = u64::from_le_bytes(squares) ^ (EACH * u64::from(self.flip));
        let transposed = (flipped >> 3 & (EACH * 7)) | (flipped & (EACH * 7)) << 3;
        if self.transpose { transposed } else { flipped }.to_le_bytes()
    }
}
