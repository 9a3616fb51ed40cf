//! Seeded pairs of layouts, and records whose conversion is known because both sides are written
//! from one value.

use layout_runtime::Layout;
use layout_runtime::layout::{
    ByteOrder, Class, Enum, Field, Fields, Kind, Opaque, Primitive, Scalar, Variant, Wrapper,
};
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use crate::support::{NUMBERS, bytes_of_integer};

const NAMES: [&str; 6] = ["a", "b", "c", "d", "e", "f"];
static OLD_NAMES: [[&str; 1]; 6] = [["a0"], ["b0"], ["c0"], ["d0"], ["e0"], ["f0"]];
const DEFAULT: [u8; 3] = [7, 0, 9];

/// Index of the stored side in the arrays below.
const STORED: usize = 0;
const TARGET: usize = 1;

pub struct Random(pub Box<dyn Rng>);

/// A stored layout, a target, and how their parts correspond.
pub struct Related {
    pub layouts: [Layout; 2],
    relation: Relation,
}

enum Relation {
    Numbers([Scalar; 2]),
    /// Four bytes of state with a hole at 1.
    Opaque,
    Array(Box<Related>, usize),
    Wrapped(Box<Related>),
    Struct(Vec<Member>),
    Enum([Scalar; 2], Vec<([i128; 2], Vec<Member>)>),
}

