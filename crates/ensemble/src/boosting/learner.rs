//! The settings of gradient boosting.

use std::marker::PhantomData;

use serde::{Deserialize, Serialize};
use tamiz_core::{
    ClassWeights, Classification, Dataset, Error, Features, Fitted, Learner, Monitor, Outcome, Regression, Result,
    Sample, Schema, Task, random,
};
use tamiz_tree::Layout;

use super::fit::boost;
use super::scored::Rows;
use super::{BoostingModel, Loss};

/// Small trees, each fitted to the gradient of the log loss of those before it.
#[doc(alias = "HistGradientBoostingClassifier", alias = "LGBMClassifier")]
pub type GradientBoosting = BoostingLearner<Classification>;

/// [`GradientBoosting`] for regression, with a choice of [`Loss`].
#[doc(alias = "HistGradientBoostingRegressor")]
pub type GradientBoostingRegressor = BoostingLearner<Regression>;

/// How gradient boosting runs. [`BoostingLearner`]'s methods explain each field.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the setters document the fields")]
pub struct BoostingSettings {
    pub n_rounds: usize,
    pub learning_rate: f64,
    pub max_leaves: usize,
    pub max_depth: Option<usize>,
    pub min_samples_leaf: usize,
    pub l2: f64,
    pub max_bins: usize,
    pub row_share: f64,
    pub column_share: f64,
    pub patience: Option<usize>,
    pub validation_share: f64,
    pub class_weights: ClassWeights,
    pub loss: Loss,
    pub seed: u64,
}

impl BoostingSettings {
    fn check(&self) -> Result<()> {
        crate::require_schedule(self.n_rounds, self.learning_rate)?;
        Error::require((2..=1 << 17).contains(&self.max_leaves), "max_leaves", self.max_leaves, "from 2 to 131072")?;
        Error::require((2..=255).contains(&self.max_bins), "max_bins", self.max_bins, "from 2 to 255")?;
        Error::require((0.0..=1e250).contains(&self.l2), "l2", self.l2, "from 0 to 1e250")?;
        for (name, count) in [
            ("max_depth", self.max_depth),
            ("min_samples_leaf", Some(self.min_samples_leaf)),
            ("early_stopping", self.patience),
        ] {
            Error::require(count != Some(0), name, 0, "at least 1")?;
        }
        for (name, share) in [("row_share", self.row_share), ("column_share", self.column_share)] {
            Error::require(share > 0.0 && share <= 1.0, name, share, "above 0 and at most 1")?;
        }
        Error::require(
            self.validation_share > 0.0 && self.validation_share < 1.0,
            "validation_share",
            self.validation_share,
            "between 0 and 1",
        )?;
        self.loss.check()
    }
}

/// The settings of [`GradientBoosting`] or a [`GradientBoostingRegressor`].
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct BoostingLearner<T> {
    settings: BoostingSettings,
    task: PhantomData<T>,
}

impl<T: Task> BoostingLearner<T> {
    /// 100 rounds of trees with 31 leaves, at learning rate 0.1.
    pub fn new() -> Self {
        let settings = BoostingSettings {
            n_rounds: 100,
            learning_rate: 0.1,
            max_leaves: 31,
            max_depth: None,
            min_samples_leaf: 20,
            l2: 1.0,
            max_bins: 255,
            row_share: 1.0,
            column_share: 1.0,
            patience: None,
            validation_share: 0.1,
            class_weights: ClassWeights::Uniform,
            loss: Loss::Squared,
            seed: random::DEFAULT_SEED,
        };
        Self { settings, task: PhantomData }
    }

