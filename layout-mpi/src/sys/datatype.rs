//! Native datatypes, built from the simplified type map.
//!
//! The libraries disagree about implied bounds, empty members, negative extents and complex
//! numbers. So only predefined reals and integers are ever repeated by their extent, every other
//! place is given in bytes, and the bounds are set last.

use std::collections::{BTreeMap, HashMap};
use std::ffi::c_int;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::{Mutex, PoisonError};

use layout_runtime::ir::{Pattern, PatternKind};
use layout_runtime::layout::Primitive;
use layout_runtime::{Layout, Type};
use mpi::datatype::{DatatypeRef, UserDatatype};
use mpi::ffi::{self, MPI_Aint, MPI_Datatype};
use mpi::raw::{AsRaw, FromRaw};

use super::call::{ThisThread, byte, check, int};
use super::running::{Admission, assert_running, call_before_finalize, enter};
use crate::error::{Result, ensure};

/// Larger counts are split. Half of an `int`, so that a round number of bytes fits.
const MAX_COUNT: usize = 1 << 30;

/// What the leaves of a native datatype are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Elements {
    Primitives,
    /// Bytes, to match the packed form on the other side.
    Bytes,
}

/// A committed datatype, which may outlive MPI.
pub(crate) struct Committed(ManuallyDrop<UserDatatype>, ThisThread);

impl Committed {
    pub(crate) fn new(ty: &Type, elements: Elements) -> Result<Self> {
        Ok(Self(ManuallyDrop::new(commit(ty, elements)?), PhantomData))
    }

    pub(crate) fn get(&self) -> &UserDatatype {
        assert_running();
        &self.0
    }

    pub(super) fn raw(&self) -> MPI_Datatype {
        self.get().as_raw()
    }
}

impl Drop for Committed {
    fn drop(&mut self) {
        if let Some(_admission) = Admission::new() {
            // SAFETY: this is the last use of the field.
            unsafe { ManuallyDrop::drop(&mut self.0) }
        }
    }
}

/// The datatypes of Rust types, by the address of their layout.
static SHARED: Mutex<BTreeMap<usize, UserDatatype>> = Mutex::new(BTreeMap::new());

