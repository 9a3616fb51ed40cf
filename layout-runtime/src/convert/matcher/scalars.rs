//! Matches the values that have no parts: scalars, opaque state and raw bytes.

use alloc::vec::Vec;

use super::forms;
use super::state::Matcher;
use crate::convert::difference::Change;
use crate::convert::mapping::{Arm, Mapping, Pair};
use crate::ir::number::always_fits;
use crate::layout::{ByteOrder, Class, Kind, Layout, LogicalType, Opaque, Primitive, Scalar};

impl Matcher {
    pub(super) fn match_scalars(
        &mut self,
        stored: &Layout,
        target: &Layout,
        from: Scalar,
        to: Scalar,
    ) -> Mapping {
        use Class::{Bool, Char, Complex, Float, Signed, Unsigned};
        use Primitive::{Byte, I8, U8};

        let rounds = self.context.allows_rounding
            && matches!(
                (from.primitive.class(), to.primitive.class()),
                (Float, Float) | (Complex, Complex)
            )
            && !is_widening(from, to);
        let change = match (from.primitive.class(), to.primitive.class()) {
            _ if from.primitive == to.primitive => None,
            _ if matches!((from.primitive, to.primitive), (Byte, U8 | I8) | (U8 | I8, Byte)) => {
                self.report(stored, target, Change::Equivalent);
                return Mapping::Copy(1);
            }
            _ if rounds => Some(Change::Rounded),
            (Signed | Unsigned, Float) if from.size() == 2 && to.size() == 2 => {
                // Programs without a half-precision type store its bits as integers.
                return self.reject(stored, target, "these may be numbers or the bits of floats");
            }
            (Bool, Signed | Unsigned) => {
                self.report(stored, target, Change::Widened);
                return map_bool_to_integer(stored, target, to);
            }
            (Signed | Unsigned, Bool | Char) if stored.is_declared() => {
                return self.reject(stored, target, "the stored value is a plain integer");
            }
            (Signed | Unsigned | Float | Complex, Signed | Unsigned | Float | Complex)
                if self.context.is_positional && !is_widening(from, to) =>
            {
                // Two swapped fields look the same, and their values might happen to fit.
                let is_complex = |scalar: Scalar| scalar.primitive.class() == Complex;
                if stored.is_declared() || is_complex(from) != is_complex(to) {
                    return self.reject(
                        stored,
                        target,
                        "a positional field only widens within its kind",
                    );
                }
                // Other programs change the types of numbers freely, as pandas does for nulls.
                Some(Change::PositionAssumed)
            }
            (Signed | Unsigned, Bool | Char) => Some(Change::Narrowed),
            (Signed | Unsigned | Float, Signed | Unsigned | Float)
            | (Char, Signed | Unsigned)
            | (Complex, Complex) => {
                match always_fits(to_plain_number(from).primitive, to_plain_number(to).primitive) {
                    true => Some(Change::Widened),
                    false => Some(Change::Narrowed),
                }
            }
            _ => return self.reject(stored, target, "different kinds of value"),
        };
        let change = match (from.non_zero, to.non_zero) {
            (false, true) => Some(Change::Narrowed),
            (true, false) => change.or(Some(Change::Widened)),
            _ => change,
        };
        if let Some(change) = change {
            self.report(stored, target, change);
        }
        self.report_byte_order(stored, target, from, to);
        let mut part = map_number(to_plain_number(from), to_plain_number(to), target);
        if let Mapping::Number { rounds: allows_rounding, .. } = &mut part {
            *allows_rounding = rounds;
        }
        match from.primitive.class() {
            Complex => Mapping::repeated(part, 2, Pair::new(from.size() / 2, to.size() / 2)),
            _ => part,
        }
    }

    /// Matches an element of the stored `array`. Between text and bytes only ASCII converts, since
    /// no file says how its bytes encode the rest.
    pub(super) fn match_element(
        &mut self,
        array: &Layout,
        stored: &Layout,
        target: &Layout,
    ) -> Mapping {
        let mut mapping = self.match_value(stored, target);
        if let Mapping::Number { from, to, target: name, .. } = &mut mapping {
            let bytes = match (array.logical_type(), forms::get_primitive(target)) {
                (Some(LogicalType::Utf32String), Some(Primitive::U8)) => to,
                (Some(text), Some(Primitive::Char)) if text.is_byte_text() => from,
                _ => return mapping,
            };
            // The intersection of `i8` and any unsigned type is the ASCII range.
            (bytes.primitive, *name) = (Primitive::I8, "ASCII".into());
        }
        mapping
    }

