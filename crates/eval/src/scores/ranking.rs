//! How well scores put one class above the rest: ROC, precision-recall and reliability curves.

use tamiz_core::{Error, Result, Sequence};

/// Rows in order of falling score, with equal scores taken together.
#[derive(Debug, Clone, PartialEq)]
pub struct Ranking {
    steps: Vec<Step>,
    positives: f64,
    negatives: f64,
}

/// The weights of the rows that have one score.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Step {
    pub(crate) score: f64,
    pub(crate) positives: f64,
    pub(crate) negatives: f64,
}

/// The rows whose probability lies in one range.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ReliabilityBin {
    /// Their mean probability.
    pub predicted: f64,
    /// The share of them that are of the class.
    pub observed: f64,
    /// Their share of all rows.
    pub share: f64,
}

impl Ranking {
    /// Ranks rows by any scores.
    ///
    /// # Errors
    /// The lengths differ, a score is NaN, or the rows are all positive or all negative.
    pub fn new(is_positive: impl Sequence<Item = bool>, scores: impl Sequence<Item = f64>) -> Result<Self> {
        let (is_positive, scores) = (is_positive.items(), scores.items());
        Error::require_length("scores", scores.len(), is_positive.len())?;
        if let Some(row) = scores.iter().position(|score| score.is_nan()) {
            return Err(Error::in_cell(row, 0, "has the score NaN: give every row a number"));
        }
        Self::of_rows(
            scores.iter().zip(&*is_positive).map(|(&score, &is_positive)| (score, is_positive, 1.0)).collect(),
        )
    }

    /// Takes each row's score, whether it is positive, and its weight.
    pub(crate) fn of_rows(mut rows: Vec<(f64, bool, f64)>) -> Result<Self> {
        rows.sort_by(|a, b| b.0.total_cmp(&a.0));
        let steps = rows.chunk_by(|a, b| a.0 == b.0).map(|tied| {
            let weight = |side: bool| tied.iter().filter(|row| row.1 == side).fold(0.0, |sum, row| sum + row.2);
            Step { score: tied[0].0, positives: weight(true), negatives: weight(false) }
        });
        let steps: Vec<Step> = steps.collect();
        let (positives, negatives) = (steps.iter().map(|s| s.positives).sum(), steps.iter().map(|s| s.negatives).sum());
        if positives == 0.0 || negatives == 0.0 {
            return Err(Error::Incompatible {
                what: "a curve and its area need rows both in the class and outside it".to_owned(),
                remedy: "score more rows at once, as with fewer folds",
            });
        }
        Ok(Self { steps, positives, negatives })
    }

    pub(crate) fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The distinct scores, falling. Each curve has a first point that accepts no row, and then one for each of these.
    pub fn thresholds(&self) -> Vec<f64> {
        self.steps.iter().map(|step| step.score).collect()
    }

    /// The positive and negative weight at or above each threshold.
    fn accepted(&self) -> impl Iterator<Item = (f64, f64)> {
        self.steps.iter().scan((0.0, 0.0), |above, step| {
            *above = (above.0 + step.positives, above.1 + step.negatives);
            Some(*above)
        })
    }

    /// Points of false and true positive rate, from (0, 0) to (1, 1).
    #[doc(alias = "roc_curve")]
    pub fn roc(&self) -> Vec<(f64, f64)> {
        let points = self.accepted().map(|(hits, alarms)| (alarms / self.negatives, hits / self.positives));
        std::iter::once((0.0, 0.0)).chain(points).collect()
    }

    /// The chance that a positive row scores above a negative one. A tie counts half.
    pub fn roc_auc(&self) -> f64 {
        self.roc().array_windows().map(|[from, to]| (to.0 - from.0) * (from.1 + to.1) / 2.0).sum()
    }

    /// Points of recall and precision, from (0, 1).
    #[doc(alias = "precision_recall_curve")]
    pub fn precision_recall(&self) -> Vec<(f64, f64)> {
        let points = self.accepted().map(|(hits, alarms)| (hits / self.positives, hits / (hits + alarms)));
        std::iter::once((0.0, 1.0)).chain(points).collect()
    }

    /// The precision at each threshold, weighted by the recall that it adds.
    pub fn average_precision(&self) -> f64 {
        self.precision_recall().array_windows().map(|[from, to]| (to.0 - from.0) * to.1).sum()
    }

    /// Probabilities against outcomes, in `n_bins` equal ranges that each include their upper end. Empty ones are left out.
    #[doc(alias = "calibration_curve")]
    pub fn reliability(&self, n_bins: usize) -> Vec<ReliabilityBin> {
        let bin = |step: &Step| (step.score * n_bins as f64).ceil().max(1.0);
        let bins = self.steps.chunk_by(|a, b| bin(a) == bin(b)).rev().map(|steps| {
            let sum = |of: fn(&Step) -> f64| steps.iter().map(of).sum::<f64>();
            let weight = sum(|step| step.positives + step.negatives);
            ReliabilityBin {
                predicted: sum(|step| step.score * (step.positives + step.negatives)) / weight,
                observed: sum(|step| step.positives) / weight,
                share: weight / (self.positives + self.negatives),
            }
        });
        bins.collect()
    }
}
