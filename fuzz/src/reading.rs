//! A byte-wise account of what any bytes are as records, to hold the library against.

use layout_runtime::Layout;
use layout_runtime::layout::{ByteOrder, Fields, Kind, Primitive, Scalar};

use crate::support::bytes_of_bits;

/// Valid records in both forms, with zeros wherever there is no data.
pub struct Reading {
    pub image: Vec<u8>,
    pub packed: Vec<u8>,
}

impl Reading {
    /// The error is the index of the first invalid record.
    pub fn of_image(layout: &Layout, bytes: &[u8]) -> Result<Self, usize> {
        Self::new(layout, bytes, false)
    }

    /// The error is the index of the first invalid record.
    pub fn of_packed(layout: &Layout, bytes: &[u8]) -> Result<Self, usize> {
        Self::new(layout, bytes, true)
    }

    fn new(layout: &Layout, bytes: &[u8], is_packed: bool) -> Result<Self, usize> {
        let size = if is_packed { layout.packed_size() } else { layout.size() };
        let count = bytes.len().checked_div(size).unwrap_or(0);
        let reading = Self { image: vec![0; count * layout.size()], packed: Vec::new() };
        let mut walk = Walk { bytes, is_packed, reading };
        (0..count).try_for_each(|index| walk.value(layout, index * layout.size()).ok_or(index))?;
        Ok(walk.reading)
    }
}

struct Walk<'a> {
    bytes: &'a [u8],
    is_packed: bool,
    reading: Reading,
}

impl<'a> Walk<'a> {
    /// Takes the value that belongs at `at` in the image, unless it is invalid.
    fn value(&mut self, layout: &Layout, at: usize) -> Option<()> {
        match layout.kind() {
            _ if layout.size() == 0 => Some(()),
            Kind::Scalar(scalar) => is_valid(*scalar, self.take(at, scalar.size())).then_some(()),
            Kind::Array(array) => (0..array.count()).try_for_each(|index| {
                self.value(array.element(), at + index * array.element().size())
            }),
            Kind::Struct(fields) => self.fields(fields, at),
            Kind::Wrapper(wrapper) => self.value(wrapper.inner(), at),
            Kind::Enum(description) => {
                let (tag, end) =
                    (description.tag(), self.reading.packed.len() + layout.packed_size());
                let (found, mut variants) =
                    (self.take(at, tag.size()), description.variants().iter());
                let variant =
                    variants.find(|it| bytes_of_bits(tag, it.discriminant() as u128) == found)?;
                self.fields(variant.fields(), at)?;
                self.reading.packed.resize(end, 0);
                Some(())
            }
            Kind::Opaque(opaque) => {
                let is_data = |byte: &usize| !opaque.holes().iter().any(|hole| hole.contains(byte));
                (0..layout.size()).filter(is_data).for_each(|byte| _ = self.take(at + byte, 1));
                Some(())
            }
        }
    }

    fn fields(&mut self, fields: &Fields, at: usize) -> Option<()> {
        fields.iter().try_for_each(|field| self.value(field.layout(), at + field.offset()))
    }

    fn take(&mut self, at: usize, len: usize) -> &'a [u8] {
        let data =
            &self.bytes[if self.is_packed { self.reading.packed.len() } else { at }..][..len];
        self.reading.image[at..][..len].copy_from_slice(data);
        self.reading.packed.extend_from_slice(data);
        data
    }
}

fn is_valid(scalar: Scalar, bytes: &[u8]) -> bool {
    let digit = |bits: u128, byte: &u8| bits << 8 | u128::from(*byte);
    let bits = match scalar.order {
        ByteOrder::Big => bytes.iter().fold(0, digit),
        ByteOrder::Little => bytes.iter().rfold(0, digit),
    };
    match scalar.primitive {
        _ if scalar.non_zero && bits == 0 => false,
        Primitive::Bool => bits <= 1,
        Primitive::Char => char::from_u32(bits as u32).is_some(),
        _ => true,
    }
}

/// Turns the noise at the start of `image` into a valid record, whose numbers are mostly small
/// enough to convert.
pub fn make_valid(layout: &Layout, image: &mut [u8]) {
    let in_fields = |fields: &Fields, image: &mut [u8]| {
        fields.iter().for_each(|field| make_valid(field.layout(), &mut image[field.offset()..]));
    };
    let image = &mut image[..layout.size()];
    match layout.kind() {
        _ if image.is_empty() => {}
        Kind::Scalar(scalar) if image[0] < 8 && is_valid(*scalar, image) => {}
        Kind::Scalar(scalar) => {
            let bits = image[0] & 1 | u8::from(scalar.non_zero);
            image.copy_from_slice(&bytes_of_bits(*scalar, bits.into()));
        }
        Kind::Array(array) => (image.chunks_mut(array.element().size()))
            .for_each(|element| make_valid(array.element(), element)),
        Kind::Struct(fields) => in_fields(fields, image),
        Kind::Wrapper(wrapper) => make_valid(wrapper.inner(), image),
        Kind::Enum(description) => {
            let (tag, variants) = (description.tag(), description.variants());
            let variant = &variants[usize::from(image[0]) % variants.len()];
            image[..tag.size()]
                .copy_from_slice(&bytes_of_bits(tag, variant.discriminant() as u128));
            in_fields(variant.fields(), image);
        }
        Kind::Opaque(_) => {}
    }
}
