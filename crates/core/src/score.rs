//! The scores that learners need themselves.

use ndarray::ArrayView2;

use crate::{Error, Result, Sequence};

/// The share of rows whose predicted label is the true one.
///
/// # Errors
/// There are no rows, or the two lengths differ.
pub fn accuracy<L: PartialEq + Clone>(
    truth: impl Sequence<Item = L>,
    predicted: impl Sequence<Item = L>,
) -> Result<f64> {
    let (truth, predicted) = (truth.items(), predicted.items());
    mean(truth.len(), predicted.len(), |row| f64::from(u8::from(truth[row] == predicted[row])))
}

/// The mean of `-ln p`, where `p` is the probability given to the true label.
///
/// `probabilities` has a column for each of the sorted `classes`. To keep the score finite, `p` counts as at least
/// `f64::EPSILON`, also for a label that is not among the classes.
///
/// # Errors
/// There are no rows, or the shapes do not agree.
pub fn log_loss<'a, L: Ord + Clone>(
    truth: impl Sequence<Item = L>,
    probabilities: impl Into<ArrayView2<'a, f64>>,
    classes: &[L],
) -> Result<f64> {
    let (truth, probabilities) = (truth.items(), probabilities.into());
    if probabilities.ncols() != classes.len() {
        return Err(Error::WrongOutputLength { expected: classes.len(), found: probabilities.ncols() });
    }
    mean(truth.len(), probabilities.nrows(), |row| {
        let given = classes.binary_search(&truth[row]).map_or(0.0, |class| probabilities[[row, class]]);
        surprise(given)
    })
}

/// One row's log loss, from the probability of its true class.
pub fn surprise(probability: f64) -> f64 {
    0.0 - probability.max(f64::EPSILON).ln()
}

/// The mean of the squared differences.
///
/// # Errors
/// There are no rows, the two lengths differ, or a value is not finite.
pub fn mean_squared_error(truth: impl Sequence<Item = f64>, predicted: impl Sequence<Item = f64>) -> Result<f64> {
    let (truth, predicted) = (truth.items(), predicted.items());
    for values in [&truth, &predicted] {
        if let Some(row) = values.iter().position(|value| !value.is_finite()) {
            return Err(Error::InvalidTarget { row, value: values[row] });
        }
    }
    mean(truth.len(), predicted.len(), |row| (truth[row] - predicted[row]).powi(2))
}

fn mean(n_rows: usize, n_predictions: usize, loss: impl Fn(usize) -> f64) -> Result<f64> {
    Error::require_length("predictions", n_predictions, n_rows)?;
    if n_rows == 0 {
        return Err(Error::Empty { what: "rows" });
    }
    Ok((0..n_rows).map(loss).sum::<f64>() / n_rows as f64)
}
