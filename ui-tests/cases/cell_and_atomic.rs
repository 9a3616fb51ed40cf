use layout_runtime::Datatype;

#[derive(Datatype)]
struct Counters {
    local: std::cell::Cell<u32>,
    shared: std::sync::atomic::AtomicU32,
}

fn main() {}
