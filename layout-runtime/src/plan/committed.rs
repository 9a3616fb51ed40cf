//! [`Plan`]: a committed type, for slices of one element type.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;
use core::marker::PhantomData;
use core::ops::Range;

use super::checks::{Checks, MessageCheck};
use super::engine::{Engine, Items};
use super::error::PlanError;
use super::fit::fit_items;
use super::lower::Granularity;
use super::message::{Incoming, Outgoing};
use super::records::{check_whole_records, max_item_count};
use crate::Datatype;
use crate::ir::{Pattern, Segments};
use crate::layout::{ByteOrder, Layout, Primitive};
use crate::typemap::{Type, TypeError};

/// A committed [`Type`], which packs from and unpacks into slices of `T`: bytes by default.
///
/// Each call takes the slice, the `origin` and a `count`. The origin is the index in the slice of
/// displacement 0, and item `k` lies `k` extents from there. Every check comes before the first
/// write, and holes are never written. A plan is cheap to clone, and threads can share one.
///
/// ```
/// use layout_runtime::Type;
///
/// let matrix = [0.0, 0.1, 0.2, 1.0, 1.1, 1.2];
/// let column = Type::vector(2, 1, 3, &Type::of::<f64>())?.commit_for::<f64>()?;
/// let message = column.pack(&matrix, 1, 1)?;
///
/// let mut other = [0.0; 6];
/// column.unpack_into(&message, &mut other, 2, 1)?;
/// assert_eq!(other, [0.0, 0.0, 0.1, 0.0, 0.0, 1.1]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Plan<T = u8> {
    engine: Engine,
    /// The largest count that is known to fit a slice of `T`. The next two fields hold up to it.
    max_fitting_count: usize,
    /// Whether a message could make a `T` invalid.
    needs_validation: bool,
    /// Present if the message alone decides that.
    check: Option<Arc<MessageCheck>>,
    element: PhantomData<fn(T) -> T>,
}

impl Type {
    /// Simplifies the type, for slices of bytes. Time and memory depend on the description, not on
    /// the number of elements.
    ///
    /// # Errors
    ///
    /// If the type has no [fixed map](Self::has_fixed_map).
    pub fn commit(&self) -> Result<Plan, TypeError> {
        self.check_fixed_map()?;
        Ok(Plan::new(Engine::new(self, Granularity::Bytes)))
    }

    /// [`commit`](Self::commit), for slices of `T`.
    ///
    /// # Errors
    ///
    /// As for [`Plan::typed`].
    pub fn commit_for<T: Datatype>(&self) -> Result<Plan<T>, PlanError> {
        Plan::from_engine(Engine::new(self, Granularity::Bytes))
    }

    /// Commits any type for a back end that has its own memory, and calls [`Plan::check_fit`] itself.
    /// Slices of the plan's element have no bytes, so the plan can never move any.
    #[doc(hidden)]
    pub fn commit_for_back_end(&self) -> Plan<[u8; 0]> {
        Plan::new(Engine::new(self, Granularity::Bytes))
    }

    /// [`commit`](Self::commit), for messages in MPI's portable representation: every number, and
    /// each half of a complex one, is big-endian.
    ///
    /// # Errors
    ///
    /// If the type has no fixed map, or contains a `long double` or opaque state.
    pub fn commit_external32(&self) -> Result<Plan, TypeError> {
        self.check_fixed_map()?;
        if self.contains(Primitive::LongDouble) {
            return Err(TypeError::NoExternal32 { what: "a `long double` carried as bytes" });
        }
        if self.has_opaque() {
            return Err(TypeError::NoExternal32 { what: "opaque state" });
        }
        let granularity = match ByteOrder::NATIVE {
            ByteOrder::Little => Granularity::Words,
            ByteOrder::Big => Granularity::Bytes,
        };
        Ok(Plan::new(Engine::new(self, granularity)))
    }
}

impl<T: Datatype> Plan<T> {
    /// Whether any bytes may be read from and written to a slice of `T`.
    const IS_PLAIN: bool =
        T::LAYOUT.accepts_any_bits() && !T::LAYOUT.has_padding() && !T::LAYOUT.has_data_enum();

    /// A plan that checks no values, which is correct if `T` is plain and the map is fixed.
    #[inline(always)]
    fn new(engine: Engine) -> Self {
        let (max_fitting_count, element) = (usize::MAX, PhantomData);
        Self { engine, max_fitting_count, needs_validation: false, check: None, element }
    }

