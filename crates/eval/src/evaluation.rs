//! Predictions beside the truth.

use tamiz_core::ndarray::{Array2, ArrayView2};
use tamiz_core::{Classes, Dataset, Error, Fitted, Model, Outcome, Result, Sample, Sequence, Values, most_likely};

use crate::trial::Trial;
use crate::{ConfusionMatrix, Ranking, Score};

/// Predicts `data`, and sets the predictions beside its targets. A label that the model lacks counts as a class that it
/// never predicts.
///
/// # Errors
/// The rows do not match the model's schema.
pub fn evaluate<M: Model, O: Outcome>(model: &Fitted<M, O>, data: &Dataset<'_, O>) -> Result<Evaluation<O>> {
    let outcome = model.outcome().union(data.outcome())?;
    let truth = data.targets_among(&outcome)?;
    let sample = Sample { targets: &truth, n_outputs: outcome.n_outputs(), weights: data.weights(), variant: 0 };
    let rows: Vec<usize> = (0..data.n_rows()).filter(|&row| sample.weight(row) > 0.0).collect();
    let mut trial = model.on_aligned(data.into(), |model, x| Trial::run(model, x, sample, rows))?;
    if outcome != *model.outcome() {
        let translate = |target| outcome.translate(model.outcome(), target).expect("a union has every class");
        trial.predicted.iter_mut().for_each(|target| *target = translate(*target));
        trial.widen(&outcome.places_of(model.outcome()));
    }
    Ok(Evaluation { outcome, trial })
}

/// What a model said of some rows, and what was true. It prints as a report. Rows of weight 0 are not in it.
#[derive(Debug, Clone)]
pub struct Evaluation<O: Outcome> {
    pub(crate) outcome: O,
    pub(crate) trial: Trial<O::Task>,
}

impl<O: Outcome> Evaluation<O> {
    /// Pairs the targets of two datasets of one outcome.
    fn of_targets(outcome: O, truth: &Dataset<'_, O>, predicted: &Dataset<'_, O>) -> Result<Self> {
        Error::require_length("predictions", predicted.n_rows(), truth.n_rows())?;
        let trial = Trial {
            rows: (0..truth.n_rows()).collect(),
            truth: truth.targets_among(&outcome)?,
            predicted: predicted.targets_among(&outcome)?,
            probabilities: Vec::new(),
            weights: vec![1.0; truth.n_rows()],
            n_outputs: outcome.n_outputs(),
        };
        Ok(Self { outcome, trial })
    }

    /// The same predictions with these weights.
    ///
    /// # Errors
    /// As for [`Dataset::with_weights`].
    #[doc(alias = "sample_weight")]
    pub fn with_weights(mut self, weights: impl Sequence<Item = f64>) -> Result<Self> {
        let checked = Dataset::new(no_features(self.n_rows()), vec![(); self.n_rows()])?.with_weights(weights)?;
        self.trial.weights = checked.weights().unwrap_or_default().to_vec();
        let kept = (0..self.n_rows()).filter(|&at| self.trial.weights[at] > 0.0).map(|at| (&self.trial, at));
        Ok(Self { trial: Trial::gathered(&kept.collect::<Vec<_>>()), outcome: self.outcome })
    }

    /// One score.
    ///
    /// # Errors
    /// It is of the other task, or needs probabilities that are not known, or is an area and the rows are of one class.
    pub fn score(&self, score: Score) -> Result<f64> {
        self.trial.score(score)
    }

    /// The number of predictions.
    pub fn n_rows(&self) -> usize {
        self.trial.rows.len()
    }

    /// For each prediction, the number of its row in the data.
    pub fn rows(&self) -> &[usize] {
        &self.trial.rows
    }

    /// The true labels or numbers.
    pub fn truth(&self) -> Vec<O::Prediction> {
        self.trial.truth.iter().map(|&target| self.outcome.prediction(target)).collect()
    }

    /// The predicted labels or numbers.
    pub fn predictions(&self) -> Vec<O::Prediction> {
        self.trial.predicted.iter().map(|&target| self.outcome.prediction(target)).collect()
    }
}

