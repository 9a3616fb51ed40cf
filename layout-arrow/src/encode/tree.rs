//! Assembles leaf columns into nested Arrow arrays.
//!
//! [`Columns`] splits records into one buffer per leaf, in the element order that Arrow's
//! fixed-size lists use, so numbers need no further copy. An enum is a leaf there; its images are
//! split again, once for each variant.

use std::sync::Arc;
use std::vec;

use arrow_array::{ArrayRef, BooleanArray, FixedSizeBinaryArray, FixedSizeListArray, StructArray};
use arrow_buffer::{Buffer, NullBuffer};
use arrow_schema::Field as ArrowField;
use layout_runtime::convert::Columns;
use layout_runtime::layout::{ByteOrder, Enum, Field, Kind, Primitive, Scalar};
use layout_runtime::{Datatype, Layout};

use super::leaves::{self, VariantIndices};
use crate::buffers::{AlignedBytes, allocate_leaves, create_struct, create_tag_field, pack_bits};
use crate::error::Result;
use crate::mapping::{COMPLEX_COLUMNS, Mapping, VARIANT_COLUMN, to_i32, to_metadata};

/// A named Arrow array.
pub(super) type Column = (ArrowField, ArrayRef);

/// The rows that are being encoded.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    pub count: usize,
    /// `Some` inside a payload, even if no row is null, so that the schema does not depend on data.
    pub nulls: Option<&'a NullBuffer>,
}

/// The leaf buffers of some records that have not been encoded yet, in declaration order.
pub(super) struct Leaves(vec::IntoIter<AlignedBytes>);

impl Leaves {
    pub(super) fn new(buffers: Vec<AlignedBytes>) -> Self {
        Self(buffers.into_iter())
    }

    /// Splits `images` of `size` bytes into the leaves of `fields`.
    fn split(fields: Vec<Field>, size: usize, images: &[u8]) -> Result<Self> {
        let columns = Columns::new(&create_struct(fields, size)?);
        let mut buffers = allocate_leaves(&columns, images.len() / size)?;
        columns.split(images, &mut buffers)?;
        Ok(Self::new(buffers))
    }

    /// The next buffer, which holds `leaf`, with its numbers in native byte order.
    fn take(&mut self, leaf: &Layout) -> Buffer {
        let mut bytes = self.0.next().expect("`Columns` has a buffer for each leaf");
        let element = match leaf.kind() {
            Kind::Array(array) => array.element(),
            _ => leaf,
        };
        if let Kind::Scalar(scalar) = element.kind()
            && scalar.order != ByteOrder::NATIVE
        {
            bytes.as_mut().chunks_exact_mut(scalar.primitive.word_size()).for_each(<[u8]>::reverse);
        }
        bytes.into()
    }

