//! Decision trees with exact splits, for classification and regression.
//!
//! ```
//! use tamiz_tree::prelude::*;
//!
//! let (train, test) = datasets::penguins().split_stratified(0.2, 7)?;
//! let model = DecisionTree::new().criterion(Criterion::Entropy).max_depth(3).fit(&train)?;
//!
//! assert!(accuracy(test.labels(), model.predict(&test)?)? > 0.9);
//! println!("{}\n{}", model.rules(), model.importances());
//! # Ok::<(), tamiz_tree::Error>(())
//! ```
//!
//! The modules, in the order that the data flows:
//!
//! | Module | Job |
//! |---|---|
//! | `settings`, `learner` | [`DecisionTree`], [`DecisionTreeRegressor`] and their [`TreeSettings`] |
//! | `ranked` | [`RankedColumns`]: each column as the ranks of its values, made once |
//! | `search` | the best split of one node |
//! | `grow` | [`Grower`]: from a bag of rows to a tree |
//! | `tree` | [`Tree`]: its nodes, pruning and importances |
//! | `predict` | [`Grove`]: trees packed for fast prediction, and their stored form |
//! | `describe` | [`ReadTree`]: rules, DOT and decision paths |
//! | [`impurity`] | the textbook formulas |

mod describe;
mod grow;
pub mod impurity;
mod learner;
mod predict;
mod ranked;
mod search;
mod settings;
mod tree;

pub use describe::{Caption, ReadTree};
pub use grow::{Grower, Population, Workspace};
pub use impurity::Criterion;
pub use learner::{DecisionTree, DecisionTreeRegressor, TreeLearner, TreeModel};
pub use predict::{Grove, ReadColumns, Voting};
pub use ranked::{Layout, RankedColumns, rank};
pub use settings::{MaxFeatures, Thresholds, TreeSettings};
pub use tamiz_core::{self as core, Dataset, Error, Learner, Result, ndarray};
pub use tree::{ClassWeight, Contents, LevelSet, Moments, Node, PruningStep, Side, Sketch, Split, Tree};

/// What most programs need from this crate and from `tamiz-core`.
pub mod prelude {
    pub use tamiz_core::prelude::*;

    pub use crate::{Criterion, DecisionTree, DecisionTreeRegressor, MaxFeatures, ReadTree};
}
