//! Restricts a stored layout to the fields that a write supplies.

use layout_runtime::Layout;
use layout_runtime::layout::{Field, Fields, Kind, LayoutError};

/// The treatment of stored fields that the written type lacks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum AbsentFields {
    /// They become padding in the projection, for a write that preserves their values.
    Omit,
    /// They stay, so that the conversion fails unless they have a default.
    Require,
}

/// `stored` with its fields, at every depth, named as in `source`.
pub(crate) fn project_onto(
    stored: &Layout,
    source: &Layout,
    absent_fields: AbsentFields,
) -> Result<Layout, LayoutError> {
    match (stored.erased().kind(), source.erased().kind()) {
        (Kind::Array(array), Kind::Array(source_array))
            if stored.logical_type().is_none() && stored.size() == stored.erased().size() =>
        {
            let element = project_onto(array.element(), source_array.element(), absent_fields)?;
            Layout::array(element, array.count())
        }
        (Kind::Struct(fields), Kind::Struct(source_fields)) => {
            let pairs: Vec<_> = (fields.iter())
                .map(|field| (field, find_source_field(field, fields, source_fields)))
                .collect();
            // With no name in common, `stored` may be the compound that pads a wrapper.
            if pairs.iter().all(|(_, source_field)| source_field.is_none()) {
                return Ok(stored.clone());
            }
            let mut projected = Vec::new();
            for (field, source_field) in pairs {
                let is_padding = source_fields.padding_names().contains(&field.name());
                if let Some(source_field) = source_field {
                    let layout =
                        project_onto(field.layout(), source_field.layout(), absent_fields)?;
                    projected.push(Field::owned(
                        source_field.name().to_owned(),
                        field.offset(),
                        layout,
                    ));
                } else if absent_fields == AbsentFields::Require && !is_padding {
                    projected.push(field.clone());
                }
            }
            let kind = Kind::Struct(Fields::owned(projected));
            Layout::owned(stored.name().to_owned(), stored.size(), 1, kind)
        }
        _ => Ok(stored.clone()),
    }
}

/// The source field that has the name of `field` or, failing that, shares an alias with it.
fn find_source_field<'a>(
    field: &Field,
    siblings: &Fields,
    source: &'a Fields,
) -> Option<&'a Field> {
    let is_renamed = |candidate: &&Field| {
        (candidate.aliases().contains(&field.name()) || field.aliases().contains(&candidate.name()))
            && siblings.iter().all(|sibling| sibling.name() != candidate.name())
    };
    let same_name = source.iter().find(|candidate| candidate.name() == field.name());
    same_name.or_else(|| source.iter().find(is_renamed))
}

/// For each byte of a record of `layout`, 0xFF if it belongs to a field and 0 otherwise.
pub(crate) fn create_field_mask(layout: &Layout) -> Vec<u8> {
    fn mark_fields(layout: &Layout, mask: &mut [u8]) {
        let layout = layout.erased();
        match layout.kind() {
            Kind::Struct(fields) => {
                fields
                    .iter()
                    .for_each(|field| mark_fields(field.layout(), &mut mask[field.offset()..]));
            }
            Kind::Array(array) if layout.has_padding() && layout.size() > 0 => {
                let elements = mask[..layout.size()].chunks_exact_mut(array.element().size());
                elements.for_each(|element| mark_fields(array.element(), element));
            }
            _ => mask[..layout.size()].fill(0xFF),
        }
    }
    let mut mask = vec![0; layout.size()];
    mark_fields(layout, &mut mask);
    mask
}
