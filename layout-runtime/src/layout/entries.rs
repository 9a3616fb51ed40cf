//! One level of a layout in memory order, with the padding as entries of its own.

use super::{Field, Fields, Kind, Layout, Scalar};

/// A contiguous range of a record's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry<'a> {
    /// Bytes from the start of the record.
    pub offset: usize,
    /// The length in bytes.
    pub size: usize,
    /// What the bytes are.
    pub part: Part<'a>,
}

/// What the bytes of an [`Entry`] are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part<'a> {
    /// A field. Padding inside it is among the entries of its own layout.
    Field(&'a Field),
    /// The tag of an enum.
    Tag(Scalar),
    /// A scalar, an array or a whole enum; or the opaque state between two holes.
    Value(&'a Layout),
    /// Bytes that hold no data.
    Padding,
}

/// The entries of a layout, which cover it from start to end. In `const`, step through them with
/// [`next_entry`](Self::next_entry).
#[derive(Clone, Copy, Debug)]
pub struct Entries<'a> {
    source: Source<'a>,
    /// The number of entries returned so far, other than padding.
    data_count: usize,
    position: usize,
    size: usize,
}

#[derive(Clone, Copy, Debug)]
enum Source<'a> {
    Layout(&'a Layout),
    Variant(Scalar, &'a Fields),
}

impl Layout {
    /// The fields and the padding in memory order, seen through any wrappers.
    pub const fn entries(&self) -> Entries<'_> {
        Entries::new(Source::Layout(self.erased()), self.size)
    }

    /// The tag, the fields and the padding of the variant declared at `index`.
    ///
    /// # Panics
    ///
    /// If this is not an enum with that many variants.
    pub const fn variant_entries(&self, index: usize) -> Entries<'_> {
        let Kind::Enum(description) = self.erased().kind() else {
            panic!("only an enum has variants");
        };
        let fields = description.variants()[index].fields();
        Entries::new(Source::Variant(description.tag(), fields), self.size)
    }
}

impl<'a> Entries<'a> {
    const fn new(source: Source<'a>, size: usize) -> Self {
        Self { source, data_count: 0, position: 0, size }
    }

    /// [`Iterator::next`], usable in `const`.
    pub const fn next_entry(&mut self) -> Option<Entry<'a>> {
        let mut data = self.source.data_entry(self.data_count);
        // Adjacent holes have no data between them.
        while let Some(Entry { size: 0, part: Part::Value(_), .. }) = data {
            self.data_count += 1;
            data = self.source.data_entry(self.data_count);
        }
        let gap_end = match data {
            // A zero-sized field does not split a gap.
            Some(entry) if entry.size == 0 || entry.offset <= self.position => {
                self.data_count += 1;
                self.position += entry.size;
                return Some(entry);
            }
            Some(entry) => entry.offset,
            None if self.position < self.size => self.size,
            None => return None,
        };
        let offset = core::mem::replace(&mut self.position, gap_end);
        Some(Entry { offset, size: gap_end - offset, part: Part::Padding })
    }

    /// Whether any entry is padding, or is a field with padding inside.
    pub(crate) const fn has_padding(mut self) -> bool {
        while let Some(entry) = self.next_entry() {
            match entry.part {
                Part::Padding => return true,
                Part::Field(field) if field.layout().has_padding() => return true,
                _ => {}
            }
        }
        false
    }
}

impl<'a> Iterator for Entries<'a> {
    type Item = Entry<'a>;

    fn next(&mut self) -> Option<Entry<'a>> {
        self.next_entry()
    }
}

impl<'a> Source<'a> {
    /// The `rank`-th entry that is not padding.
    const fn data_entry(self, rank: usize) -> Option<Entry<'a>> {
        let layout = match self {
            Self::Variant(tag, _) if rank == 0 => {
                return Some(Entry { offset: 0, size: tag.size(), part: Part::Tag(tag) });
            }
            Self::Variant(_, fields) => return field_entry(fields, rank - 1),
            Self::Layout(layout) => layout,
        };
        let holes = match layout.kind() {
            Kind::Struct(fields) => return field_entry(fields, rank),
            Kind::Opaque(opaque) => opaque.holes(),
            _ => &[],
        };
        if rank > holes.len() {
            return None;
        }
        let offset = if rank == 0 { 0 } else { holes[rank - 1].end };
        let end = if rank == holes.len() { layout.size } else { holes[rank].start };
        Some(Entry { offset, size: end - offset, part: Part::Value(layout) })
    }
}

const fn field_entry(fields: &Fields, rank: usize) -> Option<Entry<'_>> {
    if rank >= fields.as_slice().len() {
        return None;
    }
    let field = fields.in_memory_order(rank);
    Some(Entry { offset: field.offset(), size: field.size(), part: Part::Field(field) })
}
