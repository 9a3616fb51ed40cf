//! Random structs, in a mix like that of simulation codes: mostly a few numbers and short vectors,
//! sometimes flags, enums, options, text and parts, now and then a long list of parameters or a
//! large table.

use super::dice::Dice;

const SIZES: std::ops::RangeInclusive<usize> = 2..=64 << 10;

/// The weight, name and size of each number.
const NUMBERS: [(usize, (&str, usize)); 10] = [
    (30, ("f64", 8)),
    (16, ("f32", 4)),
    (12, ("i32", 4)),
    (10, ("u32", 4)),
    (7, ("u64", 8)),
    (4, ("i64", 8)),
    (9, ("u8", 1)),
    (2, ("i8", 1)),
    (7, ("u16", 2)),
    (3, ("i16", 2)),
];

/// A generated struct, with the types that it is made of.
pub struct Struct {
    /// `S0`, `S1` and so on. The names of its parts start with this.
    pub name: String,
    /// Its size in memory.
    pub size: usize,
    /// Whether it is `repr(packed)`. Its parts never are.
    pub is_packed: bool,
    /// The attribute that suits epserde best, if the struct has only numbers and bools and is not
    /// packed.
    pub epserde_mode: Option<&'static str>,
    /// The parts, and then the struct itself.
    pub items: Vec<Item>,
}

/// The definition of one type.
pub struct Item {
    /// Which of `record!`, `choice!` and `variants!` declares it.
    pub declaring_macro: &'static str,
    /// Rust source, with no derives.
    pub source: String,
    pub(super) name: String,
    pub(super) body: Body,
}

/// What an [`Item`] holds. Fields are named `f0`, `f1` and so on, and are given by their types.
pub(super) enum Body {
    Struct { attribute: &'static str, fields: Vec<String> },
    Enum { tag: &'static str, variants: Vec<Vec<String>> },
}

impl Struct {
    /// The struct at `index` of those that `seed` gives, with no array above `longest_array`.
    /// It has no `Option` and no text.
    pub fn generate(seed: u64, index: usize, longest_array: usize) -> Self {
        Self::generate_with(seed, index, longest_array, false)
    }

    /// The struct at `index` of those that `seed` gives from every kind of field.
    pub fn generate_with_all_kinds(seed: u64, index: usize) -> Self {
        Self::generate_with(seed, index, usize::MAX, true)
    }

    fn generate_with(seed: u64, index: usize, longest_array: usize, has_all_kinds: bool) -> Self {
        let (name, mut dice) = (format!("S{index}"), Dice::new(seed, index));
        loop {
            let richness = dice.weighted(&[
                (45, Richness::Numbers),
                (40, Richness::Flags),
                (15, Richness::Variants),
            ]);
            let repr = dice.weighted(&[(62, Repr::C), (28, Repr::Rust), (10, Repr::Packed)]);
            let (fewest, most) =
                dice.weighted(&[(32, (1, 4)), (36, (5, 10)), (20, (11, 24)), (12, (25, 60))]);
            let (fields, has_table) = (dice.roll(fewest..=most), dice.chance(15));
            let mut maker = Maker {
                dice: &mut dice,
                name: &name,
                richness,
                repr,
                longest_array,
                has_all_kinds,
                items: Vec::new(),
            };
            let mut fields: Vec<Type> = (0..fields).map(|_| maker.field(2)).collect();
            if has_table {
                let at = maker.dice.roll(0..=fields.len() - 1);
                fields[at] = maker.table();
            }
            let size = maker.structure(name.clone(), repr, &fields).size;
            let items = maker.items;
            // A lone enum may have too few values to tell a right result from a wrong one.
            if SIZES.contains(&size) && fields.iter().any(|field| !field.is_flag) {
                let has_only_primitives = items.iter().all(|item| {
                    !["enum ", "Option<", "Text<"].iter().any(|word| item.source.contains(word))
                });
                let epserde_mode = match repr {
                    Repr::C if has_only_primitives => Some("zero_copy"),
                    Repr::Rust if has_only_primitives => Some("deep_copy"),
                    _ => None,
                };
                return Self { name, size, is_packed: repr == Repr::Packed, epserde_mode, items };
            }
        }
    }
}

/// What a struct may hold. Each level allows those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Richness {
    Numbers,
    Flags,
    Variants,
}

#[derive(Clone, Copy, PartialEq)]
enum Repr {
    C,
    Rust,
    Packed,
}

struct Type {
    name: String,
    size: usize,
    align: usize,
    is_flag: bool,
}

impl Type {
    fn scalar(name: &str, size: usize) -> Self {
        Self { name: name.into(), size, align: size, is_flag: false }
    }

