//! Seeded layouts that no Rust compiler would make: any offsets, alignments, orders and names.

use std::fmt::Write;

use layout_runtime::Layout;
use layout_runtime::export::CHeader;
use layout_runtime::layout::{
    ByteOrder, Enum, Field, Fields, Kind, Opaque, Primitive, Scalar, Variant, Wrapper,
};
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use crate::compilers::{HOST, Project};
use crate::samples::AWKWARD_NAMES;

const DATA: u8 = 0xDA;
const DIRT: u8 = 0xBE;

struct Generator(Xoshiro256PlusPlus);

impl Generator {
    fn below(&mut self, limit: usize) -> usize {
        self.0.next_u32() as usize % limit
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn order(&mut self) -> ByteOrder {
        self.pick(&[ByteOrder::NATIVE, ByteOrder::NATIVE, ByteOrder::Little, ByteOrder::Big])
    }

    fn distinct_names(&mut self, count: usize) -> impl Iterator<Item = &'static str> + use<> {
        AWKWARD_NAMES.iter().copied().cycle().skip(self.below(AWKWARD_NAMES.len())).take(count)
    }

    /// Fields from `end` onwards, which is moved past them.
    fn fields(&mut self, end: &mut usize, depth: usize) -> Fields {
        let count = self.below(5);
        let mut fields = Vec::new();
        for name in self.distinct_names(count) {
            let layout = self.layout(depth);
            let offset = end.next_multiple_of(self.pick(&[1, 2, 4, 8, 32, layout.align()]));
            *end = offset + layout.size();
            fields.insert(self.below(fields.len() + 1), Field::owned(name, offset, layout));
        }
        Fields::owned(fields)
    }

    fn layout(&mut self, depth: usize) -> Layout {
        let mut end = 0;
        let kind = match if depth == 0 { 0 } else { self.below(8) } {
            0 => return Layout::scalar(Scalar::new(self.pick(&Primitive::ALL), self.order())),
            1 => return Layout::array(self.layout(depth - 1), self.below(4)).unwrap(),
            2 => {
                let inner = self.layout(depth - 1);
                end = inner.size();
                Kind::Wrapper(Wrapper::new(Fields::owned(vec![Field::owned("0", 0, inner)])))
            }
            3 => {
                end = 8;
                let holes = [0..1, 1..2, 4..8][..self.below(4)].to_vec();
                Kind::Opaque(Opaque::owned(self.pick(AWKWARD_NAMES), holes, self.order()))
            }
            4 => {
                let size = 1 << self.below(5);
                let tag = Scalar::new(Primitive::integer(true, size).unwrap(), self.order());
                let (count, step) = (1 + self.below(3), 1 << (8 * size - 2));
                let mut variants = Vec::new();
                for (name, multiple) in self.distinct_names(count).zip(-1..) {
                    let mut variant_end = size;
                    let fields = self.fields(&mut variant_end, depth - 1);
                    end = end.max(variant_end);
                    variants.push(Variant::owned(name, multiple * step, fields));
                }
                Kind::Enum(Enum::owned(tag, variants))
            }
            _ => Kind::Struct(self.fields(&mut end, depth - 1)),
        };
        let (name, align) = (self.pick(AWKWARD_NAMES), 1 << self.below(7));
        let (name, align) = self.pick(&[("", 1), (name, align), (name, align)]);
        let size = end.next_multiple_of(self.pick(&[1, align, align]));
        Layout::owned(name, size, align, kind).unwrap()
    }

    /// Writes the data bytes of a value at the start of `image`. None of them is `DIRT`.
    fn value(&mut self, layout: &Layout, image: &mut [u8]) {
        let fields = match layout.kind() {
            Kind::Scalar(_) => return image[..layout.size()].fill(DATA),
            Kind::Opaque(opaque) => {
                image[..layout.size()].fill(DATA);
                return opaque.holes().iter().for_each(|hole| image[hole.clone()].fill(DIRT));
            }
            Kind::Array(array) => {
                let (element, size) = (array.element(), array.element().size());
                return (0..array.count())
                    .for_each(|i| self.value(element, &mut image[i * size..]));
            }
            Kind::Struct(fields) => fields,
            Kind::Wrapper(wrapper) => wrapper.fields(),
            Kind::Enum(description) => {
                let variant = &description.variants()[self.below(description.variants().len())];
                let tag = &mut image[..description.tag().size()];
                tag.copy_from_slice(&variant.discriminant().to_le_bytes()[..tag.len()]);
                if description.tag().order == ByteOrder::Big {
                    tag.reverse();
                }
                variant.fields()
            }
        };
        fields.iter().for_each(|field| self.value(field.layout(), &mut image[field.offset()..]));
    }
}

#[test]
#[ignore = "needs gcc and clang"]
fn random_layouts_compile_and_zero_exactly_their_padding() {
    let mut generator = Generator(Xoshiro256PlusPlus::seed_from_u64(1));
    let (mut header, mut steps, mut input) = (CHeader::new(), String::new(), Vec::new());
    for index in 0..200 {
        let layout = generator.layout(3);
        let Some(name) = header.add_as(&format!("Root{index}"), &layout) else { continue };
        writeln!(steps, "PASS({name}, {name}_zero_padding)").unwrap();
        let mut image = vec![DIRT; layout.size()];
        generator.value(&layout, &mut image);
        input.extend(image);
    }
    let program = format!(
        "#include <stdio.h>
        #define PASS(type, zero) {{ \\
            static type record; \\
            if (fread(&record, sizeof record, 1, stdin) != 1) return 1; \\
            zero(&record); \\
            if (fwrite(&record, sizeof record, 1, stdout) != 1) return 1; \\
        }}
        int main(void) {{ {steps} return 0; }}"
    );
    let expected: Vec<u8> = input.iter().map(|&byte| if byte == DIRT { 0 } else { byte }).collect();
    let last = header.add_as("Last", &Layout::array(generator.layout(0), 2).unwrap()).unwrap();
    let project = Project::new(&header.to_string());
    for compiler in HOST {
        assert!(project.run(compiler, &program, &input) == expected, "{compiler}");
    }
    project.compile_kernels(&last);
}
