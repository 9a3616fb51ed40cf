//! Assembles an array from its columns, which NumPy may have converted, removed or added to.

use std::collections::BTreeMap;
use std::format;
use std::string::{String, ToString};
use std::vec::Vec;

use super::manifest::ArrayEntry;
use crate::convert::{Column, Columns};
use crate::file::error::{Cause, Result, ensure, error};
use crate::file::header::Header;
use crate::file::member::Member;
use crate::file::record_type::RecordType;
use crate::file::storage::{RejectedColumn, Storage};
use crate::layout::{Field, Fields, Kind, Layout};

/// How many times larger a record may be than its columns: enough for one byte aligned to a page.
const MAX_COLUMN_EXPANSION: usize = 4096;

/// The most dots in the path of an added column.
const MAX_ADDED_DEPTH: usize = 16;

/// Whether `columns` may stand for `record`. They store no padding, so without a bound a small file
/// could ask for any amount of it.
pub(in crate::file) fn is_dense_enough(record: &Layout, columns: &Columns) -> bool {
    record.size().div_ceil(MAX_COLUMN_EXPANSION) <= columns.iter().map(Column::size).sum()
}

/// Joins `members`, which are given by their paths, into the array of `entry`. `described` is its
/// type in the manifest.
pub(super) fn assemble(
    entry: &ArrayEntry,
    described: &RecordType,
    mut members: BTreeMap<&str, Result<Member>>,
) -> Result<(Storage, Vec<RejectedColumn>)> {
    check_listed_columns(entry, described)?;
    let columns = described.columns().iter().zip(described.leaf_types());
    let (mut usable, mut shape, mut is_edited) = (BTreeMap::new(), None, false);
    for (path, (column, leaf)) in entry.columns.iter().zip(columns) {
        let Some(mut member) = members.remove(&**path).transpose()? else {
            is_edited = true;
            continue;
        };
        member.header = member.header.with_description(leaf);
        is_edited |= member.header.record_type() != leaf;
        let outer = member.header.shape().strip_suffix(column.shape());
        ensure!(
            !member.header.is_transposed()
                && outer.is_some_and(|outer| shape.get_or_insert_with(|| outer.to_vec()) == outer),
            Corrupt,
            "the shape or order of \"{}/{path}\" does not fit the other columns",
            entry.name
        );
        usable.insert(&**path, member);
    }
    let shape = shape.unwrap_or_default();

    let mut rejected = Vec::new();
    let mut reject = |path: &str, reason: String| {
        let reason = format!("\"{}/{path}\" cannot be one of its columns: {reason}", entry.name);
        rejected.push(RejectedColumn { path: path.into(), reason });
    };
    for (path, member) in members {
        match member.and_then(|member| check_added_column(path, member, &shape)) {
            Ok(member) => is_edited |= usable.insert(path, member).is_none(),
            Err(error) if matches!(error.cause(), Cause::Io(_)) => return Err(error),
            Err(error) => reject(path, error.to_string()),
        }
    }

    let record_type = if is_edited {
        let headers = usable.iter().map(|(&path, member)| (path.into(), &member.header)).collect();
        let layout = LayoutBuilder { headers }.build_part(described, "", &shape)?;
        RecordType::new(layout.ok_or_else(|| error!(Corrupt, "no column fits the type"))?)
    } else {
        described.clone()
    };
    let members = record_type.columns().iter().map(|column| {
        let member = usable.remove(column.path());
        member.filter(|member| !is_edited || member.header.layout() == column.leaf()).ok_or_else(
            || error!(Unsupported, "the column of {:?} has a structured dtype", column.path()),
        )
    });
    let members = members.collect::<Result<_>>()?;
    for path in usable.into_keys() {
        reject(path, "its shape lacks the lengths of the arrays around that field".into());
    }
    let header = Header::from_type(record_type, &shape)?;
    Ok((Storage::Columns { header, members }, rejected))
}

fn check_listed_columns(entry: &ArrayEntry, layout: &RecordType) -> Result<()> {
    // Paths repeat the names above them, so they could be far longer than the description.
    let listed_len: usize = entry.columns.iter().map(String::len).sum();
    let columns = (sum_path_lens(layout, 0) <= listed_len).then(|| layout.columns());
    let columns = columns
        .filter(|columns| columns.iter().map(|column| column.path()).eq(&entry.columns))
        .ok_or_else(|| error!(Corrupt, "the columns in the manifest are not those of the type"))?;
    ensure!(
        is_dense_enough(layout, columns),
        Unsupported,
        "a record of {} bytes is more than {MAX_COLUMN_EXPANSION} times the size of its columns",
        layout.size()
    );
    Ok(())
}

