//! The operations on derived records, and the contenders in each.

#![expect(missing_docs, reason = "the names say it")]

mod codecs;
mod declare;
mod images;
mod input;
mod moves;
mod padding;
pub mod plain;
mod serialized;
mod streams;
mod text;

use layout_runtime::Datatype;

use crate::mpi::Mpi;
use crate::{Bench, LOOP};
pub use codecs::Wincode;
use codecs::{Codec, Loop, MpiRecord, Ours, SPEEDY, Speedy, WINCODE};
use input::Input;
use moves::{Entrants, Race};
use plain::Plain;
pub use text::Text;

pub const MEMCPY: &str = "memcpy";
pub const EPSERDE: &str = "epserde";
pub const MEMCMP: &str = "memcmp";
pub const RUST_PEERS: [&str; 3] = [LOOP, WINCODE, SPEEDY];

/// For a packed struct, which wincode's derive does not accept.
pub const NO_WINCODE: Option<Loop> = None;

/// What padding and outputs hold beforehand.
const DIRT: u8 = 0xBE;

/// How much one call handles.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Size {
    /// One record, through its own methods.
    Value,
    Records(usize),
    /// As many records as fit, and at least one.
    Bytes(usize),
}

/// What one case works on.
struct Workload<T> {
    name: String,
    input: Input<T>,
    is_value: bool,
}

struct Codecs<'m, T, W> {
    wincode: Option<W>,
    mpi: Vec<MpiRecord<'m, T>>,
}

impl<T: Plain + Datatype, W: Codec<T>> Entrants<T> for Codecs<'_, T, W>
where
    Speedy: Codec<T>,
{
    fn enter_all<'a>(&'a self, race: &mut impl Race<'a, T>) {
        race.enter(Ours);
        race.enter(Loop);
        self.wincode.iter().for_each(|&wincode| race.enter(wincode));
        race.enter(Speedy);
        self.mpi.iter().for_each(|record| race.enter(record));
    }
}

/// Times cases named `RECORD/OPERATION/SIZE`.
pub struct Suite<'a> {
    pub bench: &'a mut Bench,
    pub libraries: &'a [Mpi],
    pub sizes: &'a [(&'a str, Size)],
}

/// Runs one case.
type Operation<'a, T> = &'a dyn Fn(&mut Bench, &Workload<T>);

impl Suite<'_> {
    /// Packs, unpacks, zeroes and compares.
    pub fn time<T: Plain + Datatype>(&mut self, record: &str, wincode: Option<impl Codec<T>>)
    where
        Speedy: Codec<T>,
    {
        // SAFETY: every case unpacks what was packed from valid records.
        let mpi = self.libraries.iter().filter_map(|mpi| unsafe { MpiRecord::new(mpi) }).collect();
        let codecs = &Codecs { wincode, mpi };
        self.at_each_size(record, "pack", &|bench, work| moves::pack(bench, work, codecs));
        self.at_each_size(record, "unpack", &|bench, work| moves::unpack(bench, work, codecs));
        self.on_slices(record, "unpack-new", &|bench, work| moves::unpack_new(bench, work, codecs));
        self.at_each_size::<T>(record, "zero", &padding::zero);
        self.on_slices::<T>(record, "compare", &padding::compare);
    }

    /// Packs and unpacks slices beside epserde.
    pub fn time_epserde<T: Plain + Datatype>(&mut self, record: &str)
    where
        Vec<T>: epserde::ser::Serialize + epserde::deser::Deserialize,
    {
        self.on_slices::<T>(record, "serialize", &serialized::pack);
        self.on_slices::<T>(record, "deserialize", &serialized::unpack_new);
    }

    /// Goes through images, a `Buffer` and streams.
    pub fn time_interfaces<T: Plain + Datatype>(&mut self, record: &str) {
        self.on_slices::<T>(record, "image", &images::image);
        self.on_slices::<T>(record, "from-image", &images::from_image);
        self.on_slices::<T>(record, "extend", &images::extend);
        self.on_slices::<T>(record, "push", &images::push);
        self.on_slices::<T>(record, "write", &streams::write);
        self.on_slices::<T>(record, "read", &streams::read);
    }

    fn at_each_size<T: Plain>(&mut self, record: &str, verb: &str, operation: Operation<'_, T>) {
        for &(word, size) in self.sizes {
            let name = format!("{record}/{verb}/{word}");
            let count = match size {
                Size::Value => 1,
                Size::Records(count) => count,
                Size::Bytes(bytes) => (bytes / size_of::<T>()).max(1),
            };
            if self.bench.wants(&name, count * size_of::<T>()) {
                let (input, is_value) = (Input::new(count), size == Size::Value);
                operation(self.bench, &Workload { name, input, is_value });
            }
        }
    }

    fn on_slices<T: Plain>(&mut self, record: &str, verb: &str, operation: Operation<'_, T>) {
        self.at_each_size(record, verb, &|bench, work| {
            if !work.is_value {
                operation(bench, work);
            }
        });
    }
}
