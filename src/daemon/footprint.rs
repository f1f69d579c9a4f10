//! Whether a connection keeps coming back to pages that fit the cache, or scans.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use endbase_client::wire::Key;

/// The most pages that it remembers. Of more, it follows a sample.
const SAMPLE_PAGES: usize = 256;
/// Uses of a page that are closer together are one visit.
const VISIT: Duration = Duration::from_millis(250);
/// The sample is too thin if no page of it is used for so long.
const LULL: Duration = Duration::from_secs(2);
/// How much one visit moves the share of returns.
const STEP: f32 = 1.0 / 8.0;
const SETTLED_SHARE: f32 = 0.75;

/// The pages that one connection has last missed, or hit while they were cool.
#[derive(Default)]
pub(super) struct Footprint {
    /// With the start of their last visits, oldest first.
    pages: VecDeque<(Key, Instant)>,
    /// The sample has one page in two to this power.
    thinning: u32,
    /// The share of the latest visits that were to pages which it still remembered.
    returns: f32,
    /// When it last used any page.
    last_use: Option<Instant>,
}

fn is_sampled(page: Key, thinning: u32) -> bool {
    page.0.wrapping_mul(0x9e37_79b9_7f4a_7c15).leading_zeros() >= thinning
}

impl Footprint {
    /// Notes a use of `page`. Those that lie more than `room` other pages back are forgotten.
    pub fn note(&mut self, page: Key, room: usize, now: Instant) {
        self.last_use = Some(now);
        if (self.pages.back()).is_some_and(|&(_, visited)| now - visited > LULL) {
            self.thinning = 0;
        }
        if !is_sampled(page, self.thinning) {
            return;
        }
        let place = self.pages.iter().position(|&(known, _)| known == page);
        if place.is_some_and(|place| now - self.pages[place].1 < VISIT) {
            return;
        }
        let is_return = place.and_then(|place| self.pages.remove(place)).is_some();
        self.returns += STEP * (f32::from(is_return) - self.returns);
        self.pages.push_back((page, now));
        if self.pages.len() > SAMPLE_PAGES && room >> self.thinning > SAMPLE_PAGES {
            self.thinning += 1;
            (self.pages).retain(|&(page, _)| is_sampled(page, self.thinning));
        }
        let forgotten = self.pages.len().saturating_sub(room >> self.thinning);
        self.pages.drain(..forgotten);
    }

    /// Whether it has not come as far as a page lately, as when its guides keep being pushed out.
    pub fn is_held_up(&self, now: Instant) -> bool {
        self.last_use.is_none_or(|used| now - used > VISIT)
    }

    /// Whether what it uses would stay in use if the cache kept it.
    pub fn is_settled(&self) -> bool {
        self.returns > SETTLED_SHARE
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// After a minute of ten thousand uses a second, at random among so many `pages`.
    fn is_settled(pages: u64, room: usize) -> bool {
        let (mut footprint, mut random) = (Footprint::default(), fastrand::Rng::with_seed(1));
        let start = Instant::now();
        for tick in 0..600_000 {
            let now = start + Duration::from_micros(100 * tick);
            footprint.note(Key(1 << 32 | random.u64(..pages)), room, now);
            assert!(footprint.pages.len() <= SAMPLE_PAGES);
        }
        footprint.is_settled()
    }

    #[test]
    fn only_pages_that_fit_settle_in_a_cache_of_any_size() {
        for room in [100, 5000, 100_000] {
            assert!(
                is_settled(5, room) && is_settled(room as u64 / 2, room),
                "{room}"
            );
            assert!(!is_settled(room as u64 * 4, room), "{room}");
        }
    }
}
