//! Checkpoints. An input is a whole archive, or else a manifest, which is put in a valid one.

#![no_main]

use std::io::{Cursor, Read, Write};
use std::sync::LazyLock;

use layout_fuzz::file_support::{Member, Scratch, encode_npy, unzip};
use layout_fuzz::files::{check_file, fill};
use layout_fuzz::json;
use layout_fuzz::statistics::count_input;
use zip::read::{ArchiveOffset, Config};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    json::mutate(data, size, max_size, seed)
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let archive = if input.starts_with(b"PK") { input.to_vec() } else { around(input) };
    count_input(check_file(&archive, |name| member(&archive, &format!("{name}.npy"))));
});

fn around(manifest: &[u8]) -> Vec<u8> {
    static MEMBERS: LazyLock<Vec<Member>> =
        LazyLock::new(|| unzip(&Scratch::new().checkpoint("sample", fill)));
    let ((name, _), arrays) = MEMBERS.split_last().unwrap();
    let descr = format!("'|S{}'", manifest.len());
    let manifest = (name.clone(), encode_npy(&descr, false, &[], manifest));

    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    // Without its mark, a checkpoint may lack members.
    if manifest.1.len() % 2 == 0 {
        zip.set_comment("layout checkpoint").unwrap();
    }
    for (name, bytes) in arrays.iter().chain([&manifest]) {
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        zip.start_file(name, options).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// As the zip crate alone reads and verifies it.
fn member(archive: &[u8], name: &str) -> Option<Vec<u8>> {
    let config = Config { archive_offset: ArchiveOffset::Known(0) };
    let (mut zip, mut bytes) =
        (ZipArchive::with_config(config, Cursor::new(archive)).ok()?, vec![]);
    zip.by_name(name).ok()?.read_to_end(&mut bytes).ok()?;
    Some(bytes)
}
