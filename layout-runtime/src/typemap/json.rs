//! Serialisation: a primitive is its name, anything else an object with one key.

use core::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, IgnoredAny, MapAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::error::TypeError;
use super::tree::{Constructor, Type};
use crate::layout::Primitive;

/// Names are not serialised. A type without a [fixed map](Type::has_fixed_map) is an error.
impl Serialize for Type {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.constructor() {
            Constructor::Primitive(primitive) => serializer.serialize_str(primitive.name()),
            Constructor::Record { .. } => Err(serde::ser::Error::custom(TypeError::DataEnum)),
            constructor => constructor.serialize(serializer),
        }
    }
}

/// Checks all that the constructors check. The format must describe itself, as JSON does.
impl<'de> Deserialize<'de> for Type {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TypeVisitor)
    }
}

struct TypeVisitor;

impl<'de> Visitor<'de> for TypeVisitor {
    type Value = Type;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the name of a primitive, or an object with one constructor as its key")
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<Type, E> {
        let unknown = || E::invalid_value(Unexpected::Str(name), &self);
        Primitive::named(name).map(Type::primitive).ok_or_else(unknown)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Type, A::Error> {
        #[cfg(feature = "std")]
        let _level = nesting::Level::enter().map_err(A::Error::custom)?;
        let constructor = Constructor::deserialize(MapAccessDeserializer::new(&mut map))?;
        if map.next_key::<IgnoredAny>()?.is_some() {
            return Err(A::Error::custom("a type has more than one constructor"));
        }
        Type::new(constructor).map_err(A::Error::custom)
    }
}

/// Types are built from the inside out, so their own depth check would come after the stack had
/// run out, in a format that sets no limit.
#[cfg(feature = "std")]
mod nesting {
    use core::cell::Cell;

    use super::{Type, TypeError};

    std::thread_local!(static DEPTH: Cell<usize> = const { Cell::new(0) });

    pub(super) struct Level(());

    impl Level {
        pub(super) fn enter() -> Result<Self, TypeError> {
            if DEPTH.get() > Type::MAX_DEPTH {
                return Err(TypeError::TooDeep);
            }
            DEPTH.set(DEPTH.get() + 1);
            Ok(Self(()))
        }
    }

    impl Drop for Level {
        fn drop(&mut self) {
            DEPTH.set(DEPTH.get() - 1);
        }
    }
}
