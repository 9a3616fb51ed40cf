use layout_runtime::{AsDatatype, unpack};

#[derive(AsDatatype)]
struct Walker {
    accepted: Option<bool>,
}

fn main() {
    let _ = unpack::<Walker>(&[0, 0]);
}
