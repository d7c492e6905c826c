//! Ensembles of trees: random forests and extremely randomised trees.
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

mod forest;
mod out_of_bag;
mod sampling;

pub use forest::{
    ExtraTrees, ExtraTreesRegressor, Forest, ForestLearner, ForestModel, ForestSettings, RandomForest,
    RandomForestRegressor, Strength,
};
pub use out_of_bag::OutOfBag;
pub use sampling::{SampleSize, Sampling};
pub use tamiz_core::{self as core, Dataset, Error, Learner, Result, ndarray};
pub use tamiz_tree::{self as tree, Criterion, MaxFeatures, Voting};

/// What most programs need from this crate and from those that it builds on.
pub mod prelude {
    pub use tamiz_tree::prelude::*;

    pub use crate::{ExtraTrees, ExtraTreesRegressor, Forest, RandomForest, RandomForestRegressor, SampleSize, Voting};
}
