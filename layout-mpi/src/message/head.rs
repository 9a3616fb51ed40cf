//! The bytes of a head: the packed data or its [`Location`], then a [`Trailer`].

use layout_runtime::Datatype;

use crate::payload::Source;
use crate::staging::Staging;
use crate::sys::SlotIndex;

/// The length of the longest head.
pub(super) const MAX_LEN: usize = 32 << 10;
/// The most data that a head holds.
pub(super) const MAX_DATA_LEN: usize = MAX_LEN - TRAILER_LEN;

pub(super) const TRAILER_LEN: usize = size_of::<Trailer>();
const HAS_LOCATION: u64 = 1;

/// Where the data is, if not in the head.
#[derive(Clone, Copy, Datatype)]
#[repr(u8)]
pub(super) enum Location {
    Slot { size: usize, index: SlotIndex },
    Body(Body),
}

/// `size` bytes that follow in chunks of `chunk_len` bytes and a shorter last one.
#[derive(Clone, Copy, Datatype)]
pub(super) struct Body {
    pub size: usize,
    pub chunk_len: usize,
    /// Determines the tag of the chunks.
    pub number: u64,
    /// Whether it is one chunk, which the sender offers from its own memory. The receiver answers
    /// with an empty *ready* message when it posts its receive.
    pub is_lent: bool,
}

/// The schema fingerprint, with its lowest bit replaced by `HAS_LOCATION`.
#[derive(Clone, Copy)]
pub(super) struct Trailer(u64);

impl Trailer {
    #[inline]
    pub(super) fn matches(self, fingerprint: u64) -> bool {
        self.0 | HAS_LOCATION == fingerprint | HAS_LOCATION
    }
}

#[inline]
pub(super) fn with_data(source: &impl Source) -> Staging {
    let trailer = Trailer(source.format().fingerprint & !HAS_LOCATION);
    assemble(source.size(), trailer, |content| source.pack(0, content))
}

pub(super) fn with_location(location: Location, fingerprint: u64) -> Staging {
    assemble(Location::PACKED_SIZE, Trailer(fingerprint | HAS_LOCATION), |content| {
        layout_runtime::pack_into(&[location], content).expect("the content has the packed size");
    })
}

#[inline]
fn assemble(content_len: usize, trailer: Trailer, pack: impl FnOnce(&mut [u8])) -> Staging {
    let mut head = Staging::new(content_len + TRAILER_LEN);
    let (content, end) = head.split_at_mut(content_len);
    pack(content);
    end.copy_from_slice(&trailer.0.to_ne_bytes());
    head
}

#[inline]
pub(super) fn parse(head: &[u8]) -> (Trailer, Option<Location>) {
    const PRIVATE: &str = "only this crate sends on its communicators";
    let (content, trailer) = head.split_last_chunk().expect(PRIVATE);
    let trailer = u64::from_ne_bytes(*trailer);
    let location =
        (trailer & HAS_LOCATION != 0).then(|| Location::from_packed(content).expect(PRIVATE));
    (Trailer(trailer), location)
}
