use layout_runtime::Datatype;

#[derive(Datatype)]
struct Outside(#[layout(unsafe(opaque(name = "lcg/1", holes = [4..12])))] u64);

#[derive(Datatype)]
struct Empty(#[layout(unsafe(opaque(name = "lcg/1", holes = [4..4])))] u64);

#[derive(Datatype)]
struct Unordered(#[layout(unsafe(opaque(name = "lcg/1", holes = [4..6, 1..2])))] u64);

fn main() {}
