use layout_runtime::Datatype;

#[derive(Datatype)]
struct Cell {
    #[layout(unsafe(opaque(holes = [0..1])))]
    rng: u64,
}

fn main() {}
