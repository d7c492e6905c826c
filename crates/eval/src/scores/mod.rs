//! One number for how good some predictions are.

mod confusion;
mod ranking;
mod regression;

use std::fmt;

use tamiz_core::{Error, Result, Targets, Task, score};

pub(crate) use self::confusion::Tally;
pub use self::confusion::{Average, ConfusionMatrix};
pub(crate) use self::ranking::Step;
pub use self::ranking::{Ranking, ReliabilityBin};

/// What to measure. Every score follows the rows' weights.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
#[doc(alias = "scoring")]
pub enum Score {
    /// The share of rows that are right.
    Accuracy,
    /// The mean recall of the classes that occur.
    BalancedAccuracy,
    /// The share of a class's predictions that are right. It is 0 if there are none.
    Precision(Average),
    /// The share of a class's rows that are found. It is 0 if there are none.
    Recall(Average),
    /// The harmonic mean of precision and recall.
    F1(Average),
    /// Matthews's correlation between truth and prediction. It is 0 if either is constant.
    #[doc(alias = "matthews_corrcoef")]
    Matthews,
    /// Cohen's kappa: agreement beyond chance. It is 0 if chance agrees on every row.
    Kappa,
    /// The mean of `-ln p` for the true class, where `p` counts as at least `f64::EPSILON`.
    LogLoss,
    /// The mean squared error of the probabilities, summed over the classes, and halved if there are two.
    Brier,
    /// The area under the ROC curve. Beyond two classes it is the mean, over those that occur, of one against the rest.
    RocAuc,
    /// The area under the precision-recall curve: of the second of two classes, or else averaged as for the ROC curve.
    AveragePrecision,
    /// The same for the class at this position, against the rest.
    AveragePrecisionOf(usize),
    /// The mean of the squared errors.
    MeanSquaredError,
    /// The mean size of the errors.
    MeanAbsoluteError,
    /// One less the squared error over the variance. Constant targets give 1 if they are met exactly, and otherwise 0.
    R2,
    /// A score of your own, with its name. Higher is better.
    Custom(&'static str, fn(&Answers<'_>) -> f64),
}

/// Predictions beside the truth, with classes as numbers.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Answers<'a> {
    /// Each row's true class or number.
    pub truth: Targets<'a>,
    /// Each row's predicted class or number.
    pub predicted: Targets<'a>,
    /// Each row's probabilities, row after row. It is empty for a regression, or if only labels are known.
    pub probabilities: &'a [f64],
    /// Each row's weight, all scaled alike so that the heaviest is near 1.
    pub weights: &'a [f64],
}

impl Score {
    /// Accuracy for classes, and the mean squared error for numbers.
    pub fn usual<T: Task>() -> Self {
        if T::HAS_CLASSES { Self::Accuracy } else { Self::MeanSquaredError }
    }

    /// False for a loss or an error.
    pub fn higher_is_better(self) -> bool {
        !matches!(self, Self::LogLoss | Self::Brier | Self::MeanSquaredError | Self::MeanAbsoluteError)
    }

    /// `value` with the sign that makes higher better.
    pub fn merit(self, value: f64) -> f64 {
        if self.higher_is_better() { value } else { -value }
    }

    pub(crate) fn of(self, answers: &Answers<'_>) -> Result<f64> {
        let value = match (self, answers.truth, answers.predicted) {
            (Self::Custom(_, measure), ..) => measure(answers),
            (_, Targets::Values(truth), Targets::Values(predicted)) => {
                regression::score(self, truth, predicted, answers.weights).ok_or_else(|| self.unsuited("numbers"))?
            }
            (Self::LogLoss | Self::Brier | Self::RocAuc | Self::AveragePrecision | Self::AveragePrecisionOf(_), ..) => {
                self.of_probabilities(answers)?
            }
            _ => self.of_tally(&Tally::of(answers))?,
        };
        let remedy = "scale the targets down, or check the score's function";
        let not_finite = || Error::Incompatible { what: format!("the {self} is not a finite number"), remedy };
        if value.is_finite() { Ok(value) } else { Err(not_finite()) }
    }

