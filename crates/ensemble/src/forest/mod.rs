//! Random forests (Breiman, 2001) and extremely randomised trees (Geurts, Ernst and Wehenkel, 2006).

mod bags;
mod learner;
mod model;
mod permutation;
mod strength;

use tamiz_core::{Classification, Dataset, Error, Fitted, Importances, Learner, OutOfBagError, Outcome, Result};

use self::bags::Bags;
pub use self::learner::{
    ExtraTrees, ExtraTreesRegressor, ForestLearner, ForestSettings, RandomForest, RandomForestRegressor,
};
pub use self::model::ForestModel;
pub use self::strength::Strength;
use crate::OutOfBag;

/// What can be done with a fitted forest. `data` is always the dataset that it was trained on: bags are drawn again
/// from the seed, and not stored.
pub trait Forest<O: Outcome>: Sized {
    /// Each training row's prediction by the trees that did not see it, and the error of those predictions.
    ///
    /// # Errors
    /// `data` is not the training data, or no tree left out a row.
    fn out_of_bag(&self, data: &Dataset<'_, O>) -> Result<OutOfBag<O>>;

    /// How much a tree's out-of-bag error rises when a column is shuffled: the mean and standard deviation over trees.
    ///
    /// # Errors
    /// `data` is not the training data, or no tree left out a row.
    fn permutation_importances(&self, data: &Dataset<'_, O>) -> Result<Importances>;

    /// Breiman's out-of-bag estimates of the trees' strength and correlation, and his bound on the error.
    ///
    /// # Errors
    /// `data` is not the training data or has one class, or no tree left out a row.
    fn strength(&self, data: &Dataset<'_, O>) -> Result<Strength>
    where
        O: Outcome<Task = Classification>;

    /// The forest with `n_more` trees: the same as if it had been fitted with that many more.
    ///
    /// # Errors
    /// `data` is not the training data, or `n_more` is out of range.
    #[doc(alias = "warm_start")]
    fn with_more_trees(&self, n_more: usize, data: &Dataset<'_, O>) -> Result<Self>;

    /// One forest of the trees of both. See [`ForestLearner::first_tree`] for growing one forest in parts.
    ///
    /// # Errors
    /// The two differ in columns, levels, classes, criterion or voting, or they share a tree.
    fn merged(&self, other: &Self) -> Result<Self>;
}

impl<O: Outcome> Forest<O> for Fitted<ForestModel, O> {
    fn out_of_bag(&self, data: &Dataset<'_, O>) -> Result<OutOfBag<O>> {
        let bags = Bags::new(self, data)?;
        OutOfBag::tally(data, bags.map_trees(|left_out| bags.votes(left_out)))
    }

    fn permutation_importances(&self, data: &Dataset<'_, O>) -> Result<Importances> {
        Ok(Importances::new(self.schema(), permutation::importances(&Bags::new(self, data)?)?))
    }

    fn strength(&self, data: &Dataset<'_, O>) -> Result<Strength>
    where
        O: Outcome<Task = Classification>,
    {
        Strength::estimate(&Bags::new(self, data)?, data.sample())
    }

    fn with_more_trees(&self, n_more: usize, data: &Dataset<'_, O>) -> Result<Self> {
        Bags::new(self, data)?;
        self.merged(&ForestLearner::<O::Task>::from_settings(self.continuation(n_more)).fit(data)?)
    }

    fn merged(&self, other: &Self) -> Result<Self> {
        if self.schema() != other.schema() || self.outcome() != other.outcome() {
            return Err(Error::Incompatible {
                what: "the forests have different columns, levels or classes".to_owned(),
                remedy: "fit both on data with the same ones",
            });
        }
        Fitted::new(self.schema().clone(), self.outcome().clone(), self.model().joined(other)?)
    }
}

impl OutOfBagError for ForestModel {
    fn out_of_bag_error<O: Outcome>(model: &Fitted<Self, O>, data: &Dataset<'_, O>) -> Result<f64> {
        model.out_of_bag(data).map(|out_of_bag| out_of_bag.error())
    }
}
