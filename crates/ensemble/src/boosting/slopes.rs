//! The gradients and hessians of one score, worked out again by each pass, which is quicker than storing them.

use fearless_simd::dispatch;
use rayon::prelude::*;
use tamiz_core::{memory, scratch, simd};

use super::histogram::Sums;
use super::loss::{Objective, lane_sums};
use super::scale::Scale;

/// Rows that are summed together. It is fixed, so that sums do not depend on the threads.
pub(super) const CHUNK: usize = 2048;

/// All leaves visit their rows in one block before the next, which then stays in the second-level cache.
pub(super) const BLOCK: usize = 8192;

/// With no more than a block in a task, the threads end a pass together.
pub(super) const CHUNKS_PER_TASK: usize = BLOCK / CHUNK;

pub(super) struct Slopes<'a> {
    pub(super) objective: &'a Objective,
    pub(super) score: usize,
    pub(super) scores: &'a [f64],
    /// Those of the score's class. A regression does not read them.
    pub(super) probabilities: &'a [f64],
    /// The fewest chunks or blocks in a task.
    pub(super) min_len: usize,
}

impl Slopes<'_> {
    /// The sums of the sizes of the gradients and of the hessians.
    pub(super) fn sizes(&self) -> [f64; 2] {
        let chunks = (0..self.scores.len().div_ceil(CHUNK)).into_par_iter().with_min_len(self.min_len);
        let sums = chunks.with_max_len(CHUNKS_PER_TASK).map(|chunk| {
            let [a, b, c, d, e, f, g, h] = self.with_part(chunk, CHUNK, |own| lane_sums(own.as_flattened()));
            [a + c + e + g, b + d + f + h]
        });
        total(sums.collect::<Vec<_>>().into_iter())
    }

    /// Fills `of_row`, and returns its sum.
    pub(super) fn round_off(&self, scale: Scale, of_row: &mut Vec<Sums>) -> Sums {
        memory::resize(of_row, self.scores.len());
        let chunks = of_row.par_chunks_mut(CHUNK).with_min_len(self.min_len).with_max_len(CHUNKS_PER_TASK);
        let sums = chunks.enumerate().map(|(chunk, out)| {
            self.with_part(chunk, CHUNK, |slopes| {
                dispatch!(simd::level(), _ => out.iter_mut().zip(slopes).fold(Sums::default(), |all, (out, &row)| {
                    *out = scale.row(row);
                    all + *out
                }))
            })
        });
        sums.reduce(Sums::default, |a, b| a + b)
    }

    /// Each leaf's step, from sums that were never rounded to fixed point.
    pub(super) fn steps(&self, leaves: &[&[u32]], l2: f64) -> Vec<f64> {
        let blocks = (0..self.scores.len().div_ceil(BLOCK)).into_par_iter().with_min_len(self.min_len);
        let blocks = blocks.with_max_len(1).map(|block| {
            self.with_part(block, BLOCK, |slopes| {
                let sum = |rows: &&[u32]| total(in_block(rows, block).iter().map(|&row| slopes[row as usize % BLOCK]));
                leaves.iter().map(sum).collect()
            })
        });
        let blocks: Vec<Vec<[f64; 2]>> = blocks.collect();
        let steps = leaves.par_iter().enumerate().with_min_len(self.min_len).map(|(leaf, rows)| {
            self.objective.step(rows, self.scores, total(blocks.iter().map(|sums| sums[leaf])), l2)
        });
        steps.collect()
    }

    /// Lends `work` the gradient and hessian of each row of one part.
    fn with_part<R>(&self, part: usize, size: usize, work: impl FnOnce(&[[f64; 2]]) -> R) -> R {
        scratch::with_zeros(2 * size.min(self.scores.len() - part * size), |slopes| {
            let slopes = slopes.as_chunks_mut().0;
            self.objective.derive(self.score, self.scores, self.probabilities, part * size, slopes);
            work(slopes)
        })
    }
}

/// Those of the ascending `rows` that lie in one block.
pub(super) fn in_block(rows: &[u32], block: usize) -> &[u32] {
    let [start, end] = [block, block + 1].map(|block| rows.partition_point(|&row| (row as usize) < block * BLOCK));
    &rows[start..end]
}

fn total(pairs: impl Iterator<Item = [f64; 2]>) -> [f64; 2] {
    pairs.fold([0.0; 2], |[g, h], [dg, dh]| [g + dg, h + dh])
}
