//! Judging, choosing and explaining models of any kind.
//!
//! ```
//! use tamiz_eval::prelude::*;
//! use tamiz_neighbors::KNeighbors;
//!
//! let (train, test) = datasets::wine().split_stratified(0.3, 7)?;
//! let knn = |k| Pipeline::new().step(StandardScaler::new()).learner(KNeighbors::new().k(k));
//! let search = GridSearch::over([1, 5, 15], knn).fit(&train)?;
//!
//! let evaluation = evaluate(search.best(), &test)?;
//! println!("{search}\n{evaluation}");
//! assert!(evaluation.score(Score::F1(Average::Macro))? > 0.9);
//! # Ok::<(), tamiz_eval::Error>(())
//! ```
//!
//! | Module | Job |
//! |---|---|
//! | `scores` | [`Score`], [`ConfusionMatrix`], and the curves of a [`Ranking`] |
//! | `trial`, `evaluation`, `report` | [`Evaluation`]: predictions beside the truth, and how it prints |
//! | `inference` | confidence intervals and McNemar's test |
//! | `folds`, `problem`, `cross_validation` | [`Folds`] and [`cross_validate`] |
//! | `grid`, `search`, `curves` | [`GridSearch`], [`RandomSearch`], [`learning_curve`] and [`validation_curve`] |
//! | `permutation` | [`PermutationImportance`] |
//! | `baseline`, `calibration`, `threshold` | the learners [`Baseline`], [`Calibrated`] and [`Thresholded`] |

mod baseline;
mod calibration;
mod cross_validation;
mod curves;
mod evaluation;
mod folds;
mod grid;
mod inference;
mod permutation;
mod problem;
mod report;
mod scores;
mod search;
mod threshold;
mod trial;

pub use baseline::{Baseline, BaselineModel};
pub use calibration::{Calibrated, CalibratedModel, Calibration};
pub use cross_validation::{CrossValidation, FoldScores, cross_validate, cross_validate_with};
pub use curves::{Curve, CurvePoint, learning_curve, validation_curve};
pub use evaluation::{Evaluation, evaluate};
pub use folds::{Fold, Folds};
pub use grid::Grid;
pub use inference::{Interval, McNemar};
pub use permutation::PermutationImportance;
pub use scores::{Answers, Average, ConfusionMatrix, Ranking, ReliabilityBin, Score};
pub use search::{Candidate, GridSearch, RandomSearch, Searched};
pub use tamiz_core::{self as core, Dataset, Error, Learner, Result, ndarray};
pub use threshold::{ThresholdModel, Thresholded, WithThreshold};

/// What most programs need from this crate and from `tamiz-core`.
pub mod prelude {
    pub use tamiz_core::prelude::*;

    pub use crate::{
        Average, Baseline, Calibrated, Evaluation, Folds, Grid, GridSearch, PermutationImportance, RandomSearch, Score,
        Thresholded, WithThreshold, cross_validate, evaluate, learning_curve, validation_curve,
    };
}
