//! The records that the tests share.

use std::fmt::Debug;
use std::net::Ipv4Addr;

use layout_runtime::{AsDatatype, Datatype, Error, Layout, pack, unpack_vec};

/// Stores an address as its octets, and rejects 0.0.0.0.
pub(crate) mod address {
    use std::net::Ipv4Addr;

    pub(crate) type Repr = [u8; 4];

    pub(crate) fn to_repr(address: &Ipv4Addr) -> Repr {
        address.octets()
    }

    pub(crate) fn from_repr(octets: Repr) -> Result<Ipv4Addr, &'static str> {
        if octets == [0; 4] { Err("the address is unspecified") } else { Ok(octets.into()) }
    }
}

/// Packs to 10 bytes: the address, the `Option` and the id.
#[derive(AsDatatype, Clone, Debug, PartialEq)]
pub(crate) struct Peer {
    #[layout(with = address)]
    pub address: Ipv4Addr,
    #[layout(skip)]
    pub cache: Vec<f64>,
    pub is_trusted: Option<bool>,
    pub id: u32,
}

pub(crate) fn create_peer(id: u32) -> Peer {
    let is_trusted = [None, Some(false), Some(true)][id as usize % 3];
    Peer { address: Ipv4Addr::from_bits(id + 1), cache: Vec::new(), is_trusted, id }
}

pub(crate) fn get_layout<T: AsDatatype>() -> &'static Layout {
    T::Repr::LAYOUT
}

/// Unpacks exactly one record.
pub(crate) fn unpack_record<T: AsDatatype>(bytes: &[u8]) -> Result<T, Error> {
    Ok(unpack_vec(bytes)?.pop().unwrap())
}

#[track_caller]
pub(crate) fn assert_round_trip<T: AsDatatype + Debug + PartialEq>(record: T) {
    assert_eq!(unpack_record::<T>(&pack(std::slice::from_ref(&record))).unwrap(), record);
}
