use layout_runtime::Datatype;

#[derive(Datatype)]
struct Cell {
    #[layout(unsafe(opaque(name = "history/1")))]
    history: Vec<u64>,
}

fn main() {}
