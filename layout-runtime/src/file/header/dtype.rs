//! NumPy's `descr`, to and from a [`Layout`].

use std::string::String;
use std::vec::Vec;
use std::{format, vec};

use super::literal::Literal;
use crate::file::error::{Result, ensure, error};
use crate::layout::{ByteOrder, Field, Fields, Kind, Layout, LogicalType, Primitive, Scalar};

/// The most nested types in a header or a manifest. Each takes a few hundred bytes of memory, and a
/// sub-array adds one for every two bytes of a header.
const MAX_PART_COUNT: usize = 1 << 19;

/// The primitives that NumPy has too, with its letter for each.
const LETTERS: [(Primitive, char); 15] = [
    (Primitive::Bool, 'b'),
    (Primitive::U8, 'u'),
    (Primitive::U16, 'u'),
    (Primitive::U32, 'u'),
    (Primitive::U64, 'u'),
    (Primitive::I8, 'i'),
    (Primitive::I16, 'i'),
    (Primitive::I32, 'i'),
    (Primitive::I64, 'i'),
    (Primitive::F16, 'f'),
    (Primitive::F32, 'f'),
    (Primitive::F64, 'f'),
    (Primitive::LongDouble, 'f'),
    (Primitive::C32, 'c'),
    (Primitive::C64, 'c'),
];

/// Codes with their other spellings: a character and a name. NumPy reads those but never writes
/// them. Any whose size depends on the platform, such as `l`, is left out.
const SPELLINGS: [(&str, [&str; 2]); 14] = [
    ("b1", ["?", "bool"]),
    ("i1", ["b", "int8"]),
    ("i2", ["h", "int16"]),
    ("i4", ["i", "int32"]),
    ("i8", ["q", "int64"]),
    ("u1", ["B", "uint8"]),
    ("u2", ["H", "uint16"]),
    ("u4", ["I", "uint32"]),
    ("u8", ["Q", "uint64"]),
    ("f2", ["e", "float16"]),
    ("f4", ["f", "float32"]),
    ("f8", ["d", "float64"]),
    ("c8", ["F", "complex64"]),
    ("c16", ["D", "complex128"]),
];

/// A layout as NumPy sees it.
pub(in crate::file) struct Dtype {
    /// The type of one element, which is never an array.
    pub(super) descr: Literal,
    /// The lengths of the arrays around the element, outermost first.
    pub shape: Vec<usize>,
    /// Whether some part is of a kind that NumPy lacks, such as an enum.
    pub is_lossy: bool,
}

impl Dtype {
    pub(in crate::file) fn of(layout: &Layout) -> Self {
        if let Some(code) = code_with_logical_type(layout) {
            let is_lossy = layout.logical_type() == Some(&LogicalType::Utf8String);
            return Self { is_lossy, ..Self::coded(code) };
        }
        let size = layout.size();
        match layout.kind() {
            Kind::Scalar(scalar) if matches!(layout.logical_type(), Some(LogicalType::Unit(_))) => {
                Self::of_scalar(*scalar).lossy()
            }
            Kind::Scalar(scalar) => Self::of_scalar(*scalar),
            Kind::Array(array) if *array.element() == scalar(Primitive::Byte) => Self::void(size),
            Kind::Array(array) => {
                let mut element = Self::of(array.element());
                if array.element().size() == 0 && element.shape.is_empty() {
                    // NumPy refuses arrays of empty strings and voids, but not of empty structs.
                    element.descr = Literal::List(vec![]);
                }
                element.shape.insert(0, array.count());
                element
            }
            Kind::Struct(fields) => Self::of_fields(fields.by_offset().map(StructField::of), size),
            Kind::Wrapper(_) => Self::of(layout.erased()).padded(layout.erased().size(), size),
            Kind::Enum(description) => {
                let (tag, tag_size) =
                    (Self::of_scalar(description.tag()), description.tag().size());
                if !layout.has_data_enum() {
                    return tag.padded(tag_size, size).lossy();
                }
                let rest = size - tag_size;
                let fields = [
                    StructField { name: "tag", offset: 0, size: tag_size, dtype: tag },
                    StructField {
                        name: "data",
                        offset: tag_size,
                        size: rest,
                        dtype: Self::void(rest),
                    },
                ];
                Self::of_fields(fields, size).lossy()
            }
            Kind::Opaque(_) => Self::void(size).lossy(),
        }
    }

    /// Spells `descr`, if it is within the limits of a reader.
    pub(in crate::file) fn to_checked_text(&self) -> Result<String> {
        check_part_count(count_parts(&self.descr))?;
        if self.is_lossy {
            // What stands in for a kind that NumPy lacks is nested deeper, maybe too deep to read.
            parse(&self.descr)?;
        }
        Ok(format!("{}", self.descr))
    }

