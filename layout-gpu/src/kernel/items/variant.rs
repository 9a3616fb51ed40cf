//! The source of each kernel that moves items.

use super::table::NODE_KINDS;
use crate::kernel::code::Code;

pub(crate) const GROUP_SIZE: usize = 256;

/// Which side of an item kernel is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Direction {
    Pack,
    Unpack,
}

/// All that a kernel is specialised on. Counts, strides and lists are arguments, so one compiled
/// kernel serves many types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Variant {
    pub(super) algorithm: Algorithm,
    pub(super) direction: Direction,
    /// The bytes that one access moves: 1, 2, 4, 8 or 16.
    pub(super) unit_size: usize,
    /// The width of offsets: 32 or 64.
    pub(super) index_bits: u32,
    pub(super) axis_count: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Algorithm {
    Gather { has_table: bool, units_per_thread: usize },
    Transpose { tile_rows: usize, tile_columns: usize },
}

impl Variant {
    pub(crate) fn generate_source(self) -> String {
        let mut code = Code::new(GROUP_SIZE);
        let unit_types = ["u8", "u16", "u32", "u32x2", "u32x4"];
        code.define("UNIT", unit_types[self.unit_size.ilog2() as usize]);
        code.define("INDEX", format_args!("u{}", self.index_bits));
        code.define("MULTIPLY_HIGH", format_args!("MULTIPLY_HIGH_u{}", self.index_bits));
        code.define("IS_UNPACK", u8::from(self.direction == Direction::Unpack));

        let (mut parameters, mut values) = (String::new(), String::new());
        for axis in 0..self.axis_count {
            let names = ["count", "magic", "shift", "memory_stride", "packed_stride"]
                .map(|member| format!("{member}{axis}"));
            parameters += &format!(", u64 {}", names.join(", u64 "));
            values += &format!("{{{}}},", names.join(", "));
        }
        code.define("AXIS_COUNT", self.axis_count);
        code.define("AXIS_PARAMETERS", parameters);
        code.define("AXIS_VALUES", values);
        code.include(include_str!("axes.h"));

        match self.algorithm {
            Algorithm::Gather { has_table, units_per_thread } => {
                code.define("UNITS_PER_THREAD", units_per_thread);
                code.define("HAS_TABLE", u8::from(has_table));
                NODE_KINDS.into_iter().for_each(|(name, kind)| code.define(name, kind));
                code.include(include_str!("gather.c"));
            }
            Algorithm::Transpose { tile_rows, tile_columns } => {
                code.define("TILE_ROWS", tile_rows);
                code.define("TILE_COLUMNS", tile_columns);
                code.include(include_str!("transpose.c"));
            }
        }
        code.finish()
    }
}
