//! Takes nested Arrow arrays apart into leaf columns, and describes them with a layout.
//!
//! The target's layout resolves what Arrow does not say, such as the capacity of a string or the
//! tag of a variant. Every other difference is left to the runtime's converter, so that tables
//! follow the same rules as files.

use std::borrow::Cow;
use std::mem;

use arrow_array::cast::AsArray;
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer};
use arrow_cast::cast;
use arrow_schema::DataType;
use layout_runtime::convert::Columns;
use layout_runtime::layout::{Enum, Field, Kind, LogicalType, Primitive, Scalar};
use layout_runtime::{Datatype, Layout};

use super::leaves::{self, get_value_type, get_values};
use super::source::{Column, Rows, Source};
use super::stored::{self, Stored, StoredFields, StoredVariant};
use crate::buffers::{AlignedBytes, allocate_leaves, create_struct, unpack_bits};
use crate::error::{Error, Result};
use crate::mapping::{self, Mapping, VARIANT_COLUMN};

/// The leaf columns that have been decoded so far, in the order of [`Columns`].
pub(super) struct Leaves {
    pub buffers: Vec<Buffer>,
    /// Whether columns that match no field by name are dropped instead of being described.
    pub skips_unmatched: bool,
}

impl Leaves {
    /// Decodes `source` for a field of layout `target`, if that is known.
    pub(super) fn decode(
        &mut self,
        source: Source,
        target: Option<&'static Layout>,
        rows: Rows<'_>,
    ) -> Result<Stored> {
        let Some(target) = target else { return self.decode_unmatched(source, rows) };
        let mapping = Mapping::of(target);
        match mapping {
            Mapping::Newtype(field) => {
                let inner = self.decode(source, Some(field.layout()), rows)?;
                return Ok(if let Cow::Borrowed(_) = inner {
                    Cow::Borrowed(target)
                } else {
                    inner
                });
            }
            Mapping::Nullable(payload) => {
                return self.decode_option(source, target, Some(payload.layout()), rows);
            }
            _ => rows.check_not_null(&source)?,
        }
        if source.is_untyped() {
            return self.push_zeros(target, rows);
        }
        match (mapping, source.into_children()) {
            (Mapping::Struct(fields), Ok(columns)) => {
                self.decode_struct(columns, Some(target), fields, rows)
            }
            (Mapping::Variants(description), Ok(columns)) => {
                self.decode_variants(columns, target, description, rows)
            }
            (_, Ok(columns)) => self.decode_struct(columns, None, &[], rows),
            (mapping, Err(column)) => match self.decode_matched(&column, target, mapping, rows)? {
                Some(stored) => Ok(stored),
                None => self.decode_array(&column, rows).map(Cow::Owned),
            },
        }
    }

    /// Decodes `source`, which no field is known for, as an `Option` if it has nulls.
    fn decode_unmatched(&mut self, source: Source, rows: Rows<'_>) -> Result<Stored> {
        if rows.check_not_null(&source).is_err() {
            return self.decode_option(source, Option::<u8>::LAYOUT, None, rows);
        }
        match source.into_children() {
            Ok(columns) => self.decode_struct(columns, None, &[], rows),
            Err(column) => self.decode_array(&column, rows).map(Cow::Owned),
        }
    }