/// The datatype of `layout`, which is built once and lives as long as MPI.
pub(crate) fn shared_datatype(layout: &'static Layout) -> Result<DatatypeRef<'static>> {
    let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
    let key = ptr::from_ref(layout).addr();
    let handle = match shared.get(&key) {
        Some(datatype) => datatype.as_raw(),
        None => {
            let ty = Type::from_layout(layout)?;
            match find_predefined(&ty) {
                Some(handle) => handle,
                None => {
                    let datatype = commit(&ty, Elements::Primitives)?;
                    if shared.is_empty() {
                        call_before_finalize(free_shared);
                    }
                    shared.entry(key).or_insert(datatype).as_raw()
                }
            }
        }
    };
    // SAFETY: the handle is predefined, or is committed and is freed only by `MPI_Finalize`.
    Ok(unsafe { DatatypeRef::from_raw(handle) })
}

/// The predefined datatype that equals `ty`, which is what MPI's reductions require.
///
/// Primitives that travel as integers or bytes have none, since a sum of those would be wrong.
fn find_predefined(ty: &Type) -> Option<MPI_Datatype> {
    use Primitive::*;
    let is_one_value = ty.elements() == 1 && ty.extent() == ty.size() as isize;
    match Primitive::ALL.into_iter().find(|&each| is_one_value && ty.contains(each))? {
        // SAFETY: the constant is never written.
        C32 => Some(unsafe { ffi::RSMPI_FLOAT_COMPLEX }),
        // SAFETY: the constant is never written.
        C64 => Some(unsafe { ffi::RSMPI_DOUBLE_COMPLEX }),
        Byte | Char | F16 | Bf16 | U128 | I128 | LongDouble => None,
        primitive => Some(predefined(primitive).0),
    }
}

fn free_shared() {
    SHARED.lock().unwrap_or_else(PoisonError::into_inner).clear();
}

fn commit(ty: &Type, elements: Elements) -> Result<UserDatatype> {
    ty.check_fixed_map()?;
    let _admission = enter()?;
    let mut builder = Builder { elements, built: HashMap::new(), scaffolding: Vec::new() };
    let data = match ty.type_map() {
        None => builder.whole(Block { count: 0, of: byte() })?,
        Some(map) => {
            let block = builder.block(&map.pattern)?;
            builder.list(&[map.displacement], block)?
        }
    };
    let (lb, extent, mut handle) = (ty.lb() as MPI_Aint, ty.extent() as MPI_Aint, byte());
    // SAFETY: `data` is alive, and the new handle is committed and given one owner.
    unsafe {
        let resized = ffi::MPI_Type_create_resized(data, lb, extent, &mut handle);
        check("MPI_Type_create_resized", resized)?;
        check("MPI_Type_commit", ffi::MPI_Type_commit(&mut handle))?;
        Ok(UserDatatype::from_raw(handle))
    }
}

/// Predefined values side by side, or one item of a derived type.
#[derive(Clone, Copy)]
struct Block {
    count: c_int,
    of: MPI_Datatype,
}

impl Block {
    fn one(of: MPI_Datatype) -> Self {
        Self { count: 1, of }
    }
}

/// Every handle that its methods pass on is predefined or in `scaffolding`, and so alive.
struct Builder {
    elements: Elements,
    /// By the identity of the pattern.
    built: HashMap<usize, Block>,
    /// The types that the result is made of. MPI keeps what it needs of them.
    scaffolding: Vec<MPI_Datatype>,
}

impl Builder {
    fn block(&mut self, pattern: &Pattern) -> Result<Block> {
        if let Some(&block) = self.built.get(&pattern.identity()) {
            return Ok(block);
        }
        let block = match pattern.kind() {
            PatternKind::Run { primitive, .. } => self.run(*primitive, pattern.size())?,
            PatternKind::Runs { primitive, offsets, starts } => {
                let runs =
                    starts.array_windows().map(|[start, end]| self.run(*primitive, end - start));
                let runs = runs.collect::<Result<Vec<_>>>()?;
                Block::one(self.sequence(offsets, &runs)?)
            }
            PatternKind::Loop { count, stride, body } => {
                let body = self.block(body)?;
                Block::one(self.repeat(*count, *stride, body)?)
            }
            PatternKind::List { offsets, body } => {
                let body = self.block(body)?;
                Block::one(self.list(offsets, body)?)
            }
            PatternKind::Sequence { offsets, members, .. } => {
                let members = members.iter().map(|member| self.block(member));
                let members = members.collect::<Result<Vec<_>>>()?;
                Block::one(self.sequence(offsets, &members)?)
            }
        };
        self.built.insert(pattern.identity(), block);
        Ok(block)
    }

    /// `size` bytes of primitives.
    fn run(&mut self, primitive: Primitive, size: usize) -> Result<Block> {
        let (of, width) = match self.elements {
            Elements::Primitives => predefined(primitive),
            Elements::Bytes => (byte(), 1),
        };
        match size / width {
            count @ ..=MAX_COUNT => Ok(Block { count: int(count), of }),
            count => self.repeat(count, width as isize, Block::one(of)).map(Block::one),
        }
    }

    fn repeat(&mut self, count: usize, stride: isize, body: Block) -> Result<MPI_Datatype> {
        let (group, per_group) = if count > MAX_COUNT {
            (self.repeat(MAX_COUNT, stride, body)?, MAX_COUNT)
        } else if count == 1 {
            return self.whole(body);
        } else if stride == -1 {
            // Open MPI takes this stride to mean "contiguous".
            (self.list(&[0, -1], body)?, 2)
        } else {
            // SAFETY: see `Builder`.
            return self.make("MPI_Type_create_hvector", |new| unsafe {
                let stride = stride as MPI_Aint;
                ffi::MPI_Type_create_hvector(int(count), body.count, stride, body.of, new)
            });
        };
        let (groups, rest) = (count / per_group, count % per_group);
        let most =
            self.repeat(groups, stride.wrapping_mul(per_group as isize), Block::one(group))?;
        if rest == 0 {
            return Ok(most);
        }
        let members = [most, self.repeat(rest, stride, body)?].map(Block::one);
        self.sequence(&[0, stride * (count - rest) as isize], &members)
    }

    fn whole(&mut self, block: Block) -> Result<MPI_Datatype> {
        // SAFETY: see `Builder`.
        self.make("MPI_Type_contiguous", |new| unsafe {
            ffi::MPI_Type_contiguous(block.count, block.of, new)
        })
    }

    fn list(&mut self, offsets: &[isize], body: Block) -> Result<MPI_Datatype> {
        let (len, offsets) = addresses(offsets)?;
        // SAFETY: see `Builder`; there are `len` offsets.
        self.make("MPI_Type_create_hindexed_block", |new| unsafe {
            ffi::MPI_Type_create_hindexed_block(len, body.count, offsets.as_ptr(), body.of, new)
        })
    }

    fn sequence(&mut self, offsets: &[isize], members: &[Block]) -> Result<MPI_Datatype> {
        assert_eq!(offsets.len(), members.len());
        let (len, offsets) = addresses(offsets)?;
        let (counts, types): (Vec<_>, Vec<_>) =
            members.iter().map(|member| (member.count, member.of)).unzip();
        let (counts, offsets) = (counts.as_ptr(), offsets.as_ptr());
        if types.iter().all(|of| *of == types[0]) {
            // SAFETY: see `Builder`; each array has `len` entries.
            return self.make("MPI_Type_create_hindexed", |new| unsafe {
                ffi::MPI_Type_create_hindexed(len, counts, offsets, types[0], new)
            });
        }
        // SAFETY: as above.
        self.make("MPI_Type_create_struct", |new| unsafe {
            ffi::MPI_Type_create_struct(len, counts, offsets, types.as_ptr(), new)
        })
    }

    fn make(
        &mut self,
        name: &'static str,
        constructor: impl FnOnce(&mut MPI_Datatype) -> c_int,
    ) -> Result<MPI_Datatype> {
        let mut handle = byte();
        check(name, constructor(&mut handle))?;
        self.scaffolding.push(handle);
        Ok(handle)
    }
}

impl Drop for Builder {
    fn drop(&mut self) {
        for handle in &mut self.scaffolding {
            // SAFETY: `make` created it, and nobody else frees it.
            unsafe { ffi::MPI_Type_free(handle) };
        }
    }
}

fn addresses(offsets: &[isize]) -> Result<(c_int, Vec<MPI_Aint>)> {
    let len = offsets.len();
    ensure!(len <= MAX_COUNT, "a list of {len} blocks is more than an MPI datatype can hold");
    Ok((int(len), offsets.iter().map(|&offset| offset as MPI_Aint).collect()))
}

/// The predefined type that a primitive is made of, and its size.
fn predefined(primitive: Primitive) -> (MPI_Datatype, usize) {
    use Primitive::*;
    // SAFETY: the constants are never written.
    unsafe {
        match primitive {
            Bool => (ffi::RSMPI_C_BOOL, 1),
            U8 | Byte | U128 | I128 | LongDouble => (ffi::RSMPI_UINT8_T, 1),
            U16 | F16 | Bf16 => (ffi::RSMPI_UINT16_T, 2),
            U32 | Char => (ffi::RSMPI_UINT32_T, 4),
            U64 => (ffi::RSMPI_UINT64_T, 8),
            I8 => (ffi::RSMPI_INT8_T, 1),
            I16 => (ffi::RSMPI_INT16_T, 2),
            I32 => (ffi::RSMPI_INT32_T, 4),
            I64 => (ffi::RSMPI_INT64_T, 8),
            F32 | C32 => (ffi::RSMPI_FLOAT, 4),
            F64 | C64 => (ffi::RSMPI_DOUBLE, 8),
        }
    }
}
