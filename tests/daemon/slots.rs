//! The slot protocol, under every interleaving and reordering that `loom` models.

use std::sync::Arc;
use std::sync::atomic::Ordering::{self, Relaxed};

use endbase_client::wire::{CacheWriter, Hit, Key, Slot, Word};
use loom::sync::atomic::{AtomicU64, fence};

#[derive(Default)]
struct Modelled<const FENCES: bool>(AtomicU64);

impl<const FENCES: bool> Word for Modelled<FENCES> {
    fn load(&self, order: Ordering) -> u64 {
        self.0.load(order)
    }

    fn store(&self, value: u64, order: Ordering) {
        self.0.store(value, order);
    }

    fn fence(order: Ordering) {
        if FENCES {
            fence(order);
        }
    }
}

/// A slot, and two frames of two words each. An item's words are both its key.
#[derive(Default)]
struct Memory<const FENCES: bool> {
    slot: Slot<Modelled<FENCES>>,
    frames: [[AtomicU64; 2]; 2],
}

impl<const FENCES: bool> Memory<FENCES> {
    fn write(&self, key: u64, frame: u32) {
        self.frames[frame as usize]
            .iter()
            .for_each(|word| word.store(key, Relaxed));
    }

    fn fill(&self, key: u64, frame: u32) {
        self.write(key, frame);
        self.slot.publish(Key(key), frame);
    }
}

/// Reads `key` from a slot that starts with item 1, while `change` runs.
fn check<const FENCES: bool>(key: u64, change: fn(&Memory<FENCES>)) {
    loom::model(move || {
        let memory = Arc::new(Memory::default());
        memory.fill(1, 0);
        let shared = memory.clone();
        let reader = loom::thread::spawn(move || {
            let visit = shared.slot.visit(Key(key))?;
            let frame = &shared.frames[visit.frame() as usize];
            let words = frame.each_ref().map(|word| word.load(Relaxed));
            visit.leave().map(|_| words)
        });
        change(&memory);
        let read = reader.join().unwrap();
        assert!(read.is_none_or(|words| words == [key; 2]), "a torn read");
    });
}

fn replace<const FENCES: bool>(memory: &Memory<FENCES>) {
    memory.slot.withdraw();
    memory.fill(2, 0);
}

/// Rules M5, U3.
#[test]
fn a_reader_sees_a_whole_item_or_a_miss() {
    for key in [1, 2] {
        check::<true>(key, replace);
    }
    // The same item comes back to the same frame.
    check::<true>(1, |memory| {
        memory.slot.withdraw();
        memory.write(2, 0);
        memory.fill(1, 0);
    });
    // It cools and moves, and its old frame is reused.
    check::<true>(1, |memory| {
        memory.slot.set_cool(true);
        memory.write(1, 1);
        memory.slot.withdraw();
        memory.slot.publish(Key(1), 1);
        memory.write(2, 0);
    });
}

#[test]
#[should_panic = "a torn read"]
fn the_model_notices_missing_fences() {
    check::<false>(1, replace);
}

/// Rule U3.
#[test]
fn a_result_is_discarded_if_the_item_leaves_during_the_read_and_kept_if_it_cools() {
    let (mut writer, _memory) = CacheWriter::create(0).unwrap();
    let (cache, key) = (writer.cache().clone(), Key(1 << 32));
    let slot = writer.candidates(key).last().unwrap();
    writer.slot(slot).publish(key, 3);
    assert!(cache.visit(key, 1 << 20).is_none());
    let (visit, bytes) = cache.visit(key, 8).unwrap();
    assert!(bytes.as_ptr().addr().is_multiple_of(64));
    writer.slot(slot).set_cool(true);
    assert_eq!(visit.leave(), Some(Hit { cool: true }));
    let (visit, _) = cache.visit(key, 8).unwrap();
    writer.slot(slot).withdraw();
    writer.slot(slot).publish(key, 3);
    assert_eq!(visit.leave(), None);
}
