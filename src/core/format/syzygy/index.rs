//! The number of a position in its section.
//!
//! A section lists the pieces in an order, and cuts that into *groups*. The first group *leads*:
//! it is the pawns of one side, or else three pieces that have no twin, or else the two kings. The
//! board is turned to bring it into a corner. Every other group is the pieces of one kind, numbered
//! as a set of the squares that the groups before it leave. The position's number is the sum of the
//! groups' numbers, each times its *factor*.

use crate::index::MAX_PIECES;
use crate::{Color, Material, Piece, Position, Role};

type Squares = [u8; 8];

/// `CHOOSE[k][n]` counts the sets of `k` among `n`.
static CHOOSE: [[u64; 64]; 8] = {
    let mut table = [[0; 64]; 8];
    table[0] = [1; 64];
    let mut at = 64;
    while at < 8 * 64 {
        let (k, n) = (at / 64, at % 64);
        if n > 0 {
            table[k][n] = table[k][n - 1] + table[k - 1][n - 1];
        }
        at += 1;
    }
    table
};

#[inline(always)]
fn choose(n: u8, k: usize) -> u64 {
    CHOOSE[k % 8][usize::from(n % 64)]
}

/// Positive above the diagonal a1-h8, and negative below it.
const fn height(square: u8) -> i8 {
    (square / 8) as i8 - (square % 8) as i8
}

/// The place of a square among the 28 below the diagonal.
const fn below_diagonal(square: u8) -> u64 {
    let (rank, file) = ((square / 8) as u64, (square % 8) as u64);
    (rank * (15 - rank) / 2 + file).wrapping_sub(rank + 1)
}

/// The triangle a1-d1-d4, with its diagonal last.
const CORNER: [u8; 10] = [1, 2, 3, 10, 11, 19, 0, 9, 18, 27];

static CORNER_PLACES: [u8; 64] = {
    let (mut places, mut at) = ([0; 64], 0);
    while at < CORNER.len() {
        places[CORNER[at] as usize] = at as u8;
        at += 1;
    }
    places
};

/// The 462 legal pairs of kings, by the first one's place in the corner and the second one's
/// square. Those with both on the diagonal come last.
static KING_PAIRS: [[u16; 64]; 10] = {
    let (mut pairs, mut count, mut at) = ([[0; 64]; 10], 0, 0);
    while at < 2 * 640 {
        let (place, second) = (at % 640 / 64, (at % 64) as u8);
        let first = CORNER[place];
        let touch = (first / 8).abs_diff(second / 8) <= 1 && (first % 8).abs_diff(second % 8) <= 1;
        let is_turned = height(first) != 0 || height(second) <= 0;
        let on_diagonal = height(first) == 0 && height(second) == 0;
        if !touch && is_turned && on_diagonal == (at >= 640) {
            pairs[place][second as usize] = count;
            count += 1;
        }
        at += 1;
    }
    assert!(count == 462);
    pairs
};

/// Numbers a pawn's square from 47 for a2 down through h2, a3, h3 and on to the d and e files.
/// The pawn with the highest number is the *leading* one, and the others stand on lower numbers.
#[inline(always)]
fn pawn_number(square: u8) -> u8 {
    let (rank, file) = (square / 8, square % 8);
    let from_a2 = 12 * file.min(7 - file) + 2 * rank + u8::from(file > 3);
    49u8.wrapping_sub(from_a2)
}

/// The placements of `count` leading pawns whose leader is on `file`, below `rank`.
#[inline]
fn pawn_placements(count: usize, file: u8, rank: u8) -> u64 {
    let of_rank = |rank: u8| choose(pawn_number(8 * rank + file), count.wrapping_sub(1));
    (1..rank).map(of_rank).sum()
}

/// Which of a file's four parts has these leading pawns.
#[inline]
pub(super) fn pawn_file(pawns: u64) -> usize {
    const EDGES: u64 = 0x8181_8181_8181_8181;
    let on = |files: u64| pawns & files != 0;
    [EDGES, 0x4242_4242_4242_4242, 0x2424_2424_2424_2424]
        .into_iter()
        .position(on)
        .unwrap_or(3)
}

