//! Compares slices of records by the bits of their fields.

use core::{fmt, slice};

use super::dispatch;
use super::slices::image;
use crate::inspect::{self, Difference};
use crate::{AsDatatype, Datatype};

/// Whether two slices have the same length and the same bits in every field. Padding is ignored.
///
/// Unlike `==`, a NaN equals itself, and `0.0` does not equal `-0.0`.
///
/// ```
/// use layout_runtime::bits_eq;
///
/// assert!(bits_eq(&[(1_u8, f64::NAN)], &[(1, f64::NAN)]));
/// assert!(!bits_eq(&[0.0_f64], &[-0.0]));
/// ```
#[inline(always)]
pub fn bits_eq<T: AsDatatype>(left: &[T], right: &[T]) -> bool {
    dispatch::compare_records(left, right)
}

/// The first field in which two slices differ, ignoring padding; `None` if they are [`bits_eq`].
///
/// ```
/// let difference = layout_runtime::diff(&[(1_u8, 0.5_f64), (2, 0.5)], &[(1, 0.5), (2, 1.5)]);
/// assert_eq!(difference.unwrap().to_string(), "record 1, field `1`: 0.5 != 1.5");
/// ```
pub fn diff<T: AsDatatype>(left: &[T], right: &[T]) -> Option<Difference> {
    differences(left, right).next()
}

/// Every field in which two slices differ, in order, and last any difference in length.
pub fn differences<'a, T: AsDatatype>(
    left: &'a [T],
    right: &'a [T],
) -> impl Iterator<Item = Difference> + 'a {
    const BLOCK_LEN: usize = 256;
    let common_len = if size_of::<T::Repr>() == 0 { 0 } else { left.len().min(right.len()) };
    let blocks = (0..common_len)
        .step_by(BLOCK_LEN)
        .map(move |first| first..common_len.min(first + BLOCK_LEN));
    let unequal = blocks
        .filter(move |block| !bits_eq(&left[block.clone()], &right[block.clone()]))
        .flatten()
        .filter(move |&index| !bits_eq(&left[index..=index], &right[index..=index]));
    let fields = unequal.flat_map(move |index| {
        let [left, right] = [left, right].map(|side| image(slice::from_ref(&side[index])));
        inspect::RecordDifferences::new(T::Repr::LAYOUT, index, left, right)
    });
    fields
        .chain((left.len() != right.len()).then(|| Difference::of_lengths(left.len(), right.len())))
}

/// Asserts that two slices of records, or two records, have the same bits in every field.
///
/// On failure it prints the first differences, each with its record, field path and both values.
/// Like `assert_eq!`, it takes an optional message.
///
/// ```should_panic
/// # use layout_runtime::assert_bits_eq;
/// // record 1, field `1`: 0.0 != -0.0
/// assert_bits_eq!(vec![(1u8, 0.0f64), (2, 0.0)], vec![(1, 0.0), (2, -0.0)]);
/// ```
#[macro_export]
macro_rules! assert_bits_eq {
    ($left:expr, $right:expr $(,)?) => {
        $crate::assert_bits_eq!($left, $right, "the records differ")
    };
    ($left:expr, $right:expr, $($message:tt)+) => {
        match (&$left, &$right) {
            (left, right) => {
                #[allow(unused_imports)]
                use $crate::__assert::{ReferenceOperand as _, SliceOperand as _, ValueOperand as _};
                let left = $crate::__assert::Operand(left);
                let right = $crate::__assert::Operand(right);
                $crate::__assert::assert_equal(
                    (&&left).into_records(),
                    (&&right).into_records(),
                    ::core::format_args!($($message)+),
                );
            }
        }
    };
}

/// What [`assert_bits_eq!`] expands to.
#[doc(hidden)]
pub mod __assert {
    use super::*;

    /// Method lookup on `&&Operand` tries [`SliceOperand`] first, so an array is several records and not
    /// one.
    pub struct Operand<'a, V: ?Sized>(pub &'a V);

    pub trait SliceOperand<'a, T> {
        fn into_records(self) -> &'a [T];
    }

    impl<'a, T, V: AsRef<[T]> + ?Sized> SliceOperand<'a, T> for &&Operand<'a, V> {
        fn into_records(self) -> &'a [T] {
            self.0.as_ref()
        }
    }

    pub trait ValueOperand<'a, T> {
        fn into_records(self) -> &'a [T];
    }

    impl<'a, T: AsDatatype> ValueOperand<'a, T> for &Operand<'a, T> {
        fn into_records(self) -> &'a [T] {
            slice::from_ref(self.0)
        }
    }

    pub trait ReferenceOperand<'a, T> {
        fn into_records(self) -> &'a [T];
    }

    impl<'a, T: AsDatatype> ReferenceOperand<'a, T> for &Operand<'_, &'a T> {
        fn into_records(self) -> &'a [T] {
            slice::from_ref(*self.0)
        }
    }

    #[track_caller]
    pub fn assert_equal<T: AsDatatype>(left: &[T], right: &[T], message: fmt::Arguments<'_>) {
        use fmt::Write;
        const MAX_REPORTED: usize = 10;
        let mut remaining = differences(left, right);
        let mut report = alloc::string::String::new();
        for difference in remaining.by_ref().take(MAX_REPORTED) {
            let _ = write!(report, "\n  {difference}");
        }
        let more = if remaining.next().is_some() { "\n  and more" } else { "" };
        assert!(report.is_empty(), "assertion `bits_eq` failed: {message}{report}{more}");
    }
}
