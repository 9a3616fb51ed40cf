//! Messages and reductions on two ranks, beside the same MPI's own calls and the `mpi` crate's derive.

use std::hint::black_box;

use layout_benchmarks::ranks::{Contender, Ranks};
use layout_benchmarks::{Goal, Measurement, OURS};
use layout_mpi::{Native, Region};
use layout_runtime::{Datatype, Type};
use mpi::collective::SystemOperation;
use mpi::datatype::{MutView, UserDatatype, View};
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Equivalence, Source};

const NATIVE: &str = "native";
const DERIVE: &str = "derive";

const SIZES: [(&str, usize); 8] = [
    ("64B", 64),
    ("512B", 512),
    ("4KiB", 4 << 10),
    ("32KiB", 32 << 10),
    ("256KiB", 256 << 10),
    ("2MiB", 2 << 20),
    ("16MiB", 16 << 20),
    ("64MiB", 64 << 20),
];

trait Sample: Datatype + Equivalence + Copy + Default + PartialEq {}
impl<T: Datatype + Equivalence + Copy + Default + PartialEq> Sample for T {}

/// 12 bytes, 7 of them data.
#[derive(Datatype, Equivalence, Clone, Copy, Default, PartialEq)]
#[repr(C)]
struct Hit(u8, u32, u16);

/// 56 bytes, 40 of them data.
#[derive(Datatype, Equivalence, Clone, Copy, Default, PartialEq)]
#[repr(C)]
struct Particle(u8, [f64; 3], u16, u64, u8, f32);

/// 48 bytes, 44 of them data.
#[derive(Datatype, Equivalence, Clone, Copy, Default, PartialEq)]
#[repr(C)]
struct Rng([u64; 4], u32, f64);

/// 200 bytes, 186 of them data.
#[derive(Datatype, Equivalence, Clone, Copy, Default, PartialEq)]
#[repr(C)]
struct Magnet(u8, [f64; 20], u8, [f64; 3]);

fn main() {
    let universe = mpi::initialize().expect("MPI is initialised once");
    let mut ranks = Ranks::new(universe.world(), &[OURS, NATIVE, DERIVE]);
    records(&mut ranks, "record/hit", |n| Hit(1, n, 2));
    records(&mut ranks, "record/particle", |n| Particle(1, [n.into(); 3], 2, 3, 4, 5.0));
    records(&mut ranks, "record/rng", |n| Rng([n.into(); 4], 1, 2.0));
    records(&mut ranks, "record/magnet", |n| Magnet(1, [n.into(); 20], 2, [3.0; 3]));
    records(&mut ranks, "dense/f64", |n| f64::from(n + 1));
    faces(&mut ranks, "face/points", |_| 1, |_| 8);
    faces(&mut ranks, "face/cells", |_| 4, |_| 16);
    faces(&mut ranks, "face/rows", |len| 1 << (len.ilog2() / 2), |row| 4 * row + 8);
    faces(&mut ranks, "face/plane", |len| len, |len| len);
    time_collectives(&mut ranks);

    let Some(bench) = ranks.bench else { return };
    let is_counted =
        |case: &Measurement| case.has_any(&["record"]) && !case.has_any(&["64B", "512B"]);
    let all = bench.ratios(&[NATIVE, DERIVE], |case| !case.has_any(&["collective"]));
    let mean = |peer| bench.ratios(&[peer], is_counted).geometric_mean();
    all.print_worst("the faster peer");
    Goal::print_all(&[
        Goal::new("native datatypes, records from 4 KiB", mean(NATIVE), 3.0, 2.0),
        Goal::new("the derive, records from 4 KiB", mean(DERIVE), 3.0, 2.0),
        Goal::new("the faster peer, worst case", all.worst(), 0.9, 0.9),
    ]);
}

fn records<T: Sample>(ranks: &mut Ranks, name: &str, make: fn(u32) -> T) {
    for (label, bytes) in SIZES {
        let (name, count) = (format!("{name}/{label}"), bytes / size_of::<T>());
        if count == 0 || !ranks.wants(&name, bytes) {
            continue;
        }
        let sent: Vec<T> = (0..count as u32).map(make).collect();
        let (comm, other) = (&ranks.comm, 1 - ranks.comm.rank());
        let peer = ranks.world.process_at_rank(other as i32);
        let contenders: [Contender<'_, T>; 3] = [
            Contender {
                name: OURS,
                send: &|from| comm.send(other, 0, from).unwrap(),
                receive: &|to| _ = comm.receive(other, 0, to).unwrap(),
            },
            Contender {
                name: NATIVE,
                send: &|from| peer.send(Native::slice(from)),
                receive: &|to| _ = peer.receive_into(Native::slice_mut(to)),
            },
            Contender {
                name: DERIVE,
                send: &|from| peer.send(from),
                receive: &|to| _ = peer.receive_into(to),
            },
        ];
        let seconds = ranks.time(&contenders, &sent, |_| true);
        ranks.record(Measurement { name, bytes: count * T::PACKED_SIZE, seconds });
    }
}

