//! Compile-time assertions about a layout, for attributes and for [`assert_layout!`].

use super::message::{Message, const_panic};
use crate::layout::{Kind, Layout, Part};

/// Asserts the layout of a type at compile time, where an attribute cannot: for one instance of a
/// generic type, or for a type from another crate.
///
/// ```
/// use layout_runtime::{Datatype, assert_layout};
///
/// #[derive(Datatype)]
/// #[repr(C)]
/// struct Tagged<T> { tag: u8, value: T }
///
/// assert_layout!(Tagged<u16>, size = 4, align = 2, offset(value) = 2);
/// assert_layout!(Tagged<(i8, u8)>, deny_padding);
/// ```
#[macro_export]
macro_rules! assert_layout {
    (@one $ty:ty, size = $size:expr) => {
        $crate::assert_layout!(@call $ty, assert_size, $size)
    };
    (@one $ty:ty, align = $align:expr) => {
        $crate::assert_layout!(@call $ty, assert_align, $align)
    };
    (@one $ty:ty, deny_padding) => {
        $crate::assert_layout!(@call $ty, assert_no_padding)
    };
    (@one $ty:ty, offset($($field:tt)+) = $offset:expr) => {
        $crate::__derive::assert_offset(
            ::core::concat!(::core::stringify!($ty), ".", $(::core::stringify!($field)),+),
            ::core::mem::offset_of!($ty, $($field)+),
            $offset,
        )
    };
    (@one $($unknown:tt)*) => {
        ::core::compile_error!("expected `size = N`, `align = N`, `offset(field) = N` or `deny_padding`")
    };
    (@call $ty:ty, $function:ident $(, $expected:expr)?) => {
        $crate::__derive::$function(
            ::core::stringify!($ty),
            <$ty as $crate::Datatype>::LAYOUT
            $(, $expected)?
        )
    };
    ($ty:ty $(, $key:ident $(($($field:tt)+))? $(= $value:expr)?)+ $(,)?) => {
        $(const _: () = $crate::assert_layout!(@one $ty, $key $(($($field)+))? $(= $value)?);)+
    };
}

/// `#[layout(size = expected)]`.
#[track_caller]
pub const fn assert_size(name: &str, layout: &Layout, expected: usize) {
    assert_number("size", name, layout.size(), expected);
}

/// `#[layout(align = expected)]`.
#[track_caller]
pub const fn assert_align(name: &str, layout: &Layout, expected: usize) {
    assert_number("alignment", name, layout.align(), expected);
}

/// `#[layout(offset = expected)]`.
#[track_caller]
pub const fn assert_offset(path: &str, actual: usize, expected: usize) {
    assert_number("offset", path, actual, expected);
}

#[track_caller]
const fn assert_number(property: &str, name: &str, actual: usize, expected: usize) {
    if actual != expected {
        const_panic!(
            "the ",
            property,
            " of `",
            name,
            "` is ",
            { actual },
            ", not ",
            { expected },
            "; change the type or the assertion"
        );
    }
}

/// The offset of the field declared at `index`, in the given variant if `layout` is an enum.
pub const fn offset_at(layout: &Layout, variant: usize, index: usize) -> usize {
    let fields = match layout.kind() {
        Kind::Struct(fields) => fields,
        Kind::Wrapper(wrapper) => wrapper.fields(),
        Kind::Enum(description) => description.variants()[variant].fields(),
        _ => panic!("only structs and enums have fields"),
    };
    fields.as_slice()[index].offset()
}

/// `#[layout(deny_padding)]`.
#[track_caller]
pub const fn assert_no_padding(name: &str, layout: &Layout) {
    if layout.has_padding() {
        let mut path = Message::new();
        path.push_str(name);
        let Gap { start, end, relation } = find_first_gap(layout, 0, &mut path);
        let path = path.as_str();
        const_panic!(
            "bytes ",
            { start },
            "..",
            { end },
            " of `",
            name,
            "` are padding (",
            relation,
            " `",
            path,
            "`); reorder the fields or fill the gap with one"
        );
    }
}

struct Gap {
    start: usize,
    end: usize,
    /// Whether the gap is "in" or "after" what the path names.
    relation: &'static str,
}

/// The first padding of a layout that has some and lies at `base`. Extends `path` towards it.
const fn find_first_gap(layout: &Layout, base: usize, path: &mut Message) -> Gap {
    let (inner, mut entries) = (layout.erased(), layout.entries());
    match inner.kind() {
        Kind::Array(array) if inner.has_padding() => {
            path.push_str("[0]");
            return find_first_gap(array.element(), base, path);
        }
        Kind::Enum(description) if inner.has_padding() => {
            let mut index = 0;
            while !inner.variant_entries(index).has_padding() {
                index += 1;
            }
            path.push_member("::", description.variants()[index].name());
            entries = inner.variant_entries(index);
        }
        _ => {}
    }
    let mut previous: Option<&str> = None;
    while let Some(entry) = entries.next_entry() {
        let (start, end) = (base + entry.offset, base + entry.offset + entry.size);
        match (entry.part, previous) {
            (Part::Field(field), _) if field.layout().has_padding() => {
                path.push_member(".", field.name());
                return find_first_gap(field.layout(), start, path);
            }
            (Part::Field(field), _) => previous = Some(field.name()),
            (Part::Padding, Some(name)) => {
                path.push_member(".", name);
                return Gap { start, end, relation: "after" };
            }
            (Part::Padding, None) => return Gap { start, end, relation: "in" },
            (Part::Tag(_) | Part::Value(_), _) => {}
        }
    }
    unreachable!()
}
