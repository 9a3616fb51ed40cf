//! Parts of arrays that a [`Type`] describes.

use std::any::type_name;
use std::cell::OnceCell;
use std::fmt;
use std::ops::Range;

use layout_runtime::layout::{Kind, Primitive, Scalar};
use layout_runtime::{Datatype, Incoming, Layout, Outgoing, Plan, PlanError, Type, zero_padding};
use mpi::datatype::{MutView, UserDatatype, View};

use super::stream::{Destination, Format, Payload, Sink, Source, catch_panic};
use crate::error::{Error, Result};
use crate::native::Native;
use crate::sys::{Committed, Elements, Lent, LentMut};

/// MPI copies segments of this many bytes as fast as we do, and needs no staging for it.
const MIN_LENT_SEGMENT_LEN: usize = 128;

/// A selection in arrays of `T`, such as a face of a grid. Make it once and use it for every message.
///
/// A region of whole records matches any other such region, and a slice, of as many `T`. In an
/// array of numbers, one that holds a single kind of primitive matches slices of that. Any other
/// matches only regions over the same `T` with the same type signature.
///
/// ```
/// use layout_mpi::Region;
/// use layout_runtime::Type;
///
/// # let universe = layout_mpi::mpi::initialize().unwrap();
/// # let comm = layout_mpi::Comm::new(&universe.world())?;
/// let matrix = [1, 2, 3, 4, 5, 6];
/// let second_column = Region::<i32>::new(&Type::vector(2, 1, 3, &Type::of::<i32>())?, 1)?;
/// let mut received = [0; 2];
/// comm.send_receive(0, &second_column.of(&matrix)?, 0, &mut received, 0)?;
/// assert_eq!(received, [2, 5]);
/// # Ok::<(), layout_mpi::Error>(())
/// ```
pub struct Region<T> {
    /// Its displacements count from the start of the array.
    plan: Plan<T>,
    format: Format,
    is_contiguous: bool,
    has_long_segments: bool,
    as_bytes: OnceCell<Committed>,
    as_primitives: OnceCell<Committed>,
    touched_records: OnceCell<Vec<Range<usize>>>,
}

impl<T: Datatype> Region<T> {
    /// One item of `ty`, with displacement 0 at index `origin`. For several items, use
    /// [`Type::contiguous`].
    ///
    /// # Errors
    ///
    /// If `ty` selects padding of `T` or part of an enum with data, or `origin` overflows.
    pub fn new(ty: &Type, origin: usize) -> Result<Self> {
        let shift = origin.checked_mul(size_of::<T>()).and_then(|bytes| bytes.try_into().ok());
        let shift = shift.ok_or(PlanError::Overflow { count: 1 })?;
        let plan = Type::hindexed_block(1, &[shift], ty)?.commit_for::<T>()?;
        let has_long_segments = T::LAYOUT.accepts_any_bits()
            && ty.has_fixed_map()
            && ty.is_ascending(1)
            && plan.segments(1)?.take(64).all(|(_, len)| len >= MIN_LENT_SEGMENT_LEN);
        Ok(Self {
            is_contiguous: ty.has_fixed_map() && plan.segments(1)?.nth(1).is_none(),
            plan,
            format: format_of::<T>(ty),
            has_long_segments,
            as_bytes: OnceCell::new(),
            as_primitives: OnceCell::new(),
            touched_records: OnceCell::new(),
        })
    }

    /// The packed size in bytes.
    #[inline]
    pub fn size(&self) -> usize {
        self.plan.ty().size()
    }

    /// This region of `array`, to send or write.
    ///
    /// # Errors
    ///
    /// If `array` is too short.
    #[inline]
    pub fn of<'a>(&'a self, array: &'a [T]) -> Result<Part<'a, T>> {
        Ok(Part { region: self, array, items: self.plan.outgoing(array, 0, 1)? })
    }

    /// This region of `array`, to receive or read into.
    ///
    /// # Errors
    ///
    /// If `array` is too short, or the region selects some byte twice.
    #[inline]
    pub fn of_mut<'a>(&'a self, array: &'a mut [T]) -> Result<PartMut<'a, T>> {
        self.plan.incoming(array, 0, 1)?;
        Ok(PartMut { region: self, array })
    }

