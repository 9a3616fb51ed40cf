//! Loops that are compiled for one struct, or one pair: safe code from bytes to bytes, in which
//! every offset is a constant. They check what the library checks, but leave padding alone.

/// A type that can be made from a `From`.
pub trait Change<From> {
    /// Each slice is one value. `false` if that is invalid or does not fit.
    fn change(from: &[u8], to: &mut [u8]) -> bool;
}

/// Changes the values at two offsets.
#[inline(always)]
pub fn part<A, B: Change<A>>(from: &[u8], from_at: usize, to: &mut [u8], to_at: usize) -> bool {
    B::change(&from[from_at..][..size_of::<A>()], &mut to[to_at..][..size_of::<B>()])
}

#[inline(always)]
pub fn change_all<A, B: Change<A>>(from: &[u8], to: &mut [u8]) -> bool {
    let pairs = from.chunks_exact(size_of::<A>()).zip(to.chunks_exact_mut(size_of::<B>()));
    let mut all_fit = true;
    for (from, to) in pairs {
        all_fit &= B::change(from, to);
    }
    all_fit
}

/// `len` bytes at `at` in the records, which are the piece of that length at `index` in a column.
#[derive(Clone, Copy)]
pub struct Piece {
    pub at: usize,
    pub len: usize,
    pub column: usize,
    pub index: usize,
}

/// A type as columns. The provided items are those of a leaf.
pub trait Leaves: Sized {
    const COLUMNS: usize = 1;
    const IS_ONE_PIECE: bool = true;

    /// Visits the pieces of the value that `whole` describes.
    #[inline(always)]
    fn pieces(whole: Piece, visit: &mut impl FnMut(Piece)) {
        visit(whole);
    }
}

#[inline(always)]
fn for_each_piece<T: Leaves>(len: usize, mut visit: impl FnMut(Piece)) {
    for index in 0..len / size_of::<T>() {
        let record = Piece { at: index * size_of::<T>(), len: size_of::<T>(), column: 0, index };
        T::pieces(record, &mut visit);
    }
}

pub fn split<T: Leaves>(records: &[u8], columns: &mut [&mut [u8]]) {
    let columns = &mut columns[..T::COLUMNS];
    for_each_piece::<T>(
        records.len(),
        #[inline(always)]
        |Piece { at, len, column, index }| {
            columns[column][index * len..][..len].copy_from_slice(&records[at..][..len]);
        },
    );
}

pub fn join<T: Leaves>(columns: &[&[u8]], records: &mut [u8]) {
    let columns = &columns[..T::COLUMNS];
    for_each_piece::<T>(
        records.len(),
        #[inline(always)]
        |Piece { at, len, column, index }| {
            records[at..][..len].copy_from_slice(&columns[column][index * len..][..len]);
        },
    );
}

impl<A, B: Change<A>, const N: usize> Change<[A; N]> for [B; N] {
    #[inline(always)]
    fn change(from: &[u8], to: &mut [u8]) -> bool {
        change_all::<A, B>(from, to)
    }
}

impl<T: Leaves, const N: usize> Leaves for [T; N] {
    const COLUMNS: usize = T::COLUMNS;
    const IS_ONE_PIECE: bool = T::IS_ONE_PIECE;

    #[inline(always)]
    fn pieces(whole: Piece, visit: &mut impl FnMut(Piece)) {
        if T::IS_ONE_PIECE {
            return visit(whole);
        }
        for element in 0..N {
            let (at, index) = (whole.at + element * size_of::<T>(), whole.index * N + element);
            T::pieces(Piece { at, len: size_of::<T>(), index, ..whole }, visit);
        }
    }
}

impl Leaves for bool {}

impl Change<bool> for bool {
    #[inline(always)]
    fn change(from: &[u8], to: &mut [u8]) -> bool {
        to[0] = from[0];
        from[0] < 2
    }
}

