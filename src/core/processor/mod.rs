//! The instructions that this processor has, and the choice among them.
//!
//! A new set is a type here, a variant of [`Chosen`] and an arm of `with_kernels!`. The codecs and
//! the solver each implement their kernels for that type.

#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
mod arm;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::sync::LazyLock;

#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
pub use arm::Neon;
#[cfg(target_arch = "x86_64")]
pub use x86::{Avx2, Avx512};

/// A value proves that the processor has the instructions, since only detection makes one.
pub trait InstructionSet: Copy {
    /// Runs `work` with these instructions open to the compiler. Only code that is inlined into
    /// `work` gains, so it and what it calls are marked `#[inline(always)]`.
    fn run<R>(self, work: impl FnOnce() -> R) -> R;
}

/// What any processor has.
#[derive(Clone, Copy, Debug)]
pub struct Plain;

impl InstructionSet for Plain {
    // Kept apart, so that the caller's other arms do not pay for its room on the stack.
    #[inline(never)]
    fn run<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }
}

/// The set that this process uses.
#[derive(Clone, Copy, Debug)]
pub enum Chosen {
    Plain(Plain),
    #[cfg(target_arch = "x86_64")]
    Avx2(Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(Avx512),
    #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
    Neon(Neon),
}

impl Chosen {
    /// The best at hand, unless `ENDBASE_SIMD` names a lesser set.
    #[inline(always)]
    pub fn get() -> Self {
        static CHOSEN: LazyLock<Chosen> = LazyLock::new(|| {
            let wanted = std::env::var_os("ENDBASE_SIMD").unwrap_or_default();
            let all = Chosen::at_hand();
            let named = all.iter().find(|kernels| wanted == kernels.name());
            *named.unwrap_or(&all[all.len() - 1])
        });
        *CHOSEN
    }

    /// All that the processor can run, the best last.
    pub fn at_hand() -> Vec<Self> {
        let all = [Self::Plain(Plain)].into_iter();
        #[cfg(target_arch = "x86_64")]
        let all = all.chain(Avx2::detect().map(Self::Avx2));
        #[cfg(target_arch = "x86_64")]
        let all = all.chain(Avx512::detect().map(Self::Avx512));
        #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
        let all = all.chain(Neon::detect().map(Self::Neon));
        all.collect()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Plain(_) => "portable",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => "avx512",
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            Self::Neon(neon) => neon.name(),
        }
    }
}

/// Evaluates an expression with the process's [`InstructionSet`], or with the one in a given [`Chosen`].
/// The expression is compiled once for each set.
#[macro_export]
#[doc(hidden)]
macro_rules! with_kernels {
    (|$kernels:pat_param| $work:expr) => {
        $crate::with_kernels!($crate::processor::Chosen::get(), |$kernels| $work)
    };
    ($chosen:expr, |$kernels:pat_param| $work:expr) => {{
        use $crate::processor::Chosen;
        match $chosen {
            Chosen::Plain(set) => $crate::with_kernels!(@run set, $kernels, $work),
            #[cfg(target_arch = "x86_64")]
            Chosen::Avx2(set) => $crate::with_kernels!(@run set, $kernels, $work),
            #[cfg(target_arch = "x86_64")]
            Chosen::Avx512(set) => $crate::with_kernels!(@run set, $kernels, $work),
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            Chosen::Neon(set) => $crate::with_kernels!(@run set, $kernels, $work),
        }
    }};
    (@run $set:ident, $kernels:pat_param, $work:expr) => {
        $crate::processor::InstructionSet::run(
            $set,
            #[inline(always)]
            || {
                let $kernels = $set;
                $work
            },
        )
    };
}