/// Sums and gathers `f64`, beside `MPI_Allreduce` and `MPI_Allgather`. Every call allocates its result.
fn time_collectives(ranks: &mut Ranks) {
    type Collective = fn(&Ranks, &[f64]) -> Vec<f64>;
    let all_reduce: [Collective; 2] = [
        |ranks, own| ranks.comm.all_reduce_each(own, |left, right| left + right).unwrap(),
        |ranks, own| {
            let mut sums = vec![0.0; own.len()];
            ranks.world.all_reduce_into(own, &mut sums[..], SystemOperation::sum());
            sums
        },
    ];
    let all_gather: [Collective; 2] = [
        |ranks, own| ranks.comm.all_gather_vec(own).unwrap().0,
        |ranks, own| {
            let mut all = vec![0.0; 2 * own.len()];
            ranks.world.all_gather_into(own, &mut all[..]);
            all
        },
    ];
    for (operation, [ours, native]) in [("all_reduce", all_reduce), ("all_gather", all_gather)] {
        for (label, bytes) in SIZES {
            let name = format!("collective/{operation}/{label}");
            if !ranks.wants(&name, bytes) {
                continue;
            }
            let mut own: Vec<f64> =
                (0..bytes / 8).map(|n| (n + ranks.comm.rank()) as f64).collect();
            assert!(ours(ranks, &own) == native(ranks, &own));
            let [ours, native] = [ours, native].map(|call| {
                let ranks = &*ranks;
                move |own: &[f64]| _ = black_box(call(ranks, own))
            });
            let contenders = [
                Contender { name: OURS, send: &ours, receive: &|own| ours(own) },
                Contender { name: NATIVE, send: &native, receive: &|own| native(own) },
            ];
            let seconds = ranks.race(&contenders, &mut own);
            ranks.record(Measurement { name, bytes, seconds });
        }
    }
}

/// A face of `len` numbers has stretches of `block(len)`, which start `stride(block)` apart.
fn faces(ranks: &mut Ranks, name: &str, block: fn(usize) -> usize, stride: fn(usize) -> usize) {
    for (label, bytes) in SIZES {
        let (name, len) = (format!("{name}/{label}"), bytes / size_of::<f64>());
        if !ranks.wants(&name, bytes) {
            continue;
        }
        let (block, stride) = (block(len), stride(block(len)));
        let count = len / block;
        let grid: Vec<f64> = (1..=count * stride).map(|n| n as f64).collect();
        let ty = Type::vector(count, block, stride as isize, &Type::of::<f64>()).unwrap();
        let face = Region::<f64>::new(&ty, 0).unwrap();
        let double = f64::equivalent_datatype();
        let native = UserDatatype::vector(count as i32, block as i32, stride as i32, &double);
        let (comm, other) = (&ranks.comm, 1 - ranks.comm.rank());
        let peer = ranks.world.process_at_rank(other as i32);
        let contenders: [Contender<'_, f64>; 2] = [
            Contender {
                name: OURS,
                send: &|from| comm.send(other, 0, &face.of(from).unwrap()).unwrap(),
                receive: &|to| _ = comm.receive(other, 0, &mut face.of_mut(to).unwrap()).unwrap(),
            },
            Contender {
                name: NATIVE,
                send: &|from| {
                    // SAFETY: the grid has `count` strides, and holds only numbers.
                    peer.send(&unsafe { View::with_count_and_datatype(from, 1, &native) })
                },
                receive: &|to| {
                    // SAFETY: as above.
                    peer.receive_into(&mut unsafe {
                        MutView::with_count_and_datatype(to, 1, &native)
                    });
                },
            },
        ];
        let seconds = ranks.time(&contenders, &grid, |index| index % stride < block);
        ranks.record(Measurement { name, bytes, seconds });
    }
}
