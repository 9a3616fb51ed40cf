//! The derive, the built-in datatypes, and what their layouts say.

mod attributes;
mod blob;
mod defaults;
mod depth;
mod entries;
mod fieldless_enums;
mod fingerprints;
mod hygiene;
mod invariants;
mod later_macro;
mod logical_types;
mod offsets;
mod opaque_hygiene;
mod padding;
mod round_trips;
mod scale;
mod standard_types;
mod stored;
mod tables;
mod types;
mod ui;
