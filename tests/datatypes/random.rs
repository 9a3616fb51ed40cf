//! Everything a type can do, against its naive type map, whole and in pieces, on every kernel.

use layout_runtime::ir::{Pattern, PatternKind};
use layout_runtime::layout::Primitive;
use layout_runtime::{Plan, PlanError, Type};

use crate::generate::Generator;
use crate::naive::Map;
use crate::{HOLE, noise, on_every_kernel};

/// `DATATYPE_SEEDS=100000 cargo test --release --test datatypes random` looks further.
fn for_random_types(mut test: impl FnMut(&mut Generator, &Type, usize, &str)) {
    let seeds = std::env::var("DATATYPE_SEEDS").map_or(400, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        let mut rng = Generator::new(seed);
        let ty = rng.ty(1 + seed as usize % 4);
        let count = if ty.true_extent().max(ty.extent().abs()) < 200 {
            rng.count()
        } else {
            rng.next_in(1..=2)
        };
        test(&mut rng, &ty, count, &format!("seed {seed}, {count} of\n{ty}"));
    }
}

#[test]
fn queries_agree() {
    for_random_types(check_queries);
}

pub fn check_queries(rng: &mut Generator, ty: &Type, count: usize, case: &str) {
    let map = Map::of(ty);
    assert_eq!((ty.lb(), ty.ub()), map.bounds(), "{case}");
    assert_eq!((ty.true_lb(), ty.true_ub()), map.true_bounds(), "{case}");
    assert_eq!((ty.size(), ty.elements()), (map.bytes(false).len(), map.entries.len()), "{case}");
    let is_contiguous = map.times(2).bytes(false).windows(2).all(|pair| pair[1] == pair[0] + 1);
    assert_eq!(ty.is_contiguous(), is_contiguous && (ty.size() > 0 || ty.extent() == 0), "{case}");

    let all = map.times(count);
    let bytes = all.bytes(false);
    assert_eq!(ty.is_ascending(count), bytes.is_sorted_by(|a, b| a < b), "{case}");
    let cut = rng.next_in(0..=bytes.len());
    let mut ends = vec![0];
    all.entries
        .iter()
        .for_each(|(primitive, _)| ends.push(ends[ends.len() - 1] + primitive.size()));
    assert_eq!(ty.elements_in(cut), ends.binary_search(&cut).ok(), "{case}");

    let mut simplified = Vec::new();
    if let Some(map) = ty.type_map() {
        expand(&map.pattern, map.displacement, &mut simplified);
    }
    assert_eq!(simplified, map.entries, "{case}");
}

fn expand(pattern: &Pattern, base: isize, entries: &mut Vec<(Primitive, isize)>) {
    let run = |primitive: Primitive, at: isize, bytes: usize| {
        (0..bytes as isize)
            .step_by(primitive.size())
            .map(move |offset| (primitive, base + at + offset))
    };
    match pattern.kind() {
        PatternKind::Run { primitive, count } => {
            entries.extend(run(*primitive, 0, count * primitive.size()))
        }
        PatternKind::Runs { primitive, offsets, starts } => {
            for (&at, pair) in offsets.iter().zip(starts.windows(2)) {
                entries.extend(run(*primitive, at, pair[1] - pair[0]));
            }
        }
        PatternKind::Loop { count, stride, body } => {
            (0..*count as isize).for_each(|index| expand(body, base + index * stride, entries));
        }
        PatternKind::List { offsets, body } => {
            offsets.iter().for_each(|at| expand(body, base + at, entries))
        }
        PatternKind::Sequence { offsets, members, .. } => {
            offsets.iter().zip(members).for_each(|(at, member)| expand(member, base + at, entries));
        }
    }
}

#[test]
fn segments_agree() {
    for_random_types(check_segments);
}

pub fn check_segments(rng: &mut Generator, ty: &Type, count: usize, case: &str) {
    let (bytes, plan) = (Map::of(ty).times(count).bytes(false), ty.commit().unwrap());
    let merged = |bytes: &[isize]| -> Vec<(isize, usize)> {
        bytes.chunk_by(|a, b| a + 1 == *b).map(|run| (run[0], run.len())).collect()
    };
    assert_eq!(plan.segments(count).unwrap().collect::<Vec<_>>(), merged(&bytes), "{case}");
    let start = rng.next_in(0..=bytes.len());
    let range = start..rng.next_in(start..=bytes.len());
    let found: Vec<_> = plan.segments_in(count, range.clone()).unwrap().collect();
    assert_eq!(found, merged(&bytes[range]), "{case}");
}

#[test]
fn moves_agree() {
    for_random_types(check_moves);
}

