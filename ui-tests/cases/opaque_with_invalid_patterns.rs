use layout_runtime::Datatype;

struct Gaussian(u8, bool);

#[derive(Datatype)]
struct Cell {
    #[layout(unsafe(opaque(name = "gaussian/1")))]
    rng: Gaussian,
}

fn main() {}
