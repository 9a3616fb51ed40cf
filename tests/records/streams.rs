//! Records through `Write` and `Read`.

use std::assert_matches;
use std::io::{self, ErrorKind, Read};

use layout_runtime::{self as layout, ReadCause, assert_bits_eq};

type Record = (u32, bool);

fn create_records(count: u32) -> Vec<Record> {
    (0..count).map(|index| (index, index % 3 == 0)).collect()
}

/// Gives a few bytes at a time, is often interrupted, and fails when they run out.
struct InterruptedReader<'a>(&'a [u8], usize);

impl Read for InterruptedReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1 += 1;
        let len = buffer.len().min(self.1 % 7);
        match (self.0.is_empty(), len) {
            (true, _) => Err(ErrorKind::BrokenPipe.into()),
            (false, 0) => Err(ErrorKind::Interrupted.into()),
            (false, _) => self.0.read(&mut buffer[..len]),
        }
    }
}

#[test]
fn streams_have_the_same_bytes_as_slices() {
    for count in [0, 1, 204, 205, 40_000] {
        let (sent, mut packed, mut image) = (create_records(count), Vec::new(), Vec::new());
        layout::write_packed(&sent, &mut packed).unwrap();
        layout::write_image(&sent, &mut image).unwrap();
        assert!(packed == layout::pack(&sent) && image == layout::image(&sent));
        assert!(layout::read_packed::<Record>(&packed[..]).unwrap().as_bytes() == image);

        let mut received = vec![(9, true); sent.len()];
        layout::read_packed_into(InterruptedReader(&packed, 0), &mut received).unwrap();
        assert_bits_eq!(received, sent);
    }
}

#[test]
fn a_record_longer_than_a_chunk_is_streamed() {
    let sent = vec![[(7u8, 8u16); 30_000]; 3];
    let mut packed = Vec::new();
    layout::write_packed(&sent, &mut packed).unwrap();
    assert_bits_eq!(layout::read_packed(&packed[..]).unwrap(), sent);
}

#[test]
fn a_chunk_reads_only_its_own_bytes() {
    let packed = layout::pack(&create_records(10));
    let (mut input, mut chunk) = (&packed[..], [(0, false); 4]);
    let mut next =
        || (layout::read_packed_chunk::<Record>(&mut input, &mut chunk).unwrap(), input.len());
    assert_eq!([next(), next(), next(), next()], [(4, 30), (4, 10), (2, 0), (0, 0)]);
}

#[test]
fn an_error_has_the_number_of_changed_records() {
    let sent = create_records(40_000);
    let (packed, mut invalid) = (layout::pack(&sent), layout::pack(&sent));
    invalid[30_000 * 5 + 4] = 2;
    let read = |input: &mut dyn Read| {
        let mut received = vec![(u32::MAX, true); sent.len()];
        let error = layout::read_packed_into(input, &mut received).unwrap_err();
        assert_bits_eq!(received[..error.changed], sent[..error.changed]);
        assert!(received[error.changed..].iter().all(|&record| record == (u32::MAX, true)));
        error
    };

    let error = read(&mut &invalid[..]);
    assert!(
        matches!(&error.cause, ReadCause::Records(e) if (e.record(), e.field()) == (30_000, "1"))
    );
    assert_eq!(io::Error::from(error).kind(), ErrorKind::InvalidData);
    for len in [100_000, 100_002] {
        let error = read(&mut &packed[..len]);
        assert_matches!(&error.cause, ReadCause::Records(e) if e.record() == 20_000);
        assert_eq!(error.changed, 20_000);
    }
    let error = read(&mut InterruptedReader(&packed[..52], 0));
    assert_eq!((error.changed, io::Error::from(error).kind()), (10, ErrorKind::BrokenPipe));
}

#[test]
fn a_read_count_beyond_the_buffer_is_an_error() {
    struct OverreportingReader;
    impl Read for OverreportingReader {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            Ok(buffer.len() + 1)
        }
    }
    let error = layout::read_packed::<Record>(OverreportingReader).unwrap_err();
    assert_matches!(error.cause, ReadCause::Io(_));
}
