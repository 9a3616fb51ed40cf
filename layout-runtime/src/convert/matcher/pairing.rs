//! Pairs the fields, or the variants, of two layouts by name and alias.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use crate::layout::{Field, Variant};

pub(super) trait Named {
    fn name(&self) -> &str;

    fn aliases(&self) -> &[&str];
}

impl Named for Field {
    fn name(&self) -> &str {
        self.name()
    }

    fn aliases(&self) -> &[&str] {
        self.aliases()
    }
}

impl Named for Variant {
    fn name(&self) -> &str {
        self.name()
    }

    fn aliases(&self) -> &[&str] {
        self.aliases()
    }
}

/// An assignment of stored items to target items. Each stored item is used at most once.
pub(super) struct Pairing<T> {
    /// Each target item in declaration order, preceded by its stored item if it has one.
    pub pairs: Vec<(Option<T>, T)>,
    /// The stored items that no target item uses, in declaration order.
    pub unmatched: Vec<T>,
    pub is_reordered: bool,
}

impl<'a, T: Named> Pairing<&'a T> {
    /// Names have priority over aliases, and aliases are tried in the order given.
    pub(super) fn new(stored: &'a [T], target: &'a [T]) -> Self {
        if stored.iter().map(T::name).eq(target.iter().map(T::name)) {
            let pairs = stored.iter().map(Some).zip(target).collect();
            return Self { pairs, unmatched: Vec::new(), is_reordered: false };
        }
        let mut unused: BTreeMap<&str, usize> = stored.iter().map(T::name).zip(0..).collect();
        let mut indices: Vec<_> = target.iter().map(|item| unused.remove(item.name())).collect();
        for (index, item) in indices.iter_mut().zip(target) {
            *index = index.or_else(|| item.aliases().iter().find_map(|alias| unused.remove(alias)));
        }
        let mut unused: Vec<usize> = unused.into_values().collect();
        unused.sort_unstable();
        Self {
            pairs: indices.iter().map(|index| index.map(|at| &stored[at])).zip(target).collect(),
            unmatched: unused.into_iter().map(|index| &stored[index]).collect(),
            is_reordered: !indices.iter().flatten().is_sorted(),
        }
    }
}
