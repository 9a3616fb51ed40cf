//! Copies a file with its padding set to zero, and everything else as it was.

use std::path::Path;

use super::copier::Copier;
use super::error::Result;
use super::output::Output;
use super::reader::{Content, Reader};
use super::replace::Durability;
use super::sequence::Sequence;

impl Reader {
    /// Saves a copy with zero padding, atomically and durably. `path` may be the file's own.
    ///
    /// Only padding changes, along with the checksums and offsets that depend on it, so a clean file
    /// is copied byte for byte. `progress` is told each further number of bytes of members copied.
    ///
    /// # Errors
    ///
    /// If an array cannot be read or fails its checksum, or the copy cannot be written. `path` is
    /// then unchanged.
    pub fn scrub_to(&self, path: impl AsRef<Path>, mut progress: impl FnMut(u64)) -> Result<()> {
        let mut output = Output::create(path.as_ref())?;
        let mut copier = Copier::new(&mut output, &mut progress);
        let copied = match &self.content {
            Content::Npy(arrays) => scrub_sequence(arrays, &mut copier),
            #[cfg(feature = "checkpoint")]
            Content::Archive(archive) => archive.scrub(&mut copier),
        };
        copied.map_err(|error| error.in_file(self.path()))?;
        output.commit(Durability::Synced).map(drop)
    }
}

fn scrub_sequence(arrays: &Sequence, copier: &mut Copier<'_>) -> Result<()> {
    arrays.names().iter().try_for_each(|name| {
        let (_, member) = arrays.open_member(name).map_err(|error| error.in_array(name))?;
        copier.scrub_member(&member, |copier, bytes| copier.append(bytes))
    })
}
