//! The arrays of a `.npy` file. Each call of `np.save` on an open file adds one after the last.

use std::io::{BufReader, Read};
use std::string::{String, ToString};
use std::vec;
use std::vec::Vec;

use super::error::{Cause, Result, ensure};
use super::extent::Extent;
use super::header::{Header, MAGIC};
use super::input::read_expected;
use super::member::Member;

const MAX_ARRAYS: usize = 300_000;

#[derive(Debug)]
pub(super) struct Sequence {
    file: Extent,
    first: Member,
    /// Empty for the first array, and the index for each later one.
    names: Vec<String>,
    /// Where each array starts, and then where the file ends.
    boundaries: Vec<u64>,
}

impl Sequence {
    pub(super) fn open(file: Extent) -> Result<Self> {
        let mut first = Member::open(file.clone(), |_| None)?;
        let (mut names, mut boundaries) = (vec![String::new()], vec![0]);
        let mut remaining_len = first.trailer_len();
        let mut reader = BufReader::new(file.cursor(file.len - remaining_len));
        while remaining_len >= MAGIC.len() as u64 {
            let mut magic = [0; MAGIC.len()];
            read_expected(&mut reader, &mut magic)?;
            if magic != *MAGIC {
                break;
            }
            ensure!(names.len() < MAX_ARRAYS, Unsupported, "it has more than {MAX_ARRAYS} arrays");
            names.push(names.len().to_string());
            boundaries.push(file.len - remaining_len);
            // An array that cannot be read hides any after it, and says why when it is asked for.
            let (header, len) = match Header::read_from(magic.chain(&mut reader)) {
                Ok(found) => found,
                Err(error) if matches!(error.cause(), Cause::Io(_)) => return Err(error),
                Err(_) => break,
            };
            remaining_len = remaining_len.saturating_sub(len as u64 + header.data_len());
            if remaining_len > 0 {
                reader.seek_relative(header.data_len() as i64)?;
            }
        }
        boundaries.push(file.len);
        first.extent.len = boundaries[1];
        Ok(Self { file, first, names, boundaries })
    }

    pub(super) fn names(&self) -> &[String] {
        &self.names
    }

    /// The array with this name, and the name with the lifetime of the file.
    pub(super) fn open_member(&self, name: &str) -> Result<(&str, Member)> {
        let index = name.parse().unwrap_or(0);
        let name = self.names.get(index).filter(|found| *found == name).ok_or(Cause::NotFound)?;
        if index == 0 {
            return Ok((name, self.first.clone()));
        }
        let (start, end) = (self.boundaries[index], self.boundaries[index + 1]);
        Ok((name, Member::open(self.file.slice(start..end), |_| None)?))
    }
}
