//! A particle with containers and random generators, which needs `AsDatatype`.

use std::ops::Range;
use std::time::Duration;

use arrayvec::{ArrayString, ArrayVec};
use layout_runtime::file::{Checkpoint, Reader};
use layout_runtime::{AsDatatype, assert_bits_eq, pack, unpack_vec};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_pcg::Pcg64Mcg;
use uom::si::f64::Mass;
use uom::si::mass::kilogram;

use crate::flags::Flags;

#[derive(AsDatatype, Debug, PartialEq)]
struct Particle {
    position: nalgebra::Vector3<f64>,
    velocity: glam::Vec3A,
    mass: Mass,
    id: uuid::Uuid,
    partner: Option<u32>,
    energy: Option<f64>,
    is_accepted: Option<bool>,
    label: ArrayString<12>,
    species: heapless::String<8>,
    neighbors: ArrayVec<u32, 6>,
    flags: Flags,
    age: Duration,
    cells: Range<u32>,
    #[layout(with = pcg_state)]
    pcg: Pcg64Mcg,
    // SAFETY: `SmallRng` gives no access to its state, which in rand 0.10 is an array of integers.
    #[layout(unsafe(opaque(name = "rand-0.10/SmallRng")))]
    small: SmallRng,
    #[layout(with = chacha_state)]
    chacha: ChaCha8Rng,
}

mod pcg_state {
    use rand_pcg::Pcg64Mcg;

    pub type Repr = u128;

    pub fn to_repr(rng: &Pcg64Mcg) -> u128 {
        rng.state()
    }

    pub fn from_repr(state: u128) -> Result<Pcg64Mcg, &'static str> {
        let rng = Pcg64Mcg::new(state);
        if rng.state() == state { Ok(rng) } else { Err("the generator has no such state") }
    }
}

mod chacha_state {
    use std::convert::Infallible;

    use rand::SeedableRng;
    use rand_chacha::ChaCha8Rng;

    #[derive(layout_runtime::Datatype)]
    pub struct Repr {
        seed: [u8; 32],
        stream: u64,
        word_position: u128,
    }

    pub fn to_repr(rng: &ChaCha8Rng) -> Repr {
        Repr { seed: rng.get_seed(), stream: rng.get_stream(), word_position: rng.get_word_pos() }
    }

    pub fn from_repr(repr: Repr) -> Result<ChaCha8Rng, Infallible> {
        let mut rng = ChaCha8Rng::from_seed(repr.seed);
        rng.set_stream(repr.stream);
        rng.set_word_pos(repr.word_position);
        Ok(rng)
    }
}

impl Particle {
    fn new(index: u16) -> Self {
        let (is_even, seed) = (index.is_multiple_of(2), u64::from(index));
        let mut particle = Self {
            position: nalgebra::Vector3::repeat(index.into()),
            velocity: glam::Vec3A::splat(index.into()),
            mass: Mass::new::<kilogram>(index.into()),
            id: uuid::Uuid::from_u128(index.into()),
            partner: is_even.then_some(index.into()),
            energy: (!is_even).then_some(index.into()),
            is_accepted: index.is_multiple_of(3).then_some(is_even),
            label: format!("μ{index}").parse().unwrap(),
            species: "muon".parse().unwrap(),
            neighbors: (0..u32::from(index % 7)).collect(),
            flags: Flags::from_bits_truncate(index as u8),
            age: Duration::from_millis(seed),
            cells: 0..index.into(),
            pcg: SeedableRng::seed_from_u64(seed),
            small: SeedableRng::seed_from_u64(seed),
            chacha: SeedableRng::seed_from_u64(seed),
        };
        (0..index % 100).for_each(|_| _ = particle.draw_numbers());
        particle
    }

    fn draw_numbers(&mut self) -> [u32; 3] {
        [self.pcg.next_u32(), self.small.next_u32(), self.chacha.next_u32()]
    }
}

fn create_particles() -> Vec<Particle> {
    (0..1500).map(Particle::new).collect()
}

/// Asserts that `restored` equals the original particles, and draws the same random numbers.
fn assert_restored(mut restored: Vec<Particle>) {
    let mut originals = create_particles();
    assert_bits_eq!(restored, originals);
    assert!(restored == originals);
    for (restored, original) in restored.iter_mut().zip(&mut originals) {
        assert_eq!(restored.draw_numbers(), original.draw_numbers());
    }
}

#[test]
fn particles_are_packed() {
    assert_restored(unpack_vec(&pack(&create_particles())).unwrap());
}

#[test]
fn particles_survive_a_checkpoint() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("state.npz");
    let mut checkpoint = Checkpoint::create(&path).unwrap();
    checkpoint.array("particles", &create_particles()).unwrap();
    checkpoint.commit().unwrap();
    assert_restored(Reader::open(&path).unwrap().read_vec("particles").unwrap());
}

/// Runs itself again as two ranks.
#[test]
fn particles_travel_over_mpi() {
    use std::{env, process, thread};
    const RANK_VARIABLE: &str = "IS_MPI_RANK";

    if env::var_os(RANK_VARIABLE).is_some() {
        let universe = mpi::initialize().unwrap();
        let comm = layout_mpi::Comm::new(&universe.world()).unwrap();
        let particles = if comm.rank() == 0 { create_particles() } else { Vec::new() };
        return assert_restored(comm.broadcast_vec(0, &particles).unwrap());
    }
    let mut command = process::Command::new("timeout");
    command.arg("120").arg(env::var_os("MPIEXEC").unwrap_or("mpiexec".into())).args(["-n", "2"]);
    command.arg(env::current_exe().unwrap()).args([thread::current().name().unwrap(), "--exact"]);
    let output = command.env(RANK_VARIABLE, "1").output().unwrap();
    let pass_count = String::from_utf8_lossy(&output.stdout).matches("1 passed").count();
    assert!(output.status.success() && pass_count == 2, "{output:?}");
}
