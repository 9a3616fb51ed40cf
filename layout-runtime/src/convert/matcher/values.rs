//! Matches values by kind, and recurses into structs and arrays.

use alloc::vec::Vec;
use core::cmp::Ordering;

use super::forms;
use super::members::{Member, pair_members};
use super::scalars::create_arm;
use super::state::{Context, DefaultSlice, Matcher, Sides};
use crate::convert::difference::Change;
use crate::convert::mapping::{Arm, Mapping, Pair, Part};
use crate::layout::{Array, Field, Fields, Kind, Layout, LogicalType, Primitive, Scalar};

impl Matcher {
    pub(super) fn match_value(&mut self, outer_stored: &Layout, outer_target: &Layout) -> Mapping {
        if let Some(payload) = forms::find_option_payload(outer_target, outer_stored) {
            return self.wrap_in_option(outer_stored, outer_target, payload);
        }
        if let Some(payload) = forms::find_option_payload(outer_stored, outer_target) {
            return self.unwrap_option(outer_stored, outer_target, payload);
        }
        if let Some(field) = forms::find_wrapped_field(outer_stored, outer_target) {
            self.report(outer_stored, outer_target, Change::Equivalent);
            let mapping = self.match_value(field.layout().erased(), outer_target.erased());
            return add_offsets(Pair::new(field.offset(), 0), mapping);
        }
        if let Some(field) = forms::find_wrapped_field(outer_target, outer_stored) {
            self.report(outer_stored, outer_target, Change::Equivalent);
            let context = Context {
                allows_rounding: self.context.allows_rounding || field.allows_rounding(),
                default: self.context.default.map(|parent| parent.advance(field.offset())),
                ..self.context
            };
            let mapping = self.with_context(context, |matcher| {
                matcher.match_value(outer_stored.erased(), field.layout().erased())
            });
            return add_offsets(Pair::new(0, field.offset()), mapping);
        }
        let (stored, target) = (outer_stored.erased(), outer_target.erased());
        if let Some(parts) = forms::convert_to_struct(stored, target) {
            self.report(stored, target, Change::Equivalent);
            return self.match_value(&parts, target);
        }
        if let Some(parts) = forms::convert_to_struct(target, stored) {
            self.report(stored, target, Change::Equivalent);
            return self.match_value(stored, &parts);
        }
        let padding =
            (forms::count_own_padding(outer_stored), forms::count_own_padding(outer_target));
        let is_comparable = |layout: &Layout| !matches!(layout.kind(), Kind::Opaque(_));
        if padding.0 != padding.1 && is_comparable(stored) && is_comparable(target) {
            let (from, to) = padding;
            self.report(outer_stored, outer_target, Change::Padding { from, to });
        }
        match compare_logical_types(stored.logical_type(), target.logical_type()) {
            Some(Change::Unrelated(reason)) => return self.reject(stored, target, reason),
            Some(change) => self.report(stored, target, change),
            None => {}
        }
        self.match_erased(stored, target)
    }

    /// Stores each value as the `payload` of `Some`.
    fn wrap_in_option(&mut self, stored: &Layout, target: &Layout, payload: &Field) -> Mapping {
        self.report(stored, target, Change::OptionAdded);
        let value = self.without_default(|matcher| matcher.match_value(stored, payload.layout()));
        let tag = Part::unnamed(Pair::default(), Mapping::Constant([1].into()));
        Mapping::Parts([tag, Part::unnamed(Pair::new(0, payload.offset()), value)].into())
    }

    /// Takes the `payload` of each `Some`, and fails on `None`.
    fn unwrap_option(&mut self, stored: &Layout, target: &Layout, payload: &Field) -> Mapping {
        self.report(stored, target, Change::OptionRemoved);
        let value = self.match_value(payload.layout(), target);
        let fields = [Part::unnamed(Pair::new(payload.offset(), 0), value)].into();
        let arms = [create_arm("None", 0, None), Arm { fields, ..create_arm("", 1, Some(1)) }];
        Mapping::Variants {
            from: Scalar::native(Primitive::U8),
            to: None,
            sizes: Pair::new(stored.size(), target.size()),
            target: forms::format_type(target),
            arms: arms.into(),
        }
    }

