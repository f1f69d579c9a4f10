//! A hash of each block of the solver's, since reading a block again costs as much as decoding it.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use endbase_core::format::Block;
use endbase_core::index::BLOCK_CELLS;
use twox_hash::XxHash64;

/// No digest is 0, which stands for a block that an earlier run encoded.
pub(super) struct Digests(Vec<AtomicU64>);

fn digest(cells: &Block) -> u64 {
    let mut bytes = [[0; 2]; BLOCK_CELLS];
    for (bytes, cell) in bytes.iter_mut().zip(cells) {
        *bytes = cell.to_le_bytes();
    }
    XxHash64::oneshot(0, bytes.as_flattened()) | 1
}

impl Digests {
    pub fn new(blocks: u64) -> Self {
        Self((0..blocks).map(|_| AtomicU64::new(0)).collect())
    }

    pub fn keep(&self, block: u64, cells: &Block) {
        self.0[block as usize].store(digest(cells), Relaxed);
    }

    /// Whether `cells` are those that were kept, if any were.
    pub fn agree(&self, block: u64, cells: &Block) -> Option<bool> {
        let kept = self.0.get(block as usize)?.load(Relaxed);
        (kept != 0).then(|| kept == digest(cells))
    }
}
