//! Types that are large or deep as a whole, though each part is small.

use std::assert_matches;

use layout_hdf5::{Cause, Records, Result};
use layout_runtime::layout::{Field, Fields, Kind};
use layout_runtime::{Datatype, Layout};

use crate::support::TestFile;

/// `depth` levels of structs, each with `width` fields.
fn tree(width: usize, depth: usize) -> Layout {
    (0..depth).fold(u8::LAYOUT.clone(), |inner, _| {
        let field = |at: usize| Field::owned(format!("f{at}"), at * inner.size(), inner.clone());
        let fields = Fields::owned((0..width).map(field).collect());
        Layout::owned("", width * inner.size(), 1, Kind::Struct(fields)).unwrap()
    })
}

/// The layout that HDF5's own description gives back.
fn stored(layout: &Layout) -> Result<Layout> {
    let file = TestFile::new();
    let records = Records::create_as(layout, file.new_dataset_builder(), "x", 1)?;
    Ok(Records::without_manifest(records.dataset().clone())?.layout().clone())
}

#[test]
fn fields_count_at_every_depth() {
    assert_eq!(stored(&tree(30, 2)).unwrap(), tree(30, 2));
    assert_matches!(stored(&tree(2, 17)).unwrap_err().cause(), Cause::TypeTooLarge);
}

#[test]
fn the_deepest_layout_comes_back() {
    let deepest = tree(1, Layout::MAX_DEPTH);
    assert_eq!(stored(&deepest).unwrap(), deepest);
}

#[test]
fn too_many_dimensions_are_named() {
    let array =
        |rank| (0..rank).try_fold(u8::LAYOUT.clone(), |of, _| Layout::array(of, 1)).unwrap();
    assert_eq!(stored(&array(32)).unwrap().size(), 1);
    let file = TestFile::new();
    let dataset = Records::create::<u8>(file.new_dataset_builder(), "x", vec![1; 33]);
    for error in [stored(&array(33)).unwrap_err(), dataset.unwrap_err()] {
        assert!(error.to_string().contains("33 dimensions are more than the 32"), "{error}");
    }
}
