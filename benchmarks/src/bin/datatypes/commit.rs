//! Building a type, committing it and freeing it.

use std::hint::black_box;

use layout_benchmarks::datatypes::ints;
use layout_benchmarks::mpi::{Committed, Mpi, MpiType, Order};
use layout_benchmarks::{Bench, OURS};
use layout_runtime::layout::Primitive::{self, F64, I32, U8};
use layout_runtime::{ArrayOrder, Plan, Type, TypeError};

use crate::shapes::chosen;

/// Each type lies within this many bytes.
const MEMORY: usize = 1 << 20;

pub fn all(bench: &mut Bench, libraries: &[Mpi]) {
    let mut contest = Contest { bench, libraries };
    contest.run(
        "vector",
        [F64],
        |[of]| Type::vector(1024, 1, 2, of),
        |mpi, [of]| mpi.vector(1024, 1, 2, of),
    );
    contest.run(
        "subarray",
        [F64],
        |[of]| Type::subarray(&[34; 3], &[32, 32, 1], &[1; 3], ArrayOrder::C, of),
        |mpi, [of]| mpi.subarray(&[34; 3], &[32, 32, 1], &[1; 3], Order::C, of),
    );
    contest.run(
        "struct",
        [I32, F64, U8],
        |of| Type::structure(&[1, 3, 1], &[0, 8, 40], of),
        |mpi, of| mpi.structure(&[1, 3, 1], &[0, 8, 40], of),
    );
    let places: Vec<isize> = chosen(80_000).into_iter().map(|index| index as isize).collect();
    let native_places = ints(&places);
    contest.run(
        "indexed",
        [F64],
        |[of]| Type::indexed_block(1, &places, of),
        |mpi, [of]| mpi.indexed_block(1, &native_places, of),
    );
}

struct Contest<'a> {
    bench: &'a mut Bench,
    libraries: &'a [Mpi],
}

impl<'a> Contest<'a> {
    /// The primitives are made beforehand, as MPI's are.
    fn run<const N: usize>(
        &mut self,
        shape: &str,
        primitives: [Primitive; N],
        ours: impl Fn(&[Type; N]) -> Result<Type, TypeError>,
        theirs: impl Fn(&'a Mpi, &[MpiType<'a>; N]) -> MpiType<'a>,
    ) {
        let name = format!("commit/{shape}");
        if !self.bench.wants(&name, 0) {
            return;
        }
        let of = primitives.map(Type::from);
        let commit = || ours(black_box(&of)).and_then(|ty| ty.commit()).expect("a valid type");
        let memory: Vec<u8> = (0..MEMORY).map(|index| (index % 251) as u8).collect();
        let pack = |plan: Plan| plan.pack(&memory, 0, 1).expect("a type within the memory");
        let expected = pack(commit());
        let packs_alike = |_: &mut (), native: Committed<'_>| {
            let mut packed = vec![0; expected.len()];
            // SAFETY: our plan packed the same type from this memory, into as many bytes.
            unsafe { native.pack(memory.as_ptr(), 1, &mut packed) };
            packed == expected
        };

        let mut case = self.bench.case(&name, 0, (), |()| ());
        case.add(OURS, |()| commit(), |(), plan| pack(plan) == expected);
        for mpi in self.libraries {
            let (of, theirs) = (primitives.map(|primitive| mpi.primitive(primitive)), &theirs);
            case.add(mpi.name(), move |()| theirs(mpi, &of).commit(), packs_alike);
        }
        case.run();
    }
}