macro_rules! numbers {
    ($($number:ty $(=> $wide:ty)?),*) => {$(
        impl Leaves for $number {}
        numbers!(@ $number, $number);
        $(numbers!(@ $number, $wide); numbers!(@ $wide, $number);)?
    )*};
    (@ $from:ty, $to:ty) => {
        impl Change<$from> for $to {
            #[inline(always)]
            fn change(from: &[u8], to: &mut [u8]) -> bool {
                let value = <$from>::from_ne_bytes(from.try_into().unwrap());
                to.copy_from_slice(&(value as $to).to_ne_bytes());
                size_of::<$to>() >= size_of::<$from>() || value as $to as $from == value
            }
        }
    };
}

numbers!(u8 => u16, u16 => u32, u32 => u64, u64, i8 => i16, i16 => i32, i32 => i64, i64);
numbers!(f32 => f64, f64);

/// The loops of a struct and its successor, whose `added` field is an `f64` that defaults to 1.
#[macro_export]
macro_rules! struct_loops {
    ($old:ident => $new:ident { $($field:ident: $a:ty => $b:ty,)* } $($added:ident)?) => {
        impl Change<$old> for $new {
            #[inline(always)]
            fn change(from: &[u8], to: &mut [u8]) -> bool {
                $(to[offset_of!($new, $added)..][..8].copy_from_slice(&1f64.to_ne_bytes());)?
                struct_loops!(@ from, to, $old => $new { $($field: $a => $b,)* })
            }
        }

        impl Change<$new> for $old {
            #[inline(always)]
            fn change(from: &[u8], to: &mut [u8]) -> bool {
                struct_loops!(@ from, to, $new => $old { $($field: $b => $a,)* })
            }
        }

        impl Leaves for $old {
            const COLUMNS: usize = 0 $(+ <$a>::COLUMNS)*;
            const IS_ONE_PIECE: bool = false;

            #[inline(always)]
            fn pieces(mut whole: Piece, visit: &mut impl FnMut(Piece)) {
                $(
                    let at = whole.at + offset_of!($old, $field);
                    <$a>::pieces(Piece { at, len: size_of::<$a>(), ..whole }, visit);
                    whole.column += <$a>::COLUMNS;
                )*
            }
        }
    };
    (@ $from:ident, $to:ident, $source:ident => $target:ident { $($field:ident: $a:ty => $b:ty,)* }) => {
        $(part::<$a, $b>($from, offset_of!($source, $field), $to, offset_of!($target, $field)))&*
    };
}

/// The same for an enum of `count` variants, whose tags grow by `shift`. Each variant with fields
/// is given as a pair of structs.
#[macro_export]
macro_rules! enum_loops {
    ($old:ident => $new:ident, $count:literal of $tag:ident + $shift:literal;
        $($index:literal: $x:ident => $y:ident { $($field:ident: $a:ty => $b:ty,)* })*
    ) => {
        impl Leaves for $old {}
        enum_loops!(@ $old + 0 => $new + $shift, $count, $tag; $($index: $x => $y { $($field: $a => $b,)* })*);
        enum_loops!(@ $new + $shift => $old + 0, $count, $tag; $($index: $y => $x { $($field: $b => $a,)* })*);
    };
    (@ $source:ident + $first:literal => $target:ident + $shift:literal, $count:literal, $tag:ident;
        $($index:literal: $x:ident => $y:ident $fields:tt)*
    ) => {
        impl Change<$source> for $target {
            #[inline(always)]
            fn change(from: &[u8], to: &mut [u8]) -> bool {
                let index = $tag::from_ne_bytes(*from.first_chunk().unwrap()).wrapping_sub($first);
                *to.first_chunk_mut().unwrap() = index.wrapping_add($shift).to_ne_bytes();
                match index {
                    $($index => struct_loops!(@ from, to, $x => $y $fields),)*
                    _ => index < $count,
                }
            }
        }
    };
}
