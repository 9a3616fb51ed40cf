//! Measures the tags and field offsets of an enum in constant evaluation.
//!
//! `offset_of!` does not take variants on stable Rust. Mirror structs would give the offsets of the
//! enum that the derive saw, but an attribute macro that runs later can change the `repr`, the
//! discriminants or the order of fields. So the derive builds a valid value of each variant from
//! an example of each field, and measures that, in constant evaluation.

use core::mem::{Discriminant, MaybeUninit};

use crate::layout::{Field, Fields, OrderedFields, Variant};

/// A value of an enum. It is never dropped, which a constant of a generic type could not do.
#[derive(Debug)]
pub struct Probe<T>(MaybeUninit<T>);

impl<T> Probe<T> {
    /// Takes the value to measure.
    pub const fn new(value: T) -> Self {
        Self(MaybeUninit::new(value))
    }

    /// The value, to match on.
    pub const fn value(&self) -> &T {
        // SAFETY: `new` initialised `self.0`, and nothing modifies it.
        unsafe { self.0.assume_init_ref() }
    }

    /// The tag. Stops the build if a later macro has given it another width.
    ///
    /// An enum with no integer `repr` has an `isize` discriminant, but may store a narrower tag.
    /// Then this read meets padding, or the tag is found to overlap a field. These two differ only
    /// in the `repr`, and are not UI cases because the compiler names allocations by number:
    ///
    /// ```
    /// # use layout_runtime::__derive::Probe;
    /// #[repr(usize)]
    /// enum Word { A(u8), B(usize) }
    /// const _: usize = unsafe { Probe::new(Word::A(0)).tag() };
    /// ```
    ///
    /// ```compile_fail,E0080
    /// # use layout_runtime::__derive::Probe;
    /// enum Word { A(u8), B(usize) }
    /// const _: usize = unsafe { Probe::new(Word::A(0)).tag() };
    /// ```
    ///
    /// # Safety
    ///
    /// `Tag` is an integer. The enum has that `repr`, or else this is constant evaluation, where
    /// reading a byte that is not there stops the build.
    #[track_caller]
    pub const unsafe fn tag<Tag>(&self) -> Tag {
        assert!(
            size_of::<Discriminant<T>>() == size_of::<Tag>(),
            "a macro changed this enum after `#[derive(Datatype)]` saw it; put the derive last"
        );
        // SAFETY: the caller guarantees that the value starts with an initialised `Tag`, or that
        // the read stops the build.
        unsafe { self.0.as_ptr().cast::<Tag>().read_unaligned() }
    }

    /// The offset of a field.
    ///
    /// # Safety
    ///
    /// `field` is borrowed from [`value`](Self::value).
    pub const unsafe fn offset_of<F>(&self, field: &F) -> usize {
        // SAFETY: the caller guarantees that `field` points into the value at `self.0`.
        unsafe { core::ptr::from_ref(field).byte_offset_from_unsigned(self.0.as_ptr()) }
    }
}

/// What a [`Probe`] measured for one variant.
#[derive(Debug)]
pub struct Probed<F: ?Sized> {
    discriminant: i128,
    fields: OrderedFields<F>,
}

impl<const N: usize> Probed<[Field; N]> {
    /// Takes the fields in declaration order.
    pub const fn new(discriminant: i128, fields: [Field; N]) -> Self {
        Self { discriminant, fields: OrderedFields::new(fields) }
    }
}

/// The description of a variant.
pub const fn variant(name: &'static str, probed: &'static Probed<[Field]>) -> Variant {
    Variant::new(name, probed.discriminant, Fields::new(&probed.fields))
}
