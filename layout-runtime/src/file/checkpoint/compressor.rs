//! Compresses one part of a member, with the cheapest search for matches that pays.
//!
//! Noisy floats have no matches to find, and small integers need a deep search. So a sample of the
//! part is compressed at each [`Effort`], and the least that comes close to the best size is used.

use std::io;
use std::vec::Vec;

use zlib_rs::{Deflate, DeflateConfig, DeflateFlush, Strategy};

/// As long as deflate's window, so that the sample has matches at most distances.
const SAMPLE_LEN: usize = 32 << 10;

/// A shorter part is not sampled, since that would cost more than it can save.
const MIN_SAMPLED_LEN: usize = 4 * SAMPLE_LEN;

/// Sizes count as equal if they differ by less than one part in this many.
const SIZE_TOLERANCE: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Effort {
    /// Huffman codes, and runs of one byte.
    Runs,
    Shallow,
    Deep,
}

/// Deflate blocks that refer to no earlier data, and end on a byte boundary.
pub(super) fn compress_part(part: &[u8]) -> io::Result<Vec<u8>> {
    if part.len() < MIN_SAMPLED_LEN {
        return compress(part, Effort::Deep);
    }
    let sample = &part[(part.len() - SAMPLE_LEN) / 2..][..SAMPLE_LEN];
    let (effort, sample_size) = choose_effort(sample)?;
    let compressed = compress(part, effort)?;
    // If the part shrinks more than its sample, the rest is another kind of data.
    let scaled_size = (compressed.len() as u64 * SAMPLE_LEN as u64 / part.len() as u64) as usize;
    if effort == Effort::Runs && exceeds(sample_size, scaled_size) {
        return compress(part, Effort::Deep);
    }
    Ok(compressed)
}

/// The least effort that is good enough for `sample`, and the size that it gives.
fn choose_effort(sample: &[u8]) -> io::Result<(Effort, usize)> {
    let best_size = compress(sample, Effort::Deep)?.len();
    for effort in [Effort::Runs, Effort::Shallow] {
        let size = compress(sample, effort)?.len();
        if !exceeds(size, best_size) {
            return Ok((effort, size));
        }
    }
    Ok((Effort::Deep, best_size))
}

fn exceeds(size: usize, reference_size: usize) -> bool {
    size > reference_size + reference_size / SIZE_TOLERANCE
}

fn compress(data: &[u8], effort: Effort) -> io::Result<Vec<u8>> {
    // Level 1 has only the fixed Huffman codes, with which floats grow.
    let (level, strategy) = match effort {
        Effort::Runs => (2, Strategy::Rle),
        Effort::Shallow => (2, Strategy::Default),
        Effort::Deep => (4, Strategy::Default),
    };
    // A negative `window_bits` omits the zlib header. The largest `mem_level` gives long blocks.
    let config =
        DeflateConfig { level, strategy, window_bits: -15, mem_level: 9, ..Default::default() };
    let (mut encoder, mut compressed) = (Deflate::new_with_config(config), Vec::new());
    // A flush is complete when it leaves output space unused.
    while let written_len = encoder.total_out() as usize
        && written_len == compressed.len()
    {
        let rest = &data[encoder.total_in() as usize..];
        compressed.resize(written_len + rest.len() + rest.len() / 256 + 1024, 0);
        let status =
            encoder.compress(rest, &mut compressed[written_len..], DeflateFlush::FullFlush);
        status.map_err(|error| io::Error::other(error.as_str()))?;
    }
    assert_eq!(encoder.total_in(), data.len() as u64, "a complete flush has consumed its input");
    compressed.truncate(encoder.total_out() as usize);
    Ok(compressed)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn generate_noise(len: usize) -> impl Iterator<Item = u8> {
        (0..len).map(|index| (crc32fast::hash(&index.pow(2).to_le_bytes()) % 251) as u8)
    }

    #[test]
    fn the_effort_follows_the_data() {
        let choose = |sample: Vec<u8>| choose_effort(&sample).unwrap().0;
        assert_eq!(choose(generate_noise(SAMPLE_LEN).collect()), Effort::Runs);
        let counts = generate_noise(SAMPLE_LEN / 4).flat_map(|byte| [byte % 4, 0, 0, 0]);
        assert_eq!(choose(counts.collect()), Effort::Deep);
    }

    #[test]
    fn a_noisy_sample_does_not_hide_the_matches_around_it() {
        let constant = 0.1_f64.to_le_bytes().repeat(SAMPLE_LEN / 4);
        let noise: Vec<u8> = generate_noise(SAMPLE_LEN).collect();
        let compressed = compress_part(&[&constant[..], &noise, &constant].concat()).unwrap();
        assert!(compressed.len() < SAMPLE_LEN * 11 / 10, "{} bytes", compressed.len());
    }
}
