//! Safe code that tries to reach undefined behaviour, an invalid value or a byte of padding.

#![deny(unsafe_code)]

mod callbacks;
mod empty;
mod inventory;
mod names;
mod variants;
