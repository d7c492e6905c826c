//! Gradient boosting on histograms (Friedman, 2001; Ke and others, 2017).
//!
//! | File, in the order that the data flows | Job |
//! |---|---|
//! | `learner` | the settings |
//! | `edges`, `columns` | each column as at most 256 bins |
//! | `bundles`, `lists`, `binned` | those packed for histograms |
//! | `loss`, `scale` | gradients, hessians and leaf values, and the first two in fixed point |
//! | `histogram`, `split`, `scan` | a leaf's sums in each bin, and its best split |
//! | `partition`, `grower` | dividing a leaf, and one tree, leaf by leaf |
//! | `slopes`, `round` | one tree's gradients and leaf values |
//! | `scored`, `fit` | the rows with their scores, the rounds, and early stopping |
//! | `model`, `lanes` | the fitted model, and its fast predictions |

mod binned;
mod bundles;
mod columns;
mod edges;
mod fit;
mod grower;
mod histogram;
mod lanes;
mod learner;
mod lists;
mod loss;
mod model;
mod partition;
mod round;
mod scale;
mod scan;
mod scored;
mod slopes;
mod split;

pub use self::learner::{BoostingLearner, BoostingSettings, GradientBoosting, GradientBoostingRegressor};
pub use self::loss::Loss;
pub use self::model::BoostingModel;
