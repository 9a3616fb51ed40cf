//! Macros that declare a type for every contender, and write its per-field code. They expect
//! `plain` and `Plain` to be in scope.

/// Declares a struct for every contender, and writes its per-field code from the same list.
/// The fields of a packed struct cannot be borrowed, so its code copies them.
#[macro_export]
macro_rules! record {
    (#[repr(C, packed)] struct $name:ident { $($field:ident: $type:ty),* $(,)? }) => {
        #[derive(Clone, Copy, layout_runtime::Datatype, speedy::Readable, speedy::Writable)]
        // speedy sees `packed` only in an attribute of its own.
        #[repr(C)]
        #[repr(packed)]
        pub struct $name { $($field: $type),* }

        record!(@plain $name { $($field: $type),* } copied {});
    };
    ($(#[$attribute:meta])* struct $name:ident { $($field:ident: $type:ty),* $(,)? }) => {
        #[derive(Clone, Copy, layout_runtime::Datatype, speedy::Readable, speedy::Writable)]
        #[derive(wincode::SchemaRead, wincode::SchemaWrite)]
        $(#[$attribute])*
        pub struct $name { $($field: $type),* }

        record!(@plain $name { $($field: $type),* } borrowed {
            #[inline(always)]
            fn assign(&mut self, mut packed: &[u8]) {
                $(self.$field.assign(plain::next::<$type>(&mut packed));)*
            }
        });
    };
    (@copied $place:expr) => { &{ $place } };
    (@borrowed $place:expr) => { &$place };
    (@plain $name:ident { $($field:ident: $type:ty),* } $access:ident { $($assign:item)? }) => {
        impl Plain for $name {
            const PACKED: usize = 0 $(+ <$type>::PACKED)*;
            const HAS_INVALID_PATTERNS: bool = $(<$type>::HAS_INVALID_PATTERNS)|*;

            fn random(rng: &mut plain::Rng) -> Self {
                Self { $($field: Plain::random(rng)),* }
            }

            #[inline(always)]
            fn write(&self, mut packed: &mut [u8]) {
                $(Plain::write(record!(@$access self.$field), plain::next_mut::<$type>(&mut packed));)*
            }

            #[inline(always)]
            fn is_valid(mut packed: &[u8]) -> bool {
                $(<$type>::is_valid(plain::next::<$type>(&mut packed)))&*
            }

            #[inline(always)]
            fn read(mut packed: &[u8]) -> Self {
                Self { $($field: Plain::read(plain::next::<$type>(&mut packed))),* }
            }

            $($assign)?

            #[inline(always)]
            fn same_bits(&self, other: &Self) -> bool {
                $(Plain::same_bits(record!(@$access self.$field), record!(@$access other.$field)))&*
            }

            #[inline(always)]
            fn store(&self, image: &mut [u8]) {
                $(Plain::store(
                    record!(@$access self.$field),
                    &mut image[std::mem::offset_of!(Self, $field)..][..size_of::<$type>()],
                );)*
            }
        }
    };
}

/// The same for a fieldless enum whose tag is a `u8` or a `u32`.
#[macro_export]
macro_rules! choice {
    (#[repr(u8)] enum $($rest:tt)*) => { choice!(@ u8 "u8" $($rest)*); };
    (#[repr(u32)] enum $($rest:tt)*) => { choice!(@ u32 "u32" $($rest)*); };
    (@ $tag:ident $tag_name:tt $name:ident { $first:ident, $($variant:ident),* }) => {
        #[derive(Clone, Copy, PartialEq, layout_runtime::Datatype, speedy::Readable, speedy::Writable)]
        #[derive(wincode::SchemaRead, wincode::SchemaWrite)]
        #[speedy(tag_type = $tag)]
        #[wincode(tag_encoding = $tag_name)]
        #[repr($tag)]
        pub enum $name { $first, $($variant),* }

        impl $name {
            const COUNT: $tag = [Self::$first, $(Self::$variant),*].len() as $tag;
        }

        impl Plain for $name {
            const PACKED: usize = size_of::<$tag>();
            const HAS_INVALID_PATTERNS: bool = true;

            fn random(rng: &mut plain::Rng) -> Self {
                Self::read(&($tag::random(rng) % Self::COUNT).to_ne_bytes())
            }

            #[inline(always)]
            fn write(&self, packed: &mut [u8]) {
                (*self as $tag).write(packed);
            }

            #[inline(always)]
            fn is_valid(packed: &[u8]) -> bool {
                $tag::read(packed) < Self::COUNT
            }

            #[inline(always)]
            fn read(packed: &[u8]) -> Self {
                match $tag::read(packed) {
                    $(tag if tag == Self::$variant as $tag => Self::$variant,)*
                    _ => Self::$first,
                }
            }

            #[inline(always)]
            fn same_bits(&self, other: &Self) -> bool {
                self == other
            }
        }
    };
}

/// The same for an enum with data. Variants are numbered from 0, and the first has no fields.
#[macro_export]
macro_rules! variants {
    (#[repr(u8)] enum $name:ident {
        $first:ident, $($variant:ident { $($field:ident: $type:ty),* } = $tag:literal),* $(,)?
    }) => {
        #[derive(Clone, Copy, layout_runtime::Datatype, speedy::Readable, speedy::Writable)]
        #[derive(wincode::SchemaRead, wincode::SchemaWrite)]
        #[speedy(tag_type = u8)]
        #[wincode(tag_encoding = "u8")]
        #[repr(u8)]
        pub enum $name { $first, $($variant { $($field: $type),* }),* }

        impl Plain for $name {
            const PACKED: usize = 1 + plain::greatest(&[$(0 $(+ <$type>::PACKED)*),*]);
            const HAS_INVALID_PATTERNS: bool = true;

            fn random(rng: &mut plain::Rng) -> Self {
                match usize::from(u8::random(rng)) % [0, $($tag),*].len() {
                    $($tag => Self::$variant { $($field: Plain::random(rng)),* },)*
                    _ => Self::$first,
                }
            }

            #[inline(always)]
            fn write(&self, mut packed: &mut [u8]) {
                packed.fill(0);
                let tag = plain::next_mut::<u8>(&mut packed);
                match self {
                    Self::$first => {}
                    $(Self::$variant { $($field),* } => {
                        tag[0] = $tag;
                        $($field.write(plain::next_mut::<$type>(&mut packed));)*
                    })*
                }
            }

            #[inline(always)]
            fn is_valid(packed: &[u8]) -> bool {
                let tag = packed[0];
                (usize::from(tag) < [0, $($tag),*].len()) $(& {
                    let mut fields = &packed[1..];
                    (tag != $tag) | $(<$type>::is_valid(plain::next::<$type>(&mut fields)))&*
                })*
            }

            #[inline(always)]
            fn read(mut packed: &[u8]) -> Self {
                match plain::next::<u8>(&mut packed)[0] {
                    $($tag => Self::$variant {
                        $($field: Plain::read(plain::next::<$type>(&mut packed))),*
                    },)*
                    _ => Self::$first,
                }
            }

            #[inline(always)]
            fn same_bits(&self, other: &Self) -> bool {
                match (self, other) {
                    (Self::$first, Self::$first) => true,
                    $((Self::$variant { $($field),* }, Self::$variant { .. }) => $(
                        matches!(other, Self::$variant { $field: other, .. } if $field.same_bits(other))
                    )&*,)*
                    _ => false,
                }
            }

            /// Under `repr(u8)` each variant is a `repr(C)` struct that starts with the tag.
            #[inline(always)]
            fn store(&self, image: &mut [u8]) {
                let mut used = 1;
                match self {
                    Self::$first => image[0] = 0,
                    $(Self::$variant { $($field),* } => {
                        image[0] = $tag;
                        $($field.store(plain::next_aligned::<$type>(image, &mut used));)*
                    })*
                }
            }
        }
    };
}
