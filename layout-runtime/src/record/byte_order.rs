//! Packed records and images in a chosen byte order.

use alloc::vec::Vec;

use crate::exec::inline::{self, FromSwapped, Image, Pack, ToSwapped, Unpack};
use crate::layout::ByteOrder;
use crate::{Buffer, Datatype, Error};

/// Records in this byte order, for wire formats and for machines of the other order.
///
/// Each method is the function of the same name, with every number, `char` and tag in this order.
///
/// ```
/// use layout_runtime::{ByteOrder, Datatype};
///
/// #[derive(Datatype, Debug, PartialEq)]
/// #[repr(u16)]
/// enum Command { Stop = 1, Move { steps: u32 } = 2 }
///
/// let commands = [Command::Move { steps: 0x0A0B }, Command::Stop];
/// let message = ByteOrder::Big.pack(&commands);
/// assert_eq!(message, [0, 2, 0, 0, 0x0A, 0x0B, 0, 1, 0, 0, 0, 0]);
/// assert_eq!(ByteOrder::Big.unpack::<Command>(&message)?, commands);
/// # Ok::<(), layout_runtime::Error>(())
/// ```
///
/// The words of opaque state are unknown, so these methods do not compile for a type that has any.
impl ByteOrder {
    /// [`pack`](crate::pack) in this byte order.
    #[inline]
    pub fn pack<T: Datatype>(self, records: &[T]) -> Vec<u8> {
        match self.is_native_for::<T>() {
            true => inline::encode_to_vec::<T, Pack>(records),
            false => inline::encode_to_vec::<T, ToSwapped<Pack>>(records),
        }
    }

    /// [`pack_into`](crate::pack_into) in this byte order.
    ///
    /// # Errors
    ///
    /// If `output` is too short. Nothing is written then.
    #[inline(always)]
    pub fn pack_into<T: Datatype>(self, records: &[T], output: &mut [u8]) -> Result<usize, Error> {
        match self.is_native_for::<T>() {
            true => inline::encode_into::<T, Pack>(records, output),
            false => inline::encode_into::<T, ToSwapped<Pack>>(records, output),
        }
    }

    /// [`unpack`](crate::unpack) from this byte order.
    ///
    /// # Errors
    ///
    /// If `bytes` are not a whole number of records, or a value is invalid or refused.
    #[inline(always)]
    pub fn unpack<T: Datatype>(self, bytes: &[u8]) -> Result<Buffer<T>, Error> {
        match self.is_native_for::<T>() {
            true => Buffer::decode::<Unpack>(bytes),
            false => Buffer::decode::<FromSwapped<Unpack>>(bytes),
        }
    }

    /// [`unpack_into`](crate::unpack_into) from this byte order.
    ///
    /// # Errors
    ///
    /// If `bytes` are not exactly that many records, or a value is invalid or refused. `records` are
    /// then unchanged.
    #[inline(always)]
    pub fn unpack_into<T: Datatype>(self, bytes: &[u8], records: &mut [T]) -> Result<(), Error> {
        match self.is_native_for::<T>() {
            true => inline::decode_into::<T, Unpack>(bytes, records),
            false => inline::decode_into::<T, FromSwapped<Unpack>>(bytes, records),
        }
    }

    /// [`image`](crate::image) in this byte order. The offsets are those of this build.
    #[inline]
    pub fn image<T: Datatype>(self, records: &[T]) -> Vec<u8> {
        match self.is_native_for::<T>() {
            true => inline::encode_to_vec::<T, Image>(records),
            false => inline::encode_to_vec::<T, ToSwapped<Image>>(records),
        }
    }

    /// [`image_into`](crate::image_into) in this byte order.
    ///
    /// # Errors
    ///
    /// If `output` is too short. Nothing is written then.
    #[inline(always)]
    pub fn image_into<T: Datatype>(self, records: &[T], output: &mut [u8]) -> Result<usize, Error> {
        match self.is_native_for::<T>() {
            true => inline::encode_into::<T, Image>(records, output),
            false => inline::encode_into::<T, ToSwapped<Image>>(records, output),
        }
    }

    /// [`from_image`](crate::from_image) from this byte order.
    ///
    /// # Errors
    ///
    /// As for [`unpack`](Self::unpack).
    #[inline(always)]
    pub fn from_image<T: Datatype>(self, bytes: &[u8]) -> Result<Buffer<T>, Error> {
        match self.is_native_for::<T>() {
            true => Buffer::decode::<Image>(bytes),
            false => Buffer::decode::<FromSwapped<Image>>(bytes),
        }
    }

    /// [`from_image_into`](crate::from_image_into) from this byte order.
    ///
    /// # Errors
    ///
    /// As for [`unpack_into`](Self::unpack_into); `records` are then unchanged.
    #[inline(always)]
    pub fn from_image_into<T: Datatype>(
        self,
        bytes: &[u8],
        records: &mut [T],
    ) -> Result<(), Error> {
        match self.is_native_for::<T>() {
            true => inline::decode_into::<T, Image>(bytes, records),
            false => inline::decode_into::<T, FromSwapped<Image>>(bytes, records),
        }
    }

    /// Whether this is the native order. It rejects opaque state for either order, so that a program
    /// that compiles on one machine compiles on all.
    #[inline(always)]
    fn is_native_for<T: Datatype>(self) -> bool {
        const {
            assert!(
                !T::LAYOUT.has_opaque(),
                "opaque state cannot be stored in a chosen byte order; use the native `pack` or `image`"
            );
        }
        self == Self::NATIVE
    }
}
