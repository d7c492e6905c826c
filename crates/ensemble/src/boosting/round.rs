//! One tree of one round: from scores to gradients, to a tree, and back to scores.

use rayon::prelude::*;
use tamiz_core::{memory, scratch};
use tamiz_tree::Tree;

use super::BoostingSettings;
use super::binned::Binned;
use super::grower::{Grower, Task};
use super::histogram::Sums;
use super::loss::{Objective, normalise};
use super::scale::Scale;
use super::slopes::{BLOCK, Slopes, in_block};
use super::split::Judge;

#[derive(Default)]
pub(super) struct Workspace {
    probabilities: Vec<f64>,
    of_row: Vec<Sums>,
    grower: Grower,
}

/// A tree, with each split's column and gain.
pub(super) struct Grown {
    pub(super) tree: Tree,
    pub(super) gains: Vec<(u32, f64)>,
}

/// What the trees of one round share.
pub(super) struct Round<'a> {
    pub(super) binned: &'a Binned,
    pub(super) settings: &'a BoostingSettings,
    pub(super) objective: &'a Objective,
    pub(super) normalisers: &'a [f64],
    pub(super) in_bag: Option<&'a [bool]>,
    /// The most tasks that count one leaf. With 1, a tree stays on its thread.
    pub(super) n_parts: usize,
    /// The total weight, in units of one row's.
    pub(super) n_copies: f64,
}

impl Round<'_> {
    /// Grows the tree of one score, and adds it to the rows in the bag.
    pub(super) fn fit_tree(
        &self,
        score: usize,
        scores: &mut [f64],
        allowed: &[bool],
        workspace: &mut Workspace,
    ) -> Grown {
        let (Workspace { probabilities, of_row, grower }, settings, n_rows) = (workspace, self.settings, scores.len());
        let probabilities = self.probabilities(scores, probabilities);
        let slopes = Slopes { objective: self.objective, score, scores, probabilities, min_len: self.min_len() };
        let sizes = slopes.sizes();
        let scale = Scale::new(n_rows, sizes, settings.l2);
        let (mut root, rows) = (slopes.round_off(scale, of_row), grower.root_rows());
        (0..n_rows as u32).into_par_iter().with_min_len(self.min_len().max(BLOCK)).collect_into_vec(rows);
        if let Some(in_bag) = self.in_bag {
            rows.retain(|&row| in_bag[row as usize]);
            root = rows.iter().fold(Sums::default(), |all, &row| all + of_row[row as usize]);
        }

        let judge = Judge {
            count_bits: scale.count_bits,
            min_rows: settings.min_samples_leaf.min(n_rows) as i64,
            // Half a unit keeps a side whose hessian rounded to 0 from dividing by it.
            l2: scale.hessian(settings.l2).max(0.5),
            row_hessian: scale.hessian(sizes[1]) / self.n_copies,
            cap: scale.step(self.objective.max_step()).min(f64::MAX),
        };
        let task = Task { binned: self.binned, settings, judge, of_row, allowed, n_parts: self.n_parts };
        let mut gains = Vec::new();
        let (mut sketch, leaves) = grower.grow(task, root, |column, gain| gains.push((column, scale.true_gain(gain))));

        let leaf_rows: Vec<&[u32]> = leaves.iter().map(|leaf| grower.rows_of(leaf)).collect();
        let values: Vec<f64> =
            slopes.steps(&leaf_rows, settings.l2).iter().map(|step| step * settings.learning_rate).collect();
        self.add_to_scores(scores, &leaf_rows, &values);
        for ((leaf, rows), value) in leaves.iter().zip(leaf_rows).zip(values) {
            sketch.close(leaf.node, rows.len() as f64, value);
        }
        Grown { tree: sketch.finish(), gains }
    }

    /// With two classes, the normalisers are the probabilities already.
    fn probabilities<'p>(&'p self, scores: &[f64], buffer: &'p mut Vec<f64>) -> &'p [f64] {
        if !self.objective.has_softmax() {
            return self.normalisers;
        }
        memory::resize(buffer, scores.len());
        let blocks = buffer.par_chunks_mut(BLOCK).with_min_len(self.min_len()).enumerate();
        blocks.for_each(|(block, out)| normalise(&scores[block * BLOCK..], &self.normalisers[block * BLOCK..], out));
        buffer
    }

    fn add_to_scores(&self, scores: &mut [f64], leaves: &[&[u32]], values: &[f64]) {
        let blocks = scores.par_chunks_mut(BLOCK).with_min_len(self.min_len()).with_max_len(1).enumerate();
        blocks.for_each(|(block, scores)| {
            scratch::with_zeros(scores.len(), |steps| {
                for (rows, &value) in leaves.iter().zip(values) {
                    in_block(rows, block).iter().for_each(|&row| steps[row as usize % BLOCK] = value);
                }
                scores.iter_mut().zip(steps).for_each(|(score, step)| *score += *step);
            });
        });
    }

    fn min_len(&self) -> usize {
        if self.n_parts > 1 { 1 } else { usize::MAX }
    }
}
