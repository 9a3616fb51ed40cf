//! C headers. The tests that need a C compiler are ignored; `.ci/c` runs them.

mod compilers;
mod exchange;
mod existing;
mod random;
mod samples;
mod text;
