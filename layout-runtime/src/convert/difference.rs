//! How two layouts differ, and what each difference means for a conversion.

use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;

use crate::layout::Escaped;

/// Which differences a conversion accepts, beyond those that preserve every value.
///
/// ```
/// use layout_runtime::convert::{Effect, Matching};
///
/// assert!(!Matching::Exact.allows(Effect::Assumed));
/// assert!(Matching::Subset.allow_guesses().allows(Effect::Assumed));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Matching {
    /// None: no stored field is skipped, and no type is guessed.
    #[default]
    Exact,
    /// Stored fields that the target lacks are skipped.
    Subset,
    /// [`Exact`](Self::Exact), after [`allow_guesses`](Self::allow_guesses).
    ExactWithGuesses,
    /// [`Subset`](Self::Subset), after [`allow_guesses`](Self::allow_guesses).
    SubsetWithGuesses,
}

impl Matching {
    /// Also skips stored fields that the target lacks.
    #[must_use]
    pub const fn allow_subset(self) -> Self {
        if self.allows(Effect::Assumed) { Self::SubsetWithGuesses } else { Self::Subset }
    }

    /// Also reads a value as the target's type where the stored layout cannot confirm that type.
    #[must_use]
    pub const fn allow_guesses(self) -> Self {
        if self.allows(Effect::Dropped) { Self::SubsetWithGuesses } else { Self::ExactWithGuesses }
    }

    /// Whether a conversion accepts a difference with this `effect`.
    pub const fn allows(self, effect: Effect) -> bool {
        match effect {
            Effect::Lossless | Effect::Checked => true,
            Effect::Assumed => matches!(self, Self::ExactWithGuesses | Self::SubsetWithGuesses),
            Effect::Dropped => matches!(self, Self::Subset | Self::SubsetWithGuesses),
            Effect::Incompatible => false,
        }
    }
}

/// What a [`Change`] means for a conversion, in order of severity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// Every value converts.
    Lossless,
    /// Some values may not convert, and are then an error.
    Checked,
    /// The stored layout cannot confirm the target's type. Requires [`Matching::allow_guesses`].
    Assumed,
    /// The target has no field for some stored data. Requires [`Matching::Subset`].
    Dropped,
    /// There is no conversion.
    Incompatible,
}

/// One way in which a part of the target differs from the stored part.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    /// The field is at another offset in its struct or enum.
    Moved {
        /// The stored offset.
        from: usize,
        /// The target's offset.
        to: usize,
    },
    /// The fields or variants are declared in another order.
    Reordered,
    /// The padding between and after the parts has another size.
    Padding {
        /// Bytes of stored padding.
        from: usize,
        /// Bytes of padding in the target.
        to: usize,
    },
    /// The byte order is the other one.
    ByteOrder,
    /// The target type has every stored value.
    Widened,
    /// The same values are described in another way, such as a string and an array of bytes.
    Equivalent,
    /// The field or variant was stored under this alias.
    Renamed(String),
    /// The variant has another tag.
    Retagged {
        /// The stored tag.
        from: i128,
        /// The target's tag.
        to: i128,
    },
    /// The field is not stored, and takes its default.
    Defaulted,
    /// The field is on one side only, and holds no data.
    Empty,
    /// The target is an `Option` of the stored type, so every value is `Some`.
    OptionAdded,
    /// The stored type is an `Option` of the target, so every value must be `Some`.
    OptionRemoved,
    /// The array is longer, and its new elements come from the field's default.
    Extended,
    /// Floats are rounded to a narrower type, as the field permits. They must not overflow.
    Rounded,
    /// The variant is in the target only.
    VariantAdded,
    /// The target type lacks some stored values.
    Narrowed,
    /// The variant is in the stored layout only.
    VariantRemoved,
    /// An integer is read as an enum whose discriminants are explicit.
    IntegerAsDiscriminant,
    /// An integer is read as an enum whose discriminants depend on the order of its variants.
    IntegerAsTag,
    /// A positional field of a foreign type is narrowed, or changes its kind of number.
    PositionAssumed,
    /// A time is read as a number, which has no unit.
    TimeAsNumber,
    /// Raw bytes are read as a type that the file's format cannot name.
    RawBytes,
    /// The field is in the stored layout only.
    Removed,
    /// The field is not stored, and has no default.
    Missing,
    /// No stored field has the path that was asked for.
    NotFound,
    /// The types do not convert, for the reason given.
    Unrelated(&'static str),
}

impl Change {
    /// What the change means for a conversion.
    pub fn effect(&self) -> Effect {
        match self {
            Self::Narrowed
            | Self::Rounded
            | Self::OptionRemoved
            | Self::VariantRemoved
            | Self::IntegerAsDiscriminant => Effect::Checked,
            Self::IntegerAsTag | Self::PositionAssumed | Self::TimeAsNumber | Self::RawBytes => {
                Effect::Assumed
            }
            Self::Removed => Effect::Dropped,
            Self::Missing | Self::NotFound | Self::Unrelated(_) => Effect::Incompatible,
            _ => Effect::Lossless,
        }
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Moved { from, to } => return write!(f, "moved from offset {from} to {to}"),
            Self::Padding { from, to } => return write!(f, "padding of {from} bytes is now {to}"),
            Self::Renamed(old) => return write!(f, "renamed from `{}`", Escaped(old)),
            Self::Retagged { from, to } => return write!(f, "tag {from} is now {to}"),
            Self::Reordered => "declared in another order",
            Self::ByteOrder => "other byte order",
            Self::Widened => "widened",
            Self::Equivalent => "same values in another form",
            Self::Defaulted => "added, takes its default",
            Self::Empty => "holds no data",
            Self::OptionAdded => "each value becomes `Some`",
            Self::OptionRemoved => "each value must be `Some`",
            Self::Extended => "new elements take the default",
            Self::Rounded => "rounded, must not overflow",
            Self::VariantAdded => "variant added",
            Self::Narrowed => "each value must fit exactly",
            Self::VariantRemoved => "variant removed, must not occur",
            Self::IntegerAsDiscriminant => "each value must be a discriminant",
            Self::IntegerAsTag => "guess: the variants are numbered as when this was written",
            Self::PositionAssumed => "guess: the positional fields are in the same order",
            Self::TimeAsNumber => "guess: the number counts the stored time unit",
            Self::RawBytes => "guess: the raw bytes hold this type",
            Self::Removed => "removed",
            Self::Missing => "added, has no default",
            Self::NotFound => "no stored field of this path and shape",
            Self::Unrelated(reason) => reason,
        })
    }
}

