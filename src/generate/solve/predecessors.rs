//! The one operation of the solver: the cells from which a piece's move leads into a set.

use endbase_core::chess::{attacks, squares_of};
use endbase_core::index::Symmetry;
use endbase_core::{Color, Piece, Role};

use super::geometry::{Geometry, Neighbour};
use super::simd::{Lanes, Row, SolverKernels, dispatch};
use super::sparse::Change;

/// Word `a` has every square but `a`.
static OTHER_SQUARES: Row = {
    let mut row = Row::EMPTY;
    let mut square = 0;
    while square < 64 {
        row.0[square] = !(1 << square);
        square += 1;
    }
    row
};

/// Runs `$body` for each step of `$role`, so that each is compiled with constant shifts.
macro_rules! each_step {
    ($role:expr, |$ranks:ident, $files:ident| $body:expr) => {
        if matches!($role, Role::Rook | Role::Queen | Role::King) {
            each_step!(@ $ranks $files $body; (1, 0) (-1, 0) (0, 1) (0, -1));
        }
        if matches!($role, Role::Bishop | Role::Queen | Role::King) {
            each_step!(@ $ranks $files $body; (1, 1) (1, -1) (-1, 1) (-1, -1));
        }
        if $role == Role::Knight {
            each_step!(@ $ranks $files $body; (1, 2) (1, -2) (-1, 2) (-1, -2) (2, 1) (2, -1) (-2, 1) (-2, -1));
        }
    };
    (@ $ranks:ident $files:ident $body:expr; $($step:tt)*) => {
        $({ let ($ranks, $files): (i32, i32) = $step; $body; })*
    };
}

#[inline(always)]
fn slides(role: Role) -> bool {
    matches!(role, Role::Bishop | Role::Rook | Role::Queen)
}

/// The squares that a step of `files` can arrive on.
#[inline(always)]
fn arrivals(files: i32) -> u64 {
    let rank: u8 = if files >= 0 {
        0xff << files
    } else {
        0xff >> -files
    };
    u64::from_le_bytes([rank; 8])
}

/// Moves of the last piece, within words. Sliders use a Kogge-Stone fill.
#[inline(always)]
fn last_piece<K: SolverKernels>(
    kernels: K,
    role: Role,
    targets: &Row,
    occupied: u64,
    out: &mut Row,
) {
    for rank in 0..8 {
        let set = kernels.load(targets, rank);
        let empty = kernels
            .load(&OTHER_SQUARES, rank)
            .and(kernels.splat(!occupied));
        let mut found = kernels.splat(0);
        each_step!(role, |ranks, files| {
            let (step, on_board) = (8 * ranks + files, kernels.splat(arrivals(files)));
            let mut reached = set;
            if slides(role) && ranks.abs() + files.abs() <= 2 {
                let mut open = empty.and(on_board);
                for distance in [step, 2 * step, 4 * step] {
                    reached = reached.or(open.and(reached.shift_bits(distance)));
                    open = open.and(open.shift_bits(distance));
                }
            }
            found = found.or(reached.shift_bits(step).and(on_board));
        });
        kernels.add(found, out, rank);
    }
}

/// Moves of the piece before the last, between the words of a row.
#[inline(always)]
fn second_last_piece<K: SolverKernels>(
    kernels: K,
    role: Role,
    targets: &Row,
    occupied: u64,
    out: &mut Row,
) {
    let mut empty = [kernels.splat(0); 8];
    for (rank, empty) in empty.iter_mut().enumerate() {
        *empty = kernels
            .load(&OTHER_SQUARES, rank)
            .keep_lanes(!(occupied >> (8 * rank)) as u8);
    }
    each_step!(role, |ranks, files| {
        let mut ray = kernels.splat(0);
        for at in 0..8usize {
            let rank = if ranks > 0 { 7 - at } else { at };
            if !slides(role) || ranks.abs() + files.abs() > 2 {
                if let target @ 0..8 = rank.wrapping_add_signed(ranks as isize) {
                    kernels.add(kernels.load(targets, target).shift_lanes(files), out, rank);
                }
            } else if ranks == 0 {
                let (mut reached, mut open) = (kernels.load(targets, rank), empty[rank]);
                for distance in [files, 2 * files, 4 * files] {
                    reached = reached.or(open.and(reached.shift_lanes(distance)));
                    open = open.and(open.shift_lanes(distance));
                }
                kernels.add(reached.shift_lanes(files), out, rank);
            } else {
                kernels.add(ray, out, rank);
                ray = kernels
                    .load(targets, rank)
                    .or(ray.and(empty[rank]))
                    .shift_lanes(files);
            }
        }
    });
}

