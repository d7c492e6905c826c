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
    /// Those that are not astray.
    staying: Vec<usize>,
    buffers: Buffers,
    scores: Vec<Words>,
    shortlist: Shortlist,
}

impl ByteScan {
    /// Holds the listed points.
    pub(super) fn new(frame: &Frame, exact: Exact<'_>, listed: &[u32]) -> Self {
        let (grid, n_points, width) = (Grid::new(frame, exact), listed.len(), frame.width());
        let n_panels = n_points.div_ceil(PANEL);
        let (mut words, mut starts) = (Vec::<Words>::new(), vec![Words::ZERO; n_panels]);
        memory::resize(&mut words, n_panels * grid.n_words());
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
        self.encode(probes, queries);
        let Queries { words, errors, squares, limits, staying, scores, shortlist, .. } = queries;
        let limit_of = |probe: &Probe, query: usize| {
            let steps = probe.reach(exact, &frame.gauge) * f64::from(self.grid.steps_per_unit);
            let allowed = self.grid.geometry.score(steps + errors[query] + self.error);
            kernel::byte_limit(self.grid.geometry, allowed, squares[query])
        };
        let measure = |probe: &mut Probe, query: usize, point: usize| {
            (point < self.n_points && probe.consider(exact, distinct.rows(point))).then(|| limit_of(probe, query))
        };
        let (count, n_panels, n_words) = (probes[0].found.count(), self.starts.len(), self.grid.n_words());
        let n_kept = count.saturating_mul(PANELS_PER_NEIGHBOR).min(MAX_KEPT_PANELS).min(n_panels);
        let mut begin = |probe: &mut Probe, query: usize, scores: &mut [Words], patience: usize| {
            scores[n_kept - 1].0[PANEL.min(self.n_points - (n_kept - 1) * PANEL)..].fill(NO_POINT);
            let stretch = Stretch { scores, count, limit: limit_of(probe, query), patience };
            shortlist.measure(stretch, |point| measure(probe, query, point))
        };

        // The reach shrinks as the pass goes on, so hits grow about as the root of the points.
        let (growth, mut n_left) = ((n_panels as f64 / n_kept as f64).sqrt(), 0);
        let worth = (float_scan::cost_of_a_lane(exact) / growth) as usize;
        let patience = if probes.len() > 1 { count.saturating_add(worth) } else { usize::MAX };
        scores.resize(TILE * n_kept, Words::ZERO);
        limits.clear();
        for (tile, words) in probes.chunks_mut(TILE).zip(words.chunks(TILE * n_words)) {
            kernel::score(&self.panels(0..n_kept), words, Sink::Keep(scores));
            for (probe, scores) in tile.iter_mut().zip(scores.chunks_exact_mut(n_kept)) {
                let limit = begin(probe, limits.len(), scores, patience);
                astray.extend(limit.is_err().then_some(limits.len()));
                n_left += limit.err().unwrap_or(0);
                limits.push(limit.unwrap_or(i32::MAX));
            }
        }
        if !float_scan::pays(astray.len(), (n_left as f64 * growth) as usize, exact) {
            for query in astray.drain(..) {
                probes[query].found.start_again();
                kernel::score(&self.panels(0..n_kept), &words[query * n_words..][..n_words], Sink::Keep(scores));
                limits[query] = begin(&mut probes[query], query, &mut scores[..n_kept], usize::MAX).unwrap_or(i32::MIN);
            }
        }
        staying.clear();
        staying.extend((0..probes.len()).filter(|query| astray.binary_search(query).is_err()));
        for (at, &query) in staying.iter().enumerate() {
            words.copy_within(query * n_words..(query + 1) * n_words, at * n_words);
            limits[at] = limits[query];
        }
        let mut on_hit = |at: usize, point| measure(&mut probes[staying[at]], staying[at], n_kept * PANEL + point);
        kernel::score(
            &self.panels(n_kept..n_panels),
            &words[..staying.len() * n_words],
            Sink::Hits(limits, &mut on_hit),
        );
    }

    fn encode(&self, probes: &[Probe], Queries { words, errors, squares, buffers, .. }: &mut Queries) {
        words.clear();
        errors.clear();
        squares.clear();
        dispatch!(simd::level(), _ => for probe in probes {
            let (error, length) = self.grid.encode(&probe.rough, buffers);
            let (own_words, offset) = kernel::query_words(self.grid.geometry, self.grid.middle(), buffers.bytes.as_chunks().0);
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