/// Each length picks its own loop, and each spacing its own permutes.
#[test]
fn blocks_of_every_length() {
    let mut rng = Generator::new(0);
    for len in (1..=140).chain([255, 256, 1000, 4095, 4096]) {
        let of = [Primitive::U64, Primitive::U32, Primitive::U16, Primitive::U8]
            .into_iter()
            .find(|word| len % word.size() == 0)
            .unwrap();
        let (block, count) =
            (len / of.size(), 3 + 300 / len + rng.next_in(0..=40) * usize::from(len < 70));
        let stride = (len + rng.next_in(1..=len.min(24))) as isize;
        let shuffled: Vec<isize> =
            (0..count as isize).map(|index| index * index % 389 * stride).collect();
        let lens: Vec<usize> = (0..count).map(|index| block - index % 2).collect();
        for ty in [
            Type::hvector(count, block, stride, &of.into()),
            Type::hindexed_block(block, &shuffled, &of.into()),
            Type::hindexed(&lens, &shuffled, &of.into()),
        ] {
            let ty = ty.unwrap();
            check_moves(&mut rng, &ty, 1, &ty.to_string());
        }
    }
}

/// Records whose runs share vectors, straddle them and go backwards, in few copies and in many.
#[test]
fn records_of_few_runs_anywhere() {
    let mut rng = Generator::new(0);
    for round in 0..60 {
        let (longest, widest_gap) = (rng.pick(&[3, 20, 150]), rng.pick(&[2, 30, 70]));
        let (mut lens, mut displacements, mut end) = (Vec::new(), Vec::new(), 0);
        for _ in 0..2 + round % 6 {
            let (start, len) = (end + rng.next_in(1..=widest_gap), rng.next_in(1..=longest));
            lens.push(len);
            displacements.push(start as isize);
            end = start + len;
        }
        if round % 5 == 0 {
            lens.swap(0, 1);
            displacements.swap(0, 1);
        }
        let record = Type::hindexed(&lens, &displacements, &Primitive::U8.into()).unwrap();
        let (count, stride) = (rng.pick(&[2, 7, 70]), (end + rng.next_in(0..=200)) as isize);
        let scattered: Vec<isize> =
            (0..count as isize).map(|index| index * 29 % 71 * stride).collect();
        for ty in
            [Type::hvector(count, 1, stride, &record), Type::hindexed_block(1, &scattered, &record)]
        {
            let ty = ty.unwrap();
            check_moves(&mut rng, &ty, 1, &ty.to_string());
        }
    }
}

/// Each number of moves of one width has its own function, and other tables share one.
#[test]
fn tiny_messages_of_every_move_count() {
    let (mut rng, byte) = (Generator::new(0), Primitive::U8.into());
    for (len, run_count) in
        [1, 3, 4, 8, 16, 33].into_iter().flat_map(|len| (2..=9).map(move |n| (len, n)))
    {
        let displacements: Vec<isize> = (0..run_count).map(|index| index * 7 % 11 * 40).collect();
        let ty = Type::hindexed_block(len, &displacements, &byte).unwrap();
        for count in [1, 3, 6] {
            check_moves(&mut rng, &ty, count, &format!("{count} of {ty}"));
        }
    }
}

#[test]
fn transposes_of_every_element_size() {
    let mut rng = Generator::new(0);
    for size in [1, 2, 3, 4, 8, 12, 16, 24] {
        for (rows, columns, pitch) in
            [(2, 3, 3), (8, 8, 8), (16, 32, 32), (35, 19, 21), (512 / size.max(4), 130, 144)]
        {
            let element = Type::contiguous(size, &Primitive::U8.into()).unwrap();
            let column = Type::vector(rows, 1, pitch, &element).unwrap();
            let ty = Type::resized(0, size as isize, &column).unwrap();
            check_moves(&mut rng, &ty, columns, &format!("{columns} of {ty}"));
        }
    }
}

/// Lists that span many megabytes are moved in prefetched batches.
#[test]
fn blocks_beyond_the_caches() {
    let displacements: Vec<isize> = (0..300).map(|index| index * index % 601 * 30_000).collect();
    let lens: Vec<usize> = (0..300).map(|index| 1 + index % 5).collect();
    let (memory, of) = (noise(30_011).repeat(601), Primitive::U8.into());
    for ty in
        [Type::indexed_block(3, &displacements, &of), Type::indexed(&lens, &displacements, &of)]
    {
        let (ty, mut out) = (ty.unwrap(), [0; 900]);
        let expected: Vec<u8> =
            Map::of(&ty).bytes(false).iter().map(|&at| memory[at as usize]).collect();
        let plan = ty.commit().unwrap();
        assert_eq!(plan.outgoing(&memory, 0, 1).unwrap().pack_range(7, &mut out), Ok(893));
        assert_eq!(out[..893], expected[7..]);

        let mut unpacked = vec![0; memory.len()];
        plan.unpack_into(&expected, &mut unpacked, 0, 1).unwrap();
        assert_eq!(plan.pack(&unpacked, 0, 1), Ok(expected));
    }
}

pub fn check_moves(rng: &mut Generator, ty: &Type, count: usize, case: &str) {
    let map = Map::of(ty).times(count);
    let ((low, high), slack) = (map.true_bounds(), rng.pick(&[0, 3]));
    let origin = (slack - low).max(0);
    let memory = noise((origin + high).max(0) as usize);
    let is_portable = !ty.contains(Primitive::LongDouble);
    for external in [false, true].into_iter().filter(|&external| is_portable || !external) {
        let expected = Expected::new(&map.bytes(external), &memory, origin);
        on_every_kernel(|kernel| {
            let plan = if external { ty.commit_external32() } else { ty.commit() }.unwrap();
            let case = format!("{kernel}, external32 {external}: {case}");
            expected.check(rng, &plan, &memory, origin as usize, count, &case);
        });
    }
}

