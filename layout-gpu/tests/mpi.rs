//! Sends device messages around a ring of any number of ranks, to and from host memory too.

use layout_gpu::{Device, DeviceMessage, Error};
use layout_mpi::Comm;
use layout_runtime::{Buffer, Datatype, bits_eq};

/// Packs to 13 bytes, so records straddle the staging chunks.
#[derive(Datatype, Clone, Copy)]
#[repr(C)]
struct Sample {
    is_odd: bool,
    index: u64,
    rank: u32,
}

fn generate_samples(rank: usize, count: u64) -> Vec<Sample> {
    (0..count).map(|index| Sample { is_odd: index % 2 == 1, index, rank: rank as u32 }).collect()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let universe = layout_mpi::mpi::initialize().ok_or("MPI is already initialised")?;
    let comm = Comm::new(&universe.world())?;
    let (rank, rank_count) = (comm.rank(), comm.size());
    let (right, left) = ((rank + 1) % rank_count, (rank + rank_count - 1) % rank_count);
    let device = Device::open_default()?;
    let mut incoming = DeviceMessage::<Sample>::empty(&device)?;

    for count in [700_000, 0, 3] {
        let (own, expected) = (generate_samples(rank, count), generate_samples(left, count));
        let outgoing = DeviceMessage::<Sample>::new(device.pack(&device.upload(&own)?)?)?;

        comm.send_receive(right, &outgoing, left, &mut incoming, 0)?;
        assert!(bits_eq(&device.unpack(incoming.packed())?.download()?, &expected));

        let mut on_host = Buffer::<Sample>::new();
        comm.send_receive(right, &outgoing, left, &mut on_host, 0)?;
        assert!(bits_eq(&on_host, &expected));

        let mut from_host = DeviceMessage::<Sample>::empty(&device)?;
        comm.send_receive(right, &own, left, &mut from_host, 0)?;
        assert!(device.bits_eq(from_host.packed(), incoming.packed())?);
    }

    let wrong_type = comm.send_receive(right, &[0_u8; 13], left, &mut incoming, 0);
    assert!(matches!(wrong_type, Err(layout_mpi::Error::WrongType { .. })));
    assert_eq!(incoming.packed().len(), 3 * 13);

    let invalid = DeviceMessage::<Sample>::new(device.upload(&[2; 13])?)?;
    comm.send_receive(right, &invalid, left, &mut incoming, 0)?;
    assert!(matches!(device.unpack::<Sample>(incoming.packed()), Err(Error::Record(_))));
    println!("rank {rank} of {rank_count}: ok");
    Ok(())
}
