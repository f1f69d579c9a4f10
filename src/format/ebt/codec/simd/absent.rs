//! Stands in on processors that have no kernels of their own.

use crate::format::Racy;
use crate::format::codec::network::{Activity, MAX_POSITION_ROWS, Row, Scores, Sums};
use crate::index::Squares;

#[derive(Clone, Copy)]
pub enum Simd {}

impl Simd {
    pub fn detect() -> Option<Self> {
        None
    }

    pub fn run<R>(self, _: impl FnOnce() -> R) -> R {
        match self {}
    }

    pub fn add_rows(self, _: usize, _: Racy, _: &Sums, _: &[Row], _: &mut Sums) {}

    pub fn scores(
        self,
        _: usize,
        _: Racy,
        _: Racy,
        _: &[&Sums],
        _: &[Row],
        _: &mut Activity,
    ) -> Scores {
        match self {}
    }

    pub fn position_rows(self, _: &Squares, _: Row) -> [Row; MAX_POSITION_ROWS] {
        match self {}
    }

    pub fn prefetch(self, _: Racy, _: usize) {}

    pub fn least_four(self, _: &[u16; 64]) -> [u16; 4] {
        match self {}
    }

    pub fn first_within(self, _: &[u16; 32], _: u16, _: u16) -> usize {
        match self {}
    }

    pub fn convolve(self, _: u128, _: [u64; 3]) -> u64 {
        match self {}
    }
}
