//! The two ends of a message: items in a borrowed slice that passed their checks.

use alloc::vec::Vec;
use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::{fmt, slice};

use super::checks::MessageCheck;
use super::engine::{Engine, Items};
use super::error::PlanError;
use super::lower::Granularity;
use super::records::{pack_records, unpack_records};
use super::selection::Selection;
use super::validation::validate_unpack;
use crate::Datatype;
use crate::kernel::pages::advise_huge_pages;
use crate::kernel::tuning::{MIN_DIRECT_COPY_RUN_BYTES, RELAY_BYTES};

type PackFn = unsafe fn(Selection<'_>, usize, &mut [u8]);
type UnpackFn = unsafe fn(Selection<'_>, usize, &[u8]) -> Result<(), PlanError>;
type ValidateFn =
    unsafe fn(Selection<'_>, Option<&MessageCheck>, usize, &[u8]) -> Result<(), PlanError>;

/// Items to be packed from a slice. From [`Plan::outgoing`](crate::Plan::outgoing).
///
/// ```
/// use layout_runtime::Type;
///
/// let evens = Type::vector(4, 1, 2, &Type::of::<u8>())?.commit()?;
/// let outgoing = evens.outgoing(b"a.b.c.d", 0, 1)?;
///
/// let mut piece = [0; 2];
/// outgoing.pack_range(1, &mut piece)?;
/// assert_eq!(&piece, b"bc");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
pub struct Outgoing<'a> {
    selection: Selection<'a>,
    /// INVARIANT: present, for the slice's element type, exactly if the type has no fixed map.
    pack_records: Option<PackFn>,
}

/// The destination in a slice of items to be unpacked. From
/// [`Plan::incoming`](crate::Plan::incoming).
///
/// ```
/// use layout_runtime::Type;
///
/// let evens = Type::vector(4, 1, 2, &Type::of::<u8>())?.commit()?;
/// let mut memory = *b".......";
/// let mut incoming = evens.incoming(&mut memory, 0, 1)?;
///
/// incoming.unpack_range(2, b"cd")?;
/// incoming.unpack_range(0, b"ab")?;
/// assert_eq!(&memory, b"a.b.c.d");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Incoming<'a> {
    /// INVARIANT: the slice is borrowed exclusively, and the items contain no byte twice.
    selection: Selection<'a>,
    /// INVARIANT: present, for the slice's element type, unless any message leaves it valid.
    validate: Option<ValidateFn>,
    /// If present, a message that passes it leaves the slice valid.
    check: Option<&'a MessageCheck>,
    /// INVARIANT: present, for the slice's element type, exactly if the type has no fixed map.
    unpack_records: Option<UnpackFn>,
    exclusive: PhantomData<&'a mut [u8]>,
}

// SAFETY: `memory` stands for a shared borrow of `Datatype` values, which hold no pointer and have
// no interior mutability, and it is only read. `Engine` is `Sync`.
unsafe impl Send for Outgoing<'_> {}
// SAFETY: every method takes `&self` and only reads `memory`, as for `Send`.
unsafe impl Sync for Outgoing<'_> {}

#[inline(always)]
fn check_packed_len(needed: usize, len: usize) -> Result<usize, PlanError> {
    if needed <= len { Ok(needed) } else { Err(PlanError::PackedTooShort { needed, len }) }
}

impl<'a> Outgoing<'a> {
    /// # Safety
    ///
    /// `items` and `memory` meet the invariant of [`Selection`].
    #[inline(always)]
    pub(super) unsafe fn new<T: Datatype>(
        engine: &'a Engine,
        memory: &'a [T],
        items: Items,
    ) -> Self {
        let selection = Selection { engine, memory: memory.as_ptr().cast_mut().cast(), items };
        let mut outgoing = Self { selection, pack_records: None };
        if const { T::LAYOUT.has_data_enum() } && !engine.ty().has_fixed_map() {
            outgoing.pack_records = Some(pack_records::<T>);
        }
        outgoing
    }

    /// The packed size in bytes.
    #[inline]
    pub fn size(&self) -> usize {
        self.selection.items.size
    }

    /// Packs all items into a new vector.
    ///
    /// # Errors
    ///
    /// If the vector cannot be allocated.
    pub fn pack(&self) -> Result<Vec<u8>, PlanError> {
        let (size, mut packed) = (self.size(), Vec::new());
        packed.try_reserve_exact(size).map_err(|_| PlanError::OutOfMemory { size })?;
        advise_huge_pages(packed.as_mut_ptr(), size);
        if self.pack_records.is_some() {
            packed.resize(size, 0);
            return self.pack_into(&mut packed).map(|_| packed);
        }
        // SAFETY: `packed` is a new allocation with capacity for `size` bytes, and packing
        // initialises all of them.
        unsafe {
            self.pack_raw(packed.as_mut_ptr());
            packed.set_len(size);
        }
        Ok(packed)
    }

    /// Packs all items into the start of `out`, and returns the number of bytes written.
    ///
    /// # Errors
    ///
    /// If `out` is shorter than the message.
    #[inline(always)]
    pub fn pack_into(&self, out: &mut [u8]) -> Result<usize, PlanError> {
        let size = check_packed_len(self.size(), out.len())?;
        // SAFETY: `out` is exclusively borrowed and holds `size` bytes, which are the whole
        // message. By the invariant, `pack` is for the slice's element type.
        unsafe {
            match self.pack_records {
                Some(pack) => pack(self.selection, 0, &mut out[..size]),
                None => self.pack_raw(out.as_mut_ptr()),
            }
        }
        Ok(size)
    }

    /// Packs from byte `start` of the message until it ends or `out` is full, and returns the
    /// number of bytes written. The time does not depend on `start`.
    ///
    /// # Errors
    ///
    /// If `start` is past the end of the message.
    pub fn pack_range(&self, start: usize, out: &mut [u8]) -> Result<usize, PlanError> {
        let Some(remaining) = self.size().checked_sub(start) else {
            return Err(PlanError::OutsideMessage { range: start..start, size: self.size() });
        };
        let (len, selection) = (remaining.min(out.len()), self.selection);
        // SAFETY: the message contains `start..start + len`, and `out` is exclusively borrowed and
        // holds `len` bytes. By the invariant, `pack` is for the slice's element type.
        unsafe {
            match self.pack_records {
                Some(pack) => pack(selection, start, &mut out[..len]),
                None => {
                    let pointers = selection.pair_with(out.as_mut_ptr());
                    selection.engine.executor().run_range::<true>(pointers, start..start + len);
                }
            }
        }
        Ok(len)
    }

    /// Copies the items to a destination with the same type signature, as packing and unpacking
    /// would. It needs no buffer as large as the message, unless the values must be validated.
    ///
    /// # Errors
    ///
    /// If the signatures or the byte orders differ, or a value is invalid in `target`.
    pub fn copy_to(&self, target: &mut Incoming<'_>) -> Result<(), PlanError> {
        let (from, to) = (self.selection, target.selection);
        let matches =
            from.engine.ty().signature_matches(from.items.count, to.engine.ty(), to.items.count);
        if !matches || from.engine.granularity() != to.engine.granularity() {
            return Err(PlanError::SignatureMismatch);
        }
        // SAFETY: matching signatures have equal packed sizes, so each side is valid for all that
        // the other moves, and `target` is borrowed exclusively, so they are disjoint. The raw
        // copies run only if both maps are fixed and any bytes are valid in `target`.
        unsafe {
            if let Some(packed) = as_contiguous(&from) {
                target.unpack_from(slice::from_raw_parts(packed, self.size()))?;
            } else if target.validate.is_some() || self.pack_records.is_some() {
                target.unpack_from(&self.pack()?)?;
            } else if let Some(packed) = as_contiguous(&to) {
                self.pack_raw(packed);
            } else if has_long_runs(&from) && has_long_runs(&to) {
                copy_by_segments(from, to);
            } else {
                copy_by_relay(from, to);
            }
        }
        Ok(())
    }

    /// # Safety
    ///
    /// The type has a fixed map. `out` is writable for the packed size, and disjoint from the items.
    #[inline(always)]
    unsafe fn pack_raw(&self, out: *mut u8) {
        let Selection { engine, items, .. } = self.selection;
        // SAFETY: by the invariant of `Selection` the items are borrowed and initialised, and the
        // caller guarantees that `out` is writable for `items.size` bytes.
        unsafe {
            engine.executor().run::<true>(self.selection.pair_with(out), items.count, items.size)
        }
    }
}

/// The address of the items, if they are not empty and their bytes in memory are their message.
fn as_contiguous(selection: &Selection<'_>) -> Option<*mut u8> {
    let Selection { engine, memory, items } = *selection;
    let (item, _) = engine.item().filter(|_| items.size > 0 && engine.ty().has_fixed_map())?;
    let are_adjacent = items.count == 1 || engine.ty().extent() == item.size() as isize;
    (engine.granularity() == Granularity::Bytes && item.is_dense() && are_adjacent)
        .then(|| memory.wrapping_add(items.first))
}

fn has_long_runs(selection: &Selection<'_>) -> bool {
    let item = selection.engine.item();
    item.is_some_and(|(item, _)| item.size() / item.run_count() >= MIN_DIRECT_COPY_RUN_BYTES)
}

/// # Safety
///
/// Both sides have fixed maps and equal packed sizes, and any bytes may be written to `to`.
unsafe fn copy_by_segments(from: Selection<'_>, to: Selection<'_>) {
    let (mut targets, mut target) = (to.segments(0..to.items.size), 0..0);
    for mut source in from.segments(0..from.items.size) {
        while !source.is_empty() {
            if target.is_empty() {
                target = targets.next().expect("the packed sizes are equal");
            }
            let len = source.len().min(target.len());
            // SAFETY: `source` and `target` are ranges of at least `len` data bytes in their
            // slices, by the invariant of `Selection`. The caller guarantees that `to` is writable.
            unsafe {
                let source = from.memory.add(source.start);
                to.memory.add(target.start).copy_from_nonoverlapping(source, len);
            }
            (source.start, target.start) = (source.start + len, target.start + len);
        }
    }
}

/// # Safety
///
/// As for [`copy_by_segments`].
unsafe fn copy_by_relay(from: Selection<'_>, to: Selection<'_>) {
    let mut relay = MaybeUninit::<[u8; RELAY_BYTES]>::uninit();
    let relay = relay.as_mut_ptr().cast();
    for start in (0..from.items.size).step_by(RELAY_BYTES) {
        let range = start..from.items.size.min(start + RELAY_BYTES);
        // SAFETY: both messages contain `range`, which is at most `RELAY_BYTES` long. The first
        // call initialises the bytes of `relay` that the second reads.
        unsafe {
            from.engine.executor().run_range::<true>(from.pair_with(relay), range.clone());
            to.engine.executor().run_range::<false>(to.pair_with(relay), range);
        }
    }
}

impl<'a> Incoming<'a> {
    /// # Safety
    ///
    /// `items` and `memory` meet the invariant of [`Selection`], and contain no byte twice. Any
    /// message leaves `memory` valid unless `needs_validation`, as does one that passes `check`.
    #[inline(always)]
    pub(super) unsafe fn new<T: Datatype>(
        engine: &'a Engine,
        memory: &'a mut [T],
        items: Items,
        needs_validation: bool,
        check: Option<&'a MessageCheck>,
    ) -> Self {
        let selection = Selection { engine, memory: memory.as_mut_ptr().cast(), items };
        let mut incoming =
            Self { selection, validate: None, check, unpack_records: None, exclusive: PhantomData };
        if const { !T::LAYOUT.accepts_any_bits() } && needs_validation {
            incoming.validate = Some(validate_unpack::<T>);
        }
        if const { T::LAYOUT.has_data_enum() } && !engine.ty().has_fixed_map() {
            incoming.unpack_records = Some(unpack_records::<T>);
        }
        incoming
    }

    /// The packed size in bytes.
    #[inline]
    pub fn size(&self) -> usize {
        self.selection.items.size
    }

    /// Unpacks all items from the start of `packed`, and returns the number of bytes read.
    ///
    /// # Errors
    ///
    /// If `packed` is shorter than the message, or a value is invalid.
    #[inline(always)]
    pub fn unpack_from(&mut self, packed: &[u8]) -> Result<usize, PlanError> {
        let message = &packed[..check_packed_len(self.size(), packed.len())?];
        self.validate_message(message)?;
        // SAFETY: `message` has the packed size, and has just been validated.
        unsafe { self.write_message(message) }.map(|()| message.len())
    }

    /// Unpacks `piece`, which is the message from byte `start`: a stage of a pipeline or, with a
    /// `start` of 0, a truncated message.
    ///
    /// # Errors
    ///
    /// If the piece exceeds the message. Where values are validated, also if it starts or ends
    /// inside one, or if a record would be invalid after it.
    pub fn unpack_range(&mut self, start: usize, piece: &[u8]) -> Result<(), PlanError> {
        let (range, selection) = (start..start.saturating_add(piece.len()), self.selection);
        if range.end > self.size() {
            return Err(PlanError::OutsideMessage { range, size: self.size() });
        }
        // SAFETY: the message contains `range`, which is as long as `piece`. By the invariants, both
        // functions are for the slice's element type, and a validated piece may be written.
        unsafe {
            if let Some(validate) = self.validate {
                validate(selection, self.check, start, piece)?;
            }
            if let Some(unpack) = self.unpack_records {
                return unpack(selection, start, piece);
            }
            selection
                .engine
                .executor()
                .run_range::<false>(selection.pair_with(piece.as_ptr()), range);
        }
        Ok(())
    }

    /// Checks that the whole `message` leaves the slice valid.
    #[inline(always)]
    fn validate_message(&self, message: &[u8]) -> Result<(), PlanError> {
        let Some(validate) = self.validate else { return Ok(()) };
        let message = &message[..self.size()];
        if self.check.is_some_and(|check| check.accepts(message)) {
            return Ok(());
        }
        // SAFETY: `message` has the packed size, and by the invariant `validate` is for the slice's
        // element type.
        unsafe { validate(self.selection, self.check, 0, message) }
    }

    /// # Safety
    ///
    /// `message` has the packed size, and passed [`Self::validate_message`].
    #[inline(always)]
    unsafe fn write_message(&mut self, message: &[u8]) -> Result<(), PlanError> {
        let Selection { engine, items, .. } = self.selection;
        // SAFETY: by the invariants the items are exclusively borrowed and disjoint, and `unpack` is
        // for their type. The caller guarantees `items.size` valid bytes at `message`.
        unsafe {
            if let Some(unpack) = self.unpack_records {
                return unpack(self.selection, 0, message);
            }
            let pointers = self.selection.pair_with(message.as_ptr());
            engine.executor().run::<false>(pointers, items.count, items.size);
        }
        Ok(())
    }
}

/// Packs items of separate slices into one message, and returns the number of bytes written. This
/// is the safe form of MPI's absolute addresses.
///
/// ```
/// use layout_runtime::{Type, pack_parts, unpack_parts};
///
/// let bytes = Type::of::<u8>().commit()?;
/// let mut message = [0; 3];
/// pack_parts(&[bytes.outgoing(b"a", 0, 1)?, bytes.outgoing(b"bc", 0, 2)?], &mut message)?;
///
/// let (mut head, mut tail) = ([0; 2], [0; 1]);
/// let mut parts = [bytes.incoming(&mut head, 0, 2)?, bytes.incoming(&mut tail, 0, 1)?];
/// unpack_parts(&message, &mut parts)?;
/// assert_eq!((&head, &tail), (b"ab", b"c"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// If `out` is shorter than the parts together.
pub fn pack_parts(parts: &[Outgoing<'_>], out: &mut [u8]) -> Result<usize, PlanError> {
    check_packed_len(parts.iter().map(Outgoing::size).fold(0, usize::saturating_add), out.len())?;
    parts.iter().try_fold(0, |len, part| Ok(len + part.pack_into(&mut out[len..])?))
}

/// Unpacks one message into separate slices, and returns the number of bytes read.
///
/// # Errors
///
/// If `packed` is shorter than the parts together, or a value is invalid. No slice has changed then.
pub fn unpack_parts(packed: &[u8], parts: &mut [Incoming<'_>]) -> Result<usize, PlanError> {
    let size = parts.iter().map(Incoming::size).fold(0, usize::saturating_add);
    check_packed_len(size, packed.len())?;
    parts.iter().try_fold(0, |start, part| {
        part.validate_message(&packed[start..][..part.size()]).map(|()| start + part.size())
    })?;
    parts.iter_mut().try_fold(0, |start, part| {
        // SAFETY: these `part.size()` bytes were validated above, and writing the other parts has
        // not changed this part's slice, which it borrows exclusively.
        unsafe { part.write_message(&packed[start..][..part.size()]) }.map(|()| start + part.size())
    })
}

fn format_selection(
    selection: &Selection<'_>,
    name: &str,
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    let (ty, count) = (selection.engine.ty(), selection.items.count);
    f.debug_struct(name).field("type", ty).field("count", &count).finish_non_exhaustive()
}

impl fmt::Debug for Outgoing<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        format_selection(&self.selection, "Outgoing", f)
    }
}

impl fmt::Debug for Incoming<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        format_selection(&self.selection, "Incoming", f)
    }
}