    fn flag(name: &str, size: usize) -> Self {
        Self { is_flag: true, ..Self::scalar(name, size) }
    }

    fn array(self, len: usize) -> Self {
        Self { name: format!("[{}; {len}]", self.name), size: self.size * len, ..self }
    }
}

/// Where `fields` end when they are laid out in order from `start`.
fn end_in_order(start: usize, fields: &[Type]) -> usize {
    fields.iter().fold(start, |end, field| end.next_multiple_of(field.align) + field.size)
}

fn greatest_align(fields: &[Type]) -> usize {
    fields.iter().map(|field| field.align).max().unwrap_or(1)
}

fn names(fields: &[Type]) -> Vec<String> {
    fields.iter().map(|field| field.name.clone()).collect()
}

fn field_list(fields: &[Type]) -> String {
    let named = fields.iter().enumerate().map(|(index, field)| format!("f{index}: {}", field.name));
    named.collect::<Vec<_>>().join(", ")
}

/// Takes the levels of parts that are still allowed.
type MakeField<M> = fn(&mut M, usize) -> Type;

struct Maker<'a> {
    dice: &'a mut Dice,
    name: &'a str,
    richness: Richness,
    /// That of the outermost struct.
    repr: Repr,
    longest_array: usize,
    /// Whether fields may be `Option`s and text.
    has_all_kinds: bool,
    items: Vec<Item>,
}