    setters! {
        /// The most rounds. Beyond two classes, a round has a tree for each. The default is 100.
        #[doc(alias = "max_iter", alias = "n_estimators")]
        n_rounds: usize => n_rounds;
        /// The share of each tree's step that is taken. The default is 0.1.
        learning_rate: f64 => learning_rate;
        /// The most leaves of a tree. The default is 31.
        #[doc(alias = "max_leaf_nodes", alias = "num_leaves")]
        max_leaves: usize => max_leaves;
        /// The fewest rows in a leaf. The default is 20.
        min_samples_leaf: usize => min_samples_leaf;
        /// What is added to a leaf's hessian, which shrinks its step. The default is 1.
        #[doc(alias = "l2_regularization")]
        l2: f64 => l2;
        /// The most bins of a column, besides one for missing cells. The default is 255.
        max_bins: usize => max_bins;
        /// The share of the rows that each round is fitted on. The default is 1.
        #[doc(alias = "subsample")]
        row_share: f64 => row_share;
        /// The share of the columns that each tree may split on. The default is 1.
        #[doc(alias = "colsample_bytree")]
        column_share: f64 => column_share;
        /// The share of each class that early stopping holds out, unless a validation set is given. The default is 0.1.
        #[doc(alias = "validation_fraction")]
        validation_share: f64 => validation_share;
        /// The seed of every random choice.
        seed: u64 => seed;
    }

    /// The most splits from the root to a leaf. The default is no limit.
    pub fn max_depth(mut self, max_depth: usize) -> Self {
        self.settings.max_depth = Some(max_depth);
        self
    }

    /// Stops after `patience` rounds without a lower validation loss, and keeps the best round. The default is not to.
    #[doc(alias = "n_iter_no_change")]
    pub fn early_stopping(mut self, patience: usize) -> Self {
        self.settings.patience = Some(patience);
        self
    }

    /// The settings, for a program that takes them by name.
    pub fn settings_mut(&mut self) -> &mut BoostingSettings {
        &mut self.settings
    }

    /// Fits on all of `train`, and follows the loss on `validation`, which [`early_stopping`](Self::early_stopping) uses.
    ///
    /// # Errors
    /// As for `fit_with`, and if `validation` has other columns, or a class that `train` lacks.
    pub fn fit_validated<O>(
        &self,
        train: &Dataset<'_, O>,
        validation: &Dataset<'_, O>,
        monitor: &dyn Monitor,
    ) -> Result<Fitted<BoostingModel, O>>
    where
        O: Outcome<Task = T>,
    {
        let (schema, targets) = (train.schema(), validation.targets_among(train.outcome())?);
        let (x, layout) = self.prepare(schema.align(train.into())?, &schema)?;
        let (held_x, targets) = (schema.align(validation.into())?, T::targets(&targets, train.outcome().n_outputs()));
        let held = Rows { x: held_x.view(), targets, weights: validation.weights() };
        let rows = Rows { x: x.view(), targets: train.sample().any_targets(), weights: train.weights() };
        let model = boost(self.settings.clone(), &layout, &rows, Some(&held), monitor)?;
        Fitted::new(schema, train.outcome().clone(), model)
    }
}

impl GradientBoosting {
    setters! {
        /// Factors on the weights of whole classes. The default is none.
        class_weights: ClassWeights => class_weights;
    }
}

impl GradientBoostingRegressor {
    setters! {
        /// What to minimise. The default is the squared error.
        loss: Loss => loss;
    }
}

impl<T: Task> Default for BoostingLearner<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Task> Learner for BoostingLearner<T> {
    type Task = T;
    type Model = BoostingModel;
    /// Bins are learned from the rows that carry weight, so they wait for the sample.
    type Prepared<'a> = (Features<'a>, Layout);

    fn prepare<'a>(&self, x: Features<'a>, schema: &Schema) -> Result<Self::Prepared<'a>> {
        self.settings.check()?;
        Layout::of(schema).map(|layout| (x, layout))
    }

    fn fit_prepared(
        &self,
        (x, layout): &Self::Prepared<'_>,
        sample: Sample<'_, T>,
        monitor: &dyn Monitor,
    ) -> Result<BoostingModel> {
        let settings = BoostingSettings { seed: sample.vary(self.settings.seed), ..self.settings.clone() };
        boost(
            settings,
            layout,
            &Rows { x: x.view(), targets: sample.any_targets(), weights: sample.weights },
            None,
            monitor,
        )
    }
}