struct Expected {
    packed: Vec<u8>,
    /// `None` if some byte would be written twice.
    unpacked: Option<Vec<u8>>,
}

impl Expected {
    fn new(displacements: &[isize], memory: &[u8], origin: isize) -> Self {
        let indices = || displacements.iter().map(|at| (origin + at) as usize);
        let (mut unpacked, mut written) = (vec![HOLE; memory.len()], vec![false; memory.len()]);
        indices().for_each(|index| unpacked[index] = memory[index]);
        let is_disjoint = indices().all(|index| !std::mem::replace(&mut written[index], true));
        Self {
            packed: indices().map(|index| memory[index]).collect(),
            unpacked: is_disjoint.then_some(unpacked),
        }
    }

    fn check(
        &self,
        rng: &mut Generator,
        plan: &Plan,
        memory: &[u8],
        origin: usize,
        count: usize,
        case: &str,
    ) {
        let size = self.packed.len();
        let mut boundaries: Vec<usize> =
            (0..6).map(|_| rng.next_in(0..=size)).chain([0, size]).collect();
        boundaries.sort_unstable();
        // Backwards, so that a piece which wrote past its end would corrupt a finished one.
        let pieces = || boundaries.windows(2).rev().map(|pair| pair[0]..pair[1]);

        // A tiny item is compiled only by its second copy.
        for _ in 0..if count == 1 { 2 } else { 1 } {
            let mut out = vec![HOLE; size + 1];
            assert_eq!(plan.pack_into(memory, origin, count, &mut out), Ok(size), "{case}");
            assert!(out.pop() == Some(HOLE) && out == self.packed, "pack, {case}");
        }
        let (outgoing, mut out) = (plan.outgoing(memory, origin, count).unwrap(), vec![HOLE; size]);
        for piece in pieces() {
            assert_eq!(outgoing.pack_range(piece.start, &mut out[piece.clone()]), Ok(piece.len()));
        }
        assert!(out == self.packed, "pack in pieces, {case}");

        let [mut whole, mut unpacked_in_pieces, mut copied] =
            [(); 3].map(|()| vec![HOLE; memory.len()]);
        let result = plan.unpack_into(&self.packed, &mut whole, origin, count);
        let Some(expected) = &self.unpacked else {
            assert_eq!(result, Err(PlanError::Overlap { count }), "{case}");
            return assert!(whole == unpacked_in_pieces, "a rejected unpack wrote, {case}");
        };
        assert!(result == Ok(size) && whole == *expected, "unpack, {case}");
        let mut incoming = plan.incoming(&mut unpacked_in_pieces, origin, count).unwrap();
        pieces().for_each(|piece| incoming.unpack_range(piece.start, &self.packed[piece]).unwrap());
        assert!(unpacked_in_pieces == *expected, "unpack in pieces, {case}");
        outgoing.copy_to(&mut plan.incoming(&mut copied, origin, count).unwrap()).unwrap();
        assert!(copied == *expected, "direct copy, {case}");
    }
}

#[test]
fn signatures_match_exactly_when_the_primitives_do() {
    for_random_types(check_signature);
}

pub fn check_signature(rng: &mut Generator, ty: &Type, count: usize, case: &str) {
    let mut members: Vec<Type> =
        Map::of(ty).times(count).entries.iter().map(|entry| entry.0.into()).collect();
    let flat = |members: &[Type]| {
        Type::structure(&vec![1; members.len()], &vec![0; members.len()], members).unwrap()
    };
    let hash = Type::contiguous(count, ty).unwrap().signature_hash();
    assert!(ty.signature_matches(count, &flat(&members), 1), "{case}");
    assert_eq!(flat(&members).signature_hash(), hash, "{case}");
    if let Some(last) = members.len().checked_sub(1) {
        let (a, b) = (rng.next_in(0..=last), rng.next_in(0..=last));
        members.swap(a, b);
        let (swapped, is_same) = (flat(&members), members[a] == members[b]);
        assert_eq!(ty.signature_matches(count, &swapped, 1), is_same, "{case}");
        assert_eq!(swapped.signature_hash() == hash, is_same, "{case}");
    }
}

#[test]
fn the_random_types_are_varied() {
    let (mut all, mut empty, mut long, mut overlapping) = (0, 0, 0, 0);
    for_random_types(|_, ty, count, _| {
        let mut bytes = Map::of(ty).times(count).bytes(false);
        bytes.sort_unstable();
        all += 1;
        empty += usize::from(bytes.is_empty());
        long += usize::from(bytes.len() >= 500);
        overlapping += usize::from(bytes.windows(2).any(|pair| pair[0] == pair[1]));
    });
    let percentages = [empty, long, overlapping].map(|count| 100 * count / all);
    assert!(
        percentages.iter().all(|percent| (5..50).contains(percent)),
        "percent: {percentages:?}"
    );
}
