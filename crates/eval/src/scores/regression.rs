//! Scores of predicted numbers.

use tamiz_core::statistics::unit_for;

use super::{Score, mean};

/// `None` for a score of classes.
pub(super) fn score(score: Score, truth: &[f64], predicted: &[f64], weights: &[f64]) -> Option<f64> {
    // In this unit, squares neither overflow nor vanish.
    let unit = unit_for(truth.iter().chain(predicted).fold(0.0, |largest, value| value.abs().max(largest)));
    let errors = truth.iter().zip(predicted).map(|(truth, predicted)| truth * unit - predicted * unit);
    let squared_error = mean(errors.clone().map(|error| error * error), weights);
    match score {
        Score::MeanSquaredError => Some(squared_error / unit / unit),
        Score::MeanAbsoluteError => Some(mean(errors.map(f64::abs), weights) / unit),
        Score::R2 if truth.iter().all(|&value| value == truth[0]) => Some(f64::from(truth == predicted)),
        Score::R2 => {
            let centre = mean(truth.iter().map(|value| value * unit), weights);
            Some(1.0 - squared_error / mean(truth.iter().map(|value| (value * unit - centre).powi(2)), weights))
        }
        _ => None,
    }
}
