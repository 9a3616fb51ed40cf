//! Strides, faces and transposes, beside PyTorch's `copy_`.

use layout_gpu::Device;
use layout_runtime::Type;
use serde_json::json;

use crate::peers::PyTorch;
use crate::{Result, SIZE, geometric_mean, measure};

/// A shape, strides and an offset, in elements: the arguments of PyTorch's `as_strided`.
type View<'a> = (&'a [usize], &'a [usize], usize);

/// The side of a cube of `f64` that fills `SIZE`.
const SIDE: usize = 512;
const PLANE: usize = SIDE * SIDE;

/// The name, the element size and the view of each case.
const CASES: &[(&str, usize, View<'_>)] = &[
    ("every second f32", 4, (&[1 << 27], &[2], 0)),
    ("every eighth f64", 8, (&[1 << 24], &[8], 0)),
    ("16 of every 64 f32", 4, (&[1 << 22, 16], &[64, 1], 0)),
    ("interior of 512³ f64", 8, (&[SIDE - 2; 3], &[PLANE, SIDE, 1], PLANE + SIDE + 1)),
    ("x face of 512³ f64", 8, (&[SIDE; 2], &[PLANE, SIDE], 0)),
    ("y face of 512³ f64", 8, (&[SIDE; 2], &[PLANE, 1], 0)),
    ("z face of 512³ f64", 8, (&[SIDE; 2], &[SIDE, 1], 0)),
    ("transpose of 16384² f32", 4, (&[16384; 2], &[1, 16384], 0)),
    ("transpose of 11585² f64", 8, (&[11585; 2], &[1, 11585], 0)),
    ("axes of 512³ f64 reversed", 8, (&[SIDE; 3], &[1, SIDE, PLANE], 0)),
    ("transpose of n × 3 f32", 4, (&[3, SIZE / 12], &[1, 3], 0)),
];

pub(crate) fn print_table(device: &Device) -> Result<()> {
    let mut pytorch = PyTorch::start()?;
    println!("\n| view | call | µs | PyTorch, µs | speed-up |\n|---|---|---|---|---|");
    let mut speedups = Vec::new();
    for &(name, element_size, view) in CASES {
        speedups.extend(print_rows(device, &mut pytorch, name, element_size, SIZE, &[view])?);
    }

    // The faces leave out the edges, so that they can be unpacked together.
    let (side, plane, shape) = (128, 128 * 128, [126; 2]);
    let axes = [(plane, [side, 1]), (side, [plane, 1]), (1, [plane, side])];
    let faces: Vec<View<'_>> = (axes.iter())
        .flat_map(|(normal, strides)| {
            [0, side - 1]
                .map(|layer| (&shape[..], &strides[..], layer * normal + strides[0] + strides[1]))
        })
        .collect();
    print_rows(device, &mut pytorch, "six faces of 128³ f64", 8, 8 * side * plane, &faces)?;
    println!("\nSpeed-up without the six faces: geometric mean {:.2}.", geometric_mean(&speedups));
    Ok(())
}

/// Packs and unpacks all `views` of an array of `size` bytes, and returns the two speed-ups.
fn print_rows(
    device: &Device,
    pytorch: &mut PyTorch,
    name: &str,
    element_size: usize,
    size: usize,
    views: &[View<'_>],
) -> Result<Vec<f64>> {
    let (mut displacements, mut types) = (Vec::new(), Vec::new());
    for &(shape, strides, offset) in views {
        let mut ty = Type::contiguous(element_size, &Type::of::<u8>())?;
        for (&count, &stride) in shape.iter().zip(strides).rev() {
            ty = Type::hvector(count, 1, (stride * element_size) as isize, &ty)?;
        }
        displacements.push((offset * element_size) as isize);
        types.push(ty);
    }
    let plan = device.commit(&Type::structure(&vec![1; views.len()], &displacements, &types)?)?;
    let mut memory = device.allocate_zeroed::<u8>(size)?;
    let mut packed = plan.pack(&memory, 0, 1)?;

    let mut speedups = Vec::new();
    for (call, is_unpack) in [("pack_into", false), ("unpack_into", true)] {
        let seconds = measure(device, || {
            match is_unpack {
                false => plan.pack_into(&memory, 0, 1, &mut packed)?,
                true => plan.unpack_into(&packed, &mut memory, 0, 1)?,
            };
            Ok(())
        })?;
        let len = size / element_size;
        let peer =
            pytorch.measure(
            &json!({"len": len, "element_size": element_size, "views": views, "is_unpack": is_unpack}),
        )?;
        println!(
            "| {name} | {call} | {:.1} | {:.1} | {:.2} |",
            1e6 * seconds,
            1e6 * peer,
            peer / seconds
        );
        speedups.push(peer / seconds);
    }
    Ok(speedups)
}
