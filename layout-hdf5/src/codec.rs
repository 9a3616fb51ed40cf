//! Values whose stored encoding no [`Layout`](layout_runtime::Layout) describes, such as a 12-bit
//! integer or a space-padded string. Each is translated in place to a standard form of its size.

use hdf5::{Datatype, Result};
use layout_runtime::layout::{ByteOrder, Primitive, Scalar};

use crate::ffi::PlainType;

/// The encoding of one member, and its offsets in an element.
#[derive(Clone, Debug)]
pub(crate) struct Codec {
    encoding: Encoding,
    /// Names the stored type in an error.
    pub description: String,
    size: usize,
    offset: usize,
    /// The count and the stride of each enclosing array, innermost first.
    loops: Vec<(usize, usize)>,
}

#[derive(Clone, Debug)]
enum Encoding {
    /// HDF5 converts between the two types.
    Library { stored: PlainType, standard: PlainType, kind: ValueKind },
    /// PyTables' `Time64`: seconds in the high half of an `i64`, and microseconds in the low half.
    /// The standard form is a native `f64` of seconds.
    Timeval(ByteOrder),
}

/// What HDF5 converts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ValueKind {
    Integer,
    /// The standard form is a native `f32` or `f64`.
    Float,
    NullTerminatedString,
    SpacePaddedString,
}

impl Codec {
    /// A codec between two types of equal size that HDF5 converts.
    pub(crate) fn from_types(
        stored: &Datatype,
        standard: Datatype,
        kind: ValueKind,
        description: String,
    ) -> Result<Self> {
        let size = stored.size();
        let (stored, standard) = (PlainType::new(stored.clone())?, PlainType::new(standard)?);
        let encoding = Encoding::Library { stored, standard, kind };
        Ok(Self { encoding, description, size, offset: 0, loops: Vec::new() })
    }

    pub(crate) fn timeval(order: ByteOrder) -> Self {
        let description = "a time of 32-bit seconds and whole microseconds".into();
        let (encoding, size) = (Encoding::Timeval(order), size_of::<f64>());
        Self { encoding, description, size, offset: 0, loops: Vec::new() }
    }

    /// The codec for a type that has this one as a member at `offset`.
    pub(crate) fn in_compound(mut self, offset: usize) -> Self {
        self.offset += offset;
        self
    }

    /// The codec for an array of `count` elements of `stride` bytes.
    pub(crate) fn in_array(mut self, count: usize, stride: usize) -> Self {
        self.loops.push((count, stride));
        self
    }

    /// Translates the member to its standard form, in each element of `element_size` bytes.
    pub(crate) fn decode(&self, elements: &mut [u8], element_size: usize) -> Result<()> {
        let offsets = self.list_offsets(elements.len(), element_size);
        let mut values = self.gather(elements, &offsets);
        self.encoding.decode(&mut values)?;
        self.scatter(&values, elements, &offsets);
        Ok(())
    }

    /// The inverse of [`decode`](Self::decode). If a value would not decode to itself, it changes
    /// nothing and returns the offset of the first such value.
    ///
    /// A null-terminated string may fill its whole size if `allows_unterminated`.
    pub(crate) fn encode(
        &self,
        elements: &mut [u8],
        element_size: usize,
        allows_unterminated: bool,
    ) -> Result<Option<usize>> {
        let offsets = self.list_offsets(elements.len(), element_size);
        let originals = self.gather(elements, &offsets);
        let mut encoded = originals.clone();
        self.encoding.encode(&mut encoded, allows_unterminated)?;
        let mut decoded = encoded.clone();
        self.encoding.decode(&mut decoded)?;
        let mut pairs = originals.chunks_exact(self.size).zip(decoded.chunks_exact(self.size));
        if let Some(index) = pairs.position(|(left, right)| !self.encoding.is_equal(left, right)) {
            return Ok(Some(offsets[index]));
        }
        self.scatter(&encoded, elements, &offsets);
        Ok(None)
    }

    /// The ascending offsets of the member in `len` bytes of elements.
    fn list_offsets(&self, len: usize, element_size: usize) -> Vec<usize> {
        let loops = self.loops.iter().copied().chain([(len / element_size, element_size)]);
        loops.fold(vec![self.offset], |inner_offsets, (count, stride)| {
            let shift =
                |index: usize| inner_offsets.iter().map(move |inner| index * stride + inner);
            (0..count).flat_map(shift).collect()
        })
    }

    fn gather(&self, elements: &[u8], offsets: &[usize]) -> Vec<u8> {
        let mut values = Vec::with_capacity(offsets.len() * self.size);
        for &offset in offsets {
            values.extend_from_slice(&elements[offset..][..self.size]);
        }
        values
    }

    fn scatter(&self, values: &[u8], elements: &mut [u8], offsets: &[usize]) {
        for (value, &offset) in values.chunks_exact(self.size).zip(offsets) {
            elements[offset..][..self.size].copy_from_slice(value);
        }
    }
}

impl Encoding {
    fn decode(&self, values: &mut [u8]) -> Result<()> {
        match self {
            Self::Library { stored, standard, .. } => return stored.convert_to(standard, values),
            Self::Timeval(order) => {
                for value in values.as_chunks_mut::<8>().0 {
                    let bits = Scalar::new(Primitive::I64, *order).read(value);
                    let (seconds, microseconds) = ((bits >> 32) as i32, bits as i32);
                    *value = (f64::from(seconds) + f64::from(microseconds) * 1e-6).to_ne_bytes();
                }
            }
        }
        Ok(())
    }

    /// Clamps or truncates the values that do not fit.
    fn encode(&self, values: &mut [u8], allows_unterminated: bool) -> Result<()> {
        match self {
            Self::Library { kind: ValueKind::NullTerminatedString, .. } if allows_unterminated => {}
            Self::Library { stored, standard, .. } => return standard.convert_to(stored, values),
            Self::Timeval(order) => {
                for value in values.as_chunks_mut::<8>().0 {
                    let time = f64::from_ne_bytes(*value);
                    let (seconds, microseconds) =
                        (time as i32, (time.fract() * 1e6).round() as i32);
                    let bits = i64::from(seconds) << 32 | i64::from(microseconds.cast_unsigned());
                    *value = match order {
                        ByteOrder::Little => bits.to_le_bytes(),
                        ByteOrder::Big => bits.to_be_bytes(),
                    };
                }
            }
        }
        Ok(())
    }

    /// Whether two values in standard form are equal. HDF5 does not preserve the payload of a NaN.
    fn is_equal(&self, left: &[u8], right: &[u8]) -> bool {
        let is_nan = |bytes: &[u8]| {
            bytes.as_array().is_some_and(|&bytes| f32::from_ne_bytes(bytes).is_nan())
                || bytes.as_array().is_some_and(|&bytes| f64::from_ne_bytes(bytes).is_nan())
        };
        let is_float = matches!(self, Self::Library { kind: ValueKind::Float, .. });
        left == right || is_float && is_nan(left) && is_nan(right)
    }
}
