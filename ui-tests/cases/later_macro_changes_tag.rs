use layout_runtime::Datatype;

#[derive(Datatype)]
#[test_macros::replace(#[repr(u8)] enum Narrowed { A(u32) })]
#[repr(u16)]
enum Narrowed {
    A(u32),
}

fn main() {}
