use layout_runtime::Datatype;

#[derive(Datatype)]
struct Cell {
    #[layout(opaque(name = "lcg/1"))]
    rng: u64,
}

fn main() {}
