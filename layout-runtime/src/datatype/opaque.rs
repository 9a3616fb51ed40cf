//! The layout of opaque state, and the checks that refuse types for which it is never sound.

use core::marker::PhantomData;
use core::mem::{ManuallyDrop, MaybeUninit};
use core::ops::Range;
use core::ptr::NonNull;

use super::constructors::layout_of;
use super::message::const_panic;
use crate::layout::{Kind, Layout, Opaque};

/// The layout of an opaque field.
#[track_caller]
pub const fn opaque<T>(
    name: &'static str,
    holes: &'static [Range<usize>],
    has_check: bool,
) -> Layout {
    let layout = layout_of::<T>(name, Kind::Opaque(Opaque::new(name, holes)));
    if has_check {
        return layout.validated();
    }
    // Do not suggest `check`: it cannot make a reference or an enum with data sound.
    if has_niche::<T>() {
        const_panic!(
            "some bit patterns are not a valid `",
            name,
            "`, so it may hold a reference or an enum; ",
            "use `#[derive(AsDatatype)]` and `#[layout(with = module)]`"
        );
    }
    layout
}

/// Whether the compiler knows a bit pattern that is not a `T`.
pub(super) const fn has_niche<T>() -> bool {
    size_of::<Option<T>>() == size_of::<T>()
}

/// A `T` whose bytes are all 1, or `None` if `T` has a niche.
///
/// # Safety
///
/// The result must be the value of a constant, which the compiler validates.
pub const unsafe fn arbitrary_bytes<T>() -> ManuallyDrop<Option<T>> {
    if has_niche::<T>() {
        return ManuallyDrop::new(None);
    }
    let mut value = MaybeUninit::<T>::uninit();
    // SAFETY: `value` is writable for one `T`. The caller guarantees that an invalid value stops
    // the build.
    unsafe {
        value.as_mut_ptr().write_bytes(1, 1);
        ManuallyDrop::new(Some(value.assume_init()))
    }
}

/// A type that can never be opaque.
pub trait NeverOpaque {
    /// The cause, and what to do instead.
    const REASON: &'static str;
}

macro_rules! never_opaque {
    ($reason:literal: $(impl[$($parameters:tt)+] $ty:ty;)+) => {$(
        impl<$($parameters)+> NeverOpaque for $ty {
            const REASON: &'static str = $reason;
        }
    )+};
}

never_opaque! {
    "an `Option` or `Result` cannot be opaque, since its padding depends on the value; \
     remove `opaque`, and if the type is then refused use `#[derive(AsDatatype)]`":
    impl[T] Option<T>;
    impl[T, E] Result<T, E>;
}

never_opaque! {
    "a reference or pointer cannot be opaque; keep an index or the value itself":
    impl[T: ?Sized] &T;
    impl[T: ?Sized] &mut T;
    impl[T: ?Sized] *const T;
    impl[T: ?Sized] *mut T;
    impl[T: ?Sized] NonNull<T>;
}

impl<T: NeverOpaque, const N: usize> NeverOpaque for [T; N] {
    const REASON: &'static str = T::REASON;
}

/// Tests a concrete type for [`NeverOpaque`], also through an alias: the inherent `REJECTION`
/// takes precedence over that of [`MayBeOpaque`] where its bound holds.
#[derive(Debug)]
pub struct OpaqueCandidate<T>(PhantomData<T>);

impl<T: NeverOpaque> OpaqueCandidate<T> {
    /// Why `T` cannot be opaque.
    pub const REJECTION: Option<&'static str> = Some(T::REASON);
}

/// The fallback of [`OpaqueCandidate`].
pub trait MayBeOpaque {
    /// Nothing is known against the type.
    const REJECTION: Option<&'static str> = None;
}

impl<T> MayBeOpaque for OpaqueCandidate<T> {}

/// Stops the build with the `rejection`, if there is one.
#[track_caller]
pub const fn assert_opaque_allowed(rejection: Option<&str>) {
    if let Some(reason) = rejection {
        panic!("{}", reason);
    }
}
