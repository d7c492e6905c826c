//! Drawing a fitted forest's bags again, to find the rows that each tree did not see.

use rayon::prelude::*;
use tamiz_core::random::Generator;
use tamiz_core::{Dataset, Features, Fitted, Model, Outcome, Result, Targets};
use tamiz_tree::{Population, Tree, Voting};

use super::{ForestModel, ForestSettings};
use crate::out_of_bag::{Votes, not_training_data};
use crate::sampling::{Plan, fingerprint};

/// Trees for each thread whose results are held at once.
const TREES_IN_FLIGHT: usize = 4;

/// A forest beside its training data.
pub(super) struct Bags<'a> {
    pub(super) x: Features<'a>,
    pub(super) targets: Targets<'a>,
    pub(super) weights: Option<&'a [f64]>,
    pub(super) n_outputs: usize,
    pub(super) voting: Voting,
    /// For each planting, the rows that it drew from and how.
    draws: Vec<(&'a ForestSettings, Vec<u32>, Plan)>,
    /// Each tree, its planting and its place there.
    trees: Vec<(&'a Tree, usize, usize)>,
}

/// One tree and the rows that it did not see.
pub(super) struct LeftOut<'a> {
    pub(super) tree: &'a Tree,
    pub(super) rows: Vec<usize>,
    pub(super) generator: Generator,
}

impl<'a> Bags<'a> {
    pub(super) fn new<O: Outcome>(forest: &'a Fitted<ForestModel, O>, data: &'a Dataset<'_, O>) -> Result<Self> {
        if forest.outcome() != data.outcome() {
            return Err(not_training_data());
        }
        let (x, targets) = (forest.schema().align(data.into())?, data.sample().any_targets());
        let (mut draws, mut trees) = (Vec::new(), Vec::new());
        for (planting, planted) in forest.runs() {
            let population = Population::new(targets, data.weights(), &planting.settings.tree.class_weights)?;
            if fingerprint(&population) != planting.fingerprint {
                return Err(not_training_data());
            }
            trees.extend(planted.iter().enumerate().map(|(place, tree)| (tree, draws.len(), place)));
            draws.push((&planting.settings, population.rows().to_vec(), planting.settings.sampling.plan(&population)?));
        }
        let bags = Self {
            x,
            targets,
            weights: data.weights(),
            n_outputs: forest.n_outputs(),
            voting: forest.voting(),
            draws,
            trees,
        };
        if bags.first_tree_fits() { Ok(bags) } else { Err(not_training_data()) }
    }

    /// The fingerprint covers targets and weights. This covers the features: a tree's own rows reach all of its leaves,
    /// and each row finds its class there.
    fn first_tree_fits(&self) -> bool {
        let (tree, (settings, rows, plan)) = (self.trees[0].0, &self.draws[0]);
        let mut copies = Vec::new();
        plan.draw(&mut settings.generator(0), &mut copies);
        let mut reached = vec![false; tree.n_nodes()];
        let all_belong = rows.iter().zip(copies).filter(|&(_, copies)| copies > 0).all(|(&row, _)| {
            let leaf = tree.path(|column| self.x.cell(row as usize, column)).last().unwrap_or(0);
            reached[leaf] = true;
            let Targets::Classes { classes, .. } = self.targets else { return true };
            tree.leaf(leaf).is_some_and(|leaf| leaf.class_weight(classes[row as usize] as usize) > 0.0)
        });
        all_belong && reached.iter().filter(|&&reached| reached).count() == tree.n_leaves()
    }

    /// Runs `work` on the trees in parallel, and yields the results in the trees' order.
    pub(super) fn map_trees<R: Send>(&self, work: impl Fn(LeftOut<'_>) -> R + Sync) -> impl Iterator<Item = R> {
        self.trees.chunks(TREES_IN_FLIGHT * rayon::current_num_threads()).flat_map(move |trees| {
            let results = trees.par_iter().map(|&(tree, planting, place)| {
                let (settings, rows, plan) = &self.draws[planting];
                let mut generator = settings.generator(place);
                work(LeftOut { tree, rows: plan.left_out(rows, &mut generator), generator })
            });
            results.collect::<Vec<R>>()
        })
    }

    /// The tree's outputs for the rows that it did not see.
    pub(super) fn votes(&self, left_out: LeftOut<'_>) -> Votes {
        let mut outputs = vec![0.0; left_out.rows.len() * self.n_outputs];
        for (&row, out) in left_out.rows.iter().zip(outputs.chunks_exact_mut(self.n_outputs)) {
            left_out
                .tree
                .leaf_for(|column| self.x.cell(row, column))
                .for_each_vote(self.voting, |output, vote| out[output] = vote);
        }
        Votes { rows: left_out.rows, outputs }
    }
}
