//! Kernels that apply IR ops to each record of an array.

mod direct;
mod ops;
mod program;
mod tiled;

use layout_runtime::Datatype;
use layout_runtime::layout::Layout;

pub(crate) use program::Operand;
pub use program::Operation;
use program::{Access, Pass};

use super::ENTRY_POINT;
use super::code::Code;
use crate::Result;

/// The source of a kernel that applies an [`Operation`] to records of one type, and how to launch it.
///
/// Its parameters are, in order:
///
/// 1. For each of [`buffer_indices`](Self::buffer_indices): a pointer, and a `u64` byte offset from
///    it. Any alignment works; 16 bytes allows the widest accesses.
/// 2. The number of records, as a `u64` of at most [`MAX_RECORD_COUNT`](Self::MAX_RECORD_COUNT).
/// 3. If it [`can_fail`](Self::can_fail): a pointer and an offset to a `u32`. Set that to `u32::MAX`
///    first; the kernel lowers it to the index of the first record that fails.
#[derive(Clone, Debug)]
pub struct RecordKernel {
    source: String,
    signature: Signature,
    geometry: Geometry,
    needs_zeroed_outputs: bool,
}

impl RecordKernel {
    /// The most records that one launch takes.
    pub const MAX_RECORD_COUNT: usize = 1 << 30;

    /// Generates the kernels that together apply `operation` to records of type `T`. There are none
    /// if it has no effect, and several only for a type with more than 48 columns.
    ///
    /// # Errors
    ///
    /// If `T` has a big-endian tag or checked scalar.
    pub fn generate<T: Datatype>(operation: Operation) -> Result<Vec<Self>> {
        Self::generate_for_layout(T::LAYOUT, operation)
    }

    pub(crate) fn generate_for_layout(layout: &Layout, operation: Operation) -> Result<Vec<Self>> {
        let kernels = program::lower(layout, operation);
        let is_join = matches!(operation, Operation::Join | Operation::CheckAndJoin);
        // A tiled kernel writes whole records, so several could not each contribute some columns.
        let is_tiled = layout.size() <= tiled::MAX_RECORD_SIZE && !(is_join && kernels.len() > 1);
        // No op covers the padding between columns, or the payload that follows an invalid tag.
        let has_unwritten_bytes = layout.has_data_enum() || is_join && layout.has_padding();
        let generate_kernel = |passes: &Vec<Pass>| {
            let signature = Signature::new(passes);
            let generate = if is_tiled { tiled::generate } else { direct::generate };
            let (source, geometry) = generate(passes, &signature)?;
            let needs_zeroed_outputs = !is_tiled && has_unwritten_bytes;
            Ok(Self { source, signature, geometry, needs_zeroed_outputs })
        };
        kernels.iter().map(generate_kernel).collect()
    }

    /// The text, which defines the kernel function [`ENTRY_POINT`].
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The buffers of the [`Operation`] that this kernel takes, in ascending order.
    pub fn buffer_indices(&self) -> impl Iterator<Item = usize> {
        self.operands().iter().map(|operand| operand.index)
    }

    /// Whether the kernel checks or compares records.
    pub fn can_fail(&self) -> bool {
        self.signature.can_fail
    }

    /// Whether outputs must be filled with zeros before the first kernel of the operation runs.
    pub fn needs_zeroed_outputs(&self) -> bool {
        self.needs_zeroed_outputs
    }

    /// The number of threads in a work-group, which CUDA calls a block.
    pub fn group_size(&self) -> usize {
        self.geometry.group_size
    }

    /// The number of work-groups to launch for `record_count` records.
    pub fn group_count(&self, record_count: usize) -> usize {
        let Geometry { group_size, threads, records } = self.geometry;
        (record_count.div_ceil(records) * threads).div_ceil(group_size)
    }

    pub(crate) fn operands(&self) -> &[Operand] {
        &self.signature.operands
    }

    /// The operands that must be filled with zeros first.
    pub(crate) fn zeroed_operands(&self) -> impl Iterator<Item = &Operand> {
        let operands = if self.needs_zeroed_outputs { self.operands() } else { &[] };
        operands.iter().filter(|operand| operand.access == Access::Write)
    }
}

/// Each set of `threads` threads processes `records` records.
#[derive(Clone, Copy, Debug)]
struct Geometry {
    group_size: usize,
    threads: usize,
    records: usize,
}

/// The parameters of a kernel.
#[derive(Clone, Debug)]
struct Signature {
    operands: Vec<Operand>,
    can_fail: bool,
}

impl Signature {
    fn new(passes: &[Pass]) -> Self {
        let mut operands: Vec<_> =
            passes.iter().flat_map(|pass| [pass.source, pass.target]).collect();
        operands.retain(|operand| operand.size > 0);
        operands.sort_by_key(|operand| operand.index);
        operands.dedup();
        Self { operands, can_fail: passes.iter().any(Pass::can_fail) }
    }

    /// Writes the kernel function. Its body can use `count`, and `bufferN` for each operand.
    fn write_kernel(
        &self,
        code: &mut Code,
        write_body: impl FnOnce(&mut Code) -> Result<()>,
    ) -> Result<()> {
        let mut parameters: Vec<_> = (self.operands.iter())
            .map(|Operand { index, .. }| format!("GLOBAL u8 *buffer{index}, u64 offset{index}"))
            .collect();
        parameters.push("u64 count".into());
        if self.can_fail {
            code.include(include_str!("checks.h"));
            parameters.push("GLOBAL u8 *status, u64 status_offset".into());
        }
        let header = format!("KERNEL {ENTRY_POINT}(\n    {}\n)", parameters.join(",\n    "));
        code.write_block(header, |code| {
            for Operand { index, .. } in &self.operands {
                code.write_line(format_args!("buffer{index} += offset{index};"));
            }
            write_body(code)
        })
    }

    /// Writes the ops for the record whose index is the expression `index`, and reports a failure.
    fn write_record(
        &self,
        code: &mut Code,
        index: &str,
        write_ops: impl FnOnce(&mut Code) -> Result<()>,
    ) -> Result<()> {
        if !self.can_fail {
            return write_ops(code);
        }
        code.write_line("bool has_failed = false;");
        write_ops(code)?;
        code.write_line(format_args!(
            "if (has_failed) ATOMIC_MIN((GLOBAL u32 *)(status + status_offset), (u32)({index}));"
        ));
        Ok(())
    }
}
