//! One type for every built-in learner, for programs that choose among them at run time.

use std::fmt;
use std::sync::Arc;

use tamiz_core::{Classification, Features, Learner, Monitor, Result, Sample, Schema, Task};

use crate::AnyModel;

/// Any learner whose model is built in. Unlike learners can then be in one list, or one search. Cloning shares it.
pub struct AnyLearner<T: Task = Classification>(Arc<dyn Erased<T>>);

/// A learner together with its prepared features.
type Ready<'a, T> = Box<dyn Fn(Sample<'_, T>, &dyn Monitor) -> Result<AnyModel> + Sync + 'a>;

trait Erased<T: Task>: Send + Sync {
    fn ready<'a>(self: Arc<Self>, x: Features<'a>, schema: &Schema) -> Result<Ready<'a, T>>;
}

impl<L: Learner<Model: Into<AnyModel>> + Send + 'static> Erased<L::Task> for L {
    fn ready<'a>(self: Arc<Self>, x: Features<'a>, schema: &Schema) -> Result<Ready<'a, L::Task>> {
        let prepared = self.prepare(x, schema)?;
        Ok(Box::new(move |sample, monitor| self.fit_prepared(&prepared, sample, monitor).map(Into::into)))
    }
}

impl<T: Task> AnyLearner<T> {
    /// Hides the type of `learner`.
    pub fn new(learner: impl Learner<Task = T, Model: Into<AnyModel>> + Send + 'static) -> Self {
        Self(Arc::new(learner))
    }
}

impl<T: Task> Learner for AnyLearner<T> {
    type Task = T;
    type Model = AnyModel;
    type Prepared<'a> = Ready<'a, T>;

    fn prepare<'a>(&self, x: Features<'a>, schema: &Schema) -> Result<Ready<'a, T>> {
        Arc::clone(&self.0).ready(x, schema)
    }

    fn fit_prepared(&self, fit: &Ready<'_, T>, sample: Sample<'_, T>, monitor: &dyn Monitor) -> Result<AnyModel> {
        fit(sample, monitor)
    }
}

impl<T: Task> Clone for AnyLearner<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T: Task> fmt::Debug for AnyLearner<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("AnyLearner")
    }
}
