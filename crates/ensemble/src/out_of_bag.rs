//! Predictions for training rows, by the members that were not trained on them.

use tamiz_core::{Dataset, Error, Outcome, Result};

/// What an ensemble says of its own training rows, when each member answers only for rows that it did not see.
///
/// A row that was in every bag has no prediction, and is not scored. Nor is a row of weight 0.
#[derive(Debug, Clone, PartialEq)]
pub struct OutOfBag<O> {
    outcome: O,
    sums: Vec<f64>,
    n_votes: Vec<u32>,
    curve: Vec<Option<f64>>,
}

/// One member's outputs for the rows that it did not see, row-major.
pub(crate) struct Votes {
    pub(crate) rows: Vec<usize>,
    pub(crate) outputs: Vec<f64>,
}

impl<O: Outcome> OutOfBag<O> {
    /// Adds up the members' votes, in order.
    pub(crate) fn tally(data: &Dataset<'_, O>, members: impl Iterator<Item = Votes>) -> Result<Self> {
        let (sample, width) = (data.sample(), data.outcome().n_outputs());
        let (targets, heaviest) =
            (sample.any_targets(), (0..data.n_rows()).map(|row| sample.weight(row)).fold(0.0, f64::max));
        let (mut sums, mut n_votes) = (vec![0.0; data.n_rows() * width], vec![0; data.n_rows()]);
        let (mut losses, mut weights) = (vec![0.0; data.n_rows()], vec![0.0; data.n_rows()]);
        let (mut mean, mut curve) = (vec![0.0; width], Vec::new());
        for votes in members {
            for (&row, outputs) in votes.rows.iter().zip(votes.outputs.chunks_exact(width)) {
                n_votes[row] += 1;
                for ((sum, output), mean) in sums[row * width..].iter_mut().zip(outputs).zip(&mut mean) {
                    *sum += output;
                    *mean = *sum / f64::from(n_votes[row]);
                }
                weights[row] = (sample.weight(row) / heaviest).max(f64::MIN_POSITIVE);
                losses[row] = weights[row] * targets.loss(row, &mean);
            }
            let scored: f64 = weights.iter().sum();
            curve.push((scored > 0.0).then(|| losses.iter().sum::<f64>() / scored));
        }
        if curve.last().is_none_or(Option::is_none) {
            return Err(nothing_out_of_bag());
        }
        Ok(Self { outcome: data.outcome().clone(), sums, n_votes, curve })
    }

    /// The weighted share of scored rows that are misclassified, or their mean squared error in a regression.
    #[doc(alias = "oob_score_")]
    pub fn error(&self) -> f64 {
        self.curve.last().copied().flatten().expect("`tally` refuses an ensemble that scores no row")
    }

    /// The [`error`](Self::error) of the first 1, 2, 3 … members. It is `None` until some row has been left out.
    pub fn error_curve(&self) -> &[Option<f64>] {
        &self.curve
    }

    /// How many rows have a prediction.
    pub fn n_scored(&self) -> usize {
        self.n_votes.iter().filter(|&&n_votes| n_votes > 0).count()
    }

    /// Each training row's prediction, if it has one.
    pub fn predictions(&self) -> Vec<Option<O::Prediction>> {
        (0..self.n_votes.len()).map(|row| self.outputs(row).map(|outputs| self.outcome.decide(&outputs))).collect()
    }

    /// One training row's class probabilities, or its one predicted number, if it has a prediction.
    #[doc(alias = "oob_decision_function_")]
    pub fn outputs(&self, row: usize) -> Option<Vec<f64>> {
        let (n_votes, width) = (*self.n_votes.get(row).filter(|&&n_votes| n_votes > 0)?, self.outcome.n_outputs());
        Some(self.sums[row * width..][..width].iter().map(|sum| sum / f64::from(n_votes)).collect())
    }
}

pub(crate) fn nothing_out_of_bag() -> Error {
    Error::Incompatible {
        what: "every member was trained on every row, so no row is out of bag".to_owned(),
        remedy: "fit with `bootstrap(true)`, a smaller `sample_size`, or more rows",
    }
}

pub(crate) fn not_training_data() -> Error {
    Error::Incompatible {
        what: "this is not the data that every member was trained on".to_owned(),
        remedy: "pass the same rows, in the same order, with the same targets and weights",
    }
}
