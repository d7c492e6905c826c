//! One tree of one round: from scores to gradients, to a tree, and back to scores.

use fearless_simd::dispatch;
use rayon::prelude::*;
use tamiz_core::{memory, scratch, simd};
use tamiz_tree::Tree;

use super::BoostingSettings;
use super::binned::Binned;
use super::grower::{Grower, Task};
use super::histogram::Sums;
use super::loss::{Objective, lane_sums, normalise};
use super::scale::Scale;
use super::split::Judge;

/// Rows of one task. It is fixed, so that sums do not depend on the threads.
pub(super) const CHUNK: usize = 2048;

/// All leaves visit their rows in one block before the next, which then stays in the second-level cache.
const BLOCK: usize = 8192;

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
    /// The most tasks that one step of a tree is cut into.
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
        let Workspace { probabilities, of_row, grower } = workspace;
        if !self.objective.has_softmax() {
            return self.descend(score, scores, allowed, of_row, grower);
        }
        memory::resize(probabilities, scores.len());
        let blocks = probabilities.par_chunks_mut(BLOCK).with_min_len(self.min_len()).enumerate();
        blocks.for_each(|(block, out)| normalise(&scores[block * BLOCK..], &self.normalisers[block * BLOCK..], out));
        Round { normalisers: probabilities, ..*self }.descend(score, scores, allowed, of_row, grower)
    }

    /// The same, once the normalisers are this score's probabilities.
    fn descend(
        &self,
        score: usize,
        scores: &mut [f64],
        allowed: &[bool],
        of_row: &mut Vec<Sums>,
        grower: &mut Grower,
    ) -> Grown {
        let (settings, n_rows) = (self.settings, scores.len());
        let sizes = self.sizes(score, scores);
        let scale = Scale::new(n_rows, sizes, settings.l2);
        let (mut root, rows) = (self.round_off(score, scores, scale, of_row), grower.root_rows());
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
        let values = self.leaf_values(score, scores, &leaf_rows);
        self.add_to_scores(scores, &leaf_rows, &values);
        for ((leaf, rows), value) in leaves.iter().zip(leaf_rows).zip(values) {
            sketch.close(leaf.node, rows.len() as f64, value);
        }
        Grown { tree: sketch.finish(), gains }
    }

    /// The sums of the sizes of the gradients and of the hessians.
    fn sizes(&self, score: usize, scores: &[f64]) -> [f64; 2] {
        let chunks =
            (0..scores.len().div_ceil(CHUNK)).into_par_iter().with_min_len(self.min_len()).with_max_len(8).map(
                |chunk| {
                    let [a, b, c, d, e, f, g, h] =
                        self.with_derivatives(score, scores, chunk, CHUNK, |own| lane_sums(own.as_flattened()));
                    [a + c + e + g, b + d + f + h]
                },
            );
        total(chunks.collect::<Vec<_>>().into_iter())
    }

    /// Fills `of_row`, and returns its sum.
    fn round_off(&self, score: usize, scores: &[f64], scale: Scale, of_row: &mut Vec<Sums>) -> Sums {
        memory::resize(of_row, scores.len());
        let chunks = of_row.par_chunks_mut(CHUNK).with_min_len(self.min_len()).with_max_len(8).enumerate().map(
            |(chunk, out)| {
                self.with_derivatives(score, scores, chunk, CHUNK, |derivatives| {
                dispatch!(simd::level(), _ => out.iter_mut().zip(derivatives).fold(Sums::default(), |all, (out, &row)| {
                    *out = scale.row(row);
                    all + *out
                }))
            })
            },
        );
        chunks.reduce(Sums::default, |a, b| a + b)
    }

    /// Lends `work` the gradient and hessian of each row of one part. Working them out again is quicker than storing them.
    fn with_derivatives<R>(
        &self,
        score: usize,
        scores: &[f64],
        part: usize,
        size: usize,
        work: impl FnOnce(&[[f64; 2]]) -> R,
    ) -> R {
        scratch::with_zeros(2 * size.min(scores.len() - part * size), |derivatives| {
            let derivatives = derivatives.as_chunks_mut().0;
            self.objective.derive(score, scores, self.normalisers, part * size, derivatives);
            work(derivatives)
        })
    }

    fn add_to_scores(&self, scores: &mut [f64], leaves: &[&[u32]], values: &[f64]) {
        scores.par_chunks_mut(BLOCK).with_min_len(self.min_len()).with_max_len(1).enumerate().for_each(
            |(block, scores)| {
                scratch::with_zeros(scores.len(), |steps| {
                    for (rows, &value) in leaves.iter().zip(values) {
                        in_block(rows, block).iter().for_each(|&row| steps[row as usize % BLOCK] = value);
                    }
                    scores.iter_mut().zip(steps).for_each(|(score, step)| *score += *step);
                });
            },
        );
    }

    fn leaf_values(&self, score: usize, scores: &[f64], leaves: &[&[u32]]) -> Vec<f64> {
        let blocks =
            (0..scores.len().div_ceil(BLOCK)).into_par_iter().with_min_len(self.min_len()).with_max_len(1).map(
                |block| {
                    self.with_derivatives(score, scores, block, BLOCK, |derivatives| {
                        let sum = |rows: &&[u32]| {
                            total(in_block(rows, block).iter().map(|&row| derivatives[row as usize % BLOCK]))
                        };
                        leaves.iter().map(sum).collect()
                    })
                },
            );
        let blocks: Vec<Vec<[f64; 2]>> = blocks.collect();
        let steps = leaves.par_iter().enumerate().with_min_len(self.min_len()).map(|(leaf, rows)| {
            self.objective.step(rows, scores, total(blocks.iter().map(|sums| sums[leaf])), self.settings.l2)
        });
        steps.map(|step| step * self.settings.learning_rate).collect()
    }

    fn min_len(&self) -> usize {
        if self.n_parts > 1 { 1 } else { usize::MAX }
    }
}

/// Those of the ascending `rows` that lie in one block.
fn in_block(rows: &[u32], block: usize) -> &[u32] {
    let [start, end] = [block, block + 1].map(|block| rows.partition_point(|&row| (row as usize) < block * BLOCK));
    &rows[start..end]
}

fn total(pairs: impl Iterator<Item = [f64; 2]>) -> [f64; 2] {
    pairs.fold([0.0; 2], |[g, h], [dg, dh]| [g + dg, h + dh])
}
