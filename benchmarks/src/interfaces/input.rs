//! Seeded records of any generated layout.

use layout_runtime::Layout;
use layout_runtime::layout::{Field, Kind, Primitive};

use crate::Placed;
use crate::survey::Dice;

/// Larger inputs repeat this much, which is more than a branch predictor learns.
const PATTERN_BYTES: usize = 1 << 20;

/// The images of `count` valid records, with zero padding.
pub(super) fn records(layout: &Layout, count: usize, offset: usize) -> Placed<u8> {
    let (size, mut dice) = (layout.size(), Dice::new(0, 0));
    let mut pattern = vec![0; count.min(PATTERN_BYTES / size) * size];
    pattern.chunks_mut(size).for_each(|image| fill(layout, image, &mut dice));
    Placed::cycled(&pattern, count * size, offset)
}

fn fill(layout: &Layout, image: &mut [u8], dice: &mut Dice) {
    match layout.kind() {
        Kind::Struct(fields) => fill_fields(fields, image, dice),
        Kind::Array(array) => {
            let elements = image.chunks_mut(array.element().size());
            elements.for_each(|image| fill(array.element(), image, dice));
        }
        Kind::Enum(of) => {
            let variant = &of.variants()[dice.roll(0..=of.variants().len() - 1)];
            match of.tag().size() {
                1 => image[0] = variant.discriminant() as u8,
                _ => image.copy_from_slice(&(variant.discriminant() as u32).to_ne_bytes()),
            }
            fill_fields(variant.fields(), image, dice);
        }
        Kind::Scalar(scalar) => {
            let number = dice.roll(0..=1 << 30) as f64 / 7.0;
            match scalar.primitive {
                Primitive::Bool => image[0] = dice.chance(50).into(),
                Primitive::F32 => image.copy_from_slice(&(number as f32).to_ne_bytes()),
                Primitive::F64 => image.copy_from_slice(&number.to_ne_bytes()),
                _ => image.fill_with(|| dice.roll(0..=255) as u8),
            }
        }
        other => unreachable!("no generated struct has {other:?}"),
    }
}

fn fill_fields(fields: &[Field], image: &mut [u8], dice: &mut Dice) {
    for field in fields {
        fill(field.layout(), &mut image[field.offset()..][..field.size()], dice);
    }
}
