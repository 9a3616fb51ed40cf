use layout_runtime::Datatype;

#[derive(Datatype)]
struct Particle {
    #[layout(default = 1_u8)]
    weight: f64,
}

fn main() {}