    pub(crate) fn of_tally(self, tally: &Tally) -> Result<f64> {
        match self {
            Self::Accuracy => Ok(tally.accuracy()),
            Self::BalancedAccuracy => Ok(tally.balanced_accuracy()),
            Self::Precision(average) => tally.averaged(average, Tally::precision),
            Self::Recall(average) => tally.averaged(average, Tally::recall),
            Self::F1(average) => tally.averaged(average, Tally::f1),
            Self::Matthews => Ok(tally.matthews()),
            Self::Kappa => Ok(tally.kappa()),
            _ => Err(self.unsuited("predicted labels")),
        }
    }

    fn of_probabilities(self, answers: &Answers<'_>) -> Result<f64> {
        let (classes, n_classes) =
            answers.ranked_classes().ok_or_else(|| self.unsuited("labels without probabilities"))?;
        let rows = || answers.probabilities.chunks_exact(n_classes).zip(classes.iter().map(|&class| class as usize));
        let area = match self {
            Self::RocAuc => Ranking::roc_auc,
            Self::AveragePrecision => Ranking::average_precision,
            Self::AveragePrecisionOf(class) => {
                Error::require(class < n_classes, "class", class, format_args!("below {n_classes}"))?;
                return Ok(answers.ranking(class)?.average_precision());
            }
            Self::LogLoss => return Ok(mean(rows().map(|(row, class)| score::surprise(row[class])), answers.weights)),
            _ => {
                let squares = rows().map(|(row, class)| {
                    row.iter().enumerate().map(|(other, p)| (p - f64::from(other == class)).powi(2)).sum::<f64>()
                });
                return Ok(mean(squares, answers.weights) / if n_classes == 2 { 2.0 } else { 1.0 });
            }
        };
        let occurs = Tally::of(answers).actual;
        let judged = (0..n_classes).filter(|&class| if n_classes == 2 { class == 1 } else { occurs[class] > 0.0 });
        let areas = judged.map(|class| answers.ranking(class).map(|ranking| area(&ranking)));
        areas.collect::<Result<Vec<f64>>>().map(|areas| areas.iter().sum::<f64>() / areas.len() as f64)
    }

    fn unsuited(self, what: &str) -> Error {
        Error::Incompatible { what: format!("the {self} cannot be measured on {what}"), remedy: "choose another score" }
    }
}

impl Answers<'_> {
    /// Each row's true class and the number of classes, if there are probabilities to rank them by.
    fn ranked_classes(&self) -> Option<(&[u32], usize)> {
        let Targets::Classes { classes, n_classes } = self.truth else { return None };
        (!self.probabilities.is_empty()).then_some((classes, n_classes))
    }

    /// The rows in order of their probability of `class`.
    pub(crate) fn ranking(&self, class: usize) -> Result<Ranking> {
        let (classes, n_classes) = self.ranked_classes().ok_or_else(|| Error::Incompatible {
            what: "labels without probabilities cannot be ranked".to_owned(),
            remedy: "evaluate a model, or use `Evaluation::of_probabilities`",
        })?;
        let scores = self.probabilities[class..].iter().step_by(n_classes);
        let rows = scores.zip(classes).zip(self.weights);
        Ranking::of_rows(rows.map(|((&score, &own), &weight)| (score, own as usize == class, weight)).collect())
    }
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match self {
            Self::Precision(average) => average.qualify("precision"),
            Self::Recall(average) => average.qualify("recall"),
            Self::F1(average) => average.qualify("F1"),
            Self::Accuracy => "accuracy".to_owned(),
            Self::BalancedAccuracy => "balanced accuracy".to_owned(),
            Self::Matthews => "Matthews correlation".to_owned(),
            Self::Kappa => "kappa".to_owned(),
            Self::LogLoss => "log loss".to_owned(),
            Self::Brier => "Brier score".to_owned(),
            Self::RocAuc => "ROC AUC".to_owned(),
            Self::AveragePrecision => "average precision".to_owned(),
            Self::AveragePrecisionOf(class) => Average::Class(*class).qualify("average precision"),
            Self::MeanSquaredError => "mean squared error".to_owned(),
            Self::MeanAbsoluteError => "mean absolute error".to_owned(),
            Self::R2 => "R²".to_owned(),
            Self::Custom(name, _) => (*name).to_owned(),
        })
    }
}

fn mean(values: impl Iterator<Item = f64>, weights: &[f64]) -> f64 {
    values.zip(weights).map(|(value, weight)| value * weight).sum::<f64>() / weights.iter().sum::<f64>()
}

/// A share that is 0 where there is nothing to share.
fn share(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}