    /// [`of`](Self::of) as a send buffer for the `mpi` crate's own calls.
    ///
    /// # Errors
    ///
    /// As for `of`, and if the region has no MPI datatype.
    pub fn view<'a>(&'a self, array: &'a [T]) -> Result<View<'a, 'a, UserDatatype, Native<T>>> {
        self.of(array)?;
        let datatype = self.native(Elements::Primitives)?.get();
        // SAFETY: `of` found the item inside the array, and on data only.
        Ok(unsafe { View::with_count_and_datatype(Native::slice(array), 1, datatype) })
    }

    /// [`of_mut`](Self::of_mut) as a receive buffer for the `mpi` crate's own calls. As with
    /// [`Native::slice_mut`], it does not compile for a type that has invalid values.
    ///
    /// # Errors
    ///
    /// As for `of_mut`, and if the region has no MPI datatype.
    pub fn view_mut<'a>(
        &'a self,
        array: &'a mut [T],
    ) -> Result<MutView<'a, 'a, UserDatatype, Native<T>>> {
        self.of_mut(array)?;
        let datatype = self.native(Elements::Primitives)?.get();
        // SAFETY: `of_mut` found the item inside the array, and any bytes there are values.
        Ok(unsafe { MutView::with_count_and_datatype(Native::slice_mut(array), 1, datatype) })
    }

    pub(crate) fn format(&self) -> Format {
        self.format
    }

    fn native(&self, elements: Elements) -> Result<&Committed> {
        let cell = if elements == Elements::Bytes { &self.as_bytes } else { &self.as_primitives };
        if let Some(datatype) = cell.get() {
            return Ok(datatype);
        }
        let datatype = Committed::new(self.plan.ty(), elements)?;
        Ok(cell.get_or_init(|| datatype))
    }

    /// The datatype through which MPI should move the region itself, if it should.
    fn lending_type(&self) -> Option<&Committed> {
        self.has_long_segments.then(|| self.native(Elements::Bytes).ok())?
    }

    /// The indices of the records that hold some of the region, which has been found in an array.
    fn touched_records(&self) -> &[Range<usize>] {
        self.touched_records.get_or_init(|| {
            let mut ranges = Vec::<Range<usize>>::new();
            for (at, len) in self.plan.segments(1).expect("one item cannot overflow") {
                let (at, size) = (at as usize, size_of::<T>());
                let next = at / size..(at + len).div_ceil(size);
                match ranges.last_mut() {
                    Some(last) if (last.start..=last.end).contains(&next.start) => {
                        last.end = last.end.max(next.end);
                    }
                    _ => ranges.push(next),
                }
            }
            ranges
        })
    }
}

fn format_of<T: Datatype>(ty: &Type) -> Format {
    let repeats = |unit: &Type| ty.signature_matches(1, unit, ty.size() / unit.size());
    let records = Format::of::<T>();
    if Type::from_layout(T::LAYOUT).is_ok_and(|record| repeats(&record)) {
        return records;
    }
    if matches!(T::LAYOUT.kind(), Kind::Scalar(_))
        && let Some(primitive) = Primitive::ALL.into_iter().find(|&each| repeats(&each.into()))
    {
        let fingerprint = Layout::scalar(Scalar::native(primitive)).schema_fingerprint();
        return Format { fingerprint, unit: primitive.size(), name: primitive.name() };
    }
    let fingerprint = records.fingerprint ^ ty.signature_hash();
    Format { fingerprint, unit: 1, name: type_name::<Region<T>>() }
}

impl<T: Datatype> fmt::Debug for Region<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Region").field(&self.plan).finish()
    }
}

/// A [`Region`] of an array, to send or write.
pub struct Part<'a, T> {
    region: &'a Region<T>,
    array: &'a [T],
    items: Outgoing<'a>,
}

impl<T: Datatype> fmt::Debug for Part<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Part").field("region", self.region).finish_non_exhaustive()
    }
}

