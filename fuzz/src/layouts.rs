//! What must hold for any layout, and for any pair of them.

use layout_runtime::convert::{Columns, Conversion, Matching, differences};
use layout_runtime::export::CHeader;
use layout_runtime::{Layout, Type, inspect};

use crate::reading::{Reading, make_valid};
use crate::{HOLE, assert_printable, noise, on_every_kernel};

/// Larger layouts are described and planned, but given no records.
const MAX_SIZE: usize = 4096;

/// Up to `count` valid records with noise in their padding.
pub fn records(layout: &Layout, count: usize) -> Vec<u8> {
    let count = count.min(MAX_SIZE / layout.size().max(1));
    let mut images = noise(count * layout.size());
    (0..count).for_each(|index| make_valid(layout, &mut images[index * layout.size()..]));
    images
}

pub fn check_layout(layout: &Layout) {
    let again = Layout::from_json(&layout.to_json()).unwrap();
    assert_eq!(again, *layout);
    assert_eq!(again.layout_fingerprint(), layout.layout_fingerprint());
    assert_eq!(again.schema_fingerprint(), layout.schema_fingerprint());
    assert_eq!(differences(layout, &again).to_vec(), []);
    assert_printable(layout);
    let mut header = CHeader::new();
    header.add(layout);
    assert_printable(header);
    if let Ok(ty) = Type::from_layout(layout) {
        assert_eq!((ty.size(), ty.extent()), (layout.packed_size(), layout.size() as isize));
    }

    let dirty = records(layout, 5);
    let clean = Reading::of_image(layout, &dirty).unwrap().image;
    let (mut scrubbed, mut converted) = (dirty.clone(), vec![HOLE; dirty.len()]);
    inspect::scrub(layout, &mut scrubbed).unwrap();
    assert!(scrubbed == clean, "scrub");
    assert_eq!(inspect::dirty_padding(layout, &dirty).unwrap().count() == 0, dirty == clean);
    let conversion = Conversion::new(layout, &again, Matching::Exact).unwrap();
    conversion.convert(&dirty, &mut converted).unwrap();
    assert!(conversion.is_identity() && converted == clean, "conversion to itself");

    let (columns, count) = (Columns::new(layout), dirty.len() / layout.size().max(1));
    let mut split: Vec<_> = columns.iter().map(|of| vec![HOLE; of.size() * count]).collect();
    let mut joined = vec![HOLE; dirty.len()];
    columns.split(&dirty, &mut split).unwrap();
    columns.join(&split, &mut joined).unwrap();
    assert!(joined == clean, "columns");

    for images in [noise(dirty.len()), vec![0; dirty.len()], dirty] {
        let found = inspect::check(layout, &images).inspect_err(|error| assert_printable(error));
        assert_eq!(
            found.err().map(|error| error.record()),
            Reading::of_image(layout, &images).err()
        );
    }
}

/// Checks the conversion of `stored`, which may be any whole records, if the layouts have one.
pub fn check_pair(from: &Layout, to: &Layout, stored: &[u8]) -> bool {
    assert_printable(differences(from, to));
    let exact = Conversion::new(from, to, Matching::Exact);
    let conversion = match Conversion::new(from, to, Matching::Subset) {
        Ok(conversion) => conversion,
        Err(mismatch) => {
            assert!(mismatch.obstacles().count() > 0 && exact.is_err(), "{mismatch}");
            return false;
        }
    };
    if from.size() == 0 || to.size() > MAX_SIZE {
        return true;
    }

    let (images, fault) = one_by_one(&conversion, stored);
    assert!(Reading::of_image(to, &images).is_ok_and(|it| it.image == images), "invalid or dirty");
    on_every_kernel(|kernel| {
        let mut all = vec![HOLE; stored.len() / from.size() * to.size()];
        let result = Conversion::new(from, to, Matching::Subset).unwrap().convert(stored, &mut all);
        assert_eq!(result.err().map(|error| error.record()), fault, "{kernel}");
        assert!(all.starts_with(&images), "{kernel} differs from single records");
    });
    if let Ok(Reading { image: clean, .. }) = Reading::of_image(from, stored) {
        assert!(one_by_one(&conversion, &clean) == (images.clone(), fault), "padding matters");
    }
    // Nothing is rounded, so the way back leads to a record that converts alike.
    if let (Ok(forth), Ok(back)) = (exact, Conversion::new(to, from, Matching::Exact))
        && to.size() > 0
        && let (returned, None) = one_by_one(&back, &images)
    {
        assert!(one_by_one(&forth, &returned) == (images, None), "there and back");
    }
    true
}

/// The converted records before the first that fails, and its index.
fn one_by_one(conversion: &Conversion, stored: &[u8]) -> (Vec<u8>, Option<usize>) {
    let mut images = Vec::new();
    let fault = stored.chunks(conversion.stored_size()).position(|record| {
        let mut image = vec![!HOLE; conversion.target_size()];
        let result = conversion.convert(record, &mut image);
        result.map(|()| images.extend(image)).inspect_err(|error| assert_printable(error)).is_err()
    });
    (images, fault)
}
