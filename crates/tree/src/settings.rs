//! What a user can set on a tree, alone or in an ensemble.

use serde::{Deserialize, Serialize};
use tamiz_core::{ClassWeights, Error, Result};

use crate::Criterion;

/// How many columns are drawn at each node. A column that is constant in the node does not count.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum MaxFeatures {
    /// Every column. With a bootstrap, this is Breiman's bagger.
    All,
    /// This many. `Count(1)` picks the column at random.
    Count(usize),
    /// This share of the columns.
    Fraction(f64),
    /// Half the square root of the number of columns.
    HalfSqrt,
    /// The square root of the number of columns.
    Sqrt,
    /// Twice the square root of the number of columns.
    TwiceSqrt,
    /// The base 2 logarithm of the number of columns.
    Log2,
}

impl MaxFeatures {
    /// The count out of `n_columns`, rounded down, and at least 1.
    ///
    /// # Errors
    /// The count or the share is out of range.
    pub fn resolve(self, n_columns: usize) -> Result<usize> {
        let n = n_columns as f64;
        let count = match self {
            Self::All => n,
            Self::Count(count) => {
                let requirement = format!("from 1 to {n_columns}, the number of columns");
                Error::require((1..=n_columns).contains(&count), "max_features", count, &requirement)?;
                count as f64
            }
            Self::Fraction(share) => {
                Error::require(share > 0.0 && share <= 1.0, "max_features", share, "a share above 0 and at most 1")?;
                // 0.29 × 100 is just under 29 in binary.
                (share * n).next_up()
            }
            Self::HalfSqrt => n.sqrt() / 2.0,
            Self::Sqrt => n.sqrt(),
            Self::TwiceSqrt => n.sqrt() * 2.0,
            Self::Log2 => n.log2(),
        };
        Ok((count as usize).min(n_columns).max(1))
    }
}

/// Which thresholds of a column are tried.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[doc(alias = "splitter")]
pub enum Thresholds {
    /// All of them.
    #[default]
    Best,
    /// One, drawn uniformly from the node's range (Geurts, Ernst and Wehenkel, 2006).
    Random,
}

/// How a tree is grown. [`DecisionTree`](crate::DecisionTree)'s methods of the same names explain each field.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the setters document the fields")]
pub struct TreeSettings {
    pub criterion: Criterion,
    pub class_weights: ClassWeights,
    pub thresholds: Thresholds,
    pub max_features: MaxFeatures,
    pub max_depth: Option<usize>,
    pub max_leaves: Option<usize>,
    pub min_samples_leaf: usize,
    pub min_samples_split: usize,
    pub min_gain: f64,
    pub ccp_alpha: f64,
}

impl Default for TreeSettings {
    fn default() -> Self {
        Self {
            criterion: Criterion::Gini,
            class_weights: ClassWeights::Uniform,
            thresholds: Thresholds::Best,
            max_features: MaxFeatures::All,
            max_depth: None,
            max_leaves: None,
            min_samples_leaf: 1,
            min_samples_split: 2,
            min_gain: 0.0,
            ccp_alpha: 0.0,
        }
    }
}

impl TreeSettings {
    /// Checks the settings for data with `n_columns`.
    ///
    /// # Errors
    /// One of them is out of range.
    pub fn check(&self, n_columns: usize) -> Result<()> {
        for (name, value, least) in [
            ("max_depth", self.max_depth, 1),
            ("max_leaves", self.max_leaves, 2),
            ("min_samples_leaf", Some(self.min_samples_leaf), 1),
            ("min_samples_split", Some(self.min_samples_split), 2),
        ] {
            let value = value.unwrap_or(least);
            Error::require(value >= least, name, value, format_args!("at least {least}"))?;
        }
        for (name, value) in [("min_gain", self.min_gain), ("ccp_alpha", self.ccp_alpha)] {
            Error::require(value >= 0.0 && value.is_finite(), name, value, "finite and at least 0")?;
        }
        self.max_features.resolve(n_columns).map(drop)
    }
}

/// Writes the setters of [`TreeSettings`] into the `impl` of a learner that keeps them at `self.$path`.
#[doc(hidden)]
#[macro_export]
macro_rules! tree_setters {
    (any task: $($path:ident).+) => {
        /// The most splits on the way from the root to a leaf. The default is no limit.
        pub fn max_depth(mut self, max_depth: usize) -> Self {
            self.$($path).+.max_depth = Some(max_depth);
            self
        }

        /// The most leaves of a tree, which then grows by the largest gain first. The default is no limit.
        #[doc(alias = "max_leaf_nodes")]
        pub fn max_leaves(mut self, max_leaves: usize) -> Self {
            self.$($path).+.max_leaves = Some(max_leaves);
            self
        }

        /// The fewest distinct rows in a leaf, whatever their weights. The default is 1.
        pub fn min_samples_leaf(mut self, min_samples_leaf: usize) -> Self {
            self.$($path).+.min_samples_leaf = min_samples_leaf;
            self
        }

        /// The fewest distinct rows in a node that is split. The default is 2.
        pub fn min_samples_split(mut self, min_samples_split: usize) -> Self {
            self.$($path).+.min_samples_split = min_samples_split;
            self
        }

        /// The least gain of a split, times its node's share of the total weight. The default is 0, which also
        /// allows a split that gains nothing until the next one.
        #[doc(alias = "min_impurity_decrease")]
        pub fn min_gain(mut self, min_gain: f64) -> Self {
            self.$($path).+.min_gain = min_gain;
            self
        }

        /// The price of a leaf in cost-complexity pruning, which keeps the smallest subtree that minimises
        /// `impurity + ccp_alpha × leaves`. The default is 0, for no pruning.
        pub fn ccp_alpha(mut self, ccp_alpha: f64) -> Self {
            self.$($path).+.ccp_alpha = ccp_alpha;
            self
        }

        /// How many columns are drawn anew at each node. A single tree and a forest for regression use all of them
        /// by default, and a forest for classification the square root.
        #[doc(alias = "mtry")]
        pub fn max_features(mut self, max_features: $crate::MaxFeatures) -> Self {
            self.$($path).+.max_features = max_features;
            self
        }
    };
    (classification: $($path:ident).+) => {
        /// The impurity to lower. The default is Gini.
        pub fn criterion(mut self, criterion: $crate::Criterion) -> Self {
            self.$($path).+.criterion = criterion;
            self
        }

        /// Factors on the weights of whole classes. The default is none.
        #[doc(alias = "class_weight")]
        pub fn class_weights(mut self, class_weights: $crate::core::ClassWeights) -> Self {
            self.$($path).+.class_weights = class_weights;
            self
        }
    };
}
