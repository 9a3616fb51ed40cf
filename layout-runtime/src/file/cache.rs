//! A small cache of what is derived from the description of a type.

use std::sync::Mutex;
use std::vec::Vec;

/// The longest description that is cached, in bytes. With the capacities, this bounds the memory.
pub(super) const MAX_CACHED_TEXT_LEN: usize = 32 << 10;

/// Up to `CAPACITY` entries, from the most recently used to the least.
///
/// A thread that finds the cache locked does without it. So none waits, not even after a `fork`.
pub(super) struct LruCache<T, const CAPACITY: usize>(Mutex<Vec<T>>);

impl<T, const CAPACITY: usize> LruCache<T, CAPACITY> {
    pub(super) const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    /// The first result that `select` gives for an entry.
    pub(super) fn find_map<R>(&self, mut select: impl FnMut(&T) -> Option<R>) -> Option<R> {
        let mut entries = self.0.try_lock().ok()?;
        let (index, result) =
            entries.iter().enumerate().find_map(|(index, entry)| Some((index, select(entry)?)))?;
        entries[..=index].rotate_right(1);
        Some(result)
    }

    pub(super) fn insert(&self, entry: T) {
        if let Ok(mut entries) = self.0.try_lock() {
            entries.truncate(CAPACITY - 1);
            entries.insert(0, entry);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_recently_used_entry_is_evicted() {
        let cache = LruCache::<u8, 2>::new();
        let contains = |key| cache.find_map(|&entry| (entry == key).then_some(())).is_some();
        cache.insert(1);
        cache.insert(2);
        assert!(contains(1));
        cache.insert(3);
        assert_eq!([1, 2, 3].map(contains), [true, false, true]);
    }
}
