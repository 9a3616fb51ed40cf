//! Messages large enough to be prefetched, and with the `rayon` feature to be cut into parts.

use layout_runtime::Type;

use crate::{HOLE, noise};

/// Checks `count` items of `ty` against the displacement and length of each of their runs.
fn check_runs(ty: &Type, count: usize, runs: impl Iterator<Item = (usize, usize)>) {
    let memory = noise(ty.extent() as usize * (count - 1) + ty.true_ub() as usize);
    let (mut packed, mut unpacked) = (Vec::new(), vec![HOLE; memory.len()]);
    for (start, len) in runs {
        packed.extend_from_slice(&memory[start..start + len]);
        unpacked[start..start + len].copy_from_slice(&memory[start..start + len]);
    }
    assert!(packed.len() > 16 << 20);

    let (plan, mut out) = (ty.commit().unwrap(), vec![HOLE; memory.len()]);
    assert!(plan.pack(&memory, 0, count).unwrap() == packed);
    plan.unpack_into(&packed, &mut out, 0, count).unwrap();
    assert!(out == unpacked);
}

#[test]
fn many_items_with_holes() {
    let (ty, count) = (Type::vector(2, 37, 40, &Type::of::<u8>()).unwrap(), 230_003);
    check_runs(&ty, count, (0..count).flat_map(|item| [(item * 77, 37), (item * 77 + 40, 37)]));
}

#[test]
fn one_transposed_matrix() {
    let (rows, columns) = (1031, 1033);
    let column = Type::vector(rows, 2, 2 * columns as isize, &Type::of::<f64>()).unwrap();
    let matrix = Type::hvector(columns, 1, 16, &column).unwrap();
    let cells = (0..columns).flat_map(|x| (0..rows).map(move |y| (16 * (y * columns + x), 16)));
    check_runs(&matrix, 1, cells);
}
