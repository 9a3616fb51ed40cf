//! Times one shape in both directions, with every contender checked against the loop.

use layout_runtime::{Datatype, Type, TypeError};

use super::limit::LineSample;
use super::native::native;
use crate::mpi::Mpi;
use crate::{Bench, LIMIT, LOOP, OURS, Placed};

/// This library, moving the message a piece at a time.
pub const IN_PIECES: &str = "in pieces";

/// A number that any bits are a value of.
pub trait Element: Datatype + Copy + PartialEq + From<u8> {}
impl<T: Datatype + Copy + PartialEq + From<u8> + std::ops::Div> Element for T {}

/// The two statements that loops are written with, so that one loop serves both directions.
pub struct Move<const PACK: bool>;

impl<const PACK: bool> Move<PACK> {
    #[inline(always)]
    pub fn one<T: Copy>(memory: &mut T, packed: &mut T) {
        Self::mapped(memory, packed, |value| value);
    }

    #[inline(always)]
    pub fn mapped<T: Copy>(memory: &mut T, packed: &mut T, map: impl Fn(T) -> T) {
        if PACK { *packed = map(*memory) } else { *memory = map(*packed) }
    }

    #[inline(always)]
    pub fn all<T: Copy>(memory: &mut [T], packed: &mut [T]) {
        if PACK { packed.copy_from_slice(memory) } else { memory.copy_from_slice(packed) }
    }
}

/// A loop in both directions, over `memory` and `packed` of the lengths given. They are constants
/// wherever a user would know them, so the compiler drops its bounds checks and unrolls.
#[macro_export]
macro_rules! by_hand {
    (|$memory:ident[$len:expr]: $element:ty, $packed:ident[$packed_len:expr]| $body:expr) => {
        ($len, by_hand!(@ true, $memory, $len, $element, $packed, $packed_len, $body),
            by_hand!(@ false, $memory, $len, $element, $packed, $packed_len, $body))
    };
    (@ $pack:literal, $memory:ident, $len:expr, $element:ty, $packed:ident, $packed_len:expr, $body:expr) => {
        |$memory: &mut [$element], $packed: &mut [$element]| {
            type Move = $crate::datatypes::Move<$pack>;
            let ($memory, $packed) = (&mut $memory[..$len], &mut $packed[..$packed_len]);
            $body
        }
    };
}

/// `count` items of `ty`, with displacement 0 at the start of memory.
pub struct Message {
    pub ty: Type,
    pub count: usize,
    pub is_external32: bool,
}

impl Message {
    pub fn of(count: usize, ty: Result<Type, TypeError>) -> Self {
        Self { ty: ty.expect("a valid type"), count, is_external32: false }
    }

    pub fn external32(self) -> Self {
        Self { is_external32: true, ..self }
    }
}

pub struct Contest<'a> {
    pub bench: &'a mut Bench,
    pub libraries: &'a [Mpi],
    /// Longer messages are also moved in pieces of this many bytes.
    pub piece: Option<usize>,
}

struct Buffers<E> {
    memory: Placed<E>,
    packed: Placed<E>,
}

impl<E: Element> Buffers<E> {
    /// The side that is written.
    fn output(&mut self, packs: bool) -> &mut [E] {
        if packs { &mut self.packed } else { &mut self.memory }
    }

    #[inline(always)]
    fn with_packed_bytes(&mut self) -> (&mut [E], &mut [u8]) {
        let (start, len) = (self.packed.as_mut_ptr().cast(), size_of_val(&*self.packed));
        // SAFETY: elements are plain numbers, with no padding and no invalid values.
        (&mut self.memory, unsafe { std::slice::from_raw_parts_mut(start, len) })
    }

    #[inline(always)]
    fn as_bytes(&mut self) -> (&mut [u8], &mut [u8]) {
        let (memory, packed) = self.with_packed_bytes();
        let (start, len) = (memory.as_mut_ptr().cast(), size_of_val(memory));
        // SAFETY: `start` is the `len` bytes of `memory`, whose elements are plain numbers.
        (unsafe { std::slice::from_raw_parts_mut(start, len) }, packed)
    }
}

