//! The contenders that pack and unpack, behind one interface. Each panics on an error.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Deref;
use std::slice;

use layout_runtime::layout::Kind;
use layout_runtime::{Buffer, Datatype, Layout};
use speedy::{LittleEndian, Readable, Writable};
use wincode::config::{Configuration, PREALLOCATION_SIZE_LIMIT_DISABLED};
use wincode::{SchemaRead, SchemaWrite};

use super::plain::{self, Plain};
use crate::mpi::{Committed, Mpi, MpiType};
use crate::{LOOP, OURS};

pub const WINCODE: &str = "wincode";
pub const SPEEDY: &str = "speedy";

pub trait Codec<T>: Copy {
    type Owned: Deref<Target = [T]>;

    /// The bytes before the first record of a slice, for a contender with a format of its own.
    const OWN_PREFIX: Option<usize> = None;

    fn name(self) -> &'static str;

    fn pack(self, records: &[T], out: &mut [u8]);

    /// All or nothing: if any record is invalid, none is written.
    fn unpack(self, packed: &[u8], records: &mut [T]);

    fn unpack_new(self, packed: &[u8]) -> Self::Owned;

    #[inline(always)]
    fn pack_value(self, record: &T, out: &mut [u8]) {
        self.pack(slice::from_ref(record), out);
    }

    #[inline(always)]
    fn unpack_value(self, packed: &[u8], record: &mut T) {
        self.unpack(packed, slice::from_mut(record));
    }
}

#[derive(Clone, Copy)]
pub struct Ours;

impl<T: Datatype> Codec<T> for Ours {
    type Owned = Buffer<T>;

    fn name(self) -> &'static str {
        OURS
    }

    #[inline(always)]
    fn pack(self, records: &[T], out: &mut [u8]) {
        layout_runtime::pack_into(records, out).unwrap();
    }

    #[inline(always)]
    fn unpack(self, packed: &[u8], records: &mut [T]) {
        layout_runtime::unpack_into(packed, records).unwrap();
    }

    #[inline(always)]
    fn unpack_new(self, packed: &[u8]) -> Self::Owned {
        layout_runtime::unpack::<T>(packed).unwrap()
    }

    #[inline(always)]
    fn pack_value(self, record: &T, out: &mut [u8]) {
        record.pack_into(out).unwrap();
    }

    #[inline(always)]
    fn unpack_value(self, packed: &[u8], record: &mut T) {
        record.unpack_from(packed).unwrap();
    }
}

#[derive(Clone, Copy)]
pub struct Loop;

impl<T: Plain> Codec<T> for Loop {
    type Owned = Vec<T>;

    fn name(self) -> &'static str {
        LOOP
    }

    #[inline(always)]
    fn pack(self, records: &[T], out: &mut [u8]) {
        plain::write_all(records, &mut out[..records.len() * T::PACKED]);
    }

    #[inline(always)]
    fn unpack(self, packed: &[u8], records: &mut [T]) {
        assert!(packed.len() == records.len() * T::PACKED && plain::are_valid::<T>(packed));
        plain::assign_all(records, packed);
    }

    #[inline(always)]
    fn unpack_new(self, packed: &[u8]) -> Self::Owned {
        assert!(packed.len().is_multiple_of(T::PACKED));
        let read = |packed| {
            assert!(T::is_valid(packed));
            T::read(packed)
        };
        packed.chunks_exact(T::PACKED).map(read).collect::<Vec<T>>()
    }
}

/// Unpacks in place with a library that decodes one record at a time. Where decoding can fail, a
/// dry run comes first; the compiler reduces it to the checks.
///
/// # Safety
///
/// If `decode` returns, it must have written a record; and it must return for any bytes of the right
/// length that it accepted once, or that `T` has no way to refuse.
#[inline(always)]
unsafe fn decode_each<T: Plain + Datatype>(
    mut packed: &[u8],
    records: &mut [T],
    decode: impl Fn(&mut &[u8], &mut MaybeUninit<T>),
) {
    // SAFETY: the types have one layout, and only calls that write whole records reach the slice.
    let records = unsafe { &mut *(&raw mut *records as *mut [MaybeUninit<T>]) };
    if const { T::LAYOUT.has_data_enum() } {
        let mut ahead = packed;
        records.iter().for_each(|_| decode(&mut ahead, &mut MaybeUninit::uninit()));
        records.iter_mut().for_each(|record| decode(&mut packed, record));
    } else {
        // Slots of a constant length spare the library its length checks.
        assert!(packed.len() == records.len() * T::PACKED);
        let slots = packed.chunks_exact(T::PACKED);
        if T::HAS_INVALID_PATTERNS {
            slots.clone().for_each(|mut slot| decode(&mut slot, &mut MaybeUninit::uninit()));
        }
        records.iter_mut().zip(slots).for_each(|(record, mut slot)| decode(&mut slot, record));
    }
}

#[derive(Clone, Copy)]
pub struct Wincode;

/// The default refuses slices above 4 MiB.
type Unlimited = Configuration<true, PREALLOCATION_SIZE_LIMIT_DISABLED>;

