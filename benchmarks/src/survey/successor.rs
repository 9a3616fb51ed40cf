//! The next version of a generated struct, and the plain loops between the two.

use super::dice::Dice;
use super::structs::{Body, Item, Struct};

const WIDENINGS: [(&str, &str); 7] = [
    ("f32", "f64"),
    ("i32", "i64"),
    ("u32", "u64"),
    ("i16", "i32"),
    ("u16", "u32"),
    ("i8", "i16"),
    ("u8", "u16"),
];

const DERIVE: &str = "#[derive(Clone, Copy, Datatype)]";

/// Source for the struct `S{index}` of `seed`, its successor `N{index}` and the type `F{index}` of
/// one of its fields; and the name of that field.
///
/// The successor has one field more. Half of its structs are shuffled, a third of its enums have a
/// new first variant, and a fifth of the fields that can be are wider.
pub fn with_successor(seed: u64, index: usize) -> (String, String) {
    let (Struct { items, .. }, mut dice) =
        (Struct::generate(seed, index, usize::MAX), Dice::new(!seed, index));
    let (mut text, mut chosen) = (String::new(), 0);
    for (position, Item { source, name, body, .. }) in items.iter().enumerate() {
        text += &format!("{DERIVE} {source}\n");
        let successor = match body {
            Body::Enum { tag, variants } => enumeration(&mut dice, name, tag, variants),
            Body::Struct { attribute, fields } => {
                let is_outermost = position + 1 == items.len();
                if is_outermost {
                    chosen = dice.roll(0..=fields.len() - 1);
                    text += &format!("type F{index} = {};\n", fields[chosen]);
                }
                structure(&mut dice, name, attribute, fields, is_outermost)
            }
        };
        text += &successor;
    }
    (text, format!("f{chosen}"))
}

/// Only the names of generated types have a capital S.
fn renamed(old: &str) -> String {
    old.replace('S', "N")
}

/// The name and both types of each field.
fn evolve(dice: &mut Dice, fields: &[String]) -> Vec<[String; 3]> {
    let evolve = |(index, old): (usize, &String)| {
        let new = match WIDENINGS.iter().find(|(narrow, _)| old.contains(narrow)) {
            Some((narrow, wide)) if dice.chance(20) => old.replace(narrow, wide),
            _ => renamed(old),
        };
        [format!("f{index}"), old.clone(), new]
    };
    fields.iter().enumerate().map(evolve).collect()
}

/// The fields with their types on one `side`: 1 for old, 2 for new.
fn declared(fields: &[[String; 3]], side: usize) -> String {
    fields.iter().map(|field| format!("{}: {}, ", field[0], field[side])).collect()
}

/// The fields as the macros of [`loops`](crate::interfaces::loops) take them.
fn paired(fields: &[[String; 3]]) -> String {
    fields.iter().map(|[name, old, new]| format!("{name}: {old} => {new}, ")).collect()
}

fn structure(
    dice: &mut Dice,
    old: &str,
    attribute: &str,
    fields: &[String],
    grows: bool,
) -> String {
    let (new, mut fields) = (renamed(old), evolve(dice, fields));
    let pairs = paired(&fields);
    if dice.chance(50) {
        (1..fields.len()).for_each(|index| fields.swap(index, dice.roll(0..=index)));
    }
    let (added, name) =
        if grows { ("#[layout(default = 1.0)] added: f64", "added") } else { ("", "") };
    format!(
        "{DERIVE} {attribute}struct {new} {{ {}{added} }}\n\
         struct_loops! {{ {old} => {new} {{ {pairs}}} {name} }}\n",
        declared(&fields, 2)
    )
}

fn enumeration(dice: &mut Dice, old: &str, tag: &str, variants: &[Vec<String>]) -> String {
    let (new, shift) = (renamed(old), usize::from(dice.chance(33)));
    let (mut list, mut payloads, mut arms) =
        ("Added, ".repeat(shift), String::new(), String::new());
    for (index, fields) in variants.iter().enumerate() {
        if fields.is_empty() {
            list += &format!("V{index}, ");
            continue;
        }
        let fields = evolve(dice, fields);
        list += &format!("V{index} {{ {}}}, ", declared(&fields, 2));
        // Under `repr(u8)` each variant is a `repr(C)` struct that starts with the tag.
        for (name, side) in [(old, 1), (&new, 2)] {
            let fields = declared(&fields, side);
            payloads += &format!("#[repr(C)] struct {name}V{index} {{ tag: {tag}, {fields}}}\n");
        }
        arms += &format!("{index}: {old}V{index} => {new}V{index} {{ {}}} ", paired(&fields));
    }
    let count = variants.len();
    format!(
        "{DERIVE} #[repr({tag})] enum {new} {{ {list}}}\n{payloads}\
         enum_loops! {{ {old} => {new}, {count} of {tag} + {shift}; {arms}}}\n"
    )
}
