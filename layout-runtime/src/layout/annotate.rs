//! Applies a stored description to data that another program has rewritten.
//!
//! A format such as NumPy's has fewer kinds than Rust, so a file holds a description beside the
//! data. Tools keep that description while they move fields, drop padding, convert numbers, or add
//! and remove fields. The data's own layout then says where the bytes are, and the description, field
//! by field, what they mean.

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec;

use super::{
    Class, Enum, Field, Fields, Kind, Layout, LogicalType, Primitive, Scalar, Variant, Wrapper,
};

impl Layout {
    /// `inferred`, with each part that `described` has too given its described kind. Sizes and
    /// offsets stay those of `inferred`.
    ///
    /// `infer` returns the layout that would be inferred from the format for a described leaf.
    #[doc(hidden)]
    pub fn annotate(
        inferred: &Self,
        described: &Self,
        infer: &dyn Fn(&Self) -> Option<Self>,
    ) -> Self {
        annotate_part(inferred, described.erased(), infer).unwrap_or_else(|| inferred.clone())
    }
}

/// `None` if the description says nothing about `inferred`.
fn annotate_part(
    inferred: &Layout,
    described: &Layout,
    infer: &dyn Fn(&Layout) -> Option<Layout>,
) -> Option<Layout> {
    let is_leaf = !is_container(described) && !matches!(described.kind(), Kind::Struct(_));
    if is_leaf && described.size() == inferred.size() && infer(described).as_ref() == Some(inferred)
    {
        return Some(described.clone());
    }
    match (inferred.kind(), described.kind()) {
        (Kind::Array(stored), Kind::Array(array)) if is_container(inferred) && !is_leaf => {
            let element = Layout::annotate(stored.element(), array.element(), infer);
            Layout::array(element, stored.count()).ok()
        }
        (Kind::Array(stored), _) if is_container(inferred) => {
            Layout::array(annotate_part(stored.element(), described, infer)?, stored.count()).ok()
        }
        (_, Kind::Array(array)) if !is_leaf => {
            annotate_part(inferred, array.element().erased(), infer)
        }
        (Kind::Struct(stored), Kind::Struct(fields)) if !is_padded_value(inferred, described) => {
            let by_name: BTreeMap<&str, &Layout> =
                fields.iter().map(|field| (field.name(), field.layout())).collect();
            let annotated = stored.iter().map(|field| {
                let layout = match by_name.get(field.name()) {
                    Some(described) => Layout::annotate(field.layout(), described, infer),
                    None => field.layout().clone(),
                };
                Field::owned(String::from(field.name()), field.offset(), layout)
            });
            rebuild(described, inferred, Kind::Struct(Fields::owned(annotated.collect())))
        }
        (Kind::Struct(stored), _) if is_padded_value(inferred, described) => {
            let value = annotate_part(stored[0].layout(), described, infer)?;
            let fields = Fields::owned(vec![Field::owned("value", 0, value)]);
            rebuild(inferred, inferred, Kind::Wrapper(Wrapper::new(fields)))
        }
        (_, Kind::Enum(description)) => annotate_enum(inferred, described, description, infer),
        (Kind::Scalar(_), Kind::Scalar(scalar)) if is_number(*scalar) => {
            let unit = described.logical_type().filter(|it| matches!(it, LogicalType::Unit(_)));
            let number = inferred.clone().declared();
            Some(match unit.filter(|_| inferred.logical_type().is_none()) {
                Some(unit) => number.with_logical_type(unit.clone()),
                None => number,
            })
        }
        _ => {
            let is_utf8 = described.logical_type() == Some(&LogicalType::Utf8String)
                && inferred.logical_type() == Some(&LogicalType::ByteString);
            is_utf8.then(|| inferred.clone().with_logical_type(LogicalType::Utf8String))
        }
    }
}

/// An enum whose tag may have been converted to another integer type. The payload follows it as
/// unchanged bytes called `data` or, for an `Option`, as a typed field called `value`.
fn annotate_enum(
    inferred: &Layout,
    described: &Layout,
    description: &Enum,
    infer: &dyn Fn(&Layout) -> Option<Layout>,
) -> Option<Layout> {
    let old_tag_size = description.tag().size();
    let (tag, payload) = match (inferred.kind(), inferred.fields()) {
        (Kind::Scalar(_), _) if !described.has_data_enum() => (inferred, None),
        (_, [tag, payload]) if (tag.name(), tag.offset()) == ("tag", 0) => {
            (tag.layout(), Some(payload))
        }
        _ => return None,
    };
    let tag = match tag.kind() {
        Kind::Scalar(scalar) if is_integer(*scalar) && tag.logical_type().is_none() => *scalar,
        Kind::Enum(named) if !tag.has_data_enum() => named.tag(),
        _ => return None,
    };
    let relocate_field = |field: &Field| {
        let name = String::from(field.name());
        let Some(payload) = payload else {
            return Some(Field::owned(name, 0, field.layout().clone()));
        };
        if payload.name() == "value" && described.option_payload().is_some() {
            let layout = Layout::annotate(payload.layout(), field.layout(), infer);
            return Some(Field::owned(name, payload.offset(), layout));
        }
        let is_unchanged = payload.name() == "data"
            && is_raw(payload.layout())
            && payload.size() == described.size() - old_tag_size;
        let offset = field.offset().saturating_sub(old_tag_size) + payload.offset();
        is_unchanged.then(|| Field::owned(name, offset, field.layout().clone()))
    };
    let variants = description.variants().iter().map(|variant| {
        let fields = variant.fields().iter().map(relocate_field).collect::<Option<_>>()?;
        Some(Variant::owned(
            String::from(variant.name()),
            variant.discriminant(),
            Fields::owned(fields),
        ))
    });
    // A narrowing cast wraps, so it is only unambiguous if every discriminant fits: `rebuild` checks.
    let kind = Kind::Enum(Enum::owned(tag, variants.collect::<Option<_>>()?));
    rebuild(described, inferred, kind).map(Layout::declared)
}

/// A layout of `kind`, with the name of `named` and the size of `inferred`.
fn rebuild(named: &Layout, inferred: &Layout, kind: Kind) -> Option<Layout> {
    Layout::owned(String::from(named.name()), inferred.size(), 1, kind).ok()
}

/// Whether `inferred` is the struct of one field `value` that stands for a padded wrapper.
fn is_padded_value(inferred: &Layout, described: &Layout) -> bool {
    matches!(inferred.fields(), [field] if field.name() == "value" && field.offset() == 0)
        && described.field("value").is_none()
}

/// Whether `layout` is an array of separate values, and not a string or raw bytes.
fn is_container(layout: &Layout) -> bool {
    matches!(layout.kind(), Kind::Array(_)) && layout.logical_type().is_none() && !is_raw(layout)
}

fn is_raw(layout: &Layout) -> bool {
    matches!(layout.kind(), Kind::Array(array)
        if matches!(array.element().kind(), Kind::Scalar(Scalar { primitive: Primitive::Byte, .. })))
}

fn is_integer(scalar: Scalar) -> bool {
    matches!(scalar.primitive.class(), Class::Signed | Class::Unsigned)
}

fn is_number(scalar: Scalar) -> bool {
    is_integer(scalar) || matches!(scalar.primitive.class(), Class::Float | Class::Complex)
}
