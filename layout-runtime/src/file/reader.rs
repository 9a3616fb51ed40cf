//! Opens a `.npy` file or an archive, whichever the content says it is.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::string::String;
use std::sync::Arc;
use std::vec::Vec;

#[cfg(feature = "checkpoint")]
use super::archive::Archive;
use super::array::Array;
use super::error::{Result, ensure};
use super::extent::Extent;
use super::input::Input;
use super::progress::Progress;
use super::sequence::Sequence;
use super::storage::Storage;
use crate::convert::Matching;
use crate::{AsDatatype, Buffer, Datatype};

/// What kind of file a [`Reader`] has open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    /// A `.npy` file.
    Npy,
    /// An archive of `.npy` files with no manifest, as `np.savez` writes.
    Npz,
    /// An archive with a manifest.
    Checkpoint,
}

/// An open `.npy` file, `.npz` archive or checkpoint.
///
/// It keeps reading the file that it opened, even if a save replaces the path. Threads may share it.
///
/// ```
/// use layout_runtime::file::{Reader, npy};
///
/// # let directory = tempfile::tempdir()?;
/// # let path = directory.path().join("counts.npy");
/// npy::save(&path, &[3_u32, 1, 4])?;
/// let file = Reader::open(&path)?;
/// for array in file.arrays() {
///     assert_eq!(array?.shape(), [3]);
/// }
/// assert_eq!(file.read_vec::<u64>("")?, [3, 1, 4]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Reader {
    path: PathBuf,
    pub(super) content: Content,
    matching: Matching,
    pub(super) progress: Progress,
}

#[derive(Debug)]
pub(super) enum Content {
    Npy(Sequence),
    #[cfg(feature = "checkpoint")]
    Archive(Archive),
}

