//! Packing and unpacking beside epserde, whose format has a header and keeps the padding of a
//! zero-copy type. Speeds count the packed bytes.

use epserde::deser::Deserialize;
use epserde::ser::Serialize;
use layout_runtime::Datatype;

use super::plain::Plain;
use super::{DIRT, EPSERDE, Workload};
use crate::{Bench, OURS, Placed};

/// Serialises `records` to the start of `output`.
fn serialize(records: &impl Serialize, mut output: impl std::io::Write) {
    // SAFETY: the records consist of numbers and bools, and epserde writes zeros for their padding.
    unsafe { records.serialize_unchecked(&mut output) }.unwrap();
}

/// # Safety
///
/// `bytes` start with what [`serialize`] wrote for a `V`.
unsafe fn deserialize<V: Deserialize>(mut bytes: &[u8]) -> V {
    // SAFETY: the caller guarantees that `bytes` hold a valid `V`.
    unsafe { V::deserialize_full_unchecked(&mut bytes) }.unwrap()
}

pub(super) fn pack<T: Plain + Datatype>(bench: &mut Bench, work: &Workload<T>)
where
    Vec<T>: Serialize + Deserialize,
{
    let Workload { name, input, .. } = work;
    let (records, expected) = (input.records(DIRT, 0).to_vec(), input.packed(0));
    let mut serialized = Vec::new();
    serialize(&records, &mut serialized);
    let output = Placed::filled(0, serialized.len(), bench.destination_offset());
    let mut case = bench.case(name, expected.len(), output, |output| output.fill(DIRT));
    case.add(
        OURS,
        |output| layout_runtime::pack_into(&records, output).unwrap(),
        |output, _| output.starts_with(&expected),
    );
    case.add(
        EPSERDE,
        |output| serialize(&records, &mut **output),
        // SAFETY: `output` is what `serialize` wrote for a `Vec<T>`.
        |output, ()| input.matches(&unsafe { deserialize::<Vec<T>>(output) }),
    );
    case.run();
}

pub(super) fn unpack_new<T: Plain + Datatype>(bench: &mut Bench, work: &Workload<T>)
where
    Vec<T>: Serialize + Deserialize,
{
    let Workload { name, input, .. } = work;
    let (packed, mut serialized) = (input.packed(bench.source_offset()), Vec::new());
    serialize(&input.records(DIRT, 0).to_vec(), &mut serialized);
    let serialized = Placed::copy_of(&serialized, bench.source_offset());
    let mut case = bench.case(name, packed.len(), (), |()| ());
    case.add(
        OURS,
        |()| layout_runtime::unpack::<T>(&packed).unwrap(),
        |(), records| input.matches(&records),
    );
    case.add(
        EPSERDE,
        // SAFETY: `serialized` is what `serialize` wrote for a `Vec<T>`.
        |()| unsafe { deserialize::<Vec<T>>(&serialized) },
        |(), records| input.matches(&records),
    );
    case.run();
}
