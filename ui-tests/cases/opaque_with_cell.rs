use layout_runtime::Datatype;

#[derive(Datatype)]
struct Counter {
    #[layout(unsafe(opaque(name = "counter/1")))]
    count: std::cell::Cell<u64>,
}

fn main() {}