    fn from_engine(engine: Engine) -> Result<Self, PlanError> {
        let mut plan = Self::new(engine);
        let ty = plan.engine.ty();
        if Self::IS_PLAIN && ty.has_fixed_map() {
            return Ok(plan);
        }
        let checks = fit(&plan.engine, T::LAYOUT, 1)?;
        // If every item starts at the same offset in a record, one item stands for all.
        plan.max_fitting_count = match ty.extent().unsigned_abs().is_multiple_of(size_of::<T>()) {
            true if ty.has_fixed_map() => usize::MAX,
            true => max_item_count(&plan.engine),
            false => 1,
        };
        if !checks.is_empty() {
            (plan.needs_validation, plan.check) = (true, checks.into_message_check().map(Arc::new));
        }
        Ok(plan)
    }

    /// The same plan for slices of `U`, in which an origin counts `U`s.
    ///
    /// If a message could make a `U` invalid, each unpack validates it before writing anything.
    ///
    /// # Errors
    ///
    /// If the type selects padding of `U`, or selects an `Option` or an enum with data other than
    /// as part of whole `U`s.
    pub fn typed<U: Datatype>(self) -> Result<Plan<U>, PlanError> {
        Plan::from_engine(self.engine)
    }

    /// The type that was committed.
    pub fn ty(&self) -> &Type {
        self.engine.ty()
    }

    /// The packed size of `count` items, in bytes.
    ///
    /// # Errors
    ///
    /// If their size or their bounds overflow.
    pub fn packed_size(&self, count: usize) -> Result<usize, PlanError> {
        self.engine.measure(count).map(|(size, _)| size).ok_or(PlanError::Overflow { count })
    }

    /// Packs `count` items into a new vector.
    ///
    /// # Errors
    ///
    /// As for [`outgoing`](Self::outgoing), or if the vector cannot be allocated.
    pub fn pack(&self, memory: &[T], origin: usize, count: usize) -> Result<Vec<u8>, PlanError> {
        self.outgoing(memory, origin, count)?.pack()
    }

    /// Packs `count` items into the start of `out`, and returns the number of bytes written.
    ///
    /// # Errors
    ///
    /// As for [`outgoing`](Self::outgoing), or if `out` is shorter than the message.
    #[inline(always)]
    pub fn pack_into(
        &self,
        memory: &[T],
        origin: usize,
        count: usize,
        out: &mut [u8],
    ) -> Result<usize, PlanError> {
        self.outgoing(memory, origin, count)?.pack_into(out)
    }

    /// Unpacks `count` items from the start of `packed`, and returns the number of bytes read.
    ///
    /// # Errors
    ///
    /// As for [`incoming`](Self::incoming), if `packed` is shorter than the message, or if a value
    /// is invalid.
    #[inline(always)]
    pub fn unpack_into(
        &self,
        packed: &[u8],
        memory: &mut [T],
        origin: usize,
        count: usize,
    ) -> Result<usize, PlanError> {
        self.incoming(memory, origin, count)?.unpack_from(packed)
    }

