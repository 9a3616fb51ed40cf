//! Stored arrays to record batches.

use std::ops::Range;

use arrow_array::RecordBatch;
use layout_runtime::file::{Array, Images};

use super::encoder::Encoder;
use crate::error::Result;

/// The bytes that are read at a time: few enough to be split while they are in the L2 cache.
const CHUNK_BYTES: usize = 512 << 10;

impl Encoder {
    /// Reads `rows` of `array` as batches of at most
    /// `batch_bytes` of records each (but at least one record). Rows are the records in row-major
    /// order. Each batch is verified before it is returned, and an error is the last item.
    ///
    /// ```
    /// use layout_arrow::Encoder;
    /// use layout_runtime::file::{Reader, npy};
    ///
    /// # let directory = tempfile::tempdir()?;
    /// # let path = directory.path().join("hits.npy");
    /// npy::save(&path, &[(1_u32, 0.5_f32); 100])?;
    /// let reader = Reader::open(&path)?;
    /// let array = reader.array("")?;
    /// let encoder = Encoder::new(array.layout()).flatten();
    /// for batch in encoder.read_batches(&array, 0..array.count(), 16 << 20)? {
    ///     assert_eq!(batch?.num_rows(), 100);
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `rows` is out of bounds. A batch fails if the file is damaged, or as for
    /// [`encode`](Self::encode).
    ///
    /// # Panics
    ///
    /// If this encoder was not created for the layout of `array`.
    pub fn read_batches<'a>(
        &'a self,
        array: &'a Array<'_>,
        mut rows: Range<usize>,
        batch_bytes: usize,
    ) -> Result<impl Iterator<Item = Result<RecordBatch>> + 'a> {
        assert!(self.record == *array.layout(), "the encoder was created for another layout");
        let mut images = array.image_range(rows.clone())?;
        let count_rows =
            |bytes: usize| bytes.checked_div(array.layout().size()).unwrap_or(usize::MAX).max(1);
        let (batch_len, chunk_len) = (count_rows(batch_bytes), count_rows(CHUNK_BYTES));
        Ok(std::iter::from_fn(move || {
            if rows.is_empty() {
                return None;
            }
            let (first_row, row_count) = (rows.start, batch_len.min(rows.len()));
            let batch = self.read_batch(&mut images, row_count, chunk_len);
            rows.start = if batch.is_ok() { first_row + row_count } else { rows.end };
            Some(batch.map_err(|error| error.offset_by(first_row)))
        }))
    }

    fn read_batch(
        &self,
        images: &mut Images<'_>,
        row_count: usize,
        chunk_len: usize,
    ) -> Result<RecordBatch> {
        let mut builder = self.start_batch(row_count)?;
        for start in (0..row_count).step_by(chunk_len) {
            let chunk = images.next_records(chunk_len.min(row_count - start))?;
            let chunk = chunk.expect("`rows` is within the array");
            builder.append_images(chunk.bytes, chunk.count)?;
        }
        builder.finish()
    }
}
