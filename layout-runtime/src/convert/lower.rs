//! Lowers a [`Mapping`] to ops, with a side table that explains their failures.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::ops::Range;

use super::mapping::{Arm, Mapping, Pair, Part};
use crate::exec::program::Failure;
use crate::ir::number::{Exact, write_bits};
use crate::ir::{DefaultFunction, Offsets, Op, Tables, top_level};
use crate::layout::{Escaped, Scalar, path};
use crate::{Cause, Error};

/// The ops of a conversion. They write every target byte once, and do not check the target's values.
#[derive(Clone, Debug, Default)]
pub(super) struct Program {
    pub ops: Vec<Op>,
    pub tables: Tables,
    /// One for each op.
    labels: Vec<Label>,
}

/// What an error says about an op.
#[derive(Clone, Debug)]
struct Label {
    /// The field path, relative to the enclosing `Loop` element or `Case`.
    path: String,
    subject: Subject,
}

#[derive(Clone, Debug)]
enum Subject {
    None,
    /// A `Cast` to the type `target`.
    Number {
        target: String,
        is_array: bool,
    },
    /// A `CheckZero` of the bytes of a string that exceed `capacity`.
    Text {
        capacity: usize,
    },
    /// A `Reject` of `variant`, which the type `target` lacks.
    Variant {
        variant: String,
        target: String,
    },
}

impl Program {
    /// Lowers `mapping`, for target records of `target_size` bytes.
    pub(super) fn new(mapping: &Mapping, target_size: usize) -> Self {
        let mut program = Self::default();
        program.add_mapping(mapping, Offsets::ZERO, "");
        program.zero_gaps(0, target_size);
        program
    }

    fn push(&mut self, op: Op, path: &str, subject: Subject) {
        self.ops.push(op);
        self.labels.push(Label { path: path.into(), subject });
    }

    /// Adds `op` with the body that `add_body` adds.
    fn push_scope(&mut self, op: Op, path: &str, add_body: impl FnOnce(&mut Self)) {
        let index = self.ops.len();
        self.push(op, path, Subject::None);
        add_body(self);
        self.ops[index] = op.with_body_len(self.ops.len() - index - 1);
    }

    /// Zeroes the bytes of a scope of `size` bytes that the ops from `first` on do not write.
    fn zero_gaps(&mut self, first: usize, size: usize) {
        let extents = top_level(&self.ops[first..]).map(|(op, _)| op.target_range());
        let mut written: Vec<Range<usize>> = extents.filter(|range| !range.is_empty()).collect();
        written.sort_unstable_by_key(|range| range.start);
        let mut target = 0;
        for range in written.into_iter().chain(core::iter::once(size..size)) {
            if target < range.start {
                self.push(Op::Zero { target, len: range.start - target }, "", Subject::None);
            }
            target = range.end;
        }
    }

    fn add_mapping(&mut self, mapping: &Mapping, start: Offsets, path: &str) {
        let Offsets { source, target } = start;
        match mapping {
            &Mapping::Copy(len) => self.add_copy(start, len, 1),
            &Mapping::Swap { len, word } => self.add_copy(start, len, word),
            Mapping::Parts(parts) => self.add_parts(parts, start, path),
            &Mapping::Number { from, to, rounds, target: ref name } => {
                let subject = Subject::Number { target: name.clone(), is_array: false };
                self.push(Op::Cast { source, target, count: 1, from, to, rounds }, path, subject);
            }
            Mapping::Constant(image) => self.add_fill(target, image),
            Mapping::Default { value, size, range } => {
                let function = self.tables.defaults.len();
                self.tables.defaults.push(DefaultFunction {
                    write: value.write,
                    size: *size,
                    offset: range.start,
                });
                self.push(Op::Default { target, len: range.len(), function }, "", Subject::None);
            }
            &Mapping::Fits { len, capacity } => {
                let op = Op::CheckZero { source: source + capacity, len: len - capacity };
                self.push(op, path, Subject::Text { capacity });
            }
            Mapping::Elements { count, strides, each } => {
                self.add_elements(each, *count, to_offsets(*strides), start, path);
            }
            Mapping::Variants { from, to, sizes, target: name, arms } => {
                let (tag, sizes) = (*from, to_offsets(*sizes));
                let switch =
                    Op::Switch { source, target, tag, sizes, is_checked: true, body_len: 0 };
                self.push_scope(switch, path, |program| {
                    arms.iter().for_each(|arm| program.add_case(arm, *to, sizes.target, name));
                });
            }
        }
    }

    fn add_copy(&mut self, Offsets { source, target }: Offsets, len: usize, swap_width: usize) {
        if len > 0 {
            self.push(Op::Copy { source, target, len, swap_width }, "", Subject::None);
        }
    }

