//! A pass over every point, with one byte for each coordinate.
//!
//! Clamping to the bytes' range never lengthens a distance, and rounding moves each point by a known error. So a point is
//! out of reach if its distance in bytes exceeds the reach by more than its own error and the query's.

use fearless_simd::dispatch;
use rayon::prelude::*;
use tamiz_core::{memory, simd};

use super::distinct::Distinct;
use super::float_scan;
use super::frame::Frame;
use super::grid::{Buffers, Grid};
use super::kernel::{self, Coding, PANEL, Panels, Sink, TILE, Words};
use super::shortlist::{NO_POINT, Shortlist, Stretch};
use super::{Exact, Probe};

/// Wider rows would overflow the integer sums.
pub(super) const MAX_WIDTH: usize = 1 << 14;

/// The scores of the first panels are kept, and their best points measured first. Past this many panels for each
/// neighbour, keeping costs more than it saves.
const PANELS_PER_NEIGHBOR: usize = 8;
const MAX_KEPT_PANELS: usize = 512;

const CELLS_PER_TASK: usize = 1 << 16;

#[derive(Debug)]
pub(crate) struct ByteScan {
    grid: Grid,
    n_points: usize,
    /// Panels of 64 points. A panel has, for each four coordinates, a word of four bytes for each point.
    words: Vec<Words>,
    /// What each point's score starts from.
    starts: Vec<Words>,
    /// The largest rounding error of any point, in steps.
    error: f64,
}

/// A block of queries as bytes.
#[derive(Debug, Default)]
pub(super) struct Queries {
    words: Vec<i32>,
    errors: Vec<f64>,
    squares: Vec<i32>,
    limits: Vec<i32>,
    buffers: Buffers,
    scores: Vec<Words>,
    shortlist: Shortlist,
}

impl ByteScan {
    /// Holds the listed points.
    pub(super) fn new(frame: &Frame, exact: Exact<'_>, listed: &[u32]) -> Self {
        let (grid, n_points, width) = (Grid::new(frame, exact), listed.len(), frame.width());
        let n_panels = n_points.div_ceil(PANEL);
        let (mut words, mut starts) = (memory::with_capacity(n_panels * grid.n_words()), vec![Words::ZERO; n_panels]);
        words.par_extend(
            rayon::iter::repeat_n(Words::ZERO, n_panels * grid.n_words()).with_min_len(CELLS_PER_TASK / PANEL),
        );
        let panels = words.par_chunks_mut(grid.n_words()).zip(&mut starts).zip(listed.par_chunks(PANEL));
        let errors = panels.with_min_len(CELLS_PER_TASK.div_ceil(PANEL * width)).map_init(
            || (vec![0.0; width], Buffers::default()),
            |(rough, buffers), ((words, starts), listed)| {
                let mut largest: f64 = 0.0;
                for (lane, &point) in listed.iter().enumerate() {
                    frame.project_some(exact.points, std::iter::once(point as usize), rough);
                    let (error, squares) = dispatch!(simd::level(), _ => grid.encode(rough, buffers));
                    for (words, bytes) in words.iter_mut().zip(buffers.bytes.as_chunks().0) {
                        words.0[lane] = i32::from_le_bytes(*bytes);
                    }
                    (starts.0[lane], largest) = (kernel::start(grid.geometry, squares), largest.max(error));
                }
                largest
            },
        );
        Self { error: errors.reduce(|| 0.0, f64::max), grid, n_points, words, starts }
    }

    /// Fills the candidates of the probes, apart from those that it adds to `astray`, of which bytes tell too little.
    pub(super) fn search(
        &self,
        frame: &Frame,
        distinct: &Distinct,
        exact: Exact<'_>,
        probes: &mut [Probe],
        queries: &mut Queries,
        astray: &mut Vec<usize>,
    ) {
        let pass = Pass { scan: self, frame, distinct, exact };
        let n_hits = pass.run(probes, queries, (probes.len() > 1).then_some(&mut *astray));
        if !astray.is_empty() && !float_scan::pays(astray.len(), n_hits, exact) {
            for query in astray.drain(..) {
                probes[query].found.start_again();
                pass.run(&mut probes[query..=query], queries, None);
            }
        }
    }

