//! Computes the size and bounds of a type map from those of its children, without expanding it.

use super::array::Axes;
use super::error::TypeError;
use super::placement::{BlockLengths, Placement};
use super::summary::Summary;
use super::tree::{Constructor, Type};

/// The least and the greatest of some displacements. Wide, so that only results must fit `isize`.
#[derive(Clone, Copy, Debug)]
struct Span {
    low: i128,
    high: i128,
}

impl Span {
    fn at(displacement: i128) -> Self {
        Self { low: displacement, high: displacement }
    }

    /// The displacements of `count` copies if they are `stride` apart, the first at 0.
    fn from_steps(count: usize, stride: i128) -> Option<Self> {
        let last = stride.checked_mul(count.saturating_sub(1) as i128)?;
        Some(Self { low: last.min(0), high: last.max(0) })
    }

    fn checked_add(self, other: Self) -> Option<Self> {
        Some(Self {
            low: self.low.checked_add(other.low)?,
            high: self.high.checked_add(other.high)?,
        })
    }

    fn hull(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// The lower bound and the extent, if they and the upper bound fit.
    fn to_bounds(self) -> Option<(isize, isize)> {
        let (low, high) = (isize::try_from(self.low).ok()?, isize::try_from(self.high).ok()?);
        Some((low, high.checked_sub(low)?))
    }
}

impl Summary {
    #[inline(always)]
    pub(super) fn compute(constructor: &Constructor) -> Result<Self, TypeError> {
        let placement = constructor.placement();
        let children = || constructor.children().iter().map(Type::summary);
        let depth = children().map(|child| child.depth + 1).max().unwrap_or(0);
        let mut part_count =
            children().fold(1, |sum: usize, child| sum.saturating_add(child.part_count));
        if let Placement::Array { axes, .. } = &placement {
            // A short last block repeats the description of everything inside it.
            let short_blocks = axes.fastest_first().filter(|axis| axis.tail > 0);
            part_count =
                short_blocks.fold(part_count, |part_count, _| part_count.saturating_mul(2));
        }
        if depth > Type::MAX_DEPTH {
            return Err(TypeError::TooDeep);
        }
        if part_count > Type::MAX_PARTS {
            return Err(TypeError::TooLarge);
        }
        match Self::measure(constructor, placement) {
            Some(summary) => Ok(Self { depth, part_count, ..summary }),
            None => Err(TypeError::Overflow { constructor: constructor.name() }),
        }
    }

    /// `None` means overflow, here and below.
    #[inline(always)]
    fn measure(constructor: &Constructor, placement: Placement<'_>) -> Option<Self> {
        let mut builder = BoundsBuilder::default();
        match placement {
            Placement::Primitive(primitive) => return Some(Self::from_primitive(primitive)),
            Placement::Record(layout) => return Some(Self::from_record(layout)),
            Placement::Same(of) => builder.add_copies(of, 1, Span::at(0))?,
            Placement::Strided { count, block, stride, unit, of } => {
                if count > 0 && block > 0 {
                    let starts = Span::from_steps(count, stride as i128 * unit as i128)?;
                    builder.add_blocks(of, count, block, starts)?;
                }
            }
            Placement::Listed { blocks, displacements, unit, of } => {
                builder.add_list(of, blocks, displacements, unit as i128)?;
            }
            Placement::Members { blocks, displacements, types } => {
                for ((&block, &displacement), of) in blocks.iter().zip(displacements).zip(types) {
                    builder.add_blocks(of, 1, block, Span::at(displacement as i128))?;
                }
            }
            Placement::Array { axes, of } => builder.add_array(of, axes)?,
        }
        if let Constructor::Resized { lb, extent, .. } = *constructor {
            builder.markers = Some(Span { low: lb as i128, high: lb as i128 + extent as i128 });
        }
        builder.finish()
    }
}

/// A type map that copies of other types are being added to.
#[derive(Default)]
struct BoundsBuilder {
    summary: Summary,
    data: Option<Span>,
    markers: Option<Span>,
}

impl BoundsBuilder {
    /// Adds `copies` of `of`, whose displacements span `starts`.
    #[inline(always)]
    fn add_copies(&mut self, of: &Type, copies: usize, starts: Span) -> Option<()> {
        let widen = |span: &mut Option<Span>, lb: isize, extent: isize| {
            let shifted =
                starts.checked_add(Span { low: lb as i128, high: (lb + extent) as i128 })?;
            *span = Some(span.map_or(shifted, |span| span.hull(shifted)));
            Some(())
        };
        let (sum, child) = (&mut self.summary, of.summary());
        if copies > 0 && child.has_markers {
            widen(&mut self.markers, child.lb, child.extent)?;
        }
        if copies > 0 && child.size > 0 {
            widen(&mut self.data, child.true_lb, child.true_extent)?;
            sum.size = sum.size.checked_add(child.size.checked_mul(copies)?)?;
            sum.elements += child.elements * copies;
            sum.align_log2 = sum.align_log2.max(child.align_log2);
            sum.primitives |= child.primitives;
            sum.max_record_size = sum.max_record_size.max(child.max_record_size);
            sum.has_opaque |= child.has_opaque;
        }
        Some(())
    }

