//! MPI's constructors, with their arguments in MPI's order.

use super::array::{ArrayOrder, Distribution};
use super::error::TypeError;
use super::summary::Summary;
use super::tree::{Constructor, Type};
use crate::layout::Primitive;

impl Type {
    /// The type that `constructor` describes.
    ///
    /// # Errors
    ///
    /// Those of the function that `constructor` is named after.
    pub fn new(constructor: Constructor) -> Result<Self, TypeError> {
        Self::build(constructor)
    }

    /// Inlined, so that each constructor keeps only its own checks and arithmetic.
    #[inline(always)]
    fn build(constructor: Constructor) -> Result<Self, TypeError> {
        constructor.validate()?;
        let summary = Summary::compute(&constructor)?;
        Ok(Self::from_parts(constructor, summary))
    }

    /// `count` copies of `of`, one extent apart.
    ///
    /// # Errors
    ///
    /// If the size or bounds overflow, or the type exceeds the limits on depth and parts.
    pub fn contiguous(count: usize, of: &Self) -> Result<Self, TypeError> {
        Self::build(Constructor::Contiguous { count, of: of.clone() })
    }

    /// `count` blocks of `block` copies of `of`. The blocks start `stride` extents apart.
    ///
    /// # Errors
    ///
    /// As for [`contiguous`](Self::contiguous).
    pub fn vector(count: usize, block: usize, stride: isize, of: &Self) -> Result<Self, TypeError> {
        Self::build(Constructor::Vector { count, block, stride, of: of.clone() })
    }

    /// [`vector`](Self::vector) with the stride in bytes.
    ///
    /// # Errors
    ///
    /// As for [`contiguous`](Self::contiguous).
    pub fn hvector(
        count: usize,
        block: usize,
        stride: isize,
        of: &Self,
    ) -> Result<Self, TypeError> {
        Self::build(Constructor::Hvector { count, block, stride, of: of.clone() })
    }

    /// For each `i`, `blocks[i]` copies of `of`, starting `displacements[i]` extents from 0.
    ///
    /// ```
    /// use layout_runtime::Type;
    ///
    /// let plan = Type::indexed(&[2, 1], &[4, 0], &Type::of::<u8>())?.commit()?;
    /// assert_eq!(plan.pack(b"abcdef", 0, 1)?, b"efa");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the lists differ in length, and as for [`contiguous`](Self::contiguous).
    pub fn indexed(
        blocks: &[usize],
        displacements: &[isize],
        of: &Self,
    ) -> Result<Self, TypeError> {
        let (blocks, displacements) = (blocks.into(), displacements.into());
        Self::build(Constructor::Indexed { blocks, displacements, of: of.clone() })
    }

    /// [`indexed`](Self::indexed) with the displacements in bytes.
    ///
    /// # Errors
    ///
    /// If the lists differ in length, and as for [`contiguous`](Self::contiguous).
    pub fn hindexed(
        blocks: &[usize],
        displacements: &[isize],
        of: &Self,
    ) -> Result<Self, TypeError> {
        let (blocks, displacements) = (blocks.into(), displacements.into());
        Self::build(Constructor::Hindexed { blocks, displacements, of: of.clone() })
    }

    /// [`indexed`](Self::indexed) with one length for all blocks.
    ///
    /// # Errors
    ///
    /// As for [`contiguous`](Self::contiguous).
    pub fn indexed_block(
        block: usize,
        displacements: &[isize],
        of: &Self,
    ) -> Result<Self, TypeError> {
        let displacements = displacements.into();
        Self::build(Constructor::IndexedBlock { block, displacements, of: of.clone() })
    }

    /// [`indexed_block`](Self::indexed_block) with the displacements in bytes.
    ///
    /// # Errors
    ///
    /// As for [`contiguous`](Self::contiguous).
    pub fn hindexed_block(
        block: usize,
        displacements: &[isize],
        of: &Self,
    ) -> Result<Self, TypeError> {
        let displacements = displacements.into();
        Self::build(Constructor::HindexedBlock { block, displacements, of: of.clone() })
    }

