//! Reading a Parquet file.

use std::fs::File;
use std::path::Path;

use arrow_array::{RecordBatch, RecordBatchReader};
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder};
use tamiz_core::{Features, Table};

use crate::{Batches, Error, Result, from_arrow};

const CELLS_PER_BATCH: usize = 1 << 20;

/// How pandas names an index that it stores, which is not data.
const ROW_LABELS: &str = "__index_level_";

/// Reads a Parquet file, with its columns converted as by [`from_arrow`].
///
/// # Errors
/// It cannot be read, has more than 2^31 cells, or has a nested or binary column.
pub fn read_parquet(path: impl AsRef<Path>) -> Result<Table> {
    let (n_rows, reader) = open(path.as_ref())?;
    Features::require_dense_size(n_rows, reader.schema().fields().len())?;
    let empty = RecordBatch::new_empty(reader.schema());
    to_table(&reader.chain([Ok(empty)]).collect::<Result<Vec<_>, _>>().map_err(Error::columnar)?)
}

/// Reads a Parquet file as tables of about a million cells each, so that it can be of any length.
///
/// # Errors
/// As for [`read_parquet`].
pub fn parquet_batches(path: impl AsRef<Path>) -> Result<Batches<'static>> {
    let (n_rows, reader) = open(path.as_ref())?;
    let empty = (n_rows == 0).then(|| Ok(RecordBatch::new_empty(reader.schema())));
    Ok(Box::new(reader.chain(empty).map(|batch| to_table(&[batch.map_err(Error::columnar)?]))))
}

/// The number of rows, and their reader.
fn open(path: &Path) -> Result<(usize, ParquetRecordBatchReader)> {
    let file = File::open(path).map_err(Error::file("read", path))?;
    let builder = ParquetRecordBatchReaderBuilder::try_new(file).map_err(Error::columnar)?;
    let n_rows = builder.metadata().file_metadata().num_rows().try_into().unwrap_or(usize::MAX);
    let batch_rows = CELLS_PER_BATCH.div_ceil(builder.schema().fields().len().max(1));
    Ok((n_rows, builder.with_batch_size(batch_rows).build().map_err(Error::columnar)?))
}

fn to_table(batches: &[RecordBatch]) -> Result<Table> {
    let table = from_arrow(batches)?;
    let row_labels: Vec<String> = table.names().iter().filter(|name| name.starts_with(ROW_LABELS)).cloned().collect();
    Ok(table.without(row_labels)?)
}
