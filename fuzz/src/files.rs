//! What must hold for any file: every way to read it gives the same records, or a clear error.

use std::path::{Path, PathBuf};

use layout_runtime::ArrayOrder;
use layout_runtime::file::npy::Header;
use layout_runtime::file::{Array, Cause, Checkpoint, Error, Reader, Result};
use layout_runtime::{Datatype, inspect};

use crate::assert_printable;
use crate::file_support::{Scratch, collect_images};
use crate::samples::{Event, Hit, Species, hits};

/// A small checkpoint with each kind of member.
pub fn fill(checkpoint: &mut Checkpoint) -> Result<()> {
    let events = [Event::Decay(7), Event::Scatter { angle: 0.5, elastic: true }];
    checkpoint.shaped("hits", &hits(6), &[2, 3])?;
    checkpoint.columns("columns", &events.map(|event| ([hits(2)[1]; 2], event)))?;
    checkpoint.array("events", &events)?;
    checkpoint.value("species", &Species::Ion)?;
    checkpoint.attribute("code", "demo");
    Ok(())
}

/// Reads `bytes` as a file. `stored` gives the `.npy` of an array, where the caller knows it.
/// Returns whether some array could be read.
pub fn check_file(bytes: &[u8], stored: impl Fn(&str) -> Option<Vec<u8>>) -> bool {
    let scratch = Scratch::new();
    let path = scratch.write("input", bytes);
    let Ok(file) = Reader::open(&path).map_err(|error| check_error(&error, &path)) else {
        return false;
    };
    let is_intact = file.verify().map_err(|error| check_error(&error, &path)).is_ok();
    let mut is_any_read = false;
    for name in file.names() {
        match file.array(name).and_then(|array| check_array(&array, stored(name))) {
            Ok(()) => is_any_read = true,
            Err(error) if is_intact => panic!("a verified file cannot be read: {error}"),
            Err(error) => check_error(&error, &path),
        }
    }
    if is_intact {
        check_scrub(&file, scratch.path("copy"));
    }
    is_any_read
}

fn check_error(error: &Error, path: &Path) {
    assert_printable(error);
    assert_eq!(error.path(), Some(path), "{error}");
    assert!(!matches!(error.cause(), Cause::Io(_)), "the system is blamed for the file: {error}");
}

fn check_array(array: &Array<'_>, npy: Option<Vec<u8>>) -> Result<()> {
    let (layout, size) = (array.layout(), array.layout().size());
    let stored = collect_images(array.stored_images(array.order())?)?;
    assert_eq!(stored.len(), array.shape().iter().product::<usize>() * size);
    if let Some(npy) = npy.filter(|_| !array.is_columnar()) {
        let (_, start) = Header::read_from(&npy[..]).unwrap();
        assert!(npy[start..].starts_with(&stored), "these are not the bytes in the file");
    }

    let mut expected = match array.order() {
        ArrayOrder::Fortran if !stored.is_empty() => transposed(&stored, array.shape(), size),
        _ => stored,
    };
    inspect::scrub(layout, &mut expected).unwrap();
    assert!(collect_images(array.images()?)? == expected, "row-major images");

    // Empty records may be countless.
    if array.count() <= 1 << 16 {
        check_typed::<Hit>(array);
        check_typed::<Event>(array);
        check_typed::<f64>(array);
        check_typed::<[u8; 3]>(array);
    }
    Ok(())
}

fn transposed(stored: &[u8], shape: &[usize], size: usize) -> Vec<u8> {
    let record = |mut index: usize| {
        let position = shape.iter().rfold(0, |position, len| {
            let coordinate = index % len;
            index /= len;
            position * len + coordinate
        });
        &stored[position * size..][..size]
    };
    (0..stored.len() / size).flat_map(record).copied().collect()
}

/// The array's bytes can be read, so only its type or its values can be refused.
fn check_typed<T: Datatype>(array: &Array<'_>) {
    let records = match array.read::<T>() {
        Ok(records) => records,
        Err(error) if matches!(error.cause(), Cause::Io(_) | Cause::Corrupt(_)) => {
            panic!("{error}")
        }
        Err(error) => return assert_printable(error),
    };
    let start = records.len() / 3;
    let tail = array.read_range::<T>(start..).unwrap();
    assert!(tail.as_bytes() == &records.as_bytes()[start * size_of::<T>()..], "range");
    let chunks = array.chunks::<T>(start + 1).unwrap();
    let joined: Vec<u8> = chunks.flat_map(|chunk| chunk.unwrap().as_bytes().to_vec()).collect();
    assert!(joined == records.as_bytes(), "chunks");
}

fn check_scrub(file: &Reader, path: PathBuf) {
    file.scrub_to(&path, |_| {}).unwrap();
    let copy = Reader::open(&path).unwrap();
    copy.verify().unwrap();
    assert!(copy.names().eq(file.names()) && copy.attributes() == file.attributes());
    for (old, new) in file.arrays().map(Result::unwrap).zip(copy.arrays().map(Result::unwrap)) {
        assert_eq!((old.layout(), old.shape()), (new.layout(), new.shape()));
        let [clean, kept] = [old.images(), new.stored_images(ArrayOrder::C)]
            .map(|images| collect_images(images.unwrap()).unwrap());
        assert!(clean == kept, "the scrubbed copy of {:?}", old.name());
    }
}
