use layout_runtime::Datatype;

#[derive(Datatype)]
struct Walker {
    #[layout(skip)]
    cache: u8,
}

fn main() {}
