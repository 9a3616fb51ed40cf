//! The values that have no parts, and the table of their properties.

/// A value with no parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs, reason = "the integers and floats are named as in Rust")]
pub enum Primitive {
    Bool,
    Char,
    U8,
    U16,
    U32,
    U64,
    U128,
    I8,
    I16,
    I32,
    I64,
    I128,
    /// IEEE 754 half precision.
    F16,
    /// The upper half of an `f32`.
    Bf16,
    F32,
    F64,
    /// A complex number of two `f32`, the real part first.
    C32,
    /// A complex number of two `f64`, the real part first.
    C64,
    /// A byte that is not a number.
    Byte,
    /// C's 16-byte `long double`, carried as bytes.
    LongDouble,
}

/// How the bits of a [`Primitive`] are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    /// 0 or 1.
    Bool,
    /// A Unicode scalar value.
    Char,
    /// An unsigned integer.
    Unsigned,
    /// A two's complement integer.
    Signed,
    /// A binary floating-point number.
    Float,
    /// Two floats.
    Complex,
    /// Bytes that this library does not interpret.
    Raw,
}

impl Primitive {
    /// Every primitive.
    pub const ALL: [Self; 20] = {
        use Primitive::*;
        [
            Bool, Char, U8, U16, U32, U64, U128, I8, I16, I32, I64, I128, F16, Bf16, F32, F64, C32,
            C64, Byte, LongDouble,
        ]
    };

    #[inline(always)]
    const fn properties(self) -> (&'static str, Class, usize) {
        match self {
            Self::Bool => ("bool", Class::Bool, 1),
            Self::Char => ("char", Class::Char, 4),
            Self::U8 => ("u8", Class::Unsigned, 1),
            Self::U16 => ("u16", Class::Unsigned, 2),
            Self::U32 => ("u32", Class::Unsigned, 4),
            Self::U64 => ("u64", Class::Unsigned, 8),
            Self::U128 => ("u128", Class::Unsigned, 16),
            Self::I8 => ("i8", Class::Signed, 1),
            Self::I16 => ("i16", Class::Signed, 2),
            Self::I32 => ("i32", Class::Signed, 4),
            Self::I64 => ("i64", Class::Signed, 8),
            Self::I128 => ("i128", Class::Signed, 16),
            Self::F16 => ("f16", Class::Float, 2),
            Self::Bf16 => ("bf16", Class::Float, 2),
            Self::F32 => ("f32", Class::Float, 4),
            Self::F64 => ("f64", Class::Float, 8),
            Self::C32 => ("c32", Class::Complex, 8),
            Self::C64 => ("c64", Class::Complex, 16),
            Self::Byte => ("byte", Class::Raw, 1),
            Self::LongDouble => ("long_double", Class::Raw, 16),
        }
    }

    /// The name used in tables, fingerprints and stored descriptions.
    pub const fn name(self) -> &'static str {
        self.properties().0
    }

    /// The primitive with this [`name`](Self::name).
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|primitive| primitive.name() == name)
    }

    /// How the bits are read.
    #[inline(always)]
    pub const fn class(self) -> Class {
        self.properties().1
    }

    /// The size in bytes.
    #[inline(always)]
    pub const fn size(self) -> usize {
        self.properties().2
    }

    /// The unit that byte order applies to, which is also the natural alignment: the whole value,
    /// or each half of a complex number.
    pub const fn word_size(self) -> usize {
        match self.class() {
            Class::Complex => self.size() / 2,
            _ => self.size(),
        }
    }

    /// The integer of `size` bytes, if there is one.
    pub const fn integer(signed: bool, size: usize) -> Option<Self> {
        Some(match (signed, size) {
            (false, 1) => Self::U8,
            (false, 2) => Self::U16,
            (false, 4) => Self::U32,
            (false, 8) => Self::U64,
            (false, 16) => Self::U128,
            (true, 1) => Self::I8,
            (true, 2) => Self::I16,
            (true, 4) => Self::I32,
            (true, 8) => Self::I64,
            (true, 16) => Self::I128,
            _ => return None,
        })
    }
}

/// The order of the bytes in a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ByteOrder {
    /// Least significant byte first.
    Little,
    /// Most significant byte first.
    Big,
}

impl ByteOrder {
    /// This machine's order, which every derived layout has.
    pub const NATIVE: Self = if cfg!(target_endian = "little") { Self::Little } else { Self::Big };
}

/// A [`Primitive`] as it is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scalar {
    /// What is stored.
    pub primitive: Primitive,
    /// Its byte order. Single bytes have the native one.
    pub order: ByteOrder,
    /// Whether zero is invalid, as in `NonZero<u32>`.
    pub non_zero: bool,
}

impl Scalar {
    /// `primitive` in this machine's byte order.
    pub const fn native(primitive: Primitive) -> Self {
        Self::new(primitive, ByteOrder::NATIVE)
    }

    /// `primitive` in the given byte order.
    pub const fn new(primitive: Primitive, order: ByteOrder) -> Self {
        let order = if primitive.size() == 1 { ByteOrder::NATIVE } else { order };
        Self { primitive, order, non_zero: false }
    }

    /// The size in bytes.
    #[inline(always)]
    pub const fn size(self) -> usize {
        self.primitive.size()
    }

    /// The bits at the start of `bytes`, sign-extended for a signed integer. A `u128` wraps.
    ///
    /// # Panics
    ///
    /// If `bytes` is shorter than the scalar.
    #[inline(always)]
    pub fn read(self, bytes: &[u8]) -> i128 {
        macro_rules! read_as {
            ($unsigned:ty, $signed:ty) => {{
                let bytes = *bytes.first_chunk().expect("a whole scalar");
                let bits = match self.order {
                    ByteOrder::Little => <$unsigned>::from_le_bytes(bytes),
                    ByteOrder::Big => <$unsigned>::from_be_bytes(bytes),
                };
                match self.primitive.class() {
                    Class::Signed => bits as $signed as i128,
                    _ => bits as i128,
                }
            }};
        }
        match self.size() {
            1 => read_as!(u8, i8),
            2 => read_as!(u16, i16),
            4 => read_as!(u32, i32),
            8 => read_as!(u64, i64),
            _ => read_as!(u128, i128),
        }
    }

    /// Whether some bit patterns are not values.
    #[inline(always)]
    pub const fn has_invalid_patterns(self) -> bool {
        self.non_zero || matches!(self.primitive, Primitive::Bool | Primitive::Char)
    }

    /// Whether `bits`, as [`read`](Self::read) gives them, are a value.
    #[inline(always)]
    pub const fn admits(self, bits: i128) -> bool {
        match self.primitive {
            _ if self.non_zero && bits == 0 => false,
            Primitive::Bool => matches!(bits, 0 | 1),
            Primitive::Char => matches!(bits, 0..=0xD7FF | 0xE000..=0x10_FFFF),
            _ => true,
        }
    }
}
