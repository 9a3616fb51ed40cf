//! The same constructor calls, made to an MPI library.

use std::ffi::c_int;

use layout_runtime::{ArrayOrder, Constructor, Type};

use crate::mpi::{Mpi, MpiType, Order};

pub fn ints<T: Copy + TryInto<c_int>>(values: &[T]) -> Vec<c_int> {
    values.iter().map(|&value| value.try_into().ok().expect("fits MPI's int")).collect()
}

pub fn native<'m>(mpi: &'m Mpi, ty: &Type) -> MpiType<'m> {
    let old: Vec<MpiType> = ty.constructor().children().iter().map(|of| native(mpi, of)).collect();
    match ty.constructor() {
        Constructor::Primitive(primitive) => mpi.primitive(*primitive),
        Constructor::Contiguous { count, .. } => mpi.contiguous(*count, &old[0]),
        Constructor::Vector { count, block, stride, .. } => {
            mpi.vector(*count, *block, *stride, &old[0])
        }
        Constructor::Hvector { count, block, stride, .. } => {
            mpi.hvector(*count, *block, *stride, &old[0])
        }
        Constructor::Indexed { blocks, displacements, .. } => {
            mpi.indexed(&ints(blocks), &ints(displacements), &old[0])
        }
        Constructor::IndexedBlock { block, displacements, .. } => {
            mpi.indexed_block(*block, &ints(displacements), &old[0])
        }
        Constructor::Struct { blocks, displacements, .. } => {
            mpi.structure(&ints(blocks), displacements, &old)
        }
        Constructor::Subarray { sizes, subsizes, starts, order: ArrayOrder::C, .. } => {
            mpi.subarray(&ints(sizes), &ints(subsizes), &ints(starts), Order::C, &old[0])
        }
        Constructor::Resized { lb, extent, .. } => mpi.resized(&old[0], *lb, *extent),
        other => panic!("no shape uses {}", other.name()),
    }
}
