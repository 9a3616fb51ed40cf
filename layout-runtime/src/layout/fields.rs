//! The fields of a struct or variant, in declaration order and in memory order.

use alloc::vec::Vec;

use super::storage::{List, Name, name_as_str};
use super::tree::{Child, Field, FieldDefault, Fields, Layout};

impl Field {
    /// A field of a constant layout.
    pub const fn new(name: &'static str, offset: usize, layout: &'static Layout) -> Self {
        Self::from_parts(Name::Borrowed(name), offset, Child::borrowed(layout))
    }

    /// A field of a layout built at run time.
    pub fn owned(name: impl Into<Name>, offset: usize, layout: Layout) -> Self {
        Self::from_parts(name.into(), offset, Child::owned(layout))
    }

    const fn from_parts(name: Name, offset: usize, layout: Child) -> Self {
        Self {
            name,
            offset,
            layout,
            aliases: &[],
            default: None,
            allows_rounding: false,
            in_memory_order: 0,
            previous_end: 0,
        }
    }

    /// Sets the names that stored data may use for this field.
    pub const fn with_aliases(mut self, aliases: &'static [&'static str]) -> Self {
        self.aliases = aliases;
        self
    }

    /// Sets the value of this field when stored data lacks it.
    pub const fn with_default(mut self, default: FieldDefault) -> Self {
        self.default = Some(default);
        self
    }

    /// Permits stored floats to be rounded to this field's narrower floats.
    pub const fn with_rounding(mut self) -> Self {
        self.allows_rounding = true;
        self
    }

    /// The name; `"0"`, `"1"` and so on in a tuple.
    pub const fn name(&self) -> &str {
        name_as_str(&self.name)
    }

    /// Bytes from the start of the struct or enum.
    #[inline(always)]
    pub const fn offset(&self) -> usize {
        self.offset
    }

    /// The size of the field's type, its own padding included.
    #[inline(always)]
    pub const fn size(&self) -> usize {
        self.layout().size
    }

    /// The layout of the field's type.
    #[inline(always)]
    pub const fn layout(&self) -> &Layout {
        self.layout.get()
    }

    /// Former names, from `#[layout(alias = "...")]`.
    pub const fn aliases(&self) -> &'static [&'static str] {
        self.aliases
    }

    /// The value given by `#[layout(default)]`.
    pub const fn default_value(&self) -> Option<FieldDefault> {
        self.default
    }

    /// Evaluates the [`default_value`](Self::default_value) once, to a zero-padded image.
    pub fn default_image(&self) -> Option<Vec<u8>> {
        let default = self.default?;
        let mut image = alloc::vec![0; self.size()];
        (default.write)(&mut image);
        Some(image)
    }

    /// Whether the field is marked `#[layout(allow_rounding)]`.
    pub const fn allows_rounding(&self) -> bool {
        self.allows_rounding
    }

    /// Where the data before this field ends, or 0. A variant's tag does not count.
    #[inline(always)]
    pub(crate) const fn previous_end(&self) -> usize {
        self.previous_end
    }
}

/// Aliases and defaults say how to read other layouts; they are no part of this one.
impl PartialEq for Field {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, self.offset, &self.layout) == (&other.name, other.offset, &other.layout)
    }
}

impl Eq for Field {}

/// Fields whose memory order has been computed, for [`Fields::new`].
#[derive(Debug)]
pub struct OrderedFields<T: ?Sized>(T);

impl<const N: usize> OrderedFields<[Field; N]> {
    /// Takes fields in declaration order.
    pub const fn new(mut fields: [Field; N]) -> Self {
        compute_memory_order(&mut fields);
        Self(fields)
    }
}

/// The names of padding fields only affect how other layouts are read.
impl PartialEq for Fields {
    fn eq(&self, other: &Self) -> bool {
        self.list == other.list
    }
}

impl Eq for Fields {}

impl Fields {
    /// No fields.
    pub const NONE: Self = Self { list: List::Static(&[]), padding_names: &[] };

    /// The fields of a constant layout: `Fields::new(const { &OrderedFields::new([..]) })`.
    pub const fn new(fields: &'static OrderedFields<[Field]>) -> Self {
        Self { list: List::Static(&fields.0), padding_names: &[] }
    }

