use layout_runtime::Datatype;

#[derive(Datatype)]
#[repr(u8)]
#[layout(offset = 0)]
enum Reading {
    #[layout(default)]
    Missing,
    Value(#[layout(ignore)] u8),
    State(#[layout(unsafe(transmute))] u8),
    Seed(#[layout(unsafe(opaque(name = "seed/1", size = 1)))] u8),
}

fn main() {}
