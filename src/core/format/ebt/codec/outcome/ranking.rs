//! The order in which a network puts the outcomes of a cell.

use crate::format::codec::network::SCORE_PER_BIT;

pub const OUTCOMES: usize = 5;
pub const MAX_MARGIN: u32 = 15;

/// The outcomes from likeliest to least likely, and by how many bits each leads the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ranking(u32);

impl Ranking {
    #[inline(always)]
    pub(super) fn of(scores: [i32; OUTCOMES]) -> Self {
        const SORTER: [(usize, usize); 9] = [
            (0, 3),
            (1, 4),
            (0, 2),
            (1, 3),
            (0, 1),
            (2, 4),
            (1, 2),
            (3, 4),
            (2, 3),
        ];
        let mut keys = scores;
        for (outcome, key) in keys.iter_mut().enumerate() {
            *key = *key << 3 | outcome as i32;
        }
        for (high, low) in SORTER {
            (keys[high], keys[low]) = (keys[high].max(keys[low]), keys[high].min(keys[low]));
        }
        let mut packed = (keys[OUTCOMES - 1] as u32 & 7) << 28;
        for place in 0..OUTCOMES - 1 {
            let lead = (keys[place] >> 3).wrapping_sub(keys[place + 1] >> 3) as u32;
            packed |= (lead / SCORE_PER_BIT as u32).min(MAX_MARGIN) << (4 * place);
            packed |= (keys[place] as u32 & 7) << (16 + 3 * place);
        }
        Self(packed)
    }

    /// A ranking of which only the first choice and its margin are known.
    #[inline(always)]
    pub(super) fn first_of(scores: [i32; OUTCOMES]) -> Self {
        let (mut first, mut second) = (i32::MIN, i32::MIN);
        for (outcome, score) in (0..).zip(scores) {
            let key = score << 3 | outcome;
            (first, second) = (first.max(key), second.max(first.min(key)));
        }
        let lead = ((first >> 3) - (second >> 3)) as u32;
        Self((first as u32 & 7) << 16 | (lead / SCORE_PER_BIT as u32).min(MAX_MARGIN))
    }

    #[inline(always)]
    pub fn outcome(self, place: usize) -> u16 {
        (self.0 >> (16 + 3 * place) & 7) as u16
    }

    #[inline(always)]
    pub fn margin(self, place: usize) -> u32 {
        self.0 >> (4 * place) & 15
    }

    /// The outcome of a cell with these words.
    #[inline(always)]
    pub(super) fn resolve(self, mut filter: u64, correction: u64) -> u16 {
        for place in 0..OUTCOMES - 1 {
            if filter.trailing_zeros() < self.margin(place) || correction >> place & 1 == 0 {
                return self.outcome(place);
            }
            filter >>= self.margin(place);
        }
        self.outcome(OUTCOMES - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outcomes_are_ranked_by_score_and_then_by_number() {
        for digits in 0..5i32.pow(5) {
            let scores = [1, 5, 25, 125, 625].map(|unit| digits / unit % 5 * 300 - 600);
            let mut order = [0, 1, 2, 3, 4];
            order.sort_by_key(|&outcome| std::cmp::Reverse((scores[outcome], outcome)));
            let ranking = Ranking::of(scores);
            assert_eq!(
                [0, 1, 2, 3, 4].map(|place| usize::from(ranking.outcome(place))),
                order
            );
            let first = Ranking::first_of(scores);
            assert_eq!(
                (first.outcome(0), first.margin(0)),
                (ranking.outcome(0), ranking.margin(0))
            );
            for (place, pair) in order.windows(2).enumerate() {
                let lead = (scores[pair[0]] - scores[pair[1]]) / 64;
                assert_eq!(ranking.margin(place), lead.min(15) as u32);
            }
        }
    }
}
