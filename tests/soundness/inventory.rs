//! The manual names exactly the files that have unsafe code.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

const MANUAL: &str = include_str!("../../docs/soundness.md");

fn list_entries(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path())
}

fn find_unsafe_files(path: PathBuf) -> Vec<PathBuf> {
    if path.is_dir() {
        return list_entries(&path).flat_map(find_unsafe_files).collect();
    }
    let is_unsafe = |line: &str| {
        let code = line.split("//").next().unwrap_or_default();
        ["unsafe {", "unsafe fn", "unsafe impl"].iter().any(|form| code.contains(form))
    };
    let is_rust = path.extension().is_some_and(|extension| extension == "rs");
    let found = is_rust && fs::read_to_string(&path).unwrap().lines().any(is_unsafe);
    found.then_some(path).into_iter().collect()
}

/// The files of a table row, whose first cell is a directory and whose second lists files in it.
fn parse_row(row: &str) -> Option<impl Iterator<Item = PathBuf>> {
    let (directory, cells) = row.strip_prefix("| `layout-")?.split_once("` | ")?;
    let names = cells.split_once(" | ")?.0.split(", ").map(|name| name.trim_matches('`'));
    Some(names.map(move |name| format!("layout-{directory}/{name}").into()))
}

#[test]
fn the_manual_lists_every_file_with_unsafe_code() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let listed: BTreeSet<_> =
        MANUAL.lines().filter_map(parse_row).flatten().map(|path| root.join(path)).collect();
    let crates = list_entries(root)
        .filter(|path| path.file_name().unwrap().to_string_lossy().starts_with("layout-"));
    let found: BTreeSet<_> =
        crates.flat_map(|directory| find_unsafe_files(directory.join("src"))).collect();

    assert!(found.contains(&root.join("layout-runtime/src/buffer/storage.rs")));
    let mismatched: Vec<_> = found.symmetric_difference(&listed).collect();
    assert!(mismatched.is_empty(), "add to or remove from docs/soundness.md: {mismatched:#?}");
}
