use std::mem::MaybeUninit;

use layout_runtime::__derive::FieldType;
use layout_runtime::{Datatype, Layout, Visitor};

struct Name(&'static str);

impl FieldType for Name {
    const LAYOUT: &'static Layout = <[usize; 2] as Datatype>::LAYOUT;
    const EXAMPLE: MaybeUninit<Self> = MaybeUninit::new(Self(""));

    fn visit<V: Visitor>(visitor: &mut V, index: usize) {
        visitor.field::<[usize; 2]>(index);
    }
}

#[derive(Datatype)]
struct Record(Name);

fn main() {}
