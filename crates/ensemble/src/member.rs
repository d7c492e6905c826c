//! What bagging and AdaBoost need of a model inside them.

use serde::{Deserialize, Serialize};
use tamiz_core::{Model, Nested};

/// A model that is stored with the name of its kind.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(bound = "M: Nested")]
pub(crate) struct Member<M>(
    #[serde(serialize_with = "M::serialize_nested", deserialize_with = "M::deserialize_nested")] pub(crate) M,
);

/// Turns one row's probabilities into one vote for the class that `model` decides on.
pub(crate) fn harden(model: &impl Model, probabilities: &mut [f64]) {
    let winner = model.decide(probabilities);
    probabilities.fill(0.0);
    probabilities[winner] = 1.0;
}

/// Each column's share of all the credits, which come with their columns.
pub(crate) fn shares(n_columns: usize, credits: impl Iterator<Item = (usize, f64)>) -> Vec<f64> {
    let mut sums = vec![0.0; n_columns];
    credits.for_each(|(column, credit)| sums[column] += credit);
    rescale(&mut sums, 1.0);
    sums
}

/// Scales `weights` to sum to `total`, so that a member's settings mean what they would alone.
pub(crate) fn rescale(weights: &mut [f64], total: f64) {
    let own: f64 = weights.iter().sum();
    if own != total && own > 0.0 {
        for weight in weights {
            *weight = (*weight / own * total).max(if *weight > 0.0 { f64::MIN_POSITIVE } else { 0.0 });
        }
    }
}