/// A change at one field path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    pub(super) path: String,
    pub(super) stored: Option<String>,
    pub(super) target: Option<String>,
    pub(super) change: Change,
}

impl Difference {
    /// The field path, such as `hits[].cell`, in the target's names; empty for the whole record.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The stored type, unless nothing is stored.
    pub fn stored(&self) -> Option<&str> {
        self.stored.as_deref()
    }

    /// The target's type, unless the target lacks the part.
    pub fn target(&self) -> Option<&str> {
        self.target.as_deref()
    }

    /// What differs.
    pub fn change(&self) -> &Change {
        &self.change
    }

    /// What that means for a conversion.
    pub fn effect(&self) -> Effect {
        self.change.effect()
    }
}

/// Every difference between two layouts. Dereferences to a slice, and displays as a table.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Differences(pub(super) Vec<Difference>);

impl Differences {
    /// Whether a conversion exists.
    pub fn are_allowed_by(&self, matching: Matching) -> bool {
        self.iter().all(|difference| matching.allows(difference.effect()))
    }

    /// Displays the table, with `!` before the rows that `is_flagged` selects.
    pub fn display_flagged(&self, is_flagged: impl Fn(&Difference) -> bool) -> impl fmt::Display {
        fmt::from_fn(move |f| self.write_table(f, &is_flagged))
    }

    /// Writes the table without a final newline, with `!` before the rows that `is_flagged` selects.
    fn write_table(
        &self,
        f: &mut fmt::Formatter<'_>,
        is_flagged: impl Fn(&Difference) -> bool,
    ) -> fmt::Result {
        /// A longer cell misaligns its own row instead of widening the column.
        const MAX_COLUMN_WIDTH: usize = 48;

        let heading = (' ', ["field", "stored", "target", "difference"].map(String::from));
        let rows = self.iter().map(|row| {
            let path = if row.path.is_empty() { "(record)" } else { &row.path };
            let path = Escaped(path).to_string();
            let [stored, target] = [row.stored(), row.target()].map(|of| of.unwrap_or("-").into());
            (
                if is_flagged(row) { '!' } else { ' ' },
                [path, stored, target, row.change.to_string()],
            )
        });
        let rows: Vec<_> = [heading].into_iter().chain(rows).collect();
        let [a, b, c] = [0, 1, 2].map(|column| {
            let widths = rows.iter().map(|(_, cells)| cells[column].chars().count());
            widths.max().unwrap_or(0).min(MAX_COLUMN_WIDTH)
        });
        for (index, (flag, [path, stored, target, change])) in rows.iter().enumerate() {
            let newline = if index == 0 { "" } else { "\n" };
            write!(f, "{newline}{flag} {path:a$}  {stored:b$}  {target:c$}  {change}")?;
        }
        Ok(())
    }
}

impl core::ops::Deref for Differences {
    type Target = [Difference];

    fn deref(&self) -> &[Difference] {
        &self.0
    }
}

impl fmt::Display for Differences {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_table(f, |_| false)
    }
}

/// Two layouts have no conversion. Displays every difference, and marks those that prevent it.
#[derive(Clone, PartialEq, Eq)]
pub struct Mismatch {
    pub(super) differences: Differences,
    pub(super) matching: Matching,
}

impl Mismatch {
    /// Every difference, the lossless ones included.
    pub fn differences(&self) -> &Differences {
        &self.differences
    }

    /// The differences that prevent the conversion.
    pub fn obstacles(&self) -> impl Iterator<Item = &Difference> {
        self.differences.iter().filter(|difference| self.is_obstacle(difference))
    }

    fn is_obstacle(&self, difference: &Difference) -> bool {
        !self.matching.allows(difference.effect())
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "the stored records do not convert, because of the rows marked `!`:")?;
        self.differences.write_table(f, |difference| self.is_obstacle(difference))?;
        let has = |change: Change| self.obstacles().any(|obstacle| obstacle.change == change);
        if has(Change::Missing) {
            f.write_str(
                "\nhelp: mark a new field `#[layout(default)]`, \
                 and a renamed one `#[layout(alias = \"old\")]`",
            )?;
        }
        if has(Change::TimeAsNumber) {
            f.write_str(
                "\nhelp: declare the unit of a time with `#[layout(datetime = \"...\")]` \
                 or `#[layout(timedelta = \"...\")]`",
            )?;
        }
        if self.obstacles().any(|obstacle| obstacle.effect() == Effect::Assumed) {
            f.write_str(
                "\nhelp: if each guess is right, call `allow_guesses()` on the array, \
                 dataset or `Matching`",
            )?;
        }
        if has(Change::Removed) {
            f.write_str("\nhelp: to skip stored fields, call `subset()` on the array or dataset, or pass `Matching::Subset`")?;
        }
        Ok(())
    }
}

/// The table, since `unwrap` and `main` print errors this way.
impl fmt::Debug for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl core::error::Error for Mismatch {}