/// The bytes of names in the paths of all leaves, if `prefix_len` bytes of names lead to `layout`.
fn sum_path_lens(layout: &Layout, prefix_len: usize) -> usize {
    match layout.erased().kind() {
        Kind::Struct(fields) => fields
            .iter()
            .map(|field| sum_path_lens(field.layout(), prefix_len + field.name().len()))
            .fold(0, usize::saturating_add),
        Kind::Array(array) => sum_path_lens(array.element(), prefix_len),
        _ => prefix_len,
    }
}

fn check_added_column(path: &str, member: Member, shape: &[usize]) -> Result<Member> {
    let header = &member.header;
    let own_shape = header.shape();
    ensure!(own_shape.starts_with(shape), Request, "its shape is {own_shape:?}, not {shape:?}");
    ensure!(!header.is_transposed(), Request, "it is in Fortran order");
    let is_struct = matches!(header.layout().kind(), Kind::Struct(_));
    ensure!(!is_struct, Request, "it has a structured dtype");
    ensure!(path.matches('.').count() <= MAX_ADDED_DEPTH, Request, "it is nested too deeply");
    Ok(member)
}

/// Builds a packed layout with the structure of a description and the leaves of the columns.
struct LayoutBuilder<'a> {
    /// The columns that have not been used yet, by their paths.
    headers: BTreeMap<String, &'a Header>,
}

impl LayoutBuilder<'_> {
    /// The part at `path`, if it has any column. `shape` is that of the array, followed by the
    /// lengths of the arrays around the part.
    fn build_part(&mut self, part: &Layout, path: &str, shape: &[usize]) -> Result<Option<Layout>> {
        match part.erased().kind() {
            Kind::Struct(fields) => {
                let layout = self.build_struct(part.name(), fields, path, shape)?;
                Ok((part.size() == 0 || !layout.fields().is_empty()).then_some(layout))
            }
            Kind::Array(array) if !self.headers.contains_key(path) => {
                let shape = [shape, &[array.count()]].concat();
                let element = self.build_part(array.element(), path, &shape)?;
                Ok(element.map(|element| Layout::array(element, array.count())).transpose()?)
            }
            _ => self.take_leaf(path, shape),
        }
    }

    fn build_struct(
        &mut self,
        name: &str,
        described: &[Field],
        path: &str,
        shape: &[usize],
    ) -> Result<Layout> {
        let prefix = if path.is_empty() { String::new() } else { format!("{path}.") };
        let mut parts = Vec::new();
        for field in described {
            let layout =
                self.build_part(field.layout(), &format!("{prefix}{}", field.name()), shape)?;
            parts.extend(layout.map(|layout| (String::from(field.name()), layout)));
        }
        while let Some((added, _)) = self.headers.range(prefix.clone()..).next()
            && let Some(suffix) = added.strip_prefix(&prefix)
        {
            // An empty name would not shorten the rest of the path.
            let parent = suffix.split_once('.').filter(|(name, _)| !name.is_empty());
            let field_name = String::from(parent.map_or(suffix, |(name, _)| name));
            let field_path = format!("{prefix}{field_name}");
            let layout = match parent {
                Some(_) => Some(self.build_struct("", &[], &field_path, shape)?),
                None => self.take_leaf(&field_path, shape)?,
            };
            parts.extend(layout.map(|layout| (field_name, layout)));
        }
        let mut size = 0_usize;
        let fields = parts.into_iter().map(|(name, layout)| {
            let offset = size;
            size = size.saturating_add(layout.size());
            Field::owned(name, offset, layout)
        });
        let kind = Kind::Struct(Fields::owned(fields.collect()));
        Ok(Layout::owned(String::from(name), size, 1, kind)?)
    }

    fn take_leaf(&mut self, path: &str, shape: &[usize]) -> Result<Option<Layout>> {
        let Some(header) = self.headers.remove(path) else { return Ok(None) };
        let lengths = header.shape().strip_prefix(shape);
        Ok(lengths.map(|lengths| header.layout().clone().in_arrays(lengths)).transpose()?)
    }
}
