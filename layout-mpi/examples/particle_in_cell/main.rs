//! A particle-in-cell code that may be killed at any moment, and resumes on any number of ranks.
//!
//! `mpirun -n N particle_in_cell DIRECTORY STEP_COUNT`; `docs/tutorial.md` explains it.

mod mesh;
mod particle;

use std::env;

use layout_mpi::npy::share;
use layout_mpi::{Checkpoint, CheckpointStore, Comm, Error, Reader, Result};
use layout_runtime::{Datatype, FixedString};
use mpi::Threading;
use serde::{Deserialize, Serialize};

use mesh::Mesh;
use particle::Particle;

const STEPS_PER_CHECKPOINT: u64 = 4;

/// The fixed-point unit of squared speeds.
const SPEED_SCALE: f64 = (1_u64 << 32) as f64;

#[derive(Serialize, Deserialize)]
struct Parameters {
    shape: [usize; 2],
    particle_count: usize,
    time_step: f64,
    collision_probability: f64,
}

const DEFAULT_PARAMETERS: Parameters = Parameters {
    shape: [16, 24],
    particle_count: 600,
    time_step: 0.5,
    collision_probability: 0.05,
};

/// Integers, whose sums do not depend on how the particles are divided among the ranks.
#[derive(Datatype, Default)]
struct Totals {
    particle_count: u64,
    squared_speed: u64,
}

impl Totals {
    fn add(&self, other: &Self) -> Self {
        Self {
            particle_count: self.particle_count + other.particle_count,
            squared_speed: self.squared_speed + other.squared_speed,
        }
    }

    fn get_thermal_speed(&self) -> f64 {
        (self.squared_speed as f64 / SPEED_SCALE / self.particle_count as f64).sqrt()
    }
}

struct Simulation<'c> {
    comm: &'c Comm,
    parameters: Parameters,
    mesh: Mesh,
    /// Those in this rank's cells, in any order.
    particles: Vec<Particle>,
}

impl<'c> Simulation<'c> {
    fn start(comm: &'c Comm, parameters: Parameters) -> Result<Self> {
        let ids = share(parameters.particle_count, comm.size(), comm.rank());
        let particles = ids.map(|id| Particle::new(id as u32, parameters.shape)).collect();
        Self::distribute(comm, parameters, particles)
    }

    fn resume(comm: &'c Comm, reader: &Reader<'_>) -> Result<Self> {
        let particles = reader.read_partition_vec("particles")?;
        let mut simulation = Self::distribute(comm, reader.json("parameters")?, particles)?;
        simulation.mesh.load(comm, reader)?;
        Ok(simulation)
    }

    fn distribute(
        comm: &'c Comm,
        parameters: Parameters,
        particles: Vec<Particle>,
    ) -> Result<Self> {
        let column_count = parameters.shape[1];
        if comm.size() > column_count {
            return Err(Error::Usage(format!(
                "there are more ranks than the {column_count} columns"
            )));
        }
        let mesh = Mesh::new(comm, parameters.shape)?;
        let mut simulation = Self { comm, parameters, mesh, particles };
        simulation.migrate().map(|()| simulation)
    }

    fn save(&self, checkpoint: &mut Checkpoint<'_>) -> Result<()> {
        checkpoint.json("parameters", &self.parameters)?;
        checkpoint.value("model", &"electrostatic".parse::<FixedString<16>>().expect("it fits"))?;
        checkpoint.array("particles", &self.particles)?;
        self.mesh.save(checkpoint)
    }

    fn advance(&mut self, step: u64) -> Result<()> {
        let Parameters { shape, time_step, collision_probability, .. } = self.parameters;
        let deposits = self.particles.iter().map(|it| (it.get_cell(shape), it.get_charge()));
        self.mesh.solve(self.comm, deposits, step)?;
        let thermal_speed = self.sum_totals()?.get_thermal_speed();
        for particle in &mut self.particles {
            particle.collide(collision_probability, thermal_speed, step);
            particle.push(self.mesh.get_field(particle.get_cell(shape)), time_step, shape);
        }
        self.migrate()
    }

    fn sum_totals(&self) -> Result<Totals> {
        let own = self.particles.iter().fold(Totals::default(), |totals, particle| {
            let squared_speed = (particle.velocity.norm_squared() * SPEED_SCALE) as u64;
            totals.add(&Totals { particle_count: 1, squared_speed })
        });
        self.comm.all_reduce(&own, Totals::add)
    }

    /// Sends each particle to the rank that has its cell.
    fn migrate(&mut self) -> Result<()> {
        let (shape, size) = (self.parameters.shape, self.comm.size());
        let get_column = |particle: &Particle| particle.get_cell(shape)[1];
        self.particles.sort_unstable_by_key(get_column);
        let count_before = |column| self.particles.partition_point(|it| get_column(it) < column);
        let strips = (0..size).map(|rank| share(shape[1], size, rank));
        let counts: Vec<_> =
            strips.map(|it| count_before(it.end) - count_before(it.start)).collect();
        (self.particles, _) = self.comm.all_to_all_vec(&self.particles, &counts)?;
        Ok(())
    }
}

fn main() -> Result<()> {
    let (universe, _) =
        mpi::initialize_with_threading(Threading::Funneled).expect("MPI starts once");
    let comm = Comm::new(&universe.world())?;
    let (directory, step_count) = (env::args_os().nth(1), env::args().nth(2));
    let arguments = directory.zip(step_count.and_then(|text| text.parse::<u64>().ok()));
    let (directory, step_count) =
        comm.agree(arguments.ok_or("usage: particle_in_cell DIRECTORY STEP_COUNT"))?;
    let report = |message: String| _ = (comm.rank() == 0).then(|| println!("{message}"));

    let store = CheckpointStore::open(&comm, directory)?.keep_last(2);
    let (saved_step, mut simulation) = match store.open_latest()? {
        Some(latest) => {
            latest.skipped.iter().for_each(|(_, error)| report(format!("skipped {error}")));
            report(format!("resuming after step {}", latest.step));
            (latest.step, Simulation::resume(&comm, &latest.reader)?)
        }
        None => (0, Simulation::start(&comm, DEFAULT_PARAMETERS)?),
    };
    for step in saved_step + 1..=step_count {
        simulation.advance(step)?;
        store.poll()?;
        if step.is_multiple_of(STEPS_PER_CHECKPOINT) || step == step_count {
            store.save_async(step, |checkpoint| simulation.save(checkpoint))?;
        }
    }
    store.close()?;
    report(format!("thermal speed {}", simulation.sum_totals()?.get_thermal_speed()));
    Ok(())
}
