use layout_runtime::AsDatatype;

#[derive(AsDatatype)]
struct Walker {
    history: Vec<f64>,
}

fn main() {}
