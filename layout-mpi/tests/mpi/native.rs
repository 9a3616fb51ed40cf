//! Native datatypes, in the `mpi` crate's own calls.

use std::fmt::Debug;

use layout_mpi::{Comm, Native, NativeType, Region};
use layout_runtime::{Datatype, Type};
use mpi::datatype::{DatatypeRef, View};
use mpi::ffi;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{AsDatatype, AsRaw, Communicator, Destination, Source};

use crate::generate::Generator;
use crate::support::*;

/// Size, lb, extent, true lb and true extent.
pub(crate) fn measures(datatype: DatatypeRef<'_>) -> [isize; 5] {
    let mut all = [0; 5];
    let [size, lb, extent, true_lb, true_extent] = &mut all;
    // SAFETY: the datatype is alive.
    unsafe {
        ffi::MPI_Type_size_x(datatype.as_raw(), size);
        ffi::MPI_Type_get_extent_x(datatype.as_raw(), lb, extent);
        ffi::MPI_Type_get_true_extent_x(datatype.as_raw(), true_lb, true_extent);
    }
    all.map(|each| each as isize)
}

fn check_three_of_five<T: Datatype + Copy + PartialEq + Debug>(
    comm: &Comm,
    extent: isize,
    make: impl Fn(u8) -> T,
) {
    assert_eq!(measures(Native::<T>::slice(&[]).as_datatype())[2], extent);
    let (world, sent) = (SimpleCommunicator::world(), [1, 2, 3].map(&make));
    if comm.rank() == 0 {
        world.process_at_rank(1).send(Native::slice(&sent));
        return comm.send(1, 0, &sent).unwrap();
    }
    let (mut native, mut checked) = ([make(9); 5], [make(9); 5]);
    world.process_at_rank(0).receive_into(Native::slice_mut(&mut native));
    comm.receive(0, 0, &mut checked).unwrap();
    assert_eq!([native, checked], [[1, 2, 3, 9, 9].map(make); 2]);
}

#[test]
fn packed_and_over_aligned_records_keep_their_extent() {
    #[derive(Datatype, Clone, Copy, Debug, PartialEq)]
    #[repr(C, packed)]
    struct Packed(u8, f64);

    #[derive(Datatype, Clone, Copy, Debug, PartialEq)]
    #[repr(align(32))]
    struct Aligned([f64; 3]);

    with_and_without_shared_memory(2, |comm| {
        check_three_of_five(comm, 9, |n| Packed(n, n.into()));
        check_three_of_five(comm, 32, |n| Aligned([0.25, 0.5, 1.0].map(|x| x * f64::from(n))));
    });
}

/// Memory that holds `ty`, and its origin.
fn memory_for(ty: &Type, generator: &mut Generator) -> (Vec<u8>, usize) {
    let origin = ty.true_lb().min(0).unsigned_abs();
    let len = origin + ty.true_ub().max(0) as usize + 1;
    ((0..len).map(|_| generator.next_in(0..=255) as u8).collect(), origin)
}

/// Types that one library or the other gets wrong when they are built call by call.
fn disputed() -> Vec<Type> {
    use layout_runtime::layout::Primitive::{C32, I8, I16, I32, LongDouble};
    let backwards = Type::resized(0, -8, &Type::value_index(I32, I8)).unwrap();
    let nothing = Type::contiguous(0, &I32.into()).unwrap();
    let types = [
        Type::vector(2, 1, -1, &I8.into()),
        Type::vector(7, 1, -1, &I8.into()),
        Type::hvector(3, 1, -1, &I16.into()),
        Type::resized(0, -1, &I8.into()),
        Type::hvector(2, 1, 12, &C32.into()),
        Type::vector(2, 1, 2, &LongDouble.into()),
        Type::contiguous(2, &backwards),
        Type::hindexed_block(1, &[0, 17, 43, 97], &I32.into()),
        Type::structure(&[1, 1], &[0, 8], &[I32.into(), nothing]),
        Ok(backwards),
    ];
    types.map(Result::unwrap).into()
}

fn disputed_and_random(count: u64) -> impl Iterator<Item = Type> {
    disputed()
        .into_iter()
        .chain((0..count).map(|seed| Generator::new(seed).ty(1 + seed as usize % 3)))
}

#[test]
fn random_types_have_our_bounds_and_pack_our_bytes() {
    run_on_ranks(1, |_, _| {
        let (world, mut generator) = (SimpleCommunicator::world(), Generator::new(0));
        for ty in disputed_and_random(2000) {
            let native = NativeType::new(&ty).unwrap();
            // SAFETY: nothing is received through it.
            let handle = unsafe { native.handle() };
            let ours = [ty.size() as isize, ty.lb(), ty.extent(), ty.true_lb(), ty.true_extent()];
            // The standard gives an empty type no true bounds.
            let defined = if ty.size() == 0 { 3 } else { 5 };
            assert_eq!(measures(handle)[..defined], ours[..defined], "{ty}");
            for count in [1, 3] {
                let (memory, origin) =
                    memory_for(&Type::contiguous(count, &ty).unwrap(), &mut generator);
                let expected = ty.commit().unwrap().pack(&memory, origin, count).unwrap();
                // SAFETY: our own packing has just found the items inside the memory.
                let items = unsafe {
                    View::with_count_and_datatype(&memory[origin..], count as i32, &handle)
                };
                let mut packed = vec![0; expected.len() + 1];
                let len = world.pack_into(&items, &mut packed[..], 0) as usize;
                assert!(packed[..len] == expected, "{count} of {ty}");
            }
        }
    });
}

#[test]
fn random_types_travel_as_we_would_copy_them() {
    with_and_without_shared_memory(2, |comm| {
        let (world, mut generator) = (SimpleCommunicator::world(), Generator::new(1));
        let mut writable = 0;
        for ty in disputed_and_random(600) {
            let ty = Type::contiguous(generator.pick(&[1, 1, 2, 12]), &ty).unwrap();
            let ((sent, origin), (old, _)) =
                (memory_for(&ty, &mut generator), memory_for(&ty, &mut generator));
            let (plan, region) = (ty.commit().unwrap(), Region::new(&ty, origin).unwrap());
            let (packed, mut expected) = (plan.pack(&sent, origin, 1).unwrap(), old.clone());
            if plan.unpack_into(&packed, &mut expected, origin, 1).is_err() {
                assert!(region.view_mut(&mut expected).is_err(), "{ty}");
                continue;
            }
            writable += 1;
            if comm.rank() == 0 {
                world.process_at_rank(1).send(&region.view(&sent).unwrap());
                comm.send(1, 0, &region.of(&sent).unwrap()).unwrap();
                continue;
            }
            let (mut native, mut checked) = (old.clone(), old);
            world.process_at_rank(0).receive_into(&mut region.view_mut(&mut native).unwrap());
            comm.receive(0, 0, &mut region.of_mut(&mut checked).unwrap()).unwrap();
            assert!(native == expected && checked == expected, "{ty}");
        }
        assert!(writable > 300);
    });
}

#[test]
fn counts_past_an_int_are_split() {
    run_on_ranks(1, |_, _| {
        let (count, byte) = ((5 << 30) + 3, Type::of::<u8>());
        for ty in [Type::contiguous(count, &byte), Type::vector(count, 1, 2, &byte)] {
            let (ty, size) = (ty.unwrap(), count as isize);
            let native = NativeType::new(&ty).unwrap();
            // SAFETY: nothing is received through it.
            let handle = unsafe { native.handle() };
            assert_eq!(measures(handle), [size, 0, ty.extent(), 0, ty.extent()]);
        }
    });
}
