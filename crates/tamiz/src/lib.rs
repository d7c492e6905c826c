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
//! This crate gathers the others. All features but `arrow` and `parquet` are on by default.
//!
//! | Module | Feature | Holds |
//! |---|---|---|
//! | the root | | datasets, tables, preprocessing, distances, traits, scores and errors; [`AnyLearner`], [`AnyClassifier`] and [`AnyRegressor`] |
//! | `neighbors` | `neighbors` | nearest neighbours |
//! | `bayes` | `bayes` | naive Bayes |
//! | `tree` | `tree` | decision trees |
//! | `ensemble` | `ensemble` | forests, bagging, AdaBoost and gradient boosting |
//! | `eval` | `eval` | scores, cross-validation, search, calibration and importances |
//! | `io` | `io`, `csv`, `arrow`, `parquet` | the model file, and the table readers |
//! | `plot` | `plot` | SVG pictures |
//! | `onnx` | `onnx` | export to ONNX |

mod any;
mod any_abilities;
mod any_learner;

pub use any::{AnyClassifier, AnyModel, AnyRegressor};
pub use any_learner::AnyLearner;
#[cfg(feature = "bayes")]
pub use tamiz_bayes as bayes;
pub use tamiz_core::*;
#[cfg(feature = "ensemble")]
pub use tamiz_ensemble as ensemble;
#[cfg(feature = "eval")]
pub use tamiz_eval as eval;
#[cfg(feature = "io")]
pub use tamiz_io as io;
#[cfg(feature = "neighbors")]
pub use tamiz_neighbors as neighbors;
#[cfg(feature = "onnx")]
pub use tamiz_onnx as onnx;
#[cfg(feature = "plot")]
pub use tamiz_plot as plot;
#[cfg(feature = "tree")]
pub use tamiz_tree as tree;

/// What most programs need.
#[allow(unused_imports, unreachable_pub, reason = "each crate's prelude includes those that it builds on")]
pub mod prelude {
    #[cfg(feature = "bayes")]
    pub use tamiz_bayes::prelude::*;
    pub use tamiz_core::prelude::*;
    #[cfg(feature = "ensemble")]
    pub use tamiz_ensemble::prelude::*;
    #[cfg(feature = "eval")]
    pub use tamiz_eval::prelude::*;
    #[cfg(feature = "parquet")]
    pub use tamiz_io::read_parquet;
    #[cfg(feature = "io")]
    pub use tamiz_io::{AnyLabel, Load, Save};
    #[cfg(feature = "csv")]
    pub use tamiz_io::{CsvReader, read_csv};
    #[cfg(feature = "neighbors")]
    pub use tamiz_neighbors::prelude::*;
    #[cfg(feature = "onnx")]
    pub use tamiz_onnx::ToOnnx;
    #[cfg(feature = "tree")]
    pub use tamiz_tree::prelude::*;

    pub use crate::{AnyClassifier, AnyLearner, AnyModel, AnyRegressor};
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
    #[doc = include_str!("../../../docs/bagging-and-boosting.md")]
    mod bagging_and_boosting {}
    #[doc = include_str!("../../../docs/nearest-neighbours.md")]
    mod nearest_neighbours {}
    #[doc = include_str!("../../../docs/naive-bayes.md")]
    mod naive_bayes {}
    #[doc = include_str!("../../../docs/preprocessing.md")]
    mod preprocessing {}
    #[doc = include_str!("../../../docs/evaluation.md")]
    mod evaluation {}
    #[doc = include_str!("../../../docs/model-files.md")]
    mod model_files {}
    #[doc = include_str!("../../../docs/architecture.md")]
    mod architecture {}
}
