//! The layouts and images that describe decoded columns to the runtime's converter.

use std::borrow::Cow;

use arrow_buffer::{BooleanBuffer, Buffer};
use layout_runtime::Layout;
use layout_runtime::convert::Columns;
use layout_runtime::layout::{ByteOrder, Enum, Field, Fields, Kind, Name, Opaque, Scalar, Variant};

use crate::buffers::{AlignedBytes, create_struct, create_tag_field};
use crate::error::Result;

/// The layout that some decoded leaves belong to. It is borrowed exactly if it is the target's own,
/// so that the leaves need no conversion.
pub(super) type Stored = Cow<'static, Layout>;

/// The decoded fields of a struct or variant.
pub(super) struct StoredFields {
    pub fields: Vec<(Name, Stored)>,
    /// Whether these are exactly the target's fields.
    pub is_exact: bool,
}

impl StoredFields {
    /// The fields with no gaps from `offset` on, and their end.
    pub(super) fn pack(&self, mut offset: usize) -> (Vec<Field>, usize) {
        let fields = self.fields.iter().map(|(name, layout)| {
            offset += layout.size();
            Field::owned(name.clone(), offset - layout.size(), layout.as_ref().clone())
        });
        (fields.collect(), offset)
    }
}

/// One decoded variant of an enum.
pub(super) struct StoredVariant {
    pub fields: StoredFields,
    pub leaves: Vec<Buffer>,
    /// The rows that hold this variant; `None` if it has no payload.
    pub rows: Option<BooleanBuffer>,
}

impl StoredVariant {
    /// A variant with no fields.
    pub(super) const UNIT: Self = Self {
        fields: StoredFields { fields: Vec::new(), is_exact: true },
        leaves: Vec::new(),
        rows: None,
    };
}

/// State that converts only to opaque state of the same `name` and `size`.
pub(super) fn create_opaque(name: String, size: usize) -> Result<Layout> {
    Ok(Layout::owned(
        "",
        size,
        1,
        Kind::Opaque(Opaque::owned(name, Vec::new(), ByteOrder::NATIVE)),
    )?)
}

/// An enum with the tag and the variant names of `target`, and the fields of `variants`.
pub(super) fn create_enum(
    target: &'static Layout,
    description: &'static Enum,
    variants: &[StoredVariant],
) -> Result<Stored> {
    if variants.iter().all(|variant| variant.fields.is_exact) {
        return Ok(Cow::Borrowed(target));
    }
    let mut size = description.tag().size();
    let variants = description.variants().iter().zip(variants).map(|(variant, stored)| {
        let (fields, end) = stored.fields.pack(description.tag().size());
        size = size.max(end);
        Variant::owned(variant.name(), variant.discriminant(), Fields::owned(fields))
    });
    let kind = Kind::Enum(Enum::owned(description.tag(), variants.collect()));
    Ok(Cow::Owned(Layout::owned(target.name(), size, 1, kind)?))
}

/// The images of the enum `layout`, from its `tags` and the leaves of each of its `variants`.
pub(super) fn join_variants(
    layout: &Layout,
    tags: &Buffer,
    variants: Vec<StoredVariant>,
) -> Result<Buffer> {
    let layout = layout.erased();
    let Kind::Enum(description) = layout.kind() else { unreachable!("`layout` is an enum") };
    let (tag, size) = (description.tag(), layout.size());
    let mut payloads =
        (description.variants().iter().zip(variants)).filter_map(|(variant, stored)| {
            Some((variant.fields().as_slice(), stored.leaves, stored.rows?))
        });
    // The first payload is written to every row. In the rows of other variants it is either
    // overwritten below, or padding.
    let mut images = match payloads.next() {
        Some((fields, leaves, _)) => join_variant(tag, fields, size, tags, leaves)?,
        None if size == tag.size() => return Ok(tags.clone()),
        None => join_variant(tag, &[], size, tags, Vec::new())?,
    };
    for (fields, leaves, rows) in payloads {
        let mut variant_images = join_variant(tag, fields, size, tags, leaves)?;
        let (source, target) = (variant_images.as_mut(), images.as_mut());
        for row in rows.set_indices() {
            target[row * size..][..size].copy_from_slice(&source[row * size..][..size]);
        }
    }
    Ok(images.into())
}

fn join_variant(
    tag: Scalar,
    fields: &[Field],
    size: usize,
    tags: &Buffer,
    leaves: Vec<Buffer>,
) -> Result<AlignedBytes> {
    let layout = create_struct(
        [create_tag_field(tag)].into_iter().chain(fields.iter().cloned()).collect(),
        size,
    )?;
    let slices: Vec<&[u8]> = [tags].into_iter().chain(&leaves).map(Buffer::as_slice).collect();
    let mut images = AlignedBytes::zeroed(tags.len() / tag.size() * size)?;
    Columns::new(&layout).join(&slices, images.as_mut())?;
    Ok(images)
}
