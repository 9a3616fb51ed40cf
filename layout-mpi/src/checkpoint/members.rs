//! Writes any ranges of one distributed array to the members of the archive that hold it.

use layout_runtime::Layout;
use layout_runtime::convert::Columns;
use layout_runtime::file::{BlockChecksums, Reservation};

use super::output::Output;
use crate::comm::Comm;
use crate::error::Result;
use crate::message::make_progress;
use crate::staging::Staging;

struct Member {
    data_offset: u64,
    /// The bytes that one record has in this member.
    value_size: usize,
    checksums: BlockChecksums,
}

impl Member {
    fn write(&mut self, output: &mut Output, first_record: u64, values: &[u8]) -> Result<()> {
        let position = first_record * self.value_size as u64;
        self.checksums.update(position, values);
        output.write_at(self.data_offset + position, values)
    }
}

pub(super) struct ArrayMembers {
    record_size: usize,
    /// `None` if one member holds the records.
    columns: Option<Columns>,
    members: Vec<Member>,
}

impl ArrayMembers {
    /// Collective: shares the `reservation` that rank 0 has made for records of `layout`.
    pub(super) fn broadcast(
        comm: &Comm,
        reservation: Option<Reservation>,
        layout: &Layout,
        shape: &[usize],
    ) -> Result<Self> {
        let offsets =
            reservation.iter().flat_map(|Reservation { is_columnar, members, .. }| {
                members.iter().map(|&(data_offset, _)| (data_offset, *is_columnar))
            });
        let offsets = comm.broadcast(0, &offsets.collect::<Vec<_>>())?;
        let columns = offsets[0].1.then(|| Columns::new(layout));
        let value_sizes = match &columns {
            Some(columns) => columns.iter().map(|column| column.size()).collect(),
            None => vec![layout.size()],
        };
        let record_count = shape.iter().map(|&len| len as u64).fold(1, u64::saturating_mul);
        let members = offsets.iter().zip(value_sizes).map(|(&(data_offset, _), value_size)| {
            let checksums = BlockChecksums::new(record_count * value_size as u64);
            Member { data_offset, value_size, checksums }
        });
        Ok(Self { record_size: layout.size(), columns, members: members.collect() })
    }

    /// Writes the records whose `images` these are, from index `first_record` on.
    pub(super) fn write(
        &mut self,
        output: &mut Output,
        first_record: u64,
        images: &[u8],
    ) -> Result<()> {
        let Some(columns) = &self.columns else {
            return self.members[0].write(output, first_record, images);
        };
        let count = images.len() / self.record_size;
        let mut staging = Staging::new(self.members.iter().map(|it| count * it.value_size).sum());
        let mut rest = &mut staging[..];
        let mut values: Vec<&mut [u8]> = (self.members.iter())
            .map_while(|member| rest.split_off_mut(..count * member.value_size))
            .collect();
        columns.split(images, &mut values)?;
        let mut members = self.members.iter_mut().zip(values);
        members.try_for_each(|(member, values)| member.write(output, first_record, values))
    }

    /// Collective: the CRC-32 of each block of each member, from the parts of all ranks.
    pub(super) fn combine_checksums(self, comm: &Comm) -> Vec<Vec<u32>> {
        let mut crcs: Vec<_> = self.members.into_iter().map(|it| it.checksums.into_vec()).collect();
        let mut all = crcs.concat();
        comm.channel().reduce_xor(&mut all, make_progress);
        crcs.iter_mut().flatten().zip(all).for_each(|(crc, combined)| *crc = combined);
        crcs
    }
}
