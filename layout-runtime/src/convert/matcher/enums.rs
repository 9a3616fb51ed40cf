//! Matches enums with each other by the names of their variants, and with integers by tag.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::forms;
use super::pairing::Pairing;
use super::scalars::{create_arm, map_number, map_variants};
use super::state::Matcher;
use crate::convert::difference::Change;
use crate::convert::mapping::{Arm, Mapping, all_in_place};
use crate::ir::number::Exact;
use crate::layout::{Class, Enum, Layout, Primitive, Scalar, Variant};

impl Matcher {
    pub(super) fn match_enums(
        &mut self,
        stored: &Layout,
        target: &Layout,
        from: &Enum,
        to: &Enum,
    ) -> Mapping {
        if from.tag().primitive != to.tag().primitive {
            let name = |of: &Enum| Some(format!("{} tag", of.tag().primitive.name()));
            self.report_named(name(from), name(to), Change::Equivalent);
        }
        self.report_byte_order(stored, target, from.tag(), to.tag());
        let pairing = Pairing::new(from.variants(), to.variants());
        if pairing.is_reordered {
            self.report(stored, target, Change::Reordered);
        }
        let paired = pairing.pairs.iter().map(|&(from, to)| (from, Some(to), to.name()));
        let removed = pairing.unmatched.iter().map(|&from| (Some(from), None, from.name()));
        let arms = paired.chain(removed).filter_map(|(from, to, name)| {
            self.with_segment(name, |matcher| matcher.match_variant(from, to))
        });
        let arms: Vec<Arm> = arms.collect();

        // The target's tag check validates the stored tags only if the two sets are equal.
        let is_unchanged =
            |arm: &Arm| arm.target_tag == Some(arm.stored_tag) && all_in_place(&arm.fields);
        let has_same_tags = from.tag() == to.tag() && arms.len() == to.variants().len();
        if has_same_tags && arms.iter().all(is_unchanged) {
            let len = stored.size().min(target.size());
            return match target.has_data_enum() {
                true => self.copy_image(target, len),
                false => Mapping::Copy(to.tag().size()),
            };
        }
        map_variants(stored, target, from.tag(), to.tag(), arms)
    }

    /// Returns the arm for `from`, or `None` if the variant is not stored.
    fn match_variant(&mut self, from: Option<&Variant>, to: Option<&Variant>) -> Option<Arm> {
        let mut report = |change: Change| {
            let cell = |side: Option<&Variant>| side.map(|_| String::from("variant"));
            self.report_named(cell(from), cell(to), change);
        };
        let Some(from) = from else {
            report(Change::VariantAdded);
            return None;
        };
        let Some(to) = to else {
            report(Change::VariantRemoved);
            return Some(create_arm(from.name(), from.discriminant(), None));
        };
        if from.name() != to.name() {
            report(Change::Renamed(from.name().into()));
        }
        if from.discriminant() != to.discriminant() {
            report(Change::Retagged { from: from.discriminant(), to: to.discriminant() });
        }
        let fields = self.match_fields((None, None), from.fields(), to.fields());
        Some(Arm { fields, ..create_arm(to.name(), from.discriminant(), Some(to.discriminant())) })
    }

    pub(super) fn match_integer_as_enum(
        &mut self,
        stored: &Layout,
        target: &Layout,
        from: Scalar,
        to: &Enum,
    ) -> Mapping {
        if from.primitive.class() == Class::Bool && is_boolean(target, to) {
            self.report(stored, target, Change::Widened);
            let arms = to.variants().iter().filter_map(|variant| {
                Some(create_arm(variant.name(), parse_bool(variant)?, Some(variant.discriminant())))
            });
            let byte = Scalar::native(Primitive::U8);
            return map_variants(stored, target, byte, to.tag(), arms.collect());
        }
        if !forms::is_integer(from) || target.has_data_enum() {
            return self.reject(stored, target, "different kinds of value");
        }
        if stored.is_declared() {
            return self.reject(stored, target, "the stored value is a plain integer");
        }
        let change = match to.has_explicit_discriminants() {
            true => Change::IntegerAsDiscriminant,
            false => Change::IntegerAsTag,
        };
        self.report(stored, target, change);
        map_number(from, to.tag(), target)
    }

    pub(super) fn match_enum_as_integer(
        &mut self,
        stored: &Layout,
        target: &Layout,
        from: &Enum,
        to: Scalar,
    ) -> Mapping {
        if to.primitive.class() == Class::Bool && is_boolean(stored, from) {
            self.report(stored, target, Change::Narrowed);
            let arms = from.variants().iter().map(|variant| {
                create_arm(variant.name(), variant.discriminant(), parse_bool(variant))
            });
            return map_variants(stored, target, from.tag(), to, arms.collect());
        }
        if !forms::is_integer(to) || stored.has_data_enum() {
            return self.reject(stored, target, "different kinds of value");
        }
        if !stored.is_declared() {
            // An HDF5 enum may hold values that have no name.
            return self.match_scalars(stored, target, from.tag(), to);
        }
        let arms = from.variants().iter().map(|variant| {
            let number = Exact::decode(from.tag().primitive, variant.discriminant());
            create_arm(variant.name(), variant.discriminant(), number.encode(to.primitive))
        });
        let arms: Vec<Arm> = arms.collect();
        let all_fit = !to.non_zero && arms.iter().all(|arm| arm.target_tag.is_some());
        self.report(stored, target, if all_fit { Change::Widened } else { Change::Narrowed });
        map_variants(stored, target, from.tag(), to, arms)
    }
}
/// 0 or 1 for a variant named `false` or `true`, in any case.
fn parse_bool(variant: &Variant) -> Option<i128> {
    variant.name().to_ascii_lowercase().parse::<bool>().ok().map(i128::from)
}

/// Whether `layout` is an enum that stands for `bool` in a format without that type.
fn is_boolean(layout: &Layout, description: &Enum) -> bool {
    let values = || description.variants().iter().filter_map(parse_bool);
    !layout.is_declared() && (values().eq([0, 1]) || values().eq([1, 0]))
}
