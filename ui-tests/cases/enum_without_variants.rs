use layout_runtime::Datatype;

#[derive(Datatype)]
enum Never {}

fn main() {}