/// The rows of the 64 squares of an earlier piece, all else fixed.
#[derive(Clone, Copy)]
struct Board {
    first: usize,
    stride: usize,
    occupied: u64,
}

impl Board {
    #[inline(always)]
    fn row(&self, square: usize) -> usize {
        self.first + square * self.stride
    }
}

/// Along each line of the board, `ray[s] = targets[s + d] | (ray[s + d] & empty[s + d])`.
#[inline(always)]
fn slide_between_rows<K: SolverKernels>(
    kernels: K,
    (ranks, files): (i32, i32),
    board: Board,
    targets: &[Row],
    out: &mut [Row],
) {
    let on_board = |rank: i32, file: i32| (0..8).contains(&rank) && (0..8).contains(&file);
    for start in (0..64).filter(|start| !on_board(start / 8 - ranks, start % 8 - files)) {
        let (mut rank, mut file) = (start / 8, start % 8);
        let mut ray = [kernels.splat(0); 8];
        while on_board(rank + ranks, file + files) {
            let square = (8 * rank + file) as usize;
            (rank, file) = (rank + ranks, file + files);
            let (from, to) = (
                &targets[board.row(square)],
                &mut out[board.row((8 * rank + file) as usize)],
            );
            let bit = 1u64 << square;
            let open_words = if board.occupied & bit == 0 { !bit } else { 0 };
            for (part, ray) in ray.iter_mut().enumerate() {
                let empty = kernels
                    .splat(!bit)
                    .keep_lanes((open_words >> (8 * part)) as u8);
                *ray = kernels.load(from, part).or(ray.and(empty));
                kernels.add(*ray, to, part);
            }
        }
    }
}

/// Moves of any earlier inner piece, between rows.
#[inline(always)]
fn earlier_piece<K: SolverKernels>(
    kernels: K,
    piece: Piece,
    board: Board,
    targets: &[Row],
    out: &mut [Row],
) {
    if slides(piece.role) {
        for neighbour in squares_of(attacks(piece, 9, !0)).map(i32::from) {
            slide_between_rows(
                kernels,
                (neighbour / 8 - 1, neighbour % 8 - 1),
                board,
                targets,
                out,
            );
        }
        return;
    }
    for from in 0..64 {
        let mut found = [kernels.splat(0); 8];
        for to in squares_of(attacks(piece, from, 0)) {
            gather(kernels, &mut found, &targets[board.row(to.into())]);
        }
        for (rank, found) in found.into_iter().enumerate() {
            kernels.add(found, &mut out[board.row(from.into())], rank);
        }
    }
}

#[inline(always)]
fn gather<K: SolverKernels>(kernels: K, sum: &mut [K::Lanes; 8], row: &Row) {
    for (rank, sum) in sum.iter_mut().enumerate() {
        *sum = sum.or(kernels.load(row, rank));
    }
}

/// Exchanges the bits in `mask` with those `by` places higher.
#[inline(always)]
fn swap_bits<K: SolverKernels>(kernels: K, words: K::Lanes, mask: u64, by: i32) -> K::Lanes {
    let differ = words.xor(words.shift_bits(-by)).and(kernels.splat(mask));
    words.xor(differ).xor(differ.shift_bits(by))
}

