//! The trait that every learning algorithm implements.

use super::{Fitted, Model, Monitor, Outcome, Silent, Targets, Task};
use crate::{Dataset, Features, Result, Schema};

/// The targets and weights of one fit, with an entry for each prepared row.
#[derive(Debug, Clone, Copy)]
pub struct Sample<'a, T: Task> {
    /// Each row's class or number.
    pub targets: &'a [T::Target],
    /// The number of classes, or 1 for regression.
    pub n_outputs: usize,
    /// Each row's weight, or `None` if all are 1. A row of weight 0 must have no effect on the model.
    pub weights: Option<&'a [f64]>,
    /// 0 for a fit of its own. An ensemble gives each member another, so that their random choices differ.
    pub variant: u64,
}

impl<'a, T: Task> Sample<'a, T> {
    /// The targets in a form that code for both tasks can match on.
    pub fn any_targets(&self) -> Targets<'a> {
        T::targets(self.targets, self.n_outputs)
    }

    /// The seed that a learner set to `seed` should use for this sample.
    pub fn vary(&self, seed: u64) -> u64 {
        seed ^ self.variant.wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }

    /// The sum of the weights.
    pub fn total_weight(&self) -> f64 {
        self.weights.map_or(self.targets.len() as f64, |weights| weights.iter().sum())
    }

    /// The weight of one row.
    #[inline]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }
}

/// A configured learning algorithm. Users call [`fit`](Self::fit).
///
/// An implementation has two steps, so that an ensemble or a search can [`prepare`](Self::prepare) the features once
/// and [`fit_prepared`](Self::fit_prepared) many times with other weights.
pub trait Learner: Sync {
    /// [`Classification`](crate::Classification) or [`Regression`](crate::Regression).
    type Task: Task;
    /// What a fit returns.
    type Model: Model;
    /// The features in the form that suits the algorithm.
    type Prepared<'a>: Sync;

    /// Checks the settings, and does the work that depends on the features alone. `x` is aligned with `schema`.
    ///
    /// # Errors
    /// A setting is out of range, or the algorithm cannot use a column.
    fn prepare<'a>(&self, x: Features<'a>, schema: &Schema) -> Result<Self::Prepared<'a>>;

    /// Fits a model on the prepared rows.
    ///
    /// # Errors
    /// The sample does not suit the settings, or the monitor cancels.
    fn fit_prepared(
        &self,
        prepared: &Self::Prepared<'_>,
        sample: Sample<'_, Self::Task>,
        monitor: &dyn Monitor,
    ) -> Result<Self::Model>;

    /// Fits a model.
    ///
    /// # Errors
    /// A setting is out of range, or the algorithm cannot use the data.
    fn fit<O: Outcome<Task = Self::Task>>(&self, data: &Dataset<'_, O>) -> Result<Fitted<Self::Model, O>> {
        self.fit_with(data, &Silent)
    }

    /// Fits a model while `monitor` follows its progress.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit), and [`Error::Cancelled`](crate::Error::Cancelled) if the monitor says so.
    fn fit_with<O: Outcome<Task = Self::Task>>(
        &self,
        data: &Dataset<'_, O>,
        monitor: &dyn Monitor,
    ) -> Result<Fitted<Self::Model, O>> {
        let schema = data.schema();
        let prepared = self.prepare(schema.arrange(data.features().view())?, &schema);
        let model = prepared.and_then(|prepared| self.fit_prepared(&prepared, data.sample(), monitor));
        let model = model.map_err(|error| error.in_schema(&schema))?;
        Ok(Fitted::new_unchecked(schema, data.outcome().clone(), model))
    }
}
