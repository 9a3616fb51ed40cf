//! The hash that is equal on all machines.

use layout_runtime::{Datatype, content_hash};

use crate::for_each_kernel;

#[derive(Datatype)]
#[repr(C)]
struct Site {
    level: u8,
    id: u32,
    energy: Option<f64>,
}

fn create_sites(count: u32) -> Vec<Site> {
    let energy = |id| (id % 2 == 1).then_some(f64::from(id) * 0.5);
    (0..count).map(|id| Site { level: id as u8, id, energy: energy(id) }).collect()
}

/// The expected values are from Python: `xxhash.xxh3_128` of `struct.pack("<BIBd", ...)` per record.
#[test]
fn the_hash_equals_that_of_the_reference_implementation() {
    for_each_kernel(|_| {
        assert_eq!(content_hash(&create_sites(0)), 0x99aa06d3014798d86001c324468d497f);
        assert_eq!(content_hash(&create_sites(2)), 0x23574f618ee3bfaf0e102157f91549d6);
        assert_eq!(content_hash(&create_sites(5000)), 0x11804f77ba1cc47087d3425fba60661a);
    });
}

#[test]
fn the_hash_does_not_depend_on_field_offsets() {
    let reordered = create_sites(100).into_iter().map(|site| (site.level, site.id, site.energy));
    assert_eq!(content_hash(&reordered.collect::<Vec<_>>()), content_hash(&create_sites(100)));
}
