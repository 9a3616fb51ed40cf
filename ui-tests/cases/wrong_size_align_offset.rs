use layout_runtime::Datatype;

#[derive(Datatype)]
#[repr(C)]
#[layout(size = 7, align = 8)]
struct Hit {
    kind: u8,
    #[layout(offset = 1)]
    id: u32,
    cell: u16,
}

#[derive(Datatype)]
#[repr(C, u8)]
enum Reading {
    Value(#[layout(offset = 1)] u64),
}

fn main() {}
