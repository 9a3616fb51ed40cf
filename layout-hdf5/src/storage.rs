//! Prepares the file space of a dataset before a write.

use hdf5::dataset::{FillTime, FillValue, Layout};
use hdf5::plist::DatasetCreate;
use hdf5::{Dataset, Hyperslab, Selection, SliceOrIndex};

use crate::error::Result;
use crate::ffi::PlainType;
use crate::region::Region;

/// Whether the records of a dataset initially hold whatever its file space held. By default HDF5
/// does not initialise contiguous storage, and it reuses the space of unlinked datasets.
fn is_uninitialised(properties: &DatasetCreate) -> bool {
    let is_filled = match properties.fill_time() {
        FillTime::Alloc => true,
        FillTime::IfSet => properties.fill_value_defined() == FillValue::UserDefined,
        FillTime::Never => false,
    };
    properties.layout() == Layout::Contiguous && properties.external().is_empty() && !is_filled
}

/// Zeroes a new dataset whose storage was allocated when it was created.
pub(crate) fn zero_if_allocated(dataset: &Dataset, memory_type: &PlainType) -> Result<()> {
    if dataset.offset().is_some() && is_uninitialised(&dataset.dcpl()?) {
        write_zeros(dataset, memory_type, Selection::All)?;
    }
    Ok(())
}

/// If the storage of `dataset` is not yet allocated, allocates it so that it holds zeros.
///
/// Only space inside the present file is written: the rest is a hole, which reads as zeros.
pub(crate) fn allocate_zeroed(dataset: &Dataset, memory_type: &PlainType) -> Result<()> {
    if dataset.offset().is_some() || !is_uninitialised(&dataset.dcpl()?) {
        return Ok(());
    }
    let (file, shape) = (dataset.file()?, dataset.shape());
    let Some((&row_count, row_shape)) = shape.split_first() else {
        return write_zeros(dataset, memory_type, Selection::All);
    };
    let old_file_size = file.size() + file.userblock();
    let select_prefix = |shape: &[usize]| {
        Hyperslab::from(shape.iter().map(|&len| (0..len).into()).collect::<Vec<SliceOrIndex>>())
    };
    // The first write allocates the storage of the whole dataset.
    write_zeros(dataset, memory_type, select_prefix(&vec![1; shape.len()]).into())?;
    let reused_size = old_file_size.saturating_sub(dataset.offset().unwrap_or(0));
    let row_size = row_shape.iter().product::<usize>() * memory_type.datatype().size();
    let reused_row_count = reused_size.div_ceil(row_size as u64).min(row_count as u64) as usize;
    write_zeros(
        dataset,
        memory_type,
        select_prefix(&[&[reused_row_count], row_shape].concat()).into(),
    )
}

fn write_zeros(dataset: &Dataset, memory_type: &PlainType, selection: Selection) -> Result<()> {
    let (element_size, mut zeros) = (memory_type.datatype().size(), Vec::new());
    Region::new(dataset, selection)?.for_each_block(element_size, |block, spaces| {
        zeros.resize(block.len() * element_size, 0);
        Ok(memory_type.write(dataset, spaces, &zeros)?)
    })
}

/// The smallest write for which [`preallocate`] saves time.
pub(crate) const MIN_PREALLOCATION: usize = 512 << 10;

/// Preallocates disk space for `len` bytes of new records, which makes ext4 a third faster.
///
/// It is a hint that changes neither the content nor the length of the file, so its errors are
/// ignored: the write reports a full disk.
#[cfg(target_os = "linux")]
pub(crate) fn preallocate(dataset: &Dataset, len: usize) {
    use rustix::fs::{FallocateFlags, fallocate};

    let (Ok(file), Ok(properties)) = (dataset.file(), dataset.dcpl()) else { return };
    let extends_file = matches!(properties.layout(), Layout::Contiguous | Layout::Chunked)
        && properties.filters().is_empty()
        && properties.external().is_empty()
        && file.free_space() < MIN_PREALLOCATION as u64;
    if extends_file && let Ok(Some(descriptor)) = crate::ffi::duplicate_descriptor(&file) {
        _ = fallocate(descriptor, FallocateFlags::KEEP_SIZE, file.size(), len as u64);
    }
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn preallocate(_: &Dataset, _: usize) {}
