//! All vector code and raw copy loops. Kernels know nothing of fields or files.
//!
//! Each kernel is written once, generic over [`Isa`], and inlined into one entry point per
//! instruction set by [`Kernel::run`]. Most are planned for a fixed layout of runs:
//!
//! | module | moves |
//! |---|---|
//! | `mask` | records whose bytes keep their offsets |
//! | `permute`, `shuffle` | records whose bytes change offsets, with a constant or a run-time plan |
//! | `tagged`, `switch` | enums with data, using mask registers |
//! | `lookup` | enums with data, without mask registers; the image of a single record |
//! | `strided` | blocks at strides or indices |

pub(crate) mod blocking;
pub(crate) mod bounds;
pub(crate) mod cost;
pub(crate) mod dispatch;
pub(crate) mod fused;
pub(crate) mod isa;
pub(crate) mod lookup;
pub(crate) mod lookup_table;
pub(crate) mod mask;
pub(crate) mod pages;
pub(crate) mod parallel;
pub(crate) mod permute;
mod shuffle;
pub(crate) mod strided;
pub(crate) mod switch;
pub(crate) mod tagged;
pub(crate) mod tuning;
pub(crate) mod unroll;
pub(crate) mod vector;

pub use dispatch::Kernel;
pub(crate) use isa::{Isa, Job, Portable};
pub(crate) use permute::{Gaps, Run};
pub(crate) use shuffle::Shuffle;
pub(crate) use unroll::unrolled;
pub(crate) use vector::{Vector, prefetch};