impl Reader {
    /// Opens a file, and reads the list of what it holds. The name's extension does not matter.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, is not a regular file of a supported format, or is corrupt.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let open = || {
            // Opening a named pipe would block until it has a writer.
            ensure!(path.metadata()?.is_file(), Unsupported, "not a regular file");
            Self::from_file(File::open(path)?, path)
        };
        open().map_err(|error| error.in_file(path))
    }

    /// [`open`](Self::open) for a file that is open already. `path` names it in errors.
    #[doc(hidden)]
    pub fn from_file(file: File, path: &Path) -> Result<Self> {
        Self::from_input(Arc::new(file).into(), path)
    }

    /// Opens the content of a file in memory, such as a `Vec<u8>`, without copying it.
    ///
    /// # Errors
    ///
    /// If `bytes` are not of a supported format, or are corrupt.
    pub fn from_bytes(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Self> {
        Self::from_input(Input::from_bytes(bytes), Path::new(""))
    }

    fn from_input(input: Input, path: &Path) -> Result<Self> {
        let content = Content::open(input).map_err(|error| error.in_file(path))?;
        let (matching, progress) = Default::default();
        Ok(Self { path: path.into(), content, matching, progress })
    }

    /// Applies [`Array::allow_guesses`] to every array of this file.
    #[must_use]
    pub fn allow_guesses(self) -> Self {
        Self { matching: self.matching.allow_guesses(), ..self }
    }

    /// Calls `callback` during reads, with each further number of bytes of stored records.
    #[must_use]
    pub fn on_progress(self, callback: impl Fn(u64) + Send + Sync + 'static) -> Self {
        Self { progress: Progress::new(callback), ..self }
    }

    /// The path that was opened; empty for a file in memory.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What kind of file this is.
    pub fn format(&self) -> Format {
        match &self.content {
            Content::Npy(_) => Format::Npy,
            #[cfg(feature = "checkpoint")]
            Content::Archive(archive) if archive.manifest().is_some() => Format::Checkpoint,
            #[cfg(feature = "checkpoint")]
            Content::Archive(_) => Format::Npz,
        }
    }

    /// The names of the arrays, in the order they were saved. That of a `.npy` file is empty. If
    /// more were saved after it, they are `1`, `2` and so on.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        let names = match &self.content {
            Content::Npy(arrays) => arrays.names(),
            #[cfg(feature = "checkpoint")]
            Content::Archive(archive) => archive.names(),
        };
        names.iter().map(String::as_str)
    }

    /// The attributes of a checkpoint. Other files have none.
    pub fn attributes(&self) -> &BTreeMap<String, String> {
        #[cfg(feature = "checkpoint")]
        if let Content::Archive(archive) = &self.content
            && let Some(manifest) = archive.manifest()
        {
            return &manifest.attributes;
        }
        const { &BTreeMap::new() }
    }

    /// Reads the header of the array with this name.
    ///
    /// # Errors
    ///
    /// [`NotFound`](super::Cause::NotFound) if there is none; or if its header is corrupt or
    /// describes a pickle.
    pub fn array(&self, name: &str) -> Result<Array<'_>> {
        let found = match &self.content {
            Content::Npy(arrays) => (arrays.open_member(name))
                .map(|(name, member)| (name, Storage::Records(member), Vec::new())),
            #[cfg(feature = "checkpoint")]
            Content::Archive(archive) => archive.open_array(name),
        };
        let (name, storage, rejected_columns) =
            found.map_err(|error| error.in_file(&self.path).in_array(name))?;
        let (path, progress, matching) = (&*self.path, &self.progress, self.matching);
        Ok(Array { path, name, progress, storage, rejected_columns, matching, verifies: true })
    }

    /// Every array. One that cannot be opened does not affect the others.
    pub fn arrays(&self) -> impl ExactSizeIterator<Item = Result<Array<'_>>> {
        self.names().map(|name| self.array(name))
    }

    /// Reads a whole array, with zero padding.
    ///
    /// # Errors
    ///
    /// As for [`array`](Self::array) and [`Array::read`].
    pub fn read<T: Datatype>(&self, name: &str) -> Result<Buffer<T>> {
        self.array(name)?.read()
    }

    /// Reads a whole array into a `Vec`. This takes any [`AsDatatype`].
    ///
    /// # Errors
    ///
    /// As for [`array`](Self::array) and [`Array::read_vec`].
    pub fn read_vec<T: AsDatatype>(&self, name: &str) -> Result<Vec<T>> {
        self.array(name)?.read_vec()
    }

    /// Reads a single value.
    ///
    /// # Errors
    ///
    /// As for [`array`](Self::array) and [`Array::value`].
    pub fn value<T: AsDatatype>(&self, name: &str) -> Result<T> {
        self.array(name)?.value()
    }

    /// Reads a value that [`Checkpoint::json`](crate::file::Checkpoint::json) has stored, or any
    /// single string of JSON.
    ///
    /// ```
    /// use layout_runtime::file::{Checkpoint, Reader};
    ///
    /// let mut checkpoint = Checkpoint::in_memory();
    /// checkpoint.json("limits", &("time", vec![0.1, f64::INFINITY]))?;
    /// let file = Reader::from_bytes(checkpoint.into_bytes()?)?;
    /// let (name, limits): (String, Vec<f64>) = file.json("limits")?;
    /// assert_eq!((&*name, &*limits), ("time", &[0.1, f64::INFINITY][..]));
    /// # Ok::<(), layout_runtime::file::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Json`](super::Cause::Json) if the array is not one string, or its JSON does not fit `T`; or
    /// as for [`array`](Self::array) and [`Array::verify`].
    #[cfg(feature = "checkpoint")]
    pub fn json<T: serde::de::DeserializeOwned>(&self, name: &str) -> Result<T> {
        let array = self.array(name)?;
        array.with_context(|| super::json::decode_json(&super::json::read_string(&array)?))
    }

    /// Checks every header, every length and every checksum in the file.
    ///
    /// # Errors
    ///
    /// The first that any array or other member gives.
    pub fn verify(&self) -> Result<()> {
        self.arrays().try_for_each(|array| array?.verify())?;
        self.verify_other_members()
    }

    /// Checks the checksums of the members of an archive that are not arrays.
    #[doc(hidden)]
    pub fn verify_other_members(&self) -> Result<()> {
        #[cfg(feature = "checkpoint")]
        if let Content::Archive(archive) = &self.content {
            archive.verify_other_members().map_err(|error| error.in_file(&self.path))?;
        }
        Ok(())
    }

    /// Everything in an archive that is neither an array nor an attribute.
    #[cfg(feature = "checkpoint")]
    #[doc(hidden)]
    pub fn list_extras(&self) -> Result<Vec<super::archive::Extra>> {
        let Content::Archive(archive) = &self.content else { return Ok(Vec::new()) };
        archive.list_extras().map_err(|error| error.in_file(&self.path))
    }
}

impl Content {
    fn open(input: Input) -> Result<Self> {
        let extent = Extent::plain(input.clone(), 0, input.get_len()?);
        let mut magic = [0; 2];
        if extent.cursor(0).read(&mut magic)? == 2 && magic == *b"PK" {
            return cfg_select! {
                feature = "checkpoint" => Archive::open(extent).map(Self::Archive),
                _ => Err(super::error::error!(Unsupported, "archives need the `checkpoint` feature")),
            };
        }
        Sequence::open(extent).map(Self::Npy)
    }
}
