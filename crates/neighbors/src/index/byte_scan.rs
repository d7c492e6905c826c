//! A pass over every point, with one byte for each coordinate.
//!
//! Clamping to the bytes' range never lengthens a distance, and rounding moves each point by a known error. So a point is
//! out of reach if its distance in bytes exceeds the reach by more than its own error and the query's.

use fearless_simd::dispatch;
use rayon::prelude::*;
use tamiz_core::{memory, simd};

use super::distinct::Distinct;
use super::float_scan;
use super::frame::{Frame, SAMPLE, sample};
use super::gauge::{Geometry, at_most};
use super::kernel::{self, Coding, PANEL, Panels, Sink, TILE, Words};
use super::shortlist::{NO_POINT, Shortlist, Stretch};
use super::{Exact, Probe};

/// The share of the sample's cells that may fall outside the bytes' range. Clamping a few makes the steps much finer.
const CLAMPED_SHARE: f64 = 0.002;

/// Covers the `f32` rounding in working out one coordinate's error, in steps.
const ERROR_ROUNDING: f64 = 1e-4;

/// Wider rows would overflow the integer sums.
pub(super) const MAX_WIDTH: usize = 1 << 14;

/// The scores of the first panels are kept, and their best points measured first. Past this many panels for each
/// neighbour, keeping costs more than it saves.
const PANELS_PER_NEIGHBOR: usize = 8;
const MAX_KEPT_PANELS: usize = 512;

/// In a smaller batch, no query is left to the floats, which take 64 at a time.
const FEW_QUERIES: usize = 8;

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

/// A byte is `(coordinate - origin) × steps_per_unit`, clamped and rounded.
#[derive(Debug)]
struct Grid {
    geometry: Geometry,
    origins: Vec<f32>,
    steps_per_unit: f32,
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

#[derive(Debug, Default)]
struct Buffers {
    bytes: Vec<u8>,
    misses: Vec<f32>,
}

impl Grid {
    fn new(frame: &Frame, exact: Exact<'_>) -> Self {
        let (width, sampled) = (frame.width(), sample(exact.n_points(), SAMPLE));
        let mut rough = vec![0.0; sampled.clone().count() * width];
        frame.project_some(exact.points, sampled, &mut rough);
        // Rough coordinates are centred on their medians, so the range is measured from 0 in each direction.
        let reach = |sign: f32| {
            let mut sizes: Vec<f32> = rough.iter().map(|cell| (cell * sign).max(0.0)).collect();
            let kept = sizes.len() - 1 - (sizes.len() as f64 * CLAMPED_SHARE) as usize;
            *sizes.select_nth_unstable_by(kept, f32::total_cmp).1
        };
        let (lowest, highest) = (-reach(-1.0), reach(1.0));
        let ranges = (0..width).map(|column| {
            let cells = rough[column..].iter().step_by(width).map(|cell| cell.clamp(lowest, highest));
            cells.fold((0.0, 0.0), |(low, high): (f32, f32), cell| (low.min(cell), high.max(cell)))
        });
        let ranges: Vec<(f32, f32)> = ranges.collect();
        let widest = ranges.iter().map(|(low, high)| high - low).fold(0.0, f32::max);
        let mut steps_per_unit = if widest > 1e-20 { 255.0 / widest } else { 1.0 };

        // Whole numbers, such as pixels and counts, have no rounding error if each is a whole number of steps.
        let steps_per_one = (f64::from(steps_per_unit) * frame.gauge.unit).floor();
        if steps_per_one >= 1.0 && rough.iter().all(|&cell| (f64::from(cell) / frame.gauge.unit).fract() == 0.0) {
            steps_per_unit = (steps_per_one / frame.gauge.unit) as f32;
        }
        let origin = |&(low, high): &(f32, f32)| (low.midpoint(high) * steps_per_unit - 127.5).round() / steps_per_unit;
        Self { geometry: frame.gauge.geometry, origins: ranges.iter().map(origin).collect(), steps_per_unit }
    }

    fn n_words(&self) -> usize {
        self.origins.len().div_ceil(4)
    }

