use layout_runtime::AsDatatype;

#[derive(AsDatatype)]
#[layout(size = 8, deny_padding)]
struct Walker {
    #[layout(offset = 0)]
    id: u64,
    #[layout(skip, alias = "memo")]
    cache: Vec<f64>,
    #[layout(skip, with = state)]
    rng: u64,
}

#[derive(AsDatatype)]
enum Never {}

fn main() {}
