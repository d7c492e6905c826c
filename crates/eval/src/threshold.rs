//! Predicting a class from a chosen probability on, and not only where it is the likeliest.

use std::borrow::Borrow;

use serde::{Deserialize, Serialize};
use tamiz_core::{
    Classification, Classifier, Error, Features, Fitted, Learner, Model, Monitor, NamedKind, Nested, Result, Row,
    Sample, Schema,
};

use crate::problem::Problem;
use crate::scores::Tally;
use crate::trial::Trial;
use crate::{Folds, Score};

/// A classifier that predicts one class wherever its probability reaches a threshold, and otherwise the likeliest of the
/// others. The probabilities do not change.
#[derive(Debug, Clone)]
#[doc(alias = "FixedThresholdClassifier", alias = "TunedThresholdClassifierCV")]
#[must_use]
pub struct Thresholded<L> {
    learner: L,
    class: Option<usize>,
    choice: Choice,
    folds: Folds,
}

#[derive(Debug, Clone, Copy)]
enum Choice {
    Fixed(f64),
    Tuned(Score),
}

impl<L: Learner<Task = Classification>> Thresholded<L> {
    /// With a given threshold, from 0 to 1.
    pub fn at(learner: L, threshold: f64) -> Self {
        Self { learner, class: None, choice: Choice::Fixed(threshold), folds: Folds::default() }
    }

    /// With the threshold that gives the best `score` on out-of-fold predictions. The score must be one of labels.
    pub fn tuned(learner: L, score: Score) -> Self {
        Self { choice: Choice::Tuned(score), ..Self::at(learner, 0.5) }
    }

    /// The class's position among the sorted labels. The default is the last, as of `true`, `1` or `yes`.
    pub fn class(self, class: usize) -> Self {
        Self { class: Some(class), ..self }
    }

    /// The folds for tuning. The default is five stratified ones.
    pub fn folds(self, folds: Folds) -> Self {
        Self { folds, ..self }
    }
}

impl<L: Learner<Task = Classification>> Learner for Thresholded<L> {
    type Task = Classification;
    type Model = ThresholdModel<L::Model>;
    type Prepared<'a> = (Features<'a>, Schema);

    fn prepare<'a>(&self, x: Features<'a>, schema: &Schema) -> Result<Self::Prepared<'a>> {
        Ok((x, schema.clone()))
    }

    fn fit_prepared(
        &self,
        x: &Self::Prepared<'_>,
        sample: Sample<'_, Classification>,
        monitor: &dyn Monitor,
    ) -> Result<Self::Model> {
        let (problem, class) = (Problem::inside(x, sample), self.class.unwrap_or(sample.n_outputs - 1));
        Error::require(class < sample.n_outputs, "the class", class, "a position among the sorted labels")?;
        match self.choice {
            Choice::Fixed(threshold) => Ok(ThresholdModel {
                class,
                threshold: checked(threshold)?,
                model: problem.fit(&self.learner, monitor)?,
            }),
            Choice::Tuned(score) => {
                let (trial, model) = problem.rehearse_and_fit(&self.learner, &self.folds, monitor)?;
                Ok(ThresholdModel { class, threshold: best_threshold(trial, class, score)?, model })
            }
        }
    }
}

fn checked(threshold: f64) -> Result<f64> {
    Error::require((0.0..=1.0).contains(&threshold), "the threshold", threshold, "from 0 to 1").map(|()| threshold)
}

fn likeliest_other(probabilities: &[f64], class: usize) -> usize {
    let others = (0..probabilities.len()).filter(|&other| other != class);
    others.reduce(|best, next| if probabilities[next] > probabilities[best] { next } else { best }).unwrap_or(class)
}