    /// Decodes `column` with the help of `target`; `None` if its type does not suit `mapping`.
    fn decode_matched(
        &mut self,
        column: &Column,
        target: &'static Layout,
        mapping: Mapping<'static>,
        rows: Rows<'_>,
    ) -> Result<Option<Stored>> {
        let (array, leaf) = (&*column.array, target.erased());
        let value_type = get_value_type(array);
        let values = match mapping {
            Mapping::List(list) if value_type.is_list() => {
                let element = self.decode_list(column, list.count(), Some(list.element()), rows)?;
                return Ok(Some(match element {
                    (Cow::Borrowed(_), len) if len == list.count() => Cow::Borrowed(target),
                    (element, len) => Cow::Owned(Layout::array(element.into_owned(), len)?),
                }));
            }
            Mapping::Number(data_type)
                if data_type == *array.data_type()
                    && mapping::get_logical_type(column.metadata())
                        .is_none_or(|stored| Some(&stored) == leaf.logical_type()) =>
            {
                get_values(array, leaf.size())
            }
            Mapping::Bool if let Some(bools) = array.as_boolean_opt() => {
                unpack_bits(bools.values())
            }
            Mapping::BrainFloat if let Some(floats) = array.as_primitive_opt() => {
                leaves::decode_brain_floats(floats, rows)?
            }
            Mapping::Time(data_type)
                if let (Some(stored), Some(expected)) =
                    (mapping::from_time_type(value_type), leaf.logical_type())
                    && mem::discriminant(&stored) == mem::discriminant(expected) =>
            {
                leaves::decode_times(array, &data_type, rows)?
            }
            Mapping::Text if value_type.is_string() || value_type.is_binary() => {
                leaves::decode_text(array, leaf.size(), rows)?
            }
            Mapping::CodePoints
                if value_type.is_string() && matches!(leaf.kind(), Kind::Scalar(_)) =>
            {
                leaves::decode_chars(array, rows)?
            }
            Mapping::Dictionary(description) if value_type.is_string() => {
                let indices = leaves::decode_variant_indices(array, description, rows)?;
                stored::join_variants(leaf, &leaves::to_tags(description, &indices), Vec::new())?
            }
            Mapping::Binary if value_type.is_binary() => {
                let stored = self.decode_binary(column, leaf.size(), rows)?;
                let is_exact = stored.size() == leaf.size()
                    && mapping::get_binary_type(column.metadata()).is_some_and(|name| {
                        Some(name) == mapping::get_binary_type(&mapping::to_metadata(leaf))
                    });
                return Ok(Some(if is_exact { Cow::Borrowed(target) } else { Cow::Owned(stored) }));
            }
            _ => return Ok(None),
        };
        self.buffers.push(values);
        Ok(Some(Cow::Borrowed(target)))
    }

    /// Decodes `column`, which is not a struct, by its Arrow type alone.
    fn decode_array(&mut self, column: &Column, rows: Rows<'_>) -> Result<Layout> {
        let scalar = |primitive| Layout::scalar(Scalar::native(primitive));
        let (array, value_type) = (&*column.array, get_value_type(&column.array));
        let (values, layout) = match value_type {
            DataType::Boolean => (
                unpack_bits(cast(array, value_type)?.as_boolean().values()),
                scalar(Primitive::Bool),
            ),
            _ if let Some(primitive) = mapping::from_number_type(value_type) => {
                let logical_type = mapping::get_logical_type(column.metadata());
                let layout =
                    logical_type.into_iter().fold(scalar(primitive), Layout::with_logical_type);
                (get_values(&cast(array, value_type)?, primitive.size()), layout)
            }
            _ if let Some(time) = mapping::from_time_type(value_type) => {
                let counts = cast(&cast(array, value_type)?, &DataType::Int64)?;
                (get_values(&counts, 8), scalar(Primitive::I64).with_logical_type(time))
            }
            _ if value_type.is_string() => {
                let mut capacity = 1;
                leaves::for_each_string(array, rows, |_, string| {
                    capacity = capacity.max(string.len());
                    Ok(())
                })?;
                let layout = Layout::array(scalar(Primitive::U8), capacity)?;
                (
                    leaves::decode_text(array, capacity, rows)?,
                    layout.with_logical_type(LogicalType::Utf8String),
                )
            }
            DataType::FixedSizeBinary(size) => {
                return self.decode_binary(column, *size as usize, rows);
            }
            DataType::FixedSizeList(_, len) => {
                let (element, len) = self.decode_list(column, *len as usize, None, rows)?;
                return Ok(Layout::array(element.into_owned(), len)?);
            }
            // A placeholder that converts to nothing, so that the mismatch shows the Arrow type.
            _ => (
                AlignedBytes::zeroed(rows.count)?.into(),
                stored::create_opaque(format!("Arrow {value_type}"), 1)?,
            ),
        };
        self.buffers.push(values);
        Ok(layout)
    }

    /// Decodes a binary array. Values of variable size must have `expected_size` bytes.
    fn decode_binary(
        &mut self,
        column: &Column,
        expected_size: usize,
        rows: Rows<'_>,
    ) -> Result<Layout> {
        let (values, size) = match column.array.as_fixed_size_binary_opt() {
            Some(array) => {
                (get_values(array, array.value_length() as usize), array.value_length() as usize)
            }
            None => (leaves::decode_bytes(&column.array, expected_size, rows)?, expected_size),
        };
        self.buffers.push(values);
        match mapping::get_binary_type(column.metadata()) {
            Some(name) => stored::create_opaque(name.clone(), size),
            None => Ok(Layout::array(Layout::scalar(Scalar::native(Primitive::Byte)), size)?),
        }
    }

