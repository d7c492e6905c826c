//! Predicting with one tree or many.
//!
//! | File | Job |
//! |---|---|
//! | `columns` | the columns that the trees read |
//! | `keys` | cells as 32-bit integers of the same order |
//! | `packed` | the trees as nodes of 8 bytes |
//! | `walk` | many pairs of a row and a tree down to their leaves together |
//! | `block`, `batch` | some rows through all trees, and many such blocks |
//! | `sweep` | a lone small tree, column by column |
//! | `stored` | the form that is saved |

mod batch;
mod block;
mod columns;
mod keys;
mod packed;
mod stored;
mod sweep;
mod walk;

use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tamiz_core::{ColumnImportance, Error, Features, Model, Result, Row, Schema, most_likely, scratch};

use self::block::{Block, Purpose};
pub use self::columns::ReadColumns;
use self::keys::KeyFormat;
use self::packed::Packed;
use crate::{Contents, Layout, Split, Tree};

/// Rows times trees that are worth waking another thread for.
const WALKS_FOR_THREADS: usize = 16_000;

/// How the leaves that a row reaches become probabilities. A regression takes the mean either way.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Voting {
    /// The mean of the leaves' class shares.
    #[default]
    #[doc(alias = "soft")]
    Mean,
    /// The share of trees whose leaf has the class as its heaviest.
    #[doc(alias = "hard")]
    Majority,
}

/// One or more trees that answer by their mean. Cloning shares them.
#[derive(Debug, Clone)]
pub struct Grove {
    trees: Arc<Vec<Tree>>,
    layout: Layout,
    n_outputs: usize,
    voting: Voting,
    format: KeyFormat,
    packed: Arc<Packed>,
}

impl Grove {
    /// Packs trees that were grown on columns of `layout`.
    ///
    /// # Errors
    /// There is no tree, the trees are of different tasks, one reads a column or names a class that does not exist, or
    /// they have over 2^32 nodes.
    pub fn new(trees: Vec<Tree>, layout: Layout, n_outputs: usize, voting: Voting) -> Result<Self> {
        Error::require_stored(!trees.is_empty(), "it has no tree")?;
        Error::require_stored((1..=tamiz_core::MAX_CLASSES).contains(&n_outputs), "its outputs are out of range")?;
        Error::require_stored(
            (1..=crate::ranked::MAX_COLUMNS).contains(&layout.n_columns()),
            "its columns are out of range",
        )?;
        let kind = |tree: &Tree| (tree.criterion, matches!(tree.leaves.get(0), Contents::Values(_)));
        Error::require_stored(
            trees.iter().all(|tree| kind(tree) == kind(&trees[0])),
            "its trees are of different kinds",
        )?;
        trees
            .par_iter()
            .map(|tree| check_tree(tree, &layout, n_outputs))
            .find_first(Result::is_err)
            .unwrap_or(Ok(()))?;

        let format = KeyFormat::new(&layout, ReadColumns::new(&trees, layout.n_columns()));
        let packed = Arc::new(Packed::new(&trees, &layout, &format, voting)?);
        Ok(Self { trees: Arc::new(trees), layout, n_outputs, voting, format, packed })
    }

    /// The trees, in the order that their votes are summed.
    pub fn trees(&self) -> &[Tree] {
        &self.trees
    }

    /// The kinds of the columns that the trees read.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The columns that prediction needs.
    pub fn read_columns(&self) -> &ReadColumns {
        &self.format.columns
    }

    /// How the leaves are combined.
    pub fn voting(&self) -> Voting {
        self.voting
    }

    /// Adds the trees' votes for one row to `sums`. If that has room for several sets of outputs, the trees take turns.
    ///
    /// # Panics
    /// If the row is too short, or `sums` is not one or more sets of outputs.
    #[inline]
    pub fn add_row(&self, cells: &[f64], sums: &mut [f64]) {
        Block::add_for_row(self, cells, sums, Purpose::Outputs);
    }

    fn lone_small_tree(&self) -> Option<&Tree> {
        self.trees.first().filter(|tree| self.trees.len() == 1 && tree.splits.len() <= sweep::FEW_SPLITS)
    }

    #[cold]
    fn add_plain_votes(&self, tree: &Tree, cell: impl Fn(usize) -> f64, out: &mut [f64]) {
        tree.leaf_for(cell).for_each_vote(self.voting, |output, vote| out[output] += vote);
    }

