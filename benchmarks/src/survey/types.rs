//! Random datatypes: strides, faces, lists, transposes and sets of arrays, alone and nested, over
//! numbers, short vectors and some fields of a record. No two values overlap.

use layout_runtime::layout::Primitive::{self, C64, F32, F64, I16, I32, I64, U8};
use layout_runtime::{ArrayOrder, Type, TypeError};

use super::dice::Dice;
use crate::datatypes::Message;

/// A message spans at most this much memory.
const MAX_SPAN: usize = 128 << 20;

const PRIMITIVES: [(usize, Primitive); 7] =
    [(42, F64), (24, F32), (12, I32), (6, I64), (6, C64), (5, I16), (5, U8)];

type Made = Result<Type, TypeError>;
type Arrange = fn(&mut Dice, usize, &Type) -> Made;

/// The message at `index` of those that `seed` gives.
pub fn message(seed: u64, index: usize) -> Message {
    let mut dice = Dice::new(seed, index);
    let sizes = [
        (15, (16, 511)),
        (40, (512, 32 << 10)),
        (30, (32 << 10, 512 << 10)),
        (15, (512 << 10, 8 << 20)),
    ];
    let (least, most) = dice.weighted(&sizes);
    loop {
        let (bytes, element) = (dice.magnitude(least..=most), element(&mut dice));
        let elements = (bytes / element.size()).max(2);
        let message = match dice.weighted(&[(60, 1), (30, 2), (10, 0)]) {
            0 => Message::of(elements, Ok(record(&mut dice))),
            1 => Message::of(1, arrangement(&mut dice, elements, &element)),
            _ => {
                let inner = dice.magnitude(2..=elements.isqrt().max(2));
                let inner_type = arrangement(&mut dice, inner, &element).expect("a valid type");
                Message::of(1, arrangement(&mut dice, elements.div_ceil(inner), &inner_type))
            }
        };
        if span(&message) <= MAX_SPAN {
            return message;
        }
    }
}

/// The bytes of memory from displacement 0 to the end of the message.
pub(crate) fn span(Message { ty, count, .. }: &Message) -> usize {
    (count - 1) * ty.extent().unsigned_abs() + ty.true_ub().unsigned_abs()
}

fn element(dice: &mut Dice) -> Type {
    let number = dice.weighted(&PRIMITIVES).into();
    match dice.roll(1..=100) {
        ..=70 => number,
        71..=85 => {
            Type::contiguous(dice.pick(&[2, 3, 3, 5, 6, 9, 19]), &number).expect("a valid type")
        }
        _ => record(dice),
    }
}

/// Some of the fields of a C struct.
fn record(dice: &mut Dice) -> Type {
    let (mut blocks, mut places, mut members, mut end) =
        (Vec::new(), Vec::new(), Vec::new(), 0usize);
    for _ in 0..dice.magnitude(2..=15) {
        let (member, block): (Type, _) =
            (dice.weighted(&PRIMITIVES).into(), dice.pick(&[1, 1, 1, 1, 2, 3, 3, 6]));
        let start = end.next_multiple_of(member.size().min(8));
        end = start + block * member.size();
        if members.len() < 2 || dice.chance(65) {
            blocks.push(block);
            places.push(start as isize);
            members.push(member);
        }
    }
    let fields = Type::structure(&blocks, &places, &members).expect("a valid type");
    Type::resized(0, end.next_multiple_of(8) as isize, &fields).expect("a valid type")
}

/// About `count` of `of`, in a type whose extent starts at 0 and holds them all.
fn arrangement(dice: &mut Dice, count: usize, of: &Type) -> Made {
    let makers: [(usize, Arrange); 6] =
        [(25, strided), (30, subarray), (15, list), (12, ragged), (8, transposed), (10, arrays)];
    let ty = dice.weighted(&makers)(dice, count, of)?;
    let end = ty.ub().max(ty.true_ub());
    if (ty.lb(), ty.ub()) == (0, end) { Ok(ty) } else { Type::resized(0, end, &ty) }
}

fn block_length(dice: &mut Dice, count: usize) -> usize {
    if dice.chance(45) { 1 } else { dice.magnitude(1..=count.div_ceil(2).min(63)) }
}

