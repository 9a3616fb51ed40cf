//! Conversion by name, and columns.

mod bulk;
mod columns;
mod compatibility;
mod defaults;
mod differences;
mod evolution;
mod foreign;
mod generator;
mod guesses;
mod kernels;
mod numbers;
mod random;
mod restructuring;
mod support;