/// Bit `b` becomes what bit `symmetry(b)` was.
#[inline(always)]
fn pull_bits<K: SolverKernels>(kernels: K, mut words: K::Lanes, symmetry: Symmetry) -> K::Lanes {
    if symmetry.transpose {
        words = swap_bits(kernels, words, 0x00aa_00aa_00aa_00aa, 7);
        words = swap_bits(kernels, words, 0x0000_cccc_0000_cccc, 14);
        words = swap_bits(kernels, words, 0x0000_0000_f0f0_f0f0, 28);
    }
    if symmetry.flip & 7 != 0 {
        words = swap_bits(kernels, words, 0x5555_5555_5555_5555, 1);
        words = swap_bits(kernels, words, 0x3333_3333_3333_3333, 2);
        words = swap_bits(kernels, words, 0x0f0f_0f0f_0f0f_0f0f, 4);
    }
    if symmetry.flip & 56 != 0 {
        words = swap_bits(kernels, words, 0x00ff_00ff_00ff_00ff, 8);
        words = swap_bits(kernels, words, 0x0000_ffff_0000_ffff, 16);
        words = swap_bits(kernels, words, 0x0000_0000_ffff_ffff, 32);
    }
    words
}

/// Moves of an outer king into the slices of `group`, which share one symmetry.
#[inline(always)]
fn outer_king<K: SolverKernels>(
    kernels: K,
    geometry: &Geometry,
    group: &[Neighbour],
    set: Set,
    out: &mut [Row],
) {
    let (rows, symmetry) = (geometry.rows(), group[0].1);
    let mut slices = [&[][..]; 8];
    let mut count = 0;
    for &(slice, _) in group.iter().filter(|&&(slice, _)| set.counts(slice)) {
        slices[count] = &set.rows[slice * rows..][..rows];
        count += 1;
    }
    if count == 0 {
        return;
    }
    let mut image = [0; 64];
    if symmetry != Symmetry::IDENTITY {
        image = std::array::from_fn(|square| usize::from(symmetry.square(square as u8)));
    }
    for (number, out) in out.iter_mut().enumerate() {
        let source = match symmetry {
            Symmetry::IDENTITY => number,
            _ => (image[number / 64] * 64 + image[number % 64]) & (rows - 1),
        };
        let mut found = [kernels.splat(0); 8];
        for slice in &slices[..count] {
            gather(kernels, &mut found, &slice[source]);
        }
        let mut pulled = Row::EMPTY;
        for (rank, found) in found.into_iter().enumerate() {
            match symmetry {
                Symmetry::IDENTITY => kernels.add(found, out, rank),
                _ => pull_bits(kernels, found, symmetry).store(&mut pulled, rank),
            }
        }
        if symmetry != Symmetry::IDENTITY {
            for (word, &source) in out.0.iter_mut().zip(&image) {
                *word |= pulled.0[source & 63];
            }
        }
    }
}

/// A set of a stage's cells.
#[derive(Clone, Copy)]
pub(super) struct Set<'a> {
    pub rows: &'a [Row],
    /// If given, the slices without a change count as empty.
    pub only: Option<&'a [Change]>,
}

impl Set<'_> {
    #[inline(always)]
    fn counts(&self, slice: usize) -> bool {
        self.only.is_none_or(|only| !only[slice].is_none())
    }
}

dispatch! {
    /// Adds to `out` the cells of `slice` from which a piece of `mover`, not a pawn, moves into
    /// `set`. Cells in which pieces share a square get no meaningful answer.
    pub(super) fn add_predecessors<kernels>(geometry: &Geometry, fixed: u64, slice: usize, mover: Color, set: Set, out: &mut [Row]) {
        for group in geometry.slices[slice].neighbours[mover as usize].chunk_by(|a, b| a.1 == b.1) {
            outer_king(kernels, geometry, group, set, out);
        }
        if !set.counts(slice) {
            return;
        }
        let rows = geometry.rows();
        let targets = &set.rows[slice * rows..][..rows];
        let (earlier, last_two) = geometry.pieces()[geometry.inner.clone()].split_at(geometry.inner.len() - 2);
        for (digit, &piece) in earlier.iter().rev().enumerate().filter(|(_, piece)| piece.color == mover) {
            let stride = 1 << (6 * digit);
            for other in 0..rows / 64 {
                let occupied = if earlier.len() == 2 { fixed | 1 << other } else { fixed };
                earlier_piece(kernels, piece, Board { first: other * (64 / stride), stride, occupied }, targets, out);
            }
        }
        for (number, (targets, out)) in targets.iter().zip(out).enumerate() {
            let Some(occupied) = geometry.row_occupancy(fixed, number) else { continue };
            if last_two[0].color == mover {
                second_last_piece(kernels, last_two[0].role, targets, occupied, out);
            }
            if last_two[1].color == mover {
                last_piece(kernels, last_two[1].role, targets, occupied, out);
            }
        }
    }
}

