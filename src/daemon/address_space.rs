//! Living within `ulimit -v`.
#![allow(unsafe_code)]

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use nix::sys::resource::{RLIM_INFINITY, Resource, getrlimit};

fn limit() -> u64 {
    getrlimit(Resource::RLIMIT_AS).map_or(RLIM_INFINITY, |limits| limits.0)
}

/// glibc reserves 64 MiB for each thread's own heap, so a dozen clients would use up a gibibyte and
/// no further thread could start.
pub(super) fn share_heaps_if_limited() {
    if limit() != RLIM_INFINITY {
        // SAFETY: it takes no pointer, and locks the allocator while it changes the setting.
        #[cfg(target_env = "gnu")]
        unsafe {
            nix::libc::mallopt(nix::libc::M_ARENA_MAX, 2)
        };
    }
}

/// A file's share of the address space. Under `ulimit -v`, mappings that took all of it would leave
/// none for memory, and the next allocation would end the process.
pub(super) struct Room(u64);

static ROOM_TAKEN: AtomicU64 = AtomicU64::new(0);

impl Room {
    pub fn take(len: u64, cache_bytes: usize) -> Option<Self> {
        let allowed = limit().saturating_sub(cache_bytes as u64) / 8;
        let add = |taken: u64| taken.checked_add(len).filter(|&sum| sum <= allowed);
        ROOM_TAKEN
            .fetch_update(Relaxed, Relaxed, add)
            .ok()
            .map(|_| Self(len))
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        ROOM_TAKEN.fetch_sub(self.0, Relaxed);
    }
}
