//! Compares a stored layout with a target layout, to find their differences and the [`Mapping`].

mod enums;
mod forms;
mod members;
mod pairing;
mod scalars;
mod state;
mod values;

use super::difference::Differences;
use super::mapping::Mapping;
use crate::layout::Layout;
use state::Matcher;

/// Matches `stored`, which is `record` or a projection of it, with `target`. The mapping is
/// meaningless if any difference is incompatible.
pub(super) fn compare(record: &Layout, stored: &Layout, target: &Layout) -> Comparison {
    let mut matcher =
        Matcher { has_foreign_order: forms::has_foreign_order(record), ..Matcher::default() };
    let mapping = matcher.match_value(stored, target);
    let Matcher { differences, copies_padding, .. } = matcher;
    Comparison { mapping, differences: Differences(differences), copies_padding }
}

pub(super) struct Comparison {
    pub mapping: Mapping,
    pub differences: Differences,
    /// Whether the mapping copies some value together with its padding.
    pub copies_padding: bool,
}