    fn encode(&self, probes: &[Probe], Queries { words, errors, squares, buffers, .. }: &mut Queries) {
        words.clear();
        errors.clear();
        squares.clear();
        dispatch!(simd::level(), _ => for probe in probes {
            let (error, length) = self.grid.encode(&probe.rough, buffers);
            let (own_words, offset) = kernel::query_words(self.grid.geometry, buffers.bytes.as_chunks().0);
            words.extend(own_words);
            errors.push(error);
            squares.push(length + offset);
        });
    }

    fn panels(&self, panels: std::ops::Range<usize>) -> Panels<'_> {
        let words = &self.words[panels.start * self.grid.n_words()..panels.end * self.grid.n_words()];
        Panels { coding: Coding::Bytes, geometry: self.grid.geometry, words, starts: &self.starts[panels] }
    }
}

struct Pass<'a> {
    scan: &'a ByteScan,
    frame: &'a Frame,
    distinct: &'a Distinct,
    exact: Exact<'a>,
}

impl Pass<'_> {
    /// Returns about how many points the queries that went `astray` would have had to measure.
    fn run(&self, probes: &mut [Probe], queries: &mut Queries, mut astray: Option<&mut Vec<usize>>) -> usize {
        let Self { scan, frame, distinct, exact } = *self;
        scan.encode(probes, queries);
        let Queries { words, errors, squares, limits, scores, shortlist, .. } = queries;
        let limit_of = |probe: &Probe, query: usize| {
            let steps = probe.reach(exact, &frame.gauge) * f64::from(scan.grid.steps_per_unit);
            let allowed = scan.grid.geometry.score(steps + errors[query] + scan.error);
            kernel::byte_limit(scan.grid.geometry, allowed, squares[query])
        };
        let measure = |probe: &mut Probe, query: usize, point: usize| {
            (point < scan.n_points && probe.consider(exact, distinct.rows(point))).then(|| limit_of(probe, query))
        };

        let (count, n_panels, mut n_hits) = (probes[0].found.count(), scan.starts.len(), 0);
        let n_kept = count.saturating_mul(PANELS_PER_NEIGHBOR).min(MAX_KEPT_PANELS).min(n_panels);
        // The reach shrinks as the pass goes on, so hits grow about as the root of the points.
        let growth = (n_panels as f64 / n_kept as f64).sqrt();
        let worth = astray.as_ref().map_or(f64::INFINITY, |_| float_scan::cost_of_a_lane(exact) / growth);
        scores.resize(TILE * n_kept, Words::ZERO);
        limits.clear();
        for (tile, words) in probes.chunks_mut(TILE).zip(words.chunks(TILE * scan.grid.n_words())) {
            kernel::score(&scan.panels(0..n_kept), words, Sink::Keep(scores));
            for (probe, scores) in tile.iter_mut().zip(scores.chunks_exact_mut(n_kept)) {
                scores[n_kept - 1].0[PANEL.min(scan.n_points - (n_kept - 1) * PANEL)..].fill(NO_POINT);
                let (query, patience) = (limits.len(), count.saturating_add(worth as usize));
                let stretch = Stretch { scores, count, limit: limit_of(probe, query), patience };
                limits.push(shortlist.measure(stretch, |point| measure(probe, query, point)).unwrap_or_else(
                    |n_left| {
                        astray.iter_mut().for_each(|astray| astray.push(query));
                        n_hits += (n_left as f64 * growth) as usize;
                        i32::MAX
                    },
                ));
            }
        }
        let mut on_hit = |query: usize, point: usize| measure(&mut probes[query], query, n_kept * PANEL + point);
        kernel::score(&scan.panels(n_kept..n_panels), words, Sink::Hits(limits, &mut on_hit));
        n_hits
    }
}
