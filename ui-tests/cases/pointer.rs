use layout_runtime::Datatype;

#[derive(Datatype)]
struct Node {
    children: [*const Node; 2],
    callback: fn(u8),
}

fn main() {}
