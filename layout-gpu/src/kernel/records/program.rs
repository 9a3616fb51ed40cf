//! Lowers an operation on records to IR ops over numbered buffers.

use layout_runtime::convert::{Column, Columns};
use layout_runtime::ir::{Lowering, Offsets, Op};
use layout_runtime::layout::{Form, Layout};

/// The most columns that one kernel takes. Each costs 16 bytes of arguments, and OpenCL guarantees
/// 1024.
const MAX_COLUMNS: usize = 48;

/// What a [`RecordKernel`](super::RecordKernel) does. Each variant lists its buffers, from index 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Operation {
    /// Records, whose padding is set to zero.
    ZeroPadding,
    /// Records, which are checked.
    Check,
    /// Two buffers of records. A record fails if its data differs.
    Compare,
    /// Records, and the packed bytes to write.
    Pack,
    /// Packed bytes, which are checked.
    CheckPacked,
    /// Packed bytes, and the records to write.
    Unpack,
    /// As `Unpack`, and the packed bytes are checked in the same pass.
    CheckAndUnpack,
    /// Records, then each column to write.
    Split,
    /// Each column, which is checked.
    CheckColumns,
    /// Each column, then the records to write.
    Join,
    /// As `Join`, and the columns are checked in the same pass.
    CheckAndJoin,
}

/// How a kernel uses a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    /// It is read, and a `Copy` to it is a comparison.
    Compare,
    Write,
    /// It is both the source and the target.
    Update,
}

impl Access {
    pub(crate) fn reads(self) -> bool {
        self != Self::Write
    }

    pub(crate) fn writes(self) -> bool {
        matches!(self, Self::Write | Self::Update)
    }
}

/// A buffer of a kernel, with `size` bytes for each record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Operand {
    pub(crate) index: usize,
    pub(crate) size: usize,
    pub(crate) access: Access,
}

/// Ops from one buffer to another. The `target` of a check is its `source`.
pub(super) struct Pass {
    pub(super) source: Operand,
    pub(super) target: Operand,
    pub(super) ops: Vec<Op>,
}

impl Pass {
    /// Whether a record can be invalid or different.
    pub(super) fn can_fail(&self) -> bool {
        self.target.access == Access::Compare || self.target.access == Access::Read
    }
}

/// Returns the passes of each kernel that `operation` needs. No list and no pass is empty.
pub(super) fn lower(layout: &Layout, operation: Operation) -> Vec<Vec<Pass>> {
    let image = |index, access| Operand { index, size: layout.size(), access };
    let packed = |index, access| Operand { index, size: layout.packed_size(), access };
    let pass =
        |lowering: Lowering, source, target| Pass { source, target, ops: lowering.to_vec(layout) };
    let check = |form, source| pass(Lowering::check(form), source, source);
    let check_packed = || check(Form::Packed, packed(0, Access::Read));
    let unpack = || pass(Lowering::UNPACK, packed(0, Access::Read), image(1, Access::Write));
    let mut kernels = match operation {
        Operation::ZeroPadding => {
            vec![vec![pass(Lowering::ZERO, image(0, Access::Update), image(0, Access::Update))]]
        }
        Operation::Check => vec![vec![check(Form::Image, image(0, Access::Read))]],
        Operation::Compare => {
            vec![vec![pass(Lowering::IMAGE, image(0, Access::Read), image(1, Access::Compare))]]
        }
        Operation::Pack => {
            vec![vec![pass(Lowering::PACK, image(0, Access::Read), packed(1, Access::Write))]]
        }
        Operation::CheckPacked => vec![vec![check_packed()]],
        Operation::Unpack => vec![vec![unpack()]],
        Operation::CheckAndUnpack => vec![vec![check_packed(), unpack()]],
        Operation::Split | Operation::CheckColumns | Operation::Join | Operation::CheckAndJoin => {
            lower_columns(layout, operation)
        }
    };
    for passes in &mut kernels {
        passes.retain(|pass| !pass.ops.is_empty() && pass.source.size + pass.target.size > 0);
    }
    kernels.retain(|passes| !passes.is_empty());
    kernels
}

fn lower_columns(layout: &Layout, operation: Operation) -> Vec<Vec<Pass>> {
    let columns = Columns::new(layout);
    let records = |index, access| Operand { index, size: layout.size(), access };
    let mut kernels: Vec<Vec<Pass>> = Vec::new();
    kernels.resize_with(columns.len().div_ceil(MAX_COLUMNS), Vec::new);
    for (index, column) in columns.iter().enumerate().filter(|(_, column)| column.size() > 0) {
        let passes = &mut kernels[index / MAX_COLUMNS];
        let input = Operand { index, size: column.size(), access: Access::Read };
        if operation == Operation::Split {
            let target = Operand { index: index + 1, access: Access::Write, ..input };
            let ops = lower_column(column, Offsets::new);
            passes.push(Pass { source: records(0, Access::Read), target, ops });
        }
        if matches!(operation, Operation::CheckColumns | Operation::CheckAndJoin) {
            let ops = Lowering::check(Form::Image).to_vec(column.layout());
            passes.push(Pass { source: input, target: input, ops });
        }
        if matches!(operation, Operation::Join | Operation::CheckAndJoin) {
            let ops = lower_column(column, |record, column| Offsets::new(column, record));
            passes.push(Pass { source: input, target: records(columns.len(), Access::Write), ops });
        }
    }
    kernels
}

/// Returns the ops that copy between a record and `column`. `orient` takes a value for the record
/// and one for the column, and says which is the source.
fn lower_column(column: &Column, orient: fn(usize, usize) -> Offsets) -> Vec<Op> {
    let mut ops = Lowering::IMAGE.to_vec(column.leaf());
    let mut column_stride = column.leaf().size();
    for (count, record_stride) in column.dimensions().rev() {
        let (strides, body_len) = (orient(record_stride, column_stride), ops.len());
        ops.insert(0, Op::Loop { source: 0, target: 0, count, strides, body_len });
        column_stride *= count;
    }
    let Offsets { source, target } = orient(column.offset(), 0);
    ops.insert(
        0,
        Op::Loop { source, target, count: 1, strides: Offsets::ZERO, body_len: ops.len() },
    );
    ops
}
