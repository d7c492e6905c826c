//! What bagging and AdaBoost need of a model inside them.

use serde::{Deserialize, Serialize};
use tamiz_core::{Nested, most_likely};

/// A model that is stored with the name of its kind.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(bound = "M: Nested")]
pub(crate) struct Member<M>(
    #[serde(serialize_with = "M::serialize_nested", deserialize_with = "M::deserialize_nested")] pub(crate) M,
);

/// Turns one row's probabilities into one vote for the likeliest class.
pub(crate) fn harden(probabilities: &mut [f64]) {
    let winner = most_likely(probabilities);
    probabilities.fill(0.0);
    probabilities[winner] = 1.0;
}

/// Scales `weights` to sum to `total`, so that a member's settings mean what they would alone.
pub(crate) fn rescale(weights: &mut [f64], total: f64) {
    let own: f64 = weights.iter().sum();
    if own != total {
        for weight in weights {
            *weight = (*weight / own * total).max(if *weight > 0.0 { f64::MIN_POSITIVE } else { 0.0 });
        }
    }
}

/// Turns one row's log odds into probabilities.
#[inline]
pub(crate) fn softmax(scores: &mut [f64]) {
    let best = scores[most_likely(scores)];
    scores.iter_mut().for_each(|score| *score = tamiz_core::simd::exp(*score - best));
    let total: f64 = scores.iter().sum();
    scores.iter_mut().for_each(|odds| *odds /= total);
}
