//! Compiles and runs the snippets of the README and the manual as doctests.

#![cfg(doctest)]

#[doc = include_str!("../README.md")]
struct Readme;

#[doc = include_str!("../docs/as-datatype.md")]
struct AsDatatype;

#[doc = include_str!("../docs/c.md")]
struct C;

#[doc = include_str!("../docs/conversion.md")]
struct Conversion;

#[doc = include_str!("../docs/datatypes.md")]
struct Datatypes;

#[doc = include_str!("../docs/derive.md")]
struct Derive;

#[doc = include_str!("../docs/files.md")]
struct Files;

#[doc = include_str!("../docs/layout.md")]
struct Layout;

#[doc = include_str!("../docs/records.md")]
struct Records;

#[doc = include_str!("../docs/soundness.md")]
struct Soundness;
