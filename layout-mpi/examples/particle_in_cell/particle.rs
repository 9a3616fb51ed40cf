//! The particles, each with its own random generator.

use std::convert::Infallible;

use layout_runtime::{AsDatatype, Datatype};
use nalgebra::Vector2;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
pub(crate) enum Species {
    Electron,
    Ion,
}

#[derive(AsDatatype, Clone, Debug, PartialEq)]
pub(crate) struct Particle {
    pub id: u32,
    pub species: Species,
    /// In cells: row, then column.
    pub position: Vector2<f64>,
    pub velocity: Vector2<f64>,
    #[layout(unit = "u")]
    pub mass: f64,
    pub last_collision_step: Option<u64>,
    #[layout(with = chacha_state)]
    rng: ChaCha8Rng,
}

/// The generator's memory cannot be described, but its state can.
mod chacha_state {
    use super::{ChaCha8Rng, Infallible, SeedableRng};

    /// The seed, and the position in the stream.
    pub(crate) type Repr = ([u8; 32], u64);

    pub(crate) fn to_repr(rng: &ChaCha8Rng) -> Repr {
        (rng.get_seed(), rng.get_word_pos() as u64)
    }

    pub(crate) fn from_repr((seed, position): Repr) -> Result<ChaCha8Rng, Infallible> {
        let mut rng = ChaCha8Rng::from_seed(seed);
        rng.set_word_pos(position.into());
        Ok(rng)
    }
}

impl Particle {
    /// Everything follows from `id`, so it does not matter which rank creates the particle.
    pub(crate) fn new(id: u32, shape: [usize; 2]) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(id.into());
        let position = Vector2::from(shape.map(|len| len as f64 * draw_uniform(&mut rng)));
        let (species, mass) = [(Species::Electron, 1.0), (Species::Ion, 16.0)][id as usize % 2];
        let velocity = draw_velocity(&mut rng) / mass;
        Self { id, species, position, velocity, mass, last_collision_step: None, rng }
    }

    pub(crate) fn get_charge(&self) -> i64 {
        match self.species {
            Species::Electron => -1,
            Species::Ion => 1,
        }
    }

    /// The row and the column of the cell that holds the particle.
    pub(crate) fn get_cell(&self, shape: [usize; 2]) -> [usize; 2] {
        [0, 1].map(|axis| self.position[axis] as usize % shape[axis])
    }

    /// Moves the particle through the periodic domain.
    pub(crate) fn push(&mut self, field: Vector2<f64>, time_step: f64, shape: [usize; 2]) {
        self.velocity += field * (self.get_charge() as f64 / self.mass * time_step);
        let moved = self.position + self.velocity * time_step;
        self.position =
            Vector2::from([0, 1].map(|axis| moved[axis].rem_euclid(shape[axis] as f64)));
    }

    /// With the given `probability`, replaces the velocity by a random one.
    pub(crate) fn collide(&mut self, probability: f64, thermal_speed: f64, step: u64) {
        if draw_uniform(&mut self.rng) < probability {
            self.velocity = draw_velocity(&mut self.rng) * thermal_speed;
            self.last_collision_step = Some(step);
        }
    }
}

/// A number in `0.0..1.0`.
fn draw_uniform(rng: &mut ChaCha8Rng) -> f64 {
    f64::from(rng.next_u32()) / 2_f64.powi(32)
}

fn draw_velocity(rng: &mut ChaCha8Rng) -> Vector2<f64> {
    Vector2::from_fn(|_, _| 2.0 * draw_uniform(rng) - 1.0)
}
