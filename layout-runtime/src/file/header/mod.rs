//! The start of a `.npy` file: the type, the shape and the order of what follows.

mod comment;
mod dtype;
mod literal;
mod parse;

use std::format;
use std::io::Read;
use std::string::String;
use std::vec::Vec;

use super::error::{Result, ensure, error};
use super::record_type::RecordType;
use crate::ArrayOrder;
use crate::{Datatype, Layout};
pub(super) use dtype::Dtype;
#[cfg(feature = "checkpoint")]
pub(super) use dtype::check_part_count;
pub use dtype::{format_descr, parse_descr};
use literal::Literal;

pub(super) const MAGIC: &[u8; 6] = b"\x93NUMPY";

/// The header of a `.npy` file. The images of the records follow it directly.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    layout: RecordType,
    shape: Vec<usize>,
    order: ArrayOrder,
}

impl Header {
    /// The longest header that is read or written, in bytes.
    pub const MAX_LEN: usize = 4 << 20;

    /// The longest header that `np.load` accepts with its default arguments.
    pub(super) const NUMPY_MAX_LEN: usize = 10_000;

    /// The most dimensions that an array may have, here and in NumPy.
    const MAX_DIMENSIONS: usize = 64;

    /// The header of a row-major array. An empty shape stands for a single record.
    ///
    /// ```
    /// use layout_runtime::{Datatype, file::npy::Header};
    ///
    /// let bytes = Header::new(f64::LAYOUT, &[2, 3])?.to_bytes()?;
    /// let (header, data_offset) = Header::read_from(&bytes[..])?;
    /// assert_eq!((header.shape(), header.data_len(), data_offset), (&[2, 3][..], 48, 128));
    /// # Ok::<(), layout_runtime::file::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `shape` has more than 64 dimensions, or more bytes than a file can hold.
    pub fn new(layout: &Layout, shape: &[usize]) -> Result<Self> {
        Self::from_type(RecordType::new(layout.clone()), shape)
    }

    /// [`new`](Self::new) for records of `T`.
    pub(super) fn of<T: Datatype>(shape: &[usize]) -> Result<Self> {
        Self::from_type(RecordType::from_static(T::LAYOUT), shape)
    }

    pub(super) fn from_type(layout: RecordType, shape: &[usize]) -> Result<Self> {
        Self::create(layout, shape.into(), ArrayOrder::C)
    }

    fn create(layout: RecordType, shape: Vec<usize>, order: ArrayOrder) -> Result<Self> {
        check_dimensions(shape.len())?;
        // Zeros are skipped, so that no product of some of the lengths can overflow either.
        let bytes = shape.iter().fold(layout.size().max(1), |n, &len| n.saturating_mul(len.max(1)));
        ensure!(
            isize::try_from(bytes).is_ok(),
            Unsupported,
            "the shape {shape:?} is more than any file can hold"
        );
        Ok(Self { layout, shape, order })
    }

