#![forbid(unsafe_code)]

use layout_runtime::Datatype;

#[derive(Datatype)]
struct Cell(#[layout(unsafe(opaque(name = "lcg/1")))] u64);

fn main() {}
