use layout_runtime::AsDatatype;

struct Handle;

mod incomplete {
    pub type Repr = u32;

    pub fn to_repr(_: &super::Handle) -> Repr {
        0
    }
}

#[derive(AsDatatype)]
struct WithoutFunction {
    #[layout(with = incomplete)]
    handle: Handle,
}

#[derive(AsDatatype)]
struct WithoutDefault {
    #[layout(skip)]
    handle: Handle,
}

fn main() {}
