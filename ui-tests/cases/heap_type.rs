use layout_runtime::Datatype;

#[derive(Datatype)]
struct Track {
    name: String,
    points: Vec<f64>,
}

const _: usize = Track::PACKED_SIZE;

fn main() {}
