//! The semantics of the ops on numbers: casts between any two types, and range checks.
//!
//! Casts use integer arithmetic alone. Unlike hardware casts, they treat NaNs identically on every processor.

use core::fmt;

use crate::layout::{ByteOrder, Class, Primitive, Scalar};

/// A number of any type, without rounding.
#[derive(Clone, Copy)]
pub(crate) struct Exact {
    negative: bool,
    magnitude: Magnitude,
}

#[derive(Clone, Copy)]
enum Magnitude {
    Zero,
    /// `odd` × 2^`exponent`.
    Finite {
        odd: u128,
        exponent: i32,
    },
    /// The fraction field from its top bit down: zero for infinity, else a NaN's payload.
    NotFinite(u128),
}

impl Magnitude {
    fn new(digits: u128, exponent: i32) -> Self {
        match digits.trailing_zeros() {
            128 => Self::Zero,
            zeros => Self::Finite { odd: digits >> zeros, exponent: exponent + zeros as i32 },
        }
    }
}

/// The widths of the fields of a binary floating-point format.
#[derive(Clone, Copy)]
struct Format {
    exponent_bits: u32,
    fraction_bits: u32,
}

impl Format {
    fn of(primitive: Primitive) -> Option<Self> {
        let (exponent_bits, fraction_bits) = match primitive {
            Primitive::F16 => (5, 10),
            Primitive::Bf16 => (8, 7),
            Primitive::F32 => (8, 23),
            Primitive::F64 => (11, 52),
            _ => return None,
        };
        Some(Self { exponent_bits, fraction_bits })
    }

    /// The exponent field of infinities and NaNs.
    fn not_finite(self) -> u128 {
        (1 << self.exponent_bits) - 1
    }

    /// The exponent of the least positive value.
    fn least_exponent(self) -> i32 {
        2 - (1 << (self.exponent_bits - 1)) - self.fraction_bits as i32
    }

    fn decode(self, bits: u128) -> Exact {
        let hidden_bit = 1 << self.fraction_bits;
        let (fraction, above) = (bits % hidden_bit, bits >> self.fraction_bits);
        let magnitude = match above & self.not_finite() {
            0 => Magnitude::new(fraction, self.least_exponent()),
            field if field == self.not_finite() => {
                Magnitude::NotFinite(fraction << (128 - self.fraction_bits))
            }
            field => {
                Magnitude::new(hidden_bit | fraction, self.least_exponent() + field as i32 - 1)
            }
        };
        Exact { negative: above >> self.exponent_bits != 0, magnitude }
    }

    /// With `rounds`, rounds to nearest, ties to even. Overflow is never rounded to infinity.
    fn encode(self, number: Exact, rounds: bool) -> Option<u128> {
        let infinity = self.not_finite() << self.fraction_bits;
        let magnitude = match number.magnitude {
            Magnitude::Zero => 0,
            // The quiet bit keeps a NaN with a truncated payload from becoming infinity.
            Magnitude::NotFinite(payload @ 1..) if rounds => {
                infinity | (payload | 1 << 127) >> (128 - self.fraction_bits)
            }
            Magnitude::NotFinite(payload) if payload << self.fraction_bits != 0 => return None,
            Magnitude::NotFinite(payload) => infinity | payload >> (128 - self.fraction_bits),
            Magnitude::Finite { odd, exponent } => {
                let top = exponent + odd.ilog2() as i32;
                let ulp_exponent = (top - self.fraction_bits as i32).max(self.least_exponent());
                let digits = match u32::try_from(exponent - ulp_exponent) {
                    Ok(shift) => odd << shift,
                    Err(_) if rounds => shift_right_rounding(odd, exponent.abs_diff(ulp_exponent)),
                    Err(_) => return None,
                };
                // The hidden bit of a normal number carries into the exponent field.
                let field = (ulp_exponent - self.least_exponent()) as u128;
                Some((field << self.fraction_bits) + digits).filter(|&bits| bits < infinity)?
            }
        };
        Some(u128::from(number.negative) << (self.exponent_bits + self.fraction_bits) | magnitude)
    }
}

/// Returns `odd / 2^shift`, rounded to nearest, ties to even. `shift` is at least 1.
fn shift_right_rounding(odd: u128, shift: u32) -> u128 {
    let (truncated, half_bit) = (odd.unbounded_shr(shift), odd.unbounded_shr(shift - 1) & 1);
    // The lowest bit of `odd` is set, so only a shift by 1 leaves exactly one half.
    let is_tie = shift == 1;
    truncated + if is_tie { truncated & 1 } else { half_bit }
}

