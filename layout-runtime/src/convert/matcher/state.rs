//! The state of a comparison: the current path, and the differences found so far.

use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use super::forms;
use crate::convert::difference::{Change, Difference};
use crate::convert::mapping::Mapping;
use crate::layout::{Field, FieldDefault, Layout, path};

/// A stored layout and a target layout; `None` for a side that lacks the field.
pub(super) type Sides<'a> = (Option<&'a Layout>, Option<&'a Layout>);

#[derive(Default)]
pub(super) struct Matcher {
    /// The path of the current value, in the target's names.
    pub path: String,
    pub differences: Vec<Difference>,
    /// Whether any number in the stored record has the non-native byte order.
    pub has_foreign_order: bool,
    /// Whether the mapping copies some value together with its padding.
    pub copies_padding: bool,
    pub context: Context,
}

/// What the enclosing target fields say about the current value.
#[derive(Clone, Copy, Default)]
pub(super) struct Context {
    /// Whether the value is identified only by its position among several fields.
    pub is_positional: bool,
    /// Whether an enclosing field is marked `allow_rounding`.
    pub allows_rounding: bool,
    /// The default of the value, if it is a field or the data of one.
    pub default: Option<DefaultSlice>,
}

/// The value at `offset` in the default of a field of `field_size` bytes.
#[derive(Clone, Copy)]
pub(super) struct DefaultSlice {
    pub value: FieldDefault,
    pub field_size: usize,
    pub offset: usize,
}

impl DefaultSlice {
    pub(super) fn of(field: &Field) -> Option<Self> {
        Some(Self { value: field.default_value()?, field_size: field.size(), offset: 0 })
    }

    /// The value at `offset` inside this one.
    pub(super) fn advance(self, offset: usize) -> Self {
        Self { offset: self.offset + offset, ..self }
    }

    /// The mapping that writes the first `len` bytes of the value.
    pub(super) fn to_mapping(self, len: usize) -> Mapping {
        let Self { value, field_size: size, offset } = self;
        if !value.is_constant {
            return Mapping::Default { value, size, range: offset..offset + len };
        }
        let mut image = vec![0; size];
        (value.write)(&mut image);
        Mapping::Constant(image[offset..][..len].into())
    }
}

impl Matcher {
    /// Records `change` at the current path, with the given type names.
    pub(super) fn report_named(
        &mut self,
        stored: Option<String>,
        target: Option<String>,
        change: Change,
    ) {
        self.differences.push(Difference { path: self.path.clone(), stored, target, change });
    }

    pub(super) fn report_sides(&mut self, (stored, target): Sides<'_>, change: Change) {
        let [stored, target] = [stored, target].map(|side| side.map(forms::format_type));
        self.report_named(stored, target, change);
    }

    pub(super) fn report(&mut self, stored: &Layout, target: &Layout, change: Change) {
        self.report_sides((Some(stored), Some(target)), change);
    }

    /// Records that `stored` does not convert to `target`, and returns a placeholder.
    pub(super) fn reject(
        &mut self,
        stored: &Layout,
        target: &Layout,
        reason: &'static str,
    ) -> Mapping {
        self.report(stored, target, Change::Unrelated(reason));
        Mapping::NOTHING
    }

    /// Copies the first `len` bytes of a `target` value, padding included.
    pub(super) fn copy_image(&mut self, target: &Layout, len: usize) -> Mapping {
        self.copies_padding |= target.has_padding();
        Mapping::Copy(len)
    }

    /// Calls `visit` with `context` as the current one.
    pub(super) fn with_context<R>(
        &mut self,
        context: Context,
        visit: impl FnOnce(&mut Self) -> R,
    ) -> R {
        let parent = core::mem::replace(&mut self.context, context);
        let result = visit(self);
        self.context = parent;
        result
    }

    /// Calls `visit` for an element or a payload, which has no fixed position in a default.
    pub(super) fn without_default<R>(&mut self, visit: impl FnOnce(&mut Self) -> R) -> R {
        self.with_context(Context { default: None, ..self.context }, visit)
    }

    /// Calls `visit` with `segment` appended to the current path.
    pub(super) fn with_segment<R>(
        &mut self,
        segment: &str,
        visit: impl FnOnce(&mut Self) -> R,
    ) -> R {
        let parent_len = self.path.len();
        path::push(&mut self.path, segment);
        let result = visit(self);
        self.path.truncate(parent_len);
        result
    }
}