    /// Checks `count` items in `memory` once, to pack them in pieces, copy them, or join them with
    /// others.
    ///
    /// # Errors
    ///
    /// If the items are out of bounds for `memory`, or select bytes of `T` that are not data.
    #[inline(always)]
    pub fn outgoing<'a>(
        &'a self,
        memory: &'a [T],
        origin: usize,
        count: usize,
    ) -> Result<Outgoing<'a>, PlanError> {
        let (items, ..) = self.check_items(memory, origin, count)?;
        // SAFETY: `check_items` showed that `items` lie within `memory`, and fit its elements.
        Ok(unsafe { Outgoing::new(&self.engine, memory, items) })
    }

    /// Checks `count` items in `memory` once, to unpack them in pieces, copy to them, or join them
    /// with others.
    ///
    /// # Errors
    ///
    /// As for [`outgoing`](Self::outgoing), or if the items contain some byte twice.
    #[inline(always)]
    pub fn incoming<'a>(
        &'a self,
        memory: &'a mut [T],
        origin: usize,
        count: usize,
    ) -> Result<Incoming<'a>, PlanError> {
        let (items, needs_validation, check) = self.check_items(memory, origin, count)?;
        self.engine.check_disjoint(items)?;
        // SAFETY: `check_items` showed that `items` lie within `memory` and fit its elements, and
        // returned their validation. `check_disjoint` showed that they contain no byte twice.
        Ok(unsafe { Incoming::new(&self.engine, memory, items, needs_validation, check) })
    }

    /// The contiguous ranges of memory that `count` items occupy, for vectored and file I/O.
    ///
    /// ```
    /// use layout_runtime::Type;
    ///
    /// let plan = Type::vector(2, 3, 5, &Type::of::<u16>())?.commit()?;
    /// assert!(plan.segments(1)?.eq([(0, 6), (10, 6)]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the size or the bounds overflow, or the type has no [fixed map](Type::has_fixed_map).
    pub fn segments(&self, count: usize) -> Result<Segments<'_>, PlanError> {
        self.segments_in(count, 0..self.packed_size(count)?)
    }

    /// The [`segments`](Self::segments) that hold packed bytes `range`, trimmed to it.
    ///
    /// # Errors
    ///
    /// As for [`segments`](Self::segments), or if `range` is out of bounds for the message.
    pub fn segments_in(
        &self,
        count: usize,
        range: Range<usize>,
    ) -> Result<Segments<'_>, PlanError> {
        let size = self.packed_size(count)?;
        if !self.ty().has_fixed_map() {
            return Err(PlanError::NoSegments);
        }
        if range.start > range.end || range.end > size {
            return Err(PlanError::OutsideMessage { range, size });
        }
        let first = self.engine.item().map_or(0, |(_, first)| first);
        Ok(self.engine.segments(first, range))
    }

    /// The pattern of one item and the displacement of its first packed byte, or `None` if the type
    /// is empty. A run's primitive is a byte, or a word whose bytes are reversed. Without a fixed map,
    /// the pattern spans whole records, padding included.
    #[doc(hidden)]
    pub fn pattern(&self) -> Option<(&Pattern, isize)> {
        self.engine.item()
    }

    /// Checks `count` items against a buffer of `len` bytes with displacement 0 at byte `origin`,
    /// and for overlap if `is_unpack`. Returns the index of their first packed byte.
    #[doc(hidden)]
    pub fn locate_items(
        &self,
        len: usize,
        origin: usize,
        count: usize,
        is_unpack: bool,
    ) -> Result<usize, PlanError> {
        let items = self.engine.check_bounds(len, origin, count)?;
        if is_unpack {
            self.engine.check_disjoint(items)?;
        }
        Ok(items.first)
    }

    /// Checks that `count` items fit a slice of `U`, and returns whether a message for them must be
    /// validated.
    #[doc(hidden)]
    pub fn check_fit<U: Datatype>(&self, count: usize) -> Result<bool, PlanError> {
        self.packed_size(count)?;
        match Plan::<U>::IS_PLAIN && self.ty().has_fixed_map() {
            true => Ok(false),
            false => Ok(!fit(&self.engine, U::LAYOUT, count)?.is_empty()),
        }
    }

    /// Locates the items in `memory`, and returns whether and how a message for them is validated.
    #[inline(always)]
    fn check_items(
        &self,
        memory: &[T],
        origin: usize,
        count: usize,
    ) -> Result<(Items, bool, Option<&MessageCheck>), PlanError> {
        let Some(origin) = origin.checked_mul(size_of::<T>()) else {
            return Err(PlanError::Overflow { count });
        };
        let items = self.engine.check_bounds(size_of_val(memory), origin, count)?;
        Ok(match Self::IS_PLAIN {
            true => (items, false, None),
            false if count <= self.max_fitting_count => {
                (items, self.needs_validation, self.check.as_deref())
            }
            false => (items, self.check_fit::<T>(count)?, None),
        })
    }
}

/// Checks that `count` items fit an array of `record`, and returns the checks of their message.
fn fit(engine: &Engine, record: &Layout, count: usize) -> Result<Checks, PlanError> {
    match engine.ty().has_fixed_map() {
        true => fit_items(engine, record, count),
        false => check_whole_records(engine, record, count).map(|()| Checks::staged()),
    }
}

impl<T> Clone for Plan<T> {
    fn clone(&self) -> Self {
        Self { engine: self.engine.clone(), check: self.check.clone(), ..*self }
    }
}

impl<T> fmt::Debug for Plan<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Plan").field(&self.engine.item().map(|(pattern, _)| pattern)).finish()
    }
}
