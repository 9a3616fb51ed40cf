//! `.npy` files and checkpoints, used as a program uses them.

mod atomic;
mod caching;
mod changes;
mod checkpoint;
mod damage;
mod description;
mod edited;
#[path = "../faults/mod.rs"]
mod faults;
mod foreign;
mod kinds;
mod limits;
mod npy;
mod numpy;
mod reference;
mod samples;
mod scrub;
mod store;
mod streams;
mod support;
mod sweeps;
mod views;
