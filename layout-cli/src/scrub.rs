//! `layout scrub`.

use std::io::Write;
use std::path::Path;

use layout_runtime::file::{Durability, Replacement};

use crate::input::Input;
use crate::status::Result;
use crate::{arrays, output};

pub(crate) fn scrub_file(file: &Input, path: &Path) -> Result<()> {
    let sizes = file
        .names()
        .into_iter()
        .flat_map(|name| file.array(name))
        .map(|array| arrays::count_bytes(&array));
    let progress = output::create_progress_bar(sizes.fold(0, u64::saturating_add));
    if let Some(reader) = file.as_reader() {
        return Ok(reader.scrub_to(path, |len| progress.inc(len))?);
    }
    if !file.is_nameless() {
        // HDF5 keeps the bytes of deleted and resized objects too, which no rewrite in place reaches.
        return Err(
            format!("{}: an HDF5 file cannot be scrubbed", arrays::format_path(file)).into()
        );
    }
    let (array, replacement) = (file.array("")?, Replacement::create(path)?);
    let mut images = array.images()?;
    while let Some(chunk) = images.next_chunk()? {
        replacement.file().write_all(chunk.bytes).map_err(|error| format!("{path:?}: {error}"))?;
        progress.inc(chunk.bytes.len() as u64);
    }
    Ok(replacement.commit(Durability::Synced)?)
}
