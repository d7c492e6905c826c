//! How much any model relies on each column (Breiman, 2001).

use rayon::prelude::*;
use tamiz_core::random::{self, SliceRandom};
use tamiz_core::{Dataset, Error, Features, Fitted, Importances, Model, Outcome, Result};

use crate::trial::Trial;
use crate::{FoldScores, Score};

/// Measures how much a score worsens when one column is shuffled among the rows.
///
/// Use rows that the model was not trained on. Columns that can stand in for each other all look unimportant.
#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct PermutationImportance {
    score: Option<Score>,
    repeats: usize,
    seed: u64,
}

impl Default for PermutationImportance {
    fn default() -> Self {
        Self::new()
    }
}

impl PermutationImportance {
    /// Five shuffles of each column, judged by accuracy or by the mean squared error.
    pub fn new() -> Self {
        Self { score: None, repeats: 5, seed: random::DEFAULT_SEED }
    }

    /// What to judge by.
    pub fn score(self, score: Score) -> Self {
        Self { score: Some(score), ..self }
    }

    /// How often each column is shuffled.
    #[doc(alias = "n_repeats")]
    pub fn repeats(self, repeats: usize) -> Self {
        Self { repeats, ..self }
    }

    /// The seed of the shuffles.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The mean worsening for each of the model's own columns, before any preprocessing, and its spread.
    ///
    /// # Errors
    /// `repeats` is out of range, the data does not match the model's columns or classes, or the score is not defined.
    pub fn of<M: Model, O: Outcome>(&self, model: &Fitted<M, O>, data: &Dataset<'_, O>) -> Result<Importances> {
        Error::require((1..=10_000).contains(&self.repeats), "repeats", self.repeats, "from 1 to 10000")?;
        let data =
            data.subset(&(0..data.n_rows()).filter(|&row| data.sample().weight(row) > 0.0).collect::<Vec<_>>())?;
        let (targets, score) = (data.targets_among(model.outcome())?, self.score.unwrap_or(Score::usual::<O::Task>()));
        let sample = tamiz_core::Sample { targets: &targets, n_outputs: model.n_outputs(), ..data.sample() };
        let rows: Vec<usize> = (0..data.n_rows()).collect();

        let worsenings = model.on_aligned((&data).into(), |model, x| {
            let merit =
                |x: &Features<'_>| Trial::run(model, x, sample, rows.clone())?.score(score).map(|s| score.merit(s));
            let intact = merit(x)?;
            let columns = (0..x.n_columns()).into_par_iter().map(|column| {
                let (mut generator, mut donors) = (random::stream(self.seed, column as u64), rows.clone());
                let repeats = (0..self.repeats).map(|_| {
                    donors.shuffle(&mut generator);
                    Ok(intact - merit(&x.with_column_from(column, &donors))?)
                });
                repeats.collect::<Result<_>>().map(FoldScores)
            });
            columns.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>>>()
        })?;
        Ok(Importances::new(model.schema(), worsenings.iter().map(|own| (own.mean(), own.spread()))))
    }
}
