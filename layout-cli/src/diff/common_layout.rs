//! A layout in which the records of two different layouts can be compared.

use std::collections::HashMap;

use layout_runtime::Layout;
use layout_runtime::convert::{Effect, differences};
use layout_runtime::layout::{Field, Fields, Kind, Primitive, Scalar, path};

/// Types to try for two numbers of which neither holds the other, such as `u32` and `i32`.
const WIDE: [Primitive; 3] = [Primitive::I128, Primitive::F64, Primitive::C64];

/// The fields that `a` and `b` both have, each in a type that holds every value of both. The paths
/// of those for which there is no such type are added to `uncompared_paths`.
pub(crate) fn find_common_layout(
    a: &Layout,
    b: &Layout,
    path: &str,
    uncompared_paths: &mut Vec<String>,
) -> Option<Layout> {
    match (a.erased().kind(), b.erased().kind()) {
        (Kind::Struct(a), Kind::Struct(b)) => {
            let b: HashMap<&str, &Layout> = b.iter().map(|it| (it.name(), it.layout())).collect();
            let (mut fields, mut size) = (Vec::new(), 0_usize);
            for (a, b) in a.iter().filter_map(|field| Some((field, b.get(field.name())?))) {
                let path = path::join(path, a.name());
                if let Some(layout) = find_common_layout(a.layout(), b, &path, uncompared_paths) {
                    let offset = size;
                    size = size.checked_add(layout.size())?;
                    fields.push(Field::owned(a.name().to_owned(), offset, layout));
                }
            }
            Layout::owned("", size, 1, Kind::Struct(Fields::owned(fields))).ok()
        }
        (Kind::Array(left), Kind::Array(right))
            if left.count() == right.count() && a.logical_type().or(b.logical_type()).is_none() =>
        {
            let element = find_common_layout(
                left.element(),
                right.element(),
                &path::join(path, "[]"),
                uncompared_paths,
            )?;
            Layout::array(element, left.count()).ok()
        }
        _ => {
            let wide = WIDE.map(|primitive| Layout::scalar(Scalar::native(primitive)));
            let holds = |stored, target| {
                differences(stored, target).iter().all(|it| it.effect() == Effect::Lossless)
            };
            let mut candidates = [a, b].into_iter().chain(&wide);
            let common = candidates.find(|&target| holds(a, target) && holds(b, target));
            uncompared_paths.extend(common.is_none().then(|| path.into()));
            common.cloned()
        }
    }
}

/// Whether two layouts, whose fields and variants have the same names and order, agree on every
/// unit and every kind of text or time.
pub(crate) fn have_same_logical_types(a: &Layout, b: &Layout) -> bool {
    let (a, b) = (a.erased(), b.erased());
    let agree = |a: &Fields, b: &Fields| {
        a.iter().zip(b.iter()).all(|(a, b)| have_same_logical_types(a.layout(), b.layout()))
    };
    a.logical_type() == b.logical_type()
        && match (a.kind(), b.kind()) {
            (Kind::Struct(a), Kind::Struct(b)) => agree(a, b),
            (Kind::Array(a), Kind::Array(b)) => have_same_logical_types(a.element(), b.element()),
            (Kind::Enum(a), Kind::Enum(b)) => {
                a.variants().iter().zip(b.variants()).all(|(a, b)| agree(a.fields(), b.fields()))
            }
            _ => true,
        }
}

/// The number of nested types in `layout`, itself included.
pub(crate) fn count_parts(layout: &Layout) -> usize {
    let count_in = |fields: &Fields| fields.iter().map(|field| count_parts(field.layout())).sum();
    1 + match layout.erased().kind() {
        Kind::Struct(fields) => count_in(fields),
        Kind::Array(array) => count_parts(array.element()),
        Kind::Enum(description) => {
            description.variants().iter().map(|it| count_in(it.fields())).sum()
        }
        _ => 0,
    }
}
