//! The survey of conversion, columns, files, the command, HDF5 and messages.
//!
//! What needs only a [`Layout`] is compiled once, here. The generated program adds the plain loops,
//! and the calls that take a Rust type for as many structs as it can afford to compile.

#![expect(missing_docs, reason = "the names say it")]

mod columns;
mod command;
mod conversion;
mod files;
#[cfg(feature = "hdf5")]
mod hdf5;
mod input;
mod limit;
pub mod loops;
#[cfg(feature = "mpi")]
mod messages;
mod scaling;
mod summary;

use std::cell::OnceCell;
use std::env;

use layout_runtime::{Buffer, Datatype, Layout, from_image};

use crate::{Bench, Case, LIMIT, LOOP, OURS, Placed};
use loops::{Change, Leaves};
pub use scaling::SIZES as SCALING_SIZES;

/// The same bytes, moved with no knowledge of records.
pub const RAW: &str = "raw";
/// The variable that holds the path of the `layout` command.
pub const COMMAND: &str = "LAYOUT_COMMAND";
/// The variable that is set for the ranks that time messages.
pub const MESSAGES: &str = "TIME_MESSAGES";

/// `tiny` is five records.
const SIZES: [(&str, usize); 3] = [("tiny", 0), ("256KiB", 256 << 10), ("256MiB", 256 << 20)];

/// What outputs hold before a contender is checked.
const DIRT: u8 = 0xBE;

/// A generated struct, its successor and their loops.
pub struct Subject {
    name: &'static str,
    old: &'static Layout,
    new: &'static Layout,
    widen: fn(&[u8], &mut [u8]) -> bool,
    narrow: fn(&[u8], &mut [u8]) -> bool,
    split: fn(&[u8], &mut [&mut [u8]]),
    join: fn(&[&[u8]], &mut [u8]),
    typed: Option<Typed>,
}

struct Typed {
    field: &'static str,
    time: fn(&mut Bench, &Work<'_>, &str),
    #[cfg(feature = "mpi")]
    send: fn(&mut crate::ranks::Ranks, &Work<'_>),
}

impl Subject {
    pub fn new<S, N>(name: &'static str) -> Self
    where
        S: Datatype + Change<N> + Leaves,
        N: Datatype + Change<S>,
    {
        Self {
            name,
            old: S::LAYOUT,
            new: N::LAYOUT,
            widen: loops::change_all::<S, N>,
            narrow: loops::change_all::<N, S>,
            split: loops::split::<S>,
            join: loops::join::<S>,
            typed: None,
        }
    }

    /// Adds the calls that take a Rust type. `F` is that of `field`.
    pub fn typed<S: Datatype, N: Datatype, F: Datatype>(self, field: &'static str) -> Self {
        let time = |bench: &mut Bench, work: &Work<'_>, field: &str| {
            let records = OnceCell::new();
            let records = &|| records.get_or_init(|| work.values::<S>());
            conversion::typed::<N>(bench, work);
            columns::typed::<S, F>(bench, work, records, field);
            files::time::<S, N>(bench, work, records);
            #[cfg(feature = "hdf5")]
            hdf5::time::<S>(bench, work, records);
            scaling::records::<S>(bench, work, records);
        };
        let typed = Typed {
            field,
            time,
            #[cfg(feature = "mpi")]
            send: messages::time::<S>,
        };
        Self { typed: Some(typed), ..self }
    }

    fn at_each_size(&self, offset: usize) -> impl Iterator<Item = Work<'_>> {
        SIZES.into_iter().chain(SCALING_SIZES).map(move |(size, bytes)| {
            let count = if bytes == 0 { 5 } else { bytes / self.old.size() };
            Work { subject: self, size, count, offset, images: OnceCell::new() }
        })
    }
}

/// The records of a [`Work`] as values, made when a case first wants them.
type Records<'a, T> = &'a dyn Fn() -> &'a Buffer<T>;

/// One struct at one size. Speeds count the bytes of its records.
struct Work<'a> {
    subject: &'a Subject,
    size: &'static str,
    count: usize,
    offset: usize,
    images: OnceCell<Placed<u8>>,
}

impl Work<'_> {
    fn name(&self, operation: &str) -> String {
        format!("{}/{operation}/{}", self.subject.name, self.size)
    }

    fn len(&self) -> usize {
        self.count * self.subject.old.size()
    }

    fn images(&self) -> &[u8] {
        self.images.get_or_init(|| input::records(self.subject.old, self.count, self.offset))
    }

    fn values<T: Datatype>(&self) -> Buffer<T> {
        from_image(self.images()).unwrap()
    }

    /// The images of the same records as the successor has them, by the loop.
    fn widened(&self) -> Placed<u8> {
        let mut images = Placed::filled(0, self.count * self.subject.new.size(), self.offset);
        assert!((self.subject.widen)(self.images(), &mut images));
        images
    }

    fn is_wanted(&self, bench: &Bench, operation: &str) -> bool {
        bench.wants(&self.name(operation), self.len())
    }

    /// A case whose contenders return their results.
    fn case<'b>(&self, bench: &'b mut Bench, operation: &str) -> Case<'b, ()> {
        bench.case(&self.name(operation), self.len(), (), |()| {})
    }

    /// A case whose contenders write over `len` bytes.
    fn case_into<'b>(
        &self,
        bench: &'b mut Bench,
        operation: &str,
        len: usize,
    ) -> Case<'b, Placed<u8>> {
        let out = Placed::filled(0, len, bench.destination_offset());
        bench.case(&self.name(operation), self.len(), out, |out| out.fill(DIRT))
    }
}

/// Whether `images`, which a loop wrote, are the `expected` ones but for their padding.
fn has_data(layout: &Layout, images: &mut [u8], expected: &[u8]) -> bool {
    layout_runtime::inspect::scrub(layout, images).is_ok() && images == expected
}

/// The `main` of the generated program.
pub fn time(seed: u64, subjects: &[Subject]) {
    #[cfg(feature = "mpi")]
    if env::var_os(MESSAGES).is_some() {
        return messages::main(subjects);
    }
    let mut bench = Bench::from_args(&[OURS, LOOP, RAW, LIMIT]);
    let folder = tempfile::tempdir().unwrap();
    env::set_current_dir(&folder).unwrap();
    for (index, subject) in subjects.iter().enumerate() {
        for work in subject.at_each_size(bench.source_offset()) {
            conversion::untyped(&mut bench, &work);
            columns::untyped(&mut bench, &work);
            command::time(&mut bench, &work);
            if let Some(typed) = &subject.typed {
                (typed.time)(&mut bench, &work, typed.field);
            }
        }
        scaling::plan(&mut bench, seed, index);
    }
    summary::print(&bench);
}
