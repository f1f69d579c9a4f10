//! The two steps that compilers do not vectorise well, for each set of instructions.
#![allow(unsafe_code)]

use crate::processor::{InstructionSet, Plain};

/// Every set gives the results of the portable one.
pub trait MatchKernels: InstructionSet {
    /// The least of `keys`, and its last place.
    fn least(self, keys: &[u8; 64]) -> (u8, u8);

    /// A bit for each of `symbols` that is `symbol`.
    fn places_of(self, symbols: &[u16; 16], symbol: u16) -> u16;
}

impl MatchKernels for Plain {
    #[inline(always)]
    fn least(self, keys: &[u8; 64]) -> (u8, u8) {
        let ranked = (0..64u16).map(|at| u16::from(keys[usize::from(at)]) << 8 | (63 - at));
        let [from_end, key] = ranked.fold(u16::MAX, u16::min).to_le_bytes();
        (key, 63 - from_end)
    }

    #[inline(always)]
    fn places_of(self, symbols: &[u16; 16], symbol: u16) -> u16 {
        (0..16).fold(0, |bits, at| bits | u16::from(symbols[at] == symbol) << at)
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;
    use std::mem::transmute;

    use super::MatchKernels;
    use crate::processor::{Avx2, Avx512};

    impl MatchKernels for Avx2 {
        #[inline(always)]
        fn least(self, keys: &[u8; 64]) -> (u8, u8) {
            // SAFETY: `self` proves that the processor has AVX2, and the sizes are equal.
            unsafe {
                let [low, high] = transmute::<[u8; 64], [__m256i; 2]>(*keys);
                let all = _mm256_min_epu8(low, high);
                let all = _mm_min_epu8(
                    _mm256_castsi256_si128(all),
                    _mm256_extracti128_si256::<1>(all),
                );
                let key = _mm_minpos_epu16(_mm_min_epu8(all, _mm_srli_epi16::<8>(all)));
                let wanted = _mm256_broadcastb_epi8(key);
                let low = _mm256_movemask_epi8(_mm256_cmpeq_epi8(low, wanted)) as u32;
                let high = _mm256_movemask_epi8(_mm256_cmpeq_epi8(high, wanted)) as u32;
                let places = u64::from(high) << 32 | u64::from(low);
                (
                    _mm_cvtsi128_si32(key) as u8,
                    places.leading_zeros() as u8 ^ 63,
                )
            }
        }

        #[inline(always)]
        fn places_of(self, symbols: &[u16; 16], symbol: u16) -> u16 {
            // SAFETY: `self` proves that the processor has AVX2, and the sizes are equal.
            unsafe {
                let symbols = transmute::<[u16; 16], __m256i>(*symbols);
                let equal = _mm256_cmpeq_epi16(symbols, _mm256_set1_epi16(symbol as i16));
                _mm_movemask_epi8(_mm_packs_epi16(
                    _mm256_castsi256_si128(equal),
                    _mm256_extracti128_si256::<1>(equal),
                )) as u16
            }
        }
    }

    impl MatchKernels for Avx512 {
        #[inline(always)]
        fn least(self, keys: &[u8; 64]) -> (u8, u8) {
            self.avx2().least(keys)
        }

        #[inline(always)]
        fn places_of(self, symbols: &[u16; 16], symbol: u16) -> u16 {
            self.avx2().places_of(symbols, symbol)
        }
    }
}

#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
mod arm {
    use std::arch::aarch64::*;
    use std::mem::transmute;

    use super::MatchKernels;
    use crate::processor::Neon;

    impl MatchKernels for Neon {
        #[inline(always)]
        fn least(self, keys: &[u8; 64]) -> (u8, u8) {
            let squares: [u8; 64] = const {
                let (mut squares, mut at) = ([0; 64], 0);
                while at < 64 {
                    squares[at] = at as u8;
                    at += 1;
                }
                squares
            };
            // SAFETY: `self` proves that the processor has NEON, and the sizes are equal.
            unsafe {
                let keys = transmute::<[u8; 64], [uint8x16_t; 4]>(*keys);
                let squares = transmute::<[u8; 64], [uint8x16_t; 4]>(squares);
                let halves = [vminq_u8(keys[0], keys[1]), vminq_u8(keys[2], keys[3])];
                let key = vminvq_u8(vminq_u8(halves[0], halves[1]));
                let mut last = vdupq_n_u8(0);
                for (keys, squares) in keys.into_iter().zip(squares) {
                    last = vmaxq_u8(last, vandq_u8(vceqq_u8(keys, vdupq_n_u8(key)), squares));
                }
                (key, vmaxvq_u8(last))
            }
        }

        #[inline(always)]
        fn places_of(self, symbols: &[u16; 16], symbol: u16) -> u16 {
            // SAFETY: `self` proves that the processor has NEON, and the sizes are equal.
            unsafe {
                let [low, high] = transmute::<[u16; 16], [uint16x8_t; 2]>(*symbols);
                let bits = transmute::<[u16; 8], uint16x8_t>([1, 2, 4, 8, 16, 32, 64, 128]);
                let low = vandq_u16(vceqq_u16(low, vdupq_n_u16(symbol)), bits);
                let high = vandq_u16(vceqq_u16(high, vdupq_n_u16(symbol)), bits);
                vaddvq_u16(vsliq_n_u16::<8>(low, high))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::processor::Chosen;

    #[test]
    fn every_set_finds_what_a_plain_search_finds() {
        let mut random = fastrand::Rng::with_seed(7);
        for floor in (0..=255).cycle().take(2000) {
            let keys: [u8; 64] = std::array::from_fn(|_| random.u8(floor..));
            let symbols: [u16; 16] = std::array::from_fn(|_| random.u16(..3) << 14);
            let least = *keys.iter().min().unwrap();
            let last = keys.iter().rposition(|&key| key == least).unwrap() as u8;
            let places = (0..16).filter(|&at| symbols[at] == 1 << 15);
            let wanted = ((least, last), places.map(|at| 1 << at).sum());
            for chosen in Chosen::at_hand() {
                let found = crate::with_kernels!(chosen, |kernels| (
                    kernels.least(&keys),
                    kernels.places_of(&symbols, 1 << 15)
                ));
                assert_eq!(found, wanted, "{}", chosen.name());
            }
        }
    }
}