    fn match_erased(&mut self, stored: &Layout, target: &Layout) -> Mapping {
        if let Some(mapping) = self.match_raw_bytes(stored, target) {
            return mapping;
        }
        match (stored.kind(), target.kind()) {
            (Kind::Struct(from), Kind::Struct(to)) => {
                Mapping::Parts(self.match_fields((Some(stored), Some(target)), from, to))
            }
            (Kind::Array(from), Kind::Array(to)) => self.match_arrays(stored, target, from, to),
            (Kind::Scalar(from), Kind::Scalar(to)) => {
                self.match_scalars(stored, target, *from, *to)
            }
            (Kind::Opaque(from), Kind::Opaque(to)) => self.match_opaques(stored, target, from, to),
            (Kind::Enum(from), Kind::Enum(to)) => {
                self.without_default(|matcher| matcher.match_enums(stored, target, from, to))
            }
            (Kind::Scalar(from), Kind::Enum(to)) => {
                self.match_integer_as_enum(stored, target, *from, to)
            }
            (Kind::Enum(from), Kind::Scalar(to)) => {
                self.match_enum_as_integer(stored, target, from, *to)
            }
            (Kind::Array(from), Kind::Scalar(_))
                if from.count() == 1 && forms::is_bytes_or_text(stored) =>
            {
                self.match_element(stored, from.element(), target)
            }
            (Kind::Scalar(from), Kind::Array(to))
                if from.primitive == Primitive::LongDouble
                    && to.count() == from.size()
                    && forms::get_primitive(to.element()) == Some(Primitive::U8)
                    && to.element().size() == 1 =>
            {
                // The format of `long double` depends on the writer's platform: copy its bytes.
                self.report(stored, target, Change::Equivalent);
                Mapping::Copy(from.size())
            }
            _ if stored.packed_size() == 0 && target.packed_size() == 0 => {
                self.report(stored, target, Change::Empty);
                Mapping::NOTHING
            }
            _ => self.reject(stored, target, "different kinds of value"),
        }
    }

    /// Matches the fields of a struct or variant. `parent` names the two types in the report.
    pub(super) fn match_fields(
        &mut self,
        parent: Sides<'_>,
        stored: &Fields,
        target: &Fields,
    ) -> Vec<Part> {
        let members = pair_members(stored, target);
        if members.is_reordered {
            self.report_sides(parent, Change::Reordered);
        }
        let mut parts = Vec::with_capacity(members.pairs.len());
        for (from, to) in &members.pairs {
            let context = Context {
                // A newtype inherits the position of the field that holds it.
                is_positional: forms::is_positional(to.field)
                    && (self.context.is_positional || stored.len().max(target.len()) > 1),
                allows_rounding: self.context.allows_rounding || to.field.allows_rounding(),
                default: DefaultSlice::of(to.field)
                    .or(self.context.default.map(|parent| parent.advance(to.offset))),
            };
            let mapping = self.with_segment(&to.path, |matcher| match from {
                Some(from) => {
                    matcher.with_context(context, |matcher| matcher.match_member(from, to))
                }
                None => matcher.match_added_field(to.field),
            });
            let offsets = Pair::new(from.as_ref().map_or(0, |from| from.offset), to.offset);
            parts.push(Part { name: to.path.as_ref().into(), offsets, mapping });
        }
        for from in &members.unmatched {
            let is_empty = from.layout().packed_size() == 0;
            let change = if is_empty || from.is_padding { Change::Empty } else { Change::Removed };
            let sides = (Some(from.layout()), None);
            self.with_segment(&from.path, |matcher| matcher.report_sides(sides, change));
        }
        parts.retain(|part| !matches!(&part.mapping, Mapping::Parts(none) if none.is_empty()));
        parts
    }

    fn match_member(&mut self, from: &Member<'_>, to: &Member<'_>) -> Mapping {
        let (stored, target) = (from.layout(), to.layout());
        if from.path != to.path {
            self.report(stored, target, Change::Renamed(from.path.as_ref().into()));
        }
        if from.offset != to.offset {
            self.report(stored, target, Change::Moved { from: from.offset, to: to.offset });
        }
        let mapping = self.match_value(stored, target);
        let is_empty = stored.packed_size() == 0 && target.packed_size() == 0;
        if is_empty { Mapping::NOTHING } else { mapping }
    }

