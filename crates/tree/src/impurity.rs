//! How mixed a set of rows is. Each function takes one count or weight for each class, and gives 0 for no rows.
//!
//! ```
//! use tamiz_tree::impurity::{Criterion, entropy, gini};
//!
//! assert_eq!(gini(&[5.0, 5.0]), 0.5);
//! assert_eq!(entropy(&[5.0, 5.0]), 1.0);
//! assert_eq!(Criterion::Entropy.gain(&[5.0, 0.0], &[0.0, 5.0]), 1.0);
//! ```

use serde::{Deserialize, Serialize};

/// The impurity that a classification tree lowers. A regression tree lowers the [`squared_error`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Criterion {
    /// See [`gini`].
    #[default]
    Gini,
    /// See [`entropy`].
    #[doc(alias = "log_loss")]
    Entropy,
    /// See [`classification_error`].
    ClassificationError,
}

impl Criterion {
    /// The impurity of rows with these class counts.
    pub fn impurity(self, counts: &[f64]) -> f64 {
        self.impurity_of(counts.iter().copied())
    }

    /// The information gain of a split: the parent's impurity less the weighted mean of its children's.
    pub fn gain(self, left: &[f64], right: &[f64]) -> f64 {
        let count = |side: &[f64], class: usize| side.get(class).copied().unwrap_or(0.0);
        let parent = (0..left.len().max(right.len())).map(|class| count(left, class) + count(right, class));
        let total: f64 = parent.clone().sum();
        let part = |side: &[f64]| side.iter().sum::<f64>() / total * self.impurity(side);
        if total > 0.0 { (self.impurity_of(parent) - part(left) - part(right)).max(0.0) } else { 0.0 }
    }

    pub(crate) fn impurity_of(self, counts: impl Iterator<Item = f64> + Clone) -> f64 {
        let total: f64 = counts.clone().sum();
        let shares = counts.map(|count| count / total).filter(|&share| share > 0.0);
        match self {
            Self::Gini => shares.fold(0.0, |sum, share| sum + share * (1.0 - share)),
            Self::Entropy => shares.fold(0.0, |sum, share| sum - share * share.log2()),
            Self::ClassificationError => shares.reduce(f64::max).map_or(0.0, |largest| 1.0 - largest),
        }
    }
}

/// `1 - Σ p²`: the chance that two rows drawn at random differ in class.
pub fn gini(counts: &[f64]) -> f64 {
    Criterion::Gini.impurity(counts)
}

/// `-Σ p log2 p`, in bits.
pub fn entropy(counts: &[f64]) -> f64 {
    Criterion::Entropy.impurity(counts)
}

/// `1 - max p`: the share of rows outside the largest class.
pub fn classification_error(counts: &[f64]) -> f64 {
    Criterion::ClassificationError.impurity(counts)
}

/// The mean squared distance of `targets` from their mean.
pub fn squared_error(targets: &[f64]) -> f64 {
    let n = targets.len() as f64;
    let mean = targets.iter().sum::<f64>() / n;
    targets.iter().fold(0.0, |sum, target| sum + (target - mean).powi(2) / n)
}
