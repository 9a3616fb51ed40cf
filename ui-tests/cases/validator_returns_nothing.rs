use layout_runtime::Datatype;

#[derive(Datatype)]
#[layout(validate = check)]
struct Mass(f64);

fn check(_: &Mass) {}

fn main() {}