/// Three pieces without a twin: first those with the first piece below the diagonal, then with the
/// first on it and the second below, and so on.
#[inline]
fn triple_number([a, b, c, ..]: Squares) -> u64 {
    let skip = |square: u8, taken: &[u8]| taken.iter().filter(|&&it| it < square).count() as u64;
    let rank = |square: u8| u64::from(square / 8);
    let third = u64::from(c).wrapping_sub(skip(c, &[a, b]));
    let two_on_diagonal = (7 * rank(a) + rank(b)).wrapping_sub(skip(b, &[a]));
    let (start, pair, choices, last) = if height(a) != 0 {
        let place = u64::from(CORNER_PLACES[usize::from(a % 64)]);
        (0, 63 * place + u64::from(b) - skip(b, &[a]), 62, third)
    } else if height(b) != 0 {
        (
            6 * 63 * 62,
            below_diagonal(b).wrapping_add(28 * rank(a)),
            62,
            third,
        )
    } else if height(c) != 0 {
        (
            (6 * 63 + 4 * 28) * 62,
            two_on_diagonal,
            28,
            below_diagonal(c),
        )
    } else {
        let last = rank(c).wrapping_sub(skip(c, &[a, b]));
        (
            (6 * 63 + 4 * 28) * 62 + 4 * 7 * 28,
            two_on_diagonal,
            6,
            last,
        )
    };
    pair.wrapping_mul(choices)
        .wrapping_add(last)
        .wrapping_add(start)
}

const TRIPLES: u64 = (6 * 63 + 4 * 28) * 62 + 4 * 7 * 28 + 4 * 7 * 6;

/// The piece with this code: 1 for a pawn to 6 for a king, plus 8 for Black.
#[inline(always)]
pub(super) fn piece_of(code: u8) -> Option<Piece> {
    let role = Role::try_index(usize::from(code & 7).wrapping_sub(1))?;
    Some(Piece::new(Color::index(usize::from(code >> 3 & 1)), role))
}

/// How one section numbers its positions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Numbering {
    /// The codes of the pieces in order, then zeros.
    pub pieces: [u8; 8],
    /// How many pieces each group has, then zeros.
    pub groups: [u8; 8],
    pub factors: [u64; MAX_PIECES],
}

impl Numbering {
    /// Also gives the count of positions. `places` says where the leading group and the other
    /// side's pawns stand among the digits of the number; the rest follow in their order.
    pub fn new(codes: &[u8], places: [u8; 2], file: u8) -> Option<(Self, u64)> {
        let pieces: Vec<Piece> = codes
            .iter()
            .map(|&code| piece_of(code))
            .collect::<Option<_>>()?;
        let material = Material::of(&pieces);
        let count = |piece: Piece| pieces.iter().filter(|&&other| other == piece).count();
        if Color::ALL
            .iter()
            .any(|&color| count(Piece::king(color)) != 1)
        {
            return None;
        }
        let has_single = (pieces.iter()).any(|&it| it.role != Role::King && count(it) == 1);
        let pawns = material.pawn_count();
        let lead = match (pawns, has_single) {
            (0, true) => 3,
            (0, false) => 2,
            _ => count(pieces[0]),
        };
        let mut groups = vec![&pieces[..lead]];
        groups.extend(pieces[lead..].chunk_by(PartialEq::eq));
        let is_sound = match pawns {
            0 => groups[0].iter().all(|&piece| count(piece) == 1),
            _ => {
                pieces[..pawns].iter().all(|it| it.is_pawn())
                    && groups[0].iter().all(|&it| it == pieces[0])
            }
        };
        if !is_sound
            || groups[1..]
                .iter()
                .any(|group| count(group[0]) != group.len())
        {
            return None;
        }

        let has_other_pawns = pawns > lead;
        let mut digits: Vec<usize> = (1 + usize::from(has_other_pawns)..groups.len()).collect();
        let mut placed = vec![(places[0], 0)];
        placed.extend(has_other_pawns.then_some((places[1], 1)));
        placed.sort();
        for (place, group) in placed {
            (usize::from(place) <= digits.len()).then(|| digits.insert(place.into(), group))?;
        }
        let mut numbering = Self::default();
        numbering.pieces[..codes.len()].copy_from_slice(codes);
        let mut positions = 1u64;
        for at in digits {
            let before: usize = groups[..at].iter().map(|group| group.len()).sum();
            numbering.groups[at] = groups[at].len() as u8;
            numbering.factors[at] = positions;
            positions *= match (at, pawns) {
                (0, 0) => [462, TRIPLES][lead - 2],
                (0, _) => pawn_placements(lead, file, 7),
                (1, _) if has_other_pawns => choose(48 - before as u8, groups[at].len()),
                _ => choose(64 - before as u8, groups[at].len()),
            };
        }
        Some((numbering, positions))
    }

