//! The calls that `hdf5-metno` does not wrap. Each holds that crate's lock on the library.
//!
//! HDF5 validates every identifier, so only the pointer arguments need an argument for safety.

use std::ffi::{CStr, CString};
use std::mem::ManuallyDrop;
use std::ops::Deref;

use hdf5::sync::sync;
use hdf5::{Dataset, Dataspace, Datatype, Location, Result, from_id, h5check};
use hdf5_sys::h5::{H5free_memory, hsize_t};
use hdf5_sys::h5a::H5Aexists;
use hdf5_sys::h5d::{H5Dclose, H5Dread, H5Dwrite};
use hdf5_sys::h5f::{H5F_scope_t, H5Fflush};
use hdf5_sys::h5p::H5P_DEFAULT;
use hdf5_sys::h5t::{
    H5T_class_t, H5T_cset_t, H5Tarray_create2, H5Tconvert, H5Tcopy, H5Tencode, H5Tget_array_dims2,
    H5Tget_array_ndims, H5Tget_class, H5Tget_cset, H5Tget_super, H5Tget_tag, H5Tis_variable_str,
    H5Tset_tag,
};

/// The class of an HDF5 type.
pub(crate) enum Class {
    Integer,
    Bitfield,
    Float,
    Complex,
    Time,
    FixedString {
        is_utf8: bool,
    },
    Opaque,
    Enum,
    Array,
    Compound,
    /// The name of a class whose memory form holds pointers, or of an unknown one.
    Other(&'static str),
}

pub(crate) fn get_class(datatype: &Datatype) -> Class {
    /// `H5T_COMPLEX`, which the bindings declare only when they are built for HDF5 2.
    const COMPLEX: i32 = 11;
    // SAFETY: none of the calls takes a pointer.
    sync(|| unsafe {
        match H5Tget_class(datatype.id()) {
            H5T_class_t::H5T_INTEGER => Class::Integer,
            H5T_class_t::H5T_BITFIELD => Class::Bitfield,
            H5T_class_t::H5T_FLOAT => Class::Float,
            H5T_class_t::H5T_TIME => Class::Time,
            H5T_class_t::H5T_STRING if H5Tis_variable_str(datatype.id()) == 0 => {
                let is_utf8 = H5Tget_cset(datatype.id()) == H5T_cset_t::H5T_CSET_UTF8;
                Class::FixedString { is_utf8 }
            }
            H5T_class_t::H5T_OPAQUE => Class::Opaque,
            H5T_class_t::H5T_ENUM => Class::Enum,
            H5T_class_t::H5T_ARRAY => Class::Array,
            H5T_class_t::H5T_COMPOUND => Class::Compound,
            H5T_class_t::H5T_STRING => Class::Other("variable-length string"),
            H5T_class_t::H5T_VLEN => Class::Other("variable-length sequence"),
            H5T_class_t::H5T_REFERENCE => Class::Other("reference"),
            class if class as i32 == COMPLEX => Class::Complex,
            _ => Class::Other("type of an unknown class"),
        }
    })
}

/// An equal type that belongs to no file.
pub(crate) fn copy_type(datatype: &Datatype) -> Result<Datatype> {
    // SAFETY: the call takes no pointer, and the new identifier has no other owner.
    sync(|| unsafe { from_id(h5check(H5Tcopy(datatype.id()))?) })
}

/// The base of an array, enum or complex type.
pub(crate) fn get_base_type(datatype: &Datatype) -> Result<Datatype> {
    // SAFETY: the call takes no pointer, and the new identifier has no other owner.
    sync(|| unsafe { from_id(h5check(H5Tget_super(datatype.id()))?) })
}

pub(crate) fn create_array_type(element: &Datatype, shape: &[usize]) -> Result<Datatype> {
    let dims: Vec<hsize_t> = shape.iter().map(|&len| len as hsize_t).collect();
    let rank = u32::try_from(dims.len()).map_err(|_| "too many dimensions")?;
    // SAFETY: `dims` is readable for `rank` entries, and the new identifier has no other owner.
    sync(|| unsafe { from_id(h5check(H5Tarray_create2(element.id(), rank, dims.as_ptr()))?) })
}

pub(crate) fn get_array_shape(array: &Datatype) -> Result<Vec<usize>> {
    // SAFETY: `dims` is writable for the rank, which cannot change while the lock is held.
    sync(|| unsafe {
        let mut dims = vec![0; h5check(H5Tget_array_ndims(array.id()))? as usize];
        h5check(H5Tget_array_dims2(array.id(), dims.as_mut_ptr()))?;
        Ok(dims.into_iter().map(|len| usize::try_from(len).unwrap_or(usize::MAX)).collect())
    })
}

pub(crate) fn create_tagged_opaque_type(size: usize, tag: &str) -> Result<Datatype> {
    let (datatype, tag) = (Datatype::opaque(size)?, to_c_string(tag)?);
    // SAFETY: `tag` is null-terminated and outlives the call, which copies it.
    sync(|| h5check(unsafe { H5Tset_tag(datatype.id(), tag.as_ptr()) }))?;
    Ok(datatype)
}

/// The tag of an opaque type; empty if it has none.
pub(crate) fn get_opaque_tag(opaque: &Datatype) -> String {
    // SAFETY: a non-null `pointer` is a null-terminated string that the caller owns. It is copied
    // before it is returned to HDF5's allocator.
    sync(|| unsafe {
        let pointer = H5Tget_tag(opaque.id());
        if pointer.is_null() {
            return String::new();
        }
        let tag = CStr::from_ptr(pointer).to_string_lossy().into_owned();
        H5free_memory(pointer.cast());
        tag
    })
}

/// The size in bytes of the description of a type.
pub(crate) fn get_encoded_size(datatype: &Datatype) -> Result<usize> {
    let mut size = 0;
    // SAFETY: with a null buffer, the call writes only to `size`.
    sync(|| h5check(unsafe { H5Tencode(datatype.id(), std::ptr::null_mut(), &mut size) }))?;
    Ok(size)
}

pub(crate) fn has_attribute(object: &Location, name: &str) -> Result<bool> {
    let name = to_c_string(name)?;
    // SAFETY: `name` is null-terminated, and outlives the call.
    sync(|| h5check(unsafe { H5Aexists(object.id(), name.as_ptr()) })).map(|found| found > 0)
}

fn to_c_string(text: &str) -> Result<CString> {
    Ok(CString::new(text).map_err(|_| "a name contains a null byte")?)
}

/// Writes all that HDF5 has cached for the file of `object` to the operating system.
pub(crate) fn flush_file(object: &Location) -> Result<()> {
    // SAFETY: the call takes no pointer.
    sync(|| h5check(unsafe { H5Fflush(object.id(), H5F_scope_t::H5F_SCOPE_LOCAL) })).map(drop)
}

/// A duplicate of the descriptor of `file`, if it uses HDF5's default driver.
#[cfg(target_os = "linux")]
pub(crate) fn duplicate_descriptor(file: &hdf5::File) -> Result<Option<std::os::fd::OwnedFd>> {
    use std::os::fd::{BorrowedFd, RawFd};

    sync(|| {
        if !matches!(file.fapl()?.get_driver()?, hdf5::file::FileDriver::Sec2) {
            return Ok(None);
        }
        let mut handle = std::ptr::null_mut();
        // SAFETY: this driver sets `handle` to the address of one descriptor, which stays open
        // while the lock is held.
        let descriptor = unsafe {
            h5check(hdf5_sys::h5f::H5Fget_vfd_handle(file.id(), H5P_DEFAULT, &mut handle))?;
            BorrowedFd::borrow_raw(handle.cast::<RawFd>().read())
        };
        Ok(descriptor.try_clone_to_owned().ok())
    })
}

/// A dataset that is released with `H5Dclose`.
///
/// `hdf5-metno` uses `H5Idec_ref`, which after an I/O error frees the dataset but keeps its
/// identifier registered, and the next flush of any file visits every registered dataset.
#[derive(Clone, Debug)]
pub(crate) struct DatasetHandle(ManuallyDrop<Dataset>);

impl DatasetHandle {
    pub(crate) fn new(dataset: Dataset) -> Self {
        Self(ManuallyDrop::new(dataset))
    }
}

impl Deref for DatasetHandle {
    type Target = Dataset;

