use layout_runtime::Datatype;

#[derive(Datatype)]
#[test_macros::replace(#[repr(u8)] enum Added { A, B })]
#[repr(u8)]
enum Added {
    A,
}

#[derive(Datatype)]
#[test_macros::replace(#[repr(u8)] enum Retyped { A(bool) })]
#[repr(u8)]
enum Retyped {
    A(u8),
}

#[derive(Datatype)]
#[test_macros::replace(#[repr(u8)] enum Extended { A { x: u8, y: bool } })]
#[repr(u8)]
enum Extended {
    A { x: u8 },
}

fn main() {}