    /// The layout of each record.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    pub(super) fn record_type(&self) -> &RecordType {
        &self.layout
    }

    /// The length of each dimension.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The order of the records.
    pub fn order(&self) -> ArrayOrder {
        self.order
    }

    /// The number of records.
    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }

    /// The number of bytes that follow the header.
    pub fn data_len(&self) -> u64 {
        (self.count() * self.layout.size()) as u64
    }

    /// The bytes that start the file. Their number is a multiple of 64, and of the alignment of
    /// the records up to 4,096.
    ///
    /// # Errors
    ///
    /// If the header would exceed a limit on its length, depth or dimensions.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.encode_with_comment(&[comment::describe_all, comment::describe_lossy_fields])
    }

    /// The same for a member of a checkpoint, whose manifest makes up for a missing comment.
    #[cfg(feature = "checkpoint")]
    pub(super) fn to_member_bytes(&self) -> Result<Vec<u8>> {
        self.encode_with_comment(&[comment::describe_all, |_| String::new()])
    }

    /// If the type needs a comment, takes the first that NumPy has room for, or else the last.
    fn encode_with_comment(&self, comments: &[fn(&RecordType) -> String]) -> Result<Vec<u8>> {
        let dtype = self.layout.dtype();
        let shape = [&self.shape[..], &dtype.shape].concat();
        check_dimensions(shape.len())?;
        let is_fortran = self.order == ArrayOrder::Fortran;
        let mut text = format!(
            "{{'descr': {}, 'fortran_order': {}, 'shape': {}, }}",
            self.layout.descr_text()?,
            Literal::Bool(is_fortran),
            Literal::shape(&shape)
        );
        // As NumPy does, leave room for the slowest dimension to grow to 21 digits in place.
        if let Some(slowest) = if is_fortran { shape.last() } else { shape.first() } {
            text += &" ".repeat(20 - slowest.checked_ilog10().unwrap_or(0) as usize);
        }
        let mut bytes = self.encode_frame(&text);
        for comment in comments.iter().filter(|_| dtype.is_lossy) {
            bytes = self.encode_frame(&[&*text, &comment(&self.layout)].concat());
            if bytes.len() <= Self::NUMPY_MAX_LEN {
                break;
            }
        }
        check_len(bytes.len())?;
        Ok(bytes)
    }

    pub(super) fn check_count(&self, given: usize) -> Result<()> {
        let (shape, count) = (&self.shape, self.count());
        ensure!(given == count, Request, "the shape {shape:?} takes {count} records, not {given}");
        Ok(())
    }

    /// What the offset of the data is a multiple of.
    pub(super) fn alignment(&self) -> usize {
        self.layout.align().clamp(64, 4096)
    }

    /// Wraps `text` in the oldest version of the format that can hold it.
    fn encode_frame(&self, text: &str) -> Vec<u8> {
        let latin1: Option<Vec<u8>> = match text.is_ascii() {
            true => Some(text.into()),
            false => text.chars().map(|c| u8::try_from(c).ok()).collect(),
        };
        let encoded = latin1.as_deref().unwrap_or(text.as_bytes());
        let end = |start: usize| (start + encoded.len() + 2).next_multiple_of(self.alignment());
        let (version, start) = match latin1 {
            Some(_) if end(10) - 10 <= usize::from(u16::MAX) => (1, 10),
            Some(_) => (2, 12),
            None => (3, 12),
        };
        let len = (end(start) - start).to_le_bytes();
        let mut bytes = [MAGIC, &[version, 0][..], &len[..start - 8], encoded].concat();
        bytes.resize(end(start) - 1, b' ');
        bytes.push(b'\n');
        bytes
    }

    /// Reads a header and nothing after it. Returns its length too, which is where the data starts.
    ///
    /// # Errors
    ///
    /// If `reader` fails, or the header is corrupt, exceeds a limit or describes a pickle.
    pub fn read_from(mut reader: impl Read) -> Result<(Self, usize)> {
        let bytes = Self::read_bytes(&mut reader)?;
        Ok((Self::parse(&bytes)?, bytes.len()))
    }

    /// The bytes of a header, with only their frame checked.
    pub(super) fn read_bytes(reader: &mut dyn Read) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(512);
        reader.take(12).read_to_end(&mut bytes)?;
        ensure!(!bytes.is_empty(), Corrupt, "it is empty");
        ensure!(
            bytes.iter().zip(MAGIC).all(|(byte, magic)| byte == magic),
            Unsupported,
            "not a .npy file: it does not start with NumPy's magic string"
        );
        let truncated = || error!(Corrupt, "it ends inside the header");
        let len = match *bytes.get(6..12).ok_or_else(truncated)? {
            [1, 0, a, b, ..] => usize::from(u16::from_le_bytes([a, b])) + 10,
            [2 | 3, 0, a, b, c, d] => {
                (u32::from_le_bytes([a, b, c, d]) as usize).saturating_add(12)
            }
            _ => return Err(error!(Unsupported, "unknown .npy version {}.{}", bytes[6], bytes[7])),
        };
        check_len(len)?;
        reader.take(len.saturating_sub(12) as u64).read_to_end(&mut bytes)?;
        if bytes.len() == len { Ok(bytes) } else { Err(truncated()) }
    }

    /// Parses what [`read_bytes`](Self::read_bytes) gave.
    pub(super) fn parse(bytes: &[u8]) -> Result<Self> {
        let encoded = &bytes[if bytes[6] == 1 { 10 } else { 12 }..];
        if bytes[6] < 3 && !encoded.is_ascii() {
            return parse::parse_text(&encoded.iter().copied().map(char::from).collect::<String>());
        }
        let text = str::from_utf8(encoded).map_err(|_| error!(Corrupt, "the header is not UTF-8"));
        parse::parse_text(text?)
    }

    /// The same data as records of `layout`, if NumPy sees no difference between the two.
    fn view_as(&self, layout: &RecordType) -> Option<Self> {
        let (stored, expected) = (self.layout.dtype(), layout.dtype());
        let whole_shape = [&self.shape[..], &stored.shape].concat();
        let shape = whole_shape.strip_suffix(&expected.shape[..])?;
        let keeps_records_whole = shape == self.shape || !self.is_transposed();
        (stored.descr == expected.descr && keeps_records_whole).then_some(())?;
        Self::create(layout.clone(), shape.into(), self.order).ok()
    }

    /// The same data with the kinds that `described` gives it, field by field if NumPy has changed
    /// the dtype.
    #[cfg(feature = "checkpoint")]
    pub(super) fn with_description(&self, described: &RecordType) -> Self {
        self.view_as(described).unwrap_or_else(|| {
            let infer = |leaf: &Layout| Dtype::of(leaf).to_layout().ok();
            let element = Layout::annotate(&self.layout, described, &infer);
            let annotated = Self { layout: RecordType::new(element.clone()), ..self.clone() };
            // If the described record is an array, it takes up the last dimensions again.
            let record = element.in_arrays(&described.dtype().shape).ok().map(RecordType::new);
            record.and_then(|record| annotated.view_as(&record)).unwrap_or(annotated)
        })
    }

    /// Whether the records follow each other in another order than the row-major one.
    pub fn is_transposed(&self) -> bool {
        let long_dimensions = self.shape.iter().filter(|&&len| len > 1).count();
        self.order == ArrayOrder::Fortran && long_dimensions > 1 && self.data_len() > 0
    }
}

fn check_dimensions(dimensions: usize) -> Result<()> {
    let limit = Header::MAX_DIMENSIONS;
    ensure!(dimensions <= limit, Unsupported, "{dimensions} dimensions are more than {limit}");
    Ok(())
}

fn check_len(len: usize) -> Result<()> {
    let limit = Header::MAX_LEN;
    ensure!(len <= limit, Unsupported, "the header has {len} bytes, and the limit is {limit}");
    Ok(())
}
