//! The number of a position in its section.
//!
//! A section lists the pieces in an order, and cuts that into *groups*. The first group *leads*:
//! it is the pawns of one side, or else three pieces that have no twin, or else the two kings. The
//! board is turned to bring it into a corner. Every other group is the pieces of one kind, numbered
//! as a set of the squares that the groups before it leave. The position's number is the sum of the
//! groups' numbers, each times its *factor*.

use crate::index::MAX_PIECES;
use crate::{Color, Material, Piece, Position, Role};

/// A byte for each piece, the first one lowest. They stay in one register, since bytes that are
/// stored one by one are slow to load together.
type Squares = u64;

const EACH: u64 = 0x0101_0101_0101_0101;

#[inline(always)]
fn square_at(squares: Squares, at: usize) -> u8 {
    (squares >> (8 * (at % 8))) as u8 % 64
}

/// A 1 in each of the first `count` bytes.
#[inline(always)]
fn first_bytes(count: usize) -> u64 {
    EACH & !u64::MAX.unbounded_shl(8 * count as u32)
}

/// How many of the `squares` whose bytes have a 1 in `among` lie below `square`.
#[inline(always)]
fn count_below(square: u8, squares: Squares, among: u64) -> u8 {
    let is_below = (EACH * u64::from(square % 64 + 127)).wrapping_sub(squares) >> 7;
    ((is_below & among).wrapping_mul(EACH) >> 56) as u8
}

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
const fn pawn_number(square: u8) -> u8 {
    let (rank, file) = (square / 8, square % 8);
    let from_edge = if file > 3 { 7 - file } else { file };
    49u8.wrapping_sub(12 * from_edge + 2 * rank + (file > 3) as u8)
}

/// For each count of leading pawns and each square: their placements with the leader on the same
/// file and a lower rank.
static PAWN_PLACEMENTS: [[u32; 64]; 8] = {
    let (mut table, mut at) = ([[0; 64]; 8], 64);
    while at < 8 * 64 {
        let (count, square) = (at / 64, at % 64);
        if square >= 16 {
            let number = pawn_number(square as u8 - 8) as usize;
            table[count][square] = table[count][square - 8] + CHOOSE[count - 1][number] as u32;
        }
        at += 1;
    }
    table
};

#[inline(always)]
fn pawn_placements(count: usize, leader: u8) -> u64 {
    PAWN_PLACEMENTS[count % 8][usize::from(leader % 64)].into()
}

/// Which of a file's four parts has these leading pawns.
#[inline(always)]
pub(super) fn pawn_file(pawns: u64) -> usize {
    let are_inside = |edges: u64| usize::from(pawns & (edges * EACH) == 0);
    are_inside(0x81) + are_inside(0xc3) + are_inside(0xe7)
}

/// Three pieces without a twin: first those with the first piece below the diagonal, then with the
/// first on it and the second below, and so on.
#[inline(always)]
fn triple_number([a, b, c]: [u8; 3]) -> u64 {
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
                (0, _) => pawn_placements(lead, 56 + file),
                (1, _) if has_other_pawns => choose(48 - before as u8, groups[at].len()),
                _ => choose(64 - before as u8, groups[at].len()),
            };
        }
        Some((numbering, positions))
    }

    /// The squares of the pieces in order, in the table's colours.
    #[inline(always)]
    fn squares(&self, position: &Position, flip: bool) -> Squares {
        let (mut squares, mut rest) = (0, position.occupied());
        let codes = u64::from_le_bytes(self.pieces) ^ (8 * EACH * u64::from(flip));
        for at in 0..MAX_PIECES {
            let Some(piece) = piece_of((codes >> (8 * at)) as u8) else {
                break;
            };
            let found = (position.board(piece) & rest | 1 << 63).trailing_zeros();
            rest &= !(1 << found);
            squares |= u64::from(found) << (8 * at);
        }
        squares ^ (56 * EACH * u64::from(flip))
    }

    /// The number of `position`, with its colours exchanged if `flip`. A numbering of other pieces,
    /// or of any bytes at all, gives some number.
    #[inline(always)]
    pub fn number(&self, position: &Position, flip: bool) -> u64 {
        let squares = self.squares(position, flip);
        let is_pawn = |at: usize| square_at(u64::from_le_bytes(self.pieces), at) & 7 == 1;
        let mut start = usize::from(self.groups[0]).clamp(1, MAX_PIECES);
        let (lead, squares) = match is_pawn(0) {
            true => lead_with_pawns(squares, start),
            false => lead_with_pieces(squares, start),
        };
        let mut number = lead.wrapping_mul(self.factors[0]);
        for (&len, &factor) in self.groups[1..].iter().zip(&self.factors[1..]) {
            let end = start + usize::from(len);
            if len == 0 || end > MAX_PIECES {
                break;
            }
            let (before, first_square) = (first_bytes(start), 8 * u8::from(is_pawn(start)));
            let among_free = |square: u8| {
                square.wrapping_sub(first_square + count_below(square, squares, before))
            };
            let term = |at: usize| {
                let square = square_at(squares, at);
                let lower = count_below(square, squares, first_bytes(end) ^ before);
                choose(among_free(square), usize::from(lower) + 1)
            };
            let set = match len {
                1 => among_free(square_at(squares, start)).into(),
                _ => (start..end).map(term).sum::<u64>(),
            };
            (number, start) = (number.wrapping_add(set.wrapping_mul(factor)), end);
        }
        number
    }
}

/// Numbers the leading group, on the board that has its leader on the files a to d.
#[inline(always)]
fn lead_with_pawns(squares: Squares, count: usize) -> (u64, Squares) {
    let turned = |leader: u8| squares ^ (7 * EACH * u64::from(leader % 8 > 3));
    if count == 1 {
        let squares = turned(square_at(squares, 0));
        return (pawn_placements(1, square_at(squares, 0)), squares);
    }
    let leader = (0..count).max_by_key(|&at| pawn_number(square_at(squares, at)));
    let leader = leader.unwrap_or(0);
    let squares = turned(square_at(squares, leader));
    let number_at = |at: usize| pawn_number(square_at(squares, at)) % 64;
    let numbers = (0..count).fold(0, |all, at| all | u64::from(number_at(at)) << (8 * at));
    let term = |at: usize| {
        let number = square_at(numbers, at);
        let lower = count_below(number, numbers, first_bytes(count));
        choose(number, usize::from(lower) + 1)
    };
    let set: u64 = (0..count).filter(|&at| at != leader).map(term).sum();
    (
        pawn_placements(count, square_at(squares, leader)) + set,
        squares,
    )
}

/// Numbers the leading group, on the board that has its first piece in the corner, and the first
/// that is off the diagonal below it.
#[inline(always)]
fn lead_with_pieces(squares: Squares, count: usize) -> (u64, Squares) {
    let mirror = 7 * (squares >> 2 & 1) + 56 * (squares >> 5 & 1);
    let squares = squares ^ (mirror * EACH);
    let height = |at: usize| i32::from(height(square_at(squares, at)));
    let is_above = 64 * height(0) + 8 * height(1) + i32::from(count == 3) * height(2) > 0;
    let transposed = (squares >> 3 & (7 * EACH)) | (squares & (7 * EACH)) << 3;
    let squares = std::hint::select_unpredictable(is_above, transposed, squares);
    let at = |at: usize| square_at(squares, at);
    let number = match count {
        3 => triple_number([at(0), at(1), at(2)]),
        _ => KING_PAIRS[usize::from(CORNER_PLACES[usize::from(at(0))])][usize::from(at(1))].into(),
    };
    (number, squares)
}
