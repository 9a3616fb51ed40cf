//! A file of images with no header, and the JSON file that describes them.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use layout_runtime::Layout;

use super::array::Dataset;
use crate::status::Result;

pub(crate) struct RawFile {
    file: File,
    layout: Layout,
    shape: [usize; 1],
}

impl RawFile {
    pub(super) fn open(file: File, layout_path: &Path) -> Result<Self> {
        let layout = read_layout(layout_path)
            .map_err(|error| format!("the layout {layout_path:?}: {error}"))?;
        let (len, size) = (usize::try_from(file.metadata()?.len())?, layout.size());
        if size == 0 || !len.is_multiple_of(size) {
            return Err(format!(
                "its {len} bytes are not a whole number of records of {size} bytes"
            )
            .into());
        }
        Ok(Self { file, layout, shape: [len / size] })
    }
}

fn read_layout(path: &Path) -> Result<Layout> {
    // Editors and shells on Windows add a byte order mark, and some write UTF-16.
    let bytes = fs::read(path)?;
    Ok(Layout::from_json(&encoding_rs::UTF_8.decode(&bytes).0)?)
}

impl Dataset for &RawFile {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn shape(&self) -> &[usize] {
        &self.shape
    }

    fn read(&self, records: Range<usize>, images: &mut [u8]) -> Result<()> {
        let mut file = &self.file;
        file.seek(SeekFrom::Start((records.start * self.layout.size()) as u64))?;
        Ok(file.read_exact(images)?)
    }
}
