//! A type as a readable tree.

use core::fmt::{self, Debug, Display, Formatter};

use super::tree::{Constructor, Type};

/// Lists are cut after this many entries, unless the format is `{:#}`.
const MAX_SHOWN_ENTRIES: usize = 16;

/// One line for each constructor, with its children indented below it.
impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_tree(f, self, 1)
    }
}

impl Debug for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.constructor().fmt(f)
    }
}

fn write_tree(f: &mut Formatter<'_>, ty: &Type, depth: usize) -> fmt::Result {
    if let Some(name) = ty.name() {
        write!(f, "{} = ", name.escape_debug())?;
    }
    let constructor = ty.constructor();
    f.write_str(constructor.name())?;
    if matches!(constructor, Constructor::Primitive(_)) {
        return Ok(());
    }
    write_arguments(f, constructor)?;
    write!(f, ": size {}, lb {}, extent {}", ty.size(), ty.lb(), ty.extent())?;
    let (children, indent) = (constructor.children(), 2 * depth);
    let shown = count_shown(f, children.len());
    for (index, child) in children[..shown].iter().enumerate() {
        write!(f, "\n{:indent$}", "")?;
        if let Constructor::Struct { blocks, displacements, .. } = constructor {
            write!(f, "at {}, {} x ", displacements[index], blocks[index])?;
        }
        write_tree(f, child, depth + 1)?;
    }
    match children.len() - shown {
        0 => Ok(()),
        more => write!(f, "\n{:indent$}and {more} more", ""),
    }
}

fn write_arguments(f: &mut Formatter<'_>, constructor: &Constructor) -> fmt::Result {
    use Constructor::*;
    let arguments: &[(&str, &dyn Debug)] = match constructor {
        Primitive(_) | Record { .. } | Struct { .. } | Dup { .. } | Resized { .. } => return Ok(()),
        Contiguous { count, .. } => &[("count", count)],
        Vector { count, block, stride, .. } | Hvector { count, block, stride, .. } => {
            &[("count", count), ("block", block), ("stride", stride)]
        }
        Indexed { blocks, displacements, .. } | Hindexed { blocks, displacements, .. } => {
            &[("blocks", &List(blocks)), ("displacements", &List(displacements))]
        }
        IndexedBlock { block, displacements, .. } | HindexedBlock { block, displacements, .. } => {
            &[("block", block), ("displacements", &List(displacements))]
        }
        Subarray { sizes, subsizes, starts, order, .. } => &[
            ("sizes", &List(sizes)),
            ("subsizes", &List(subsizes)),
            ("starts", &List(starts)),
            ("order", order),
        ],
        Darray { ranks, rank, sizes, distributions, arguments, grid, order, .. } => &[
            ("ranks", ranks),
            ("rank", rank),
            ("sizes", &List(sizes)),
            ("distributions", &List(distributions)),
            ("arguments", &List(arguments)),
            ("grid", &List(grid)),
            ("order", order),
        ],
    };
    for (index, (name, value)) in arguments.iter().enumerate() {
        write!(f, "{}{name} ", if index == 0 { "(" } else { ", " })?;
        value.fmt(f)?;
    }
    f.write_str(")")
}

fn count_shown(f: &Formatter<'_>, len: usize) -> usize {
    if f.alternate() { len } else { len.min(MAX_SHOWN_ENTRIES) }
}

struct List<'a, T>(&'a [T]);

impl<T: Debug> Debug for List<'_, T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0.split_at(count_shown(f, self.0.len())) {
            (all, []) => write!(f, "{all:?}"),
            (first, rest) => write!(f, "{first:?} and {} more", rest.len()),
        }
    }
}
