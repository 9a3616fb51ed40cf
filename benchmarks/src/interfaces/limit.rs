//! The limit of a conversion: a bare copy that reads and writes the same cache lines.

use std::hint::black_box;

use crate::placed::CACHE_LINE;
use crate::{Case, LIMIT, Placed};

/// Adds a copy of `source` to the output of `case`. The rest of the longer side is only touched.
pub(super) fn add_limit<'a>(case: &mut Case<'a, Placed<u8>>, source: &'a [u8]) {
    let copy = |target: &mut Placed<u8>| {
        let len = source.len().min(target.len());
        target[..len].copy_from_slice(&source[..len]);
        target[len..].fill(0);
        black_box(source[len..].iter().step_by(CACHE_LINE).fold(0, |bits, byte| bits | byte));
        len
    };
    case.add(LIMIT, copy, |target, len| target[..len] == source[..len]);
}