    pub(super) fn report_byte_order(
        &mut self,
        stored: &Layout,
        target: &Layout,
        from: Scalar,
        to: Scalar,
    ) {
        if from.order != to.order && from.size() > 1 && to.size() > 1 {
            self.report(stored, target, Change::ByteOrder);
        }
    }

    pub(super) fn match_opaques(
        &mut self,
        stored: &Layout,
        target: &Layout,
        from: &Opaque,
        to: &Opaque,
    ) -> Mapping {
        let reason = if from.name() != to.name() {
            "opaque state of another name"
        } else if stored.size() != target.size() {
            "opaque state of another size"
        } else if from.order() != to.order() {
            "opaque state in another byte order"
        } else if from.holes() != to.holes() {
            "opaque state with other holes"
        } else {
            return self.copy_image(target, target.size());
        };
        self.reject(stored, target, reason)
    }

    /// Matches raw bytes with a kind that NumPy and HDF5 lack; `None` if this is no such pair.
    ///
    /// Nothing confirms the type of the bytes, so any contradicting evidence is a mismatch.
    pub(super) fn match_raw_bytes(&mut self, stored: &Layout, target: &Layout) -> Option<Mapping> {
        let order = match target.kind() {
            Kind::Scalar(Scalar {
                primitive: Primitive::U128 | Primitive::I128 | Primitive::Bf16,
                order,
                ..
            }) if forms::is_raw(stored) => *order,
            Kind::Opaque(opaque) if forms::is_raw(stored) => opaque.order(),
            Kind::Enum(to) if target.has_data_enum() && forms::is_raw_enum(stored, to) => {
                to.tag().order
            }
            _ => return None,
        };
        Some(if stored.size() != target.size() {
            self.reject(stored, target, "raw bytes of another size")
        } else if self.has_foreign_order || order != ByteOrder::NATIVE {
            self.reject(stored, target, "raw bytes in a record of another byte order")
        } else {
            self.report(stored, target, Change::RawBytes);
            self.copy_image(target, target.size())
        })
    }
}

/// Whether `to` is the same kind of number as `from`, and represents all its values.
fn is_widening(from: Scalar, to: Scalar) -> bool {
    let is_same_kind = from.primitive.class() == to.primitive.class()
        || forms::is_integer(from) && forms::is_integer(to);
    is_same_kind && always_fits(to_plain_number(from).primitive, to_plain_number(to).primitive)
}

/// The integer or float that `scalar` is stored as; for a complex number, that of each part.
fn to_plain_number(scalar: Scalar) -> Scalar {
    let primitive = match scalar.primitive {
        Primitive::Bool => Primitive::U8,
        Primitive::Char => Primitive::U32,
        other => other,
    };
    forms::get_complex_part(scalar).unwrap_or(Scalar::new(primitive, scalar.order))
}

/// The cheapest mapping that preserves the value of an integer or float.
pub(super) fn map_number(from: Scalar, to: Scalar, target: &Layout) -> Mapping {
    if from.primitive != to.primitive {
        Mapping::Number { from, to, rounds: false, target: forms::format_type(target) }
    } else if from.order != to.order {
        Mapping::Swap { len: to.size(), word: to.size() }
    } else {
        Mapping::Copy(to.size())
    }
}

/// Maps each value like a variant, so that a stored byte other than 0 or 1 is an error.
fn map_bool_to_integer(stored: &Layout, target: &Layout, to: Scalar) -> Mapping {
    let arms = [create_arm("false", 0, Some(0)), create_arm("true", 1, Some(1))];
    map_variants(stored, target, Scalar::native(Primitive::U8), to, arms.into())
}

/// An arm with no fields.
pub(super) fn create_arm(name: &str, stored_tag: i128, target_tag: Option<i128>) -> Arm {
    Arm { name: name.into(), stored_tag, target_tag, fields: Vec::new() }
}

pub(super) fn map_variants(
    stored: &Layout,
    target: &Layout,
    from: Scalar,
    to: Scalar,
    mut arms: Vec<Arm>,
) -> Mapping {
    arms.sort_unstable_by_key(|arm| arm.stored_tag);
    let sizes = Pair::new(stored.size(), target.size());
    Mapping::Variants { from, to: Some(to), sizes, target: forms::format_type(target), arms }
}
