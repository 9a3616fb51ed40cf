//! One rank's strip of columns of a periodic grid, with a halo column on each side.

use std::ops::Range;

use layout_mpi::npy::share;
use layout_mpi::{Checkpoint, Comm, Reader, Region, Result};
use layout_runtime::{ArrayOrder, Datatype, Type};
use nalgebra::Vector2;

#[derive(Datatype, Clone, Copy, Default)]
struct Cell {
    /// An integer, so that the sum does not depend on the order of the particles.
    charge: i64,
    potential: f64,
    last_deposit_step: Option<u64>,
}

/// The column that goes to one neighbour, and the halo that comes from the opposite one.
struct Shift {
    to: usize,
    edge: Region<Cell>,
    from: usize,
    halo: Region<Cell>,
}

pub(crate) struct Mesh {
    shape: [usize; 2],
    block: [Range<usize>; 2],
    /// Row-major, halos included.
    cells: Vec<Cell>,
    interior: Region<Cell>,
    shifts: [Shift; 2],
}

impl Mesh {
    pub(crate) fn new(comm: &Comm, shape: [usize; 2]) -> Result<Self> {
        let (rank, size) = (comm.rank(), comm.size());
        let columns = share(shape[1], size, rank);
        let (height, width) = (shape[0], columns.len());
        let select_columns = |start, len| {
            let (sizes, cell) = ([height, width + 2], Type::of::<Cell>());
            Region::new(
                &Type::subarray(&sizes, &[height, len], &[0, start], ArrayOrder::C, &cell)?,
                0,
            )
        };
        let make_shift = |to, edge, from, halo| -> Result<Shift> {
            Ok(Shift { to, edge: select_columns(edge, 1)?, from, halo: select_columns(halo, 1)? })
        };
        let (left, right) = ((rank + size - 1) % size, (rank + 1) % size);
        Ok(Self {
            shape,
            block: [0..height, columns],
            cells: vec![Cell::default(); height * (width + 2)],
            interior: select_columns(1, width)?,
            shifts: [make_shift(right, width, left, 0)?, make_shift(left, 1, right, width + 1)?],
        })
    }

    pub(crate) fn save(&self, checkpoint: &mut Checkpoint<'_>) -> Result<()> {
        checkpoint.grid("cells", &self.shape, &self.block, &self.interior.of(&self.cells)?)
    }

    pub(crate) fn load(&mut self, comm: &Comm, reader: &Reader<'_>) -> Result<()> {
        reader.read_block_into(
            "cells",
            &self.block,
            &mut self.interior.of_mut(&mut self.cells)?,
        )?;
        self.exchange_halos(comm)
    }

    /// Replaces the charges by `deposits`, and moves the potential one Jacobi sweep towards them.
    pub(crate) fn solve(
        &mut self,
        comm: &Comm,
        deposits: impl Iterator<Item = ([usize; 2], i64)>,
        step: u64,
    ) -> Result<()> {
        let mut next: Vec<Cell> =
            self.cells.iter().map(|&cell| Cell { charge: 0, ..cell }).collect();
        for (position, charge) in deposits {
            let cell = &mut next[self.get_index(position)];
            cell.charge += charge;
            cell.last_deposit_step = Some(step);
        }
        for row in self.block[0].clone() {
            for column in self.block[1].clone() {
                let neighbours: f64 = self.get_neighbours([row, column]).iter().sum();
                let cell = &mut next[self.get_index([row, column])];
                cell.potential = (neighbours + 0.1 * cell.charge as f64) / 4.0;
            }
        }
        self.cells = next;
        self.exchange_halos(comm)
    }

    pub(crate) fn get_field(&self, position: [usize; 2]) -> Vector2<f64> {
        let [above, below, left, right] = self.get_neighbours(position);
        Vector2::new(above - below, left - right) / 2.0
    }

    fn exchange_halos(&mut self, comm: &Comm) -> Result<()> {
        for (tag, Shift { to, edge, from, halo }) in (0..).zip(&self.shifts) {
            let sending = comm.start_send(*to, tag, &edge.of(&self.cells)?)?;
            comm.receive(*from, tag, &mut halo.of_mut(&mut self.cells)?)?;
            sending.wait();
        }
        Ok(())
    }

    /// The potentials above, below, left and right of a cell of this rank.
    fn get_neighbours(&self, [row, column]: [usize; 2]) -> [f64; 4] {
        let height = self.shape[0];
        let [above, own, below] =
            [height - 1, 0, 1].map(|offset| self.get_index([(row + offset) % height, column]));
        [above, below, own - 1, own + 1].map(|index| self.cells[index].potential)
    }

    fn get_index(&self, [row, column]: [usize; 2]) -> usize {
        let columns = &self.block[1];
        row * (columns.len() + 2) + column - columns.start + 1
    }
}
