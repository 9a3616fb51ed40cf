//! Which defaults are constant, and which are evaluated for each record.

use std::sync::atomic::{AtomicU8, Ordering};

use layout_runtime::Datatype;

fn next_id() -> u8 {
    static NEXT_ID: AtomicU8 = AtomicU8::new(1);
    NEXT_ID.fetch_add(1, Ordering::Relaxed)
}

#[derive(Datatype)]
struct Id(u8);

impl Default for Id {
    fn default() -> Self {
        Self(next_id())
    }
}

#[derive(Datatype)]
struct Record<T> {
    #[layout(default = -1.5)]
    literal: f32,
    #[layout(default = u16::MAX)]
    path: u16,
    #[layout(default = [(0, u8::MAX); 2])]
    aggregate: [(u8, u8); 2],
    #[layout(default, unit = "m")]
    built_in: [f64; 3],
    #[layout(default)]
    generic: T,
    #[layout(default = next_id())]
    call: u8,
    #[layout(default = [1, next_id()])]
    nested_call: [u8; 2],
    #[layout(default)]
    user_type: Id,
}

fn list_per_record_fields<T: Datatype + Default>() -> Vec<&'static str> {
    let fields = Record::<T>::LAYOUT.fields().iter();
    fields.filter(|field| !field.default_value().unwrap().is_constant).map(|f| f.name()).collect()
}

#[test]
fn only_defaults_that_can_run_user_code_are_per_record() {
    assert_eq!(list_per_record_fields::<Option<u8>>(), ["call", "nested_call", "user_type"]);
    assert_eq!(
        list_per_record_fields::<[Id; 2]>(),
        ["generic", "call", "nested_call", "user_type"]
    );
}

#[test]
fn each_evaluation_runs_the_expression() {
    let field = Record::<u8>::LAYOUT.field("call").unwrap();
    assert_eq!([field.default_image(), field.default_image()], [Some(vec![1]), Some(vec![2])]);
}
