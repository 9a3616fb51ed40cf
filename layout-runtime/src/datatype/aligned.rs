//! Values in aligned slots.

use core::ops::{Deref, DerefMut};

use super::compound::wrapper_datatype;

macro_rules! aligned {
    ($($name:ident $bytes:literal),+) => {$(
        #[doc = concat!("A value in a slot that is aligned to at least ", $bytes, " bytes.")]
        ///
        /// It is described as the value plus padding, and packs as the value alone.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(C, align($bytes))]
        pub struct $name<T>(pub T);

        wrapper_datatype!($name);

        impl<T> From<T> for $name<T> {
            fn from(value: T) -> Self {
                Self(value)
            }
        }

        impl<T> Deref for $name<T> {
            type Target = T;

            fn deref(&self) -> &T {
                &self.0
            }
        }

        impl<T> DerefMut for $name<T> {
            fn deref_mut(&mut self) -> &mut T {
                &mut self.0
            }
        }
    )+};
}

aligned!(Align2 2, Align4 4, Align8 8, Align16 16, Align32 32, Align64 64);
