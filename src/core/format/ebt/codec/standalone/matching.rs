//! Finding the earlier line and column that say most about a cell.
//!
//! A block is a matrix, in which each inner piece picks one coordinate. Squares on which a piece
//! does the same job give alike lines or columns, so each earlier one keeps a running *penalty* for
//! its differences from the present one. Those with the least lend their cells.

use super::kernels::MatchKernels;
use super::symbol::VOID_SHADE;

/// The bearings from a square to the lower squares, and a few that cannot occur.
pub const PRIORS: usize = 112;
/// The last square is earlier than none, so it stands for "no such line or column".
pub(super) const NOWHERE: u8 = 63;

/// Each comparison first takes an eighth off the penalty.
const FADING: u8 = 3;
const NEAR_CHARGE: u8 = 6;
const FAR_CHARGE: u8 = 12;
const VOID_CHARGE: u8 = 5;
/// For the one cell alone: other tactics, and another symbol in the block before.
const TACTICS_CHARGE: u8 = 20;
const BEFORE_CHARGE: u8 = 10;

/// A byte for each square of one inner piece.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Bytes(pub [u8; 64]);

/// A byte for each cell, by line and again by column.
pub(super) struct Grid {
    pub lines: [Bytes; 64],
    pub columns: [Bytes; 64],
}

impl Grid {
    pub const VOID: Self = Self {
        lines: [Bytes([VOID_SHADE; 64]); 64],
        columns: [Bytes([VOID_SHADE; 64]); 64],
    };

    #[inline(always)]
    pub fn set(&mut self, line: usize, column: usize, byte: u8) {
        self.lines[line].0[column] = byte;
        self.columns[column].0[line] = byte;
    }
}

/// The standing penalty of each square for `square`, from those of the bearings.
#[inline(always)]
pub(super) fn priors_for(by_bearing: &[u8; PRIORS], square: usize) -> Bytes {
    let mut padded = [0; 2 * PRIORS + 1];
    padded[..PRIORS].copy_from_slice(by_bearing);
    let (mut priors, first) = (Bytes([0; 64]), PRIORS - square - 7 * (square / 8));
    for (rank, priors) in priors.0.as_chunks_mut::<8>().0.iter_mut().enumerate() {
        priors.copy_from_slice(&padded[first + 15 * rank..][..8]);
    }
    priors
}

#[inline(always)]
fn when(holds: bool, charge: u8) -> u8 {
    u8::from(holds).wrapping_neg() & charge
}

/// Charges each of `others` for how it differs from `shade`.
#[inline(always)]
pub(super) fn charge(penalties: &mut Bytes, others: &Bytes, shade: u8) {
    for (penalty, &other) in penalties.0.iter_mut().zip(&others.0) {
        let is_near = other.wrapping_sub(shade).wrapping_add(1) <= 2;
        let charge = when(other != shade, FAR_CHARGE)
            - when(is_near & (other != shade), FAR_CHARGE - NEAR_CHARGE);
        let charge = if other == VOID_SHADE {
            VOID_CHARGE
        } else {
            charge
        };
        *penalty = (*penalty - (*penalty >> FADING)).wrapping_add(charge);
    }
}

/// The cells that share a cell's column, or its line.
pub(super) struct Crossing<'a> {
    pub penalties: &'a Bytes,
    pub priors: &'a Bytes,
    pub shades: &'a Bytes,
    pub tactics: &'a Bytes,
    pub shades_before: &'a Bytes,
}

/// The square that matches best, and the best of those that lend another symbol.
#[derive(Clone, Copy)]
pub(super) struct Lenders {
    pub best: u8,
    pub rival: u8,
    pub best_key: u8,
    pub rival_key: u8,
}

impl Crossing<'_> {
    /// For a cell with these `tactics`, whose shade in the block before is `before`.
    #[inline(always)]
    pub fn lenders(&self, kernels: impl MatchKernels, tactics: u8, before: u8) -> Lenders {
        let mut keys = [0; 64];
        for (at, key) in keys.iter_mut().enumerate() {
            let charges = when(self.tactics.0[at] != tactics, TACTICS_CHARGE)
                + when(self.shades_before.0[at] != before, BEFORE_CHARGE);
            *key = (self.penalties.0[at].wrapping_add(charges)).saturating_add(self.priors.0[at])
                | when(self.shades.0[at] == VOID_SHADE, u8::MAX);
        }
        let (best_key, best) = kernels.least(&keys);
        let lent = self.shades.0[usize::from(best & 63)];
        for (key, &shade) in keys.iter_mut().zip(&self.shades.0) {
            *key |= when(shade == lent, u8::MAX);
        }
        let (rival_key, rival) = kernels.least(&keys);
        Lenders {
            best,
            rival,
            best_key,
            rival_key,
        }
    }
}

impl Lenders {
    /// How good the best is and how far the rival is behind, in one byte.
    #[inline(always)]
    pub fn margin(self) -> u16 {
        const GRADES: [u8; 256] = {
            let (mut grades, mut key) = ([14; 256], 0);
            while key < 144 {
                grades[key] = if key < 48 { key / 6 } else { 5 + key / 16 } as u8;
                key += 1;
            }
            grades
        };
        let behind = GRADES[usize::from(self.rival_key.wrapping_sub(self.best_key))];
        let behind = behind | when(self.rival_key == u8::MAX, 15);
        u16::from(16 * GRADES[usize::from(self.best_key)] + behind)
    }
}
