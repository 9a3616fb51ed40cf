//! Conversion by name. An input is two layouts in JSON, or else it steers the tests' generator,
//! which knows what its records convert to.

#![no_main]

use layout_fuzz::fixtures::{HOLE, on_every_kernel};
use layout_fuzz::generator::Random;
use layout_fuzz::json;
use layout_fuzz::layouts::{check_pair, records};
use layout_fuzz::script::Script;
use layout_fuzz::statistics::count_input;
use layout_runtime::Layout;
use layout_runtime::convert::{Conversion, Matching};

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    json::mutate(data, size, max_size, seed)
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if !input.starts_with(b"[") {
        return check_generated(&mut Random(Script::boxed(input)));
    }
    let pair = serde_json::from_slice::<[Layout; 2]>(input);
    count_input(pair.is_ok_and(|[from, to]| check_pair(&from, &to, &records(&from, 70))));
});

fn check_generated(random: &mut Random) {
    let (depth, count) = (1 + random.below(3), random.below(300));
    let related = random.generate_pair(depth);
    let [from, to] = &related.layouts;
    let count = count.min(1 + 4000 / from.size().max(to.size()).max(1));
    let [mut stored, expected] = random.generate_records(&related, count);
    on_every_kernel(|kernel| {
        let mut images = vec![HOLE; expected.len()];
        Conversion::new(from, to, Matching::Subset).unwrap().convert(&stored, &mut images).unwrap();
        assert!(images == expected, "{kernel}:\n{from}\n{to}");
    });

    for _ in 0..stored.len().min(3) {
        let at = random.below(stored.len());
        stored[at] = random.below(256) as u8;
    }
    count_input(check_pair(from, to, &stored));
}
