//! Which classes are taken for which, and the scores that follow from that.

use std::collections::BTreeMap;

use tamiz_core::{Error, Result, Targets};

use super::{Answers, share};

/// How the classes' precisions, recalls or F1 scores become one number.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Average {
    /// The mean over the classes that occur in the truth or in the predictions.
    Macro,
    /// The mean, weighted by each class's rows.
    Weighted,
    /// The score of all classes' counts together, which equals the accuracy.
    Micro,
    /// The score of the class at this position among the sorted labels.
    #[doc(alias = "binary", alias = "pos_label")]
    Class(usize),
}

impl Average {
    pub(super) fn qualify(self, score: &str) -> String {
        match self {
            Self::Macro => format!("macro {score}"),
            Self::Weighted => format!("weighted {score}"),
            Self::Micro => format!("micro {score}"),
            Self::Class(class) => format!("{score} of class {class}"),
        }
    }
}

/// The diagonal and the margins of a confusion matrix, which are all that its scores need.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Tally {
    hits: Vec<f64>,
    pub(super) actual: Vec<f64>,
    predicted: Vec<f64>,
}

/// Each row's true class, predicted class and weight.
fn rows<'a>(answers: &Answers<'a>) -> impl Iterator<Item = (usize, usize, f64)> + use<'a> {
    let [truth, predicted] = [answers.truth, answers.predicted].map(|targets| match targets {
        Targets::Classes { classes, .. } => classes,
        Targets::Values(_) => &[],
    });
    let rows = truth.iter().zip(predicted).zip(answers.weights);
    rows.map(|((&truth, &predicted), &weight)| (truth as usize, predicted as usize, weight))
}

impl Tally {
    pub(crate) fn of(answers: &Answers<'_>) -> Self {
        let n_classes = if let Targets::Classes { n_classes, .. } = answers.truth { n_classes } else { 0 };
        let [hits, actual, predicted] = [(); 3].map(|()| vec![0.0; n_classes]);
        let mut tally = Self { hits, actual, predicted };
        rows(answers).for_each(|(truth, predicted, weight)| tally.add(truth, predicted, weight));
        tally
    }

    /// A negative weight takes a row back.
    pub(crate) fn add(&mut self, truth: usize, predicted: usize, weight: f64) {
        self.actual[truth] += weight;
        self.predicted[predicted] += weight;
        self.hits[truth] += if truth == predicted { weight } else { 0.0 };
    }

    fn total(&self) -> f64 {
        self.actual.iter().sum()
    }

    pub(super) fn accuracy(&self) -> f64 {
        share(self.hits.iter().sum(), self.total()).min(1.0)
    }

    pub(super) fn precision(&self, class: usize) -> f64 {
        share(self.hits[class], self.predicted[class])
    }

    pub(super) fn recall(&self, class: usize) -> f64 {
        share(self.hits[class], self.actual[class])
    }

    pub(super) fn f1(&self, class: usize) -> f64 {
        share(2.0 * self.hits[class], self.actual[class] + self.predicted[class])
    }

    pub(super) fn balanced_accuracy(&self) -> f64 {
        self.mean_of(Self::recall, |class| f64::from(self.actual[class] > 0.0))
    }

    pub(super) fn averaged(&self, average: Average, score: fn(&Self, usize) -> f64) -> Result<f64> {
        Ok(match average {
            Average::Macro => self.mean_of(score, |class| f64::from(self.actual[class] + self.predicted[class] > 0.0)),
            Average::Weighted => self.mean_of(score, |class| self.actual[class]),
            Average::Micro => self.accuracy(),
            Average::Class(class) => {
                Error::require(class < self.hits.len(), "the class", class, "a position among the sorted labels")?;
                score(self, class)
            }
        })
    }

    fn mean_of(&self, score: fn(&Self, usize) -> f64, weight: impl Fn(usize) -> f64) -> f64 {
        let classes = 0..self.hits.len();
        share(classes.clone().map(|class| weight(class) * score(self, class)).sum(), classes.map(weight).sum())
    }

    /// The chance that classes drawn from two margins differ.
    fn disagreement(a: &[f64], b: &[f64]) -> f64 {
        let (total_a, total_b) = (a.iter().sum::<f64>(), b.iter().sum::<f64>());
        a.iter().zip(b).map(|(a, b)| a / total_a * ((total_b - b) / total_b)).sum()
    }

    fn beyond_chance(&self) -> f64 {
        Self::disagreement(&self.actual, &self.predicted) - (1.0 - self.accuracy())
    }

    pub(super) fn matthews(&self) -> f64 {
        let [actual, predicted] = [&self.actual, &self.predicted].map(|margin| Self::disagreement(margin, margin));
        share(self.beyond_chance(), (actual * predicted).sqrt())
    }

    pub(super) fn kappa(&self) -> f64 {
        share(self.beyond_chance(), Self::disagreement(&self.actual, &self.predicted))
    }
}

/// The weight of the rows of each true class that were given each predicted class. Classes are positions in
/// [`labels`](Self::labels). It prints with the truth down the side.
#[derive(Debug, Clone, PartialEq)]
pub struct ConfusionMatrix<L> {
    labels: Vec<L>,
    cells: BTreeMap<(usize, usize), f64>,
    tally: Tally,
}

impl<L> ConfusionMatrix<L> {
    pub(crate) fn new(labels: Vec<L>, answers: &Answers<'_>) -> Self {
        let mut cells = BTreeMap::new();
        rows(answers).for_each(|(truth, predicted, weight)| *cells.entry((truth, predicted)).or_default() += weight);
        Self { labels, cells, tally: Tally::of(answers) }
    }

    /// The labels, sorted.
    pub fn labels(&self) -> &[L] {
        &self.labels
    }

    /// One cell.
    pub fn count(&self, truth: usize, predicted: usize) -> f64 {
        self.cells.get(&(truth, predicted)).copied().unwrap_or(0.0)
    }

    /// The true class, the predicted class and the count of each cell that is not 0.
    pub fn cells(&self) -> impl Iterator<Item = (usize, usize, f64)> {
        self.cells.iter().map(|(&(truth, predicted), &count)| (truth, predicted, count))
    }

    /// Each class's precision.
    pub fn precisions(&self) -> Vec<f64> {
        self.of_each(Tally::precision)
    }

    /// Each class's recall.
    pub fn recalls(&self) -> Vec<f64> {
        self.of_each(Tally::recall)
    }

    /// Each class's F1 score.
    pub fn f1_scores(&self) -> Vec<f64> {
        self.of_each(Tally::f1)
    }

    /// The weight of each class's rows.
    pub fn supports(&self) -> &[f64] {
        &self.tally.actual
    }

    fn of_each(&self, score: fn(&Tally, usize) -> f64) -> Vec<f64> {
        (0..self.labels.len()).map(|class| score(&self.tally, class)).collect()
    }
}
