//! Tables in, models out and back: the table readers and the model file.
//!
//! ```
//! # #[cfg(feature = "csv")] {
//! use tamiz_io::CsvReader;
//!
//! let file = "mass;island;species\n3750,5;Dream;Adelie\nNA;Biscoe;Gentoo\n";
//! let data = CsvReader::new().read_from(file.as_bytes())?.target("species")?;
//! assert_eq!(data.features().cell(0, 0), 3750.5);
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | Module | Job |
//! |---|---|
//! | `csv_file` | `read_csv` and `CsvReader`, behind the default feature `csv` |
//! | `arrow`, `parquet_file` | `from_arrow` and `read_parquet`, behind the features `arrow` and `parquet` |
//! | `model_file` | [`Save`] and [`Load`], which any model with a [`Body`] gets |

#[cfg(feature = "arrow")]
mod arrow;
#[cfg(feature = "csv")]
mod csv_file;
mod error;
mod model_file;
#[cfg(feature = "parquet")]
mod parquet_file;

#[cfg(feature = "arrow")]
pub use arrow::from_arrow;
#[cfg(feature = "arrow")]
pub use arrow_array;
#[cfg(feature = "csv")]
pub use csv_file::{CsvReader, parse_number, read_csv};
pub use error::{Error, Result};
pub use model_file::{AnyLabel, Body, FORMAT_VERSION, Label, Load, Save, StoredLabels, StoredOutcome, write_whole};
#[cfg(feature = "parquet")]
pub use parquet_file::{parquet_batches, read_parquet};

/// The parts of a long table, in order.
pub type Batches<'a> = Box<dyn Iterator<Item = Result<tamiz_core::Table>> + 'a>;
