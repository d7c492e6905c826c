//! How sure a score is, and whether two classifiers really differ.

use std::fmt;

use rayon::prelude::*;
use statrs::distribution::{Binomial, ContinuousCDF, DiscreteCDF, Normal};
use tamiz_core::random::{self, Rng};
use tamiz_core::statistics::quantiles;
use tamiz_core::text::figure;
use tamiz_core::{Classes, Error, Outcome, Result};

use crate::trial::Trial;
use crate::{Evaluation, Score};

/// The ends of a 95% interval then rest on 25 resamples each.
const RESAMPLES: u64 = 1000;

/// A range that holds the true value with some confidence.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Interval {
    /// The lower end.
    pub low: f64,
    /// The upper end.
    pub high: f64,
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} to {}", figure(self.low), figure(self.high))
    }
}

/// The result of McNemar's exact test.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct McNemar {
    /// Rows that only the first classifier got right.
    pub only_first: u64,
    /// Rows that only the second got right.
    pub only_second: u64,
    /// The chance of so uneven a split, either way, if the two were equally accurate.
    pub p_value: f64,
}

/// The share of the chance that lies above the interval's upper end.
fn tail(confidence: f64) -> Result<f64> {
    Error::require(confidence > 0.0 && confidence < 1.0, "confidence", confidence, "between 0 and 1")?;
    Ok((1.0 - confidence) / 2.0)
}

impl<O: Outcome> Evaluation<O> {
    /// An interval for any score, from its percentiles over 1,000 bootstrap samples of the rows.
    ///
    /// # Errors
    /// `confidence` is not between 0 and 1, or the score is not defined.
    pub fn interval(&self, score: Score, confidence: f64, seed: u64) -> Result<Interval> {
        let (tail, whole, trial) = (tail(confidence)?, self.score(score)?, &self.trial);
        // A sample that misses a class has no area under its curve, and is passed over.
        let scores = (0..RESAMPLES).into_par_iter().filter_map(|index| {
            let (mut generator, n_rows) = (random::stream(seed, index), trial.rows.len() as u32);
            let drawn: Vec<_> = (0..n_rows).map(|_| (trial, generator.random_range(0..n_rows) as usize)).collect();
            Trial::gathered(&drawn).score(score).ok()
        });
        let ends = quantiles(scores.collect(), None, &[tail, 1.0 - tail]).unwrap_or(vec![whole; 2]);
        Ok(Interval { low: ends[0], high: ends[1] })
    }
}

impl<L: Ord + Clone> Evaluation<Classes<L>> {
    /// Wilson's interval for the accuracy. Uneven weights count as fewer rows, by Kish's effective sample size.
    ///
    /// # Errors
    /// `confidence` is not between 0 and 1.
    pub fn accuracy_interval(&self, confidence: f64) -> Result<Interval> {
        let (z, p) = (-Normal::standard().inverse_cdf(tail(confidence)?), self.score(Score::Accuracy)?);
        let n = self.trial.with_answers(|answers| {
            answers.weights.iter().sum::<f64>().powi(2) / answers.weights.iter().map(|w| w * w).sum::<f64>()
        });
        let centre = (p * n + z * z / 2.0) / (n + z * z);
        let reach = z * (p * (1.0 - p) * n + z * z / 4.0).sqrt() / (n + z * z);
        Ok(Interval { low: (centre - reach).max(0.0), high: (centre + reach).min(1.0) })
    }

    /// Tests whether this classifier and `other` differ in accuracy on the same rows. It counts rows, and not weights.
    ///
    /// # Errors
    /// The two were evaluated on different rows.
    pub fn mcnemar(&self, other: &Self) -> Result<McNemar> {
        if self.rows() != other.rows() || self.truth() != other.truth() {
            let what = "the two evaluations are of different rows".to_owned();
            return Err(Error::Incompatible { what, remedy: "evaluate both models on the same data" });
        }
        let is_right = |of: &Self, row: usize| of.trial.truth[row] == of.trial.predicted[row];
        let only = |a, b| (0..self.n_rows()).filter(|&row| is_right(a, row) && !is_right(b, row)).count() as u64;
        let (only_first, only_second) = (only(self, other), only(other, self));
        let splits = Binomial::new(0.5, only_first + only_second).expect("a half is a probability");
        Ok(McNemar { only_first, only_second, p_value: (2.0 * splits.cdf(only_first.min(only_second))).min(1.0) })
    }
}
