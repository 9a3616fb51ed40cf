//! Field paths such as `hits[2].cell`: the one formatter and the one parser.
//!
//! A path is a sequence of segments. A segment is an array index in brackets, or the name of a
//! field or variant, which a dot separates from the segment before it. Wrappers have no segment.

use alloc::format;
use alloc::string::String;
use alloc::vec;

use super::{Field, Fields, Form, Kind, Layout};

/// Appends `suffix`, which is a segment, a path or empty, to `path`.
pub fn push(path: &mut String, suffix: &str) {
    if !(path.is_empty() || suffix.is_empty() || suffix.starts_with('[')) {
        path.push('.');
    }
    path.push_str(suffix);
}

/// `prefix` followed by `suffix`, as in [`push`].
pub fn join(prefix: &str, suffix: &str) -> String {
    let mut path = String::from(prefix);
    push(&mut path, suffix);
    path
}

/// The segment of the array element at `index`.
pub fn format_index(index: usize) -> String {
    format!("[{index}]")
}

/// The path of `field` relative to `parent`, through `variant` if `parent` is an enum.
pub fn format_field(parent: &Layout, variant: Option<&str>, field: &Field) -> String {
    match parent.kind() {
        Kind::Wrapper(_) => String::new(),
        _ => join(variant.unwrap_or(""), field.name()),
    }
}

/// The path of the innermost field that contains byte `offset` of a record in `form`. For padding,
/// the path of the preceding field.
pub fn format_offset(layout: &Layout, form: Form, offset: usize) -> String {
    let layout = layout.erased();
    match layout.kind() {
        Kind::Array(array) if form.size_of(layout) > 0 => {
            let stride = form.size_of(array.element());
            let index = (offset / stride).min(array.count() - 1);
            let suffix = format_offset(array.element(), form, offset - index * stride);
            join(&format_index(index), &suffix)
        }
        Kind::Struct(fields) => {
            let starts = fields.iter().scan(0, |packed_offset, field| {
                let start = form.pick(field.offset(), *packed_offset);
                *packed_offset += field.layout().packed_size();
                Some((start, field))
            });
            let preceding = starts.filter(|&(start, field)| start <= offset && field.size() > 0);
            preceding.max_by_key(|&(start, _)| start).map_or_else(String::new, |(start, field)| {
                join(field.name(), &format_offset(field.layout(), form, offset - start))
            })
        }
        _ => String::new(),
    }
}

/// The first segment of a path, resolved in a layout.
struct Segment<'a, 'p> {
    text: &'p str,
    offset: usize,
    layout: &'a Layout,
    suffix: &'p str,
}

/// Calls `resolve` with each possible first segment of `path` in `parent`, until it returns `Some`.
fn parse_segment<'a, 'p, R>(
    parent: &'a Layout,
    path: &'p str,
    mut resolve: impl FnMut(Segment<'a, 'p>) -> Option<R>,
) -> Option<R> {
    let mut split_at = |len: usize, offset: usize, layout: &'a Layout| {
        let (text, suffix) = path.split_at(len);
        let suffix = suffix.strip_prefix('.').filter(|rest| !rest.is_empty()).unwrap_or(suffix);
        resolve(Segment { text, offset, layout, suffix })
    };
    if let Kind::Array(array) = parent.erased().kind() {
        let (digits, _) = path.strip_prefix('[')?.split_once(']')?;
        let index = digits.parse().ok().filter(|&index: &usize| index < array.count())?;
        return split_at(digits.len() + 2, index * array.element().size(), array.element());
    }
    // A field name may contain a dot, so the longest matching name has priority.
    let ends = path.rmatch_indices(['.', '[']).map(|(end, _)| end).filter(|&end| end > 0);
    core::iter::once(path.len()).chain(ends).find_map(|end| {
        let field = parent.field(&path[..end])?;
        split_at(end, field.offset(), field.layout())
    })
}

/// The offset and the layout of the field at `path`, which has an index for each array it crosses.
pub fn locate<'a>(record: &'a Layout, path: &str) -> Option<(usize, &'a Layout)> {
    if path.is_empty() {
        return Some((0, record));
    }
    parse_segment(record, path, |Segment { offset, layout, suffix, .. }| {
        locate(layout, suffix).map(|(inner_offset, found)| (offset + inner_offset, found))
    })
}

/// Projects `stored` onto the field at `path`, so that all other bytes are padding, and nests
/// `target` in structs of the same names. Matching the two by name then reads that field alone.
///
/// An array that `path` crosses without an index must be an array in `target` too.
pub fn project(stored: &Layout, path: &str, target: &Layout) -> Option<(Layout, Layout)> {
    match stored.erased().kind() {
        _ if path.is_empty() => Some((stored.clone(), target.clone())),
        Kind::Array(array) if !path.starts_with('[') => {
            let Kind::Array(expected) = target.erased().kind() else { return None };
            let (from, to) = project(array.element(), path, expected.element())?;
            let from = Layout::array(from, array.count()).ok()?;
            let to = Layout::array(to, expected.count()).ok()?;
            Some((
                wrap_in_struct(stored.size(), "", 0, from)?,
                wrap_in_struct(target.size(), "", 0, to)?,
            ))
        }
        _ => parse_segment(stored, path, |Segment { text, offset, layout, suffix }| {
            let (from, to) = project(layout, suffix, target)?;
            Some((
                wrap_in_struct(stored.size(), text, offset, from)?,
                wrap_in_struct(target.size(), text, 0, to)?,
            ))
        }),
    }
}

/// A struct of `size` bytes whose only field is `layout` at `offset`; `None` if it does not fit.
pub fn wrap_in_struct(size: usize, name: &str, offset: usize, layout: Layout) -> Option<Layout> {
    let fields = Fields::owned(vec![Field::owned(String::from(name), offset, layout)]);
    Layout::owned("", size, 1, Kind::Struct(fields)).ok()
}
