//! Searching the box tree, nearest box first, and telling whether it is worth building.

use std::ops::Range;

use fearless_simd::{Bytes, Select, Simd, SimdBase, SimdMask, dispatch, f32x16, i32x16};
use tamiz_core::simd;

use super::Exact;
use super::boxes::{BoxTree, Child, LANES, Lanes, Node};
use super::frame::{Frame, sample};
use super::gauge::Geometry;
use crate::candidates::{Candidates, Goal};

/// Coordinates between two checks of whether all lanes are already out of reach.
const COORDINATES_PER_CHECK: usize = 8;

/// The last bits of a score give way to its lane, which can only lower it. The least then tells its own lane.
const TAG: i32 = LANES as i32 - 1;

/// The levels of a tree that stay in the cache in any order of queries.
const DISTRICT_LEVELS: usize = 3;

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

    /// The nearest box at each of the first few levels, as the digits of a number.
    pub(super) fn district_of(&self, geometry: Geometry, query: &[f32]) -> u32 {
        let mut search = Search { geometry, query, limit: f32::MAX, work: 0, consider: |_, _| 0.0 };
        let (mut node, mut digits) = (&self.root, [0; DISTRICT_LEVELS]);
        dispatch!(simd::level(), simd => for digit in &mut digits {
            let Some(mut boxes) = search.box_scores(simd, node) else { break };
            let Some((lane, _)) = search.take_nearest(&mut boxes) else { break };
            *digit = lane as u32;
            let Child::Node(child) = &node.children[lane] else { break };
            node = child;
        });
        digits.into_iter().fold(0, |number, digit| number * LANES as u32 + digit)
    }
}

impl<F: FnMut(usize, f32) -> f64> Search<'_, F> {
    /// The depth is logarithmic in the number of points.
    fn visit<S: Simd>(&mut self, simd: S, node: &Node) {
        simd.vectorize(
            #[inline(always)]
            || {
                let Some(mut boxes) = self.box_scores(simd, node) else { return };
                while let Some((lane, _)) = self.take_nearest(&mut boxes) {
                    match &node.children[lane] {
                        Child::Node(child) => self.visit(simd, child),
                        &Child::Leaf { first, n_points, at } => self.visit_leaf(
                            simd,
                            first as usize..(first + n_points) as usize,
                            &node.blocks[at as usize..],
                        ),
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn visit_leaf<S: Simd>(&mut self, simd: S, points: Range<usize>, blocks: &[Lanes]) {
        let width = self.query.len();
        for (block, first) in points.step_by(LANES).enumerate() {
            let scores = self.scores(
                simd,
                &blocks[block * width..][..width],
                #[inline(always)]
                |cells, query| (f32x16::load_array_ref(simd, &cells.0) - query).abs(),
            );
            let Some(mut scores) = scores else { continue };
            while let Some((lane, score)) = self.take_nearest(&mut scores) {
                self.limit = self.geometry.limit((self.consider)(first + lane, score));
            }
        }
    }

    #[inline(always)]
    fn box_scores<S: Simd>(&mut self, simd: S, node: &Node) -> Option<i32x16<S>> {
        self.scores(
            simd,
            &node.bounds,
            #[inline(always)]
            |[low, high], query| {
                (f32x16::load_array_ref(simd, &low.0) - query)
                    .max(query - f32x16::load_array_ref(simd, &high.0))
                    .max(0.0)
            },
        )
    }

    /// Each lane's tagged score, given its `gap` from the query in one coordinate, unless all are out of reach.
    #[inline(always)]
    fn scores<S: Simd, T>(
        &mut self,
        simd: S,
        coordinates: &[T],
        gap: impl Fn(&T, f32x16<S>) -> f32x16<S>,
    ) -> Option<i32x16<S>> {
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
                return None;
            }
        }
        Some(scores.bitcast::<i32x16<S>>() & !TAG | i32x16::from_fn(simd, |lane| lane as i32))
    }

    /// Removes the lane with the lowest score, if that is within reach.
    #[inline(always)]
    fn take_nearest<S: Simd>(&self, tagged: &mut i32x16<S>) -> Option<(usize, f32)> {
        let lowest = tagged.reduce_min();
        let score = f32::from_bits((lowest & !TAG).cast_unsigned());
        *tagged =
            tagged.simd_eq(lowest).select(i32x16::splat(tagged.simd, f32::INFINITY.to_bits().cast_signed()), *tagged);
        (score <= self.limit).then_some(((lowest & TAG) as usize, score))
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