    /// The fields, in declaration order, of a layout built at run time.
    pub fn owned(mut fields: Vec<Field>) -> Self {
        compute_memory_order(&mut fields);
        Self { list: List::Owned(fields), padding_names: &[] }
    }

    /// Sets the names of the source's fields that are described as padding.
    pub const fn with_padding_names(mut self, names: &'static [&'static str]) -> Self {
        self.padding_names = names;
        self
    }

    /// The names and aliases of the fields marked `#[layout(padding)]`. They are not among the
    /// fields, and a stored field with one of these names is skipped.
    pub const fn padding_names(&self) -> &'static [&'static str] {
        self.padding_names
    }

    /// The fields in declaration order, which is the order they are packed in.
    #[inline(always)]
    pub const fn as_slice(&self) -> &[Field] {
        self.list.get()
    }

    /// The field that comes `rank`-th in memory.
    ///
    /// # Panics
    ///
    /// If there are not that many fields.
    #[inline(always)]
    pub const fn in_memory_order(&self, rank: usize) -> &Field {
        let fields = self.as_slice();
        &fields[fields[rank].in_memory_order]
    }

    /// The fields by ascending offset.
    pub fn by_offset(&self) -> impl ExactSizeIterator<Item = &Field> + Clone {
        (0..self.len()).map(|rank| self.in_memory_order(rank))
    }

    /// Where the last field in memory ends, or 0.
    #[inline(always)]
    pub(crate) const fn end(&self) -> usize {
        match self.as_slice().len().checked_sub(1) {
            Some(rank) => {
                let last = self.in_memory_order(rank);
                let end = if last.size() == 0 { 0 } else { last.offset + last.size() };
                if end > last.previous_end { end } else { last.previous_end }
            }
            None => 0,
        }
    }
}

impl core::ops::Deref for Fields {
    type Target = [Field];

    fn deref(&self) -> &[Field] {
        self.as_slice()
    }
}

/// Fills in `in_memory_order` and `previous_end`.
const fn compute_memory_order(fields: &mut [Field]) {
    let (mut index, mut sorted) = (0, true);
    while index < fields.len() {
        fields[index].in_memory_order = index;
        sorted &= index == 0 || fields[index - 1].offset < fields[index].offset;
        index += 1;
    }
    if !sorted {
        sort_by_offset(fields);
    }
    let (mut rank, mut end) = (0, 0);
    while rank < fields.len() {
        let field = &mut fields[fields[rank].in_memory_order];
        field.previous_end = end;
        let size = field.size();
        if size > 0 {
            end = field.offset.saturating_add(size);
        }
        rank += 1;
    }
}

/// Heapsort, since `sort_by_key` is not `const`. An empty field precedes a non-empty one at its offset.
const fn sort_by_offset(fields: &mut [Field]) {
    let (mut next_root, mut len) = (fields.len() / 2, fields.len());
    while len > 1 {
        if next_root > 0 {
            next_root -= 1;
        } else {
            len -= 1;
            swap_ranks(fields, 0, len);
        }
        let mut parent = next_root;
        while 2 * parent + 1 < len {
            let mut child = 2 * parent + 1;
            if child + 1 < len && precedes(fields, child, child + 1) {
                child += 1;
            }
            if !precedes(fields, parent, child) {
                break;
            }
            swap_ranks(fields, parent, child);
            parent = child;
        }
    }
}

const fn precedes(fields: &[Field], rank: usize, other_rank: usize) -> bool {
    let (index, other_index) = (fields[rank].in_memory_order, fields[other_rank].in_memory_order);
    let (field, other) = (&fields[index], &fields[other_index]);
    if field.offset != other.offset {
        field.offset < other.offset
    } else if field.size() != other.size() {
        field.size() < other.size()
    } else {
        index < other_index
    }
}

const fn swap_ranks(fields: &mut [Field], rank: usize, other_rank: usize) {
    let index = fields[rank].in_memory_order;
    fields[rank].in_memory_order = fields[other_rank].in_memory_order;
    fields[other_rank].in_memory_order = index;
}
