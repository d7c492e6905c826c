//! Classification and regression, and the labels that only the edges see.

use std::borrow::Borrow;
use std::collections::BTreeSet;
use std::fmt::Debug;

use serde::{Deserialize, Serialize};

use super::{Model, most_likely, outputs_of};
use crate::{Error, Features, Result};

/// The most classes that a dataset may have.
pub const MAX_CLASSES: usize = 1 << 16;

/// What a learner learns: [`Classification`] or [`Regression`].
pub trait Task: Debug + Copy + Default + PartialEq + Send + Sync + 'static {
    /// Whether the targets are classes.
    const HAS_CLASSES: bool;
    /// One row's target.
    type Target: Debug + Copy + PartialEq + Send + Sync;

    /// The targets in a form that code for both tasks can match on.
    fn targets(targets: &[Self::Target], n_outputs: usize) -> Targets<'_>;

    /// The class or number that `model` predicts where it gives these outputs.
    fn decide(model: &impl Model, outputs: &[f64]) -> Self::Target;

    /// The class or number that `model` predicts for each row.
    ///
    /// # Errors
    /// The model cannot use a row.
    fn predict(model: &impl Model, x: &Features<'_>) -> Result<Vec<Self::Target>>;
}

/// Predicting one of several classes, numbered from 0.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Classification;

/// Predicting a number.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Regression;

impl Task for Classification {
    const HAS_CLASSES: bool = true;
    type Target = u32;

    fn targets(classes: &[u32], n_classes: usize) -> Targets<'_> {
        Targets::Classes { classes, n_classes }
    }

    fn decide(model: &impl Model, probabilities: &[f64]) -> u32 {
        model.decide(probabilities) as u32
    }

    fn predict(model: &impl Model, x: &Features<'_>) -> Result<Vec<u32>> {
        let mut classes = vec![0; x.n_rows()];
        model.predict_classes(x, &mut classes).map(|()| classes)
    }
}

impl Task for Regression {
    const HAS_CLASSES: bool = false;
    type Target = f64;

    fn targets(values: &[f64], _: usize) -> Targets<'_> {
        Targets::Values(values)
    }

    fn decide(_: &impl Model, outputs: &[f64]) -> f64 {
        outputs[0]
    }

    fn predict(model: &impl Model, x: &Features<'_>) -> Result<Vec<f64>> {
        outputs_of(model, x)
    }
}

/// The targets of either task.
#[derive(Debug, Clone, Copy)]
pub enum Targets<'a> {
    /// A class for each row.
    Classes {
        /// Each row's class, below `n_classes`.
        classes: &'a [u32],
        /// The number of classes, of which some may have no rows.
        n_classes: usize,
    },
    /// A number for each row.
    Values(&'a [f64]),
}

impl Targets<'_> {
    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        match self {
            Self::Classes { classes, .. } => classes.len(),
            Self::Values(values) => values.len(),
        }
    }

    /// The loss of a model's `outputs` on `row`: 1 for a wrong class and 0 for the right one, or the squared error.
    #[inline]
    pub fn loss(&self, row: usize, outputs: &[f64]) -> f64 {
        match self {
            Self::Classes { classes, .. } => f64::from(u8::from(most_likely(outputs) != classes[row] as usize)),
            Self::Values(values) => (values[row] - outputs[0]).powi(2),
        }
    }
}

/// What the user gets back from a prediction: one of [`Classes`], or one of the [`Values`].
pub trait Outcome: Clone + PartialEq {
    /// The task that predicts it.
    type Task: Task;
    /// One prediction.
    type Prediction;

    /// How many numbers a model gives for one row.
    fn n_outputs(&self) -> usize;

    /// The prediction that a model's outputs for one row stand for.
    fn decide(&self, outputs: &[f64]) -> Self::Prediction;

    /// The label of a class, or the number itself.
    fn prediction(&self, target: <Self::Task as Task>::Target) -> Self::Prediction;

