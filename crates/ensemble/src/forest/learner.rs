//! The settings of a forest, and growing one.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tamiz_core::random::{self, Generator};
use tamiz_core::{Classification, Error, Features, Learner, Monitor, Regression, Result, Sample, Schema, Task};
use tamiz_tree::{Grove, Grower, MaxFeatures, Population, RankedColumns, Thresholds, TreeSettings, Voting, Workspace};

use super::ForestModel;
use crate::sampling::fingerprint;
use crate::{SampleSize, Sampling};

/// Unpruned trees on bootstrap samples, each split chosen among a few columns drawn at random.
#[doc(alias = "RandomForestClassifier")]
pub type RandomForest = ForestLearner<Classification>;

/// A [`RandomForest`] for regression.
pub type RandomForestRegressor = ForestLearner<Regression>;

/// Like a [`RandomForest`], but each tree sees all rows and tries one random threshold in each drawn column.
#[doc(alias = "ExtraTreesClassifier")]
pub type ExtraTrees = ForestLearner<Classification, true>;

/// [`ExtraTrees`] for regression.
pub type ExtraTreesRegressor = ForestLearner<Regression, true>;

/// How a forest is grown. [`ForestLearner`]'s methods explain each field.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the setters document the fields")]
pub struct ForestSettings {
    pub n_trees: usize,
    pub first_tree: usize,
    pub seed: u64,
    pub sampling: Sampling,
    pub voting: Voting,
    pub tree: TreeSettings,
}

impl ForestSettings {
    pub(super) fn check(&self, n_columns: usize) -> Result<()> {
        Error::require((1..=crate::MAX_MEMBERS).contains(&self.n_trees), "n_trees", self.n_trees, "from 1 to 1000000")?;
        Error::require(self.first_tree <= i32::MAX as usize, "first_tree", self.first_tree, "below 2^31")?;
        self.tree.check(n_columns)
    }

    /// The random numbers of the forest's tree number `tree`. Its bag is drawn first.
    pub(super) fn generator(&self, tree: usize) -> Generator {
        random::stream(self.seed, (self.first_tree + tree) as u64)
    }
}

/// The settings of a [`RandomForest`], of [`ExtraTrees`] (where `EXTRA` is true), or of their regressors.
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct ForestLearner<T, const EXTRA: bool = false> {
    settings: ForestSettings,
    task: PhantomData<T>,
}

impl<T: Task, const EXTRA: bool> ForestLearner<T, EXTRA> {
    /// A forest of 100 unpruned trees.
    pub fn new() -> Self {
        let mut tree = TreeSettings::default();
        tree.thresholds = if EXTRA { Thresholds::Random } else { Thresholds::Best };
        tree.max_features = if T::HAS_CLASSES { MaxFeatures::Sqrt } else { MaxFeatures::All };
        let (seed, sampling) = (random::DEFAULT_SEED, Sampling::of_all_rows(!EXTRA));
        Self::from_settings(ForestSettings { n_trees: 100, first_tree: 0, seed, sampling, voting: Voting::Mean, tree })
    }

    pub(super) fn from_settings(settings: ForestSettings) -> Self {
        Self { settings, task: PhantomData }
    }

    /// The number of trees, up to a million. The default is 100.
    #[doc(alias = "n_estimators")]
    pub fn n_trees(mut self, n_trees: usize) -> Self {
        self.settings.n_trees = n_trees;
        self
    }

    /// The number of the first tree, for growing a forest in parts: trees 0 to 49 and 50 to 99 of one seed,
    /// [`merged`](crate::Forest::merged), are the forest of 100. The default is 0.
    pub fn first_tree(mut self, first_tree: usize) -> Self {
        self.settings.first_tree = first_tree;
        self
    }

    /// The seed of every random choice.
    #[doc(alias = "random_state")]
    pub fn seed(mut self, seed: u64) -> Self {
        self.settings.seed = seed;
        self
    }

    /// Whether rows are drawn with replacement. The default is true for a random forest and false for extra trees.
    pub fn bootstrap(mut self, bootstrap: bool) -> Self {
        self.settings.sampling.bootstrap = bootstrap;
        self
    }

    /// How many rows are drawn for each tree. The default is as many as there are.
    #[doc(alias = "max_samples")]
    pub fn sample_size(mut self, sample_size: SampleSize) -> Self {
        self.settings.sampling.size = sample_size;
        self
    }

    tamiz_tree::tree_setters!(any task: settings.tree);

    /// The settings, for a program that takes them by name.
    pub fn settings_mut(&mut self) -> &mut ForestSettings {
        &mut self.settings
    }
}

impl<const EXTRA: bool> ForestLearner<Classification, EXTRA> {
    tamiz_tree::tree_setters!(classification: settings.tree);

    /// Whether each tree draws as many rows from every class as the smallest has (Chen, Liaw and Breiman, 2004).
    /// The default is false.
    pub fn balanced_sampling(mut self, balanced: bool) -> Self {
        self.settings.sampling.balanced = balanced;
        self
    }

    /// How leaves become probabilities. The default is the mean of their class shares.
    pub fn voting(mut self, voting: Voting) -> Self {
        self.settings.voting = voting;
        self
    }
}

impl<T: Task, const EXTRA: bool> Default for ForestLearner<T, EXTRA> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Task, const EXTRA: bool> Learner for ForestLearner<T, EXTRA> {
    type Task = T;
    type Model = ForestModel;
    type Prepared<'a> = RankedColumns;

    fn prepare(&self, x: Features<'_>, schema: &Schema) -> Result<RankedColumns> {
        self.settings.check(schema.n_columns())?;
        RankedColumns::new(&x, schema)
    }

    fn fit_prepared(
        &self,
        columns: &RankedColumns,
        sample: Sample<'_, T>,
        monitor: &dyn Monitor,
    ) -> Result<ForestModel> {
        let population = Population::new(sample.any_targets(), sample.weights, &self.settings.tree.class_weights)?;
        grow_forest(
            columns,
            &population,
            sample.n_outputs,
            &ForestSettings { seed: sample.vary(self.settings.seed), ..self.settings.clone() },
            monitor,
        )
    }
}

/// Grows one tree on each sample of the rows.
fn grow_forest(
    columns: &RankedColumns,
    population: &Population<'_>,
    n_outputs: usize,
    settings: &ForestSettings,
    monitor: &dyn Monitor,
) -> Result<ForestModel> {
    settings.check(columns.layout().n_columns())?;
    let (grower, plan) = (Grower::new(columns, population, &settings.tree)?, settings.sampling.plan(population)?);
    let done = AtomicUsize::new(0);
    let trees = (0..settings.n_trees).into_par_iter().map_init(
        <(Workspace, Vec<u16>)>::default,
        |(workspace, copies), tree| {
            let mut generator = settings.generator(tree);
            plan.draw(&mut generator, copies);
            let tree = grower.grow(workspace, copies, generator)?;
            monitor.reached(done.fetch_add(1, Ordering::Relaxed) + 1, settings.n_trees).map(|()| tree)
        },
    );
    let grove = Grove::new(trees.collect::<Result<_>>()?, columns.layout().clone(), n_outputs, settings.voting)?;
    Ok(ForestModel::new(settings.clone(), fingerprint(population), grove))
}