    fn add_fill(&mut self, target: usize, image: &[u8]) {
        if image.iter().any(|&byte| byte != 0) {
            let constant = self.tables.constants.len();
            self.tables.constants.extend_from_slice(image);
            self.push(Op::Fill { target, len: image.len(), constant }, "", Subject::None);
        }
    }

    fn add_parts(&mut self, parts: &[Part], start: Offsets, prefix: &str) {
        // A part usually becomes one op, and some are followed by a gap.
        self.ops.reserve(2 * parts.len());
        self.labels.reserve(2 * parts.len());
        let mut path = String::from(prefix);
        for Part { name, offsets, mapping } in parts {
            path.truncate(prefix.len());
            path::push(&mut path, name);
            self.add_mapping(mapping, start.advance(to_offsets(*offsets), 1), &path);
        }
    }

    fn add_elements(
        &mut self,
        each: &Mapping,
        count: usize,
        strides: Offsets,
        start: Offsets,
        path: &str,
    ) {
        let Offsets { source, target } = start;
        match *each {
            _ if count == 0 || strides == Offsets::ZERO => {}
            Mapping::Number { from, to, rounds, target: ref name }
                if strides == Offsets::new(from.size(), to.size()) =>
            {
                let subject = Subject::Number { target: name.clone(), is_array: true };
                self.push(Op::Cast { source, target, count, from, to, rounds }, path, subject);
            }
            _ => self.push_scope(
                Op::Loop { source, target, count, strides, body_len: 0 },
                path,
                |program| {
                    let first = program.ops.len();
                    program.add_mapping(each, Offsets::ZERO, "");
                    program.zero_gaps(first, strides.target);
                },
            ),
        }
    }

    /// Adds the `Case` of one stored variant. Without a `target_tag`, the target is its payload.
    fn add_case(
        &mut self,
        arm: &Arm,
        target_tag: Option<Scalar>,
        target_size: usize,
        target_name: &str,
    ) {
        let case = Op::Case { tag: arm.stored_tag, body_len: 0 };
        let Some(discriminant) = arm.target_tag else {
            let variant = match target_tag {
                Some(_) => format!("the variant `{}`", Escaped(&arm.name)),
                None => Escaped(&arm.name).to_string(),
            };
            let subject = Subject::Variant { variant, target: target_name.into() };
            return self.push_scope(case, "", |program| program.push(Op::Reject, "", subject));
        };
        self.push_scope(case, if target_tag.is_some() { &arm.name } else { "" }, |program| {
            let (first, mut bytes) = (program.ops.len(), [0; 16]);
            if let Some(tag) = target_tag {
                write_bits(tag, discriminant, &mut bytes);
                program.add_fill(0, &bytes[..tag.size()]);
            }
            program.add_parts(&arm.fields, Offsets::ZERO, "");
            program.zero_gaps(first, target_size);
        });
    }

    /// Returns the error for a `failure` of one of these ops in the stored `record`.
    #[cold]
    pub(super) fn explain_failure(&self, failure: &Failure, record: &[u8]) -> Error {
        let (mut field, mut indices, mut index) = (String::new(), failure.indices.iter(), 0);
        let mut push_index =
            |field: &mut String| field.extend(indices.next().copied().map(path::format_index));
        // Skips each op that does not contain the failed one, and descends into each that does.
        while index <= failure.op_index {
            let op = self.ops[index];
            if index + op.body_len() < failure.op_index {
                index += op.body_len();
            } else {
                let label = &self.labels[index];
                path::push(&mut field, &label.path);
                if matches!(op, Op::Loop { .. })
                    || matches!(label.subject, Subject::Number { is_array: true, .. })
                {
                    push_index(&mut field);
                }
            }
            index += 1;
        }
        let bytes = &record[failure.source_offset..];
        let cause =
            match (self.ops[failure.op_index], self.labels[failure.op_index].subject.clone()) {
                (Op::Cast { from, .. }, Subject::Number { target, .. }) => Cause::DoesNotFit {
                    value: Exact::decode(from.primitive, from.read(bytes)).to_string(),
                    target,
                },
                (Op::CheckZero { len, .. }, Subject::Text { capacity }) => {
                    let excess =
                        bytes[..len].iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
                    let value = format!("a string of {} bytes", capacity + excess);
                    Cause::DoesNotFit { value, target: format!("{capacity} bytes") }
                }
                (Op::Reject, Subject::Variant { variant, target }) => {
                    Cause::DoesNotFit { value: variant, target }
                }
                (Op::Switch { tag, .. }, _) => Cause::InvalidValue {
                    expected: "value of the stored type".into(),
                    found: tag.read(bytes).to_string(),
                },
                (op, _) => unreachable!("{op:?} cannot fail"),
            };
        Error::new(cause).within_path(&field)
    }
}

fn to_offsets(pair: Pair) -> Offsets {
    Offsets::new(pair.stored, pair.target)
}
