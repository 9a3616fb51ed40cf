//! The `layout` command, run as a user runs it.

mod check;
mod diff;
mod directory;
mod export;
mod extras;
mod inputs;
mod matching;
mod names;
mod reference;
mod scrub;
mod show;
