//! The access patterns of simulation codes, each as a type and as a loop.

use layout_benchmarks::by_hand;
use layout_benchmarks::datatypes::{Contest, Element, Message};
use layout_runtime::layout::Primitive::{C32, C64, F32, F64, I32};
use layout_runtime::{ArrayOrder, Type, TypeError};

/// Each shape comes small, within L2, and large, beyond it.
pub fn all(contest: &mut Contest<'_>) {
    tiny(contest);
    halos::<32>(contest);
    halos::<256>(contest);
    weather::<24>(contest);
    weather::<192>(contest);
    lattice::<8>(contest);
    lattice::<32>(contest);
    particles::<4000>(contest);
    particles::<1_000_000>(contest);
    transposes::<48>(contest);
    transposes::<1024>(contest);
    nested::<8>(contest);
    nested::<128>(contest);
    strides::<{ 4 << 10 }>(contest);
    strides::<{ 4 << 20 }>(contest);
    records::<256>(contest);
    records::<200_000>(contest);
    external32::<1024>(contest);
    external32::<{ 1 << 20 }>(contest);
}

fn subarray(
    sizes: &[usize],
    subsizes: &[usize],
    starts: &[usize],
    of: &Type,
) -> Result<Type, TypeError> {
    Type::subarray(sizes, subsizes, starts, ArrayOrder::C, of)
}

/// A column of a 4 × 4 matrix: 32 bytes.
fn tiny(contest: &mut Contest<'_>) {
    let column = by_hand!(|matrix[16]: f64, packed[4]| {
        (0..4).for_each(|row| Move::one(&mut matrix[4 * row], &mut packed[row]));
    });
    contest.run("tiny", Message::of(1, Type::vector(4, 1, 4, &F64.into())), column);
}

/// The faces of an `N`³ grid with one layer of ghost cells. `x` runs fastest.
fn halos<const N: usize>(contest: &mut Contest<'_>) {
    let face = |subsizes: [usize; 3]| {
        Message::of(1, subarray(&[N + 2; 3], &subsizes, &[1; 3], &F64.into()))
    };
    let at = |z: usize, y: usize| ((z + 1) * (N + 2) + y + 1) * (N + 2) + 1;
    let x = by_hand!(|grid[(N + 2).pow(3)]: f64, packed[N * N]| {
        for z in 0..N {
            (0..N).for_each(|y| Move::one(&mut grid[at(z, y)], &mut packed[z * N + y]));
        }
    });
    contest.run("halo-x", face([N, N, 1]), x);
    let y = by_hand!(|grid[(N + 2).pow(3)]: f64, packed[N * N]| {
        (0..N).for_each(|z| Move::all(&mut grid[at(z, 0)..][..N], &mut packed[z * N..][..N]));
    });
    contest.run("halo-y", face([N, 1, N]), y);
    let z = by_hand!(|grid[(N + 2).pow(3)]: f64, packed[N * N]| {
        (0..N).for_each(|y| Move::all(&mut grid[at(0, y)..][..N], &mut packed[y * N..][..N]));
    });
    contest.run("halo-z", face([1, N, N]), z);
}

/// The halos, three cells deep, of four volumes and two surfaces in one struct.
fn weather<const N: usize>(contest: &mut Contest<'_>) {
    const LEVELS: [usize; 6] = [30, 30, 31, 30, 1, 1];
    const PLANES: usize = 123;
    let first_plane = |field: usize| LEVELS[..field].iter().sum::<usize>();
    let halos = |ny: usize, nx: usize| {
        let halo = |levels| {
            subarray(&[levels, N + 6, N + 6], &[levels, ny, nx], &[0, 3, 3], &F32.into()).unwrap()
        };
        let starts: [isize; 6] =
            std::array::from_fn(|field| (4 * first_plane(field) * (N + 6).pow(2)) as isize);
        Message::of(1, Type::structure(&[1; 6], &starts, &LEVELS.map(halo)))
    };
    let at = |plane: usize, y: usize| (plane * (N + 6) + y + 3) * (N + 6) + 3;
    let x = by_hand!(|fields[PLANES * (N + 6).pow(2)]: f32, packed[PLANES * N * 3]| {
        for (plane, packed) in packed.chunks_exact_mut(N * 3).enumerate() {
            (0..N).for_each(|y| Move::all(&mut fields[at(plane, y)..][..3], &mut packed[3 * y..][..3]));
        }
    });
    contest.run("arrays-x", halos(N, 3), x);
    let y = by_hand!(|fields[PLANES * (N + 6).pow(2)]: f32, packed[PLANES * N * 3]| {
        for (plane, packed) in packed.chunks_exact_mut(N * 3).enumerate() {
            (0..3).for_each(|y| Move::all(&mut fields[at(plane, y)..][..N], &mut packed[N * y..][..N]));
        }
    });
    contest.run("arrays-y", halos(3, N), y);
}