    #[inline(always)]
    fn add_blocks(&mut self, of: &Type, count: usize, block: usize, starts: Span) -> Option<()> {
        let starts = starts.checked_add(Span::from_steps(block, of.extent() as i128)?)?;
        // A saturated count overflows the size, unless there is no data to count.
        self.add_copies(of, count.saturating_mul(block), starts)
    }

    fn add_list(
        &mut self,
        of: &Type,
        blocks: BlockLengths<'_>,
        displacements: &[isize],
        unit: i128,
    ) -> Option<()> {
        let start = |displacement: isize| Span::at(displacement as i128 * unit);
        match blocks {
            BlockLengths::All(block) => {
                let (least, greatest) = (displacements.iter())
                    .fold((isize::MAX, isize::MIN), |(low, high), &at| (low.min(at), high.max(at)));
                if block > 0 && !displacements.is_empty() {
                    let starts = start(least).hull(start(greatest));
                    self.add_blocks(of, displacements.len(), block, starts)?;
                }
            }
            BlockLengths::Each(blocks) => {
                let (mut copies, mut all) = (0_usize, Span { low: i128::MAX, high: i128::MIN });
                for (&block, &at) in blocks.iter().zip(displacements).filter(|(n, _)| **n > 0) {
                    let last = (block - 1) as i128 * of.extent() as i128;
                    let last = Span::at(start(at).low.checked_add(last)?);
                    (copies, all) = (copies.saturating_add(block), all.hull(start(at)).hull(last));
                }
                self.add_copies(of, copies, all)?;
            }
        }
        Some(())
    }

    fn add_array(&mut self, of: &Type, axes: Axes<'_>) -> Option<()> {
        let (mut copies, mut starts, mut step) = (1_usize, Span::at(0), of.extent());
        for axis in axes.fastest_first() {
            let at = |index: usize| Span::at(step as i128 * index as i128);
            starts = starts.checked_add(at(axis.start).hull(at(axis.last().unwrap_or(0))))?;
            copies = copies.saturating_mul(axis.len());
            step = at(axis.size).low.try_into().ok()?;
        }
        self.add_copies(of, copies, starts)?;
        self.markers = Some(Span { low: 0, high: step as i128 });
        Some(())
    }

    #[inline(always)]
    fn finish(self) -> Option<Summary> {
        isize::try_from(self.summary.size).ok()?;
        if self.summary.max_record_size > 0 {
            // A pattern addresses records by their size in memory, so that total must fit too.
            let record_bytes = self.summary.elements.checked_mul(self.summary.max_record_size)?;
            isize::try_from(record_bytes.checked_add(self.summary.size)?).ok()?;
        }
        let data = self.data.unwrap_or(Span::at(0));
        let (true_lb, true_extent) = data.to_bounds()?;
        let rounded = (true_extent as usize).next_multiple_of(1 << self.summary.align_log2);
        let natural = Span { low: data.low, high: data.low + rounded as i128 };
        let (lb, extent) = self.markers.unwrap_or(natural).to_bounds()?;
        let has_markers = self.markers.is_some();
        Some(Summary { lb, extent, true_lb, true_extent, has_markers, ..self.summary })
    }
}