impl<T> Codec<T> for Wincode
where
    T: Plain + Datatype + SchemaWrite<Unlimited, Src = T>,
    T: for<'a> SchemaRead<'a, Unlimited, Dst = T>,
{
    type Owned = Vec<T>;

    const OWN_PREFIX: Option<usize> = Some(size_of::<u64>());

    fn name(self) -> &'static str {
        WINCODE
    }

    #[inline(always)]
    fn pack(self, records: &[T], out: &mut [u8]) {
        <[T] as SchemaWrite<Unlimited>>::write(out, records).unwrap();
    }

    #[inline(always)]
    fn unpack(self, packed: &[u8], records: &mut [T]) {
        let decode = |packed: &mut &[u8], record: &mut _| {
            <T as SchemaRead<Unlimited>>::read(packed, record).unwrap()
        };
        // SAFETY: decoding depends on the bytes alone, and writes a record or panics.
        unsafe { decode_each(packed, records, decode) }
    }

    #[inline(always)]
    fn unpack_value(self, packed: &[u8], record: &mut T) {
        match T::HAS_INVALID_PATTERNS {
            true => *record = T::get(packed).unwrap(),
            false => self.unpack(packed, slice::from_mut(record)),
        }
    }

    #[inline(always)]
    fn unpack_new(self, packed: &[u8]) -> Self::Owned {
        <Vec<T> as SchemaRead<Unlimited>>::get(packed).unwrap()
    }

    #[inline(always)]
    fn pack_value(self, record: &T, out: &mut [u8]) {
        <T as SchemaWrite<Unlimited>>::write(out, record).unwrap();
    }
}

#[derive(Clone, Copy)]
pub struct Speedy;

impl<T> Codec<T> for Speedy
where
    T: Plain + Datatype + Writable<LittleEndian> + for<'a> Readable<'a, LittleEndian>,
{
    type Owned = Vec<T>;

    const OWN_PREFIX: Option<usize> = Some(size_of::<u32>());

    fn name(self) -> &'static str {
        SPEEDY
    }

    #[inline(always)]
    fn pack(self, records: &[T], out: &mut [u8]) {
        records.write_to_buffer(out).unwrap();
    }

    #[inline(always)]
    fn unpack(self, packed: &[u8], records: &mut [T]) {
        let decode = |packed: &mut &[u8], record: &mut MaybeUninit<T>| {
            let (value, length) = T::read_with_length_from_buffer(packed);
            *packed = &packed[length..];
            record.write(value.unwrap());
        };
        // SAFETY: decoding depends on the bytes alone, and writes a record or panics.
        unsafe { decode_each(packed, records, decode) }
    }

    #[inline(always)]
    fn unpack_value(self, packed: &[u8], record: &mut T) {
        *record = T::read_from_buffer(packed).unwrap();
    }

    #[inline(always)]
    fn unpack_new(self, packed: &[u8]) -> Self::Owned {
        Vec::<T>::read_from_buffer(packed).unwrap()
    }

    #[inline(always)]
    fn pack_value(self, record: &T, out: &mut [u8]) {
        record.write_to_buffer(out).unwrap();
    }
}

/// One MPI library's datatype for `T`.
pub struct MpiRecord<'m, T>(Committed<'m>, PhantomData<T>);

impl<'m, T: Datatype> MpiRecord<'m, T> {
    /// `None` for an enum with data, which no datatype describes.
    ///
    /// # Safety
    ///
    /// MPI checks no values, so only the packed bytes of valid records may be unpacked with this.
    pub unsafe fn new(mpi: &'m Mpi) -> Option<Self> {
        let has_datatype = !T::LAYOUT.has_data_enum();
        has_datatype.then(|| Self(describe(mpi, T::LAYOUT).commit(), PhantomData))
    }
}

/// The datatype that a C programmer would build: a struct of blocks, resized to its `sizeof`.
fn describe<'m>(mpi: &'m Mpi, layout: &Layout) -> MpiType<'m> {
    let fields = match layout.kind() {
        Kind::Scalar(scalar) => return mpi.primitive(scalar.primitive),
        Kind::Enum(choice) => return mpi.primitive(choice.tag().primitive),
        _ => layout.fields(),
    };
    let (mut lengths, mut places, mut members) = (Vec::new(), Vec::new(), Vec::new());
    for field in fields {
        let (length, member) = match field.layout().kind() {
            Kind::Array(array) => (array.count(), array.element()),
            _ => (1, field.layout()),
        };
        lengths.push(length.try_into().unwrap());
        places.push(field.offset().cast_signed());
        members.push(describe(mpi, member));
    }
    mpi.resized(&mpi.structure(&lengths, &places, &members), 0, layout.size().cast_signed())
}

impl<T: Datatype> Codec<T> for &MpiRecord<'_, T> {
    type Owned = Vec<T>;

    fn name(self) -> &'static str {
        self.0.library()
    }

    fn pack(self, records: &[T], out: &mut [u8]) {
        let out = &mut out[..records.len() * T::PACKED_SIZE];
        // SAFETY: the datatype covers the fields of `T`, and `out` holds them all.
        unsafe { self.0.pack(records.as_ptr().cast(), records.len(), out) };
    }

    fn unpack(self, packed: &[u8], records: &mut [T]) {
        assert!(packed.len() == records.len() * T::PACKED_SIZE);
        // SAFETY: the datatype covers the fields of `T`; the values are valid, as `new` demands.
        unsafe { self.0.unpack(packed, records.as_mut_ptr().cast(), records.len()) }
    }

    fn unpack_new(self, packed: &[u8]) -> Self::Owned {
        let count = packed.len() / T::PACKED_SIZE;
        let mut records = Vec::<T>::with_capacity(count);
        // SAFETY: as in `unpack`, which also initialises every field of `count` records.
        unsafe {
            self.0.unpack(packed, records.as_mut_ptr().cast(), count);
            records.set_len(count);
        }
        records
    }
}