impl Maker<'_> {
    /// A field with at most `depth` levels of parts.
    fn field(&mut self, depth: usize) -> Type {
        let allowed =
            |weight: usize, least: Richness| if self.richness >= least { weight } else { 0 };
        let nests = usize::from(depth > 0 && self.repr != Repr::Packed);
        let extended = nests * usize::from(self.has_all_kinds);
        let makers: [(usize, MakeField<Self>); 10] = [
            (62, |maker, _| maker.number()),
            (16, |maker, _| maker.vector()),
            (6 * nests, Self::part),
            (2 * nests, |maker, depth| maker.part(depth).array(maker.dice.roll(2..=8))),
            (allowed(12, Richness::Flags), |_, _| Type::flag("bool", 1)),
            (allowed(1, Richness::Flags), |maker, _| {
                Type::flag("bool", 1).array(maker.dice.roll(2..=8))
            }),
            (allowed(8, Richness::Flags), |maker, _| maker.choice()),
            (allowed(12 * nests, Richness::Variants), |maker, _| maker.variants()),
            (allowed(8 * extended, Richness::Variants), |maker, _| maker.generate_option()),
            (allowed(3 * extended, Richness::Flags), |maker, _| maker.generate_text()),
        ];
        self.dice.weighted(&makers)(self, depth)
    }

    fn number(&mut self) -> Type {
        let (name, size) = self.dice.weighted(&NUMBERS);
        Type::scalar(name, size)
    }

    fn vector(&mut self) -> Type {
        let vector = self.number().array(self.dice.pick(&[2, 3, 3, 3, 3, 4, 5, 6, 8, 16]));
        if self.dice.chance(10) { vector.array(3) } else { vector }
    }

    fn generate_option(&mut self) -> Type {
        let payload = if self.dice.chance(80) { self.number() } else { self.vector() };
        let (name, size) = (format!("Option<{}>", payload.name), payload.align + payload.size);
        Type { name, size, align: payload.align, is_flag: true }
    }

    fn generate_text(&mut self) -> Type {
        let size = self.dice.pick(&[4, 8, 12, 16, 32]);
        Type { name: format!("Text<{size}>"), size, align: 1, is_flag: true }
    }

    fn table(&mut self) -> Type {
        let has_parts = self.repr != Repr::Packed && self.dice.chance(40);
        let element = if has_parts { self.part(1) } else { self.number() };
        element.array(self.dice.magnitude(16..=8191).min(self.longest_array))
    }

    fn part(&mut self, depth: usize) -> Type {
        let fields: Vec<Type> = (0..self.dice.roll(2..=5)).map(|_| self.field(depth - 1)).collect();
        self.structure(self.part_name(), self.repr, &fields)
    }

    fn part_name(&self) -> String {
        format!("{}P{}", self.name, self.items.len())
    }

    fn structure(&mut self, name: String, repr: Repr, fields: &[Type]) -> Type {
        let total = fields.iter().map(|field| field.size).sum();
        let (attribute, end, align) = match repr {
            Repr::C => ("#[repr(C)] ", end_in_order(0, fields), greatest_align(fields)),
            Repr::Rust => ("", total, greatest_align(fields)),
            Repr::Packed => ("#[repr(C, packed)] ", total, 1),
        };
        let source = format!("{attribute}struct {name} {{ {} }}", field_list(fields));
        let body = Body::Struct { attribute, fields: names(fields) };
        self.items.push(Item { declaring_macro: "record", source, name: name.clone(), body });
        Type { name, size: end.next_multiple_of(align), align, is_flag: false }
    }

    fn choice(&mut self) -> Type {
        let (name, (tag, size)) =
            (self.part_name(), self.dice.weighted(&[(2, ("u8", 1)), (1, ("u32", 4))]));
        let variants: Vec<String> =
            (0..self.dice.roll(2..=9)).map(|tag| format!("V{tag}")).collect();
        let source = format!("#[repr({tag})] enum {name} {{ {} }}", variants.join(", "));
        let body = Body::Enum { tag, variants: vec![Vec::new(); variants.len()] };
        self.items.push(Item { declaring_macro: "choice", source, name: name.clone(), body });
        Type::flag(&name, size)
    }

    fn variants(&mut self) -> Type {
        let (mut list, mut end, mut align) = (String::from("V0"), 1, 1);
        let mut variants = vec![Vec::new()];
        for tag in 1..=self.dice.roll(1..=4) {
            let fields: Vec<Type> = (0..self.dice.roll(1..=3)).map(|_| self.field(0)).collect();
            list += &format!(", V{tag} {{ {} }} = {tag}", field_list(&fields));
            (end, align) = (end.max(end_in_order(1, &fields)), align.max(greatest_align(&fields)));
            variants.push(names(&fields));
        }
        let name = self.part_name();
        let source = format!("#[repr(u8)] enum {name} {{ {list} }}");
        let body = Body::Enum { tag: "u8", variants };
        self.items.push(Item { declaring_macro: "variants", source, name: name.clone(), body });
        Type { name, size: end.next_multiple_of(align), align, is_flag: false }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hundred_structs_cover_every_kind_and_size() {
        let structs: Vec<Struct> =
            (0..100).map(|index| Struct::generate_with_all_kinds(1, index)).collect();
        let sources = || structs.iter().flat_map(|it| &it.items).map(|item| &item.source);
        for feature in ["packed", "bool", "repr(u32)", "} = 1", "[S", "f30:", "Option<", "Text<"] {
            assert!(sources().any(|source| source.contains(feature)), "no {feature}");
        }
        assert!(sources().any(|source| source.starts_with("struct")));
        assert!(structs.iter().any(|it| it.size <= 8) && structs.iter().any(|it| it.size > 8192));
    }
}
