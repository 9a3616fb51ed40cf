//! Detects the instruction set, and calls the code that is compiled for it.

use core::fmt;
use core::sync::atomic::{AtomicU8, Ordering};

use fearless_simd::Level;

use super::isa::{Isa, Job, Portable};

/// An instruction set that this machine can run the kernels with.
///
/// The best one is found at run time, with no build flags. All give the same bytes, so there is
/// no reason to choose one except to test or time it.
///
/// ```
/// use layout_runtime::{Kernel, pack};
///
/// let records = [(1_u8, 2_u32); 100];
/// let expected = pack(&records);
/// for kernel in Kernel::supported() {
///     kernel.activate();
///     assert_eq!(pack(&records), expected, "{kernel}");
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kernel(Id);

/// INVARIANT: an `Id` is created only after its instruction set has been detected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
enum Id {
    Portable = 1,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
    #[cfg(target_arch = "aarch64")]
    Neon,
}

/// An `Id`, or 0 before the first use.
static ACTIVE: AtomicU8 = AtomicU8::new(0);

impl Kernel {
    /// The kernels that this machine can run, the fastest first.
    pub fn supported() -> impl Iterator<Item = Self> {
        #[allow(unused_variables, reason = "some targets have only the portable kernel")]
        let level = Level::try_detect().unwrap_or(Level::baseline());
        let ids = [
            #[cfg(target_arch = "x86_64")]
            level.as_avx512().map(|_| Id::Avx512),
            #[cfg(target_arch = "x86_64")]
            level.as_avx2().map(|_| Id::Avx2),
            #[cfg(target_arch = "aarch64")]
            level.as_neon().map(|_| Id::Neon),
            Some(Id::Portable),
        ];
        ids.into_iter().flatten().map(Self)
    }

    /// The kernel in use: the fastest, unless another was [activated](Self::activate).
    #[inline]
    pub fn active() -> Self {
        match ACTIVE.load(Ordering::Relaxed) {
            0 => Self::activate_fastest(),
            // SAFETY: every non-zero value stored in `ACTIVE` is the discriminant of an existing `Id`.
            id => Self(unsafe { core::mem::transmute::<u8, Id>(id) }),
        }
    }

    #[cold]
    fn activate_fastest() -> Self {
        let fastest = Self::supported().next().unwrap_or(Self(Id::Portable));
        // Losing the race means that another thread has chosen, and its choice stands.
        let _ = ACTIVE.compare_exchange(0, fastest.0 as u8, Ordering::Relaxed, Ordering::Relaxed);
        Self::active()
    }

    /// Makes the whole process use this kernel. Plans that have already run keep theirs.
    pub fn activate(self) {
        ACTIVE.store(self.0 as u8, Ordering::Relaxed);
    }

    /// `avx512`, `avx2`, `neon` or `portable`.
    pub const fn name(self) -> &'static str {
        match self.0 {
            Id::Portable => "portable",
            #[cfg(target_arch = "x86_64")]
            Id::Avx2 => "avx2",
            #[cfg(target_arch = "x86_64")]
            Id::Avx512 => "avx512",
            #[cfg(target_arch = "aarch64")]
            Id::Neon => "neon",
        }
    }

    /// Runs `job` in a function compiled for this instruction set.
    #[inline(always)]
    pub(crate) fn run<J: Job>(self, job: J) -> J::Output {
        self.run_on_vectors(job).unwrap_or_else(|job| Portable.enter(job))
    }

    /// Like [`run`](Self::run), but returns the job as `Err` if this is the portable kernel.
    #[inline(always)]
    pub(crate) fn run_on_vectors<J: Job>(self, job: J) -> Result<J::Output, J> {
        match self.0 {
            Id::Portable => Err(job),
            #[cfg(target_arch = "x86_64")]
            // SAFETY: by the invariant of `Id`, the processor has AVX2.
            Id::Avx2 => Ok(job.start(unsafe { fearless_simd::Avx2::assume_supported() })),
            #[cfg(target_arch = "x86_64")]
            // SAFETY: by the invariant of `Id`, the processor has AVX-512.
            Id::Avx512 => Ok(job.start(unsafe { fearless_simd::Avx512::assume_supported() })),
            #[cfg(target_arch = "aarch64")]
            // SAFETY: by the invariant of `Id`, the processor has NEON.
            Id::Neon => Ok(job.start(unsafe { fearless_simd::Neon::assume_supported() })),
        }
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