    /// Returns the element and the length. Lists of variable length must have `expected_len`.
    fn decode_list(
        &mut self,
        column: &Column,
        expected_len: usize,
        element: Option<&'static Layout>,
        rows: Rows<'_>,
    ) -> Result<(Stored, usize)> {
        let (item, len) = match get_value_type(&column.array) {
            DataType::FixedSizeList(item, len) => (item, *len as usize),
            DataType::List(item)
            | DataType::LargeList(item)
            | DataType::ListView(item)
            | DataType::LargeListView(item) => (item, expected_len),
            other => unreachable!("{other} is a list"),
        };
        let list_type = DataType::FixedSizeList(
            item.as_ref().clone().with_nullable(true).into(),
            mapping::to_i32(len)?,
        );
        let lists = leaves::cast_rows(&column.array, &list_type, rows, || {
            format!("the list does not have {len} elements")
        })?;
        let source =
            Source::Array(Column::new(item.clone(), lists.as_fixed_size_list().values().clone()));
        let mask = rows.mask.map(|mask| mask.expand(len));
        let element =
            self.decode(source, element, Rows { count: rows.count * len, mask: mask.as_ref() });
        Ok((element.map_err(|error| error.within_list(len))?, len))
    }

    fn decode_struct(
        &mut self,
        columns: Vec<Column>,
        target: Option<&'static Layout>,
        fields: &'static [Field],
        rows: Rows<'_>,
    ) -> Result<Stored> {
        let stored = self.decode_fields(columns, fields, rows)?;
        if let Some(target) = target.filter(|_| stored.is_exact) {
            return Ok(Cow::Borrowed(target));
        }
        let (fields, size) = stored.pack(0);
        create_struct(fields, size).map(Cow::Owned)
    }

    /// Decodes the columns of `fields` in that order, and then the unmatched `columns`.
    fn decode_fields(
        &mut self,
        mut columns: Vec<Column>,
        fields: &'static [Field],
        rows: Rows<'_>,
    ) -> Result<StoredFields> {
        // As in files, every name has priority over any alias.
        let mut sources: Vec<_> =
            fields.iter().map(|field| Source::take_column(&mut columns, field.name())).collect();
        for (source, field) in sources.iter_mut().zip(fields).filter(|(source, _)| source.is_none())
        {
            *source = Source::take_group(&mut columns, field.name());
        }
        let mut stored = StoredFields { fields: Vec::with_capacity(fields.len()), is_exact: true };
        for (source, field) in sources.into_iter().zip(fields) {
            let layout = match source.or_else(|| Source::take_any(&mut columns, field.aliases())) {
                _ if field.layout().packed_size() == 0 => {
                    Some(self.push_zeros(field.layout(), rows))
                }
                source => source.map(|source| self.decode(source, Some(field.layout()), rows)),
            };
            let layout = layout.transpose().map_err(|error| error.within_field(field.name()))?;
            stored.is_exact &= matches!(layout, Some(Cow::Borrowed(_)));
            stored.fields.extend(layout.map(|layout| (field.name().into(), layout)));
        }
        for column in columns.into_iter().filter(|_| !self.skips_unmatched).collect::<Vec<_>>() {
            let name = column.name().to_owned();
            if stored.fields.iter().any(|(other, _)| *other == name) {
                return Err(Error::DuplicateColumn(name));
            }
            let layout = self.decode(Source::Array(column), None, rows);
            stored
                .fields
                .push((name.clone().into(), layout.map_err(|error| error.within_field(&name))?));
            stored.is_exact = false;
        }
        Ok(stored)
    }

    /// Decodes `source` as the `Option` of layout `target`, with the given `payload` if known.
    fn decode_option(
        &mut self,
        source: Source,
        target: &'static Layout,
        payload: Option<&'static Layout>,
        rows: Rows<'_>,
    ) -> Result<Stored> {
        let Kind::Enum(description) = target.erased().kind() else {
            unreachable!("an `Option` is an enum")
        };
        let is_some = source
            .get_nulls()
            .map_or_else(|| BooleanBuffer::new_set(rows.count), NullBuffer::into_inner);
        let tags = unpack_bits(&is_some);
        let some = self.decode_variant(is_some, rows, |leaves, rows| {
            leaves.decode_newtype(source, payload, rows)
        })?;
        self.push_enum(target, description, &tags, vec![StoredVariant::UNIT, some])
    }