    /// The squares of the pieces in order, in the table's colours.
    #[inline(always)]
    fn squares(&self, position: &Position, flip: bool) -> Squares {
        let (mut squares, mut rest) = ([0; 8], position.occupied());
        let (colour, ranks) = if flip { (8, 56) } else { (0, 0) };
        for (square, code) in squares.iter_mut().zip(self.pieces) {
            let Some(piece) = piece_of(code ^ colour) else {
                break;
            };
            let found = (position.board(piece) & rest).trailing_zeros() % 64;
            rest &= !(1 << found);
            *square = found as u8 ^ ranks;
        }
        squares
    }

    /// The number of `position`, with its colours exchanged if `flip`. A numbering of other pieces,
    /// or of any bytes at all, gives some number.
    #[inline]
    pub fn number(&self, position: &Position, flip: bool) -> u64 {
        let mut squares = self.squares(position, flip);
        let is_pawn = |at: usize| self.pieces[at % 8] & 7 == 1;
        let mut start = usize::from(self.groups[0]).clamp(1, MAX_PIECES);
        let lead = match is_pawn(0) {
            true => lead_with_pawns(&mut squares, start),
            false => lead_with_pieces(&mut squares, start),
        };
        let mut number = lead.wrapping_mul(self.factors[0]);
        for (&len, &factor) in self.groups[1..].iter().zip(&self.factors[1..]) {
            let (before, rest) = squares.split_at_mut(start);
            let Some(group) = rest.get_mut(..len.into()).filter(|_| len > 0) else {
                break;
            };
            if len > 1 {
                group.sort_unstable();
            }
            let first_square = if is_pawn(start) { 8 } else { 0 };
            let set = group.iter().zip(1..).map(|(&square, nth)| {
                let taken = before.iter().filter(|&&other| other < square).count();
                choose(square.wrapping_sub(first_square + taken as u8), nth)
            });
            number = number.wrapping_add(set.sum::<u64>().wrapping_mul(factor));
            start += usize::from(len);
        }
        number
    }
}

#[inline(always)]
fn turn(squares: &mut Squares, change: impl Fn(u64) -> u64) {
    *squares = change(u64::from_le_bytes(*squares)).to_le_bytes();
}

const EACH: u64 = 0x0101_0101_0101_0101;

/// Brings the leading pawn to the files a to d, and numbers its group.
#[inline]
fn lead_with_pawns(squares: &mut Squares, count: usize) -> u64 {
    let leader = (0..count).max_by_key(|&at| pawn_number(squares[at]));
    squares.swap(0, leader.unwrap_or(0));
    if squares[0] % 8 > 3 {
        turn(squares, |all| all ^ (7 * EACH));
    }
    let mut others = squares.map(pawn_number);
    others[1..count].sort_unstable();
    let set: u64 = (1..count).map(|nth| choose(others[nth], nth)).sum();
    pawn_placements(count, squares[0] % 8, squares[0] / 8) + set
}

/// Brings the first piece into the corner, and the first of its group that is off the diagonal
/// below it, and numbers that group.
#[inline]
fn lead_with_pieces(squares: &mut Squares, count: usize) -> u64 {
    let mirror = 7 * u64::from(squares[0] % 8 > 3) + 56 * u64::from(squares[0] > 31);
    turn(squares, |all| all ^ (mirror * EACH));
    let mut heights = squares[..count].iter().map(|&square| height(square));
    if heights.find(|&height| height != 0) > Some(0) {
        turn(squares, |all| {
            (all >> 3 & (7 * EACH)) | (all & (7 * EACH)) << 3
        });
    }
    match count {
        3 => triple_number(*squares),
        _ => {
            let place = CORNER_PLACES[usize::from(squares[0] % 64)];
            KING_PAIRS[usize::from(place)][usize::from(squares[1] % 64)].into()
        }
    }
}
