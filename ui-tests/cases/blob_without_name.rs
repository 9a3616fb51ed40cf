use layout_runtime::{Blob, BlobKind};

struct Lcg;

impl BlobKind for Lcg {
    const NAME: &str = "";
    type Align = u32;
}

const _: Blob<Lcg, 8> = Blob::zeroed();

fn main() {}
