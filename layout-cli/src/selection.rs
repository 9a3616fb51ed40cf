//! The arrays that a command is limited to.

use clap::Args;

use crate::input::{Array, Input};
use crate::output::Output;
use crate::status::{Result, Status};

#[derive(Args)]
pub(crate) struct Selection {
    /// Only this array; may be repeated
    #[arg(short, long = "array", value_name = "NAME")]
    arrays: Vec<String>,
}

impl Selection {
    pub(crate) fn is_whole_file(&self) -> bool {
        self.arrays.is_empty()
    }

    pub(crate) fn open_arrays<'f>(
        &'f self,
        file: &'f Input,
    ) -> impl Iterator<Item = Result<Array<'f>>> {
        let names = match self.is_whole_file() {
            true => file.names(),
            false => self.arrays.iter().map(String::as_str).collect(),
        };
        names.into_iter().map(|name| file.array(name))
    }

    /// Visits every array, even after an error in one.
    pub(crate) fn visit_arrays(
        &self,
        file: &Input,
        out: &mut Output,
        mut visit: impl FnMut(&Array, &mut Output) -> Result<Status>,
    ) -> Status {
        let statuses = self.open_arrays(file).map(|array| {
            array
                .and_then(|array| visit(&array, out))
                .unwrap_or_else(|error| out.report_error(&*error))
        });
        statuses.max().unwrap_or(Status::CleanOrEqual)
    }
}