    /// The target of this outcome that means what `target` does in `other`, if there is one.
    fn translate(&self, other: &Self, target: <Self::Task as Task>::Target) -> Option<<Self::Task as Task>::Target>;

    /// The outcome that has the classes of both.
    ///
    /// # Errors
    /// They are too many.
    fn union(&self, other: &Self) -> Result<Self>;

    /// Where each output of `part` is among this outcome's, which has them all.
    fn places_of(&self, part: &Self) -> Vec<usize>;

    /// The sorted labels, if this outcome has labels.
    fn as_classes(&self) -> Option<&[Self::Prediction]>;
}

/// The distinct labels of a classification problem, sorted. A label's position is its class.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Vec<L>", bound(deserialize = "L: Ord + Deserialize<'de>"))]
pub struct Classes<L>(Vec<L>);

impl<L> Classes<L> {
    /// The class of `label`.
    ///
    /// # Errors
    /// It is not among the labels.
    pub fn position<Q: Ord + ?Sized>(&self, label: &Q) -> Result<usize>
    where
        L: Borrow<Q>,
    {
        let what = || "the model does not have that class".to_owned();
        let found = self.binary_search_by(|known| known.borrow().cmp(label));
        found.map_err(|_| Error::Incompatible { what: what(), remedy: "pick one of `classes()`" })
    }

    pub(crate) fn map<M>(self, keep_order: impl Fn(L) -> M) -> Classes<M> {
        Classes(self.0.into_iter().map(keep_order).collect())
    }
}

impl<L: Ord> TryFrom<Vec<L>> for Classes<L> {
    type Error = Error;

    fn try_from(labels: Vec<L>) -> Result<Self> {
        Error::require_stored((1..=MAX_CLASSES).contains(&labels.len()), "the number of labels is out of range")?;
        Error::require_stored(labels.is_sorted_by(|a, b| a < b), "the labels are not sorted")?;
        Ok(Self(labels))
    }
}

impl<L> std::ops::Deref for Classes<L> {
    type Target = [L];

    fn deref(&self) -> &[L] {
        &self.0
    }
}

impl<L: Ord + Clone> Outcome for Classes<L> {
    type Task = Classification;
    type Prediction = L;

    fn n_outputs(&self) -> usize {
        self.len()
    }

    fn decide(&self, probabilities: &[f64]) -> L {
        self[most_likely(probabilities)].clone()
    }

    fn prediction(&self, class: u32) -> L {
        self[class as usize].clone()
    }

    fn translate(&self, other: &Self, class: u32) -> Option<u32> {
        self.binary_search(&other[class as usize]).ok().map(|class| class as u32)
    }

    fn union(&self, other: &Self) -> Result<Self> {
        let labels: BTreeSet<&L> = self.iter().chain(other.iter()).collect();
        Error::require_at_most("classes", labels.len(), MAX_CLASSES, "check that the labels are the model's")?;
        Ok(Self(labels.into_iter().cloned().collect()))
    }

    fn places_of(&self, part: &Self) -> Vec<usize> {
        part.iter().map(|label| self.partition_point(|other| other < label)).collect()
    }

    fn as_classes(&self) -> Option<&[L]> {
        Some(self)
    }
}

/// The outcome of regression: any number.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Values;

impl Outcome for Values {
    type Task = Regression;
    type Prediction = f64;

    fn n_outputs(&self) -> usize {
        1
    }

    fn decide(&self, outputs: &[f64]) -> f64 {
        outputs[0]
    }

    fn prediction(&self, value: f64) -> f64 {
        value
    }

    fn translate(&self, _: &Self, value: f64) -> Option<f64> {
        Some(value)
    }

    fn union(&self, _: &Self) -> Result<Self> {
        Ok(Self)
    }

    fn places_of(&self, _: &Self) -> Vec<usize> {
        vec![0]
    }

    fn as_classes(&self) -> Option<&[f64]> {
        None
    }
}
