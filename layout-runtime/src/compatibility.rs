//! A test that a type still reads the files of an earlier version.

use std::path::Path;
use std::string::{String, ToString};
use std::{env, format, fs, io};

use crate::convert::{Effect, differences};
use crate::layout::Layout;

/// The environment variable that permits writing descriptions.
const UPDATE_VARIABLE: &str = "LAYOUT_UPDATE";

/// Asserts that a type reads every file that its recorded version could have written.
///
/// The second argument names a JSON description, relative to the calling package's directory.
/// Run the test with `LAYOUT_UPDATE=1` to write that file, and commit it. Nothing is written
/// without that variable.
///
/// ```no_run
/// #[derive(layout_runtime::Datatype)]
/// struct Particle { id: u64, mass: f64 }
///
/// layout_runtime::assert_compatible!(Particle, "tests/layouts/particle.json");
/// ```
///
/// Descriptions hold no validators, so a new or stricter validator is not detected.
///
/// # Panics
///
/// With the table of differences, if any of them can fail for some stored value or loses data:
/// a narrowed number, a removed field or variant, a new field without a default. Also if the
/// description is missing or invalid.
#[macro_export]
macro_rules! assert_compatible {
    ($type:ty, $path:expr $(,)?) => {
        $crate::__assert_compatible(
            <<$type as $crate::AsDatatype>::Repr as $crate::Datatype>::LAYOUT,
            ::core::option_env!("CARGO_MANIFEST_DIR"),
            ::core::convert::AsRef::as_ref(&$path),
        )
    };
}

/// The body of [`assert_compatible!`].
#[doc(hidden)]
#[track_caller]
pub fn __assert_compatible(layout: &Layout, package_directory: Option<&str>, path: &Path) {
    let path = Path::new(package_directory.unwrap_or_default()).join(path);
    let result = match env::var_os(UPDATE_VARIABLE).is_some_and(|value| value == "1") {
        true => write_description(layout, &path).map_err(|error| error.to_string()),
        false => check_description(layout, &path),
    };
    if let Err(reason) = result {
        panic!(
            "{}: {reason}\nhelp: to record the current `{}`, run this test with {UPDATE_VARIABLE}=1",
            path.display(),
            layout.type_name()
        );
    }
}

fn write_description(layout: &Layout, path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    // One key per line, so that a change of the file can be reviewed.
    fs::write(
        path,
        serde_json::to_string_pretty(layout)
            .map_err(|error| io::Error::other(error.to_string()))?
            + "\n",
    )
}

fn check_description(layout: &Layout, path: &Path) -> Result<(), String> {
    let json = fs::read_to_string(path).map_err(|error| error.to_string())?;
    let recorded = Layout::from_json(&json).map_err(|error| error.to_string())?;
    let differences = differences(&recorded, layout);
    if differences.iter().all(|difference| difference.effect() == Effect::Lossless) {
        return Ok(());
    }
    let table = differences.display_flagged(|difference| difference.effect() != Effect::Lossless);
    Err(format!("stored records may not load, because of the rows marked `!`:\n{table}"))
}
