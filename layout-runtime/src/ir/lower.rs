//! Lowers a [`Layout`] to the ops that pack, unpack, copy, zero or check one record.
//!
//! The number of ops depends on the description, never on an array's length. Moves never check
//! and checks never write: a checked unpack is the two programs in sequence.

use alloc::vec::Vec;

use super::builder::Builder;
use super::number::swap_order;
use super::op::{Offsets, Op};
use crate::layout::runs::{RunKind, Runs, Traversal};
use crate::layout::{Enum, Form, Kind, Layout, Primitive, Scalar};

/// An operation on records, to be lowered for a layout.
///
/// ```
/// use layout_runtime::Datatype;
/// use layout_runtime::ir::{Lowering, Op};
///
/// #[derive(Datatype)]
/// #[repr(C)]
/// struct Hit { kind: u8, id: u32 }
///
/// assert_eq!(Lowering::UNPACK.to_vec(Hit::LAYOUT), [
///     Op::Copy { source: 0, target: 0, len: 1, swap_width: 1 },
///     Op::Zero { target: 1, len: 3 },
///     Op::Copy { source: 1, target: 4, len: 4, swap_width: 1 },
/// ]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lowering {
    operation: Operation,
    source_form: Form,
    target_form: Form,
    is_source_swapped: bool,
    is_target_swapped: bool,
    checks_required_zeros: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Operation {
    Move,
    Zero,
    CheckPadding,
    Check,
}

impl Lowering {
    /// From an image to packed form. Writes every target byte, and reads no padding.
    pub const PACK: Self = Self::between(Form::Image, Form::Packed);
    /// From packed form to an image. Writes every target byte.
    pub const UNPACK: Self = Self::between(Form::Packed, Form::Image);
    /// From an image to an image with zero padding. Writes every target byte, and reads no padding.
    pub const IMAGE: Self = Self::between(Form::Image, Form::Image);
    /// Zeroes the padding of an image. Source and target are the same record; only tags are read.
    pub const ZERO: Self = Self { operation: Operation::Zero, ..Self::IMAGE };

    /// Checks that the padding of an image is zero. An enum with an invalid tag passes.
    pub const CHECK_PADDING: Self = Self { operation: Operation::CheckPadding, ..Self::IMAGE };

    /// Moves a record from `source_form` to `target_form`, and zeroes all other target bytes.
    pub const fn between(source_form: Form, target_form: Form) -> Self {
        let (operation, is_source_swapped, is_target_swapped) = (Operation::Move, false, false);
        Self {
            operation,
            source_form,
            target_form,
            is_source_swapped,
            is_target_swapped,
            checks_required_zeros: false,
        }
    }

    /// Checks the bit patterns of a source record in `form`, in declaration order. It has no
    /// target, and does not run validators.
    pub const fn check(form: Form) -> Self {
        Self { operation: Operation::Check, ..Self::between(form, form) }
    }

    /// Reads source scalars in the byte order opposite to the layout's. Opaque state is not swapped.
    #[must_use]
    pub const fn with_swapped_source(self) -> Self {
        Self { is_source_swapped: true, ..self }
    }

    /// Writes target scalars in the byte order opposite to the layout's. Opaque state is not swapped.
    #[must_use]
    pub const fn with_swapped_target(self) -> Self {
        Self { is_target_swapped: true, ..self }
    }

    /// Makes a check of images also require zeros in each `Enum::required_zeros`, as is necessary
    /// before the bytes are borrowed as values without zeroing their padding.
    #[must_use]
    pub const fn with_required_zeros(self) -> Self {
        Self { checks_required_zeros: matches!(self.source_form, Form::Image), ..self }
    }

    /// The sizes of a source record and a target record. A check has a target size of 0.
    pub const fn record_sizes(self, layout: &Layout) -> Offsets {
        self.select_offsets(layout.size(), layout.packed_size())
    }

    /// Writes the ops for `layout` to `ops`, and returns their number. Returns `None` as soon as
    /// `ops` is full, so the cost is bounded for any layout.
    pub const fn write(self, layout: &Layout, ops: &mut [Op]) -> Option<usize> {
        let mut builder = Builder::new(ops);
        self.append(layout, Offsets::ZERO, &mut builder);
        builder.finish()
    }

