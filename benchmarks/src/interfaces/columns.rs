//! Splitting, joining and picking one field, beside loops compiled for the struct.

use layout_runtime::convert::{self, Columns};
use layout_runtime::{Buffer, Datatype};

use super::limit::add_limit;
use super::{Records, Work, has_data};
use crate::{Bench, Case, LIMIT, LOOP, OURS, Placed, raw};

/// The columns of some records, one after another, by the loop.
pub(super) struct Table {
    lens: Vec<usize>,
    pub bytes: Placed<u8>,
}

impl Table {
    pub fn of(work: &Work<'_>) -> Self {
        let columns = Columns::new(work.subject.old);
        let lens: Vec<usize> = columns.iter().map(|column| column.size() * work.count).collect();
        let mut bytes = Placed::filled(0, lens.iter().map(|&len| spaced(len)).sum(), work.offset);
        (work.subject.split)(work.images(), &mut cut(&lens, &mut bytes));
        Self { lens, bytes }
    }

    fn columns(&self) -> Vec<&[u8]> {
        let mut rest = &*self.bytes;
        self.lens.iter().map(|&len| &rest.split_off(..spaced(len)).unwrap()[..len]).collect()
    }

    fn is(&self, columns: &[impl AsRef<[u8]>]) -> bool {
        columns.iter().map(AsRef::as_ref).eq(self.columns())
    }
}

/// From the start of one column to the next, as `malloc` would place them.
fn spaced(len: usize) -> usize {
    len.next_multiple_of(16) + 16
}

fn cut<'a>(lens: &[usize], mut bytes: &'a mut [u8]) -> Vec<&'a mut [u8]> {
    lens.iter().map(|&len| &mut bytes.split_off_mut(..spaced(len)).unwrap()[..len]).collect()
}

pub(super) fn untyped(bench: &mut Bench, work: &Work<'_>) {
    let (subject, columns) = (work.subject, Columns::new(work.subject.old));
    if work.is_wanted(bench, "split") {
        let (table, records) = (Table::of(work), work.images());
        let mut out = Placed::filled(0, table.bytes.len(), bench.destination_offset());
        let spoil = |out: &mut Vec<&mut [u8]>| out.iter_mut().for_each(|it| it.fill(super::DIRT));
        let mut case =
            bench.case(&work.name("split"), work.len(), cut(&table.lens, &mut out), spoil);
        case.add(OURS, |out| columns.split(records, out).unwrap(), |out, ()| table.is(out));
        case.add(LOOP, |out| (subject.split)(records, out), |out, ()| table.is(out));
        let copy_in_order = |out: &mut Vec<&mut [u8]>| {
            out.iter_mut().fold(0, |start, column| {
                column.copy_from_slice(&records[start..][..column.len()]);
                start + column.len()
            })
        };
        case.add(LIMIT, copy_in_order, |out, len| out.concat() == records[..len]);
        case.run();
    }
    if work.is_wanted(bench, "join") {
        let (table, records) = (Table::of(work), work.images());
        let values = table.columns();
        let mut case = work.case_into(bench, "join", records.len());
        case.add(OURS, |out| columns.join(&values, out).unwrap(), |out, ()| **out == *records);
        case.add(
            LOOP,
            |out| (subject.join)(&values, out),
            |out, ()| has_data(subject.old, out, records),
        );
        add_limit(&mut case, &table.bytes);
        case.run();
    }
}

pub(super) fn typed<'a, S: Datatype, F: Datatype>(
    bench: &mut Bench,
    work: &Work<'_>,
    records: Records<'a, S>,
    field: &str,
) {
    if work.is_wanted(bench, "split-new") {
        let (table, records) = (Table::of(work), records());
        let mut case = work.case(bench, "split-new");
        case.add(OURS, |()| convert::split(records), |(), columns| table.is(&columns));
        split_by_hand(case, work, records.as_bytes(), &table);
    }
    if work.is_wanted(bench, "join-new") {
        let (table, images) = (Table::of(work), work.images());
        let (values, join) = (table.columns(), work.subject.join);
        let mut case = work.case(bench, "join-new");
        case.add(
            OURS,
            |()| convert::join::<S>(&values).unwrap(),
            |(), new| new.as_bytes() == images,
        );
        case.add(
            LOOP,
            |()| raw::filled(images.len(), |out| join(&values, out)),
            |(), new| *new == *images,
        );
        case.run();
    }
    if work.is_wanted(bench, "field") {
        let (records, at) = (records(), S::LAYOUT.field(field).unwrap().offset());
        let fields = || {
            records
                .as_bytes()
                .chunks_exact(size_of::<S>())
                .map(|record| &record[at..][..size_of::<F>()])
        };
        let by_hand = |out: &mut [u8]| {
            out.chunks_exact_mut(size_of::<F>())
                .zip(fields())
                .for_each(|(to, from)| to.copy_from_slice(from));
        };
        let is_right = |bytes: &[u8]| bytes.chunks(size_of::<F>()).eq(fields());
        let mut case = work.case(bench, "field");
        let ours = |(): &mut ()| convert::field::<F, S>(records, field).unwrap();
        case.add(OURS, ours, |(), values| is_right(values.as_bytes()));
        let len = records.len() * size_of::<F>();
        case.add(LOOP, |()| raw::filled(len, by_hand), |(), bytes| is_right(&bytes));
        case.run();
    }
}

/// The loop fills one allocation, which is less than a user's would take.
fn split_by_hand<'a>(
    mut case: Case<'a, ()>,
    work: &'a Work<'_>,
    records: &'a [u8],
    table: &'a Table,
) {
    let split = |out: &mut [u8]| (work.subject.split)(records, &mut cut(&table.lens, out));
    let is_right = |(): &mut (), bytes: Buffer<u8>| *bytes == *table.bytes;
    case.add(LOOP, move |()| raw::filled(table.bytes.len(), split), is_right);
    case.run();
}
