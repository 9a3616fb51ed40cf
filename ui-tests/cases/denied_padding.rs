use layout_runtime::Datatype;

#[derive(Datatype)]
#[repr(C)]
#[layout(deny_padding)]
struct Hit {
    kind: u8,
    id: u32,
}

#[derive(Datatype)]
#[repr(C)]
#[layout(deny_padding)]
struct Event {
    time: u64,
    flags: [layout_runtime::Align4<u8>; 2],
}

#[derive(Datatype)]
#[repr(u8)]
#[layout(deny_padding)]
enum Reading {
    Value(u8),
    Missing,
}

fn main() {}
