//! A mapped file that can be read without any risk of `SIGBUS`.
//!
//! The kernel keeps a mapping's page tables until it is unmapped: 4 KiB for every 2 MiB that was
//! ever touched. So the file's own mapping is never touched, and each read maps a window of it.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::fs::File;
use std::io::{self, IoSliceMut};
use std::num::NonZeroUsize;
use std::ptr::NonNull;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};

use endbase_core::format::PAGE_BYTES;
use nix::sys::mman::{
    MRemapFlags, MapFlags, MmapAdvise, ProtFlags, madvise, mmap, mprotect, mremap, munmap,
};
use nix::sys::uio::{RemoteIoVec, process_vm_readv};
use nix::unistd::Pid;

use super::lock;

/// The kernel's page, which may be larger than a table's: a Raspberry Pi 5 has 16 KiB.
static SYSTEM_PAGE: LazyLock<usize> = LazyLock::new(|| {
    // SAFETY: it takes no pointer, and every Linux knows this name.
    unsafe { nix::libc::sysconf(nix::libc::_SC_PAGESIZE) as usize }
});

/// The kernel reads no more than its read-ahead for one advice, and by default that is this much.
const LONGEST_ADVICE: usize = 128 << 10;

const SLOW: Duration = Duration::from_millis(200);

/// The windows that are being read, with their starts. Like the address space, it is the process's.
static COPIES: Mutex<Vec<(Instant, Arc<Mapping>)>> = Mutex::new(Vec::new());

/// Makes the windows that are waiting for a slow drive unreadable, so that those copies fail.
///
/// The kernel waits for a page without the lock on the address space, but if the read fails it tries
/// once more while holding it. A drive that takes half a minute to fail would keep every thread from
/// starting or allocating for as long. A revoked window has no second try.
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
        mapping.advise(0, len, MmapAdvise::MADV_RANDOM);
        Ok(mapping)
    }

    /// Fails where a load would raise `SIGBUS`: past the end of a truncated file, or on an I/O error.
    pub fn copy(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        let len = buffer.len();
        if offset.saturating_add(len as u64) > self.len as u64 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        if len == 0 {
            return Ok(());
        }
        let skipped = offset as usize % *SYSTEM_PAGE;
        let window = Arc::new(self.window(offset as usize - skipped, skipped + len)?);
        lock(&COPIES).push((Instant::now(), window.clone()));
        if len > PAGE_BYTES {
            // Large reads, in place of a fault for each page.
            for start in (0..window.len).step_by(LONGEST_ADVICE) {
                window.advise(start, LONGEST_ADVICE, MmapAdvise::MADV_WILLNEED);
            }
        }
        let base = window.base.addr().get() + skipped;
        let source = [RemoteIoVec { base, len }];
        let copied = process_vm_readv(Pid::this(), &mut [IoSliceMut::new(buffer)], &source);
        lock(&COPIES).retain(|(_, other)| !Arc::ptr_eq(other, &window));
        match copied? == len {
            true => Ok(()),
            false => Err(io::ErrorKind::UnexpectedEof.into()),
        }
    }

    /// Maps `len` of its bytes again, with the same advice. `start` is that of a page.
    fn window(&self, start: usize, len: usize) -> io::Result<Self> {
        assert!(start < self.len);
        let flags = MRemapFlags::MREMAP_MAYMOVE;
        // SAFETY: the address lies inside this shared mapping. With an old size of 0 the kernel
        // leaves that as it is, and makes a new one where it overlaps nothing.
        let base = unsafe { mremap(self.base.byte_add(start), 0, len, flags, None)? };
        Ok(Self { base, len })
    }

    /// Advice is only that: the kernel may refuse it. `start` is that of a page.
    fn advise(&self, start: usize, len: usize, advice: MmapAdvise) {
        assert!(start < self.len);
        // SAFETY: the range lies inside the mapping, which is read-only and has no references into
        // it, so no advice can lose or change anything.
        let _ = unsafe { madvise(self.base.byte_add(start), len.min(self.len - start), advice) };
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the whole mapping, and nothing points into it.
        let _ = unsafe { munmap(self.base, self.len) };
    }
}
