use layout_runtime::Datatype;

#[derive(Datatype)]
struct Track {
    points: [f64],
}

fn main() {}