    fn deref(&self) -> &Dataset {
        &self.0
    }
}

impl Drop for DatasetHandle {
    fn drop(&mut self) {
        // Every write has been flushed or has returned its error, so the status adds nothing.
        // SAFETY: the call takes no pointer, and releases the one reference that `self` owns.
        sync(|| unsafe { H5Dclose(self.0.id()) });
    }
}

/// A type with no pointer in its memory form, so that HDF5 may be given any bytes as its values.
#[derive(Clone, Debug)]
pub(crate) struct PlainType(Datatype);

/// A selection of a dataset, and the shape of the same elements in memory.
pub(crate) struct Spaces {
    pub file: Dataspace,
    pub memory: Dataspace,
}

impl PlainType {
    pub(crate) fn new(datatype: Datatype) -> Result<Self> {
        fn require_plain(datatype: &Datatype) -> Result<()> {
            match get_class(datatype) {
                Class::Other(name) => Err(format!("a {name} is not plain bytes").into()),
                Class::Array => require_plain(&datatype.base()?),
                Class::Compound => (datatype.compound_members()?.iter())
                    .try_for_each(|member| require_plain(&member.datatype)),
                _ => Ok(()),
            }
        }
        require_plain(&datatype).map(|()| Self(datatype))
    }

    pub(crate) fn datatype(&self) -> &Datatype {
        &self.0
    }

