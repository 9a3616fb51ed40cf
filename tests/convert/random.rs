//! Seeded pairs of layouts, on every kernel.

use layout_runtime::convert::{Columns, Conversion, Matching, differences};

use crate::generator::Random;
use crate::kernels::for_each_kernel;

/// Counts on either side of a vector group and of a block.
fn choose_record_count(random: &mut Random, size: usize) -> usize {
    random.pick(&[0, 1, 2, 7, 33, 130, 700]).min(1 + 20_000 / size.max(1))
}

#[test]
fn related_layouts_convert_to_the_expected_image() {
    for seed in 0..600 {
        let mut random = Random::new(seed);
        let related = random.generate_pair(1 + seed as usize % 3);
        let [from, to] = &related.layouts;
        let count = choose_record_count(&mut random, from.size().max(to.size()));
        let [stored, expected] = random.generate_records(&related, count);
        for_each_kernel(|kernel| {
            let conversion = Conversion::new(from, to, Matching::Subset).unwrap();
            // The first call on few records is interpreted, and the second is planned.
            for _ in 0..if count <= 16 { 2 } else { 1 } {
                let mut images = vec![0xBE; expected.len()];
                conversion.convert(&stored, &mut images).unwrap();
                assert!(images == expected, "seed {seed} on {kernel}:\n{from}\n{to}");
            }
            if conversion.is_identity() {
                let mut scrubbed = stored.clone();
                layout_runtime::inspect::scrub(to, &mut scrubbed).unwrap();
                assert!(scrubbed == expected, "seed {seed} is not the identity");
            }
        });
    }
}

#[test]
fn a_layout_does_not_differ_from_itself() {
    for seed in 0..200 {
        for layout in &Random::new(seed).generate_pair(3).layouts {
            assert_eq!(differences(layout, layout).to_vec(), [], "seed {seed}");
            let conversion = Conversion::new(layout, layout, Matching::Exact).unwrap();
            assert!(conversion.is_identity(), "seed {seed}");
        }
    }
}

#[test]
fn columns_hold_each_field_and_join_to_the_clean_image() {
    for seed in 0..300 {
        let mut random = Random::new(seed);
        let related = random.generate_pair(3);
        let layout = &related.layouts[0];
        let count =
            choose_record_count(&mut random, layout.size()) * usize::from(layout.size() > 0);
        let [dirty, _] = random.generate_records(&related, count);
        let columns = Columns::new(layout);
        let mut split: Vec<_> =
            columns.iter().map(|column| vec![0xBE; column.size() * count]).collect();
        columns.split(&dirty, &mut split).unwrap();

        for (column, bytes) in columns.iter().zip(&split) {
            let by_path =
                Conversion::of_field(layout, column.path(), column.layout(), Matching::Exact);
            let mut expected = vec![0x11; bytes.len()];
            if column.size() > 0 {
                by_path.unwrap().convert(&dirty, &mut expected).unwrap();
            }
            assert!(*bytes == expected, "seed {seed}, {column:?} of\n{layout}");
        }

        let (mut joined, mut clean) = (vec![0xBE; dirty.len()], dirty);
        columns.join(&split, &mut joined).unwrap();
        layout_runtime::inspect::scrub(layout, &mut clean).unwrap();
        assert!(joined == clean, "seed {seed}:\n{layout}");
    }
}
