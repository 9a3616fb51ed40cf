//! Records to and from record batches. `layout-python` tests them with pyarrow, pandas and polars.

mod decoding;
mod encoding;
mod fixtures;
