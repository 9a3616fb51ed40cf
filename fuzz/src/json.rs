//! Mutations that keep JSON well formed, so that inputs get past the parser.

use layout_runtime::layout::Primitive;
use serde_json::{Value, json};

use crate::generate::Generator;

/// For `fuzz_mutator!`. Leaves a quarter of the changes, and all that is not JSON, to libFuzzer.
pub fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut generator = Generator::new(seed.into());
    let changed =
        (generator.next_in(0..=3) > 0).then(|| changed(&data[..size], &mut generator)).flatten();
    match changed.filter(|text| text.len() <= max_size) {
        Some(text) => {
            data[..text.len()].copy_from_slice(text.as_bytes());
            text.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(data, size, max_size),
    }
}

fn changed(text: &[u8], generator: &mut Generator) -> Option<String> {
    let mut document: Value = serde_json::from_slice(text).ok()?;
    let mut pointers = Vec::new();
    list_pointers(&document, String::new(), &mut pointers);
    let pointer = generator.pick(&pointers);
    pointers.retain(|other| role(other) == role(&pointer));
    let sibling = document.pointer(&generator.pick(&pointers))?.clone();

    let value = document.pointer_mut(&pointer)?;
    match (&mut *value, generator.next_in(0..=3)) {
        (_, 0) => *value = sibling,
        (Value::Number(number), _) => *value = number_near(number.as_i64().unwrap_or(0), generator),
        (Value::Bool(flag), _) => *flag = !*flag,
        (Value::Array(items), choice) if !items.is_empty() => {
            let [from, to] = [(); 2].map(|()| generator.next_in(0..=items.len() - 1));
            match choice {
                1 => drop(items.remove(from)),
                2 => items.insert(to, items[from].clone()),
                _ => items.swap(from, to),
            }
        }
        _ if role(&pointer) == "type" => *value = scalar(generator),
        _ => *value = generator.pick(&["", "a", "0", "re", "im", "tag", "a.b", "\u{1b}"]).into(),
    }
    Some(document.to_string())
}

fn list_pointers(value: &Value, pointer: String, pointers: &mut Vec<String>) {
    match value {
        Value::Array(items) => (items.iter().enumerate())
            .for_each(|(index, item)| list_pointers(item, format!("{pointer}/{index}"), pointers)),
        Value::Object(entries) => entries.iter().for_each(|(key, entry)| {
            let key = key.replace('~', "~0").replace('/', "~1");
            list_pointers(entry, format!("{pointer}/{key}"), pointers);
        }),
        _ => {}
    }
    pointers.push(pointer);
}

/// Values of one role can stand in for each other.
fn role(pointer: &str) -> &str {
    let list = pointer.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix('/');
    let last = |pointer| str::rsplit(pointer, '/').next().unwrap_or_default();
    match (list.map(last), last(pointer)) {
        (None, "" | "of" | "tag" | "type" | "description") | (Some(""), _) => "type",
        (Some(list), _) => list.strip_suffix('s').unwrap_or("entry"),
        (None, key) => key,
    }
}

fn number_near(old: i64, generator: &mut Generator) -> Value {
    let nudge = generator.next_in(0..=8) as i64 - 4;
    match generator.next_in(0..=7) {
        0 => (1_u64 << generator.next_in(0..=63)).wrapping_add_signed(nudge / 4).into(),
        1 => generator.pick(&[json!(i64::MIN), json!(i64::MAX), json!(u64::MAX), json!(0)]),
        2 => old.wrapping_mul(nudge).into(),
        3 => generator.next_in(0..=70).into(),
        _ => old.wrapping_add(nudge).into(),
    }
}

fn scalar(generator: &mut Generator) -> Value {
    let (prefix, suffix) = generator.pick(&[("", ""), ("", ""), ("", "_be"), ("nonzero_", "")]);
    [prefix, generator.pick(&Primitive::ALL).name(), suffix].concat().into()
}
