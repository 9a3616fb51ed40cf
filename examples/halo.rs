//! Heat diffusion on a periodic 3-D grid, split along `z` between two blocks that exchange halos.
//!
//! Each block has one layer of ghost cells, and each of its six faces is a subarray. Faces along
//! `x` and `y` wrap around within a block; those along `z` go to the other one. With MPI, the
//! messages would travel between ranks.
//!
//! ```sh
//! cargo run --release --example halo
//! ```

use std::error::Error;

use layout_runtime::{ArrayOrder, Plan, PlanError, Type};

/// The cells that a block owns along `z`, `y` and `x`.
const OWNED: [usize; 3] = [8, 12, 16];
/// The same with the ghost cells.
const STORED: [usize; 3] = [OWNED[0] + 2, OWNED[1] + 2, OWNED[2] + 2];
const STEPS: usize = 400;

/// A layer of owned cells, and the ghost layer that it fills at the far side of the neighbour.
struct Face {
    axis: usize,
    send: Plan<f64>,
    receive: Plan<f64>,
}

/// The layer of cells at `index` along `axis`.
fn layer(axis: usize, index: usize) -> Result<Plan<f64>, Box<dyn Error>> {
    let (mut subsizes, mut starts) = (OWNED, [1; 3]);
    (subsizes[axis], starts[axis]) = (1, index);
    let layer = Type::subarray(&STORED, &subsizes, &starts, ArrayOrder::C, &Type::of::<f64>())?;
    Ok(layer.commit_for()?)
}

fn faces() -> Result<Vec<Face>, Box<dyn Error>> {
    let mut faces = Vec::new();
    for (axis, last) in OWNED.into_iter().enumerate() {
        for (owned, ghost) in [(1, last + 1), (last, 0)] {
            faces.push(Face { axis, send: layer(axis, owned)?, receive: layer(axis, ghost)? });
        }
    }
    Ok(faces)
}

fn exchange(
    faces: &[Face],
    blocks: &mut [Vec<f64>; 2],
    message: &mut [u8],
) -> Result<(), PlanError> {
    for face in faces {
        for sender in 0..2 {
            let receiver = if face.axis == 0 { 1 - sender } else { sender };
            let len = face.send.pack_into(&blocks[sender], 0, 1, message)?;
            face.receive.unpack_into(&message[..len], &mut blocks[receiver], 0, 1)?;
        }
    }
    Ok(())
}

fn index(z: usize, y: usize, x: usize) -> usize {
    (z * STORED[1] + y) * STORED[2] + x
}

fn owned_cells() -> impl Iterator<Item = usize> {
    let row = |z, y| index(z, y, 1)..=index(z, y, OWNED[2]);
    (1..=OWNED[0]).flat_map(move |z| (1..=OWNED[1]).flat_map(move |y| row(z, y)))
}

/// One step of the seven-point stencil.
fn diffuse(block: &[f64]) -> Vec<f64> {
    let (mut next, steps) = (block.to_vec(), [index(1, 0, 0), index(0, 1, 0), index(0, 0, 1)]);
    for cell in owned_cells() {
        let around: f64 = steps.iter().map(|step| block[cell - step] + block[cell + step]).sum();
        next[cell] += (around - 6.0 * block[cell]) / 8.0;
    }
    next
}

fn main() -> Result<(), Box<dyn Error>> {
    let faces = faces()?;
    println!("{}\n", faces[0].send.ty());
    let mut message = vec![0; faces.iter().map(|face| face.send.ty().size()).fold(0, usize::max)];

    // All the heat starts in a corner, next to three faces.
    let mut blocks = [(); 2].map(|()| vec![0.0; STORED.iter().product()]);
    blocks[0][index(1, 1, 1)] = 1.0;
    for step in 1..=STEPS {
        exchange(&faces, &mut blocks, &mut message)?;
        blocks = blocks.map(|block| diffuse(&block));
        let [near, far] =
            [0, 1].map(|block| owned_cells().map(|cell| blocks[block][cell]).sum::<f64>());
        assert!((near + far - 1.0).abs() < 1e-9, "a wrong halo loses heat");
        if step % 100 == 0 {
            println!("step {step}: the blocks hold {near:.4} and {far:.4} of the heat");
        }
    }
    Ok(())
}
