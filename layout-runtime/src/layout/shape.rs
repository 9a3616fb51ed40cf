//! How the trailing dimensions of a stored array become part of its records.

use super::{Kind, Layout};

/// Decides how many trailing dimensions of `shape` belong to each record of the `target` type:
/// `f64` elements of shape `(n, 3)` can be `n` records of `[f64; 3]`.
///
/// `plan` is called with candidate layouts of a stored record until it accepts one. The first is
/// `element` in as many arrays as make it as deeply nested as `target`. The others follow in
/// ascending order, because a string or an opaque value is an array on one side only.
///
/// Returns the result of `plan`, and the number of leading dimensions that count records.
///
/// # Errors
///
/// The error of the first candidate, if `plan` accepts none.
#[doc(hidden)]
pub fn fold_trailing_dimensions<P, E>(
    target: &Layout,
    element: &Layout,
    shape: &[usize],
    mut plan: impl FnMut(&Layout) -> Result<P, E>,
) -> Result<(P, usize), E> {
    let max_count = count_array_levels(target).min(shape.len());
    let expected_count =
        count_array_levels(target).saturating_sub(count_array_levels(element)).min(max_count);
    let other_counts = (0..=max_count).filter(|&count| count != expected_count);
    let mut first_error = None;
    for folded_count in [expected_count].into_iter().chain(other_counts) {
        let outer_count = shape.len() - folded_count;
        // A record that is too large or too deep to describe cannot be the target type.
        let Ok(record) = element.clone().in_arrays(&shape[outer_count..]) else { continue };
        match plan(&record) {
            Ok(plan) => return Ok((plan, outer_count)),
            Err(error) => _ = first_error.get_or_insert(error),
        }
    }
    Err(first_error.expect("`element` itself is always a candidate"))
}

impl Layout {
    /// Nested arrays of `self`, with the outermost length first in `shape`.
    ///
    /// # Errors
    ///
    /// If the result is too large, or nested more than [`MAX_DEPTH`](Self::MAX_DEPTH) deep.
    #[doc(hidden)]
    pub fn in_arrays(self, shape: &[usize]) -> Result<Self, super::LayoutError> {
        shape.iter().try_rfold(self, |element, &count| Self::array(element, count))
    }
}

/// The number of arrays around the first type that is not one.
fn count_array_levels(layout: &Layout) -> usize {
    match layout.erased().kind() {
        Kind::Array(array) => 1 + count_array_levels(array.element()),
        _ => 0,
    }
}
