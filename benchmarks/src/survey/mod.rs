//! Inputs that nobody tuned to, made from a seed, and the part of a survey that runs inside the
//! programs generated for them.

mod dice;
mod loops;
mod structs;
mod successor;
mod types;

pub use loops::Loops;
pub use structs::{Item, Struct};
pub use successor::with_successor;
pub use types::message;
pub(crate) use {dice::Dice, types::span};

use crate::Bench;
use crate::datatypes::Contest;
use crate::mpi::Mpi;
use crate::records::{Size, Suite};

const SIZES: [(&str, Size); 5] = [
    ("value", Size::Value),
    ("tiny", Size::Records(5)),
    ("12KiB", Size::Bytes(12 << 10)),
    ("256KiB", Size::Bytes(256 << 10)),
    ("256MiB", Size::Bytes(256 << 20)),
];

/// About a network's fragment. It is odd, so pieces end inside values.
const PIECE: usize = 8191;

/// Compiled [`Loops`]: a function of memory, the packed bytes and the lists.
pub type CompiledLoops = fn(&mut [u8], &mut [u8], &[Vec<usize>]);

/// Gives `time` the suite to enter its structs in.
pub fn time_structs(time: impl FnOnce(&mut Suite<'_>)) {
    time(&mut Suite { bench: &mut Bench::delegated(), libraries: &[], sizes: &SIZES });
}

/// Times the first datatypes of `seed`, given the loops that pack and that unpack each.
pub fn time_datatypes(seed: u64, loops: &[[CompiledLoops; 2]]) {
    let mut bench = Bench::delegated();
    let libraries = Mpi::start_all(&bench);
    let mut contest = Contest { bench: &mut bench, libraries: &libraries, piece: Some(PIECE) };
    for (index, both_ways) in loops.iter().enumerate() {
        let message = message(seed, index);
        let (span, lists) = (types::span(&message), &Loops::of(&message).lists);
        let [pack, unpack] = both_ways
            .map(|run| move |memory: &mut [u8], packed: &mut [u8]| run(memory, packed, lists));
        contest.run(&format!("T{index}"), message, (span, pack, unpack));
    }
}
