use layout_runtime::Datatype;

#[derive(Datatype)]
#[test_macros::replace(struct Added { id: u32, flag: bool })]
struct Added {
    id: u32,
}

// A `&Box<u64>` would coerce to `&u64`.
#[derive(Datatype)]
#[test_macros::replace(struct Boxed { id: Box<u64> })]
struct Boxed {
    id: u64,
}

#[derive(Datatype)]
#[test_macros::replace(union Overlaid { id: u32, nothing: () })]
struct Overlaid {
    id: u32,
}

fn main() {}