    /// MPI's struct: for each `i`, `blocks[i]` copies of `types[i]` at byte `displacements[i]`.
    ///
    /// # Errors
    ///
    /// If the lists differ in length, and as for [`contiguous`](Self::contiguous).
    #[doc(alias = "struct")]
    pub fn structure(
        blocks: &[usize],
        displacements: &[isize],
        types: &[Self],
    ) -> Result<Self, TypeError> {
        let (blocks, displacements) = (blocks.into(), displacements.into());
        Self::build(Constructor::Struct { blocks, displacements, types: types.into() })
    }

    /// The box of `subsizes` elements whose corner is at `starts`, in an array of `sizes` elements.
    /// Its bounds are those of the whole array.
    ///
    /// ```
    /// use layout_runtime::{ArrayOrder, Type};
    ///
    /// let grid: Vec<u8> = (0..12).collect();
    /// let corner = Type::subarray(&[3, 4], &[2, 2], &[1, 2], ArrayOrder::C, &Type::of::<u8>())?;
    /// assert_eq!(corner.commit()?.pack(&grid, 0, 1)?, [6, 7, 10, 11]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the lists are empty or differ in length, if the box is out of bounds, and as for
    /// [`contiguous`](Self::contiguous).
    pub fn subarray(
        sizes: &[usize],
        subsizes: &[usize],
        starts: &[usize],
        order: ArrayOrder,
        of: &Self,
    ) -> Result<Self, TypeError> {
        let (sizes, subsizes, starts) = (sizes.into(), subsizes.into(), starts.into());
        Self::build(Constructor::Subarray { sizes, subsizes, starts, order, of: of.clone() })
    }

    /// The portion of `rank` in an array of `sizes` elements, distributed over a `grid` of `ranks`
    /// processes. Each of `arguments` is a block length, or `None` for the default. The bounds are
    /// those of the whole array.
    ///
    /// # Errors
    ///
    /// If the lists are empty or differ in length, if `rank`, `grid` or a distribution is invalid, and
    /// as for [`contiguous`](Self::contiguous).
    #[expect(clippy::too_many_arguments, reason = "those of `MPI_Type_create_darray`")]
    pub fn darray(
        ranks: usize,
        rank: usize,
        sizes: &[usize],
        distributions: &[Distribution],
        arguments: &[Option<usize>],
        grid: &[usize],
        order: ArrayOrder,
        of: &Self,
    ) -> Result<Self, TypeError> {
        Self::build(Constructor::Darray {
            ranks,
            rank,
            sizes: sizes.into(),
            distributions: distributions.into(),
            arguments: arguments.into(),
            grid: grid.into(),
            order,
            of: of.clone(),
        })
    }

    /// The data of `of` with the bounds `lb` and `lb + extent`.
    ///
    /// # Errors
    ///
    /// As for [`contiguous`](Self::contiguous).
    pub fn resized(lb: isize, extent: isize, of: &Self) -> Result<Self, TypeError> {
        Self::build(Constructor::Resized { lb, extent, of: of.clone() })
    }

    /// The data of `of` with explicit bounds, which older codes set with `MPI_LB` and `MPI_UB`.
    ///
    /// # Errors
    ///
    /// As for [`contiguous`](Self::contiguous).
    pub fn bounded(lb: isize, ub: isize, of: &Self) -> Result<Self, TypeError> {
        let extent = ub.checked_sub(lb).ok_or(TypeError::Overflow { constructor: "resized" })?;
        Self::resized(lb, extent, of)
    }

    /// A type with the map of `of` and no name.
    ///
    /// # Errors
    ///
    /// If the type exceeds the limits on depth and parts.
    pub fn dup(of: &Self) -> Result<Self, TypeError> {
        Self::build(Constructor::Dup { of: of.clone() })
    }

    /// The C struct of a value and an index: `MPI_DOUBLE_INT` and similar types.
    pub fn value_index(value: Primitive, index: Primitive) -> Self {
        let index_offset = value.size().next_multiple_of(index.word_size()) as isize;
        Self::structure(&[1, 1], &[0, index_offset], &[value.into(), index.into()])
            .expect("two primitives are within every limit")
    }
}
