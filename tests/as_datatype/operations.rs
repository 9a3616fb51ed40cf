//! Packing, comparing and hashing give what they give for the representations.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hasher};

use layout_runtime::__blocks::{Collector, for_each_block, overwrite_blocks};
use layout_runtime::{
    AsDatatype, ByBits, Cause, Error, assert_bits_eq, bits_eq, diff, hash_bits, image, pack,
    pack_into, read_packed_into, unpack_into, unpack_vec, write_packed,
};

use crate::support::{Peer, create_peer};

const PACKED_SIZE: usize = 10;

/// Enough records for several blocks and chunks.
fn create_peers() -> Vec<Peer> {
    (0..7000).map(create_peer).collect()
}

fn compute_hash<T: AsDatatype>(records: &[T]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hash_bits(records, &mut hasher);
    hasher.finish()
}

#[test]
fn bytes_and_hashes_are_those_of_the_representations() {
    let peers = create_peers();
    let reprs: Vec<_> = peers.iter().map(Peer::to_repr).collect();
    let (bytes, mut stream) = (pack(&reprs), Vec::new());
    write_packed(&peers, &mut stream).unwrap();
    assert!(pack(&peers) == bytes && stream == bytes && image(&peers) == image(&reprs));
    assert_eq!(compute_hash(&peers), compute_hash(&reprs));

    let mut copies = vec![create_peer(0); peers.len()];
    read_packed_into(&bytes[..], &mut copies).unwrap();
    assert!(copies == peers && unpack_vec::<Peer>(&bytes).unwrap() == peers);
    assert_eq!(unpack_vec::<u8>(&[1, 2]).unwrap(), [1, 2]);
}

#[test]
fn a_failed_call_changes_nothing() {
    let (peers, mut output) = (create_peers(), [7; 2 * PACKED_SIZE - 1]);
    let error = pack_into(&peers[..2], &mut output).unwrap_err();
    assert_eq!(error.cause(), &Cause::ShortOutput { needed: 20, available: 19 });
    assert_eq!(output, [7; 19]);

    let mut targets = vec![create_peer(0); peers.len()];
    for (range, value, field) in [(0..4, 0, "address"), (4..5, 2, "is_trusted")] {
        let mut bytes = pack(&peers);
        bytes[6000 * PACKED_SIZE..][range].fill(value);
        let error = unpack_into(&bytes, &mut targets).unwrap_err();
        assert_eq!((error.record(), error.field()), (6000, field));
        assert_eq!(unpack_vec::<Peer>(&bytes).unwrap_err(), error);
    }
    assert!(unpack_into(&pack(&peers[1..]), &mut targets).is_err());
    assert!(targets.iter().all(|target| *target == create_peer(0)));
}

#[test]
fn comparisons_ignore_skipped_fields() {
    let (left, mut right) = (create_peers(), create_peers());
    right[1].cache.push(0.5);
    assert_bits_eq!(left, right);
    assert_bits_eq!(left[1], right[1]);
    assert_eq!(HashSet::from([&left[1], &right[1]].map(|peer| ByBits(peer.clone()))).len(), 1);

    right[5000].id = 0;
    assert!(!bits_eq(&left, &right) && !bits_eq(&left[..1], &right[..2]));
    assert_eq!(diff(&left, &right).unwrap().to_string(), "record 5000, field `id`: 5000 != 0");
}

#[test]
fn blocks_are_bounded_and_plain_records_are_not_copied() {
    let (peers, mut next_index) = (create_peers(), 0);
    let outcome = for_each_block(&peers, |first_index, reprs| {
        assert!(first_index == next_index && size_of_val(reprs) <= 16 << 10);
        next_index += reprs.len();
        Ok::<_, Error>(())
    });
    assert_eq!((outcome, next_index), (Ok(()), peers.len()));

    let numbers = vec![0_u64; 100_000];
    let outcome = for_each_block(&numbers, |_, reprs| Err(std::ptr::eq(reprs, &numbers[..])));
    assert_eq!(outcome, Err(true));
}

#[test]
fn block_readers_count_records_from_the_first_block() {
    let (mut peers, mut bytes) = (vec![create_peer(0); 7000], pack(&create_peers()));
    bytes[6000 * PACKED_SIZE..][..4].fill(0);
    let error = overwrite_blocks(&mut peers, |first_index, reprs| {
        unpack_into(&bytes[first_index * PACKED_SIZE..][..reprs.len() * PACKED_SIZE], reprs)
    });
    assert_eq!(error.unwrap_err().record(), 6000);
    assert_eq!(peers[5999..6001], [create_peer(5999), create_peer(0)]);

    let mut collector = Collector::<Peer>::new();
    let error = (bytes.chunks(700 * PACKED_SIZE))
        .try_for_each(|block| collector.append_block(|reprs| reprs.extend_from_packed(block)));
    assert_eq!(error.unwrap_err().record(), 6000);
}
