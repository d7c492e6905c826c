//! Splitting nodes one by one: depth first, or by the largest gain when leaves are limited.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use tamiz_core::Result;
use tamiz_core::random::{Generator, SeedableRng};

use super::{Bag, Growth};
use crate::Split;
use crate::search::{Amount, NodeRows, Search};
use crate::tree::{Draft, DraftNode};

/// Two children become tasks if each has this many rows, and a sixteenth of the current task's. The number of threads
/// plays no part, so the tree does not depend on it.
const FORK_ROWS: usize = 512;

/// Rows times columns from which a node of a lone tree searches its columns in parallel.
const CELLS_FOR_THREADS: usize = 1 << 17;

/// Progress is reported after searching about this many rows.
const ROWS_PER_REPORT: usize = 1 << 16;

/// A gain this close to `min_gain`, relatively, reaches it.
const GAIN_ROUNDING: f64 = 1e-12;

/// A node that has not been searched.
pub(super) struct Sprout<'a> {
    pub(super) node: usize,
    pub(super) depth: usize,
    pub(super) bag: Bag<'a>,
    /// The columns that are not known to be constant.
    pub(super) live: Vec<u32>,
}

/// A branch to be grown apart, and grafted on at `node`.
pub(super) struct Fork<'a> {
    pub(super) node: usize,
    pub(super) root: Sprout<'a>,
    pub(super) generator: Generator,
}

/// A split that has been found, and whose rows have been partitioned.
struct Division {
    split: Split,
    n_left: usize,
    /// Times the node's share of the weight. It is 0 if nothing asks for it.
    gain: f64,
}

#[derive(Default)]
pub(super) struct Builder<A> {
    pub(super) draft: Draft,
    rows: NodeRows<A>,
    search: Search<A>,
    partition_scratch: Vec<u32>,
    spare_lists: Vec<Vec<u32>>,
    searched: usize,
    settled: usize,
}

impl<A: Amount> Builder<A> {
    pub(super) fn holding(draft: Draft) -> Self {
        Self { draft, ..Self::default() }
    }

    /// Grows the tree below `root`, apart from the forks that it returns.
    pub(super) fn grow_depth_first<'a>(
        &mut self,
        growth: &Growth<'_>,
        root: Sprout<'a>,
        generator: &mut Generator,
    ) -> Result<Vec<Fork<'a>>> {
        let fork_rows = if growth.forks { FORK_ROWS.max(root.bag.len() / 16) } else { usize::MAX };
        let (mut stack, mut forks) = (vec![root], Vec::new());
        while let Some(mut sprout) = stack.pop() {
            let Some(division) = self.search(growth, &mut sprout, generator)? else {
                self.record_leaf(sprout.node);
                self.settle(sprout);
                continue;
            };
            let mut children = self.divide(sprout, division);
            // Taking the smaller child first keeps the stack short.
            if children[0].bag.len() < children[1].bag.len() {
                children.swap(0, 1);
            }
            if children[1].bag.len() >= fork_rows {
                forks.extend(children.map(|child| Fork {
                    node: child.node,
                    root: Sprout { node: 0, ..child },
                    generator: Generator::from_rng(generator),
                }));
            } else {
                stack.extend(children);
            }
        }
        self.report(growth).map(|()| forks)
    }

    pub(super) fn grow_best_first(
        &mut self,
        growth: &Growth<'_>,
        root: Sprout<'_>,
        max_leaves: usize,
        generator: &mut Generator,
    ) -> Result<()> {
        // The bits of a non-negative float sort as it does. Equal gains go to the older node.
        let mut by_gain = BTreeMap::new();
        let mut fresh = vec![root];
        for n_leaves in 1..=max_leaves {
            for mut sprout in fresh.drain(..) {
                let division = self.search(growth, &mut sprout, generator)?;
                self.record_leaf(sprout.node);
                match division {
                    Some(division) => {
                        _ = by_gain.insert((division.gain.to_bits(), Reverse(sprout.node)), (sprout, division))
                    }
                    None => self.settle(sprout),
                }
            }
            let Some((_, (sprout, division))) = (n_leaves < max_leaves).then(|| by_gain.pop_last()).flatten() else {
                break;
            };
            fresh.extend(self.divide(sprout, division));
        }
        by_gain.into_values().for_each(|(sprout, _)| self.settle(sprout));
        self.report(growth)
    }

    /// Loads the node, and finds its split unless it must be a leaf.
    #[inline]
    fn search(
        &mut self,
        growth: &Growth<'_>,
        sprout: &mut Sprout<'_>,
        generator: &mut Generator,
    ) -> Result<Option<Division>> {
        let (rules, settings, population) = (&growth.grower.rules, growth.grower.settings, growth.grower.population);
        let n_rows = sprout.bag.len();
        self.rows.load(population, &sprout.bag);
        let too_small = n_rows < settings.min_samples_split || n_rows / 2 < settings.min_samples_leaf;
        if self.rows.is_pure() || too_small || settings.max_depth == Some(sprout.depth) {
            return Ok(None);
        }
        self.searched += n_rows;
        if self.searched >= ROWS_PER_REPORT {
            self.report(growth)?;
        }

        self.rows.prepare_search(&sprout.bag, rules.columns);
        let choice = match growth.forks && rules.is_exhaustive() && n_rows * sprout.live.len() >= CELLS_FOR_THREADS {
            true => self.search.run_in_parts(rules, &self.rows, &mut sprout.live, generator),
            false => self.search.run(rules, &self.rows, &mut sprout.live, generator),
        };
        let Some(choice) = choice else { return Ok(None) };
        let mut gain = 0.0;
        if settings.min_gain > 0.0 || settings.max_leaves.is_some() {
            let span = population.target_span();
            gain = choice.gain(rules, &self.rows) * self.rows.gain_unit(growth.total_weight, span);
            if gain < settings.min_gain / span / span * (1.0 - GAIN_ROUNDING) {
                return Ok(None);
            }
        }
        let parts = sprout.bag.partition(
            rules.level,
            self.search.chosen_ranks(),
            choice.cut_rank(),
            &mut self.partition_scratch,
        );
        Ok(Some(Division { split: choice.into_split(rules, parts.below, parts.above), n_left: parts.n_left, gain }))
    }

    /// Makes `node` a leaf of the rows that were loaded last.
    #[inline]
    fn record_leaf(&mut self, node: usize) {
        self.draft.nodes[node] = DraftNode::Leaf(self.rows.record(&mut self.draft.leaves) as u32);
    }

    #[inline]
    fn settle(&mut self, leaf: Sprout<'_>) {
        self.settled += leaf.bag.len();
        self.spare_lists.push(leaf.live);
    }

    #[inline]
    fn divide<'a>(&mut self, parent: Sprout<'a>, division: Division) -> [Sprout<'a>; 2] {
        let (left, depth) = (self.draft.divide(parent.node, division.split), parent.depth + 1);
        let [left_bag, right_bag] = parent.bag.split_at(division.n_left);
        let mut live = self.spare_lists.pop().unwrap_or_default();
        live.clone_from(&parent.live);
        [
            Sprout { node: left, depth, bag: left_bag, live },
            Sprout { node: left + 1, depth, bag: right_bag, live: parent.live },
        ]
    }

    fn report(&mut self, growth: &Growth<'_>) -> Result<()> {
        self.searched = 0;
        // Each tree brings one list of its own, which would otherwise pile up.
        self.spare_lists.truncate(usize::BITS as usize);
        (growth.settled)(std::mem::take(&mut self.settled))
    }
}
