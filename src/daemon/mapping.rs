//! A mapped file that can be read without any risk of `SIGBUS`.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::fs::File;
use std::io::{self, IoSliceMut};
use std::num::NonZeroUsize;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};

use nix::sys::mman::{MapFlags, MmapAdvise, ProtFlags, madvise, mmap, mprotect, munmap};
use nix::sys::uio::{RemoteIoVec, process_vm_readv};
use nix::unistd::Pid;

use super::lock;
use crate::format::PAGE_BYTES;

/// The kernel's page, which may be larger than a table's: a Raspberry Pi 5 has 16 KiB.
static SYSTEM_PAGE: LazyLock<usize> = LazyLock::new(|| {
    // SAFETY: it takes no pointer, and every Linux knows this name.
    unsafe { nix::libc::sysconf(nix::libc::_SC_PAGESIZE) as usize }
});

/// No kernel has larger pages, and by default a fault maps neighbours within this span.
const SPAN: usize = 64 << 10;

/// The kernel reads no more than its read-ahead for one advice, and by default that is this much.
const LONGEST_ADVICE: usize = 128 << 10;

const SLOW: Duration = Duration::from_millis(200);

/// The copies that are under way, with their starts. Like the address space, it is the process's.
static COPIES: Mutex<Vec<(Instant, Arc<Mapping>)>> = Mutex::new(Vec::new());

/// Makes the mappings that are waiting for a slow drive unreadable, so that those copies fail.
///
/// The kernel waits for a page without the lock on the address space, but if the read fails it tries
/// once more while holding it. A drive that takes half a minute to fail would keep every thread from
/// starting or allocating for as long. A revoked mapping has no second try.
pub(super) fn revoke_slow_mappings() {
    let is_slow = |(since, _): &mut (Instant, _)| since.elapsed() > SLOW;
    let slow: Vec<_> = lock(&COPIES).extract_if(.., is_slow).collect();
    for (_, mapping) in slow {
        // SAFETY: this is the whole mapping, and only system calls read it.
        let _ = unsafe { mprotect(mapping.base, mapping.len, ProtFlags::PROT_NONE) };
    }
}

/// It keeps no descriptor, so the number of tables is not bound by the descriptor limit.
pub(super) struct Mapping {
    base: NonNull<c_void>,
    len: usize,
}

// SAFETY: the pointer is never dereferenced. It is only given to system calls.
unsafe impl Send for Mapping {}
// SAFETY: as above.
unsafe impl Sync for Mapping {}

impl Mapping {
    pub fn new(file: &File, len: u64) -> io::Result<Self> {
        let len = usize::try_from(len).ok().and_then(NonZeroUsize::new);
        let len = len.ok_or(io::ErrorKind::FileTooLarge)?;
        let (protection, flags) = (ProtFlags::PROT_READ, MapFlags::MAP_SHARED);
        // SAFETY: a new mapping at an address of the kernel's choice overlaps nothing.
        let base = unsafe { mmap(None, len, protection, flags, file, 0)? };
        let len = len.get();
        let mapping = Self { base, len };
        // Read-ahead would multiply the traffic on a slow drive.
        mapping.advise(0..len, MmapAdvise::MADV_RANDOM);
        Ok(mapping)
    }

    /// Fails where a load would raise `SIGBUS`: past the end of a truncated file, or on an I/O error.
    pub fn copy(self: &Arc<Self>, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        let (start, len) = (offset as usize, buffer.len());
        if offset.saturating_add(len as u64) > self.len as u64 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let started = Instant::now();
        lock(&COPIES).push((started, self.clone()));
        if len > PAGE_BYTES {
            // Large reads, in place of a fault for each page.
            let whole = from_page_start(start..start + len, self.len, *SYSTEM_PAGE);
            for first in whole.clone().step_by(LONGEST_ADVICE) {
                let end = whole.end.min(first + LONGEST_ADVICE);
                self.advise(first..end, MmapAdvise::MADV_WILLNEED);
            }
        }
        let base = self.base.addr().get() + start;
        let source = [RemoteIoVec { base, len }];
        let copied = process_vm_readv(Pid::this(), &mut [IoSliceMut::new(buffer)], &source);
        lock(&COPIES).retain(|(since, other)| *since != started || !Arc::ptr_eq(other, self));
        // The cache has its copy now, so the resident set need not grow with all that is ever read.
        let touched = start / SPAN * SPAN..(start + len).next_multiple_of(SPAN);
        self.advise(touched, MmapAdvise::MADV_DONTNEED);
        match copied? == len {
            true => Ok(()),
            false => Err(io::ErrorKind::UnexpectedEof.into()),
        }
    }

    /// Advice is only that: the kernel may refuse it.
    fn advise(&self, range: Range<usize>, advice: MmapAdvise) {
        let Range { start, end } = from_page_start(range, self.len, *SYSTEM_PAGE);
        // SAFETY: the range lies inside the mapping, which is read-only and has no references into
        // it, so no advice can lose or change anything.
        let _ = unsafe { madvise(self.base.byte_add(start), end - start, advice) };
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the whole mapping, and nothing points into it.
        let _ = unsafe { munmap(self.base, self.len) };
    }
}

/// What of `range` lies within `len` bytes, from the start of its page. The kernel refuses advice
/// that starts elsewhere, and rounds the end by itself.
fn from_page_start(range: Range<usize>, len: usize, page: usize) -> Range<usize> {
    range.start.min(len) / page * page..range.end.min(len)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn advice_starts_at_a_page_of_any_size() {
        for (page, start) in [(4 << 10, 84 << 10), (16 << 10, 80 << 10), (SPAN, 64 << 10)] {
            assert_eq!(from_page_start(86_100..99_000, 90_000, page), start..90_000);
        }
        assert!(SPAN.is_multiple_of(*SYSTEM_PAGE));
    }
}