    /// Reads into `bytes`. HDF5 may skip padding, and elements that were never written.
    pub(crate) fn read(&self, dataset: &Dataset, spaces: &Spaces, bytes: &mut [u8]) -> Result<()> {
        self.require_len(spaces, bytes)?;
        let (memory, file, bytes) = (spaces.memory.id(), spaces.file.id(), bytes.as_mut_ptr());
        // SAFETY: `require_len` checked that `bytes` is writable for the whole memory space.
        sync(|| unsafe {
            h5check(H5Dread(dataset.id(), self.0.id(), memory, file, H5P_DEFAULT, bytes.cast()))
        })?;
        Ok(())
    }

    pub(crate) fn write(&self, dataset: &Dataset, spaces: &Spaces, bytes: &[u8]) -> Result<()> {
        self.require_len(spaces, bytes)?;
        let (memory, file, bytes) = (spaces.memory.id(), spaces.file.id(), bytes.as_ptr());
        // SAFETY: `require_len` checked that `bytes` is readable for the whole memory space, and
        // the type has no pointer to follow.
        sync(|| unsafe {
            h5check(H5Dwrite(dataset.id(), self.0.id(), memory, file, H5P_DEFAULT, bytes.cast()))
        })?;
        Ok(())
    }

    /// Converts the `values` of this atomic type in place to `target`, which has the same size.
    pub(crate) fn convert_to(&self, target: &Self, values: &mut [u8]) -> Result<()> {
        let size = self.0.size();
        let is_atomic = !matches!(get_class(&self.0), Class::Array | Class::Compound);
        if !is_atomic || size == 0 || size != target.0.size() {
            return Err("an in-place conversion needs atomic types of equal size".into());
        }
        let (count, values, background) =
            (values.len() / size, values.as_mut_ptr().cast(), std::ptr::null_mut());
        // SAFETY: `values` is writable for `count` elements of either type, and neither has a
        // pointer. Only compound types use `background`, and they were rejected above.
        sync(|| unsafe {
            h5check(H5Tconvert(self.0.id(), target.0.id(), count, values, background, H5P_DEFAULT))
        })?;
        Ok(())
    }

    fn require_len(&self, spaces: &Spaces, bytes: &[u8]) -> Result<()> {
        let shape = spaces.memory.extents()?.dims();
        match shape.into_iter().try_fold(self.0.size(), usize::checked_mul) {
            Some(len) if len == bytes.len() && len > 0 => Ok(()),
            _ => Err("the buffer length is not the size of the selection".into()),
        }
    }
}
