//! A slow, simple model of the bytes of records, to test the kernels against.

use std::ops::Range;

use layout_runtime::Layout;
use layout_runtime::layout::{Fields, Kind, Primitive, Scalar};
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

/// Random valid records, byte by byte.
pub struct Sample {
    /// `None` is padding.
    pub image: Vec<Option<u8>>,
    pub packed: Vec<u8>,
    /// The image range and the packed offset of each scalar and tag.
    scalars: Vec<(Range<usize>, usize)>,
    /// Each value that has invalid bit patterns.
    pub checked: Vec<CheckedValue>,
    /// The offsets of the padding bytes that are zero in every Rust value.
    pub required_zeros: Vec<usize>,
    rng: Xoshiro256PlusPlus,
}

pub struct CheckedValue {
    pub record: usize,
    pub path: String,
    pub image_offset: usize,
    pub packed_offset: usize,
    /// Bytes that are not a value.
    pub invalid: Vec<u8>,
}

impl Sample {
    pub fn new(layout: &Layout, count: usize, seed: u64) -> Self {
        let rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let image = vec![None; count * layout.size()];
        let mut sample = Self {
            image,
            packed: Vec::new(),
            scalars: Vec::new(),
            checked: Vec::new(),
            required_zeros: Vec::new(),
            rng,
        };
        for record in 0..count {
            sample.add_value(layout, record * layout.size(), record, "");
        }
        sample
    }

    /// The image with `fill` in its padding.
    pub fn fill_padding(&self, fill: u8) -> Vec<u8> {
        self.image.iter().map(|byte| byte.unwrap_or(fill)).collect()
    }

    /// The bytes of Rust values that have `fill` wherever they may have anything.
    pub fn fill_free_padding(&self, fill: u8) -> Vec<u8> {
        let mut image = self.fill_padding(fill);
        self.required_zeros.iter().for_each(|&offset| image[offset] = 0);
        image
    }

    /// The packed bytes and the zero-padded image, with each scalar and tag reversed.
    pub fn swap_scalars(&self) -> (Vec<u8>, Vec<u8>) {
        let (mut packed, mut image) = (self.packed.clone(), self.fill_padding(0));
        for (range, packed_offset) in &self.scalars {
            packed[*packed_offset..][..range.len()].reverse();
            image[range.clone()].reverse();
        }
        (packed, image)
    }

    pub fn choose_below(&mut self, limit: usize) -> usize {
        self.rng.next_u64() as usize % limit
    }

    fn add_value(&mut self, layout: &Layout, offset: usize, record: usize, path: &str) {
        let packed_offset = self.packed.len();
        match layout.kind() {
            Kind::Scalar(scalar) => {
                let bits = self.rng.next_u64() as i128 * 0x1_0000_0001 + 1;
                let (bits, invalid) = match scalar.primitive {
                    Primitive::Bool => (bits & 1, Some(2 + bits % 254)),
                    Primitive::Char => (bits % 0xD800 + (bits & 1) * 0xE000, Some(0xD800)),
                    _ if scalar.non_zero => (bits | 1, Some(0)),
                    _ => (bits, None),
                };
                self.write_scalar(offset, &encode_scalar(*scalar, bits));
                self.add_checked(
                    invalid.map(|bits| encode_scalar(*scalar, bits)),
                    record,
                    path,
                    offset,
                    packed_offset,
                );
            }
            Kind::Array(array) => {
                for index in 0..array.count() {
                    let offset = offset + index * array.element().size();
                    self.add_value(array.element(), offset, record, &format!("{path}[{index}]"));
                }
            }
            Kind::Struct(fields) => self.add_fields(fields, offset, record, path),
            Kind::Wrapper(wrapper) => self.add_value(wrapper.inner(), offset, record, path),
            Kind::Enum(description) => {
                let (tag, variants) = (description.tag(), description.variants());
                let variant = &variants[self.choose_below(variants.len())];
                self.write_scalar(offset, &encode_scalar(tag, variant.discriminant()));
                let flipped_bit = 1 << self.choose_below(8 * tag.size());
                let mut candidates =
                    (variant.discriminant() ^ flipped_bit..).map(|t| encode_scalar(tag, t));
                let is_unused = |t: &Vec<u8>| {
                    variants.iter().all(|v| encode_scalar(tag, v.discriminant()) != *t)
                };
                self.add_checked(candidates.find(is_unused), record, path, offset, packed_offset);
                let zeros = description.required_zeros();
                self.required_zeros.extend(zeros.map(|index| offset + index));
                self.add_fields(
                    variant.fields(),
                    offset,
                    record,
                    &format!("{path}.{}", variant.name()),
                );
                self.packed.resize(packed_offset + layout.packed_size(), 0);
            }
            Kind::Opaque(opaque) => {
                for index in 0..layout.size() {
                    if !opaque.holes().iter().any(|hole| hole.contains(&index)) {
                        let byte = self.rng.next_u32() as u8;
                        self.write_scalar(offset + index, &[byte]);
                    }
                }
            }
        }
    }

    fn add_fields(&mut self, fields: &Fields, offset: usize, record: usize, path: &str) {
        for field in fields.iter() {
            let path = format!("{path}.{}", field.name());
            self.add_value(field.layout(), offset + field.offset(), record, &path);
        }
    }

    fn write_scalar(&mut self, offset: usize, bytes: &[u8]) {
        for (slot, &byte) in self.image[offset..].iter_mut().zip(bytes) {
            *slot = Some(byte);
        }
        self.scalars.push((offset..offset + bytes.len(), self.packed.len()));
        self.packed.extend(bytes);
    }

    fn add_checked(
        &mut self,
        invalid: Option<Vec<u8>>,
        record: usize,
        path: &str,
        offset: usize,
        packed: usize,
    ) {
        let path = path.trim_start_matches('.').to_owned();
        let (image_offset, packed_offset) = (offset, packed);
        let checked = |invalid| CheckedValue { record, path, image_offset, packed_offset, invalid };
        self.checked.extend(invalid.map(checked));
    }
}

fn encode_scalar(scalar: Scalar, bits: i128) -> Vec<u8> {
    let mut bytes = bits.to_le_bytes()[..scalar.size()].to_vec();
    if cfg!(target_endian = "big") {
        bytes.reverse();
    }
    bytes
}
