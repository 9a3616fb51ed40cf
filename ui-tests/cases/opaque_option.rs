use layout_runtime::Datatype;

type Spares = [Option<f64>; 2];

#[derive(Datatype)]
struct Spelled(#[layout(unsafe(opaque(name = "spare/1", check = accept)))] Option<f64>);

#[derive(Datatype)]
struct Aliased(#[layout(unsafe(opaque(name = "spares/1", check = accept)))] Spares);

fn accept(_: &[u8]) -> bool {
    true
}

fn main() {}
