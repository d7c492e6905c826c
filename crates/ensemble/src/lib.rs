//! Ensembles: random forests, extra trees, bagging, AdaBoost and gradient boosting.
//!
//! ```
//! use tamiz_ensemble::prelude::*;
//!
//! let data = datasets::wine();
//! let forest = RandomForest::new().n_trees(200).seed(7).fit(&data)?;
//!
//! // Each tree missed about a third of the rows, so the forest can be scored without a test set.
//! let out_of_bag = forest.out_of_bag(&data)?;
//! assert!(out_of_bag.error() < 0.05);
//! println!("{}", forest.permutation_importances(&data)?);
//! # Ok::<(), tamiz_ensemble::Error>(())
//! ```
//!
//! | Module | Job |
//! |---|---|
//! | `sampling` | [`Sampling`]: which rows each member is trained on |
//! | `out_of_bag` | [`OutOfBag`]: predictions by the members that did not see a row |
//! | `forest` | [`RandomForest`], [`ExtraTrees`], their regressors, and [`Forest`], what can be done with one |
//! | `bagging` | [`Bagging`] of any learner |
//! | `adaboost` | [`AdaBoost`] of any learner |
//! | `boosting` | [`GradientBoosting`] and its regressor |
//! | `member`, `staged` | what those share, and [`Staged`] predictions |

/// Writes setters that each store their argument in a field of `self.settings`.
macro_rules! setters {
    ($($(#[$meta:meta])* $name:ident: $type:ty => $($field:ident).+;)*) => {$(
        $(#[$meta])*
        pub fn $name(mut self, $name: $type) -> Self {
            self.settings.$($field).+ = $name;
            self
        }
    )*};
}

mod adaboost;
mod bagging;
mod boosting;
mod forest;
mod member;
mod out_of_bag;
mod sampling;
mod staged;

pub use adaboost::{AdaBoost, AdaBoostModel, AdaBoostRegressor, AdaBoostSettings, Stop};
pub use bagging::{Bagged, Bagging, BaggingModel, BaggingRegressor, BaggingSettings};
pub use boosting::{
    BoostingLearner, BoostingModel, BoostingSettings, GradientBoosting, GradientBoostingRegressor, Loss,
};
pub use forest::{
    ExtraTrees, ExtraTreesRegressor, Forest, ForestLearner, ForestModel, ForestSettings, RandomForest,
    RandomForestRegressor, Strength,
};
pub use out_of_bag::OutOfBag;
pub use sampling::{SampleSize, Sampling};
pub use staged::{Rounds, Staged};
pub use tamiz_core::{self as core, Dataset, Error, Learner, Result, ndarray};
pub use tamiz_tree::{self as tree, Criterion, MaxFeatures, Voting};

/// The most models or rounds in one ensemble.
const MAX_MEMBERS: usize = 1_000_000;

fn require_schedule(n_rounds: usize, learning_rate: f64) -> Result<()> {
    Error::require((1..=MAX_MEMBERS).contains(&n_rounds), "n_rounds", n_rounds, "from 1 to 1000000")?;
    Error::require(
        learning_rate > 0.0 && learning_rate <= 100.0,
        "learning_rate",
        learning_rate,
        "above 0 and at most 100",
    )
}

/// What most programs need from this crate and from those that it builds on.
pub mod prelude {
    pub use tamiz_tree::prelude::*;

    pub use crate::{
        AdaBoost, AdaBoostRegressor, Bagged, Bagging, BaggingRegressor, ExtraTrees, ExtraTreesRegressor, Forest,
        GradientBoosting, GradientBoostingRegressor, Loss, RandomForest, RandomForestRegressor, SampleSize, Staged,
        Voting,
    };
}
