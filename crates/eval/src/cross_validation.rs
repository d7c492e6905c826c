//! Fitting on some rows and predicting the others, fold by fold.

use std::fmt;

use tamiz_core::statistics::Summary;
use tamiz_core::text::figure;
use tamiz_core::{Dataset, Learner, Monitor, Outcome, Result, Silent};

use crate::problem::{Counter, Problem};
use crate::trial::pooled;
use crate::{Evaluation, Folds, Score};

/// Fits `learner` once for each fold, in parallel, and predicts the rows that it did not see. The steps of a pipeline,
/// and the levels of a categorical column, are learned inside each fold.
///
/// # Errors
/// The folds do not suit the data, or a fit fails.
#[doc(alias = "cross_val_score", alias = "cross_val_predict")]
pub fn cross_validate<L: Learner, O: Outcome<Task = L::Task>>(
    learner: &L,
    data: &Dataset<'_, O>,
    folds: &Folds,
) -> Result<CrossValidation<O>> {
    cross_validate_with(learner, data, folds, &Silent)
}

/// [`cross_validate`] while `monitor` counts the folds.
///
/// # Errors
/// As for [`cross_validate`], and if the monitor cancels.
pub fn cross_validate_with<L: Learner, O: Outcome<Task = L::Task>>(
    learner: &L,
    data: &Dataset<'_, O>,
    folds: &Folds,
    monitor: &dyn Monitor,
) -> Result<CrossValidation<O>> {
    let (problem, folds) = (Problem::of(data)?, folds.split(data)?);
    let trials = problem.cross_validate(learner, &folds, &Counter::new(monitor, folds.len()), Ok)?;
    Ok(CrossValidation {
        folds: trials.into_iter().map(|trial| Evaluation { outcome: data.outcome().clone(), trial }).collect(),
    })
}

/// The held-out predictions of every fold.
#[derive(Debug, Clone)]
pub struct CrossValidation<O: Outcome> {
    folds: Vec<Evaluation<O>>,
}

impl<O: Outcome> CrossValidation<O> {
    /// Each fold's predictions.
    pub fn folds(&self) -> &[Evaluation<O>] {
        &self.folds
    }

    /// One score in each fold.
    ///
    /// # Errors
    /// A fold does not define it. Score the [`out_of_fold`](Self::out_of_fold) predictions then.
    pub fn scores(&self, score: Score) -> Result<FoldScores> {
        self.folds.iter().map(|fold| fold.score(score)).collect::<Result<_>>().map(FoldScores)
    }

    /// The predictions of all folds, in the order of the rows. With repeats, a row has several.
    pub fn out_of_fold(&self) -> Evaluation<O> {
        Evaluation { outcome: self.folds[0].outcome.clone(), trial: pooled(self.folds.iter().map(|fold| &fold.trial)) }
    }
}

/// One score, measured several times. It prints as the mean and the spread.
#[derive(Debug, Clone, PartialEq)]
pub struct FoldScores(pub(crate) Vec<f64>);

impl FoldScores {
    /// Each measurement.
    pub fn values(&self) -> &[f64] {
        &self.0
    }

    /// Their mean.
    pub fn mean(&self) -> f64 {
        self.summary().mean
    }

    /// Their standard deviation, with divisor `n - 1`, if there are several.
    pub fn spread(&self) -> Option<f64> {
        let n = self.0.len() as f64;
        (n > 1.0).then(|| self.summary().deviation * (n / (n - 1.0)).sqrt())
    }

    /// Sorted, the same scores in other folds have the same mean, and so tie.
    fn summary(&self) -> Summary {
        let mut sorted = self.0.clone();
        sorted.sort_unstable_by(f64::total_cmp);
        sorted.into_iter().fold(Summary::default(), |all, score| all.merged(Summary::of(score, 1.0)))
    }
}

impl fmt::Display for FoldScores {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Beside a mean of four decimals, the spread needs no more.
        let rounded = |spread: f64| {
            if (1e-2..1e3).contains(&self.mean().abs()) { format!("{spread:.4}") } else { figure(spread) }
        };
        let spread = self.spread().map_or(String::new(), |spread| format!(" ± {}", rounded(spread)));
        f.pad(&(figure(self.mean()) + &spread))
    }
}
