//! Kernels that pack and unpack the items of a [`Pattern`], and the choice among them.

mod divisor;
mod table;
mod variant;

use layout_runtime::ir::{Pattern, PatternKind};

use divisor::find_reciprocal;
use table::Table;
use variant::Algorithm;
pub(crate) use variant::{Direction, GROUP_SIZE, Variant};

/// The deepest loop nest that is passed as arguments. A deeper one is encoded as a table.
const MAX_LOOP_COUNT: usize = 5;

/// The widest access to global memory.
const MAX_UNIT_SIZE: usize = 16;

/// A transposed tile has at most this many bytes, and at most `MAX_TILE_UNITS` units.
const TILE_SIZE: usize = 16 * 1024;
const MAX_TILE_UNITS: usize = 4096;

/// One loop of a nest. Strides are in bytes, and wrap around if they are negative.
#[derive(Clone, Copy, Debug)]
struct Axis {
    count: usize,
    memory_stride: usize,
    packed_stride: usize,
}

/// One item of a type, as loops around a body. The body is a run, or is described by a table.
#[derive(Clone, Debug)]
pub(crate) struct LoopNest {
    body_size: usize,
    /// The `alignment_bits` of the table, if there is one.
    table_alignment_bits: Option<usize>,
    /// The count and the stride of each loop, the innermost first.
    loops: Vec<(usize, isize)>,
}

/// The buffers of a call, which a plan has checked.
pub(crate) struct Placement {
    pub(crate) item_count: usize,
    pub(crate) extent: isize,
    pub(crate) memory_address: usize,
    pub(crate) memory_size: usize,
    /// The offset in memory of the first packed byte.
    pub(crate) first: usize,
    pub(crate) packed_address: usize,
    pub(crate) packed_size: usize,
}

/// A kernel, and its arguments between the two buffers and the table.
pub(crate) struct Launch {
    pub(crate) variant: Variant,
    pub(crate) scalars: Vec<u64>,
    pub(crate) group_count: usize,
}

impl LoopNest {
    /// Returns the nest for `item`, and the table that its kernels need, if any.
    pub(crate) fn new(item: &Pattern) -> (Self, Option<Vec<u64>>) {
        let (mut body, mut loops) = (item, Vec::new());
        while let PatternKind::Loop { count, stride, body: inner } = body.kind() {
            loops.insert(0, (*count, *stride));
            body = inner;
        }
        if matches!(body.kind(), PatternKind::Run { .. }) && loops.len() <= MAX_LOOP_COUNT {
            return (Self { body_size: body.size(), table_alignment_bits: None, loops }, None);
        }
        let Table { words, alignment_bits, .. } = Table::new(item);
        let table_alignment_bits = Some(alignment_bits);
        (Self { body_size: item.size(), table_alignment_bits, loops: Vec::new() }, Some(words))
    }

