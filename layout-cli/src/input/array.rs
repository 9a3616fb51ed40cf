//! One array of any input.

use std::io::{self, Read};
use std::ops::Range;

use layout_runtime::file::{self, ImageChunk};
use layout_runtime::{ArrayOrder, Layout, inspect};

use crate::status::Result;

/// The bytes that [`Images::next_chunk`] reads from a [`Dataset`].
const CHUNK_BYTES: usize = 1 << 20;

/// Records in row-major order, in a format with no checksums of ours.
pub(crate) trait Dataset {
    fn layout(&self) -> &Layout;

    fn shape(&self) -> &[usize];

    /// Fills the zeroed `images` with the stored bytes of `records`.
    fn read(&self, records: Range<usize>, images: &mut [u8]) -> Result<()>;
}

/// The methods mean the same as those of [`file::Array`].
pub(crate) enum Array<'f> {
    Numpy(Box<file::Array<'f>>),
    Other { name: &'f str, dataset: Box<dyn Dataset + 'f> },
}

impl Array<'_> {
    fn as_numpy(&self) -> Option<&file::Array<'_>> {
        if let Self::Numpy(array) = self { Some(array) } else { None }
    }

    pub(crate) fn name(&self) -> &str {
        match self {
            Self::Numpy(array) => array.name(),
            Self::Other { name, .. } => name,
        }
    }

    pub(crate) fn layout(&self) -> &Layout {
        match self {
            Self::Numpy(array) => array.layout(),
            Self::Other { dataset, .. } => dataset.layout(),
        }
    }

    pub(crate) fn shape(&self) -> &[usize] {
        match self {
            Self::Numpy(array) => array.shape(),
            Self::Other { dataset, .. } => dataset.shape(),
        }
    }

    pub(crate) fn count(&self) -> usize {
        self.as_numpy().map_or_else(|| self.shape().iter().product(), file::Array::count)
    }

    pub(crate) fn order(&self) -> ArrayOrder {
        self.as_numpy().map_or(ArrayOrder::C, file::Array::order)
    }

    pub(crate) fn is_columnar(&self) -> bool {
        self.as_numpy().is_some_and(file::Array::is_columnar)
    }

    pub(crate) fn has_checksums(&self) -> bool {
        self.as_numpy().is_some_and(file::Array::has_checksums)
    }

    pub(crate) fn trailing_len(&self) -> u64 {
        self.as_numpy().map_or(0, file::Array::trailing_len)
    }

    pub(crate) fn trailing_bytes(&self) -> Result<Box<dyn Read + '_>> {
        Ok(match self.as_numpy() {
            Some(array) => Box::new(array.trailing_bytes()?),
            None => Box::new(io::empty()),
        })
    }

    pub(crate) fn verify(&self) -> Result<()> {
        Ok(self.as_numpy().map_or(Ok(()), file::Array::verify)?)
    }

    pub(crate) fn images(&self) -> Result<Images<'_>> {
        Ok(match self {
            Self::Numpy(array) => Images::Numpy(array.images()?.into()),
            Self::Other { dataset, .. } => self.open_dataset(&**dataset, true),
        })
    }

    pub(crate) fn stored_images(&self, order: ArrayOrder) -> Result<Images<'_>> {
        Ok(match self {
            Self::Numpy(array) => Images::Numpy(array.stored_images(order)?.into()),
            Self::Other { dataset, .. } => self.open_dataset(&**dataset, false),
        })
    }

    fn open_dataset<'a>(&self, dataset: &'a dyn Dataset, zeroes_padding: bool) -> Images<'a> {
        Images::Other { dataset, remaining: 0..self.count(), bytes: Vec::new(), zeroes_padding }
    }
}

/// The methods mean the same as those of [`file::Images`].
pub(crate) enum Images<'a> {
    Numpy(Box<file::Images<'a>>),
    Other {
        dataset: &'a dyn Dataset,
        remaining: Range<usize>,
        bytes: Vec<u8>,
        zeroes_padding: bool,
    },
}

impl Images<'_> {
    pub(crate) fn next_chunk(&mut self) -> Result<Option<ImageChunk<'_>>> {
        match *self {
            Self::Numpy(ref mut images) => Ok(images.next_chunk()?),
            Self::Other { dataset, .. } => {
                self.next_records((CHUNK_BYTES / dataset.layout().size().max(1)).max(1))
            }
        }
    }

    pub(crate) fn next_records(&mut self, count: usize) -> Result<Option<ImageChunk<'_>>> {
        match self {
            Self::Numpy(images) => Ok(images.next_records(count)?),
            Self::Other { remaining, .. } if remaining.start == remaining.end => Ok(None),
            Self::Other { dataset, remaining, bytes, zeroes_padding } => {
                let (first, count) = (remaining.start, count.min(remaining.len()));
                let len = count * dataset.layout().size();
                bytes.clear();
                bytes.try_reserve_exact(len)?;
                bytes.resize(len, 0);
                dataset.read(first..first + count, bytes)?;
                if *zeroes_padding {
                    inspect::scrub(dataset.layout(), bytes)?;
                }
                remaining.start += count;
                Ok(Some(ImageChunk { first, count, bytes }))
            }
        }
    }
}
