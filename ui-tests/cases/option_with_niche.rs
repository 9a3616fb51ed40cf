use layout_runtime::Datatype;

#[derive(Datatype)]
struct Walker {
    accepted: Option<bool>,
}

fn main() {}
