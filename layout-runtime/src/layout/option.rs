//! Queries about the layout of `Option<T>`.

use super::storage::str_eq;
use super::{Field, Fields, Kind, Layout, Primitive};

impl Layout {
    /// The payload of `Some`, if this is the layout of an `Option`, seen through any wrappers.
    ///
    /// An `Option` is an enum with a `u8` tag and the variants `None = 0` and `Some(T) = 1`.
    pub const fn option_payload(&self) -> Option<&Field> {
        let Kind::Enum(description) = self.erased().kind() else { return None };
        let [none, some] = description.variants() else { return None };
        let ([], [payload]) = (none.fields().as_slice(), some.fields().as_slice()) else {
            return None;
        };
        let is_option = matches!(description.tag().primitive, Primitive::U8)
            && matches!((none.discriminant(), some.discriminant()), (0, 1))
            && str_eq(none.name(), "None")
            && str_eq(some.name(), "Some")
            && str_eq(payload.name(), "0");
        if is_option { Some(payload) } else { None }
    }

    /// The offset of a non-zero byte among the [`required_zeros`](super::Enum::required_zeros) of
    /// the record at the start of `image`. A variant with an unknown tag is not searched.
    ///
    /// # Panics
    ///
    /// If `image` is shorter than the record.
    #[doc(hidden)]
    pub fn find_nonzero_required_byte(&self, image: &[u8]) -> Option<usize> {
        let search = |layout: &Self, offset: usize| {
            Some(offset + layout.find_nonzero_required_byte(&image[offset..])?)
        };
        let search_fields = |fields: &Fields| {
            fields.iter().find_map(|field| search(field.layout(), field.offset()))
        };
        match self.kind() {
            _ if !self.has_required_zeros() => None,
            Kind::Scalar(_) | Kind::Opaque(_) => None,
            Kind::Struct(fields) => search_fields(fields),
            Kind::Wrapper(wrapper) => search_fields(wrapper.fields()),
            Kind::Array(array) => (0..array.count())
                .find_map(|index| search(array.element(), index * array.element().size())),
            Kind::Enum(description) => {
                description.required_zeros().find(|&offset| image[offset] != 0).or_else(|| {
                    search_fields(description.variant(description.tag().read(image))?.fields())
                })
            }
        }
    }
}
