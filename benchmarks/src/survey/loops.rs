//! Writes the loops that a user would write in place of a datatype: safe Rust, with every size but
//! the entries of a list known to the compiler.

use layout_runtime::{Constructor, Type};

use super::types::span;
use crate::datatypes::Message;

/// The loops for one message.
pub struct Loops {
    /// The body of a function of `PACK`, `memory`, `packed` and `lists`.
    pub source: String,
    pub(super) lists: Vec<Vec<usize>>,
}

impl Loops {
    /// For a message that the survey generated.
    pub fn of(message: &Message) -> Self {
        let (span, size) = (span(message), message.count * message.ty.size());
        let source = format!(
            "let (memory, packed) = (&mut memory[..{span}], &mut packed[..{size}]);\n\
             let (at, to) = (0, 0);\n"
        );
        let mut loops = Self { source, lists: Vec::new() };
        loops.items(&message.count.to_string(), &message.ty);
        loops
    }

    /// Moves `count` items from `at` in memory, to `to` in the message.
    fn items(&mut self, count: &str, ty: &Type) {
        if is_dense(ty) {
            let len = format!("{count} * {}", ty.size());
            self.source += &format!(
                "Move::<PACK>::all(&mut memory[at..][..{len}], &mut packed[to..][..{len}]);\n"
            );
        } else {
            self.repeat(count, ty.extent(), ty.size(), |loops| loops.item(ty));
        }
    }

    fn item(&mut self, ty: &Type) {
        match ty.constructor() {
            Constructor::Contiguous { count, of } => self.items(&count.to_string(), of),
            Constructor::Resized { of, .. } => self.items("1", of),
            Constructor::Vector { count, block, stride, of } => {
                let each = |loops: &mut Self| loops.items(&block.to_string(), of);
                self.repeat(&count.to_string(), stride * of.extent(), block * of.size(), each);
            }
            Constructor::Subarray { sizes, subsizes, starts, of, .. } => {
                self.subarray(sizes, subsizes, starts, of)
            }
            Constructor::IndexedBlock { block, displacements, of } => {
                let (places, extent) =
                    (self.list(displacements.iter().map(|&at| at as usize)), of.extent());
                let step = format!("(at + place * {extent}, to + index * {})", block * of.size());
                let heading =
                    format!("for (index, place) in {places}.enumerate() {{ let (at, to) = {step};");
                self.block(&heading, |loops| loops.items(&block.to_string(), of));
            }
            Constructor::Indexed { blocks, displacements, of } => {
                let places = self.list(displacements.iter().map(|&at| at as usize));
                let (lengths, extent, size) =
                    (self.list(blocks.iter().copied()), of.extent(), of.size());
                let heading = format!(
                    "let mut next = to; for (place, &len) in {places}.zip({lengths}) {{ \
                     let (at, to) = (at + place * {extent}, next); next += len * {size};"
                );
                self.block(&heading, |loops| loops.items("len", of));
            }
            Constructor::Struct { blocks, displacements, types } => {
                let mut packed = 0;
                for ((block, place), member) in blocks.iter().zip(displacements).zip(types) {
                    let heading = format!("{{ let (at, to) = (at + {place}, to + {packed});");
                    self.block(&heading, |loops| loops.items(&block.to_string(), member));
                    packed += block * member.size();
                }
            }
            other => unreachable!("the survey makes no {}", other.name()),
        }
    }

    fn subarray(&mut self, sizes: &[usize], subsizes: &[usize], starts: &[usize], of: &Type) {
        let stride = sizes[1..].iter().product::<usize>() as isize * of.extent();
        let (count, size) =
            (subsizes[0].to_string(), subsizes[1..].iter().product::<usize>() * of.size());
        let inner =
            |loops: &mut Self| loops.subarray(&sizes[1..], &subsizes[1..], &starts[1..], of);
        self.block(&format!("{{ let at = at + {};", starts[0] as isize * stride), |loops| {
            match sizes.len() {
                1 => loops.items(&count, of),
                _ => loops.repeat(&count, stride, size, inner),
            }
        });
    }

    fn repeat(&mut self, count: &str, stride: isize, size: usize, body: impl FnOnce(&mut Self)) {
        let step = format!("(at + index * {stride}, to + index * {size})");
        self.block(&format!("for index in 0..{count} {{ let (at, to) = {step};"), body);
    }

    /// `heading` opens a brace.
    fn block(&mut self, heading: &str, body: impl FnOnce(&mut Self)) {
        self.source += &format!("{heading}\n");
        body(self);
        self.source += "}\n";
    }

    /// An expression that iterates over `entries`.
    fn list(&mut self, entries: impl Iterator<Item = usize>) -> String {
        self.lists.push(entries.collect());
        format!("lists[{}].iter()", self.lists.len() - 1)
    }
}

fn is_dense(ty: &Type) -> bool {
    match ty.constructor() {
        Constructor::Primitive(_) => true,
        Constructor::Contiguous { of, .. } => is_dense(of),
        _ => false,
    }
}