fn strided(dice: &mut Dice, count: usize, of: &Type) -> Made {
    let block = block_length(dice, count);
    let stride = block + dice.magnitude(1..=127);
    Type::vector(count.div_ceil(block), block, stride as isize, of)
}

/// A face, a slab or the interior of a grid with ghost cells.
fn subarray(dice: &mut Dice, count: usize, of: &Type) -> Made {
    let (rank, ghosts) = (dice.pick(&[2, 2, 3, 3, 3, 4]), dice.roll(1..=3));
    let thin_axis = dice.chance(75).then(|| dice.roll(0..=rank - 1));
    let side = match thin_axis {
        Some(_) => (count as f64 / ghosts as f64).powf(1.0 / (rank - 1) as f64),
        None => (count as f64).powf(1.0 / rank as f64),
    };
    let side = (side as usize).max(2);
    let mut inner: Vec<usize> =
        (0..rank).map(|_| dice.roll(side - side / 4..=side + side / 4)).collect();
    let mut subsizes = inner.clone();
    if let Some(axis) = thin_axis {
        (inner[axis], subsizes[axis]) = (inner[axis].clamp(ghosts, 500), ghosts);
    }
    let sizes: Vec<usize> = inner.iter().map(|len| len + 2 * ghosts).collect();
    Type::subarray(&sizes, &subsizes, &vec![ghosts; rank], ArrayOrder::C, of)
}

/// Places for blocks of these lengths: ascending, or now and then in no order.
fn places(dice: &mut Dice, lengths: impl Iterator<Item = usize>) -> Vec<(usize, isize)> {
    let (widest_gap, mut end) = (dice.magnitude(1..=31), 0);
    let mut place = |len: usize| {
        let start = end + dice.roll(0..=widest_gap);
        end = start + len;
        (len, start as isize)
    };
    let mut blocks: Vec<(usize, isize)> = lengths.map(&mut place).collect();
    if dice.chance(25) {
        (1..blocks.len()).for_each(|index| blocks.swap(index, dice.roll(0..=index)));
    }
    blocks
}

fn list(dice: &mut Dice, count: usize, of: &Type) -> Made {
    let block = block_length(dice, count.min(16));
    let blocks = places(dice, std::iter::repeat_n(block, count.div_ceil(block)));
    Type::indexed_block(block, &blocks.iter().map(|&(_, place)| place).collect::<Vec<_>>(), of)
}

fn ragged(dice: &mut Dice, count: usize, of: &Type) -> Made {
    let longest = dice.magnitude(2..=count.clamp(2, 127));
    let lengths: Vec<usize> =
        (0..(2 * count).div_ceil(longest + 1)).map(|_| dice.roll(1..=longest)).collect();
    let (lengths, places): (Vec<usize>, Vec<isize>) =
        places(dice, lengths.into_iter()).into_iter().unzip();
    Type::indexed(&lengths, &places, of)
}

fn transposed(dice: &mut Dice, count: usize, of: &Type) -> Made {
    let columns = dice.magnitude(2..=(2 * count.isqrt()).max(2));
    let column = Type::vector(count.div_ceil(columns), 1, columns as isize, of)?;
    Type::contiguous(columns, &Type::resized(0, of.extent(), &column)?)
}

/// The same selection from each of several arrays, of which the later hold other numbers.
fn arrays(dice: &mut Dice, count: usize, of: &Type) -> Made {
    let (arrays, selection_seed) = (dice.roll(2..=6), dice.roll(0..=1 << 30) as u64);
    let select = dice.pick(&[strided, subarray, list]);
    let (mut members, mut starts, mut end) = (Vec::new(), Vec::new(), 0usize);
    for array in 0..arrays {
        let of = if array < 2 { of.clone() } else { dice.weighted(&PRIMITIVES).into() };
        let member = select(&mut Dice::new(selection_seed, 0), count.div_ceil(arrays), &of)?;
        starts.push(end as isize);
        end = (end + member.ub().unsigned_abs()).next_multiple_of(16);
        members.push(member);
    }
    Type::resized(0, end as isize, &Type::structure(&vec![1; arrays], &starts, &members)?)
}