impl Contest<'_> {
    pub fn run<E: Element>(
        &mut self,
        shape: &str,
        message: Message,
        (len, pack, unpack): (usize, impl Fn(&mut [E], &mut [E]), impl Fn(&mut [E], &mut [E])),
    ) {
        self.one_way::<E, true>(shape, &message, len, pack);
        self.one_way::<E, false>(shape, &message, len, unpack);
    }

    fn one_way<E: Element, const PACK: bool>(
        &mut self,
        shape: &str,
        message: &Message,
        len: usize,
        by_hand: impl Fn(&mut [E], &mut [E]),
    ) {
        let &Message { ref ty, count, is_external32 } = message;
        let size = count * ty.size();
        let name = format!("{shape}/{}/{}", if PACK { "pack" } else { "unpack" }, rounded(size));
        if !self.bench.wants(&name, len * size_of::<E>()) {
            return;
        }
        let values: Vec<E> = (1..=251).map(E::from).collect();
        let mut buffers = Buffers {
            memory: Placed::cycled(&values, len, self.bench.source_offset()),
            packed: Placed::cycled(&values, size / size_of::<E>(), self.bench.destination_offset()),
        };
        let reset = |buffers: &mut Buffers<E>| buffers.output(PACK).fill(E::from(0));
        reset(&mut buffers);
        by_hand(&mut buffers.memory, &mut buffers.packed);
        let expected = buffers.output(PACK).to_vec();
        let is_right = |buffers: &mut Buffers<E>, ()| *buffers.output(PACK) == expected;

        let plan = if is_external32 { ty.commit_external32() } else { ty.commit() };
        let plan = plan.expect("a portable type").typed::<E>().expect("plain elements");
        plan.incoming(&mut buffers.memory, 0, count).expect("items that lie apart, in memory");
        let natives: Vec<_> = self.libraries.iter().map(|mpi| native(mpi, ty).commit()).collect();
        let (memory, packed) = buffers.as_bytes();
        let lines = LineSample::new(plan.segments(count).expect("a fixed map"), memory, packed);

        let mut case = self.bench.case(&name, size, buffers, reset);
        let ours = |buffers: &mut Buffers<E>| {
            let (memory, packed) = buffers.with_packed_bytes();
            match PACK {
                true => plan.pack_into(memory, 0, count, packed),
                false => plan.unpack_into(packed, memory, 0, count),
            }
            .expect("buffers that fit");
        };
        case.add(OURS, ours, is_right);
        if let Some(len) = self.piece.filter(|&len| len < size) {
            let plan = &plan;
            let in_pieces = move |buffers: &mut Buffers<E>| {
                let (memory, packed) = buffers.with_packed_bytes();
                let mut pieces = (0..).step_by(len).zip(packed.chunks_mut(len));
                if PACK {
                    let items = plan.outgoing(memory, 0, count)?;
                    pieces.try_for_each(|(start, piece)| items.pack_range(start, piece).map(drop))
                } else {
                    let mut items = plan.incoming(memory, 0, count)?;
                    pieces.try_for_each(|(start, piece)| items.unpack_range(start, piece))
                }
            };
            case.add(
                IN_PIECES,
                move |buffers| in_pieces(buffers).expect("buffers that fit"),
                is_right,
            );
        }
        case.add(LOOP, |buffers| by_hand(&mut buffers.memory, &mut buffers.packed), is_right);
        case.add(
            LIMIT,
            |buffers| {
                let (memory, packed) = buffers.as_bytes();
                lines.copy::<PACK>(memory, packed);
            },
            |buffers, ()| {
                let (memory, packed) = buffers.as_bytes();
                lines.is_copied(memory, packed)
            },
        );
        for native in &natives {
            let theirs = move |buffers: &mut Buffers<E>| {
                let (memory, packed) = buffers.with_packed_bytes();
                let origin = memory.as_mut_ptr().cast();
                // SAFETY: our plan found the same items inside these buffers of plain numbers.
                unsafe {
                    match (PACK, is_external32) {
                        (true, false) => _ = native.pack(origin, count, packed),
                        (true, true) => _ = native.pack_external(origin, count, packed),
                        (false, false) => native.unpack(packed, origin, count),
                        (false, true) => native.unpack_external(packed, origin, count),
                    }
                }
            };
            case.add(native.library(), theirs, is_right);
        }
        case.run();
    }
}

fn rounded(bytes: usize) -> String {
    match bytes {
        ..1024 => format!("{bytes}B"),
        1024..0x10_0000 => format!("{}KiB", bytes >> 10),
        _ => format!("{}MiB", bytes >> 20),
    }
}
