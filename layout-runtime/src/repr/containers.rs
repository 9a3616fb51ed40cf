//! `AsDatatype` for the bounded lists and strings of arrayvec and heapless.

use alloc::format;
use core::fmt::Display;

use super::contract::{AsDatatype, reject_repr};
use super::text::TextRepr;
use crate::{Datatype, Error};

/// The representation of a list of up to `N` items. The unused items are `T::default()`.
#[derive(Datatype)]
#[layout(crate = crate)]
#[repr(C)]
pub struct ListRepr<T: AsDatatype + Default, const N: usize> {
    len: u32,
    /// The default lets a list that was stored with a lower capacity be read.
    #[layout(default = Self::encode(&[]).items)]
    items: [T::Repr; N],
}

impl<T: AsDatatype + Default, const N: usize> ListRepr<T, N> {
    /// `items` has at most `N` elements.
    #[inline]
    fn encode(items: &[T]) -> Self {
        const { assert!(N as u64 <= u32::MAX as u64, "the capacity of a list must fit `u32`") };
        let filler = T::default();
        // Selecting a reference needs no branch on the length.
        let encode_item = |index| items.get(index).unwrap_or(&filler).to_repr();
        Self { len: items.len() as u32, items: core::array::from_fn(encode_item) }
    }

    /// Calls `push` with at most `N` items.
    #[inline]
    fn decode<L: Default>(self, push: impl Fn(&mut L, T)) -> Result<L, Error> {
        let len = self.len as usize;
        if len > N {
            let reason = format!("a length of {len} exceeds the capacity of {N}");
            return Err(reject_repr(&reason).within_path("len"));
        }
        let mut list = L::default();
        for (index, repr) in self.items.iter().take(len).enumerate() {
            // `to_repr` of a `Datatype` is a copy.
            let item = T::decode_repr(repr.to_repr());
            push(
                &mut list,
                item.map_err(|error| error.within_element(index).within_path("items"))?,
            );
        }
        Ok(list)
    }
}

/// Implements `AsDatatype` for a list of `T` and a string, both with the capacity `N`.
macro_rules! impl_containers {
    ([$($parameters:tt)*] $list:ty, $string:ty) => {
        impl<T: AsDatatype + Default, const N: usize, $($parameters)*> AsDatatype for $list {
            type Repr = ListRepr<T, N>;

            #[inline]
            fn to_repr(&self) -> Self::Repr {
                ListRepr::encode(self)
            }

            fn from_repr(repr: Self::Repr) -> Result<Self, impl Display> {
                Self::decode_repr(repr)
            }

            #[inline]
            fn decode_repr(repr: Self::Repr) -> Result<Self, Error> {
                repr.decode(|list: &mut Self, item| _ = list.push(item))
            }
        }

        impl<const N: usize, $($parameters)*> AsDatatype for $string {
            type Repr = TextRepr<N>;

            #[inline]
            fn to_repr(&self) -> Self::Repr {
                TextRepr::encode(self)
            }

            #[inline]
            fn from_repr(repr: Self::Repr) -> Result<Self, impl Display> {
                repr.decode(|text| text.parse().expect("the text has at most `N` bytes"))
            }
        }
    };
}

#[cfg(feature = "arrayvec")]
impl_containers!([] arrayvec::ArrayVec<T, N>, arrayvec::ArrayString<N>);
#[cfg(feature = "heapless")]
impl_containers!([L: heapless::LenType] heapless::Vec<T, N, L>, heapless::String<N, L>);
