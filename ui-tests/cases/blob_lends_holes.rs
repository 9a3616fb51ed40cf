use layout_runtime::{Blob, BlobKind};

struct Lcg;

impl BlobKind for Lcg {
    const NAME: &str = "lcg/1";
    const HOLES: &[std::ops::Range<usize>] = &[1..4];
    type Align = u32;
}

const _: [u8; 8] = *Blob::<Lcg, 8>::zeroed().as_bytes();

fn main() {}