    /// The layout that a reader infers from this dtype alone.
    #[cfg(feature = "checkpoint")]
    pub(super) fn to_layout(&self) -> Result<Layout> {
        Ok(parse(&self.descr)?.in_arrays(&self.shape)?)
    }

    fn of_scalar(scalar: Scalar) -> Self {
        let (order, size) = (order_mark(scalar), scalar.size());
        match LETTERS.iter().find(|(primitive, _)| *primitive == scalar.primitive) {
            Some((_, letter)) => Self::coded(format!("{order}{letter}{size}")),
            None => match scalar.primitive {
                Primitive::Char => Self::coded(format!("{order}U1")).lossy(),
                _ => Self::void(size).lossy(),
            },
        }
    }

    /// A struct of `size` bytes. The gaps become voids without a name.
    fn of_fields<'a>(fields: impl IntoIterator<Item = StructField<'a>>, size: usize) -> Self {
        let gap = |len: usize| {
            let entry = || Literal::Tuple(vec![Literal::Text("".into()), Self::void(len).descr]);
            (len > 0).then(entry)
        };
        let (mut entries, mut end, mut is_lossy) = (Vec::new(), 0, false);
        for StructField { name, offset, size, dtype } in fields {
            // An empty field may lie inside another, which NumPy cannot say.
            entries.extend(gap(offset.saturating_sub(end)));
            let mut entry = vec![Literal::Text(name.into()), dtype.descr];
            entry.extend((!dtype.shape.is_empty()).then(|| Literal::shape(&dtype.shape)));
            entries.push(Literal::Tuple(entry));
            end = end.max(offset + size);
            is_lossy |= dtype.is_lossy;
        }
        entries.extend(gap(size - end));
        Self { descr: Literal::List(entries), shape: vec![], is_lossy }
    }

    /// Only a struct can have padding, so a padded value becomes the one field of a struct.
    fn padded(self, size: usize, padded_size: usize) -> Self {
        if size == padded_size {
            return self;
        }
        let value = StructField { name: "value", offset: 0, size, dtype: self };
        Self::of_fields([value], padded_size).lossy()
    }

    fn coded(code: String) -> Self {
        Self { descr: Literal::Text(code), shape: vec![], is_lossy: false }
    }

    fn void(size: usize) -> Self {
        Self::coded(format!("|V{size}"))
    }

    fn lossy(self) -> Self {
        Self { is_lossy: true, ..self }
    }
}

struct StructField<'a> {
    name: &'a str,
    offset: usize,
    size: usize,
    dtype: Dtype,
}

impl<'a> StructField<'a> {
    /// Wrappers around a field are erased: their padding becomes the struct's.
    fn of(field: &'a Field) -> Self {
        let value = field.layout().erased();
        let (name, offset) = (field.name(), field.offset());
        Self { name, offset, size: value.size(), dtype: Dtype::of(value) }
    }
}

fn order_mark(scalar: Scalar) -> char {
    match scalar.order {
        _ if scalar.size() == 1 => '|',
        ByteOrder::Little => '<',
        ByteOrder::Big => '>',
    }
}

/// The code of a string or a time. A logical type on a layout that cannot have it is ignored.
fn code_with_logical_type(layout: &Layout) -> Option<String> {
    let logical_type = layout.logical_type()?;
    let (unit, count) = match layout.kind() {
        Kind::Array(array) => (array.element(), Some(array.count())),
        _ => (layout, None),
    };
    let &Kind::Scalar(scalar) = unit.kind() else { return None };
    let order = order_mark(scalar);
    let time = |letter: char, unit: &str| match unit {
        "" => format!("{order}{letter}8"),
        _ => format!("{order}{letter}8[{unit}]"),
    };
    Some(match (logical_type, scalar.primitive, count) {
        (LogicalType::ByteString | LogicalType::Utf8String, Primitive::U8, Some(count)) => {
            format!("|S{count}")
        }
        (LogicalType::Utf32String, Primitive::U32, Some(count)) => format!("{order}U{count}"),
        (LogicalType::DateTime(unit), Primitive::I64, None) => time('M', unit),
        (LogicalType::TimeDelta(unit), Primitive::I64, None) => time('m', unit),
        _ => return None,
    })
}

/// The Python literal that `np.lib.format.descr_to_dtype` takes for one element of `layout`, and the
/// lengths of the arrays around that element.
pub fn format_descr(layout: &Layout) -> (String, Vec<usize>) {
    let Dtype { descr, shape, .. } = Dtype::of(layout);
    (format!("{descr}"), shape)
}

/// The layout of the Python literal that `np.lib.format.dtype_to_descr` returns.
pub fn parse_descr(text: &str) -> Result<Layout> {
    let (descr, rest) = Literal::parse(text)?;
    ensure!(rest.trim_ascii().is_empty(), Request, "`{rest:.24}` follows the dtype");
    parse(&descr)
}

/// The layout that `descr` describes.
pub(super) fn parse(descr: &Literal) -> Result<Layout> {
    check_part_count(count_parts(descr))?;
    parse_part(descr)
}

