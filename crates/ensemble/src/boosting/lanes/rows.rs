//! A block of rows through one tree after another, with a lane for each row.

use fearless_simd::{Simd, SimdBase, dispatch, u8x64};
use tamiz_core::simd;

use super::{Bytes, LANES, LaneTree, LaneTrees, Step, Test, divide, look_up};

/// The vectors that go through a tree together, since each one's steps wait for each other.
const VECTORS: usize = 2;

/// The most rows of a block.
pub(in crate::boosting) const BLOCK: usize = VECTORS * LANES;

/// The trees of one score whose leaves are found before any is added.
const TREES_PER_PASS: usize = 64;

/// The rows whose scores are in registers together.
const ROWS_ABREAST: usize = 8;

/// The memory of a block, kept for the next.
#[derive(Default)]
pub(in crate::boosting) struct Block {
    bins: Vec<[u8; BLOCK]>,
    labels: Vec<[u8; BLOCK]>,
}

impl LaneTrees {
    /// Adds each tree in turn to its score, for a block of rows of the grove's `width` read columns.
    pub(in crate::boosting) fn add_rows(
        &self,
        cells: &[f64],
        width: usize,
        Block { bins, labels }: &mut Block,
        scores: &mut [[f64; BLOCK]],
    ) {
        let (n_rows, n_scores) = (cells.len() / width, scores.len());
        bins.resize(self.columns.len(), [0; BLOCK]);
        for (column, bins) in self.columns.iter().zip(&mut *bins) {
            column.edges.apply(&cells[column.read_at..], width, &mut bins[..n_rows]);
        }
        labels.resize(TREES_PER_PASS, [0; BLOCK]);
        dispatch!(simd::level(), simd => for rounds in self.trees.chunks(TREES_PER_PASS * n_scores) {
            for (score, scores) in scores.iter_mut().enumerate() {
                let mut values = [self.values_of(&rounds[0]); TREES_PER_PASS];
                for (at, tree) in rounds[score..].iter().step_by(n_scores).enumerate() {
                    (labels[at], values[at]) = (descend(simd, tree, bins), self.values_of(tree));
                }
                add_leaves(labels, &values[..rounds.len() / n_scores], n_rows, scores);
            }
        });
    }
}

/// The label of each row's leaf.
#[inline(always)]
fn descend<S: Simd>(simd: S, tree: &LaneTree, bins: &[[u8; BLOCK]]) -> [u8; BLOCK] {
    let mut labels = [Bytes::ZERO.load(simd); VECTORS];
    for (step, Step { label, place, test }) in tree.steps.iter().enumerate() {
        for (labels, bins) in labels.iter_mut().zip(bins[*place as usize].as_chunks().0) {
            let bins = u8x64::load_array_ref(simd, bins);
            let goes_right = match test {
                Test::Above { shift, last_left } => (bins + *shift).simd_gt(*last_left),
                Test::Table(goes_right) => look_up(goes_right, bins + 1).simd_gt(0),
            };
            *labels = divide(*labels, u8x64::splat(simd, *label), goes_right, step);
        }
    }
    let mut all = [0; BLOCK];
    all.as_chunks_mut().0.iter_mut().zip(labels).for_each(|(out, labels)| labels.store_array(out));
    all
}

/// Kept from the wider instruction sets, whose gathers are slower than plain loads.
#[inline(never)]
fn add_leaves(labels: &[[u8; BLOCK]], values: &[&[f64; 256]], n_rows: usize, scores: &mut [f64; BLOCK]) {
    let groups = scores.as_chunks_mut::<ROWS_ABREAST>().0.iter_mut().enumerate();
    for (group, scores) in groups.take(n_rows.div_ceil(ROWS_ABREAST)) {
        let mut sums = *scores;
        for (labels, values) in labels.iter().zip(values) {
            let labels = &labels.as_chunks::<ROWS_ABREAST>().0[group];
            sums = std::array::from_fn(|row| sums[row] + values[usize::from(labels[row])]);
        }
        *scores = sums;
    }
}
