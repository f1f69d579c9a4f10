//! Bytes that another process may rewrite while they are read.
//!
//! A `&[u8]` promises that its bytes stand still, so none is ever made over shared memory. Each
//! load here behaves as relaxed atomic loads of its bytes. Rust has no wide form of those, so the
//! common processors do it in one instruction of assembly. On the others only shared memory is
//! loaded atomically, since the bytes behind a `&[u8]` may not be taken for atomics.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::sync::atomic::AtomicU8;

/// A run of bytes that are read by value. Two reads of one place may differ, and a number may be
/// torn, so a reader copes with any bytes at all. What lies past the end reads as zero.
#[derive(Clone, Copy)]
pub struct Racy<'a> {
    start: *const u8,
    len: usize,
    #[cfg(not(any(
        target_arch = "x86_64",
        all(target_arch = "aarch64", target_endian = "little")
    )))]
    is_atomic: bool,
    lent: PhantomData<&'a [u8]>,
}

// SAFETY: it only reads, and atomically where the bytes can change.
unsafe impl Send for Racy<'_> {}
// SAFETY: as above.
unsafe impl Sync for Racy<'_> {}

impl<'a, T: AsRef<[u8]> + ?Sized> From<&'a T> for Racy<'a> {
    #[inline(always)]
    fn from(bytes: &'a T) -> Self {
        let bytes = bytes.as_ref();
        Self {
            start: bytes.as_ptr(),
            len: bytes.len(),
            #[cfg(not(any(
                target_arch = "x86_64",
                all(target_arch = "aarch64", target_endian = "little")
            )))]
            is_atomic: false,
            lent: PhantomData,
        }
    }
}

macro_rules! loads {
    ($($number:ident: $x86:literal, $arm:literal;)*) => {$(
        /// The little-endian number at byte `at`.
        #[inline(always)]
        pub fn $number(self, at: usize) -> $number {
            if self.len.checked_sub(size_of::<$number>()).is_none_or(|last| at > last) {
                return 0;
            }
            #[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_endian = "little")))]
            {
                let value: u64;
                // SAFETY: the bytes lie within the run, and the instruction only loads them.
                unsafe {
                    #[cfg(target_arch = "x86_64")]
                    std::arch::asm!($x86, out(reg) value, in(reg) self.start, in(reg) at,
                        options(nostack, readonly, preserves_flags));
                    #[cfg(target_arch = "aarch64")]
                    std::arch::asm!($arm, out(reg) value, in(reg) self.start, in(reg) at,
                        options(nostack, readonly, preserves_flags));
                }
                value as $number
            }
            #[cfg(not(any(target_arch = "x86_64", all(target_arch = "aarch64", target_endian = "little"))))]
            $number::from_le_bytes(std::array::from_fn(|byte| {
                let place = self.start.wrapping_add(at + byte);
                match self.is_atomic {
                    // SAFETY: the byte lies within the run, which was lent as atomics.
                    true => unsafe { &*place.cast::<AtomicU8>() }.load(std::sync::atomic::Ordering::Relaxed),
                    // SAFETY: the byte lies within the run, which was lent as bytes that stand still.
                    false => unsafe { place.read() },
                }
            }))
        }
    )*};
}

impl<'a> Racy<'a> {
    /// Bytes that may change. It only makes relaxed loads, so their memory may be read-only.
    #[inline(always)]
    pub fn changing(bytes: &'a [AtomicU8]) -> Self {
        Self {
            start: bytes.as_ptr().cast(),
            len: bytes.len(),
            #[cfg(not(any(
                target_arch = "x86_64",
                all(target_arch = "aarch64", target_endian = "little")
            )))]
            is_atomic: true,
            lent: PhantomData,
        }
    }

    loads! {
        u8: "movzx {0:e}, byte ptr [{1} + {2}]", "ldrb {0:w}, [{1}, {2}]";
        u16: "movzx {0:e}, word ptr [{1} + {2}]", "ldrh {0:w}, [{1}, {2}]";
        u32: "mov {0:e}, dword ptr [{1} + {2}]", "ldr {0:w}, [{1}, {2}]";
        u64: "mov {0}, qword ptr [{1} + {2}]", "ldr {0}, [{1}, {2}]";
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// For kernels, which load vectors from it in assembly too.
    #[inline(always)]
    pub fn as_ptr(self) -> *const u8 {
        self.start
    }

    /// The first `len` bytes, or all if there are fewer.
    #[inline(always)]
    pub fn take(self, len: usize) -> Self {
        let len = len.min(self.len);
        Self { len, ..self }
    }

    /// What follows the first `len` bytes, which may be nothing.
    #[inline(always)]
    pub fn skip(self, len: usize) -> Self {
        let len = len.min(self.len);
        Self {
            start: self.start.wrapping_add(len),
            len: self.len - len,
            ..self
        }
    }

    #[inline(always)]
    pub fn split_at_checked(self, middle: usize) -> Option<(Self, Self)> {
        (middle <= self.len).then(|| (self.take(middle), self.skip(middle)))
    }

    /// Fills `out` from the start of the run.
    #[inline(always)]
    pub fn copy_to(self, out: &mut [u8]) {
        let whole = out.len().min(self.len) / 8 * 8;
        let (words, rest) = out.split_at_mut(whole);
        for (at, word) in words.as_chunks_mut().0.iter_mut().enumerate() {
            *word = self.u64(8 * at).to_le_bytes();
        }
        for (at, byte) in rest.iter_mut().enumerate() {
            *byte = self.u8(whole + at);
        }
    }

    /// The `N` bytes from byte `at`.
    #[inline(always)]
    pub fn array<const N: usize>(self, at: usize) -> [u8; N] {
        let mut bytes = [0; N];
        self.skip(at).copy_to(&mut bytes);
        bytes
    }

    pub fn to_vec(self) -> Vec<u8> {
        let mut bytes = vec![0; self.len];
        self.copy_to(&mut bytes);
        bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_little_endian_and_zero_past_the_end() {
        let bytes: Vec<u8> = (1..=11).collect();
        let racy = Racy::from(&bytes);
        assert_eq!((racy.u8(10), racy.u16(1)), (11, 0x0302));
        assert_eq!(racy.skip(3).u32(1), 0x0807_0605);
        assert_eq!(racy.u64(3), 0x0b0a_0908_0706_0504);
        assert_eq!((racy.u64(4), racy.u8(usize::MAX)), (0, 0));
        assert_eq!(racy.take(10).array(8), [9, 10, 0, 0]);
        assert_eq!((racy.to_vec(), racy.skip(12).len()), (bytes.clone(), 0));
        let cells = Vec::from_iter(bytes.iter().map(|&byte| AtomicU8::new(byte)));
        assert_eq!(Racy::changing(&cells).skip(2).to_vec(), bytes[2..]);
    }
}