impl<L: Ord + Clone> Evaluation<Classes<L>> {
    /// Labels that were predicted elsewhere.
    ///
    /// # Errors
    /// There are none, or the lengths differ.
    pub fn of_labels(truth: impl Sequence<Item = L>, predicted: impl Sequence<Item = L>) -> Result<Self> {
        let (truth, predicted) = (labelled(&truth.items())?, labelled(&predicted.items())?);
        Self::of_targets(truth.outcome().union(predicted.outcome())?, &truth, &predicted)
    }

    /// Probabilities that were predicted elsewhere, with a column for each of the sorted `classes`.
    ///
    /// # Errors
    /// The shapes do not agree, the classes are not sorted, or a probability is not from 0 to 1.
    pub fn of_probabilities<'a>(
        truth: impl Sequence<Item = L>,
        probabilities: impl Into<ArrayView2<'a, f64>>,
        classes: &[L],
    ) -> Result<Self> {
        let (truth, probabilities) = (labelled(&truth.items())?, probabilities.into());
        let in_order = !classes.is_empty() && classes.is_sorted_by(|a, b| a < b);
        Error::require(in_order, "the list of classes", format_args!("not in order"), "sorted and distinct")?;
        if probabilities.ncols() != classes.len() {
            return Err(Error::WrongOutputLength { expected: classes.len(), found: probabilities.ncols() });
        }
        if let Some(((row, class), _)) = probabilities.indexed_iter().find(|(_, p)| !(0.0..=1.0).contains(*p)) {
            return Err(Error::in_cell(row, class, "is no probability: give a number from 0 to 1"));
        }
        let (classes, flat) = (Classes::try_from(classes.to_vec())?, probabilities.iter().copied().collect::<Vec<_>>());
        let likeliest: Vec<L> = flat.chunks_exact(classes.len()).map(|row| classes[most_likely(row)].clone()).collect();
        let mut evaluation = Self::of_targets(classes.union(truth.outcome())?, &truth, &labelled(&likeliest)?)?;
        evaluation.trial.probabilities = flat;
        evaluation.trial.widen(&evaluation.outcome.places_of(&classes));
        Ok(evaluation)
    }

    /// The labels of the model and of the data, sorted.
    pub fn classes(&self) -> &[L] {
        &self.outcome
    }

    /// A row for each prediction and a column for each class, if probabilities are known.
    pub fn probabilities(&self) -> Option<ArrayView2<'_, f64>> {
        ArrayView2::from_shape((self.n_rows(), self.outcome.len()), &self.trial.probabilities).ok()
    }

    /// Which classes were taken for which.
    pub fn confusion(&self) -> ConfusionMatrix<L> {
        ConfusionMatrix::new(self.outcome.to_vec(), &self.trial.answers())
    }

    /// The rows in order of their probability of `label`, which gives the ROC, precision-recall and reliability curves.
    ///
    /// # Errors
    /// There is no such class, probabilities are not known, or the rows are all in the class or all outside it.
    pub fn ranking<Q: Ord + ?Sized>(&self, label: &Q) -> Result<Ranking>
    where
        L: std::borrow::Borrow<Q>,
    {
        self.trial.with_answers(|answers| answers.ranking(self.outcome.position(label)?))
    }
}

impl Evaluation<Values> {
    /// Numbers that were predicted elsewhere.
    ///
    /// # Errors
    /// There are none, the lengths differ, or one is not finite.
    pub fn of_values(truth: impl Sequence<Item = f64>, predicted: impl Sequence<Item = f64>) -> Result<Self> {
        let checked = |values: &[f64]| Dataset::regression(no_features(values.len()), values);
        Self::of_targets(Values, &checked(&truth.items())?, &checked(&predicted.items())?)
    }
}

/// A [`Dataset`] is where labels are numbered and targets and weights are checked, and it needs a column.
fn no_features(n_rows: usize) -> Array2<f32> {
    Array2::zeros((n_rows, 1))
}

fn labelled<L: Ord + Clone>(labels: &[L]) -> Result<Dataset<'static, Classes<L>>> {
    Dataset::new(no_features(labels.len()), labels)
}
