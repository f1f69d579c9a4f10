//! The sets of 64-bit ARM. Every such processor has NEON, and some have more.

use std::arch::is_aarch64_feature_detected;

use super::InstructionSet;

/// The optional instructions are written in assembly, so one copy of the callers serves all.
#[derive(Clone, Copy, Debug)]
pub struct Neon {
    has_dot_product: bool,
    /// Carry-less multiplication of whole words. A Raspberry Pi 4 has it only for bytes.
    has_long_pmull: bool,
}

impl Neon {
    /// With no optional instruction, and then with those at hand.
    pub(super) fn detect() -> impl Iterator<Item = Self> {
        let has_neon = is_aarch64_feature_detected!("neon");
        let sets = [false, true].map(|may| Self {
            has_dot_product: may && is_aarch64_feature_detected!("dotprod"),
            has_long_pmull: may && is_aarch64_feature_detected!("pmull"),
        });
        sets.into_iter().filter(move |_| has_neon)
    }

    #[inline(always)]
    pub fn has_dot_product(self) -> bool {
        self.has_dot_product
    }

    #[inline(always)]
    pub fn has_long_pmull(self) -> bool {
        self.has_long_pmull
    }

    pub(super) fn name(self) -> &'static str {
        match self.has_dot_product || self.has_long_pmull {
            true => "neon-extended",
            false => "neon",
        }
    }
}

impl InstructionSet for Neon {
    #[inline(always)]
    fn run<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }
}
