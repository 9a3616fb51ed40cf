//! Floats that count as equal although their bits differ.

use clap::Args;
use half::{bf16, f16};
use layout_runtime::Layout;
use layout_runtime::layout::{Fields, Kind, Primitive, Scalar};

#[derive(Args, Clone, Copy)]
pub(crate) struct Tolerance {
    /// Count finite floats as equal if |a - b| <= ATOL + RTOL * max(|a|, |b|)
    #[arg(long, value_parser = parse_bound)]
    rtol: Option<f64>,
    /// The absolute part of that tolerance
    #[arg(long, value_parser = parse_bound)]
    atol: Option<f64>,
}

fn parse_bound(text: &str) -> Result<f64, &'static str> {
    let bound = text.parse().ok().filter(|bound: &f64| bound.is_finite() && *bound >= 0.0);
    bound.ok_or("expected a finite number that is not negative")
}

impl Tolerance {
    /// Overwrites each float of the records `right` with that of `left`, if it is within tolerance.
    pub(super) fn equalize(self, layout: &Layout, left: &[u8], right: &mut [u8]) {
        let size = layout.size();
        if self.rtol.or(self.atol).is_some() && size > 0 {
            for (left, right) in left.chunks_exact(size).zip(right.chunks_exact_mut(size)) {
                if left != right {
                    self.equalize_value(layout.erased(), left, right);
                }
            }
        }
    }

    fn equalize_value(self, layout: &Layout, left: &[u8], right: &mut [u8]) {
        let size = layout.size();
        match layout.kind() {
            Kind::Scalar(scalar) => {
                let word_size = scalar.primitive.word_size();
                for (left, right) in left[..size].chunks(word_size).zip(right.chunks_mut(word_size))
                {
                    if let (Some(a), Some(b)) =
                        (read_float(*scalar, left), read_float(*scalar, right))
                        && self.accepts(a, b)
                    {
                        right.copy_from_slice(left);
                    }
                }
            }
            Kind::Array(array) => self.equalize(array.element(), &left[..size], &mut right[..size]),
            Kind::Struct(fields) => self.equalize_fields(fields, left, right),
            Kind::Enum(description) => {
                let tag = description.tag().read(left);
                if let Some(variant) =
                    description.variant(tag).filter(|_| tag == description.tag().read(right))
                {
                    self.equalize_fields(variant.fields(), left, right);
                }
            }
            Kind::Wrapper(_) | Kind::Opaque(_) => {}
        }
    }

    fn equalize_fields(self, fields: &Fields, left: &[u8], right: &mut [u8]) {
        for field in fields.iter() {
            let range = field.offset()..field.offset() + field.size();
            self.equalize(field.layout(), &left[range.clone()], &mut right[range]);
        }
    }

    fn accepts(self, a: f64, b: f64) -> bool {
        let bound = self.atol.unwrap_or(0.0) + self.rtol.unwrap_or(0.0) * a.abs().max(b.abs());
        a.is_finite() && b.is_finite() && (a - b).abs() <= bound
    }
}

/// The float in `word`, which is a `scalar` or half of a complex one.
fn read_float(scalar: Scalar, word: &[u8]) -> Option<f64> {
    let read_bits = |primitive| Scalar::new(primitive, scalar.order).read(word);
    Some(match scalar.primitive {
        Primitive::F16 => f16::from_bits(read_bits(Primitive::U16) as u16).into(),
        Primitive::Bf16 => bf16::from_bits(read_bits(Primitive::U16) as u16).into(),
        Primitive::F32 | Primitive::C32 => f32::from_bits(read_bits(Primitive::U32) as u32).into(),
        Primitive::F64 | Primitive::C64 => f64::from_bits(read_bits(Primitive::U64) as u64),
        _ => return None,
    })
}
