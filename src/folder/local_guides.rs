//! The guides that a `Folder` has read, within a budget.

use std::collections::VecDeque;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use endbase_core::Result;
use endbase_core::format::{Item, Racy};

/// A guide that starts on a cache line, so that a model's rows do not straddle two.
pub(super) struct AlignedGuide {
    bytes: Vec<u8>,
    start: usize,
}

impl AlignedGuide {
    fn new(guide: &[u8]) -> Self {
        let mut bytes = Vec::<u8>::with_capacity(guide.len() + 63);
        let start = bytes.as_ptr().addr().wrapping_neg() % 64;
        bytes.resize(start, 0);
        bytes.extend_from_slice(guide);
        Self { bytes, start }
    }

    #[inline(always)]
    pub fn bytes(&self) -> Racy<'_> {
        Racy::from(&self.bytes[self.start..])
    }
}

/// Where a guide stays for good, and is read with no lock.
pub(super) type Home = OnceLock<Arc<AlignedGuide>>;

/// The first guides get a [`Home`]. If not all can, the others take turns in half of the room.
pub(super) struct LocalGuides {
    room_at_home: AtomicUsize,
    room_for_guests: usize,
    /// The last used is at the back.
    guests: Mutex<VecDeque<(Item, Arc<AlignedGuide>)>>,
}

impl LocalGuides {
    /// Keeps at most `room` of the `total` bytes.
    pub fn new(total: usize, room: usize) -> Self {
        let room_for_guests = if total <= room { 0 } else { room / 2 };
        Self {
            room_at_home: (room - room_for_guests).into(),
            room_for_guests,
            guests: Mutex::default(),
        }
    }

    /// For a guide that is not at `home`.
    #[cold]
    pub fn fetch(
        &self,
        item: Item,
        home: &Home,
        read: impl FnOnce() -> Result<Vec<u8>>,
    ) -> Result<Arc<AlignedGuide>> {
        let guests = || self.guests.lock().unwrap_or_else(PoisonError::into_inner);
        let known = {
            let mut guests = guests();
            let place = guests.iter().rposition(|guest| guest.0 == item);
            place.and_then(|place| guests.remove(place)).map(|guest| {
                guests.push_back(guest.clone());
                guest.1
            })
        };
        if let Some(guide) = known {
            return Ok(guide);
        }
        let guide = Arc::new(AlignedGuide::new(&read()?));
        let take = |room: usize| room.checked_sub(item.len);
        if (self.room_at_home.fetch_update(Relaxed, Relaxed, take)).is_ok() {
            if home.set(guide.clone()).is_err() {
                self.room_at_home.fetch_add(item.len, Relaxed);
            }
            return Ok(guide);
        }
        let mut guests = guests();
        let mut held = item.len + guests.iter().map(|guest| guest.0.len).sum::<usize>();
        while held > self.room_for_guests
            && let Some((oldest, _)) = guests.pop_front()
        {
            held -= oldest.len;
        }
        guests.push_back((item, guide.clone()));
        Ok(guide)
    }
}

#[cfg(test)]
mod tests {
    use endbase_core::format::{FileId, Part};

    use super::*;

    #[test]
    fn guides_keep_within_their_room_and_one_in_use_is_not_read_again() {
        let (guides, homes) = (LocalGuides::new(2000, 600), [const { Home::new() }; 20]);
        let mut alive = Vec::new();
        for number in (0..20).flat_map(|number| [number, 7]) {
            let item = Item {
                file: FileId(number),
                part: Part::Guide(0),
                len: 100,
            };
            let home = &homes[number as usize];
            let read = || {
                assert!(number != 7 || alive.len() == 1);
                Ok(vec![number as u8; 100])
            };
            let guide =
                (home.get().cloned()).unwrap_or_else(|| guides.fetch(item, home, read).unwrap());
            assert_eq!(guide.bytes().to_vec(), [number as u8; 100]);
            alive.push(Arc::downgrade(&guide));
        }
        let mut held: Vec<_> = alive
            .iter()
            .filter_map(|it| it.upgrade())
            .map(|it| it.bytes().u8(0))
            .collect();
        held.sort();
        held.dedup();
        assert_eq!(held, [0, 1, 7, 17, 18, 19]);
    }
}
