//! The score to beat.

use std::marker::PhantomData;

use serde::{Deserialize, Serialize};
use tamiz_core::{
    Classification, Error, Features, Learner, MAX_STORED_TARGET, Model, Monitor, NamedKind, Result, Row, Sample,
    Schema, Targets, Task,
};

/// Ignores the columns, and gives the classes' shares of the training weight, or the mean target.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[doc(alias = "DummyClassifier", alias = "DummyRegressor")]
pub struct Baseline<T = Classification>(PhantomData<T>);

impl<T: Task> Baseline<T> {
    /// The baseline of whichever task the data has.
    pub fn new() -> Self {
        Self(PhantomData)
    }
}

impl<T: Task> Learner for Baseline<T> {
    type Task = T;
    type Model = BaselineModel;
    type Prepared<'a> = ();

    fn prepare(&self, _: Features<'_>, _: &Schema) -> Result<()> {
        Ok(())
    }

    fn fit_prepared(&self, (): &(), sample: Sample<'_, T>, monitor: &dyn Monitor) -> Result<BaselineModel> {
        let (mut outputs, total) = (vec![0.0; sample.n_outputs], sample.total_weight());
        for row in 0..sample.targets.len() {
            match sample.any_targets() {
                Targets::Classes { classes, .. } => outputs[classes[row] as usize] += sample.weight(row),
                Targets::Values(values) => outputs[0] += sample.weight(row) / total * values[row],
            }
        }
        outputs.iter_mut().filter(|_| T::HAS_CLASSES).for_each(|weight| *weight /= total);
        monitor.reached(1, 1).map(|()| BaselineModel { outputs })
    }
}

/// A fitted [`Baseline`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct BaselineModel {
    outputs: Vec<f64>,
}

impl Model for BaselineModel {
    fn n_outputs(&self) -> usize {
        self.outputs.len()
    }

    fn predict_row(&self, _: Row<'_>, out: &mut [f64]) -> Result<()> {
        out.copy_from_slice(&self.outputs);
        Ok(())
    }

    fn check(&self, _: &Schema, has_classes: bool) -> Result<()> {
        let valid = match has_classes {
            true => self.outputs.iter().all(|&p| p >= 0.0) && (self.outputs.iter().sum::<f64>() - 1.0).abs() < 1e-6,
            false => self.outputs.iter().all(|mean| mean.abs() <= MAX_STORED_TARGET),
        };
        Error::require_stored(valid, "a baseline's answer is out of range")
    }
}

impl NamedKind for BaselineModel {
    const KIND: &'static str = "baseline";
}