struct Member {
    offsets: [usize; 2],
    /// `None` for a field that takes its default.
    related: Option<Related>,
}

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(Box::new(Xoshiro256PlusPlus::seed_from_u64(seed)))
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.0.next_u64() % limit as u64) as usize
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    pub fn generate_bytes(&mut self, len: usize) -> Vec<u8> {
        let mut bytes = vec![0; len];
        self.0.fill_bytes(&mut bytes);
        bytes
    }

    fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).for_each(|index| items.swap(index, self.below(index + 1)));
    }

    fn generate_scalar(&mut self, primitive: Primitive) -> Scalar {
        Scalar::new(primitive, self.pick(&[ByteOrder::Little, ByteOrder::Little, ByteOrder::Big]))
    }

    /// A pair that converts under `Matching::Subset`.
    pub fn generate_pair(&mut self, depth: usize) -> Related {
        match if depth == 0 { 0 } else { self.below(12) } {
            0..=2 => self.generate_numbers(),
            3 => {
                let state = Opaque::owned("state/1", vec![1..2; 1], ByteOrder::NATIVE);
                let layout = create_layout(4, Kind::Opaque(state));
                Related { layouts: [layout.clone(), layout], relation: Relation::Opaque }
            }
            4 | 5 => {
                let element = self.generate_pair(depth - 1);
                let max_count = if element.layouts[STORED].size() < 40 { 70 } else { 4 };
                let count = self.pick(&[0, 1, 2, 3, max_count]);
                let layouts =
                    element.layouts.clone().map(|layout| Layout::array(layout, count).unwrap());
                Related { layouts, relation: Relation::Array(Box::new(element), count) }
            }
            6 => {
                let inner = self.generate_pair(depth - 1);
                let layouts = inner.layouts.clone().map(|inner| {
                    let size = inner.size() + self.below(5);
                    let fields = Fields::owned(vec![Field::owned("0", 0, inner)]);
                    create_layout(size, Kind::Wrapper(Wrapper::new(fields)))
                });
                Related { layouts, relation: Relation::Wrapped(Box::new(inner)) }
            }
            7 => self.generate_enums(depth),
            _ => {
                let count = 1 + self.below(NAMES.len());
                let (sides, members) = self.generate_members(count, [0, 0], depth);
                let layouts = sides.map(|(fields, size)| create_layout(size, Kind::Struct(fields)));
                Related { layouts, relation: Relation::Struct(members) }
            }
        }
    }

    fn generate_numbers(&mut self) -> Related {
        let from = self.pick(&NUMBERS);
        let to = if self.below(2) == 0 { from } else { self.pick(&NUMBERS) };
        let to = if crate::support::is_ambiguous(from, to) { from } else { to };
        let scalars = [self.generate_scalar(from), self.generate_scalar(to)];
        Related { layouts: scalars.map(Layout::scalar), relation: Relation::Numbers(scalars) }
    }

    fn generate_enums(&mut self, depth: usize) -> Related {
        let tags = [(); 2].map(|()| {
            let primitive = self.pick(&[Primitive::U8, Primitive::U8, Primitive::I16]);
            self.generate_scalar(primitive)
        });
        let count = 1 + self.below(4);
        let mut discriminants = [[0, 1, 2, 100]; 2];
        if self.below(2) == 0 {
            self.shuffle(&mut discriminants[TARGET]);
        }
        let mut sizes = tags.map(Scalar::size);
        let (mut variants, mut arms) = ([Vec::new(), Vec::new()], Vec::new());
        for (index, name) in NAMES.into_iter().enumerate().take(count) {
            let field_count = self.below(3);
            let (sides, members) =
                self.generate_members(field_count, tags.map(Scalar::size), depth);
            for (side, (fields, size)) in sides.into_iter().enumerate() {
                sizes[side] = sizes[side].max(size);
                variants[side].push(Variant::owned(name, discriminants[side][index], fields));
            }
            arms.push((discriminants.map(|side| side[index]), members));
        }
        // Either side may have a variant that no record holds.
        if let Some(variants) = variants.get_mut(self.below(4)) {
            variants.push(Variant::owned("unused", 50, Fields::NONE));
        }
        let layouts = [STORED, TARGET].map(|side| {
            create_layout(sizes[side], Kind::Enum(Enum::owned(tags[side], variants[side].clone())))
        });
        Related { layouts, relation: Relation::Enum(tags, arms) }
    }

    /// Fields that are kept, renamed, added or removed, each side in an order of its own.
    fn generate_members(
        &mut self,
        count: usize,
        starts: [usize; 2],
        depth: usize,
    ) -> ([(Fields, usize); 2], Vec<Member>) {
        let is_added = |random: &mut Self| random.below(8) == 0;
        let mut members: Vec<Member> = (0..count)
            .map(|_| (!is_added(self)).then(|| self.generate_pair(depth - 1)))
            .map(|related| Member { offsets: [0; 2], related })
            .collect();
        let sides = [STORED, TARGET].map(|side| {
            let mut order: Vec<usize> = (0..count).collect();
            if self.below(2) == 0 {
                self.shuffle(&mut order);
            }
            let (mut fields, mut end) = (Vec::new(), starts[side]);
            for index in order {
                let offset = end + self.pick(&[0, 0, 0, 1, 4]);
                members[index].offsets[side] = offset;
                let field = self.generate_field(&members[index], index, side);
                end = offset + field.size();
                fields.push(field);
            }
            self.shuffle(&mut fields);
            (Fields::owned(fields), end + self.pick(&[0, 0, 3]))
        });
        (sides, members)
    }

    fn generate_field(&mut self, member: &Member, index: usize, side: usize) -> Field {
        let (name, offset) = (NAMES[index], member.offsets[side]);
        let byte = Layout::scalar(Scalar::native(Primitive::U8));
        match (&member.related, side) {
            (None, STORED) => Field::owned(format!("{name} removed"), offset, byte),
            (None, _) => Field::owned(name, offset, Layout::array(byte, DEFAULT.len()).unwrap())
                .with_default(layout_runtime::layout::FieldDefault {
                    write: |image| image.copy_from_slice(&DEFAULT),
                    is_constant: true,
                }),
            (Some(related), STORED) => {
                let name = self.pick(&[name, name, OLD_NAMES[index][0]]);
                Field::owned(name, offset, related.layouts[side].clone())
            }
            (Some(related), _) => Field::owned(name, offset, related.layouts[side].clone())
                .with_aliases(&OLD_NAMES[index]),
        }
    }

    /// Stored records with random bytes in their padding, and the images that they convert to.
    pub fn generate_records(&mut self, related: &Related, count: usize) -> [Vec<u8>; 2] {
        let sizes = related.layouts.each_ref().map(Layout::size);
        let mut sides =
            [self.generate_bytes(count * sizes[STORED]), vec![0; count * sizes[TARGET]]];
        for index in 0..count {
            self.write_value(related, &mut sides, sizes.map(|size| index * size));
        }
        sides
    }

    fn write_value(&mut self, related: &Related, sides: &mut [Vec<u8>; 2], base: [usize; 2]) {
        let mut write_bytes = |bytes: [Vec<u8>; 2]| {
            for side in [STORED, TARGET] {
                sides[side][base[side]..][..bytes[side].len()].copy_from_slice(&bytes[side]);
            }
        };
        match &related.relation {
            Relation::Numbers([from, to]) if from.primitive == to.primitive => {
                let stored = self.generate_bytes(from.size());
                let reversed = stored.iter().copied().rev().collect();
                write_bytes([
                    stored.clone(),
                    if from.order == to.order { stored } else { reversed },
                ]);
            }
            Relation::Numbers(scalars) => {
                let is_signed =
                    scalars.iter().all(|side| side.primitive.class() != Class::Unsigned);
                let value = self.below(128) as i128 - if is_signed { 64 } else { 0 };
                write_bytes(scalars.map(|scalar| bytes_of_integer(scalar, value)));
            }
            Relation::Opaque => {
                let stored = self.generate_bytes(4);
                write_bytes([stored.clone(), vec![stored[0], 0, stored[2], stored[3]]]);
            }
            Relation::Array(element, count) => (0..*count).for_each(|index| {
                let offsets = element.layouts.each_ref().map(|layout| index * layout.size());
                self.write_value(element, sides, add_offsets(base, offsets));
            }),
            Relation::Wrapped(inner) => self.write_value(inner, sides, base),
            Relation::Struct(members) => self.write_members(members, sides, base),
            Relation::Enum(tags, arms) => {
                let (discriminants, members) = &arms[self.below(arms.len())];
                write_bytes(
                    [STORED, TARGET].map(|side| bytes_of_integer(tags[side], discriminants[side])),
                );
                self.write_members(members, sides, base);
            }
        }
    }

    fn write_members(&mut self, members: &[Member], sides: &mut [Vec<u8>; 2], base: [usize; 2]) {
        for member in members {
            let base = add_offsets(base, member.offsets);
            match &member.related {
                Some(related) => self.write_value(related, sides, base),
                None => sides[TARGET][base[TARGET]..][..DEFAULT.len()].copy_from_slice(&DEFAULT),
            }
        }
    }
}

fn add_offsets(a: [usize; 2], b: [usize; 2]) -> [usize; 2] {
    [a[0] + b[0], a[1] + b[1]]
}

fn create_layout(size: usize, kind: Kind) -> Layout {
    Layout::owned("", size, 1, kind).unwrap()
}
