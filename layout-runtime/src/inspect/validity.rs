//! Finds invalid bools, chars, `NonZero`s and tags.

use crate::exec::program::{Executor, check_record, check_records, count_records};
use crate::ir::Lowering;
use crate::kernel::tuning::MIN_PLANNED_BYTES;
use crate::{Error, Form, Layout};

/// Checks that `images` are whole records with valid bools, chars, `NonZero`s and tags, and returns
/// their number. Validators belong to Rust types: [`check_image`](crate::check_image) runs them.
///
/// ```
/// use layout_runtime::{Datatype, inspect};
///
/// assert_eq!(inspect::check(bool::LAYOUT, &[0, 1, 1])?, 3);
/// let error = inspect::check(bool::LAYOUT, &[0, 7, 1]).unwrap_err();
/// assert_eq!(error.to_string(), "record 1: 7 is not a valid bool");
/// # Ok::<(), layout_runtime::Error>(())
/// ```
///
/// # Errors
///
/// If `images` ends inside a record, or for the first invalid value, with its record and field.
pub fn check(layout: &Layout, images: &[u8]) -> Result<usize, Error> {
    let count = count_records(layout, Form::Image, images.len())?;
    if images.len() < MIN_PLANNED_BYTES {
        check_records(layout, Form::Image, images)?;
    } else if let Some(index) =
        Executor::for_checks(Lowering::check(Form::Image), layout).find_failed_record(images)
    {
        let record = &images[index * layout.size()..];
        check_record(layout, Form::Image, record)
            .map_err(|error| error.in_record(layout, index))?;
    }
    Ok(count)
}