    /// Fills `bytes`, padded with zeros to whole words. Returns the rounding error, and the squared length about 128.
    #[inline(always)]
    fn encode(&self, rough: &[f32], Buffers { bytes, misses }: &mut Buffers) -> (f64, i32) {
        /// Adding this rounds to a whole number, and leaves that number in the low bits.
        const ROUNDER: f32 = (1 << 23) as f32;
        bytes.resize(4 * self.n_words(), 0);
        bytes[rough.len()..].fill(0);
        misses.resize(rough.len(), 0.0);
        for ((byte, miss), (cell, origin)) in bytes.iter_mut().zip(&mut *misses).zip(rough.iter().zip(&self.origins)) {
            let steps = at_most(-at_most((origin - cell) * self.steps_per_unit, 0.0), 255.0);
            (*byte, *miss) = ((steps + ROUNDER).to_bits() as u8, (steps + ROUNDER) - ROUNDER - steps);
        }
        let squares = bytes.iter().map(|&byte| (i32::from(byte) - 128).pow(2)).sum();
        (self.geometry.norm().length(misses) + ERROR_ROUNDING * rough.len() as f64, squares)
    }
}

impl ByteScan {
    /// Holds the listed points.
    pub(super) fn new(frame: &Frame, exact: Exact<'_>, listed: &[u32]) -> Self {
        let (grid, n_points, width) = (Grid::new(frame, exact), listed.len(), frame.width());
        let n_panels = n_points.div_ceil(PANEL);
        let (mut words, mut starts) = (memory::with_capacity(n_panels * grid.n_words()), vec![Words::ZERO; n_panels]);
        words.par_extend(rayon::iter::repeat_n(Words::ZERO, n_panels * grid.n_words()).with_min_len(CELLS_PER_TASK / PANEL));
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
        let Queries { words, errors, squares, limits, scores, shortlist, .. } = queries;
        let limit_of = |probe: &Probe, query: usize| {
            let steps = probe.reach(exact, &frame.gauge) * f64::from(self.grid.steps_per_unit);
            let allowed = self.grid.geometry.score(steps + errors[query] + self.error);
            kernel::byte_limit(self.grid.geometry, allowed, squares[query])
        };
        let measure = |probe: &mut Probe, query: usize, point: usize| {
            (point < self.n_points && probe.consider(exact, distinct.rows(point))).then(|| limit_of(probe, query))
        };

        let count = probes[0].found.count();
        let n_kept = count.saturating_mul(PANELS_PER_NEIGHBOR).min(MAX_KEPT_PANELS).min(self.starts.len());
        // The reach shrinks as the pass goes on, so hits grow about as the root of the points.
        let n_comparable = PANEL * (n_kept * self.starts.len()).isqrt();
        let patience = match probes.len() < FEW_QUERIES {
            true => usize::MAX,
            false => count.saturating_add(float_scan::cost_in_distances(n_comparable, frame.width())),
        };
        scores.resize(TILE * n_kept, Words::ZERO);
        limits.clear();
        for (tile, words) in probes.chunks_mut(TILE).zip(words.chunks(TILE * self.grid.n_words())) {
            kernel::score(&self.panels(0..n_kept), words, Sink::Keep(scores));
            for (probe, scores) in tile.iter_mut().zip(scores.chunks_exact_mut(n_kept)) {
                scores[n_kept - 1].0[PANEL.min(self.n_points - (n_kept - 1) * PANEL)..].fill(NO_POINT);
                let query = limits.len();
                let stretch = Stretch { scores, count, limit: limit_of(probe, query), patience };
                let limit = shortlist.measure(stretch, |point| measure(probe, query, point));
                astray.extend(limit.is_none().then_some(query));
                limits.push(limit.unwrap_or(i32::MAX));
            }
        }
        let mut on_hit = |query: usize, point: usize| measure(&mut probes[query], query, n_kept * PANEL + point);
        kernel::score(&self.panels(n_kept..self.starts.len()), words, Sink::Hits(limits, &mut on_hit));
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
