//! Searching the box tree, nearest box first, and telling whether it is worth building.

use fearless_simd::{Select, Simd, SimdBase, SimdMask, dispatch, f32x16, i32x16};
use tamiz_core::simd;

use super::Exact;
use super::boxes::{BoxTree, Child, LANES, Node};
use super::frame::{Frame, sample};
use super::gauge::Geometry;
use crate::candidates::{Candidates, Goal};

/// Coordinates between two checks of whether all lanes are already out of reach.
const COORDINATES_PER_CHECK: usize = 8;

/// The size of the trial that chooses between this tree and the scan.
const TRIAL_POINTS: usize = 1024;
const TRIAL_QUERIES: usize = 24;
const TRIAL_NEIGHBORS: usize = 5;

/// The tree is chosen if it is expected to visit less than one block in this many. On six real datasets it won by far
/// at one in 12, and the scan won narrowly at one in 2.4.
const TREE_COST: f64 = 5.0;

struct Search<'a, F> {
    geometry: Geometry,
    query: &'a [f32],
    limit: f32,
    work: usize,
    consider: F,
}

impl BoxTree {
    /// Calls `consider` with each point that is within the reach, and its score. It returns the new reach.
    /// The result is the work done, in coordinates of blocks.
    pub(super) fn search(
        &self,
        geometry: Geometry,
        query: &[f32],
        reach: f64,
        consider: impl FnMut(usize, f32) -> f64,
    ) -> usize {
        let mut search = Search { geometry, query, limit: geometry.limit(reach), work: 0, consider };
        dispatch!(simd::level(), simd => search.visit(simd, &self.root));
        search.work
    }
}

impl<F: FnMut(usize, f32) -> f64> Search<'_, F> {
    /// The depth is logarithmic in the number of points.
    fn visit<S: Simd>(&mut self, simd: S, node: &Node) {
        simd.vectorize(
            #[inline(always)]
            || {
                let mut boxes = self.scores(
                    simd,
                    &node.bounds,
                    #[inline(always)]
                    |[low, high], query| {
                        (f32x16::load_array_ref(simd, &low.0) - query)
                            .max(query - f32x16::load_array_ref(simd, &high.0))
                            .max(0.0)
                    },
                );
                while let Some((lane, _)) = self.take_nearest(simd, &mut boxes) {
                    match &node.children[lane] {
                        Child::Node(child) => self.visit(simd, child),
                        &Child::Leaf { first, n_points, at } => {
                            for block in 0..(n_points as usize).div_ceil(LANES) {
                                let coordinates =
                                    &node.blocks[at as usize + block * self.query.len()..][..self.query.len()];
                                let mut points = self.scores(
                                    simd,
                                    coordinates,
                                    #[inline(always)]
                                    |cells, query| (f32x16::load_array_ref(simd, &cells.0) - query).abs(),
                                );
                                while let Some((lane, score)) = self.take_nearest(simd, &mut points) {
                                    self.limit = self
                                        .geometry
                                        .limit((self.consider)(first as usize + block * LANES + lane, score));
                                }
                            }
                        }
                    }
                }
            },
        );
    }

    /// Each lane's score, given its `gap` from the query in one coordinate. It stops once all are out of reach.
    #[inline(always)]
    fn scores<S: Simd, T>(
        &mut self,
        simd: S,
        coordinates: &[T],
        gap: impl Fn(&T, f32x16<S>) -> f32x16<S>,
    ) -> f32x16<S> {
        let mut scores = f32x16::splat(simd, 0.0);
        for (coordinates, query) in
            coordinates.chunks(COORDINATES_PER_CHECK).zip(self.query.chunks(COORDINATES_PER_CHECK))
        {
            for (coordinate, &query) in coordinates.iter().zip(query) {
                let gap = gap(coordinate, f32x16::splat(simd, query));
                scores = match self.geometry {
                    Geometry::Sum => scores + gap,
                    Geometry::Squares => scores + gap * gap,
                    Geometry::Max => scores.max(gap),
                };
            }
            self.work += query.len();
            if !scores.simd_le(self.limit).any_true() {
                break;
            }
        }
        scores
    }

    /// Removes the lane with the lowest score, if that is within reach.
    #[inline(always)]
    fn take_nearest<S: Simd>(&self, simd: S, scores: &mut f32x16<S>) -> Option<(usize, f32)> {
        if !scores.simd_le(self.limit).any_true() {
            return None;
        }
        let lowest = scores.reduce_min();
        let lane = scores.simd_eq(lowest).to_bitmask().trailing_zeros();
        *scores = i32x16::from_fn(simd, |lane| lane as i32)
            .simd_eq(lane as i32)
            .select(f32x16::splat(simd, f32::INFINITY), *scores);
        Some((lane as usize, lowest))
    }
}

/// Builds a tree on a sample, counts the work of a few queries, and extrapolates that to all points.
pub(super) fn beats_scan(frame: &Frame, exact: Exact<'_>, places: &[u32]) -> bool {
    let (n_points, width) = (places.len(), frame.width());
    if n_points < 2 * TRIAL_POINTS {
        return false;
    }
    let project = |count: usize, shift: usize| {
        let mut rough = vec![0.0; count * width];
        frame.project_some(
            exact.points,
            sample(n_points, count).map(|point| places[(point + shift) % n_points] as usize),
            &mut rough,
        );
        rough
    };
    let (tree, _) = BoxTree::new(&project(TRIAL_POINTS, 0), width);
    let (mut found, mut work) = (Candidates::default(), 0);
    for query in project(TRIAL_QUERIES, 1).chunks_exact(width) {
        found.restart(Goal::nearest(TRIAL_NEIGHBORS));
        work += tree.search(frame.gauge.geometry, query, f64::INFINITY, |point, score| {
            found.offer(point as u32, frame.gauge.geometry.distance(score.into()));
            found.limit()
        });
    }
    // If the trial did the work of `b^a` of its `b` blocks, the whole tree is taken to do that of `B^a`.
    let blocks = |points: usize| (points / LANES) as f64;
    let trial_blocks = (work as f64 / (TRIAL_QUERIES * width) as f64).max(1.0);
    let expected_blocks = blocks(n_points).powf(trial_blocks.log(blocks(TRIAL_POINTS)));
    expected_blocks * TREE_COST < blocks(n_points)
}
