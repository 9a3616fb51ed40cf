use layout_runtime::Datatype;

#[derive(Datatype)]
struct Cell<R> {
    #[layout(unsafe(opaque(name = "any/1")))]
    rng: [R; 2],
}

fn main() {}