    fn match_added_field(&mut self, field: &Field) -> Mapping {
        let (change, mapping) = match DefaultSlice::of(field) {
            _ if field.layout().packed_size() == 0 => (Change::Empty, Mapping::NOTHING),
            Some(default) => {
                self.copies_padding |= field.layout().has_padding();
                (Change::Defaulted, default.to_mapping(field.size()))
            }
            None => (Change::Missing, Mapping::NOTHING),
        };
        self.report_sides((None, Some(field.layout())), change);
        mapping
    }

    fn match_arrays(
        &mut self,
        stored: &Layout,
        target: &Layout,
        from: &Array,
        to: &Array,
    ) -> Mapping {
        let is_text = |layout: &Layout| layout.logical_type().is_some_and(LogicalType::is_text);
        let is_byte_string = forms::has_byte_elements(from)
            && forms::has_byte_elements(to)
            && (is_text(stored) || is_text(target));
        let is_string = is_text(stored) || is_byte_string;
        if is_text(target) && !is_string {
            return self.reject(stored, target, "different kinds of value");
        }
        let (is_longer, default) = (to.count() > from.count(), self.context.default);
        match from.count() == to.count() {
            true => {}
            false if is_string => {
                self.report(
                    stored,
                    target,
                    if is_longer { Change::Widened } else { Change::Narrowed },
                );
            }
            false if is_longer && default.is_some() => {
                self.report(stored, target, Change::Extended)
            }
            false => return self.reject(stored, target, "different lengths"),
        }
        let strides = Pair::new(from.element().size(), to.element().size());
        let each = match is_byte_string {
            // `c_char` is signed on some platforms, which does not change the text.
            true => Mapping::Copy(1),
            false => self.with_segment("[]", |matcher| {
                matcher.without_default(|matcher| {
                    matcher.match_element(stored, from.element(), to.element())
                })
            }),
        };
        let count = from.count().min(to.count());
        let elements = Mapping::repeated(each, count, strides);
        let remainder = match (from.count().cmp(&to.count()), default) {
            (Ordering::Equal, _) => return elements,
            (Ordering::Less, Some(default)) if !is_string => {
                let start = count * strides.target;
                self.copies_padding |= target.has_padding();
                add_offsets(
                    Pair::new(0, start),
                    default.advance(start).to_mapping(target.size() - start),
                )
            }
            // The remainder of the longer string is zero.
            (Ordering::Less, _) => Mapping::Constant(Vec::new()),
            (Ordering::Greater, _) => {
                Mapping::Fits { len: stored.size(), capacity: count * strides.stored }
            }
        };
        Mapping::Parts(
            [elements, remainder].map(|part| Part::unnamed(Pair::default(), part)).into(),
        )
    }
}

fn compare_logical_types(
    stored: Option<&LogicalType>,
    target: Option<&LogicalType>,
) -> Option<Change> {
    use LogicalType::{ByteString, DateTime, TimeDelta, Unit, Utf8String};

    Some(match (stored, target) {
        _ if stored == target => return None,
        (Some(DateTime(_) | TimeDelta(_)), None) => Change::TimeAsNumber,
        // Stored bytes of unknown encoding may be invalid UTF-8.
        (None | Some(ByteString), Some(Utf8String)) => Change::Narrowed,
        (Some(from), Some(to)) if from.is_text() && to.is_byte_text() => Change::Equivalent,
        (Some(Unit(_)), Some(Unit(_)))
        | (Some(DateTime(_)), Some(DateTime(_)))
        | (Some(TimeDelta(_)), Some(TimeDelta(_))) => Change::Unrelated("different units"),
        (Some(_), Some(_)) => Change::Unrelated("different logical types"),
        _ => Change::Equivalent,
    })
}

fn add_offsets(offsets: Pair, mapping: Mapping) -> Mapping {
    Mapping::Parts([Part::unnamed(offsets, mapping)].into())
}
