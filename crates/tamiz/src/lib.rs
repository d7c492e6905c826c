//! Fast, exact classifiers for tabular data, from a CSV file to a saved model.
//!
//! ```
//! use tamiz::prelude::*;
//!
//! let (train, test) = datasets::penguins().split_stratified(0.2, 7)?;
//! let model = RandomForest::new().n_trees(200).seed(7).fit(&train)?;
//! assert!(accuracy(test.labels(), model.predict(&test)?)? > 0.95);
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("penguins.tamiz");
//! model.save(&path)?;
//! let loaded = AnyClassifier::<String>::load(&path)?;
//! assert_eq!(loaded.predict_proba(&test)?, model.predict_proba(&test)?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! This crate gathers the others. All features are on by default.
//!
//! | Module | Feature | Holds |
//! |---|---|---|
//! | the root | | datasets, tables, traits, scores and errors; [`AnyClassifier`] and [`AnyRegressor`] |
//! | `tree` | `tree` | decision trees |
//! | `ensemble` | `ensemble` | random forests and extra trees |
//! | `io` | `io`, `csv` | the model file; the CSV reader |

mod any;

pub use any::{AnyClassifier, AnyModel, AnyRegressor};
pub use tamiz_core::*;
#[cfg(feature = "ensemble")]
pub use tamiz_ensemble as ensemble;
#[cfg(feature = "io")]
pub use tamiz_io as io;
#[cfg(feature = "tree")]
pub use tamiz_tree as tree;

/// What most programs need.
pub mod prelude {
    pub use tamiz_core::prelude::*;
    #[cfg(feature = "ensemble")]
    pub use tamiz_ensemble::prelude::*;
    #[cfg(feature = "io")]
    pub use tamiz_io::{AnyLabel, Load, Save};
    #[cfg(feature = "csv")]
    pub use tamiz_io::{CsvReader, read_csv};
    #[cfg(all(feature = "tree", not(feature = "ensemble")))]
    pub use tamiz_tree::prelude::*;

    pub use crate::{AnyClassifier, AnyModel, AnyRegressor};
}

/// Compiles and runs the code in the manual.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../../README.md")]
    mod readme {}
    #[doc = include_str!("../../../docs/trees-and-forests.md")]
    mod trees_and_forests {}
    #[doc = include_str!("../../../docs/data.md")]
    mod data {}
}
