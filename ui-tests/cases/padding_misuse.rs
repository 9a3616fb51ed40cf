use layout_runtime::Datatype;

#[derive(Datatype)]
struct Flag(#[layout(padding)] bool);

#[derive(Datatype)]
struct Pointer(#[layout(padding)] Box<u8>);

#[derive(Datatype)]
struct Defaulted(#[layout(padding, default = 1)] u8);

#[derive(Datatype)]
#[repr(u8)]
enum Variant {
    Reserved(#[layout(padding)] u8),
}

fn main() {}
