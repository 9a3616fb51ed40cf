//! Pack, unpack, split and join of records of 12 to 200 bytes.

#![allow(dead_code, reason = "only the layouts are used")]

use layout_gpu::{Device, DeviceMemory, DeviceMemoryMut};
use layout_runtime::convert::Columns;
use layout_runtime::{Datatype, Type};

use crate::peers::{PyTorch, Run, Transfer};
use crate::{Result, SIZE, geometric_mean, measure};

macro_rules! declare_records {
    ($($name:ident($($field:ty),*);)*) => {
        $(
            #[derive(Datatype)]
            #[repr(C)]
            struct $name($($field),*);
        )*

        fn print_rows(table: &mut Table<'_>) -> Result<()> {
            $(table.print_record::<$name>()?;)*
            Ok(())
        }
    };
}

declare_records! {
    Hit(u8, u32, u16);
    Pair(u32, f64);
    Walker(bool, u64, i32);
    Particle(bool, [f64; 3]);
    Track(u64, f32, bool, f64, u16, f64, u8);
    Generator(u32, [u32; 5], i32, i32, f32, f64);
    Body([f32; 3], [f64; 3], u16, [f64; 2]);
    Cell(u8, [f64; 9], u32, [f64; 4], i16);
    Element(u16, [f64; 12], bool, [f32; 15], u8, [f64; 3]);
}

struct Table<'a> {
    device: &'a Device,
    pytorch: PyTorch,
    /// Bytes read plus written per second by a device-to-device copy.
    copy_rate: f64,
    shares_of_copy: Vec<f64>,
    speedups: Vec<f64>,
}

pub(crate) fn print_table(device: &Device) -> Result<()> {
    let stream = device.cuda_stream().expect("a CUDA device");
    let (source, mut target) = (stream.alloc_zeros::<u8>(SIZE)?, stream.alloc_zeros::<u8>(SIZE)?);
    let copy_rate =
        2.0 * SIZE as f64 / measure(device, || Ok(stream.memcpy_dtod(&source, &mut target)?))?;
    println!(
        "\nA device copy moves {:.0} GB/s, counting bytes read plus written.\n",
        copy_rate / 1e9
    );
    println!(
        "| record | call | ms | of a copy | thread per record, ms | 2D copies, ms | PyTorch, ms | speed-up |"
    );
    println!("|---|---|---|---|---|---|---|---|");
    let pytorch = PyTorch::start()?;
    let mut table =
        Table { device, pytorch, copy_rate, shares_of_copy: Vec::new(), speedups: Vec::new() };
    print_rows(&mut table)?;
    println!(
        "\nOf a copy: geometric mean {:.0}%, minimum {:.0}%. Speed-up over the best peer: geometric mean {:.2}.",
        100.0 * geometric_mean(&table.shares_of_copy),
        100.0 * table.shares_of_copy.iter().copied().fold(f64::INFINITY, f64::min),
        geometric_mean(&table.speedups),
    );
    Ok(())
}

impl Table<'_> {
    fn print_record<T: Datatype>(&mut self) -> Result<()> {
        let (device, count, layouts) =
            (self.device, SIZE / size_of::<T>(), Columns::new(T::LAYOUT));
        let mut records = device.allocate_zeroed::<u8>(count * size_of::<T>())?;
        let mut packed = [device.pack(&records.view_as::<T>()?)?];
        let mut columns = device.split(&records.view_as::<T>()?)?;

        let mut typed = records.view_as_mut::<T>()?;
        let times = [
            measure(device, || Ok(device.pack_into(&typed, &mut packed[0]).map(drop)?))?,
            measure(device, || Ok(device.unpack_into(&packed[0], &mut typed)?))?,
            measure(device, || Ok(device.split_into(&typed, &mut columns)?))?,
            measure(device, || Ok(device.join_into(&columns, &mut typed)?))?,
        ];

        let mut packed_runs: Vec<Run> = Vec::new();
        for (offset, len) in Type::of::<T>().commit()?.segments(1)? {
            let buffer_offset = packed_runs.iter().map(|run| run.len).sum();
            packed_runs.push(Run { len, record_offset: offset as usize, buffer: 0, buffer_offset });
        }
        let column_runs: Vec<_> = (layouts.iter().enumerate())
            .map(|(buffer, it)| Run {
                len: it.size(),
                record_offset: it.offset(),
                buffer,
                buffer_offset: 0,
            })
            .collect();
        // A checking pass reads the whole message, or only the columns that need it.
        let checked_columns = layouts.iter().filter(|column| column.leaf().has_invalid_patterns());
        let checked_column_size: usize = checked_columns.map(|column| column.size()).sum();
        let checked_packed_size = if checked_column_size > 0 { T::PACKED_SIZE } else { 0 };
        let cases = [
            ("pack_into", &packed[..], &packed_runs, false, 0),
            ("unpack_into", &packed[..], &packed_runs, true, checked_packed_size),
            ("split_into", &columns[..], &column_runs, false, 0),
            ("join_into", &columns[..], &column_runs, true, checked_column_size),
        ];
        for ((call, buffers, runs, writes_records, checked_size), seconds) in
            cases.into_iter().zip(times)
        {
            let transfer = Transfer { count, records: &records, buffers, runs, writes_records };
            let label = format!(
                "{} bytes | {call}{}",
                size_of::<T>(),
                if checked_size > 0 { ", checked" } else { "" }
            );
            self.print_row(
                &label,
                &transfer,
                size_of::<T>() + T::PACKED_SIZE + checked_size,
                seconds,
            )?;
        }
        Ok(())
    }

    fn print_row(
        &mut self,
        label: &str,
        transfer: &Transfer<'_>,
        bytes_per_record: usize,
        seconds: f64,
    ) -> Result<()> {
        let share = (transfer.count * bytes_per_record) as f64 / seconds / self.copy_rate;
        let peers = [
            transfer.measure_thread_per_record(self.device)?,
            transfer.measure_memcpy_2d(self.device)?,
            self.pytorch.measure(&transfer.to_json())?,
        ];
        let speedup = peers.into_iter().fold(f64::INFINITY, f64::min) / seconds;
        let peers = peers.map(|seconds| format!("{:.2}", 1e3 * seconds)).join(" | ");
        println!(
            "| {label} | {:.2} | {:.0}% | {peers} | {speedup:.2} |",
            1e3 * seconds,
            100.0 * share
        );
        self.shares_of_copy.push(share);
        self.speedups.push(speedup);
        Ok(())
    }
}
