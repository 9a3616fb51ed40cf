//! A text field that every contender can handle: `N` bytes, which a reader checks as `FixedString`
//! requires.

use std::mem::MaybeUninit;

use layout_runtime::{Datatype, FixedString};
use speedy::{Context, Readable, Writable};
use wincode::config::ConfigCore;
use wincode::{ReadError, ReadResult, SchemaRead, SchemaWrite, TypeMeta, WriteResult, io};

use super::plain::{Plain, Rng};

const INVALID_TEXT: &str = "the bytes are not zero-padded UTF-8";

#[derive(Clone, Copy, Datatype)]
#[repr(transparent)]
pub struct Text<const N: usize>(FixedString<N>);

impl<const N: usize> Text<N> {
    #[inline(always)]
    fn as_bytes(&self) -> &[u8; N] {
        // SAFETY: `Text` and `FixedString` are transparent over `[u8; N]`.
        unsafe { &*std::ptr::from_ref(self).cast() }
    }
}

impl<const N: usize> Plain for Text<N> {
    const PACKED: usize = N;
    const HAS_INVALID_PATTERNS: bool = true;

    fn random(rng: &mut Rng) -> Self {
        let len = usize::from(u8::random(rng)) % (N + 1);
        let text: String = (0..len).map(|_| char::from(b'a' + u8::random(rng) % 26)).collect();
        Self(text.parse().expect("at most `N` letters"))
    }

    #[inline(always)]
    fn write(&self, packed: &mut [u8]) {
        packed.copy_from_slice(self.as_bytes());
    }

    #[inline(always)]
    fn is_valid(packed: &[u8]) -> bool {
        let is_padded = |valid, &[byte, next]: &[u8; 2]| valid & ((byte != 0) | (next == 0));
        packed.array_windows().fold(true, is_padded)
            && (packed.is_ascii() || str::from_utf8(packed).is_ok())
    }

    #[inline(always)]
    fn read(packed: &[u8]) -> Self {
        assert!(packed.len() == N);
        // SAFETY: `Text` is transparent over `[u8; N]`, and `packed` has `N` bytes.
        unsafe { packed.as_ptr().cast::<Self>().read() }
    }

    #[inline(always)]
    fn same_bits(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<C: Context, const N: usize> Writable<C> for Text<N> {
    #[inline(always)]
    fn write_to<W: ?Sized + speedy::Writer<C>>(&self, writer: &mut W) -> Result<(), C::Error> {
        writer.write_bytes(self.as_bytes())
    }
}

impl<'a, C: Context, const N: usize> Readable<'a, C> for Text<N> {
    #[inline(always)]
    fn read_from<R: speedy::Reader<'a, C>>(reader: &mut R) -> Result<Self, C::Error> {
        let mut bytes = [0; N];
        reader.read_bytes(&mut bytes)?;
        match Self::is_valid(&bytes) {
            true => Ok(Plain::read(&bytes)),
            false => Err(speedy::Error::custom(INVALID_TEXT).into()),
        }
    }

    #[inline(always)]
    fn minimum_bytes_needed() -> usize {
        N
    }
}

// SAFETY: `write` writes exactly the `N` bytes of the value, which has no padding.
unsafe impl<C: ConfigCore, const N: usize> SchemaWrite<C> for Text<N> {
    type Src = Self;

    const TYPE_META: TypeMeta = TypeMeta::Static { size: N, zero_copy: true };

    #[inline(always)]
    fn size_of(_: &Self) -> WriteResult<usize> {
        Ok(N)
    }

    #[inline(always)]
    fn write(mut writer: impl io::Writer, text: &Self) -> WriteResult<()> {
        Ok(writer.write(text.as_bytes())?)
    }
}

// SAFETY: `read` consumes exactly `N` bytes, and initialises `text` if it succeeds.
unsafe impl<'a, C: ConfigCore, const N: usize> SchemaRead<'a, C> for Text<N> {
    type Dst = Self;

    const TYPE_META: TypeMeta = TypeMeta::Static { size: N, zero_copy: false };

    #[inline(always)]
    fn read(mut reader: impl io::Reader<'a>, text: &mut MaybeUninit<Self>) -> ReadResult<()> {
        let bytes = reader.take_array::<N>()?;
        if !Self::is_valid(&bytes) {
            return Err(ReadError::Custom(INVALID_TEXT));
        }
        text.write(Plain::read(&bytes));
        Ok(())
    }
}
