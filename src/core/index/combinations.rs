//! Numbering sets of squares, for like pieces.

use super::MAX_PIECES;

static CHOOSE: [[u32; 65]; MAX_PIECES] = {
    let mut table = [[0; 65]; MAX_PIECES];
    table[0] = [1; 65];
    let mut k = 1;
    while k < MAX_PIECES {
        let mut n = 1;
        while n <= 64 {
            table[k][n] = table[k][n - 1] + table[k - 1][n - 1];
            n += 1;
        }
        k += 1;
    }
    table
};

/// `LEAD_BASE[k][h]` counts the sets of `k + 1` pawns whose highest number is odd and below `2h`.
static LEAD_BASE: [[u32; 25]; MAX_PIECES] = {
    let mut table = [[0; 25]; MAX_PIECES];
    let mut k = 0;
    while k < MAX_PIECES {
        let mut h = 0;
        while h < 24 {
            table[k][h + 1] = table[k][h] + CHOOSE[k][2 * h + 1];
            h += 1;
        }
        k += 1;
    }
    table
};

#[inline]
pub(super) fn choose(n: u8, k: usize) -> u32 {
    CHOOSE[k][usize::from(n)]
}

/// Numbers the 48 pawn squares so that mirror images differ in the lowest bit, which is set on
/// files a to d.
#[inline]
pub(crate) fn pawn_number(square: u8) -> u8 {
    static NUMBERS: [u8; 64] = {
        let (mut numbers, mut number) = ([0; 64], 0);
        while number < 48 {
            numbers[pawn_square(number) as usize] = number;
            number += 1;
        }
        // A square of a back rank gets its neighbour's number.
        let mut file = 0;
        while file < 8 {
            (numbers[file], numbers[56 + file]) = (numbers[8 + file], numbers[48 + file]);
            file += 1;
        }
        numbers
    };
    NUMBERS[usize::from(square & 63)]
}

pub(super) const fn pawn_square(number: u8) -> u8 {
    let (folded, rank) = (number / 12, number / 2 % 6 + 1);
    rank * 8 + if number & 1 == 1 { folded } else { 7 - folded }
}

/// The sets of `size` lead pawns whose highest number is below `2 * half`.
pub(super) fn lead_sets_below(size: usize, half: usize) -> u32 {
    LEAD_BASE[size - 1][half]
}

/// The place of an ascending set among all sets of its size, in colexicographic order.
#[inline]
pub(super) fn rank(ascending: &[u8]) -> u32 {
    let terms = ascending.iter().enumerate();
    terms.map(|(at, &member)| choose(member, at + 1)).sum()
}

pub(super) fn unrank(mut rank: u32, ascending: &mut [u8]) {
    for (at, member) in ascending.iter_mut().enumerate().rev() {
        *member = (CHOOSE[at + 1].partition_point(|&sets| sets <= rank) - 1) as u8;
        rank -= choose(*member, at + 1);
    }
}

/// How many sets of `pawns` pawn numbers have an odd highest member.
pub(super) fn lead_count(pawns: usize) -> u32 {
    LEAD_BASE[pawns - 1][24]
}

#[inline]
pub(super) fn lead_rank(ascending: &[u8]) -> u32 {
    let rest = ascending.len() - 1;
    LEAD_BASE[rest][usize::from(ascending[rest] / 2)] + rank(&ascending[..rest])
}

pub(super) fn lead_unrank(rank: u32, ascending: &mut [u8]) {
    let rest = ascending.len() - 1;
    let half = LEAD_BASE[rest].partition_point(|&base| base <= rank) - 1;
    ascending[rest] = 2 * half as u8 + 1;
    unrank(rank - LEAD_BASE[rest][half], &mut ascending[..rest]);
}
