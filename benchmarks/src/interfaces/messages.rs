//! Messages between two ranks, beside the same MPI's transfer of the records' bytes.

use std::cell::RefCell;

use layout_runtime::{Datatype, bits_eq};
use mpi::traits::{Communicator, Destination, Source};

use super::{RAW, Subject, Work, summary};
use crate::ranks::{Contender, Ranks};
use crate::{Measurement, OURS, heap};

pub(super) fn main(subjects: &[Subject]) {
    let universe = mpi::initialize().expect("MPI is initialised once");
    let mut ranks = Ranks::new(universe.world(), &[OURS, RAW]);
    for subject in subjects {
        let Some(typed) = &subject.typed else { continue };
        for work in subject.at_each_size(0) {
            if ranks.wants(&work.name("message"), work.len()) {
                (typed.send)(&mut ranks, &work);
            }
        }
    }
    ranks.bench.iter().for_each(summary::print);
}

pub(super) fn time<S: Datatype>(ranks: &mut Ranks, work: &Work<'_>) {
    let (expected, mut records) = (work.values::<S>(), work.values::<S>().into_vec());
    let (comm, other) = (&ranks.comm, 1 - ranks.comm.rank());
    let (peer, bytes) =
        (ranks.world.process_at_rank(other as i32), RefCell::new(work.images().to_vec()));
    let contenders: [Contender<'_, S>; 2] = [
        Contender {
            name: OURS,
            send: &|from| comm.send(other, 0, from).unwrap(),
            receive: &|to| _ = comm.receive(other, 0, to).unwrap(),
        },
        Contender {
            name: RAW,
            send: &|_| peer.send(&bytes.borrow()[..]),
            receive: &|_| _ = peer.receive_into(&mut bytes.borrow_mut()[..]),
        },
    ];
    // Rank 1 starts with other records, and ends with what it has received.
    records.rotate_left(comm.rank());
    let (seconds, extra_bytes) = heap::watch(|| ranks.race(&contenders, &mut records));
    assert!(bits_eq(&records, &expected), "{} is wrong", work.name("message"));
    if let Some(bench) = &mut ranks.bench {
        bench.extra_bytes.insert(work.name("message"), extra_bytes);
    }
    ranks.record(Measurement { name: work.name("message"), bytes: work.len(), seconds });
}