    /// Returns the ops for `layout`.
    pub fn to_vec(self, layout: &Layout) -> Vec<Op> {
        Builder::collect(|builder| self.append(layout, Offsets::ZERO, builder))
    }

    /// Appends the ops for a value of `layout` that is at `base` in larger records.
    ///
    /// A column is extracted by `IMAGE` with the field's offset as `base.source`, and inserted with
    /// that offset as `base.target`.
    pub const fn append(self, layout: &Layout, base: Offsets, builder: &mut Builder<'_>) {
        self.append_runs(&mut Runs::new(layout, self.traversal()), base, builder);
    }

    const fn traversal(self) -> Traversal {
        match (self.operation, self.source_form, self.target_form) {
            (Operation::Check, ..) => Traversal::Checks,
            (Operation::Move, ..) if self.is_source_swapped != self.is_target_swapped => {
                Traversal::Scalars
            }
            (_, Form::Image, Form::Image) => Traversal::Memory,
            _ => Traversal::Packed,
        }
    }

    const fn select_offsets(self, image: usize, packed: usize) -> Offsets {
        let target = match self.operation {
            Operation::Check | Operation::CheckPadding => 0,
            _ => self.target_form.pick(image, packed),
        };
        Offsets::new(self.source_form.pick(image, packed), target)
    }

    /// Recurses directly, with one frame per array or enum: constant evaluation allows 128 frames.
    const fn append_runs(self, runs: &mut Runs<'_>, base: Offsets, builder: &mut Builder<'_>) {
        while !builder.has_overflowed()
            && let Some(run) = runs.next_run()
        {
            let start = base.advance(self.select_offsets(run.image, run.packed), 1);
            let Offsets { source, target } = start;
            match run.kind {
                RunKind::Gap => self.append_gap(Form::Image, start, run.len, builder),
                RunKind::Data(layout) => self.append_data(layout, run.len, start, builder),
                RunKind::Array(array) => {
                    let (count, strides) = (array.count(), self.record_sizes(array.element()));
                    let scope =
                        builder.open(Op::Loop { source, target, count, strides, body_len: 0 });
                    let element = &mut Runs::new(array.element(), self.traversal());
                    self.append_runs(element, Offsets::ZERO, builder);
                    builder.close(scope, false);
                }
                RunKind::Enum(layout, description) => {
                    let Some(is_checked) = self.append_tag(layout, description, start, builder)
                    else {
                        continue;
                    };
                    let (tag, sizes) =
                        (self.source_scalar(description.tag()), self.record_sizes(layout));
                    let switch = builder.open(Op::Switch {
                        source,
                        target,
                        tag,
                        sizes,
                        is_checked,
                        body_len: 0,
                    });
                    let mut index = 0;
                    while index < description.variants().len() && !builder.has_overflowed() {
                        let tag = description.variants()[index].discriminant();
                        let case = builder.open(Op::Case { tag, body_len: 0 });
                        let payload = &mut Runs::of_variant(layout, index, self.traversal());
                        self.append_runs(payload, Offsets::ZERO, builder);
                        let end = payload.packed_offset();
                        self.append_gap(
                            Form::Packed,
                            Offsets::new(0, end),
                            layout.packed_size() - end,
                            builder,
                        );
                        // Moves keep every case, so that a case's index is its variant's.
                        builder.close(
                            case,
                            is_checked
                                || matches!(self.operation, Operation::Move | Operation::Zero),
                        );
                        index += 1;
                    }
                    builder.close(switch, false);
                }
            }
        }
    }

    /// Zeroes or checks `len` bytes that hold no data in `form`, if the target has that form.
    const fn append_gap(self, form: Form, start: Offsets, len: usize, builder: &mut Builder<'_>) {
        match self.operation {
            _ if form as u8 != self.target_form as u8 || len == 0 => {}
            Operation::Move | Operation::Zero => {
                builder.push(Op::Zero { target: start.target, len })
            }
            Operation::CheckPadding => builder.push(Op::CheckZero { source: start.source, len }),
            Operation::Check => {}
        }
    }