    fn answer_row(&self, cells: &[f64], out: &mut [f64], purpose: Purpose) {
        if let Some(tree) = self.lone_small_tree() {
            return self.add_plain_votes(tree, |column| cells[column], out);
        }
        Block::add_for_row(self, cells, out, purpose);
        self.average(out);
    }

    fn average(&self, sums: &mut [f64]) {
        let n_trees = self.trees.len() as f64;
        if n_trees > 1.0 {
            sums.iter_mut().for_each(|sum| *sum /= n_trees);
        }
    }
}

impl Model for Grove {
    fn n_outputs(&self) -> usize {
        self.n_outputs
    }

    fn predict_row(&self, row: Row<'_>, out: &mut [f64]) -> Result<()> {
        self.answer_row(row.cells(), out, Purpose::Outputs);
        Ok(())
    }

    fn predict_batch(&self, x: &Features<'_>, out: &mut [f64]) -> Result<()> {
        if let Some(tree) = self.lone_small_tree() {
            let outputs_of =
                |leaf: &Contents<'_>, out: &mut [f64]| leaf.for_each_vote(self.voting, |at, vote| out[at] += vote);
            sweep::answer(tree, x, outputs_of, out);
            return Ok(());
        }
        self.add_rows(x, self.n_outputs, out);
        self.average(out);
        Ok(())
    }

    fn predict_class(&self, row: Row<'_>) -> Result<usize> {
        scratch::with_zeros(self.n_outputs, |sums| {
            self.answer_row(row.cells(), sums, Purpose::Classes);
            Ok(most_likely(sums))
        })
    }

    fn predict_classes(&self, x: &Features<'_>, out: &mut [u32]) -> Result<()> {
        let Some(tree) = self.lone_small_tree() else {
            self.elect(x, out);
            return Ok(());
        };
        let class_of = |leaf: &Contents<'_>, out: &mut [u32]| {
            let mut probabilities = vec![0.0; self.n_outputs];
            leaf.for_each_vote(self.voting, |class, vote| probabilities[class] = vote);
            out[0] = self.decide(&probabilities) as u32;
        };
        sweep::answer(tree, x, class_of, out);
        Ok(())
    }

    fn check(&self, schema: &Schema, has_classes: bool) -> Result<()> {
        let holds_classes = matches!(self.trees[0].leaves.get(0), Contents::Classes(_));
        Error::require_stored(holds_classes == has_classes, "its trees were grown for the other task")?;
        Error::require_stored(Layout::of(schema).as_ref() == Ok(&self.layout), "its trees were grown on other columns")
    }
}

impl ColumnImportance for Grove {
    fn column_importances(&self, n_columns: usize) -> Vec<f64> {
        /// Trees are summed in groups of a fixed size, so that the order does not depend on the threads.
        const GROUP: usize = 8;
        let scale = self.trees.iter().map(Tree::target_scale).fold(0.0, f64::max);
        let groups = self.trees.par_chunks(GROUP).map(|trees| {
            let mut gains = vec![0.0; self.layout.n_columns()];
            trees.iter().for_each(|tree| tree.add_gains(scale, &mut gains));
            gains
        });
        let mut gains = vec![0.0; n_columns];
        for group in groups.collect::<Vec<_>>() {
            gains.iter_mut().zip(group).for_each(|(sum, gain)| *sum += gain);
        }
        let total: f64 = gains.iter().sum();
        gains.iter().map(|gain| if total > 0.0 { gain / total } else { 0.0 }).collect()
    }
}

impl PartialEq for Grove {
    fn eq(&self, other: &Self) -> bool {
        (&self.trees, &self.layout, self.n_outputs, self.voting)
            == (&other.trees, &other.layout, other.n_outputs, other.voting)
    }
}

fn check_tree(tree: &Tree, layout: &Layout, n_outputs: usize) -> Result<()> {
    let fits_its_column = |split: &Split| match (split, layout.0.get(split.column())) {
        (Split::Numeric { threshold, .. }, Some(None)) => threshold.is_finite(),
        (Split::Categorical { levels, .. }, Some(&Some(n_levels))) => {
            levels.codes.is_sorted_by(|a, b| a < b) && levels.codes.last().is_none_or(|&code| code < n_levels)
        }
        _ => false,
    };
    Error::require_stored(tree.splits.iter().all(fits_its_column), "a split does not fit its column")?;
    Error::require_stored(tree.leaves.are_valid(n_outputs), "a leaf's classes, weights or targets are out of range")
}
