//! A cache of type translations. One takes hundreds of HDF5 calls, which dominates the time for a
//! small dataset, and programs use few types.

use std::sync::{Mutex, PoisonError};

const CAPACITY: usize = 8;

/// The entries are ordered from the most recently used to the least.
pub(crate) struct LruCache<K, V>(Mutex<Vec<(K, V)>>);

impl<K: PartialEq, V: Clone> LruCache<K, V> {
    pub(crate) const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    /// The value for `key`. On a miss, `create_entry` returns an owned copy of the key, and the value.
    pub(crate) fn get_or_try_insert<E>(
        &self,
        key: &K,
        create_entry: impl FnOnce() -> Result<(K, V), E>,
    ) -> Result<V, E> {
        // The library's lock is always taken first, since the caller may hold it already.
        hdf5::sync::sync(|| {
            let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            match entries.iter().position(|entry| entry.0 == *key) {
                Some(index) => entries[..=index].rotate_right(1),
                None => entries.insert(0, create_entry()?),
            }
            entries.truncate(CAPACITY);
            Ok(entries[0].1.clone())
        })
    }
}
