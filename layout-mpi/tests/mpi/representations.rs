//! Records that travel and are stored through `AsDatatype`.

use std::fmt::Display;
use std::ops::Range;

use layout_mpi::{Append, Error, File, Reader, npy};
use layout_runtime::{AsDatatype, Buffer};

use crate::support::*;

/// A type that needs `Drop`.
#[derive(Debug, PartialEq)]
struct Boxed(Box<Hit>);

impl AsDatatype for Boxed {
    type Repr = Hit;

    fn to_repr(&self) -> Hit {
        *self.0
    }

    fn from_repr(hit: Hit) -> Result<Self, impl Display> {
        if hit.kind < 7 { Ok(Self(hit.into())) } else { Err("unknown kind") }
    }
}

fn make_boxed(ids: Range<usize>) -> Vec<Boxed> {
    hits(ids).into_iter().map(|hit| Boxed(hit.into())).collect()
}

#[test]
fn messages_convert_at_either_end() {
    with_and_without_shared_memory(2, |comm| {
        let other = 1 - comm.rank();
        for count in COUNTS {
            let mut plain = Buffer::<Hit>::new();
            comm.send_receive(other, &make_boxed(0..count), other, &mut plain, 0).unwrap();
            assert!(*plain == hits(0..count));
            let mut boxed = make_boxed(1..count + 1);
            comm.send_receive(other, &plain, other, &mut boxed, 0).unwrap();
            let more = make_boxed(count..2 * count);
            comm.send_receive(other, &more, other, &mut Append(&mut boxed), 0).unwrap();
            assert!(boxed == make_boxed(0..2 * count));
        }
    });
}

#[test]
fn a_rejected_representation_names_its_record() {
    with_and_without_shared_memory(2, |comm| {
        let (other, mut sent) = (1 - comm.rank(), hits(0..100_000));
        sent[77_777].kind = 7;
        let mut boxed = make_boxed(1..100_001);
        let error = comm.send_receive(other, &sent, other, &mut boxed, 0).unwrap_err();
        assert!(matches!(error, Error::Invalid { changed: 77_777, .. }), "{error}");
        assert_eq!([boxed[77_776].0.id, boxed[77_777].0.id], [77_776, 77_778]);
        let appended = comm.send_receive(other, &sent, other, &mut Append(&mut boxed), 0);
        assert_fails(appended, "record 77777");
        assert_eq!(boxed.len(), 100_000);
    });
}

#[test]
fn collective_calls_return_vectors() {
    run_on_ranks(2, |comm, _| {
        let (rank, all) = (comm.rank(), make_boxed(0..4));
        let own = &all[2 * rank..][..2];
        assert_eq!(comm.broadcast_vec(1, own).unwrap(), all[2..]);
        assert_eq!(comm.scatter_vec(0, &all, &[2, 2]).unwrap(), own);
        assert_eq!(comm.gather_vec(1, own).unwrap().0, all[..4 * rank]);
        assert_eq!(comm.all_gather_vec(own).unwrap(), (make_boxed(0..4), vec![2, 2]));
        assert_eq!(comm.all_to_all_vec(own, &[2, 0]).unwrap().0, all[4 * rank..]);
        let keep_right = |_: &Boxed, right: &Boxed| Boxed(right.0.clone());
        assert_eq!(comm.all_reduce(&own[0], keep_right).unwrap(), all[2]);
    });
}

#[test]
fn files_hold_the_representation() {
    run_on_ranks(2, |comm, directory| {
        let (path, ids) = (directory.join("hits"), npy::share(400_000, 2, comm.rank()));
        npy::save(comm, &path, &make_boxed(ids.clone())).unwrap();
        assert!(*npy::load::<Hit>(comm, &path).unwrap() == hits(ids.clone()));
        assert!(npy::load_vec::<Boxed>(comm, &path).unwrap() == make_boxed(ids));

        let (block, mut boxed) = ([0..2, comm.rank()..comm.rank() + 1], make_boxed(9..11));
        let column = [comm.rank(), comm.rank() + 2].map(|id| make_boxed(id..id + 1).remove(0));
        npy::save_grid(comm, &path, &[2, 2], &block, &column).unwrap();
        Reader::open(comm, &path).unwrap().read_block_into("", &block, &mut boxed).unwrap();
        assert_eq!(boxed, column);

        let offset = 14 * comm.rank() as u64;
        File::replace(comm, &path, |file| file.write(offset, &column)).unwrap();
        assert_eq!(File::open(comm, &path).unwrap().read_vec::<Boxed>(offset, 2).unwrap(), column);
    });
}
