//! Predictions after each round of boosting.

use tamiz_core::{Features, Fitted, Model, Outcome, Result};

/// A model that is built round by round.
pub trait Rounds: Model {
    /// Calls `visit` with the outputs for all rows, row-major, after each round.
    ///
    /// # Errors
    /// The model cannot use a row.
    fn for_each_round(&self, x: &Features<'_>, visit: &mut dyn FnMut(&[f64])) -> Result<()>;
}

/// What a boosted model would have predicted had it stopped sooner.
pub trait Staged<O: Outcome> {
    /// For each round, the prediction for each row.
    ///
    /// # Errors
    /// As for `predict`.
    fn staged_predict<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<Vec<O::Prediction>>>;

    /// Calls `visit` after each round with every row's probabilities or number, row-major.
    ///
    /// # Errors
    /// As for `predict`.
    #[doc(alias = "staged_predict_proba")]
    fn for_each_stage<'a>(&self, x: impl Into<Features<'a>>, visit: impl FnMut(&[f64])) -> Result<()>;
}

impl<M: Rounds, O: Outcome> Staged<O> for Fitted<M, O> {
    fn staged_predict<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<Vec<O::Prediction>>> {
        let mut stages = Vec::new();
        let decide =
            |outputs: &[f64]| outputs.chunks_exact(self.n_outputs()).map(|row| self.outcome().decide(row)).collect();
        self.for_each_stage(x, |outputs| stages.push(decide(outputs))).map(|()| stages)
    }

    fn for_each_stage<'a>(&self, x: impl Into<Features<'a>>, mut visit: impl FnMut(&[f64])) -> Result<()> {
        self.on_aligned(x.into(), |model, x| model.for_each_round(x, &mut visit))
    }
}
