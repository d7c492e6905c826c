//! Tables in, models out and back: the CSV reader and the model file.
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
//! | `model_file` | [`Save`] and [`Load`], which any model with a [`Body`] gets |

#[cfg(feature = "csv")]
mod csv_file;
mod error;
mod model_file;

#[cfg(feature = "csv")]
pub use csv_file::{CsvReader, read_csv};
pub use error::{Error, Result};
pub use model_file::{AnyLabel, Body, FORMAT_VERSION, Label, Load, Save, StoredLabels, StoredOutcome};
