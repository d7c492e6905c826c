//! Making probabilities mean what they say.

mod isotonic;
mod sigmoid;

use serde::{Deserialize, Serialize};
use tamiz_core::{
    Classification, Error, Features, Learner, Model, Monitor, NamedKind, Nested, Result, Row, Sample, Schema,
};

use self::isotonic::Isotonic;
use self::sigmoid::Sigmoid;
use crate::Folds;
use crate::problem::Problem;

/// The shape of the curve from a model's probability to the calibrated one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Calibration {
    /// A logistic curve (Platt, 1999), which needs few rows.
    Sigmoid,
    /// Any rising curve (Zadrozny and Elkan, 2002), which needs about a thousand.
    Isotonic,
}

/// A classifier whose probabilities are corrected by curves that are learned from its out-of-fold predictions.
///
/// Each class has a curve, against the rest, and the results are scaled to sum to 1. The model itself is fitted on all rows.
#[derive(Debug, Clone, PartialEq)]
#[doc(alias = "CalibratedClassifierCV")]
#[must_use]
pub struct Calibrated<L> {
    learner: L,
    method: Calibration,
    folds: Folds,
}

impl<L: Learner<Task = Classification>> Calibrated<L> {
    /// Calibrates `learner` on five stratified folds.
    pub fn new(learner: L, method: Calibration) -> Self {
        Self { learner, method, folds: Folds::default() }
    }

    /// With [`Calibration::Sigmoid`].
    pub fn sigmoid(learner: L) -> Self {
        Self::new(learner, Calibration::Sigmoid)
    }

    /// With [`Calibration::Isotonic`].
    pub fn isotonic(learner: L) -> Self {
        Self::new(learner, Calibration::Isotonic)
    }

    /// The folds that the curves are learned on.
    pub fn folds(self, folds: Folds) -> Self {
        Self { folds, ..self }
    }
}

impl<L: Learner<Task = Classification>> Learner for Calibrated<L> {
    type Task = Classification;
    type Model = CalibratedModel<L::Model>;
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
        let (trial, model) = Problem::inside(x, sample).rehearse_and_fit(&self.learner, &self.folds, monitor)?;
        let curve = |class: usize| match trial.with_answers(|answers| answers.ranking(class)) {
            Ok(ranking) if self.method == Calibration::Isotonic => Curve::Isotonic(Isotonic::fit(ranking.steps())),
            Ok(_) => Curve::Sigmoid(Sigmoid::fit(&trial, class)),
            Err(_) => Curve::Constant { is_certain: trial.truth[0] as usize == class },
        };
        Ok(CalibratedModel { method: self.method, curves: (0..sample.n_outputs).map(curve).collect(), model })
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
enum Curve {
    /// For a class that had all of the rows, or none.
    Constant {
        is_certain: bool,
    },
    Sigmoid(Sigmoid),
    Isotonic(Isotonic),
}

/// A fitted [`Calibrated`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(bound = "M: Nested")]
pub struct CalibratedModel<M> {
    method: Calibration,
    curves: Vec<Curve>,
    #[serde(serialize_with = "M::serialize_nested", deserialize_with = "M::deserialize_nested")]
    model: M,
}

impl<M> CalibratedModel<M> {
    /// The shape of its curves.
    pub fn method(&self) -> Calibration {
        self.method
    }

    /// The model whose probabilities are corrected.
    pub fn inner(&self) -> &M {
        &self.model
    }

    /// The same with its model inside a type that can hold several kinds.
    pub fn map_model<Any>(self, convert: impl FnOnce(M) -> Any) -> CalibratedModel<Any> {
        CalibratedModel { method: self.method, curves: self.curves, model: convert(self.model) }
    }

    fn correct(&self, probabilities: &mut [f64]) {
        tamiz_core::scratch::with_zeros(probabilities.len(), |corrected| {
            let odds = sigmoid::log_odds(probabilities);
            for (class, (curve, corrected)) in self.curves.iter().zip(&mut *corrected).enumerate() {
                *corrected = match curve {
                    Curve::Constant { is_certain } => f64::from(*is_certain),
                    Curve::Sigmoid(curve) => curve.at(odds(class)),
                    Curve::Isotonic(curve) => curve.at(probabilities[class]),
                };
            }
            drop(odds);
            // Where every curve gives 0, the model's own probabilities are all that is known.
            let total: f64 = corrected.iter().sum();
            probabilities.iter_mut().zip(corrected).filter(|_| total > 0.0).for_each(|(p, own)| *p = *own / total);
        });
    }
}

impl<M: Model> Model for CalibratedModel<M> {
    fn n_outputs(&self) -> usize {
        self.model.n_outputs()
    }

    fn predict_row(&self, row: Row<'_>, out: &mut [f64]) -> Result<()> {
        self.model.predict_row(row, out).map(|()| self.correct(out))
    }

    fn predict_batch(&self, x: &Features<'_>, out: &mut [f64]) -> Result<()> {
        self.model.predict_batch(x, out)?;
        out.chunks_exact_mut(self.n_outputs()).for_each(|row| self.correct(row));
        Ok(())
    }

    fn check(&self, schema: &Schema, has_classes: bool) -> Result<()> {
        let is_valid = |curve: &Curve| match curve {
            Curve::Constant { .. } => true,
            Curve::Sigmoid(curve) => curve.is_valid(),
            Curve::Isotonic(curve) => curve.is_valid(),
        };
        let valid = has_classes && self.curves.len() == self.n_outputs() && self.curves.iter().all(is_valid);
        Error::require_stored(valid, "its calibration curves are out of range or shape")?;
        self.model.check(schema, has_classes)
    }
}

impl<M: Model> NamedKind for CalibratedModel<M> {
    const KIND: &'static str = "calibrated";
}
