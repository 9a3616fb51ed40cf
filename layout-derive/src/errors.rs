//! Collects errors, so that one build reports them all.

use std::fmt::Display;

use quote::ToTokens;
use syn::{Error, Result};

#[derive(Default)]
pub(crate) struct Errors(Option<Error>);

impl Errors {
    pub(crate) fn report(&mut self, tokens: impl ToTokens, message: impl Display) {
        self.collect(Err(Error::new_spanned(tokens, message)));
    }

    pub(crate) fn collect(&mut self, result: Result<()>) {
        match (&mut self.0, result) {
            (_, Ok(())) => {}
            (Some(earlier), Err(error)) => earlier.combine(error),
            (None, Err(error)) => self.0 = Some(error),
        }
    }

    pub(crate) fn finish(self) -> Result<()> {
        self.0.map_or(Ok(()), Err)
    }
}
