use layout_runtime::Datatype;

#[derive(Datatype)]
struct Particle<'a> {
    species: &'a str,
}

// Uses of the type add no errors.
const _: () = assert!(Particle::PACKED_SIZE == 16);

fn main() {}
