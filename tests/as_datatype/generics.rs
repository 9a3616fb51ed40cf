//! Generic records, and hostile scopes.
#![forbid(unsafe_code)]

use std::marker::PhantomData;

use layout_runtime::AsDatatype;

use crate::support::{assert_round_trip, create_peer};

#[test]
fn parameters_need_bounds_only_where_they_are_stored() {
    #[derive(Debug, PartialEq)]
    struct NotStorable;

    #[derive(AsDatatype, Debug, PartialEq)]
    struct Ensemble<'a, T: Clone, Cache, const N: usize = 2>
    where
        Cache: PartialEq,
    {
        members: [Option<T>; N],
        marker: PhantomData<&'a Cache>,
        #[layout(skip)]
        cache: Vec<Cache>,
    }
    #[derive(AsDatatype, Debug, PartialEq)]
    enum Slot<'a, T> {
        Empty(#[layout(skip)] Option<&'a str>),
        Full(T),
    }
    let members = [None, Some(create_peer(1))];
    assert_round_trip(Ensemble { members, marker: PhantomData, cache: Vec::<NotStorable>::new() });
    assert_round_trip(Slot::Full(Slot::Full(create_peer(2))));
    assert_round_trip(Slot::<f64>::Empty(None));
}

#[no_implicit_prelude]
mod without_prelude {
    #[allow(dead_code)]
    struct Result;

    macro_rules! declare {
        ($field:ty) => {
            #[derive(::layout_runtime::AsDatatype, ::std::fmt::Debug, ::std::cmp::PartialEq)]
            pub(super) struct Flags {
                pub r#type: $field,
                pub values: [u8; Self::LEN],
            }
        };
    }
    declare!(::std::option::Option<bool>);

    impl Flags {
        const LEN: usize = 2;
    }
}

#[test]
fn the_output_depends_on_nothing_in_scope() {
    assert_round_trip(without_prelude::Flags { r#type: Some(true), values: [1, 2] });
}
