//! JSON as a `Type` and as a `Layout`.

#![no_main]

use layout_fuzz::fixtures::noise;
use layout_fuzz::generate::Generator;
use layout_fuzz::layouts::check_layout;
use layout_fuzz::statistics::count_input;
use layout_fuzz::{assert_printable, check_type, json};
use layout_runtime::{Constructor, Layout, Type};
use serde_json::Value;

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    json::mutate(data, size, max_size, seed)
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Ok(text) = str::from_utf8(input) else { return count_input(false) };
    let layout = Layout::from_json(text).map(|layout| check_layout(&layout));
    let ty = serde_json::from_str(text).map(|ty| check_described(&ty, input.len()));
    count_input(layout.map_err(assert_printable).is_ok() || ty.is_ok());
});

fn check_described(ty: &Type, seed: usize) {
    let description = serde_json::to_value(ty).unwrap();
    let has_small_numbers = largest_number(&description) <= 300;
    let again: Type = serde_json::from_value(description).unwrap();
    assert!(again == *ty && again.signature_matches(3, ty, 3));
    assert_eq!(ty.elements_in(ty.size()), Some(ty.elements()));
    match has_small_numbers && is_small(ty) {
        true => check_type(&mut Generator::new(seed as u64), ty, 1 + seed % 3),
        false => check_large(ty),
    }
}

/// There is no oracle for a type too large to write out, but its segments and its bytes must agree.
fn check_large(ty: &Type) {
    let (Ok(plan), start) = (ty.commit(), ty.size() / 3) else { return };
    let (memory, origin) = (noise(1024), 512);
    let mut piece = vec![0; (ty.size() - start).min(100)];
    let segments = plan.segments_in(1, start..start + piece.len()).unwrap();
    let places: Vec<isize> = segments.flat_map(|(at, len)| at..at + len as isize).collect();
    assert_eq!(places.len(), piece.len());
    assert!(places.iter().all(|at| (ty.true_lb()..ty.true_ub()).contains(at)));

    let fits = ty.true_lb() >= -origin && ty.true_ub() <= origin;
    let outgoing = plan.outgoing(&memory, origin as usize, 1);
    assert_eq!(outgoing.is_ok(), fits);
    if let Ok(outgoing) = outgoing {
        assert_eq!(outgoing.pack_range(start, &mut piece), Ok(piece.len()));
        assert!(places.iter().map(|at| &memory[(origin + at) as usize]).eq(&piece));
    }
    if plan.incoming(&mut memory.clone(), origin as usize, 1).is_ok() {
        assert!(fits && ty.size() <= memory.len(), "an unpack would overrun or overlap");
    }
}

fn largest_number(value: &Value) -> u128 {
    match value {
        Value::Number(number) => number.as_i128().map_or(u128::MAX, i128::unsigned_abs),
        Value::Array(items) => items.iter().map(largest_number).max().unwrap_or(0),
        Value::Object(entries) => entries.values().map(largest_number).max().unwrap_or(0),
        _ => 0,
    }
}

/// Whether the naive type map, which visits every element of an array, is quick to write out.
fn is_small(ty: &Type) -> bool {
    let elements = match ty.constructor() {
        Constructor::Subarray { sizes, .. } | Constructor::Darray { sizes, .. } => {
            sizes.iter().fold(1_usize, |product, &size| product.saturating_mul(size))
        }
        _ => 1,
    };
    let bounds = [ty.lb(), ty.ub(), ty.true_lb(), ty.true_ub()];
    ty.size().max(elements) <= 2000
        && bounds.iter().all(|bound| bound.unsigned_abs() <= 10_000)
        && ty.constructor().children().iter().all(is_small)
}
