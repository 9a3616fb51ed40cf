use layout_runtime::Datatype;

#[derive(Datatype)]
#[layout(size = 1)]
#[layout(size = 1)]
struct Flag {
    #[layout(default, default = 1)]
    on: u8,
}

fn main() {}
