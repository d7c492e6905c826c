//! One row through many trees at once, with a lane for each tree.

use fearless_simd::{SimdBase, dispatch};
use tamiz_core::simd;

use super::{Bytes, LANES, LaneTree, LaneTrees, Test, divide, look_up};

/// A row's bins are a table that a byte points into.
const MAX_PAGES: usize = 256 / LANES;

/// Up to 64 trees: their first splits, then their second ones, and so on.
#[derive(Debug)]
pub(super) struct Band(Vec<Steps>);

/// The parts of a numeric step, for each tree.
#[derive(Debug, Clone)]
struct Steps {
    labels: Bytes,
    places: Bytes,
    shifts: Bytes,
    last_lefts: Bytes,
}

impl Band {
    /// `None` if a split is categorical, or the trees read too many columns.
    pub(super) fn all(trees: &[LaneTree], n_columns: usize) -> Option<Vec<Self>> {
        (n_columns <= MAX_PAGES * LANES).then(|| trees.chunks(LANES).map(Self::new).collect())?
    }

    fn new(trees: &[LaneTree]) -> Option<Self> {
        // A tree with fewer splits than the others waits, since no bin is above the highest.
        let wait = Steps {
            labels: Bytes::ZERO,
            places: Bytes::ZERO,
            shifts: Bytes::ZERO,
            last_lefts: Bytes([u8::MAX; LANES]),
        };
        let mut all = vec![wait; trees.iter().map(|tree| tree.steps.len()).max()?];
        for (lane, tree) in trees.iter().enumerate() {
            for (steps, step) in all.iter_mut().zip(&tree.steps) {
                let Test::Above { shift, last_left } = step.test else { return None };
                (steps.labels.0[lane], steps.places.0[lane]) = (step.label, step.place as u8);
                (steps.shifts.0[lane], steps.last_lefts.0[lane]) = (shift, last_left);
            }
        }
        Some(Self(all))
    }
}

impl LaneTrees {
    /// Adds each tree in turn to its score for one row. Returns false, and adds none, if the trees have no bands.
    pub(in crate::boosting) fn add_row(&self, cells: &[f64], scores: &mut [f64]) -> bool {
        let Some(bands) = &self.bands else { return false };
        dispatch!(simd::level(), simd => {
            let (mut bins, mut turn) = ([Bytes::ZERO; MAX_PAGES], 0);
            for (bins, columns) in bins.iter_mut().zip(self.columns.chunks(LANES)) {
                for (bin, own) in bins.0.iter_mut().zip(columns) {
                    *bin = own.edges.bin(simd, cells[own.column]);
                }
            }
            let bins = &bins[..self.columns.len().div_ceil(LANES)];
            for (Band(band), trees) in bands.iter().zip(self.trees.chunks(LANES)) {
                let mut labels = Bytes::ZERO.load(simd);
                for (step, steps) in band.iter().enumerate() {
                    let shifted = look_up(bins, steps.places.load(simd)) + steps.shifts.load(simd);
                    labels = divide(labels, steps.labels.load(simd), shifted.simd_gt(steps.last_lefts.load(simd)), step);
                }
                let values = trees.iter().zip(labels.to_array()).map(|(tree, label)| self.values_of(tree)[usize::from(label)]);
                match &mut *scores {
                    [score] => *score = values.fold(*score, |sum, value| sum + value),
                    _ => values.for_each(|value| {
                        scores[turn] += value;
                        turn = if turn + 1 < scores.len() { turn + 1 } else { 0 };
                    }),
                }
            }
        });
        true
    }
}
