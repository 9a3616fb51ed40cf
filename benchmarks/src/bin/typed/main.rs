//! Typed plans and columns of an everyday struct, beside the loops that a user would write.

use std::hint::black_box;

use layout_benchmarks::{Bench, Goal, LOOP, Measurement, OURS};
use layout_runtime::{ArrayOrder, Buffer, Datatype, Type, convert, image, pack};

/// 40 bytes, 5 of them padding.
#[derive(Datatype, Clone, Copy, PartialEq)]
#[repr(C)]
struct Particle {
    x: f64,
    y: f64,
    z: f64,
    mass: f32,
    id: u32,
    cell: u16,
    alive: bool,
}

fn create_particles(count: usize) -> Vec<Particle> {
    let create = |id: u32| {
        let (x, cell, alive) = (f64::from(id), id as u16, id.is_multiple_of(3));
        Particle { x, y: -x, z: 0.5 * x, mass: 1.5, id, cell, alive }
    };
    (0..count as u32).map(create).collect()
}

fn main() {
    let mut bench = Bench::from_args(&[OURS, LOOP]);
    for count in [100, 10_000] {
        time_checked_unpack(&mut bench, count);
    }
    for count in [8, 7000] {
        time_split(&mut bench, count);
    }
    for count in [1000, 100_000, 10_000_000] {
        time_existing_columns(&mut bench, count);
    }
    time_option_face(&mut bench, "rows", [1, 32, 32]);
    time_option_face(&mut bench, "strided", [32, 32, 1]);

    let get_worst =
        |word| bench.ratios(&[LOOP], |case: &Measurement| case.has_any(&[word])).worst();
    Goal::print_all(&[
        Goal::new("a checked unpack, worst case", get_worst("checked-unpack"), 1.0, 0.7),
        Goal::new("a split, worst case", get_worst("split"), 1.0, 0.7),
    ]);
}

/// Two fields, one a `bool`, into `count` listed records of four times as many.
fn time_checked_unpack(bench: &mut Bench, count: usize) {
    let name = format!("checked-unpack/{count}");
    if !bench.wants(&name, 9 * count) {
        return;
    }
    let indices: Vec<usize> = (0..count).map(|index| 4 * index + index * index % 7 % 4).collect();
    let displacements: Vec<isize> = indices.iter().map(|&index| index as isize).collect();
    let fields = Type::of_fields::<Particle>(&["x", "alive"]).unwrap();
    let plan = Type::indexed_block(1, &displacements, &fields).unwrap().commit_for().unwrap();
    let expected = create_particles(4 * count);
    let message = plan.pack(&expected, 0, 1).unwrap();

    // Like the plan, it writes all of the message or nothing.
    let unpack_by_hand = |particles: &mut Vec<Particle>| {
        let (entries, _) = black_box(&message).as_chunks::<9>();
        if entries.iter().fold(0, |bits, entry| bits | entry[8]) > 1 {
            return false;
        }
        for (&[x @ .., alive], &index) in entries.iter().zip(&indices) {
            let particle = &mut particles[index];
            (particle.x, particle.alive) = (f64::from_ne_bytes(x), alive != 0);
        }
        true
    };
    let reset = |particles: &mut Vec<Particle>| {
        for &index in &indices {
            (particles[index].x, particles[index].alive) = (-1.0, !expected[index].alive);
        }
    };
    let is_correct = |particles: &mut Vec<Particle>, is_ok: bool| is_ok && *particles == expected;
    let mut case = bench.case(&name, message.len(), expected.clone(), reset);
    case.add(OURS, |particles| plan.unpack_into(&message, particles, 0, 1).is_ok(), is_correct);
    case.add(LOOP, unpack_by_hand, is_correct);
    case.run();
}

/// One new vector per field.
fn time_split(bench: &mut Bench, count: usize) {
    let (name, len) = (format!("split/{count}"), count * size_of::<Particle>());
    if !bench.wants(&name, len) {
        return;
    }
    let particles = create_particles(count);
    macro_rules! columns {
        ($map:expr, $particles:expr) => {
            columns!($map, $particles, x y z mass id cell alive)
        };
        ($map:expr, $particles:expr, $($field:ident)*) => {
            ($($map($particles.iter().map(|particle| particle.$field).collect::<Vec<_>>())),*)
        };
    }
    let by_hand = columns!(std::convert::identity, particles);
    let expected: [Vec<u8>; 7] = columns!(|column: Vec<_>| image(&column), particles).into();

    let mut case = bench.case(&name, len, (), |()| ());
    case.add(
        OURS,
        |()| convert::split(black_box(&particles)),
        |(), columns| columns.iter().map(|column| &column[..]).eq(&expected),
    );
    case.add(
        LOOP,
        |()| {
            let particles = black_box(&particles);
            columns!(std::convert::identity, particles)
        },
        |(), columns| columns == by_hand,
    );
    case.run();
}