    const fn append_data(
        self,
        layout: &Layout,
        len: usize,
        start: Offsets,
        builder: &mut Builder<'_>,
    ) {
        match (self.operation, layout.kind()) {
            (Operation::Move, Kind::Scalar(scalar)) => {
                builder.push(self.copy_scalar(*scalar, start))
            }
            (Operation::Move, _) => {
                let Offsets { source, target } = start;
                builder.push(Op::Copy { source, target, len, swap_width: 1 });
            }
            (Operation::Check, Kind::Scalar(scalar)) => {
                let (source, scalar) = (start.source, self.source_scalar(*scalar));
                if scalar.non_zero {
                    builder.push(check_range(source, scalar, 1, u128::MAX));
                }
                match scalar.primitive {
                    Primitive::Bool => builder.push(check_range(source, scalar, 0, 1)),
                    Primitive::Char => {
                        builder.push(check_range(source, scalar, 0, char::MAX as u128));
                        // This range wraps around, and so excludes only the surrogates.
                        builder.push(check_range(source, scalar, 0xE000, 0xD7FF));
                    }
                    _ => {}
                }
            }
            (Operation::Check | Operation::CheckPadding | Operation::Zero, _) => {}
        }
    }

    /// Appends the ops for the tag of an enum. If the enum also needs a `Switch`, returns whether
    /// that has to check the tag.
    const fn append_tag(
        self,
        layout: &Layout,
        description: &Enum,
        start: Offsets,
        builder: &mut Builder<'_>,
    ) -> Option<bool> {
        let (tag, has_data) = (description.tag(), layout.has_data_enum());
        match self.operation {
            Operation::Check => {
                let zeros = description.required_zeros();
                if self.checks_required_zeros && zeros.start < zeros.end {
                    builder.push(Op::CheckZero {
                        source: start.source + zeros.start,
                        len: zeros.end - zeros.start,
                    });
                }
                let Some((first, last)) = contiguous_tags(description) else { return Some(true) };
                let scalar = self.source_scalar(tag);
                builder.push(check_range(start.source, scalar, first as u128, last as u128));
            }
            Operation::Move => builder.push(self.copy_scalar(tag, start)),
            Operation::Zero | Operation::CheckPadding => {}
        }
        if has_data {
            return Some(false);
        }
        self.append_gap(
            Form::Image,
            start.advance(Offsets::new(1, 1), tag.size()),
            layout.size() - tag.size(),
            builder,
        );
        None
    }

    const fn copy_scalar(self, scalar: Scalar, Offsets { source, target }: Offsets) -> Op {
        let swaps = self.is_source_swapped != self.is_target_swapped;
        let swap_width = if swaps { scalar.primitive.word_size() } else { 1 };
        Op::Copy { source, target, len: scalar.size(), swap_width }
    }

    /// Returns `scalar` with the byte order that it has in the source.
    const fn source_scalar(self, scalar: Scalar) -> Scalar {
        if self.is_source_swapped { swap_order(scalar) } else { scalar }
    }
}

/// Returns the check for `first..=last`, both truncated to the width of `scalar`.
const fn check_range(source: usize, scalar: Scalar, first: u128, last: u128) -> Op {
    let mask = u128::MAX >> (128 - 8 * scalar.size());
    Op::CheckRange { source, scalar, start: first & mask, span: last.wrapping_sub(first) & mask }
}

/// Returns the least and the greatest discriminant, if every integer between them is one too.
const fn contiguous_tags(description: &Enum) -> Option<(i128, i128)> {
    let (mut least, mut greatest, mut rest) = (i128::MAX, i128::MIN, description.variants());
    while let [variant, later @ ..] = rest {
        let tag = variant.discriminant();
        least = if tag < least { tag } else { least };
        greatest = if tag > greatest { tag } else { greatest };
        rest = later;
    }
    let is_contiguous = greatest.abs_diff(least) == description.variants().len() as u128 - 1;
    if is_contiguous { Some((least, greatest)) } else { None }
}