/// Faces of an `L`⁴ lattice of colour vectors: three complex numbers.
fn lattice<const L: usize>(contest: &mut Contest<'_>) {
    let site = Type::contiguous(3, &C32.into()).unwrap();
    let face = |subsizes: [usize; 4]| Message::of(1, subarray(&[L; 4], &subsizes, &[0; 4], &site));
    let x = by_hand!(|sites[6 * L.pow(4)]: f32, packed[6 * L.pow(3)]| {
        (0..L.pow(3)).for_each(|row| Move::all(&mut sites[6 * L * row..][..6], &mut packed[6 * row..][..6]));
    });
    contest.run("lattice-x", face([L, L, L, 1]), x);
    let y = by_hand!(|sites[6 * L.pow(4)]: f32, packed[6 * L.pow(3)]| {
        for (plane, packed) in sites.chunks_exact_mut(6 * L * L).zip(packed.chunks_exact_mut(6 * L)) {
            Move::all(&mut plane[..6 * L], packed);
        }
    });
    contest.run("lattice-y", face([L, L, 1, L]), y);
}

/// About one in eight of `0..len`, at irregular intervals, ascending.
pub fn chosen(len: usize) -> Vec<usize> {
    let scramble = |index: usize| {
        let mixed = (index as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        (mixed ^ mixed >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15)
    };
    (0..len).filter(|&index| scramble(index) >> 61 == 0).collect()
}

/// Those of `N` particles that lie near a boundary.
fn particles<const N: usize>(contest: &mut Contest<'_>) {
    let chosen = chosen(N);
    let scaled = |by: usize| chosen.iter().map(|index| (by * index) as isize).collect::<Vec<_>>();
    let scalars = by_hand!(|values[N]: f32, packed[chosen.len()]| {
        chosen.iter().zip(packed).for_each(|(&index, packed)| Move::one(&mut values[index], packed));
    });
    contest.run(
        "gather-f32",
        Message::of(1, Type::indexed_block(1, &scaled(1), &F32.into())),
        scalars,
    );

    // Positions, velocities and charges, in an array each.
    let [vectors, charges] =
        [3, 1].map(|len| Type::indexed_block(len, &scaled(len), &F64.into()).unwrap());
    let starts = [0, 24 * N as isize, 48 * N as isize];
    let ty = Type::structure(&[1; 3], &starts, &[vectors.clone(), vectors, charges]);
    let atoms = by_hand!(|arrays[7 * N]: f64, packed[7 * chosen.len()]| {
        let (vectors, charges) = packed.split_at_mut(6 * chosen.len());
        for (array, packed) in vectors.chunks_exact_mut(3 * chosen.len()).enumerate() {
            for (&index, packed) in chosen.iter().zip(packed.as_chunks_mut::<3>().0) {
                Move::all(&mut arrays[3 * (array * N + index)..][..3], packed);
            }
        }
        chosen.iter().zip(charges).for_each(|(&index, packed)| Move::one(&mut arrays[6 * N + index], packed));
    });
    contest.run("gather-atoms", Message::of(1, ty), atoms);

    // Cells with room for eight values, of which one to seven are there.
    let lens: Vec<usize> = chosen.iter().map(|index| 1 + index % 7).collect();
    let total: usize = lens.iter().sum();
    let cells = by_hand!(|cells[8 * N]: f64, packed[total]| {
        let mut next = 0;
        for (&index, &len) in chosen.iter().zip(&lens) {
            Move::all(&mut cells[8 * index..][..len], &mut packed[next..][..len]);
            next += len;
        }
    });
    contest.run(
        "gather-ragged",
        Message::of(1, Type::indexed(&lens, &scaled(8), &F64.into())),
        cells,
    );
}

/// An `N` × `N` matrix by columns, as between the passes of an FFT.
fn transposes<const N: usize>(contest: &mut Contest<'_>) {
    fn transpose<E: Element, const N: usize, const PARTS: usize>(
        contest: &mut Contest<'_>,
        name: &str,
        of: Type,
    ) {
        let columns = by_hand!(|matrix[PARTS * N * N]: E, packed[PARTS * N * N]| {
            let (matrix, packed) = (matrix.as_chunks_mut::<PARTS>().0, packed.as_chunks_mut().0);
            for column in 0..N {
                (0..N).for_each(|row| Move::one(&mut matrix[row * N + column], &mut packed[column * N + row]));
            }
        });
        let column = Type::vector(N, 1, N as isize, &of).unwrap();
        contest.run(name, Message::of(N, Type::resized(0, of.extent(), &column)), columns);
    }
    transpose::<f64, N, 2>(contest, "transpose-c64", C64.into());
    transpose::<f64, N, 1>(contest, "transpose-f64", F64.into());
}

/// Every other point on each axis of a 64 × 2`N` × 2`N` grid, as in multigrid restriction.
fn nested<const N: usize>(contest: &mut Contest<'_>) {
    let row = Type::vector(N, 1, 2, &F32.into()).unwrap();
    let plane = Type::hvector(N, 1, 16 * N as isize, &row).unwrap();
    let coarse = by_hand!(|grid[256 * N * N]: f32, packed[32 * N * N]| {
        for z in 0..32 {
            for y in 0..N {
                let (row, packed) = (&mut grid[(2 * z * N + y) * 4 * N..][..2 * N], &mut packed[(z * N + y) * N..][..N]);
                (0..N).for_each(|x| Move::one(&mut row[2 * x], &mut packed[x]));
            }
        }
    });
    contest.run(
        "nested",
        Message::of(1, Type::hvector(32, 1, (32 * N * N) as isize, &plane)),
        coarse,
    );
}

/// One channel of interleaved data, `BYTES` in all.
fn strides<const BYTES: usize>(contest: &mut Contest<'_>) {
    fn stride<E: Element, const BYTES: usize, const STEP: usize>(
        contest: &mut Contest<'_>,
        name: &str,
    ) {
        let channel = by_hand!(|all[STEP * BYTES / size_of::<E>()]: E, packed[BYTES / size_of::<E>()]| {
            all.as_chunks_mut::<STEP>().0.iter_mut().zip(packed).for_each(|(group, packed)| Move::one(&mut group[0], packed));
        });
        let ty = Type::vector(BYTES / size_of::<E>(), 1, STEP as isize, &Type::of::<E>());
        contest.run(name, Message::of(1, ty), channel);
    }
    stride::<u8, BYTES, 3>(contest, "stride-u8");
    stride::<u16, BYTES, 2>(contest, "stride-u16");
    stride::<f32, BYTES, 4>(contest, "stride-f32");
    stride::<f64, BYTES, 2>(contest, "stride-f64");
}

/// The id and the position of `N` particles of 56 bytes.
fn records<const N: usize>(contest: &mut Contest<'_>) {
    let fields = Type::structure(&[1, 3], &[0, 8], &[I32.into(), F64.into()]).unwrap();
    let some_fields = by_hand!(|particles[14 * N]: u32, packed[7 * N]| {
        for (particle, packed) in particles.as_chunks_mut::<14>().0.iter_mut().zip(packed.as_chunks_mut::<7>().0) {
            Move::one(&mut particle[0], &mut packed[0]);
            Move::all(&mut particle[2..8], &mut packed[1..]);
        }
    });
    contest.run("fields", Message::of(N, Type::resized(0, 56, &fields)), some_fields);
}

/// `N` doubles side by side, and `N` integers with gaps, to and from big-endian.
fn external32<const N: usize>(contest: &mut Contest<'_>) {
    let dense = by_hand!(|values[N]: u64, packed[N]| {
        values.iter_mut().zip(packed).for_each(|(value, packed)| Move::mapped(value, packed, u64::to_be));
    });
    contest.run("external32-dense", Message::of(N, Ok(F64.into())).external32(), dense);
    let strided = by_hand!(|values[2 * N]: u32, packed[N]| {
        (0..N).for_each(|index| Move::mapped(&mut values[2 * index], &mut packed[index], u32::to_be));
    });
    contest.run(
        "external32-stride",
        Message::of(1, Type::vector(N, 1, 2, &I32.into())).external32(),
        strided,
    );
}
