//! Kernels for the processor at hand. Each has a plain twin beside its caller.

#[cfg_attr(target_arch = "x86_64", path = "avx2.rs")]
#[cfg_attr(not(target_arch = "x86_64"), path = "absent.rs")]
mod kernels;

pub use kernels::Simd;

/// Runs `work` with the processor's vector instructions open to the compiler. Only code that is
/// inlined into `work` gains, so it and what it calls are marked `#[inline(always)]`.
#[inline(always)]
pub fn accelerated<R>(work: impl FnOnce() -> R) -> R {
    match Simd::detect() {
        Some(simd) => simd.run(work),
        None => unaccelerated(work),
    }
}

#[inline(never)]
fn unaccelerated<R>(work: impl FnOnce() -> R) -> R {
    work()
}
