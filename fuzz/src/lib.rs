//! What the fuzz targets share. `README.md` says how to run them.

pub mod files;
pub mod json;
pub mod layouts;
pub mod reading;
pub mod script;
pub mod statistics;

// The generators and oracles of the tests, under the names by which they know each other.
#[path = "../../tests/files/support.rs"]
#[expect(clippy::new_without_default, reason = "only here is it public")]
pub mod file_support;
#[path = "../../tests/datatypes/fixtures.rs"]
pub mod fixtures;
#[path = "../../tests/datatypes/generate.rs"]
pub mod generate;
#[path = "../../tests/convert/generator.rs"]
pub mod generator;
#[path = "../../tests/datatypes/naive.rs"]
mod naive;
#[path = "../../tests/records/oracle.rs"]
pub mod oracle;
#[path = "../../tests/datatypes/random.rs"]
#[expect(dead_code, reason = "its tests are not compiled here")]
mod random;
#[path = "../../tests/records/fixtures.rs"]
pub mod record_fixtures;
#[path = "../../tests/files/samples.rs"]
pub mod samples;
#[path = "../../tests/convert/support.rs"]
pub mod support;

use fixtures::{HOLE, noise, on_every_kernel};
use generate::Generator;
use layout_runtime::Type;

/// Holds all that `count` items of a small type can do against its naive type map.
pub fn check_type(generator: &mut Generator, ty: &Type, count: usize) {
    let case = format!("{count} of\n{ty}");
    random::check_queries(generator, ty, count, &case);
    random::check_segments(generator, ty, count, &case);
    random::check_moves(generator, ty, count, &case);
    // It builds a type with a member for each primitive, which is slow.
    if count * ty.elements() <= 100 {
        random::check_signature(generator, ty, count, &case);
    }
}

/// Text from a file must not reach a terminal as a command.
#[track_caller]
pub fn assert_printable(text: impl ToString) {
    let text = text.to_string();
    assert!(!text.chars().any(|c| c.is_control() && c != '\n'), "{text:?}");
}