    /// Encodes the next value, which has `layout`. `None` if it holds no data.
    pub(super) fn encode(
        &mut self,
        name: &str,
        layout: &Layout,
        rows: Rows<'_>,
    ) -> Result<Option<Column>> {
        let (layout, nulls) = (layout.erased(), rows.nulls);
        let mapping = Mapping::of(layout);
        let is_nullable = nulls.is_some() || matches!(mapping, Mapping::Time(_));
        let array: ArrayRef = match mapping {
            Mapping::Omitted => {
                self.0.by_ref().take(Columns::new(layout).len()).for_each(drop);
                return Ok(None);
            }
            Mapping::Struct(fields) => return self.encode_fields(name, fields, rows),
            Mapping::Newtype(field) => return self.encode(name, field.layout(), rows),
            Mapping::Nullable(payload) => {
                let tag = create_tag_field(Scalar::native(Primitive::U8));
                let images = self.take(layout);
                let mut leaves =
                    Self::split(vec![tag.clone(), payload.clone()], layout.size(), &images)?;
                let nulls = intersect(nulls, pack_bits(&leaves.take(tag.layout())).into());
                return leaves.encode(name, payload.layout(), Rows { nulls: Some(&nulls), ..rows });
            }
            Mapping::List(array) => {
                let len = array.count();
                let element_nulls = nulls.map(|nulls| nulls.expand(len));
                let elements = Rows { count: rows.count * len, nulls: element_nulls.as_ref() };
                let column = self.encode("item", array.element(), elements);
                let (field, values) =
                    column.map_err(|error| error.within_list(len))?.expect("a list holds data");
                Arc::new(FixedSizeListArray::try_new(
                    field.into(),
                    to_i32(len)?,
                    values,
                    nulls.cloned(),
                )?)
            }
            Mapping::Dictionary(description) => {
                VariantIndices::new(description, &self.take(layout), layout.size())
                    .encode(description, nulls)
            }
            Mapping::Variants(description) => {
                encode_variants(description, &self.take(layout), layout.size(), rows)?
            }
            Mapping::Complex(part_type) => {
                let size = layout.size() / 2;
                let part = Layout::array(u8::LAYOUT.clone(), size)?;
                let fields = [0, 1]
                    .map(|index| Field::owned(COMPLEX_COLUMNS[index], index * size, part.clone()));
                let mut parts = Self::split(fields.into(), layout.size(), &self.take(layout))?;
                let children = COMPLEX_COLUMNS.map(|name| {
                    create_column(
                        name,
                        leaves::encode_numbers(&part_type, parts.take(&part), nulls),
                        is_nullable,
                    )
                });
                create_struct_array(children.into(), nulls)?
            }
            Mapping::Text => leaves::encode_text(&self.take(layout), layout.size(), nulls)?,
            Mapping::CodePoints => {
                let is_padded = matches!(layout.kind(), Kind::Array(_));
                leaves::encode_code_points(&self.take(layout), layout.size(), is_padded, nulls)?
            }
            Mapping::Bool => {
                Arc::new(BooleanArray::new(pack_bits(&self.take(layout)), nulls.cloned()))
            }
            Mapping::Number(data_type) => {
                leaves::encode_numbers(&data_type, self.take(layout), nulls)
            }
            Mapping::BrainFloat => leaves::encode_brain_floats(&self.take(layout), nulls),
            Mapping::Time(data_type) => leaves::encode_times(&data_type, self.take(layout), nulls)?,
            Mapping::Binary => Arc::new(FixedSizeBinaryArray::try_new(
                to_i32(layout.size())?,
                self.take(layout),
                nulls.cloned(),
            )?),
        };
        let (field, array) = create_column(name, array, is_nullable);
        Ok(Some((field.with_metadata(to_metadata(layout)), array)))
    }

    /// Encodes the fields of a struct or variant as one column.
    fn encode_fields(
        &mut self,
        name: &str,
        fields: &[Field],
        rows: Rows<'_>,
    ) -> Result<Option<Column>> {
        if let Mapping::Newtype(field) = Mapping::of_fields(fields) {
            return self.encode(name, field.layout(), rows);
        }
        let mut children = Vec::with_capacity(fields.len());
        for field in fields {
            let child = self.encode(field.name(), field.layout(), rows);
            children.extend(child.map_err(|error| error.within_field(field.name()))?);
        }
        let array = create_struct_array(children, rows.nulls)?;
        Ok(Some(create_column(name, array, rows.nulls.is_some())))
    }
}

fn encode_variants(
    description: &Enum,
    images: &[u8],
    size: usize,
    rows: Rows<'_>,
) -> Result<ArrayRef> {
    let indices = VariantIndices::new(description, images, size);
    let names = indices.encode(description, rows.nulls);
    let mut children = vec![create_column(VARIANT_COLUMN, names, rows.nulls.is_some())];
    for (index, variant) in description.variants().iter().enumerate() {
        if variant.fields().iter().any(|field| field.layout().packed_size() > 0) {
            let nulls = intersect(rows.nulls, indices.select(index).into());
            let mut leaves = Leaves::split(variant.fields().to_vec(), size, images)?;
            let child = leaves.encode_fields(
                variant.name(),
                variant.fields(),
                Rows { nulls: Some(&nulls), ..rows },
            );
            children.extend(child.map_err(|error| error.within_field(variant.name()))?);
        }
    }
    create_struct_array(children, rows.nulls)
}

/// The rows that are valid in both `parent` and `own`.
fn intersect(parent: Option<&NullBuffer>, own: NullBuffer) -> NullBuffer {
    parent.map_or_else(|| own.clone(), |parent| (parent.inner() & own.inner()).into())
}

fn create_column(name: &str, array: ArrayRef, is_nullable: bool) -> Column {
    (ArrowField::new(name, array.data_type().clone(), is_nullable), array)
}

fn create_struct_array(children: Vec<Column>, nulls: Option<&NullBuffer>) -> Result<ArrayRef> {
    let (fields, arrays): (Vec<_>, Vec<_>) = children.into_iter().unzip();
    Ok(Arc::new(StructArray::try_new(fields.into(), arrays, nulls.cloned())?))
}
