//! Opens a file in whichever format its content has.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use clap::Args;
use layout_runtime::file::{Format, Reader};
use layout_runtime::layout::Escaped;

use super::array::Array;
#[cfg(feature = "hdf5")]
use super::hdf5::Hdf5File;
use super::raw::RawFile;
use crate::status::Result;

#[derive(Args)]
pub(crate) struct InputOptions {
    /// Read a file of no known format as raw records of this layout, as `Layout::to_json` writes it
    #[arg(long, value_name = "FILE.json")]
    layout: Option<PathBuf>,
}

pub(crate) struct Input {
    path: PathBuf,
    content: Content,
}

enum Content {
    Numpy(Box<Reader>),
    Raw(Box<RawFile>),
    #[cfg(feature = "hdf5")]
    Hdf5(Hdf5File),
}

impl Input {
    pub(crate) fn open(path: &Path, options: &InputOptions) -> Result<Self> {
        let content = match Reader::open(path) {
            Ok(reader) => Content::Numpy(reader.into()),
            Err(error) if !path.is_file() => return Err(error.into()),
            Err(error) => {
                let content = Content::open_other(path, options);
                let path = path.to_string_lossy();
                content.map_err(|error| format!("{}: {error}", Escaped(&path)))?.ok_or(error)?
            }
        };
        Ok(Self { path: path.into(), content })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// The reader of a `.npy` file or an archive.
    pub(crate) fn as_reader(&self) -> Option<&Reader> {
        if let Content::Numpy(reader) = &self.content { Some(reader) } else { None }
    }

    pub(crate) fn format_name(&self) -> &'static str {
        match &self.content {
            Content::Numpy(reader) => match reader.format() {
                Format::Npy => "npy",
                Format::Npz => "npz",
                Format::Checkpoint => "checkpoint",
            },
            Content::Raw(_) => "raw",
            #[cfg(feature = "hdf5")]
            Content::Hdf5(_) => "hdf5",
        }
    }

    /// Whether the format gives its arrays no names, so that the first one's is empty.
    pub(crate) fn is_nameless(&self) -> bool {
        matches!(self.content, Content::Raw(_))
            || self.as_reader().is_some_and(|reader| reader.format() == Format::Npy)
    }

    pub(crate) fn names(&self) -> Vec<&str> {
        match &self.content {
            Content::Numpy(reader) => reader.names().collect(),
            Content::Raw(_) => vec![""],
            #[cfg(feature = "hdf5")]
            Content::Hdf5(file) => file.names.iter().map(String::as_str).collect(),
        }
    }

    pub(crate) fn attributes(&self) -> &BTreeMap<String, String> {
        match &self.content {
            Content::Numpy(reader) => reader.attributes(),
            Content::Raw(_) => const { &BTreeMap::new() },
            #[cfg(feature = "hdf5")]
            Content::Hdf5(file) => &file.attributes,
        }
    }

    /// The attributes whose values have no text, and so cannot be compared.
    pub(crate) fn unreadable_attributes(&self) -> &[String] {
        match &self.content {
            #[cfg(feature = "hdf5")]
            Content::Hdf5(file) => &file.unreadable_attributes,
            _ => &[],
        }
    }

    pub(crate) fn array<'f>(&'f self, name: &'f str) -> Result<Array<'f>> {
        Ok(match &self.content {
            Content::Numpy(reader) => Array::Numpy(reader.array(name)?.into()),
            Content::Raw(file) if name.is_empty() => {
                Array::Other { name, dataset: Box::new(&**file) }
            }
            Content::Raw(_) => return Err("a raw file has one array, with no name".into()),
            #[cfg(feature = "hdf5")]
            Content::Hdf5(file) => {
                Array::Other { name, dataset: Box::new(file.open_dataset(name)?) }
            }
        })
    }
}

impl Content {
    /// Opens a file that is not a valid `.npy` file or archive; `None` if it is nothing else either.
    fn open_other(path: &Path, options: &InputOptions) -> Result<Option<Self>> {
        let file = File::open(path)?;
        if is_hdf5(&file)? {
            return cfg_select! {
                feature = "hdf5" => Ok(Some(Self::Hdf5(Hdf5File::open(path)?))),
                _ => Err("it is an HDF5 file; install this command with `--features hdf5` to read it".into()),
            };
        }
        let is_damaged =
            has_signature(&file, 0, b"\x93NUMPY")? || has_signature(&file, 0, b"PK\x03\x04")?;
        match &options.layout {
            Some(layout) if !is_damaged => Ok(Some(Self::Raw(RawFile::open(file, layout)?.into()))),
            _ => Ok(None),
        }
    }
}

/// The signature of HDF5 is at offset 0 or, after a user block, at a power of two from 512 on.
fn is_hdf5(file: &File) -> io::Result<bool> {
    let len = file.metadata()?.len();
    for offset in
        [0].into_iter().chain((9..63).map(|shift| 1 << shift)).take_while(|&offset| offset < len)
    {
        if has_signature(file, offset, b"\x89HDF\r\n\x1A\n")? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn has_signature(mut file: &File, offset: u64, signature: &[u8]) -> io::Result<bool> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(offset))?;
    file.take(signature.len() as u64).read_to_end(&mut bytes)?;
    Ok(bytes == signature)
}
