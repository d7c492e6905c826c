//! Growing a tree from a bag of rows.
//!
//! | File | Job |
//! |---|---|
//! | `population` | the rows that carry weight, sorted by class |
//! | `bag` | the rows of one node, and dividing them between its children |
//! | `builder` | the order in which nodes are split |

mod bag;
mod builder;
mod population;

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use tamiz_core::random::Generator;
use tamiz_core::{Error, Monitor, Result, Targets, simd};

pub(crate) use self::bag::{Bag, Tag};
use self::builder::{Builder, Fork, Sprout};
pub use self::population::Population;
use crate::search::{Amount, Rules};
use crate::tree::Draft;
use crate::{Criterion, RankedColumns, Tree, TreeSettings};

/// Grows trees on one population with one set of settings. Ensembles share it between threads.
pub struct Grower<'a> {
    rules: Rules<'a>,
    population: &'a Population<'a>,
    settings: &'a TreeSettings,
}

/// The memory that growing needs. Keeping one from tree to tree saves allocating it again.
#[derive(Default)]
pub struct Workspace {
    rows: Vec<u32>,
    tags: Vec<u32>,
    counting: Builder<i32>,
    weighing: Builder<i64>,
}

/// What holds for the whole of one tree.
#[derive(Clone, Copy)]
struct Growth<'a> {
    grower: &'a Grower<'a>,
    total_weight: f64,
    /// Whether large branches are left for other threads.
    forks: bool,
    /// Told of rows that have reached their leaves. It can stop the growth.
    settled: &'a (dyn Fn(usize) -> Result<()> + Sync),
}

impl<'a> Grower<'a> {
    /// # Errors
    /// A setting is out of range, or the columns and the population have different rows.
    pub fn new(columns: &'a RankedColumns, population: &'a Population<'a>, settings: &'a TreeSettings) -> Result<Self> {
        settings.check(columns.layout().n_columns())?;
        Error::require_length("targets", population.targets().n_rows(), columns.n_rows())?;
        let rules = Rules {
            columns,
            criterion: if let Targets::Values(_) = population.targets() { Criterion::Gini } else { settings.criterion },
            thresholds: settings.thresholds,
            n_drawn: settings.max_features.resolve(columns.layout().n_columns())?,
            min_leaf: settings.min_samples_leaf,
            level: simd::level(),
        };
        Ok(Self { rules, population, settings })
    }

    /// Grows one tree on this thread. `copies` says how often each of [`Population::rows`] is in its bag.
    ///
    /// # Errors
    /// The bag is empty, or `copies` has another length than the population.
    pub fn grow(&self, workspace: &mut Workspace, copies: &[u16], generator: Generator) -> Result<Tree> {
        Error::require_length("copies", copies.len(), self.population.rows().len())?;
        self.grow_bag(workspace, copies, generator, false, &|_| Ok(()))
    }

    /// Grows one tree on the whole population, with its branches in parallel. Progress is counted in rows.
    ///
    /// # Errors
    /// The monitor cancels.
    pub fn grow_alone(&self, generator: Generator, monitor: &dyn Monitor) -> Result<Tree> {
        let (total, done) = (self.population.rows().len(), AtomicUsize::new(0));
        let settled = |rows: usize| monitor.reached(done.fetch_add(rows, Ordering::Relaxed) + rows, total);
        match self.population.as_copies() {
            Some((population, copies)) => Grower { population: &population, ..*self }.grow_bag(
                &mut Workspace::default(),
                &copies,
                generator,
                true,
                &settled,
            ),
            None => self.grow_bag(&mut Workspace::default(), &vec![1; total], generator, true, &settled),
        }
    }

    fn grow_bag(
        &self,
        workspace: &mut Workspace,
        copies: &[u16],
        generator: Generator,
        forks: bool,
        settled: &(dyn Fn(usize) -> Result<()> + Sync),
    ) -> Result<Tree> {
        let Workspace { rows, tags, counting, weighing } = workspace;
        let (bag, total_weight) = self.population.fill_bag(copies, rows, tags);
        if bag.len() == 0 {
            return Err(Error::NoWeight);
        }
        let growth = Growth { grower: self, total_weight, forks, settled };
        let root = Sprout { node: 0, depth: 0, bag, live: (0..self.rules.columns.columns.len() as u32).collect() };
        let counts_suffice = self.population.is_unweighted_classification() && total_weight <= f64::from(i32::MAX);
        let tree = match counts_suffice {
            true => growth.branch(counting, root, generator)?.finish(self.rules.criterion),
            false => growth.branch(weighing, root, generator)?.finish(self.rules.criterion),
        };
        Ok(if self.settings.ccp_alpha > 0.0 { tree.pruned(self.settings.ccp_alpha) } else { tree })
    }
}

impl Growth<'_> {
    /// Grows everything below `root`. A fork has at most 15/16 of the rows, so the recursion is logarithmic in them.
    fn branch<'b, A: Amount>(
        &self,
        builder: &'b mut Builder<A>,
        root: Sprout<'_>,
        mut generator: Generator,
    ) -> Result<&'b mut Draft> {
        builder.draft.restart();
        if let Some(max_leaves) = self.grower.settings.max_leaves {
            builder.grow_best_first(self, root, max_leaves, &mut generator)?;
            return Ok(&mut builder.draft);
        }
        let forks = builder.grow_depth_first(self, root, &mut generator)?;
        if !forks.is_empty() {
            // The buffers of every level above would otherwise stay until the last branch ends.
            *builder = Builder::holding(std::mem::take(&mut builder.draft));
        }
        let branches = forks.into_par_iter().map(|Fork { node, root, generator }| {
            Ok((node, std::mem::take(self.branch(&mut Builder::<A>::default(), root, generator)?)))
        });
        for (node, branch) in branches.collect::<Result<Vec<_>>>()? {
            builder.draft.graft(node, branch);
        }
        Ok(&mut builder.draft)
    }
}
