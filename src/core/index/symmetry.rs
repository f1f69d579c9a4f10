use cozy_chess::BitBoard;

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

    /// The images of a set of squares.
    #[inline]
    pub fn board(self, board: u64) -> u64 {
        self.transpose_board(self.mirror_board(board))
    }

    /// The set of squares whose images these are.
    #[inline]
    pub fn board_before(self, images: u64) -> u64 {
        self.mirror_board(self.transpose_board(images))
    }

    #[inline]
    fn mirror_board(self, mut board: u64) -> u64 {
        if self.flip & 7 != 0 {
            board = BitBoard(board).flip_files().0;
        }
        if self.flip & 56 != 0 {
            board = BitBoard(board).flip_ranks().0;
        }
        board
    }

    #[inline]
    fn transpose_board(self, mut board: u64) -> u64 {
        if self.transpose {
            // Each step exchanges one bit of the file with that bit of the rank.
            for (lower, apart) in [
                (0x0000_0000_f0f0_f0f0, 28),
                (0x0000_cccc_0000_cccc, 14),
                (0x00aa_00aa_00aa_00aa, 7),
            ] {
                let swapped = (board ^ board >> apart) & lower;
                board ^= swapped | swapped << apart;
            }
        }
        board
    }
}