    /// Chooses the kernel for a non-empty `placement`.
    pub(crate) fn prepare_launch(&self, placement: &Placement, direction: Direction) -> Launch {
        let mut axes = self.collect_axes(placement);
        let alignment_bits =
            axes[1..].iter().fold(axes[0].count, |bits, axis| bits | axis.memory_stride)
                | self.table_alignment_bits.unwrap_or(0)
                | (placement.memory_address + placement.first)
                | placement.packed_address;
        let unit_size = 1 << (alignment_bits | MAX_UNIT_SIZE).trailing_zeros();
        axes[0].count /= unit_size;

        let has_table = self.table_alignment_bits.is_some();
        let mut scalars = vec![placement.first];
        let (algorithm, group_count) = match Transposition::find(&axes, unit_size) {
            Some(transposition) if !has_table => {
                let Transposition { columns, rows, tile_columns, tile_rows, .. } = transposition;
                scalars.extend([
                    columns.count,
                    columns.memory_stride,
                    rows.count,
                    rows.packed_stride,
                ]);
                axes = transposition.tile_axes;
                let tile_count = axes.iter().map(|axis| axis.count).product();
                (Algorithm::Transpose { tile_rows, tile_columns }, tile_count)
            }
            _ => {
                // Descents of the table do not overlap, so more threads beat more work per thread.
                let units_per_thread = if has_table { 1 } else { 4 };
                let unit_count = placement.packed_size / unit_size;
                scalars.push(unit_count);
                let group_count = unit_count.div_ceil(GROUP_SIZE * units_per_thread);
                (Algorithm::Gather { has_table, units_per_thread }, group_count)
            }
        };

        let is_large = placement.memory_size.max(placement.packed_size) > i32::MAX as usize;
        let index_bits = if is_large { u64::BITS } else { u32::BITS };
        let mut scalars: Vec<u64> = scalars.into_iter().map(|value| value as u64).collect();
        for &Axis { count, memory_stride, packed_stride } in &axes {
            let [magic, shift] = find_reciprocal(count, index_bits);
            scalars.extend([
                count as u64,
                magic,
                shift,
                memory_stride as u64,
                packed_stride as u64,
            ]);
        }
        let variant =
            Variant { algorithm, direction, unit_size, index_bits, axis_count: axes.len() };
        Launch { variant, scalars, group_count }
    }

    /// Returns an axis for the bytes of the body, one for each loop, and one for the items. An axis
    /// that continues the previous one is merged with it.
    fn collect_axes(&self, placement: &Placement) -> Vec<Axis> {
        let mut axes = vec![Axis { count: self.body_size, memory_stride: 1, packed_stride: 1 }];
        let items = (placement.item_count > 1).then_some((placement.item_count, placement.extent));
        for (count, stride) in self.loops.iter().copied().chain(items) {
            let memory_stride = stride.cast_unsigned();
            let inner = axes.last_mut().expect("the body has an axis");
            let is_continuation = memory_stride == inner.memory_stride.wrapping_mul(inner.count);
            if is_continuation && self.table_alignment_bits.is_none() {
                inner.count *= count;
            } else {
                let packed_stride = inner.packed_stride * inner.count;
                axes.push(Axis { count, memory_stride, packed_stride });
            }
        }
        axes
    }
}

/// A nest of single units, in which one outer axis is contiguous in memory.
struct Transposition {
    /// The axis that is contiguous in the message.
    columns: Axis,
    /// The axis that is contiguous in memory.
    rows: Axis,
    tile_columns: usize,
    tile_rows: usize,
    /// The tiles along `columns`, those along `rows`, and every other axis.
    tile_axes: Vec<Axis>,
}

impl Transposition {
    /// Returns `None` for any other nest, and for one too small to fill a tile.
    fn find(axes: &[Axis], unit_size: usize) -> Option<Self> {
        let &[Axis { count: 1, .. }, columns, ref outer @ ..] = axes else { return None };
        let mut outer = outer.to_vec();
        let rows = outer.remove(outer.iter().position(|axis| axis.memory_stride == unit_size)?);

        // As square as the counts allow.
        let tile_units = (TILE_SIZE / unit_size).min(MAX_TILE_UNITS);
        let fit = |axis: Axis, limit: usize| axis.count.next_power_of_two().min(limit);
        let tile_rows = fit(rows, tile_units / fit(columns, 1 << (tile_units.ilog2() / 2)));
        let tile_columns = fit(columns, tile_units / tile_rows);

        let divide = |axis: Axis, tile_len: usize| Axis {
            count: axis.count.div_ceil(tile_len),
            memory_stride: axis.memory_stride.wrapping_mul(tile_len),
            packed_stride: axis.packed_stride * tile_len,
        };
        let tile_axes =
            [&[divide(columns, tile_columns), divide(rows, tile_rows)], &*outer].concat();
        let is_full = tile_rows * tile_columns == tile_units;
        is_full.then_some(Self { columns, rows, tile_columns, tile_rows, tile_axes })
    }
}
