//! Bagging (Breiman, 1996): one learner, fitted on many samples of the rows and columns.

mod model;

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tamiz_core::random::{self, SliceRandom};
use tamiz_core::{ClassWeights, Classification, Error, Features, Learner, Monitor, Result, Sample, Schema, Silent};
use tamiz_tree::{MaxFeatures, Population, Voting};

pub use self::model::{Bagged, BaggingModel};
use crate::member::{self, Member};
use crate::sampling::fingerprint;
use crate::{MAX_MEMBERS, SampleSize, Sampling};

/// The mean of many models, each fitted on a sample. It steadies a learner that varies much with its data.
///
/// It is a classifier or a regressor as its learner is.
#[derive(Debug, Clone, PartialEq)]
#[doc(alias = "BaggingClassifier")]
#[must_use]
pub struct Bagging<L> {
    learner: L,
    settings: BaggingSettings,
}

/// [`Bagging`] of a regressor.
pub type BaggingRegressor<L> = Bagging<L>;

/// How a bagged model is fitted. [`Bagging`]'s methods explain each field.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the setters document the fields")]
pub struct BaggingSettings {
    pub n_models: usize,
    pub seed: u64,
    pub sampling: Sampling,
    pub columns: MaxFeatures,
    pub voting: Voting,
}

impl<L: Learner> Bagging<L> {
    /// 10 models, each on a bootstrap sample with all columns.
    pub fn new(learner: L) -> Self {
        let (seed, sampling) = (random::DEFAULT_SEED, Sampling::of_all_rows(true));
        Self {
            learner,
            settings: BaggingSettings { n_models: 10, seed, sampling, columns: MaxFeatures::All, voting: Voting::Mean },
        }
    }

    setters! {
        /// The number of models. The default is 10.
        #[doc(alias = "n_estimators")]
        n_models: usize => n_models;
        /// The seed of every random choice.
        seed: u64 => seed;
        /// Whether rows are drawn with replacement. The default is true.
        bootstrap: bool => sampling.bootstrap;
        /// How many rows are drawn for each model. The default is as many as there are.
        sample_size: SampleSize => sampling.size;
        /// How many columns are drawn for each model. The default is all.
        max_features: MaxFeatures => columns;
    }

    /// The settings, for a program that takes them by name.
    pub fn settings_mut(&mut self) -> &mut BaggingSettings {
        &mut self.settings
    }
}

impl<L: Learner<Task = Classification>> Bagging<L> {
    setters! {
        /// Whether the models' probabilities are averaged, which is the default, or their labels counted.
        voting: Voting => voting;
        /// Whether each model draws as many rows from every class as the smallest has. The default is false.
        balanced_sampling: bool => sampling.balanced;
    }
}

impl<L: Learner> Learner for Bagging<L> {
    type Task = L::Task;
    type Model = BaggingModel<L::Model>;
    /// The learner's own form is shared if every model gets every column.
    type Prepared<'a> = (Features<'a>, Schema, Option<L::Prepared<'a>>);

    fn prepare<'a>(&self, x: Features<'a>, schema: &Schema) -> Result<Self::Prepared<'a>> {
        let n_models = self.settings.n_models;
        Error::require((1..=MAX_MEMBERS).contains(&n_models), "n_models", n_models, "from 1 to 1000000")?;
        let takes_all = self.settings.columns.resolve(schema.n_columns())? == schema.n_columns();
        let shared = takes_all.then(|| self.learner.prepare(x.clone(), schema)).transpose()?;
        Ok((x, schema.clone(), shared))
    }

    fn fit_prepared(
        &self,
        (x, schema, shared): &Self::Prepared<'_>,
        sample: Sample<'_, L::Task>,
        monitor: &dyn Monitor,
    ) -> Result<Self::Model> {
        let settings = BaggingSettings { seed: sample.vary(self.settings.seed), ..self.settings.clone() };
        let population = Population::new(sample.any_targets(), sample.weights, &ClassWeights::Uniform)?;
        let (plan, n_columns) = (settings.sampling.plan(&population)?, settings.columns.resolve(schema.n_columns())?);
        let (total, done) = (sample.total_weight(), AtomicUsize::new(0));

        let members = (0..settings.n_models).into_par_iter().map(|index| {
            let (mut generator, mut copies) = (random::stream(settings.seed, index as u64), Vec::new());
            plan.draw(&mut generator, &mut copies);
            let mut weights = vec![0.0; x.n_rows()];
            population
                .rows()
                .iter()
                .zip(copies)
                .for_each(|(&row, n)| weights[row as usize] = population.weight(row) * f64::from(n));
            member::rescale(&mut weights, total);
            let bag = Sample { weights: Some(&weights), variant: random::Rng::random(&mut generator), ..sample };

            let mut columns: Vec<usize> = (0..schema.n_columns()).collect();
            let (columns, model) = match shared {
                Some(prepared) => (None, self.learner.fit_prepared(prepared, bag, &Silent)?),
                None => {
                    columns = columns.partial_shuffle(&mut generator, n_columns).0.to_vec();
                    columns.sort_unstable();
                    let own = self.learner.prepare(x.select_columns(&columns), &schema.select(&columns));
                    let model = own.and_then(|own| self.learner.fit_prepared(&own, bag, &Silent));
                    let model = model.map_err(|error| error.in_columns(&columns))?;
                    (Some(columns), model)
                }
            };
            monitor
                .reached(done.fetch_add(1, Ordering::Relaxed) + 1, settings.n_models)
                .map(|()| (columns, Member(model)))
        });
        Ok(BaggingModel { members: members.collect::<Result<_>>()?, fingerprint: fingerprint(&population), settings })
    }
}
