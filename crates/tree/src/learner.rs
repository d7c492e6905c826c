//! One tree as a learner and as a model.

use std::marker::PhantomData;

use serde::{Deserialize, Serialize};
use tamiz_core::{
    Classification, ColumnImportance, Error, Features, Learner, Monitor, NamedKind, Regression, Result, Sample, Schema,
    Task, random,
};

use crate::{Grove, Grower, Population, RankedColumns, Thresholds, Tree, TreeSettings, Voting};

/// A classification tree (Breiman, Friedman, Olshen and Stone, 1984). By default it grows until its leaves are pure.
#[doc(alias = "DecisionTreeClassifier")]
pub type DecisionTree = TreeLearner<Classification>;

/// A regression tree, which lowers the squared error and predicts each leaf's mean.
pub type DecisionTreeRegressor = TreeLearner<Regression>;

/// The settings of a [`DecisionTree`] or a [`DecisionTreeRegressor`].
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct TreeLearner<T> {
    tree: TreeSettings,
    seed: u64,
    task: PhantomData<T>,
}

impl<T: Task> TreeLearner<T> {
    /// A tree with no limits.
    pub fn new() -> Self {
        Self { tree: TreeSettings::default(), seed: random::DEFAULT_SEED, task: PhantomData }
    }

    crate::tree_setters!(any task: tree);

    /// Whether every threshold is tried, which is the default, or one at random.
    pub fn thresholds(mut self, thresholds: Thresholds) -> Self {
        self.tree.thresholds = thresholds;
        self
    }

    /// The seed, which matters only if columns or thresholds are drawn.
    #[doc(alias = "random_state")]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The settings, for a program that takes them by name.
    pub fn settings_mut(&mut self) -> &mut TreeSettings {
        &mut self.tree
    }
}

impl DecisionTree {
    crate::tree_setters!(classification: tree);
}

impl<T: Task> Default for TreeLearner<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Task> Learner for TreeLearner<T> {
    type Task = T;
    type Model = TreeModel;
    type Prepared<'a> = RankedColumns;

    fn prepare(&self, x: Features<'_>, schema: &Schema) -> Result<RankedColumns> {
        self.tree.check(schema.n_columns())?;
        RankedColumns::new(&x, schema)
    }

    fn fit_prepared(&self, columns: &RankedColumns, sample: Sample<'_, T>, monitor: &dyn Monitor) -> Result<TreeModel> {
        let population = Population::new(sample.any_targets(), sample.weights, &self.tree.class_weights)?;
        let tree = Grower::new(columns, &population, &self.tree)?
            .grow_alone(random::stream(sample.vary(self.seed), 0), monitor)?;
        let grove = Grove::new(vec![tree], columns.layout().clone(), sample.n_outputs, Voting::Mean)?;
        Ok(TreeModel { settings: self.tree.clone(), seed: self.seed, grove })
    }
}

/// A fitted tree. [`ReadTree`](crate::ReadTree) shows it with the user's names and labels.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TreeModel {
    settings: TreeSettings,
    seed: u64,
    #[serde(deserialize_with = "one_tree")]
    grove: Grove,
}

fn one_tree<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Grove, D::Error> {
    let grove = Grove::deserialize(deserializer)?;
    Error::require_stored(grove.trees().len() == 1, "a tree model holds several trees")
        .map_err(serde::de::Error::custom)?;
    Ok(grove)
}

impl TreeModel {
    /// The nodes and splits.
    pub fn tree(&self) -> &Tree {
        &self.grove.trees()[0]
    }

    /// The settings that it was grown with.
    pub fn settings(&self) -> &TreeSettings {
        &self.settings
    }
}

tamiz_core::delegate_model!(TreeModel, |model| model.grove);

impl NamedKind for TreeModel {
    const KIND: &'static str = "tree";
}

impl ColumnImportance for TreeModel {
    fn column_importances(&self, n_columns: usize) -> Vec<f64> {
        self.grove.column_importances(n_columns)
    }
}