impl<T: Datatype> Payload for Part<'_, T> {
    type Record = T;

    #[inline]
    fn source(&self) -> impl Source {
        self
    }
}

impl<T: Datatype> Source for &Part<'_, T> {
    #[inline]
    fn format(&self) -> Format {
        self.region.format
    }

    #[inline]
    fn size(&self) -> usize {
        self.items.size()
    }

    #[inline]
    fn pack(&self, start: usize, chunk: &mut [u8]) {
        let packed = match chunk.len() == self.size() {
            true => self.items.pack_into(chunk),
            false => self.items.pack_range(start, chunk),
        };
        assert_eq!(packed, Ok(chunk.len()));
    }

    fn is_contiguous(&self) -> bool {
        self.region.is_contiguous
    }

    fn lend(&self) -> Option<Lent<'_>> {
        // SAFETY: `Region::of` found the item inside the array, and on data only.
        self.region.lending_type().map(|datatype| unsafe { Lent::described(self.array, datatype) })
    }
}

/// A [`Region`] of an array, to receive or read into. The records that it touches get zero
/// padding; nothing else outside it is written.
pub struct PartMut<'a, T> {
    region: &'a Region<T>,
    array: &'a mut [T],
}

impl<T: Datatype> fmt::Debug for PartMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PartMut").field("region", self.region).finish_non_exhaustive()
    }
}

impl<T: Datatype> Destination for PartMut<'_, T> {
    type Record = T;

    #[inline]
    fn sink(&mut self) -> impl Sink {
        RegionSink {
            region: self.region,
            array: self.array,
            is_ordered: true,
            deferred: Vec::new(),
        }
    }
}

struct RegionSink<'a, T> {
    region: &'a Region<T>,
    array: &'a mut [T],
    is_ordered: bool,
    /// The chunks of a message whose values need checks, so that it is unpacked all or nothing.
    deferred: Vec<u8>,
}

impl<T: Datatype> Sink for RegionSink<'_, T> {
    #[inline]
    fn format(&self) -> Format {
        self.region.format
    }

    #[inline]
    fn begin(&mut self, size: usize) -> Result<()> {
        let capacity = self.region.size();
        if size == capacity { Ok(()) } else { Err(Error::WrongLength { size, capacity }) }
    }

    fn begin_unordered(&mut self, size: usize) -> Result<()> {
        self.is_ordered = false;
        self.begin(size)
    }

    #[inline]
    fn unpack(&mut self, start: usize, chunk: &[u8]) -> Result<()> {
        let mut items = self.region.plan.incoming(self.array, 0, 1)?;
        if chunk.len() == items.size() {
            unpack_whole(&mut items, chunk)?;
        } else if T::LAYOUT.accepts_any_bits() || !self.is_ordered {
            catch_panic(0, || Ok(items.unpack_range(start, chunk)?))?;
        } else {
            self.deferred.extend_from_slice(chunk);
            if self.deferred.len() == items.size() {
                unpack_whole(&mut items, &self.deferred)?;
            }
        }
        Ok(())
    }

    fn lend(&mut self, _: usize, fill: impl FnOnce(LentMut<'_>)) -> bool {
        let Some(datatype) = self.region.lending_type() else { return false };
        // SAFETY: `Region::of_mut` found the item inside the array, with no byte twice.
        fill(unsafe { LentMut::described(self.array, datatype) });
        true
    }

    #[inline]
    fn end(&mut self) -> Result<()> {
        // A plan without a fixed map writes whole records, padding included.
        if T::LAYOUT.has_padding() && self.region.plan.ty().has_fixed_map() {
            for records in self.region.touched_records() {
                zero_padding(&mut self.array[records.clone()]);
            }
        }
        Ok(())
    }
}

#[inline]
fn unpack_whole(items: &mut Incoming<'_>, packed: &[u8]) -> Result<()> {
    catch_panic(0, || match items.unpack_from(packed) {
        Ok(_) => Ok(()),
        Err(PlanError::Invalid(error)) => Err(Error::Invalid { error, changed: 0 }),
        Err(other) => Err(other.into()),
    })
}
