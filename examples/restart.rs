//! Stops a particle simulation, restarts it from a checkpoint with a changed struct, and ends bit
//! for bit where an unbroken run does.
//!
//!     cargo run --example restart [CHECKPOINT.npz]

use std::error::Error;
use std::path::{Path, PathBuf};

use layout_runtime::file::{Checkpoint, Reader};
use layout_runtime::{Datatype, bits_eq};
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

const PARTICLES: u16 = 1000;
const STOP_AT: u32 = 120;
const STEPS: u32 = 300;

/// The program that was stopped.
mod before {
    use super::*;

    #[derive(Datatype, Clone, Copy, PartialEq)]
    #[repr(u8)]
    pub enum Species {
        Electron,
        Ion,
    }

    #[derive(Datatype)]
    #[repr(C)]
    pub struct Particle {
        species: Species,
        x: f64,
        v: f64,
        bounces: u16,
        #[layout(unsafe(opaque(name = "xoshiro256++/1")))]
        rng: Xoshiro256PlusPlus,
    }

    impl Particle {
        pub fn new(id: u16) -> Self {
            let species = if id.is_multiple_of(2) { Species::Electron } else { Species::Ion };
            let rng = Xoshiro256PlusPlus::seed_from_u64(id.into());
            Self { species, x: 0.0, v: 0.0, bounces: 0, rng }
        }

        pub fn step(&mut self) {
            let mass = if self.species == Species::Ion { 4.0 } else { 1.0 };
            self.bounces += u16::from(push(&mut self.x, &mut self.v, mass, &mut self.rng));
        }
    }
}

/// The program that carries on. Fields have moved, one is renamed, one wider and one new, and the
/// variants have other numbers.
mod after {
    use super::*;

    #[derive(Datatype, Clone, Copy, PartialEq)]
    #[repr(u8)]
    pub enum Species {
        Neutral,
        Ion,
        Electron,
    }

    #[derive(Datatype)]
    #[repr(C)]
    pub struct Particle {
        #[layout(unsafe(opaque(name = "xoshiro256++/1")))]
        rng: Xoshiro256PlusPlus,
        #[layout(alias = "v")]
        velocity: f64,
        x: f64,
        bounces: u64,
        #[layout(default = 1.0)]
        weight: f32,
        species: Species,
    }

    impl Particle {
        pub fn new(id: u16) -> Self {
            let species = if id.is_multiple_of(2) { Species::Electron } else { Species::Ion };
            let rng = Xoshiro256PlusPlus::seed_from_u64(id.into());
            Self { rng, velocity: 0.0, x: 0.0, bounces: 0, weight: 1.0, species }
        }

        pub fn step(&mut self) {
            let mass = if self.species == Species::Electron { 1.0 } else { 4.0 };
            let mass = mass * f64::from(self.weight);
            self.bounces += u64::from(push(&mut self.x, &mut self.velocity, mass, &mut self.rng));
        }
    }
}

/// One random kick in a box with walls at -1 and 1. Returns whether the particle hit one.
fn push(x: &mut f64, velocity: &mut f64, mass: f64, rng: &mut Xoshiro256PlusPlus) -> bool {
    let kick = f64::from(rng.next_u32()) / f64::from(u32::MAX) - 0.5;
    *velocity = 0.95 * *velocity + kick / mass;
    *x += 0.1 * *velocity;
    let hit_wall = x.abs() > 1.0;
    if hit_wall {
        (*x, *velocity) = (2.0 * x.signum() - *x, -*velocity);
    }
    hit_wall
}

fn run_until_stopped(path: &Path) -> layout_runtime::file::Result<()> {
    let mut particles: Vec<_> = (0..PARTICLES).map(before::Particle::new).collect();
    for _ in 0..STOP_AT {
        particles.iter_mut().for_each(before::Particle::step);
    }
    let mut checkpoint = Checkpoint::create(path)?;
    checkpoint.array("particles", &particles)?;
    checkpoint.value("step", &STOP_AT)?;
    checkpoint.attribute("program", "restart example");
    checkpoint.commit()
}

fn run_to_end(mut particles: Vec<after::Particle>, first_step: u32) -> Vec<after::Particle> {
    for _ in first_step..STEPS {
        particles.iter_mut().for_each(after::Particle::step);
    }
    particles
}

fn main() -> Result<(), Box<dyn Error>> {
    let scratch = tempfile::tempdir()?;
    let path = std::env::args_os().nth(1).map_or(scratch.path().join("state.npz"), PathBuf::from);
    run_until_stopped(&path)?;

    let file = Reader::open(&path)?;
    let (particles, step) = (file.array("particles")?, file.value("step")?);
    println!("Restarting at step {step}. The struct has changed:\n");
    println!(
        "{}\n",
        layout_runtime::convert::differences(particles.layout(), after::Particle::LAYOUT)
    );
    let restarted = run_to_end(particles.read()?.into_vec(), step);

    let unbroken = run_to_end((0..PARTICLES).map(after::Particle::new).collect(), 0);
    assert!(bits_eq(&restarted, &unbroken), "the restarted run has diverged");
    println!("After {STEPS} steps, all {PARTICLES} particles match an unbroken run bit for bit.");
    Ok(())
}
