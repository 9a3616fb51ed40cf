//! An opaque field needs only the `unsafe_code` lint to be allowed, on its type or on itself.

#![deny(warnings, unsafe_code, unused, unused_qualifications, clippy::pedantic, clippy::nursery)]

use layout_runtime::Datatype;

#[no_implicit_prelude]
#[expect(dead_code, non_camel_case_types)]
mod shadowed {
    struct u8;
    struct Option;
    mod core {}

    #[derive(::layout_runtime::Datatype)]
    #[repr(u8)]
    #[allow(unsafe_code)]
    pub enum OnType {
        State(#[layout(unsafe(opaque(name = "word/1", holes = [1..2])))] u64),
    }

    #[derive(::layout_runtime::Datatype)]
    pub struct OnField {
        #[allow(unsafe_code)]
        #[layout(default, unsafe(opaque(name = "word/1")))]
        state: u64,
    }
}

#[test]
fn an_allow_on_the_type_or_field_applies() {
    assert_eq!([shadowed::OnType::PACKED_SIZE, shadowed::OnField::PACKED_SIZE], [8, 8]);
}
