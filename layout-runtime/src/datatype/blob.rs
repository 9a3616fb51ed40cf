//! Storage for state that C code fills.

use core::ffi::c_void;
use core::fmt;
use core::hash::{Hash, Hasher};
use core::mem::MaybeUninit;
use core::ops::Range;

use super::contract::Datatype;
use super::message::const_panic;
use super::opaque::opaque;
use crate::Layout;

/// What a [`Blob`] holds. Implement it on a marker type.
pub trait BlobKind {
    /// The name in files and fingerprints. Give it a version: only the name distinguishes two
    /// states of one size.
    const NAME: &'static str;

    /// The bytes that are padding in the C struct, ascending.
    const HOLES: &'static [Range<usize>] = &[];

    /// A type with the alignment of the C struct, such as `u64` or `Align64<()>`.
    type Align: Datatype + Copy;
}

/// `N` aligned bytes that start as zeros and are kept verbatim, but for the holes of `K`.
///
/// ```
/// use layout_runtime::{Blob, BlobKind, Datatype};
///
/// /// struct lcg { uint32_t count; uint64_t state; }
/// struct Lcg;
///
/// impl BlobKind for Lcg {
///     const NAME: &str = "lcg/1";
///     const HOLES: &[std::ops::Range<usize>] = &[4..8];
///     type Align = u64;
/// }
///
/// let mut state = Blob::<Lcg, 16>::zeroed();
/// state.bytes_mut().fill(7); // or hand `state.as_mut_ptr()` to C
/// assert_eq!(state.to_bytes()[2..10], [7, 7, 0, 0, 0, 0, 7, 7]);
/// assert_eq!(Blob::<Lcg, 16>::PACKED_SIZE, 12);
/// ```
#[repr(C)]
pub struct Blob<K: BlobKind, const N: usize> {
    align: [K::Align; 0],
    /// Initialised outside the holes. C may copy uninitialised padding into them.
    bytes: MaybeUninit<[u8; N]>,
}

// SAFETY: the blob is exactly its `N` bytes. Those outside the holes are initialised and may have
// any value, and the holes are never read.
unsafe impl<K: BlobKind, const N: usize> Datatype for Blob<K, N> {
    const LAYOUT: &'static Layout = &Self::describe();
}

impl<K: BlobKind, const N: usize> Blob<K, N> {
    /// All zeros.
    pub const fn zeroed() -> Self {
        Self::from_bytes([0; N])
    }

    /// Takes the state's bytes.
    pub const fn from_bytes(bytes: [u8; N]) -> Self {
        // A wrong size or hole is a compile error even if the blob is never stored.
        let _ = Self::LAYOUT;
        Self { align: [], bytes: MaybeUninit::new(bytes) }
    }

    /// A copy of the bytes, with zeros in the holes.
    pub fn to_bytes(&self) -> [u8; N] {
        let mut copy = *self;
        *copy.bytes_mut()
    }

    /// The bytes. Compiles only if `K` has no holes; otherwise use [`to_bytes`](Self::to_bytes).
    pub const fn as_bytes(&self) -> &[u8; N] {
        const { Self::assert_no_holes() };
        // SAFETY: `K` has no holes, so all `N` bytes of `self.bytes` are initialised.
        unsafe { self.bytes.assume_init_ref() }
    }

    /// Zeroes the holes and borrows the bytes.
    pub fn bytes_mut(&mut self) -> &mut [u8; N] {
        // SAFETY: the pointer is to the `N` bytes of `self.bytes`, which are borrowed mutably.
        // Only zeros are written through the view.
        let view = unsafe { &mut *self.bytes.as_mut_ptr().cast::<[MaybeUninit<u8>; N]>() };
        for hole in K::HOLES {
            view[hole.clone()].fill(MaybeUninit::new(0));
        }
        // SAFETY: the holes were the only bytes that could be uninitialised.
        unsafe { self.bytes.assume_init_mut() }
    }

    /// A pointer for C code that reads the state.
    pub const fn as_ptr(&self) -> *const c_void {
        self.bytes.as_ptr().cast()
    }

    /// A pointer for C code that writes the state. It must leave every byte outside the holes
    /// initialised.
    pub const fn as_mut_ptr(&mut self) -> *mut c_void {
        self.bytes.as_mut_ptr().cast()
    }

    #[track_caller]
    const fn describe() -> Layout {
        let (name, align) = (K::NAME, align_of::<Self>());
        assert!(!name.is_empty(), "the name of a blob cannot be empty");
        if size_of::<Self>() != N {
            const_panic!(
                "the size of `",
                name,
                "` is ",
                { N },
                ", not a multiple of its alignment, ",
                { align },
                "; use the C struct's `sizeof`"
            );
        }
        opaque::<Self>(name, K::HOLES, false)
    }

    #[track_caller]
    const fn assert_no_holes() {
        assert!(K::HOLES.is_empty(), "this blob has holes; use `to_bytes`");
    }
}

impl<K: BlobKind, const N: usize> Default for Blob<K, N> {
    fn default() -> Self {
        Self::zeroed()
    }
}

impl<K: BlobKind, const N: usize> Clone for Blob<K, N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K: BlobKind, const N: usize> Copy for Blob<K, N> {}

/// The holes do not count.
impl<K: BlobKind, const N: usize> PartialEq for Blob<K, N> {
    fn eq(&self, other: &Self) -> bool {
        self.to_bytes() == other.to_bytes()
    }
}

impl<K: BlobKind, const N: usize> Eq for Blob<K, N> {}

impl<K: BlobKind, const N: usize> Hash for Blob<K, N> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.to_bytes().hash(state);
    }
}

impl<K: BlobKind, const N: usize> fmt::Debug for Blob<K, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Blob({:?}, {:02x?})", K::NAME, self.to_bytes())
    }
}
