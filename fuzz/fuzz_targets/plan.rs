//! Plans against the naive type map, whole and in pieces, on every kernel.

#![no_main]

use layout_fuzz::generate::Generator;
use layout_fuzz::script::Script;
use layout_fuzz::statistics::count_input;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut generator = Generator(Script::boxed(input));
    let depth = generator.next_in(1..=4);
    let ty = generator.ty(depth);
    let widest = ty.true_extent().max(ty.extent().abs()).unsigned_abs().max(ty.size());
    let count = generator.count().min(2 + 4000 / widest.max(1));
    layout_fuzz::check_type(&mut generator, &ty, count);
    count_input(count * ty.size() > 0);
});
