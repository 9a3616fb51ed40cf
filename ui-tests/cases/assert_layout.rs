use layout_runtime::Datatype;

#[derive(Datatype)]
#[repr(C)]
struct Tagged<T> {
    tag: u8,
    value: T,
}

layout_runtime::assert_layout!(Tagged<f64>, size = 16, offset(value) = 1);
layout_runtime::assert_layout!(Tagged<f64>, length = 16);

fn main() {}
