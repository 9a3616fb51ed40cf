use layout_runtime::Datatype;

#[derive(Datatype)]
enum Shape {
    Point,
    Circle(f64),
}

#[derive(Datatype)]
#[repr(C)]
enum Reading {
    Missing,
    Value(f64),
}

#[derive(Datatype)]
enum Single {
    Only,
}

#[derive(Datatype)]
#[repr(align(4))]
enum Aligned {
    Down,
    Up,
}

fn main() {}
