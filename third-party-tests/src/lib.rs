//! Tests of the features that support other crates, and of the recipes for bindgen and bitflags.

#![cfg(test)]

mod bindings;
mod containers;
mod flags;
mod identifiers;
mod particle;
mod quantities;
mod simulation;
mod support;
mod vectors;
