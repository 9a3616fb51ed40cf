//! `ndarray` arrays and views.
#![expect(clippy::reversed_empty_ranges, reason = "in `s!`, a negative index counts from the end")]

use layout_runtime::file::{Reader, npy};
use ndarray::{Array, Array0, Array2, Array3, ArrayD, ShapeBuilder, s};

use crate::streams::write_in_memory;
use crate::support::{Scratch, assert_fails};

#[test]
fn views_of_any_strides_are_saved_and_filled_in_row_major_order() {
    let shape = (7, 150, 200);
    let grid = Array::from_shape_fn(shape, |(i, j, k)| (i as u8, (j * 1000 + k) as u64));
    let plane = grid.slice(s![..1, .., ..]);
    let views = [
        grid.view(),
        grid.t(),
        grid.slice(s![1..6, 1..-1, 1..-1]),
        grid.slice(s![..;-2, ..;3, ..;-1]),
        grid.slice(s![.., ..0, ..;2]),
        plane.broadcast((3, 150, 200)).unwrap(),
    ];
    for view in views {
        let records: Vec<_> = view.iter().copied().collect();
        let bytes = write_in_memory(|file| file.ndarray("a", &view));
        assert!(bytes == write_in_memory(|file| file.shaped("a", &records, view.shape())));
        let file = Reader::from_bytes(bytes).unwrap();
        let array = file.array("a").unwrap();
        let owned: Array3<(u8, u64)> = array.read_ndarray().unwrap();
        assert!(owned == view);

        let (rows, columns, depth) = view.dim();
        let mut target = Array3::from_elem((rows + 2, columns, depth).f(), (9_u8, 9_u64));
        array.read_into_ndarray(&mut target.slice_mut(s![1..-1, .., ..;-1])).unwrap();
        assert!(target.slice(s![1..-1, .., ..;-1]) == view);
        assert!(target.slice(s![..;rows + 1, .., ..]).iter().all(|&record| record == (9, 9)));
    }
}

#[test]
fn shapes_must_agree() {
    let scratch = Scratch::new();
    let grid = ndarray::array![[1_u8, 2, 3], [4, 5, 6]];
    npy::save_ndarray(scratch.path("a.npy"), &grid.t()).unwrap();
    let file = Reader::open(scratch.path("a.npy")).unwrap();
    let array = file.array("").unwrap();
    let rows: ArrayD<[u16; 2]> = array.read_ndarray().unwrap();
    assert_eq!(rows.as_slice().unwrap(), [[1, 4], [2, 5], [3, 6]]);
    let scalar: Result<Array0<u8>, _> = array.read_ndarray();
    assert_fails(scalar, &["[3, 2]", "0 dimensions"]);
    assert_fails(
        array.read_into_ndarray(&mut Array2::<u8>::zeros((2, 3))),
        &["[3, 2], not [2, 3]"],
    );
}
