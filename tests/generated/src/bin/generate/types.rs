//! Chooses random record types.

use generated_types::Rng;

use crate::source::{Field, Variant, format_enum, format_struct};

const NUMBERS: [&str; 13] =
    ["u8", "u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "u128", "f32", "f64", "f64"];

/// The records before this index have an enum whose tag is at the offset of their index.
const TAG_OFFSET_COUNT: usize = 63;

pub struct Generator<'a> {
    rng: &'a mut Rng,
    items: Vec<String>,
}

impl<'a> Generator<'a> {
    pub fn new(rng: &'a mut Rng) -> Self {
        Self { rng, items: Vec::new() }
    }

    /// The source of every type that was defined.
    pub fn into_items(self) -> String {
        self.items.concat()
    }

    /// Defines the record at `index` and its parts, and returns its name.
    pub fn generate_record(&mut self, index: usize) -> String {
        if index < TAG_OFFSET_COUNT {
            return self.generate_with_tag_at(index);
        }
        match index % 6 {
            0 => self.generate_struct("C", 2..=12, 1),
            1 => self.generate_struct("Rust", 2..=12, 1),
            2 => {
                let repr = self.rng.choose(&["C, packed", "C, packed(2)"]);
                self.generate_struct(repr, 2..=8, 1)
            }
            3 => self.generate_generic(),
            4 => self.generate_nested_enum(),
            _ => {
                let (element, len) = (self.generate_field(1), self.rng.choose(&[2, 5, 40]));
                let fields = [self.generate_field(0), format!("[{element}; {len}]")];
                self.define_struct("C", false, &fields.map(Field::Data))
            }
        }
    }

    /// A struct of at most 64 bytes, which the branch-free kernel for enums handles.
    fn generate_with_tag_at(&mut self, offset: usize) -> String {
        let numbers = [("f64", 8), ("u32", 4), ("u16", 2), ("u8", 1)];
        let fits = |&(_, size): &(_, usize)| offset.is_multiple_of(size) && offset + 2 * size <= 64;
        let (number, size) = numbers.into_iter().find(fits).expect("a byte fits at any offset");
        let max_field_count = ((64 - offset) / size - 1).min(2);
        let variant_count = self.rng.in_range(2..=4);
        let variants = (0..variant_count).map(|discriminant| {
            let mut field_types = vec![number.to_owned(); discriminant.min(max_field_count)];
            match discriminant {
                1 => field_types.resize(max_field_count, number.into()),
                2.. => field_types[0] = self.rng.choose(&["u8", "bool"]).into(),
                0 => {}
            }
            Variant { discriminant, field_types }
        });
        let variants: Vec<Variant> = variants.collect();
        let fields = [format!("[{number}; {}]", offset / size), self.define_enum("u8", &variants)];
        self.define_struct("C", false, &fields.map(Field::Data))
    }

    fn generate_generic(&mut self) -> String {
        let fields = [self.generate_field(0), "P".into(), self.generate_field(0), "[P; N]".into()];
        let repr = self.rng.choose(&["C", "Rust"]);
        let name = self.define_struct(repr, true, &fields.map(Field::Data));
        format!("{name}<{}, {}>", self.generate_field(1), self.rng.in_range(0..=3))
    }

    /// Two or three levels of enums, whose variants mostly hold the next level.
    fn generate_nested_enum(&mut self) -> String {
        let mut inner = self.generate_enum();
        for _ in 0..self.rng.in_range(1..=2) {
            let variants = (0..self.rng.in_range(2..=5)).map(|discriminant| {
                let field_types = [self.generate_number(), inner.clone()];
                Variant { discriminant, field_types: field_types[..discriminant.min(2)].into() }
            });
            let variants: Vec<Variant> = variants.collect();
            inner = self.define_enum("u8", &variants);
        }
        inner
    }

    /// A type with at most `depth` levels of structs and enums with data.
    fn generate_field(&mut self, depth: usize) -> String {
        match self.rng.in_range(0..=if depth == 0 { 16 } else { 21 }) {
            0..=8 => self.generate_number(),
            9..=10 => format!("[{}; {}]", self.generate_number(), self.rng.in_range(1..=5)),
            11..=12 => "bool".into(),
            13 => self.rng.choose(&["char", "NonZeroU16", "FixedString<5>", "[bool; 3]"]).into(),
            14 => format!("Option<{}>", self.generate_number()),
            15..=16 => {
                let (repr, spacing) = self.rng.choose(&[("u8", 1), ("u32", 1), ("i16", 7)]);
                let variants = (0..self.rng.in_range(2..=9)).map(|index| Variant {
                    discriminant: index * spacing,
                    field_types: Vec::new(),
                });
                self.define_enum(repr, &variants.collect::<Vec<_>>())
            }
            17 => format!("Option<({}, {})>", self.generate_number(), self.generate_number()),
            18..=19 => self.generate_struct("C", 2..=4, depth - 1),
            _ => self.generate_enum(),
        }
    }

    fn generate_number(&mut self) -> String {
        self.rng.choose(&NUMBERS).into()
    }

    fn generate_struct(
        &mut self,
        repr: &str,
        field_counts: std::ops::RangeInclusive<usize>,
        depth: usize,
    ) -> String {
        let field_count = self.rng.in_range(field_counts);
        let mut fields: Vec<_> =
            (0..field_count).map(|_| Field::Data(self.generate_field(depth))).collect();
        if self.rng.in_range(0..=5) == 0 {
            let index = self.rng.in_range(0..=field_count);
            fields.insert(index, Field::Padding { len: self.rng.in_range(1..=7) });
        }
        self.define_struct(repr, false, &fields)
    }

    /// An enum with data.
    fn generate_enum(&mut self) -> String {
        let (repr, spacing) =
            self.rng.choose(&[("u8", 1), ("u8", 3), ("C, u8", 1), ("u16", 257), ("C, u32", 1)]);
        let variants = (0..self.rng.choose(&[2, 3, 4, 9])).map(|index: usize| {
            let field_count = self.rng.in_range(index.min(1)..=2);
            let field_types = (0..field_count).map(|_| self.generate_field(0)).collect();
            Variant { discriminant: index * spacing, field_types }
        });
        let variants: Vec<Variant> = variants.collect();
        self.define_enum(repr, &variants)
    }

    fn define_struct(&mut self, repr: &str, is_generic: bool, fields: &[Field]) -> String {
        let name = format!("Struct{}", self.items.len());
        self.items.push(format_struct(&name, repr, is_generic, fields));
        name
    }

    fn define_enum(&mut self, repr: &str, variants: &[Variant]) -> String {
        let name = format!("Enum{}", self.items.len());
        self.items.push(format_enum(&name, repr, variants));
        name
    }
}