impl Exact {
    /// The number whose bits `Scalar::read` gave.
    pub(crate) fn decode(primitive: Primitive, bits: i128) -> Self {
        if let Some(format) = Format::of(primitive) {
            return format.decode(bits as u128);
        }
        let negative = primitive.class() == Class::Signed && bits < 0;
        let digits = if negative { bits.unsigned_abs() } else { bits as u128 };
        Self { negative, magnitude: Magnitude::new(digits, 0) }
    }

    /// The bits of the same number as a `primitive`, if it has that value.
    pub(crate) fn encode(self, primitive: Primitive) -> Option<i128> {
        self.encode_with_rounding(primitive, false)
    }

    /// As [`Self::encode`]; with `rounds`, a float `primitive` takes the nearest finite value.
    fn encode_with_rounding(self, primitive: Primitive, rounds: bool) -> Option<i128> {
        if let Some(format) = Format::of(primitive) {
            return format.encode(self, rounds).map(|bits| bits as i128);
        }
        let digits = match self.magnitude {
            Magnitude::Zero => 0,
            Magnitude::Finite { odd, exponent } => {
                odd << u32::try_from(exponent).ok().filter(|&by| by <= odd.leading_zeros())?
            }
            Magnitude::NotFinite(_) => return None,
        };
        let (least, greatest) = range(primitive);
        match self.negative {
            true => (digits <= least.unsigned_abs()).then(|| (digits as i128).wrapping_neg()),
            false => (digits <= greatest).then_some(digits as i128),
        }
    }
}

impl fmt::Display for Exact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.negative { "-" } else { "" };
        let whole = Self { negative: false, ..*self }.encode(Primitive::U128);
        match (self.magnitude, whole, self.encode(Primitive::F64)) {
            (Magnitude::NotFinite(1..), _, Some(bits)) => write!(f, "NaN ({bits:#018x})"),
            (_, Some(whole), _) => write!(f, "{sign}{}", whole as u128),
            (_, None, Some(bits)) => write!(f, "{:?}", f64::from_bits(bits as u64)),
            (_, None, None) => unreachable!("a number is an integer or fits an f64"),
        }
    }
}

/// The least and the greatest value of an integer.
fn range(integer: Primitive) -> (i128, u128) {
    let unused_bits = 128 - 8 * integer.size();
    match integer.class() {
        Class::Signed => (i128::MIN >> unused_bits, i128::MAX as u128 >> unused_bits),
        _ => (0, u128::MAX >> unused_bits),
    }
}

/// Whether every value of `from` is a value of `to`.
pub(crate) fn always_fits(from: Primitive, to: Primitive) -> bool {
    match (Format::of(from), Format::of(to)) {
        (Some(from), Some(to)) => {
            from.exponent_bits <= to.exponent_bits && from.fraction_bits <= to.fraction_bits
        }
        (Some(_), None) => false,
        // No integer has more digits, or lies further out, than these two.
        (None, _) => {
            let (least, greatest) = range(from);
            let fits = |bits: i128| Exact::decode(from, bits).encode(to).is_some();
            fits(least) && fits(greatest as i128)
        }
    }
}

/// Converts the number at the start of `source`, and returns its bits as `to`, or `None` if `to`
/// cannot represent it.
pub(crate) fn cast(from: Scalar, to: Scalar, rounds: bool, source: &[u8]) -> Option<i128> {
    Exact::decode(from.primitive, from.read(source)).encode_with_rounding(to.primitive, rounds)
}

/// The inverse of [`Scalar::read`].
#[inline]
pub(crate) fn write_bits(scalar: Scalar, bits: i128, target: &mut [u8]) {
    let size = scalar.size();
    match scalar.order {
        _ if size == 1 => target[0] = bits as u8,
        ByteOrder::Little => target[..size].copy_from_slice(&bits.to_le_bytes()[..size]),
        ByteOrder::Big => target[..size].copy_from_slice(&bits.to_be_bytes()[16 - size..]),
    }
}

/// Returns whether the scalar at the start of `bytes` passes a `CheckRange`.
#[inline(always)]
pub(crate) fn is_in_range(scalar: Scalar, start: u128, span: u128, bytes: &[u8]) -> bool {
    let mask = u128::MAX >> (128 - 8 * scalar.size());
    (scalar.read(bytes) as u128).wrapping_sub(start) & mask <= span
}

/// Returns `scalar` in the opposite byte order.
pub(crate) const fn swap_order(mut scalar: Scalar) -> Scalar {
    if scalar.size() > 1 {
        scalar.order = match scalar.order {
            ByteOrder::Little => ByteOrder::Big,
            ByteOrder::Big => ByteOrder::Little,
        };
    }
    scalar
}