/// `split_into` and `join`, beside loops that make one pass over the records and check no bounds.
fn time_existing_columns(bench: &mut Bench, count: usize) {
    let len = count * size_of::<Particle>();
    let [split_name, join_name] = ["split-into", "join"].map(|job| format!("{job}/{count}"));
    if !bench.wants(&split_name, len) && !bench.wants(&join_name, len) {
        return;
    }
    let particles = create_particles(count);
    let columns = convert::split(&particles);
    macro_rules! time_fields {
        ($($field:ident)*) => {
            $(let $field: Vec<_> = particles.iter().map(|particle| particle.$field).collect();)*
            let expected = [$(image(&$field)),*];

            let outputs = (expected.clone(), ($($field.clone()),*));
            let mut case = bench.case(&split_name, len, outputs, |(slices, ($($field),*))| {
                slices.iter_mut().for_each(|slice| slice.fill(0xBE));
                $($field.fill(Default::default());)*
            });
            case.add(
                OURS,
                |(slices, _)| convert::split_into(&particles, slices).unwrap(),
                |(slices, _), ()| *slices == expected,
            );
            case.add(
                LOOP,
                |(_, ($($field),*))| {
                    $(let $field = &mut $field[..count];)*
                    for (index, particle) in particles[..count].iter().enumerate() {
                        $($field[index] = particle.$field;)*
                    }
                },
                |(_, ($($field),*)), ()| [$(image($field)),*] == expected,
            );
            case.run();

            let mut case = bench.case(&join_name, len, (), |()| ());
            let join = |(): &mut ()| convert::join::<Particle>(&columns).unwrap();
            case.add(OURS, join, |(), joined| *joined == particles);
            let join_by_hand = |(): &mut ()| {
                $(let $field = &$field[..count];)*
                // A `Buffer` requests huge pages.
                let mut joined = Buffer::with_capacity(count).into_vec();
                joined.extend((0..count).map(|index| Particle { $($field: $field[index]),* }));
                joined
            };
            case.add(LOOP, join_by_hand, |(), joined| joined == particles);
            case.run();
        };
    }
    time_fields!(x y z mass id cell alive);
}

#[derive(Datatype, Clone, Copy, PartialEq)]
#[repr(C)]
struct Cell {
    density: f64,
    partner: Option<u32>,
}

/// A face of a 34³ grid of cells that hold an `Option`.
fn time_option_face(bench: &mut Bench, shape: &str, sizes: [usize; 3]) {
    let create = |id: u32| Cell { density: id.into(), partner: (id % 5 < 3).then_some(id) };
    let cells: Vec<Cell> = (0..34 * 34 * 34).map(create).collect();
    let face = Type::subarray(&[34; 3], &sizes, &[1; 3], ArrayOrder::C, &Type::of::<Cell>());
    let plan = face.unwrap().commit_for::<Cell>().unwrap();
    let get_rows = move || {
        let [planes, rows, len] = black_box(sizes);
        let starts = (1..=planes).flat_map(move |i| (1..=rows).map(move |j| (i * 34 + j) * 34 + 1));
        starts.map(move |start| start..start + len)
    };
    let message = pack(&get_rows().flatten().map(|index| cells[index]).collect::<Vec<_>>());

    let name = format!("option-face/{shape}/pack");
    if bench.wants(&name, message.len()) {
        let pack_by_hand = |out: &mut Vec<u8>| {
            let mut entries = out.as_chunks_mut::<13>().0.iter_mut();
            get_rows().for_each(|row| {
                for (cell, entry) in cells[row].iter().zip(&mut entries) {
                    entry[..8].copy_from_slice(&cell.density.to_ne_bytes());
                    entry[8] = cell.partner.is_some().into();
                    entry[9..].copy_from_slice(&cell.partner.unwrap_or(0).to_ne_bytes());
                }
            });
        };
        let mut case = bench.case(&name, message.len(), message.clone(), |out| out.fill(0xBE));
        case.add(OURS, |out| plan.pack_into(&cells, 0, 1, out).unwrap(), |out, _| *out == message);
        case.add(LOOP, pack_by_hand, |out, ()| *out == message);
        case.run();
    }

    let name = format!("option-face/{shape}/unpack");
    if bench.wants(&name, message.len()) {
        let unpack_by_hand = |grid: &mut Vec<Cell>| {
            let (entries, _) = black_box(&message).as_chunks::<13>();
            assert!(entries.iter().fold(0, |bits, entry| bits | entry[8]) <= 1);
            let mut entries = entries.iter();
            get_rows().for_each(|row| {
                for (cell, &[density @ .., tag, a, b, c, d]) in
                    grid[row].iter_mut().zip(&mut entries)
                {
                    let partner = (tag == 1).then_some(u32::from_ne_bytes([a, b, c, d]));
                    *cell = Cell { density: f64::from_ne_bytes(density), partner };
                }
            });
        };
        let reset = |grid: &mut Vec<Cell>| get_rows().for_each(|row| grid[row].fill(create(1)));
        let mut case = bench.case(&name, message.len(), cells.clone(), reset);
        case.add(
            OURS,
            |grid| plan.unpack_into(&message, grid, 0, 1).unwrap(),
            |grid, _| *grid == cells,
        );
        case.add(LOOP, unpack_by_hand, |grid, ()| *grid == cells);
        case.run();
    }
}
