use layout_runtime::{Blob, BlobKind};

struct Lcg;

impl BlobKind for Lcg {
    const NAME: &str = "lcg/1";
    type Align = u32;
}

const _: Blob<Lcg, 10> = Blob::zeroed();

fn main() {}
