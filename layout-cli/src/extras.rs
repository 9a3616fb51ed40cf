//! Checks and compares the content of an archive that is neither an array nor an attribute.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufRead, BufReader, Read, Write};

use console::style;
use layout_runtime::file::{Extra, ExtraKind};
use layout_runtime::layout::Escaped;

use crate::arrays;
use crate::input::Input;
use crate::output::Output;
use crate::status::{Result, Status};

fn list_verified_extras(file: &Input) -> Result<Vec<Extra>> {
    let Some(reader) = file.as_reader() else { return Ok(Vec::new()) };
    reader.verify_other_members()?;
    Ok(reader.list_extras()?)
}

/// Verifies the members that are not arrays, and reports the bytes that belong to no member.
pub(crate) fn check_extras(file: &Input, out: &mut Output) -> Result<Status> {
    let extras = list_verified_extras(file)?;
    let stray = extras.iter().filter(|extra| matches!(extra.kind, ExtraKind::StrayBytes(_)));
    let stray_len: u64 = stray.map(Extra::byte_count).sum();
    if stray_len > 0 {
        writeln!(
            out,
            "{}: {}, {stray_len} of them, outside the members that are read: an earlier member of \
             a repeated name, or data before or after the archive",
            arrays::format_path(file),
            style("stray bytes").red()
        )?;
    }
    Ok(Status::from_findings(stray_len > 0))
}

pub(crate) fn compare_extras(files: [&Input; 2], out: &mut Output) -> Result<Status> {
    let index_extras = |file: &Input| -> Result<BTreeMap<ExtraKind, Extra>> {
        Ok(list_verified_extras(file)?
            .into_iter()
            .map(|extra| (extra.kind.clone(), extra))
            .collect())
    };
    let (left, right) = (index_extras(files[0])?, index_extras(files[1])?);
    let mut is_different = false;
    for kind in left.keys().chain(right.keys()).collect::<BTreeSet<_>>() {
        let finding = match (left.get(kind), right.get(kind)) {
            (Some(left), Some(right)) if have_same_bytes(left.open()?, right.open()?)? => continue,
            (Some(_), Some(_)) => style("different").red().to_string(),
            (left, _) => {
                format!("only in {}", arrays::format_path(files[usize::from(left.is_none())]))
            }
        };
        writeln!(out, "{}: {finding}", format_kind(kind))?;
        is_different = true;
    }
    Ok(Status::from_findings(is_different))
}

pub(crate) fn have_same_bytes(left: impl Read, right: impl Read) -> io::Result<bool> {
    let (mut left, mut right) = (BufReader::new(left), BufReader::new(right));
    loop {
        let (left_bytes, right_bytes) = (left.fill_buf()?, right.fill_buf()?);
        let len = left_bytes.len().min(right_bytes.len());
        if len == 0 || left_bytes[..len] != right_bytes[..len] {
            return Ok(left_bytes == right_bytes);
        }
        left.consume(len);
        right.consume(len);
    }
}

fn format_kind(kind: &ExtraKind) -> String {
    match kind {
        ExtraKind::Member(name) => format!("member {}", Escaped(name)),
        ExtraKind::ManifestKey(key) => format!("manifest key {}", Escaped(key)),
        ExtraKind::Comment => "archive comment".into(),
        ExtraKind::StrayBytes(index) => format!("stray bytes, range {}", index + 1),
    }
}