/// The number of nested types in `descr`: fields, and lengths of sub-arrays.
pub(super) fn count_parts(descr: &Literal) -> usize {
    match descr {
        Literal::Count(_) => 1,
        Literal::Tuple(items) => items.iter().map(count_parts).sum(),
        Literal::List(fields) => fields.len() + fields.iter().map(count_parts).sum::<usize>(),
        _ => 0,
    }
}

pub(in crate::file) fn check_part_count(count: usize) -> Result<()> {
    ensure!(
        count <= MAX_PART_COUNT,
        Unsupported,
        "the description has {count} fields and array lengths, and the limit is {MAX_PART_COUNT}"
    );
    Ok(())
}

fn parse_part(descr: &Literal) -> Result<Layout> {
    match descr {
        Literal::Text(code) => parse_code(code),
        Literal::List(entries) => parse_struct(entries),
        Literal::Tuple(parts) if parts.len() == 2 => {
            Ok(parse_part(&parts[0])?.in_arrays(&parts[1].to_shape()?)?)
        }
        _ => Err(error!(Corrupt, "the header describes a type as neither a string nor a list")),
    }
}

fn parse_struct(entries: &[Literal]) -> Result<Layout> {
    let malformed = || error!(Corrupt, "the header has a field that is not (name, type, shape)");
    let (mut fields, mut offset) = (Vec::new(), 0_usize);
    for entry in entries {
        let (Literal::Tuple(parts) | Literal::List(parts)) = entry else { return Err(malformed()) };
        let (label, layout) = match &parts[..] {
            [label, descr] => (label, parse_part(descr)?),
            [label, descr, shape] => (label, parse_part(descr)?.in_arrays(&shape.to_shape()?)?),
            _ => return Err(malformed()),
        };
        let name = match label {
            Literal::Tuple(title_and_name) if title_and_name.len() == 2 => &title_and_name[1],
            name => name,
        };
        let Literal::Text(name) = name else { return Err(malformed()) };
        // To NumPy, a sub-array is a void too.
        let is_void = matches!(layout.kind(), Kind::Array(_)) && layout.logical_type().is_none();
        let size = layout.size();
        if !(is_void && matches!(label, Literal::Text(name) if name.is_empty())) {
            fields.push(Field::owned(name.clone(), offset, layout));
        }
        offset = offset.saturating_add(size);
    }
    Ok(Layout::owned("", offset, 1, Kind::Struct(Fields::owned(fields)))?)
}

/// A code such as `<f8`, `|S5` or `<M8[ns]`.
fn parse_code(code: &str) -> Result<Layout> {
    let unknown = || error!(Unsupported, "the type {code:?} is not known");
    let order = match code.chars().next() {
        Some('<') => ByteOrder::Little,
        Some('>') => ByteOrder::Big,
        _ => ByteOrder::NATIVE,
    };
    let spelling = code.strip_prefix(['<', '>', '=', '|']).unwrap_or(code);
    let canonical = SPELLINGS.iter().find(|(_, others)| others.contains(&spelling));
    let mut rest = canonical.map_or(spelling, |row| row.0).chars();
    let letter = rest.next().ok_or_else(unknown)?;
    ensure!(
        letter != 'O',
        Unsupported,
        "the data is a pickle of Python objects, which is never read"
    );
    let timed = rest.as_str().strip_suffix(']').and_then(|rest| rest.split_once('['));
    let (digits, unit) = timed.unwrap_or((rest.as_str(), ""));
    let count: usize = digits.parse().map_err(|_| unknown())?;

    let word = |primitive| Layout::scalar(Scalar::new(primitive, order));
    let words = |primitive, count| Layout::array(word(primitive), count);
    let time = |logical_type: fn(_) -> LogicalType| {
        word(Primitive::I64).with_logical_type(logical_type(String::from(unit).into()))
    };
    Ok(match (letter, count) {
        _ if !unit.chars().all(char::is_alphanumeric) => return Err(unknown()),
        ('M', 8) => time(LogicalType::DateTime),
        ('m', 8) => time(LogicalType::TimeDelta),
        _ if timed.is_some() => return Err(unknown()),
        ('S', _) => words(Primitive::U8, count)?.with_logical_type(LogicalType::ByteString),
        ('U', _) => words(Primitive::U32, count)?.with_logical_type(LogicalType::Utf32String),
        ('c', 32) => words(Primitive::LongDouble, 2)?,
        // 32-bit x86 has a long double of 12 bytes.
        ('V', _) | ('f', 12) | ('c', 24) => words(Primitive::Byte, count)?,
        _ => {
            let known = LETTERS.iter().find(|row| (row.1, row.0.size()) == (letter, count));
            word(known.ok_or_else(unknown)?.0)
        }
    })
}

fn scalar(primitive: Primitive) -> Layout {
    Layout::scalar(Scalar::native(primitive))
}
