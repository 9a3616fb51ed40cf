//! What kernels need to know about each instruction set.

use fearless_simd::{Fallback, Simd, u8x16};

use super::vector::Vector;

/// Proof that an instruction set is available, and its vector types.
pub(crate) trait Isa: Copy {
    /// The token that `fearless_simd` takes.
    type Simd: Simd;
    /// The widest vector.
    type Wide: Vector<Self::Simd>;
    /// The widest vector whose bytes one instruction can permute freely.
    type Permuted: Vector<Self::Simd>;
    /// Whether vector operations are real instructions.
    const HAS_VECTORS: bool = true;
    /// Whether one instruction stores any subset of a vector's bytes.
    const HAS_MASKED_STORES: bool = false;

    fn simd(self) -> Self::Simd;

    /// Runs `job` in a function compiled for this instruction set.
    #[inline(always)]
    fn enter<J: Job>(self, job: J) -> J::Output {
        self.simd().vectorize(
            #[inline(always)]
            move || job.run(self),
        )
    }
}

/// Work that is compiled once for each instruction set.
pub(crate) trait Job: Sized {
    type Output;

    /// Must be `#[inline(always)]`, like everything it calls that takes `isa`: code that is not
    /// inlined is compiled for the baseline.
    fn run<I: Isa>(self, isa: I) -> Self::Output;

    /// What the dispatcher calls, from code that is compiled for the baseline. A job overrides it
    /// to avoid entering `I` when it needs no vectors.
    #[inline(always)]
    #[allow(dead_code, reason = "on targets with no vector kernel")]
    fn start<I: Isa>(self, isa: I) -> Self::Output {
        isa.enter(self)
    }
}

/// Whether [`get_baseline_simd`] has real vector instructions.
pub(crate) const HAS_BASELINE_VECTORS: bool = cfg!(any(
    all(target_arch = "x86_64", target_feature = "sse2"),
    all(target_arch = "aarch64", target_feature = "neon"),
));

/// The vectors that every processor of the target has, which inlined code can use with no dispatch.
#[inline(always)]
pub(crate) fn get_baseline_simd() -> impl Simd {
    cfg_select! {
        all(target_arch = "x86_64", target_feature = "sse2") => {
            // SAFETY: the whole program is compiled for SSE2.
            unsafe { fearless_simd::Sse2::assume_supported() }
        }
        all(target_arch = "aarch64", target_feature = "neon") => {
            // SAFETY: the whole program is compiled for NEON.
            unsafe { fearless_simd::Neon::assume_supported() }
        }
        _ => Fallback::new(),
    }
}

/// Plain Rust, which runs anywhere.
#[derive(Clone, Copy)]
pub(crate) struct Portable;

impl Isa for Portable {
    type Simd = Fallback;
    type Wide = u8x16<Fallback>;
    type Permuted = u8x16<Fallback>;
    const HAS_VECTORS: bool = false;

    #[inline(always)]
    fn simd(self) -> Fallback {
        Fallback::new()
    }

    // Not inlined, so that the dispatcher stays a few instructions long.
    #[inline(never)]
    fn enter<J: Job>(self, job: J) -> J::Output {
        job.run(self)
    }
}

#[cfg(target_arch = "x86_64")]
impl Isa for fearless_simd::Avx2 {
    type Simd = Self;
    type Wide = fearless_simd::u8x32<Self>;
    type Permuted = u8x16<Self>;

    #[inline(always)]
    fn simd(self) -> Self {
        self
    }
}

#[cfg(target_arch = "x86_64")]
impl Isa for fearless_simd::Avx512 {
    type Simd = Self;
    type Wide = fearless_simd::u8x64<Self>;
    type Permuted = fearless_simd::u8x64<Self>;
    const HAS_MASKED_STORES: bool = true;

    #[inline(always)]
    fn simd(self) -> Self {
        self
    }
}

#[cfg(target_arch = "aarch64")]
impl Isa for fearless_simd::Neon {
    type Simd = Self;
    type Wide = u8x16<Self>;
    type Permuted = u8x16<Self>;

    #[inline(always)]
    fn simd(self) -> Self {
        self
    }
}
