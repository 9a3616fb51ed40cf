//! A particle, the structs that it becomes, and the loops that a user would write.

use layout_runtime::Datatype;

/// 56 bytes, 40 of them data.
#[derive(Datatype, Clone, Copy)]
#[repr(C)]
#[layout(size = 56)]
pub struct Particle {
    pub alive: bool,
    pub position: [f64; 3],
    pub species: Species,
    pub id: u64,
    pub mass: f32,
    pub cell: u16,
}

#[derive(Datatype, Clone, Copy)]
#[repr(u8)]
pub enum Species {
    Electron,
    Proton,
    Alpha,
}

/// A period that the branch predictor cannot learn in full.
pub fn pattern() -> Vec<Particle> {
    let particle = |id: u64| {
        let noise = (id * 0x9E37_79B9).wrapping_mul(id * 0x85EB_CA6B + 1) >> 24;
        Particle {
            alive: noise & 8 != 0,
            position: [0.5, 1.5, 2.5].map(|scale| scale * id as f64),
            species: [Species::Electron, Species::Proton, Species::Alpha][noise as usize % 3],
            id,
            mass: id as f32,
            cell: (id % 251) as u16,
        }
    };
    (0..1 << 16).map(particle).collect()
}

/// A later version of [`Particle`].
pub trait Successor: Datatype + Copy {
    const CASE: &str;

    /// `None` if a value does not fit.
    fn by_hand(old: &Particle) -> Option<Self>;
}

/// The same fields, in the order that leaves no padding.
#[derive(Datatype, Clone, Copy)]
#[repr(C)]
pub struct Reordered {
    id: u64,
    position: [f64; 3],
    mass: f32,
    cell: u16,
    species: Species,
    alive: bool,
}

impl Successor for Reordered {
    const CASE: &str = "reorder";

    fn by_hand(&Particle { alive, position, species, id, mass, cell }: &Particle) -> Option<Self> {
        Some(Self { id, position, mass, cell, species, alive })
    }
}

/// Reordered, with two fields widened and one added.
#[derive(Datatype, Clone, Copy)]
#[repr(C)]
pub struct Widened {
    id: u64,
    position: [f64; 3],
    mass: f64,
    #[layout(default = 1.0)]
    weight: f64,
    cell: u32,
    species: Species,
    alive: bool,
}

impl Successor for Widened {
    const CASE: &str = "widen";

    fn by_hand(&Particle { alive, position, species, id, mass, cell }: &Particle) -> Option<Self> {
        Some(Self {
            id,
            position,
            mass: mass.into(),
            weight: 1.0,
            cell: cell.into(),
            species,
            alive,
        })
    }
}

/// Five numbers in each record have to be checked.
#[derive(Datatype, Clone, Copy)]
#[repr(C)]
pub struct Narrowed {
    id: u32,
    position: [f32; 3],
    mass: f32,
    cell: u8,
    species: Species,
    alive: bool,
}

impl Successor for Narrowed {
    const CASE: &str = "narrow";

    fn by_hand(old: &Particle) -> Option<Self> {
        let exactly = |wide: f64| Some(wide as f32).filter(|&narrow| f64::from(narrow) == wide);
        let [x, y, z] = old.position;
        Some(Self {
            id: old.id.try_into().ok()?,
            position: [exactly(x)?, exactly(y)?, exactly(z)?],
            mass: old.mass,
            cell: old.cell.try_into().ok()?,
            species: old.species,
            alive: old.alive,
        })
    }
}

/// Reordered, and the variants of the enum have other tags.
#[derive(Datatype, Clone, Copy)]
#[repr(C)]
pub struct Retagged {
    id: u64,
    position: [f64; 3],
    mass: f32,
    cell: u16,
    species: SortedSpecies,
    alive: bool,
}

#[derive(Datatype, Clone, Copy)]
#[repr(u8)]
enum SortedSpecies {
    Alpha,
    Electron,
    Proton,
}

impl Successor for Retagged {
    const CASE: &str = "retag";

    fn by_hand(&Particle { alive, position, species, id, mass, cell }: &Particle) -> Option<Self> {
        let species = match species {
            Species::Electron => SortedSpecies::Electron,
            Species::Proton => SortedSpecies::Proton,
            Species::Alpha => SortedSpecies::Alpha,
        };
        Some(Self { id, position, mass, cell, species, alive })
    }
}

/// The columns of [`Particle`].
pub struct ByHand {
    alive: Vec<bool>,
    position: Vec<[f64; 3]>,
    species: Vec<Species>,
    id: Vec<u64>,
    mass: Vec<f32>,
    cell: Vec<u16>,
}

impl ByHand {
    /// One pass over the records.
    pub fn split(particles: &[Particle]) -> Self {
        let fields = |p: &Particle| (p.alive, p.position, p.species, p.id, p.mass, p.cell);
        let (alive, position, species, id, mass, cell) = particles.iter().map(fields).collect();
        Self { alive, position, species, id, mass, cell }
    }

    pub fn join(&self) -> Vec<Particle> {
        let particle = |index: usize| Particle {
            alive: self.alive[index],
            position: self.position[index],
            species: self.species[index],
            id: self.id[index],
            mass: self.mass[index],
            cell: self.cell[index],
        };
        (0..self.id.len()).map(particle).collect()
    }
}