dispatch! {
    /// Clears the cells of a slice in which two pieces share a square.
    pub(super) fn keep_free<kernels>(geometry: &Geometry, fixed: u64, rows: &mut [Row]) {
        for (number, row) in rows.iter_mut().enumerate() {
            let empty = !geometry.row_occupancy(fixed, number).unwrap_or(!0);
            for rank in 0..8 {
                let free = kernels.load(&OTHER_SQUARES, rank).and(kernels.splat(empty)).keep_lanes((empty >> (8 * rank)) as u8);
                kernels.load(row, rank).and(free).store(row, rank);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use endbase_core::index::Squares;

    use super::*;
    use crate::solve::geometry::occupancy;
    use crate::solve::stages::Stages;

    fn holds(rows: &[Row], cell: usize) -> bool {
        rows[cell >> 12].0[cell >> 6 & 63] >> (cell & 63) & 1 == 1
    }

    /// The plain twin: tries each move of each piece.
    fn leads_into(
        geometry: &Geometry,
        squares: Squares,
        occupied: u64,
        mover: Color,
        set: &[Row],
    ) -> bool {
        let movers = (geometry.pawns..geometry.inner.end)
            .filter(|&slot| geometry.pieces()[slot].color == mover);
        movers.into_iter().any(|slot| {
            squares_of(attacks(geometry.pieces()[slot], squares[slot], occupied)).any(|to| {
                let mut after = squares;
                after[slot] = to;
                let kings = [after[geometry.pawns], after[geometry.pawns + 1]];
                geometry.slice_of(kings).is_some_and(|(slice, symmetry)| {
                    let rows = set
                        .get(slice * geometry.rows()..)
                        .filter(|rows| !rows.is_empty());
                    rows.is_some_and(|rows| holds(rows, geometry.cell_of(&symmetry.squares(after))))
                })
            })
        })
    }

    #[test]
    fn the_kernels_agree_with_trying_each_move() {
        let mut random = fastrand::Rng::with_seed(3);
        for name in [
            "KQvK", "KPvK", "KNvKP", "KBvKN", "KRPvKQ", "KNNvKB", "KQRvKR", "KRBvKQN", "KQNvKRB",
        ] {
            let geometry = Geometry::new(name.parse().unwrap());
            // Six pieces fit a test only with the slices near the corner.
            let slices = geometry.slices.len().min((1 << 15) / geometry.rows());
            let mut sparse_word = |_| (0..5).fold(!0, |word, _| word & random.u64(..));
            let set: Vec<Row> = (0..slices * geometry.rows())
                .map(|_| Row(std::array::from_fn(&mut sparse_word)))
                .collect();
            let mut only = vec![Change::Much; slices];
            only.resize(geometry.slices.len(), Change::None);
            let pawns = Stages::new(&geometry).squares(0);
            for mover in Color::ALL.repeat(3) {
                let slice = random.usize(..slices);
                let squares = geometry.fixed_squares(pawns, slice);
                let Some(fixed) = geometry.fixed_occupancy(&squares) else {
                    continue;
                };
                let mut found = vec![Row::EMPTY; geometry.rows()];
                add_predecessors(
                    &geometry,
                    fixed,
                    slice,
                    mover,
                    Set {
                        rows: &set,
                        only: Some(&only),
                    },
                    &mut found,
                );
                keep_free(&geometry, fixed, &mut found);
                for cell in (0..2000).map(|_| random.usize(..geometry.rows() << 12)) {
                    let squares = geometry.cell_squares(squares, cell);
                    let occupied = occupancy(&squares[..geometry.inner.end]);
                    let expected = occupied.is_some_and(|occupied| {
                        leads_into(&geometry, squares, occupied, mover, &set)
                    });
                    assert_eq!(
                        holds(&found, cell),
                        expected,
                        "{name} {mover:?} {squares:?}"
                    );
                }
            }
        }
    }
}