/// Lowers the threshold past one probability at a time, and stops halfway to the next. A tie goes to the one nearest a half.
fn best_threshold(mut trial: Trial<Classification>, class: usize, score: Score) -> Result<f64> {
    let rows = trial.probabilities.chunks_exact(trial.n_outputs);
    let own: Vec<f64> = rows.clone().map(|row| row[class].min(1.0)).collect();
    trial.predicted = rows.map(|row| likeliest_other(row, class) as u32).collect();
    let mut order: Vec<usize> = (0..own.len()).collect();
    order.sort_by(|&a, &b| own[b].total_cmp(&own[a]));

    trial.with_answers(|answers| {
        let (mut tally, mut best, mut n_accepted) = (Tally::of(answers), (f64::NEG_INFINITY, 0.5f64), 0);
        for tied in order.chunk_by(|&a, &b| own[a] == own[b]) {
            for &row in tied {
                tally.add(trial.truth[row] as usize, trial.predicted[row] as usize, -answers.weights[row]);
                tally.add(trial.truth[row] as usize, class, answers.weights[row]);
            }
            n_accepted += tied.len();
            let (lowest, next) = (own[tied[0]], order.get(n_accepted).map_or(0.0, |&row| own[row]));
            let threshold = Some(lowest.midpoint(next)).filter(|&middle| middle > next).unwrap_or(lowest);
            let merit = score.of_tally(&tally)?;
            if (merit, (best.1 - 0.5).abs()) > (best.0, (threshold - 0.5).abs()) {
                best = (merit, threshold);
            }
        }
        Ok(best.1)
    })
}

/// A fitted [`Thresholded`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(bound = "M: Nested")]
pub struct ThresholdModel<M> {
    class: usize,
    threshold: f64,
    #[serde(serialize_with = "M::serialize_nested", deserialize_with = "M::deserialize_nested")]
    model: M,
}

impl<M> ThresholdModel<M> {
    /// The position of the class among the sorted labels.
    pub fn class(&self) -> usize {
        self.class
    }

    /// The least probability at which the class is predicted.
    pub fn threshold(&self) -> f64 {
        self.threshold
    }

    /// The model that gives the probabilities.
    pub fn inner(&self) -> &M {
        &self.model
    }

    /// The same with its model inside a type that can hold several kinds.
    pub fn map_model<Any>(self, convert: impl FnOnce(M) -> Any) -> ThresholdModel<Any> {
        ThresholdModel { class: self.class, threshold: self.threshold, model: convert(self.model) }
    }
}

impl<M: Model> Model for ThresholdModel<M> {
    fn n_outputs(&self) -> usize {
        self.model.n_outputs()
    }

    fn predict_row(&self, row: Row<'_>, out: &mut [f64]) -> Result<()> {
        self.model.predict_row(row, out)
    }

    fn predict_batch(&self, x: &Features<'_>, out: &mut [f64]) -> Result<()> {
        self.model.predict_batch(x, out)
    }

    fn decide(&self, probabilities: &[f64]) -> usize {
        if probabilities[self.class] >= self.threshold {
            self.class
        } else {
            likeliest_other(probabilities, self.class)
        }
    }

    fn check(&self, schema: &Schema, has_classes: bool) -> Result<()> {
        let valid = has_classes && self.class < self.n_outputs() && checked(self.threshold).is_ok();
        Error::require_stored(valid, "its threshold or its class is out of range")?;
        self.model.check(schema, has_classes)
    }
}

impl<M: Model> NamedKind for ThresholdModel<M> {
    const KIND: &'static str = "threshold";
}

/// Setting a threshold on a classifier that is fitted already.
pub trait WithThreshold<M, L> {
    /// The classifier that predicts `label` wherever its probability reaches `threshold`.
    ///
    /// # Errors
    /// There is no such class, or the threshold is not from 0 to 1.
    fn with_threshold<Q: Ord + ?Sized>(self, label: &Q, threshold: f64) -> Result<Classifier<ThresholdModel<M>, L>>
    where
        L: Borrow<Q>;
}

impl<M: Model, L: Ord + Clone> WithThreshold<M, L> for Classifier<M, L> {
    fn with_threshold<Q: Ord + ?Sized>(self, label: &Q, threshold: f64) -> Result<Classifier<ThresholdModel<M>, L>>
    where
        L: Borrow<Q>,
    {
        let (schema, classes, model) = self.into_parts();
        let model = ThresholdModel { class: classes.position(label)?, threshold: checked(threshold)?, model };
        Fitted::new(schema, classes, model)
    }
}