    fn decode_variants(
        &mut self,
        mut columns: Vec<Column>,
        target: &'static Layout,
        description: &'static Enum,
        rows: Rows<'_>,
    ) -> Result<Stored> {
        let is_names = |column: &Column| {
            column.name() == VARIANT_COLUMN && get_value_type(&column.array).is_string()
        };
        let Some(names) = columns.iter().position(is_names).map(|index| columns.remove(index))
        else {
            return self.decode_struct(columns, None, &[], rows);
        };
        rows.check_not_null(&Source::Array(names.clone()))?;
        let indices = leaves::decode_variant_indices(&names.array, description, rows)?;
        // The payload columns of removed variants are left over. A row that needs one has failed.
        let variants = description.variants().iter().zip(0..).map(|(variant, index)| {
            let fields = variant.fields().as_slice();
            if fields.is_empty() {
                return Ok(StoredVariant::UNIT);
            }
            let source = Source::take_any(&mut columns, &[variant.name()])
                .or_else(|| Source::take_any(&mut columns, variant.aliases()));
            let is_selected = BooleanBuffer::collect_bool(rows.count, |row| indices[row] == index);
            self.decode_variant(is_selected, rows, |leaves, rows| {
                leaves.decode_payload(source, fields, rows)
            })
            .map_err(|error| error.within_field(variant.name()))
        });
        let variants = variants.collect::<Result<_>>()?;
        self.push_enum(target, description, &leaves::to_tags(description, &indices), variants)
    }

    /// Runs `decode` on the rows that `is_selected` marks, with leaves of its own.
    fn decode_variant(
        &self,
        is_selected: BooleanBuffer,
        rows: Rows<'_>,
        decode: impl FnOnce(&mut Self, Rows<'_>) -> Result<StoredFields>,
    ) -> Result<StoredVariant> {
        let mask = NullBuffer::new(
            rows.mask.map_or_else(|| is_selected.clone(), |mask| mask.inner() & &is_selected),
        );
        let mut leaves = Self { buffers: Vec::new(), ..*self };
        let fields = decode(&mut leaves, Rows { mask: Some(&mask), ..rows })?;
        Ok(StoredVariant { fields, leaves: leaves.buffers, rows: Some(is_selected) })
    }

    /// Decodes the `fields` of a variant from its column, if the table has one.
    fn decode_payload(
        &mut self,
        source: Option<Source>,
        fields: &'static [Field],
        rows: Rows<'_>,
    ) -> Result<StoredFields> {
        let is_unused = rows.mask.is_some_and(|mask| mask.null_count() == rows.count);
        match (Mapping::of_fields(fields), source) {
            // A table that was written before the variant was added has no column for it.
            (_, source) if is_unused && source.as_ref().is_none_or(Source::is_untyped) => {
                let stored = fields
                    .iter()
                    .map(|field| Ok((field.name().into(), self.push_zeros(field.layout(), rows)?)));
                Ok(StoredFields { fields: stored.collect::<Result<_>>()?, is_exact: true })
            }
            (Mapping::Newtype(field), Some(source)) => {
                self.decode_newtype(source, Some(field.layout()), rows)
            }
            (_, Some(source)) => {
                rows.check_not_null(&source)?;
                self.decode_fields(
                    source.into_children().unwrap_or_else(|column| vec![column]),
                    fields,
                    rows,
                )
            }
            (_, None) => self.decode_fields(Vec::new(), fields, rows),
        }
    }

    /// Decodes `source` as the only field of a tuple variant.
    fn decode_newtype(
        &mut self,
        source: Source,
        target: Option<&'static Layout>,
        rows: Rows<'_>,
    ) -> Result<StoredFields> {
        let layout = self.decode(source, target, rows)?;
        Ok(StoredFields {
            is_exact: matches!(layout, Cow::Borrowed(_)),
            fields: vec![("0".into(), layout)],
        })
    }

    fn push_enum(
        &mut self,
        target: &'static Layout,
        description: &'static Enum,
        tags: &Buffer,
        variants: Vec<StoredVariant>,
    ) -> Result<Stored> {
        let layout = stored::create_enum(target, description, &variants)?;
        self.buffers.push(stored::join_variants(&layout, tags, variants)?);
        Ok(layout)
    }

    /// Appends zeroed leaves for `target`, which has no data or no unmasked row.
    fn push_zeros(&mut self, target: &'static Layout, rows: Rows<'_>) -> Result<Stored> {
        self.buffers.extend(
            allocate_leaves(&Columns::new(target), rows.count)?.into_iter().map(Buffer::from),
        );
        Ok(Cow::Borrowed(target))
    }
}
