use layout_runtime::Datatype;

type Name = &'static str;

#[derive(Datatype)]
#[repr(u8)]
enum Species {
    Named(Name),
}

fn main() {}
