//! The walker that flattens a layout into data runs and gaps. It is usable in `const`.
//!
//! Structs, wrappers and opaque state are flattened. An array or an enum that is not a single data
//! run is returned as one item, for which the caller starts another walker. The number of items
//! therefore never depends on an array's length.

use super::{Array, Enum, Fields, Kind, Layout};

/// The order of a walk, and which values it returns whole as [`RunKind::Data`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Traversal {
    /// Memory order. A value without padding is one run. [`Run::packed`] is unspecified.
    Memory,
    /// Declaration order. A value whose packed bytes equal its image is one run.
    Packed,
    /// Declaration order. Each scalar, and each part of opaque state, is one run.
    Scalars,
    /// Declaration order. As `Scalars`, but a value without invalid bit patterns is one run, its
    /// padding included.
    Checks,
}

/// A contiguous, non-empty byte range of an image.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Run<'a> {
    /// The offset in the image.
    pub image: usize,
    /// The offset in packed form.
    pub packed: usize,
    /// The length in the image.
    pub len: usize,
    pub kind: RunKind<'a>,
}

/// What a [`Run`] contains.
#[derive(Clone, Copy, Debug)]
pub(crate) enum RunKind<'a> {
    /// Padding.
    Gap,
    /// A whole value of this layout or, for opaque state, the bytes between two holes.
    Data(&'a Layout),
    /// An array; walk its element with [`Runs::new`].
    Array(&'a Array),
    /// An enum, tag included; walk the rest of each variant with [`Runs::of_variant`].
    Enum(&'a Layout, &'a Enum),
}

/// An iterator over the runs of a layout, which cover each byte of its image exactly once.
///
/// Adjacent runs are not merged. In `const`, call [`next_run`](Self::next_run).
pub(crate) struct Runs<'a> {
    traversal: Traversal,
    /// The structs that enclose the current position, outermost first. The explicit stack keeps
    /// deep types within the frame limit of constant evaluation.
    stack: [Frame<'a>; Layout::MAX_DEPTH + 1],
    depth: usize,
    /// The value to return or descend into next, and its offset in the image.
    pending: Option<(&'a Layout, usize)>,
    /// In a pending opaque value, twice the number of holes passed, plus 1 if a hole is next.
    opaque_step: usize,
    packed: usize,
    /// In a walk over a variant, the size of the tag; otherwise 0.
    tag_size: usize,
}

/// The progress through the fields of one struct, wrapper or variant.
#[derive(Clone, Copy)]
struct Frame<'a> {
    fields: &'a Fields,
    next_index: usize,
    /// The offset of the struct in the image.
    base: usize,
    size: usize,
}

impl<'a> Runs<'a> {
    /// Walks all of `layout`.
    pub(crate) const fn new(layout: &'a Layout, traversal: Traversal) -> Self {
        let unused = Frame { fields: const { &Fields::NONE }, next_index: 0, base: 0, size: 0 };
        let (stack, pending) = ([unused; _], Some((layout, 0)));
        Self { traversal, stack, depth: 0, pending, opaque_step: 0, packed: 0, tag_size: 0 }
    }

    /// Walks the bytes after the tag of the enum `layout`, for the variant declared at `index`.
    pub(crate) const fn of_variant(layout: &'a Layout, index: usize, traversal: Traversal) -> Self {
        let Kind::Enum(description) = layout.kind() else { panic!("only an enum has variants") };
        let mut runs = Self::new(layout, traversal);
        let tag_size = description.tag().size();
        (runs.pending, runs.packed, runs.tag_size) = (None, tag_size, tag_size);
        runs.push_frame(description.variants()[index].fields(), 0, layout.size());
        runs
    }

    /// The packed offset that follows the runs returned so far.
    pub(crate) const fn packed_offset(&self) -> usize {
        self.packed
    }

    /// [`Iterator::next`], usable in `const`.
    pub(crate) const fn next_run(&mut self) -> Option<Run<'a>> {
        loop {
            let (image, packed) = match self.pending {
                Some((_, image)) => (image, self.packed),
                None if self.depth == 0 => return None,
                None => (self.stack[self.depth - 1].base, self.packed),
            };
            let (start, end, kind) = match self.pending.take() {
                Some((layout, _)) => self.visit_value(layout, image),
                None => self.advance_frame(),
            };
            if start < end {
                return Some(Run { image: image + start, packed, len: end - start, kind });
            }
        }
    }

    const fn push_frame(&mut self, fields: &'a Fields, base: usize, size: usize) {
        self.stack[self.depth] = Frame { fields, next_index: 0, base, size };
        self.depth += 1;
    }

    /// Returns the next range of the value `layout` at offset `image`, which is empty if the walk
    /// descends into it.
    const fn visit_value(
        &mut self,
        layout: &'a Layout,
        image: usize,
    ) -> (usize, usize, RunKind<'a>) {
        const EMPTY: (usize, usize, RunKind<'_>) = (0, 0, RunKind::Gap);
        let is_one_run = match self.traversal {
            Traversal::Memory => !layout.has_padding(),
            Traversal::Packed => layout.is_dense(),
            Traversal::Scalars => false,
            Traversal::Checks => !layout.has_invalid_patterns(),
        };
        let kind = match layout.kind() {
            _ if layout.packed_size() == 0 => RunKind::Gap,
            _ if is_one_run => RunKind::Data(layout),
            Kind::Scalar(_) => RunKind::Data(layout),
            Kind::Array(array) => RunKind::Array(array),
            Kind::Enum(description) => RunKind::Enum(layout, description),
            Kind::Struct(fields) => {
                self.push_frame(fields, image, layout.size());
                return EMPTY;
            }
            Kind::Wrapper(wrapper) => {
                self.push_frame(wrapper.fields(), image, layout.size());
                return EMPTY;
            }
            Kind::Opaque(opaque) => {
                let (holes, step) = (opaque.holes(), self.opaque_step);
                let (index, is_last) = (step / 2, step == 2 * holes.len());
                self.opaque_step = if is_last { 0 } else { step + 1 };
                self.pending = if is_last { None } else { Some((layout, image)) };
                if step % 2 == 1 {
                    return (holes[index].start, holes[index].end, RunKind::Gap);
                }
                let start = if index == 0 { 0 } else { holes[index - 1].end };
                let end = if is_last { layout.size() } else { holes[index].start };
                self.packed += end - start;
                return (start, end, RunKind::Data(layout));
            }
        };
        self.packed += layout.packed_size();
        (0, layout.size(), kind)
    }

    /// Moves to the next field of the innermost frame and returns the gap before it, or leaves the
    /// frame and returns its trailing gap.
    const fn advance_frame(&mut self) -> (usize, usize, RunKind<'a>) {
        let frame = &mut self.stack[self.depth - 1];
        let Frame { fields, next_index, base, size } = *frame;
        let (start, end) = if next_index == fields.as_slice().len() {
            self.depth -= 1;
            (fields.end(), size)
        } else {
            frame.next_index += 1;
            let field = match self.traversal {
                Traversal::Memory => fields.in_memory_order(next_index),
                _ => &fields.as_slice()[next_index],
            };
            if field.size() == 0 {
                return (0, 0, RunKind::Gap);
            }
            self.pending = Some((field.layout(), base + field.offset()));
            (field.previous_end(), field.offset())
        };
        // Only the outermost frame can be a variant, whose first gap starts after the tag.
        let is_in_tag = base + start < self.tag_size;
        (if is_in_tag { self.tag_size } else { start }, end, RunKind::Gap)
    }
}

impl<'a> Iterator for Runs<'a> {
    type Item = Run<'a>;

    fn next(&mut self) -> Option<Run<'a>> {
        self.next_run()
    }
}
