//! Solving for a ribbon's bits, so that chosen cells draw chosen words.

use endbase_core::format::Payload;
use endbase_core::format::codec::outcome::Ribbon;

const BAND: usize = 128;

/// The first `bits` bits of the word that `cell` draws must be those of `word`.
#[derive(Clone, Copy)]
pub(super) struct Demand {
    pub cell: u64,
    pub word: u8,
    pub bits: u8,
}

/// Whether no stretch of the ribbon has more equations than unknowns. Most seeds that fail are
/// found out here, for a tenth of the cost of elimination.
fn has_room(ribbon: &Ribbon, demands: &[Demand]) -> bool {
    let mut arrivals = vec![0; ribbon.starts];
    for demand in demands {
        arrivals[ribbon.draw(demand.cell).start - ribbon.first] += usize::from(demand.bits);
    }
    let mut waiting = 0usize;
    arrivals.into_iter().all(|arrived| {
        waiting = waiting.saturating_sub(8) + arrived;
        waiting <= BAND + 2
    })
}

/// Writes the ribbon into `payload`, whose bytes there are zero, if the demands can all be met.
pub(super) fn solve(ribbon: &Ribbon, demands: &[Demand], payload: &mut Payload) -> bool {
    if !has_room(ribbon, demands) {
        return false;
    }
    // Entry `n` is an equation whose first unknown is bit `n` of the ribbon.
    let unknowns = 8 * (ribbon.starts - 1) + BAND + 64;
    let (mut equations, mut parities) = (vec![0u128; unknowns], vec![false; unknowns]);
    for demand in demands {
        let draw = ribbon.draw(demand.cell);
        let (key, wanted) = (draw.key.reverse_bits(), draw.mask ^ u64::from(demand.word));
        for bit in 0..usize::from(demand.bits) {
            let mut at = 8 * (draw.start - ribbon.first) + bit + 1;
            let (mut taps, mut parity) = (key, wanted >> bit & 1 == 1);
            while taps != 0 {
                at += taps.trailing_zeros() as usize;
                taps >>= taps.trailing_zeros();
                if equations[at] == 0 {
                    (equations[at], parities[at]) = (taps, parity);
                }
                taps ^= equations[at];
                parity ^= parities[at];
            }
            if parity {
                return false;
            }
        }
    }
    let mut later = 0u128;
    for at in (0..unknowns).rev() {
        later <<= 1;
        let bit = ((equations[at] & later).count_ones() & 1 == 1) != parities[at];
        later |= u128::from(bit);
        payload[ribbon.first + at / 8] |= u8::from(bit) << (at % 8);
    }
    true
}
