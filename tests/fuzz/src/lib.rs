//! The fuzz targets, under an allocator that takes a huge request for a crash.

use std::alloc::{GlobalAlloc, Layout, System};

pub use testkit::fuzz::{targets, text};

/// libFuzzer sees only memory that is touched, and a hostile length may ask for more than that.
struct Bounded;

const MAX_ALLOCATION: usize = 16 << 20;

#[global_allocator]
static ALLOCATOR: Bounded = Bounded;

// SAFETY: each call goes to the system's allocator unchanged, or ends the process.
unsafe impl GlobalAlloc for Bounded {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() > MAX_ALLOCATION {
            std::process::abort();
        }
        // SAFETY: the caller's promises are those that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: `pointer` came from `System`, with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}
