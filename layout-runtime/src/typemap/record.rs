//! The datatype of a Rust type, or of some of its fields.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::error::TypeError;
use super::tree::{Constructor, Type};
use crate::Datatype;
use crate::layout::runs::{RunKind, Runs, Traversal};
use crate::layout::{ByteOrder, Kind, Layout, Scalar, path};

impl Type {
    /// The fields of `T` in declaration order. The extent is `size_of::<T>()`, and likewise for
    /// everything nested in it.
    ///
    /// A `T` that contains an `Option` or an enum with data is one indivisible record, which
    /// travels in its packed form. Commit such a type with [`commit_for`](Self::commit_for):
    ///
    /// ```
    /// use layout_runtime::{Datatype, Type};
    ///
    /// #[derive(Datatype, Clone, Copy)]
    /// #[repr(u8)]
    /// enum Reading { Missing, Value(u16) }
    ///
    /// let readings = [Reading::Value(257), Reading::Value(2), Reading::Missing];
    /// let plan = Type::vector(2, 1, 2, &Type::of::<Reading>())?.commit_for::<Reading>()?;
    /// assert_eq!(plan.pack(&readings, 0, 1)?, [1, 1, 1, 0, 0, 0]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Panics
    ///
    /// If `T` has more than [`MAX_PARTS`](Self::MAX_PARTS) fields. An array counts as one.
    pub fn of<T: Datatype>() -> Self {
        Self::from_layout(T::LAYOUT).expect("a Rust type is within the limits")
    }

    /// Some fields of `T`, in the order given, with the extent of the whole. A path is field names
    /// joined by dots, with array indices in brackets.
    ///
    /// ```
    /// let ty = layout_runtime::Type::of_fields::<(u8, [f32; 3])>(&["1[2]", "0"])?;
    /// assert_eq!((ty.size(), ty.extent()), (5, 16));
    /// # Ok::<(), layout_runtime::TypeError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If a path names no field, or a field that contains an `Option` or an enum with data.
    pub fn of_fields<T: Datatype>(paths: &[&str]) -> Result<Self, TypeError> {
        let members = paths.iter().map(|&path| match path::locate(T::LAYOUT, path) {
            Some((_, layout)) if layout.has_data_enum() && !path.is_empty() => {
                Err(TypeError::DataEnum)
            }
            Some((offset, layout)) if !path.is_empty() => {
                Ok((1, offset, Self::from_layout(layout)?))
            }
            _ => Err(TypeError::NoSuchField { path: path.into() }),
        });
        build_struct(members, size_of::<T>())
    }

    /// [`of`](Self::of) for a layout that is known only at run time.
    ///
    /// # Errors
    ///
    /// If a number is not in this machine's byte order, or the type exceeds the limits.
    pub fn from_layout(layout: &Layout) -> Result<Self, TypeError> {
        let with_name = |ty: Self, name: &str| if name.is_empty() { ty } else { ty.named(name) };
        match layout.kind() {
            Kind::Scalar(scalar) => build_scalar(*scalar),
            Kind::Array(array) if array.count() == 0 => build_struct([], 0),
            Kind::Array(array) => {
                Self::contiguous(array.count(), &Self::from_layout(array.element())?)
            }
            _ if layout.has_data_enum() => {
                let record = Self::new(Constructor::Record { layout: Box::new(layout.clone()) })?;
                Ok(with_name(record, layout.name()))
            }
            Kind::Struct(fields) => {
                let members = (fields.iter().filter(|field| field.size() > 0))
                    .map(|field| Ok((1, field.offset(), Self::from_layout(field.layout())?)));
                Ok(with_name(build_struct(members, layout.size())?, layout.name()))
            }
            Kind::Enum(description) => pad_to(build_scalar(description.tag())?, layout.size()),
            Kind::Wrapper(wrapper) => pad_to(Self::from_layout(wrapper.inner())?, layout.size()),
            Kind::Opaque(opaque) => {
                let byte = Self::opaque_byte();
                let members = Runs::new(layout, Traversal::Memory)
                    .filter(|run| !matches!(run.kind, RunKind::Gap))
                    .map(|run| Ok((run.len, run.image, byte.clone())));
                Ok(with_name(build_struct(members, layout.size())?, opaque.name()))
            }
        }
    }
}

fn build_scalar(scalar: Scalar) -> Result<Type, TypeError> {
    if scalar.order != ByteOrder::NATIVE {
        return Err(TypeError::NoTypeMap { what: "a number in another machine's byte order" });
    }
    Ok(Type::primitive(scalar.primitive))
}

/// `value`, followed by padding up to `size` bytes.
fn pad_to(value: Type, size: usize) -> Result<Type, TypeError> {
    let extent = size as isize;
    if value.extent() == extent { Ok(value) } else { Type::resized(0, extent, &value) }
}

/// A struct of `size` bytes. Each member is a block length, an offset and a type.
fn build_struct(
    members: impl IntoIterator<Item = Result<(usize, usize, Type), TypeError>>,
    size: usize,
) -> Result<Type, TypeError> {
    let (mut blocks, mut displacements, mut types) = (Vec::new(), Vec::new(), Vec::new());
    for member in members {
        let (block, offset, ty) = member?;
        blocks.push(block);
        displacements.push(offset as isize);
        types.push(ty);
    }
    let of = Type::new(Constructor::Struct { blocks, displacements, types })?;
    Type::new(Constructor::Resized { lb: 0, extent: size as isize, of })
}
