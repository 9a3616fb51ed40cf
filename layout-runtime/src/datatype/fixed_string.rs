//! Text of bounded length that is stored inline.

use core::borrow::Borrow;
use core::fmt;
use core::hash::{Hash, Hasher};
use core::ops::Deref;
use core::str::{FromStr, Utf8Error};

use super::constructors::layout_of;
use super::contract::{Datatype, Visitor};
use crate::layout::{Array, Kind, Layout, LogicalType};

/// UTF-8 text of at most `N` bytes, stored inline and padded with zeros.
///
/// It is `S<N>` in NumPy, a string in HDF5 and `char[N]` in C. Text of `N` bytes has no terminator.
///
/// ```
/// use layout_runtime::{FixedString, pack, unpack};
///
/// let label: FixedString<6> = "μ+".parse()?;
/// assert!(label.starts_with('μ'));
/// assert_eq!(pack(&[label]), b"\xCE\xBC+\0\0\0");
///
/// assert!("positron".parse::<FixedString<6>>().is_err());
/// assert!(unpack::<FixedString<2>>(b"\xCE+").is_err());
/// # Ok::<(), layout_runtime::FixedStringError>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct FixedString<const N: usize> {
    /// INVARIANT: UTF-8 with no zero byte, then zeros. The derived comparisons agree with `str`.
    bytes: [u8; N],
}

/// Why text or bytes are not a [`FixedString`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FixedStringError {
    /// The text is longer than the capacity.
    #[error("text of {len} bytes exceeds the capacity of {capacity} bytes")]
    TooLong {
        /// The length of the text in bytes.
        len: usize,
        /// The `N` of the `FixedString`.
        capacity: usize,
    },
    /// The text contains a zero byte, which C would take as its end.
    #[error("text contains a zero byte at index {index}")]
    ZeroByte {
        /// The index of the first zero byte.
        index: usize,
    },
    /// The bytes are not UTF-8.
    #[error("text is not UTF-8 from byte {}", .0.valid_up_to())]
    InvalidUtf8(#[source] Utf8Error),
}

impl<const N: usize> FixedString<N> {
    /// The empty string.
    pub const EMPTY: Self = Self { bytes: [0; N] };

    /// Copies `text`.
    ///
    /// # Errors
    ///
    /// If `text` is longer than `N` bytes, or contains a zero byte. It is never truncated.
    pub const fn new(text: &str) -> Result<Self, FixedStringError> {
        let (text, mut bytes) = (text.as_bytes(), [0; N]);
        if text.len() > N {
            return Err(FixedStringError::TooLong { len: text.len(), capacity: N });
        }
        let index = text_len(text);
        if index < text.len() {
            return Err(FixedStringError::ZeroByte { index });
        }
        bytes.split_at_mut(text.len()).0.copy_from_slice(text);
        Ok(Self { bytes })
    }

    /// The text, without the zero padding.
    pub const fn as_str(&self) -> &str {
        match str::from_utf8(self.bytes.split_at(text_len(&self.bytes)).0) {
            Ok(text) => text,
            Err(_) => unreachable!(),
        }
    }
}

/// The index of the first zero byte, or the length.
#[inline]
const fn text_len(bytes: &[u8]) -> usize {
    let mut len = 0;
    while len < bytes.len() && bytes[len] != 0 {
        len += 1;
    }
    len
}

/// Checks the invariant of [`FixedString`].
#[inline(always)]
fn validate(bytes: &[u8]) -> Result<(), FixedStringError> {
    if is_padded_ascii(bytes) { Ok(()) } else { validate_non_ascii(bytes) }
}

/// Whether `bytes` are ASCII, with no zero before a non-zero byte. It tests eight bytes at a time.
#[inline(always)]
fn is_padded_ascii(bytes: &[u8]) -> bool {
    const HIGH_BITS: u64 = u64::from_ne_bytes([0x80; 8]);
    let (words, remainder) = bytes.as_chunks();
    let mut last_word = [0; 8];
    last_word[..remainder.len()].copy_from_slice(remainder);
    let (mut violations, mut previous) = (0, HIGH_BITS);
    let mut check_word = |word: [u8; 8]| {
        let word = u64::from_le_bytes(word);
        // For ASCII, this sets the high bit of exactly the non-zero bytes.
        let non_zero = word.wrapping_add(!HIGH_BITS);
        violations |= word | non_zero & !(non_zero << 8 | previous >> 56);
        previous = non_zero;
    };
    words.iter().copied().for_each(&mut check_word);
    check_word(last_word);
    violations & HIGH_BITS == 0
}

/// [`validate`] for any bytes.
fn validate_non_ascii(bytes: &[u8]) -> Result<(), FixedStringError> {
    let (text, padding) = bytes.split_at(text_len(bytes));
    if padding.iter().any(|&byte| byte != 0) {
        return Err(FixedStringError::ZeroByte { index: text.len() });
    }
    str::from_utf8(bytes).map(drop).map_err(FixedStringError::InvalidUtf8)
}

// SAFETY: the type is transparent over the array that the layout describes.
unsafe impl<const N: usize> Datatype for FixedString<N> {
    const LAYOUT: &'static Layout =
        &layout_of::<Self>("FixedString", Kind::Array(Array::new(u8::LAYOUT, N)))
            .with_const_logical_type(LogicalType::Utf8String)
            .validated();
    const HAS_CONSTANT_DEFAULT: bool = true;

    #[inline(always)]
    fn visit(visitor: &mut impl Visitor) {
        visitor.elements::<u8>();
        visitor.validate_bytes::<Self, _>(validate);
    }
}

impl<const N: usize> Default for FixedString<N> {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl<const N: usize> FromStr for FixedString<N> {
    type Err = FixedStringError;

    fn from_str(text: &str) -> Result<Self, FixedStringError> {
        Self::new(text)
    }
}

impl<const N: usize> TryFrom<&str> for FixedString<N> {
    type Error = FixedStringError;

    fn try_from(text: &str) -> Result<Self, FixedStringError> {
        Self::new(text)
    }
}

impl<const N: usize> Deref for FixedString<N> {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl<const N: usize> AsRef<str> for FixedString<N> {
    fn as_ref(&self) -> &str {
        self
    }
}

impl<const N: usize> Borrow<str> for FixedString<N> {
    fn borrow(&self) -> &str {
        self
    }
}

/// Hashes as `str` does, which [`Borrow`] requires.
impl<const N: usize> Hash for FixedString<N> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}

impl<const N: usize> PartialEq<str> for FixedString<N> {
    fn eq(&self, other: &str) -> bool {
        self.as_str() == other
    }
}

impl<const N: usize> PartialEq<&str> for FixedString<N> {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl<const N: usize> fmt::Display for FixedString<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl<const N: usize> fmt::Debug for FixedString<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}
