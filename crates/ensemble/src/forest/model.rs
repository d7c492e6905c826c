//! A fitted forest, and where its trees came from.

use serde::{Deserialize, Serialize};
use tamiz_core::{ColumnImportance, Error, Model, NamedKind, Result};
use tamiz_tree::{Grove, Tree, Voting};

use super::ForestSettings;

/// Consecutive trees of one seed, grown with the same settings on the same data.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Planting {
    pub(super) settings: ForestSettings,
    pub(super) fingerprint: u64,
}

impl Planting {
    fn end(&self) -> usize {
        self.settings.first_tree + self.settings.n_trees
    }

    /// Whether a tree of the same number would be the same tree in both.
    fn is_same_series(&self, other: &Self) -> bool {
        let unnumbered = |planting: &Self| ForestSettings { first_tree: 0, n_trees: 0, ..planting.settings.clone() };
        self.fingerprint == other.fingerprint && unnumbered(self) == unnumbered(other)
    }
}

/// A fitted forest. [`Forest`](crate::Forest) has what needs its training data, or another forest.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "StoredForest")]
pub struct ForestModel {
    pub(super) plantings: Vec<Planting>,
    pub(super) grove: Grove,
}

#[derive(Deserialize)]
struct StoredForest {
    plantings: Vec<Planting>,
    grove: Grove,
}

impl TryFrom<StoredForest> for ForestModel {
    type Error = Error;

    fn try_from(StoredForest { plantings, grove }: StoredForest) -> Result<Self> {
        let n_columns = grove.layout().n_columns();
        let valid = plantings.iter().all(|planting| planting.settings.check(n_columns).is_ok());
        Error::require_stored(valid, "a setting is out of range")?;
        let n_trees: usize = plantings.iter().map(|planting| planting.settings.n_trees).sum();
        Error::require_stored(n_trees == grove.trees().len(), "its settings name another number of trees")?;
        Ok(Self { plantings, grove })
    }
}

impl ForestModel {
    pub(super) fn new(settings: ForestSettings, fingerprint: u64, grove: Grove) -> Self {
        Self { plantings: vec![Planting { settings, fingerprint }], grove }
    }

    /// The trees.
    #[doc(alias = "estimators_")]
    pub fn trees(&self) -> &[Tree] {
        self.grove.trees()
    }

    /// How leaves become probabilities.
    pub fn voting(&self) -> Voting {
        self.grove.voting()
    }

    /// The settings that it was grown with. A merger of unlike forests has those of its first.
    pub fn settings(&self) -> &ForestSettings {
        &self.plantings[0].settings
    }

    /// The settings of the next `n_trees` trees.
    pub(super) fn continuation(&self, n_trees: usize) -> ForestSettings {
        let last = &self.plantings[self.plantings.len() - 1];
        let same_series = self.plantings.iter().filter(|planting| planting.is_same_series(last));
        ForestSettings {
            n_trees,
            first_tree: same_series.map(Planting::end).max().unwrap_or(0),
            ..last.settings.clone()
        }
    }

    pub(super) fn joined(&self, other: &Self) -> Result<Self> {
        let incompatible = |what: &str, remedy| Err(Error::Incompatible { what: what.to_owned(), remedy });
        if (self.voting(), self.settings().tree.criterion) != (other.voting(), other.settings().tree.criterion) {
            return incompatible("the forests differ in voting or criterion", "fit both with the same");
        }
        let n_trees = self.trees().len() + other.trees().len();
        Error::require_at_most("trees", n_trees, crate::MAX_MEMBERS, "merge smaller forests")?;
        let share_a_tree = self.runs().any(|(a, a_trees)| {
            other.runs().any(|(b, b_trees)| {
                let first = a.settings.first_tree.max(b.settings.first_tree);
                a.is_same_series(b)
                    && first < a.end().min(b.end())
                    && a_trees[first - a.settings.first_tree] == b_trees[first - b.settings.first_tree]
            })
        });
        if share_a_tree {
            return incompatible("the forests have trees in common", "give one of them another `seed` or `first_tree`");
        }

        // Sorted, the parts of one forest come out whole in whatever order they were merged.
        let mut runs: Vec<(&Planting, &[Tree])> = self.runs().chain(other.runs()).collect();
        runs.sort_by_key(|(planting, _)| planting.settings.first_tree);
        let trees = runs.iter().flat_map(|(_, trees)| trees.iter().cloned()).collect();
        let mut plantings: Vec<Planting> = runs.into_iter().map(|(planting, _)| planting.clone()).collect();
        plantings.dedup_by(|next, kept| {
            let follows = kept.is_same_series(next) && kept.end() == next.settings.first_tree;
            kept.settings.n_trees += if follows { next.settings.n_trees } else { 0 };
            follows
        });
        Ok(Self { plantings, grove: Grove::new(trees, self.grove.layout().clone(), self.n_outputs(), self.voting())? })
    }

    /// Each planting with its trees.
    pub(super) fn runs(&self) -> impl Iterator<Item = (&Planting, &[Tree])> {
        let mut rest = self.trees();
        self.plantings.iter().map(move |planting| {
            (planting, rest.split_off(..planting.settings.n_trees).expect("the plantings count the trees"))
        })
    }
}

tamiz_core::delegate_model!(ForestModel, |model| model.grove);

impl NamedKind for ForestModel {
    const KIND: &'static str = "forest";
}

impl ColumnImportance for ForestModel {
    fn column_importances(&self, n_columns: usize) -> Vec<f64> {
        self.grove.column_importances(n_columns)
    }
}
