use layout_runtime::Datatype;

#[derive(Datatype)]
union Word {
    integer: u32,
    float: f32,
}

fn main() {}
