//! The vocabulary that every tamiz crate shares: data, learners, models, scores and errors.
//!
//! ```
//! use tamiz_core::{Dataset, ndarray::array};
//!
//! let x = array![[1.0, 5.0], [2.0, f64::NAN], [8.0, 1.0], [9.0, 2.0]]; // NaN is a missing value
//! let data = Dataset::new(&x, &["low", "low", "high", "high"])?;
//! assert_eq!(data.classes(), ["high", "low"]);
//!
//! let (train, test) = data.split_stratified(0.5, 7)?;
//! assert_eq!((train.n_rows(), test.n_rows()), (2, 2));
//! # Ok::<(), tamiz_core::Error>(())
//! ```
//!
//! | To | See |
//! |---|---|
//! | Hold data | [`Features`], [`Table`], [`Schema`], [`Dataset`] |
//! | Fit and predict | [`Learner`], [`Classifier`], [`Regressor`], [`Monitor`] |
//! | Write a learner | [`Learner`], [`Model`], [`Sample`] |
//! | Scale, fill and encode columns | [`preprocess`], [`statistics`] |
//! | Measure between rows | [`distance`] |
//! | Score predictions | [`score`] |
//! | Try things out | [`datasets`] |

mod blocks;
mod data;
pub mod datasets;
pub mod distance;
mod error;
mod grouping;
mod learning;
pub mod memory;
pub mod preprocess;
pub mod random;
pub mod score;
pub mod scratch;
pub mod simd;
pub mod statistics;
pub mod text;

pub use blocks::{even_block, share_out, try_share_out};
pub use data::{
    Categories, Column, ColumnKind, Dataset, Features, Field, Float, Levels, MAX_STORED_TARGET, MAX_STORED_WEIGHT,
    Numbers, Schema, Sequence, SparseBuilder, Storage, Table, Tidying, Value,
};
pub use error::{Error, Result};
pub use grouping::group_by_key;
pub use learning::{
    ClassWeights, Classes, Classification, Classifier, ColumnImportance, Fitted, Importance, Importances, Learner,
    MAX_CLASSES, Model, Monitor, NamedKind, Nested, OutOfBagError, Outcome, Progress, Regression, Regressor, Row,
    Sample, Silent, Targets, Task, Values, decide_from_outputs, most_likely, outputs_of, predict_row_by_row,
};
pub use {ndarray, sprs};

/// What most programs need from this crate.
pub mod prelude {
    pub use crate::distance::{Covariance, Metric};
    pub use crate::preprocess::{
        BagOfWords, Binner, Imputer, MinMaxScaler, Normalizer, OneHotEncoder, Pipeline, RobustScaler, StandardScaler,
        Step, Steps,
    };
    pub use crate::score::{accuracy, log_loss, mean_squared_error};
    pub use crate::{
        ClassWeights, Classes, Classifier, Column, Dataset, Features, Learner, Progress, Regressor, Table, Value,
        Values, datasets,
    };
}
