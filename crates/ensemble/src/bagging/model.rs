//! A fitted bagging, and its out-of-bag estimates.

use serde::{Deserialize, Serialize};
use tamiz_core::{
    ClassWeights, ColumnImportance, Dataset, Error, Features, Fitted, Model, NamedKind, Nested, OutOfBagError, Outcome,
    Result, Row, Schema, outputs_of, random, scratch,
};
use tamiz_tree::{Population, Voting};

use super::BaggingSettings;
use crate::OutOfBag;
use crate::member::{self, Member};
use crate::out_of_bag::{Votes, not_training_data};
use crate::sampling::fingerprint;

/// A fitted [`Bagging`](super::Bagging). [`Bagged`] gives its out-of-bag estimates.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(bound = "M: Nested")]
pub struct BaggingModel<M> {
    pub(super) settings: BaggingSettings,
    pub(super) fingerprint: u64,
    /// Each model, after its columns if it does not have them all.
    pub(super) members: Vec<(Option<Vec<usize>>, Member<M>)>,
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

/// What a fitted [`Bagging`](super::Bagging) can say of its training data.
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
