//! Bagging (Breiman, 1996): one learner, fitted on many samples of the rows and columns.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tamiz_core::random::{self, SliceRandom};
use tamiz_core::{
    ClassWeights, Classification, ColumnImportance, Dataset, Error, Features, Fitted, Learner, Model, Monitor,
    NamedKind, Nested, OutOfBagError, Outcome, Result, Row, Sample, Schema, Silent, outputs_of, scratch,
};
use tamiz_tree::{MaxFeatures, Population, Voting};

use crate::member::{self, Member};
use crate::out_of_bag::{Votes, not_training_data};
use crate::sampling::fingerprint;
use crate::{MAX_MEMBERS, OutOfBag, SampleSize, Sampling};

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

/// A fitted [`Bagging`]. [`Bagged`] gives its out-of-bag estimates.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(bound = "M: Nested")]
pub struct BaggingModel<M> {
    settings: BaggingSettings,
    fingerprint: u64,
    /// Each model, after its columns if it does not have them all.
    members: Vec<(Option<Vec<usize>>, Member<M>)>,
}

impl<M> BaggingModel<M> {
    /// The settings that it was fitted with.
    pub fn settings(&self) -> &BaggingSettings {
        &self.settings
    }

    /// For each model, the positions of its columns, or `None` if it has them all.
    pub fn columns(&self) -> impl ExactSizeIterator<Item = Option<&[usize]>> {
        self.members.iter().map(|(columns, _)| columns.as_deref())
    }

    /// The models.
    pub fn models(&self) -> impl ExactSizeIterator<Item = &M> {
        self.members.iter().map(|(_, member)| &member.0)
    }

    /// The same ensemble with its models inside a type that can hold several kinds.
    pub fn map_models<Any>(self, convert: impl Fn(M) -> Any) -> BaggingModel<Any> {
        let members = self.members.into_iter().map(|(columns, member)| (columns, Member(convert(member.0)))).collect();
        BaggingModel { settings: self.settings, fingerprint: self.fingerprint, members }
    }
}

impl<M: Model> BaggingModel<M> {
    fn votes(&self, index: usize, x: &Features<'_>) -> Result<Vec<f64>> {
        let mut votes = match &self.members[index] {
            (Some(columns), member) => {
                outputs_of(&member.0, &x.select_columns(columns)).map_err(|error| error.in_columns(columns))?
            }
            (None, member) => outputs_of(&member.0, x)?,
        };
        if self.settings.voting == Voting::Majority {
            votes.chunks_exact_mut(self.n_outputs()).for_each(|own| member::harden(&self.members[index].1.0, own));
        }
        Ok(votes)
    }

    fn average(&self, sums: &mut [f64]) {
        sums.iter_mut().for_each(|sum| *sum /= self.members.len() as f64);
    }
}

impl<M: Model> Model for BaggingModel<M> {
    fn n_outputs(&self) -> usize {
        self.models().next().map_or(0, Model::n_outputs)
    }

    fn predict_row(&self, row: Row<'_>, out: &mut [f64]) -> Result<()> {
        for (columns, Member(model)) in &self.members {
            scratch::with_zeros(out.len(), |votes| {
                match columns {
                    Some(columns) => row
                        .with_columns(columns, |row| model.predict_row(row, votes))
                        .map_err(|error| error.in_columns(columns))?,
                    None => model.predict_row(row, votes)?,
                }
                if self.settings.voting == Voting::Majority {
                    member::harden(model, votes);
                }
                out.iter_mut().zip(votes).for_each(|(sum, vote)| *sum += *vote);
                Ok::<(), Error>(())
            })?;
        }
        self.average(out);
        Ok(())
    }

    fn predict_batch(&self, x: &Features<'_>, out: &mut [f64]) -> Result<()> {
        for index in 0..self.members.len() {
            out.iter_mut().zip(self.votes(index, x)?).for_each(|(sum, vote)| *sum += vote);
        }
        self.average(out);
        Ok(())
    }

    fn check(&self, schema: &Schema, has_classes: bool) -> Result<()> {
        Error::require_stored(
            has_classes || self.settings.voting == Voting::Mean,
            "a regressor cannot vote by majority",
        )?;
        self.members.iter().try_for_each(|(columns, Member(model))| {
            let exist = |columns: &Vec<usize>| {
                columns.is_sorted_by(|a, b| a < b) && columns.last().is_some_and(|&last| last < schema.n_columns())
            };
            Error::require_stored(
                columns.as_ref().is_none_or(exist) && model.n_outputs() == self.n_outputs(),
                "a member does not fit",
            )?;
            model.check(&columns.as_ref().map_or_else(|| schema.clone(), |columns| schema.select(columns)), has_classes)
        })
    }
}

impl<M: ColumnImportance> ColumnImportance for BaggingModel<M> {
    fn column_importances(&self, n_columns: usize) -> Vec<f64> {
        let credits = self.models().zip(self.columns()).flat_map(|(model, columns)| {
            let own = model.column_importances(columns.map_or(n_columns, <[usize]>::len)).into_iter().enumerate();
            own.map(move |(at, credit)| (columns.map_or(at, |columns| columns[at]), credit))
        });
        member::shares(n_columns, credits)
    }
}

impl<M: Model> NamedKind for BaggingModel<M> {
    const KIND: &'static str = "bagging";
}

/// What a fitted [`Bagging`] can say of its training data.
pub trait Bagged<O: Outcome> {
    /// Each training row's prediction by the models that did not see it, and the error of those predictions.
    ///
    /// # Errors
    /// `data` does not have the training targets and weights, or no model left out a row.
    fn out_of_bag(&self, data: &Dataset<'_, O>) -> Result<OutOfBag<O>>;
}

impl<M: Model, O: Outcome> Bagged<O> for Fitted<BaggingModel<M>, O> {
    fn out_of_bag(&self, data: &Dataset<'_, O>) -> Result<OutOfBag<O>> {
        let population = Population::new(data.sample().any_targets(), data.weights(), &ClassWeights::Uniform)?;
        if self.outcome() != data.outcome() || fingerprint(&population) != self.fingerprint {
            return Err(not_training_data());
        }
        let (x, plan, mut failure) =
            (self.schema().align(data.into())?, self.settings.sampling.plan(&population)?, Ok(()));
        let votes = (0..self.members.len()).map_while(|index| {
            let rows = plan.left_out(population.rows(), &mut random::stream(self.settings.seed, index as u64));
            let outputs = x.select(&rows).and_then(|left_out| self.votes(index, &left_out));
            outputs.map(|outputs| Votes { rows, outputs }).map_err(|error| failure = Err(error)).ok()
        });
        let out_of_bag = OutOfBag::tally(data, votes);
        failure.and(out_of_bag)
    }
}

impl<M: Model> OutOfBagError for BaggingModel<M> {
    fn out_of_bag_error<O: Outcome>(model: &Fitted<Self, O>, data: &Dataset<'_, O>) -> Result<f64> {
        model.out_of_bag(data).map(|out_of_bag| out_of_bag.error())
    }
}
