//! Steps and then a learner, fitted and saved as one.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Stage, Step};
use crate::{
    Error, Features, Fitted, Learner, Model, Monitor, NamedKind, Nested, Outcome, Result, Row, Sample, Schema,
};

/// A row passes the steps by nested calls, so their number is limited.
const MAX_STEPS: usize = 100;

/// Preprocessing steps and a learner, which together are a learner.
///
/// The steps learn from the training rows alone, and the fitted model applies them to whatever it is asked about.
#[derive(Debug, Clone)]
#[must_use]
pub struct Pipeline<L = ()> {
    steps: Vec<Arc<dyn Step>>,
    learner: L,
}

impl Pipeline {
    /// A pipeline with no steps yet.
    pub fn new() -> Self {
        Self { steps: Vec::new(), learner: () }
    }

    /// Adds a step after the others.
    pub fn step(mut self, step: impl Step + 'static) -> Self {
        self.steps.push(Arc::new(step));
        self
    }

    /// Ends the pipeline with a learner.
    pub fn learner<L: Learner>(self, learner: L) -> Pipeline<L> {
        Pipeline { steps: self.steps, learner }
    }
}

impl Default for Pipeline {
    fn default() -> Self {
        Self::new()
    }
}

impl<L: Learner> Learner for Pipeline<L> {
    type Task = L::Task;
    type Model = PipelineModel<L::Model>;
    type Prepared<'a> = (Features<'a>, Schema);

    fn prepare<'a>(&self, x: Features<'a>, schema: &Schema) -> Result<Self::Prepared<'a>> {
        Error::require_at_most("steps", self.steps.len(), MAX_STEPS, "give one step several columns")?;
        Ok((x, schema.clone()))
    }

    fn fit_prepared(
        &self,
        (x, schema): &Self::Prepared<'_>,
        sample: Sample<'_, L::Task>,
        monitor: &dyn Monitor,
    ) -> Result<Self::Model> {
        let (mut x, mut schema, mut stages) = (x.view(), schema.clone(), Vec::new());
        for step in &self.steps {
            let stage = step.learn(&x, &schema, sample.weights)?;
            let output = stage.output_schema(&schema)?;
            x = stage.apply(&x).map_err(|error| error.in_schema(&schema))?;
            stages.push((std::mem::replace(&mut schema, output), stage));
        }
        let fit =
            self.learner.prepare(x, &schema).and_then(|prepared| self.learner.fit_prepared(&prepared, sample, monitor));
        Ok(PipelineModel { model: fit.map_err(|error| error.in_schema(&schema))?, stages, schema })
    }
}

/// A fitted [`Pipeline`]. [`Steps`] reaches the model at its end.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(bound = "M: Nested")]
pub struct PipelineModel<M> {
    /// Each stage, after the columns that go into it.
    stages: Vec<(Schema, Stage)>,
    /// The columns that the model gets.
    schema: Schema,
    #[serde(serialize_with = "M::serialize_nested", deserialize_with = "M::deserialize_nested")]
    model: M,
}

impl<M> PipelineModel<M> {
    /// The fitted steps, in order.
    pub fn stages(&self) -> impl ExactSizeIterator<Item = &Stage> {
        self.stages.iter().map(|(_, stage)| stage)
    }

    /// The model at the end, and the columns that it gets.
    pub fn inner(&self) -> (&M, &Schema) {
        (&self.model, &self.schema)
    }

    /// The same pipeline with its model inside a type that can hold several kinds.
    pub fn map_model<Any>(self, convert: impl FnOnce(M) -> Any) -> PipelineModel<Any> {
        PipelineModel { stages: self.stages, schema: self.schema, model: convert(self.model) }
    }
}

impl<M: Model> PipelineModel<M> {
    fn transformed<'a>(&self, x: &'a Features<'_>) -> Result<Features<'a>> {
        self.stages
            .iter()
            .try_fold(x.view(), |x, (input, stage)| stage.apply(&x).map_err(|error| error.in_schema(input)))
    }

    /// Lends `work` what the steps from `stage` on make of `row`.
    fn with_transformed<R>(&self, stage: usize, row: Row<'_>, work: &mut dyn FnMut(Row<'_>) -> Result<R>) -> Result<R> {
        match self.stages.get(stage) {
            Some((input, next)) => next
                .with_row(row, |row| self.with_transformed(stage + 1, row, work))
                .map_err(|error| error.in_schema(input)),
            None => work(row).map_err(|error| error.in_schema(&self.schema)),
        }
    }
}

impl<M: Model> Model for PipelineModel<M> {
    fn n_outputs(&self) -> usize {
        self.model.n_outputs()
    }

    fn predict_row(&self, row: Row<'_>, out: &mut [f64]) -> Result<()> {
        self.with_transformed(0, row, &mut |row| self.model.predict_row(row, out))
    }

    fn predict_class(&self, row: Row<'_>) -> Result<usize> {
        self.with_transformed(0, row, &mut |row| self.model.predict_class(row))
    }

    fn predict_batch(&self, x: &Features<'_>, out: &mut [f64]) -> Result<()> {
        self.model.predict_batch(&self.transformed(x)?, out).map_err(|error| error.in_schema(&self.schema))
    }

    fn predict_classes(&self, x: &Features<'_>, out: &mut [u32]) -> Result<()> {
        self.model.predict_classes(&self.transformed(x)?, out).map_err(|error| error.in_schema(&self.schema))
    }

    fn decide(&self, probabilities: &[f64]) -> usize {
        self.model.decide(probabilities)
    }

    fn check(&self, schema: &Schema, has_classes: bool) -> Result<()> {
        Error::require_stored(self.stages.len() <= MAX_STEPS, "a pipeline has too many steps")?;
        let mut flowing = schema.clone();
        for (input, stage) in &self.stages {
            Error::require_stored(*input == flowing, "a step was fitted on other columns")?;
            flowing = stage.output_schema(input)?;
        }
        Error::require_stored(self.schema == flowing, "a pipeline's model was fitted on other columns")?;
        self.model.check(&self.schema, has_classes)
    }
}

impl<M: Model> NamedKind for PipelineModel<M> {
    const KIND: &'static str = "pipeline";
}

/// The inside of a fitted pipeline.
pub trait Steps<M, O> {
    /// A copy of the model at the end, with the columns that the steps make as its schema.
    fn final_model(&self) -> Fitted<M, O>;
}

impl<M: Model + Clone, O: Outcome> Steps<M, O> for Fitted<PipelineModel<M>, O> {
    fn final_model(&self) -> Fitted<M, O> {
        Fitted::new_unchecked(self.model().schema.clone(), self.outcome().clone(), self.model().model.clone())
    }
}
