//! A pass over the points as `f32`, with the queries in the vector lanes. It needs nothing to be built.
//!
//! It serves where bytes are not worth making, or tell too little: few points, and outlying queries.

use std::ops::Range;

use fearless_simd::{Simd, SimdBase, dispatch};
use tamiz_core::{Float, simd};

use super::gauge::{Gauge, Geometry, clamped};
use super::kernel::{self, Coding, PANEL, Panels, Sink, Words};
use super::shortlist::{NO_POINT, Shortlist, Stretch};
use super::{Exact, Probe};
use crate::points::with_cells;

/// Points whose scores are gathered before any is measured.
const STRETCH: usize = 32 * PANEL;

/// Points are converted about this many cells at a time, so that they stay in the cache.
const CELLS_PER_PASS: usize = 1 << 12;

#[derive(Debug, Default)]
pub(super) struct FloatScan {
    /// For each coordinate, its value in each query.
    queries: Vec<Words>,
    points: Vec<i32>,
    by_point: Vec<Words>,
    by_query: Vec<Words>,
    shortlist: Shortlist,
}

/// About how many exact distances take as long as one of the 64 lanes of a pass.
pub(super) fn cost_of_a_lane(exact: Exact<'_>) -> f64 {
    // In cycles, as timed on 20 and on 784 columns.
    let width = exact.space.width() as f64;
    exact.n_points() as f64 * (1.0 + width / 32.0) / (100.0 + width / 2.0)
}

/// Whether passes for some queries, which cost the same for 1 as for 64, are quicker than measuring `n_pairs` exactly.
pub(super) fn pays(n_queries: usize, n_pairs: usize, exact: Exact<'_>) -> bool {
    n_queries.next_multiple_of(PANEL) as f64 * cost_of_a_lane(exact) < n_pairs as f64
}

impl FloatScan {
    /// Fills the candidates of the listed probes, which have none yet.
    pub(super) fn search(&mut self, exact: Exact<'_>, probes: &mut [Probe], listed: &[usize]) {
        let (gauge, n_points) = (Gauge::new(exact.space.norm(), exact.space.width(), 1.0), exact.n_points());
        let limit_of = |probe: &Probe| kernel::float_limit(gauge.geometry.score(probe.reach(exact, &gauge)));
        for listed in listed.chunks(PANEL) {
            self.place(&gauge, probes, listed);
            for first in (0..n_points).step_by(STRETCH) {
                let n_panels = self.score(exact, gauge.geometry, first..n_points.min(first + STRETCH), listed.len());
                for (scores, &probe) in self.by_query.chunks_exact(n_panels).zip(listed) {
                    let probe = &mut probes[probe];
                    let stretch =
                        Stretch { scores, count: probe.found.count(), limit: limit_of(probe), patience: usize::MAX };
                    _ = self.shortlist.measure(stretch, |point| {
                        probe.consider(exact, &[(first + point) as u32]).then(|| limit_of(probe))
                    });
                }
            }
        }
    }

    /// Gives each listed probe a lane.
    fn place(&mut self, gauge: &Gauge, probes: &mut [Probe], listed: &[usize]) {
        dispatch!(simd::level(), _ => for &probe in listed {
            let Probe { point, rough, slack, .. } = &mut probes[probe];
            rough.resize(point.len(), 0.0);
            rough.iter_mut().zip(&*point).for_each(|(rough, &cell)| *rough = single(cell));
            *slack = gauge.slack(rough);
        });
        self.queries.resize(probes[listed[0]].point.len(), Words::ZERO);
        for (first, queries) in (0..).step_by(PANEL).zip(self.queries.chunks_mut(PANEL)) {
            for (lane, &probe) in listed.iter().enumerate() {
                let cells = queries.iter_mut().zip(&probes[probe].rough[first..]);
                cells.for_each(|(lanes, cell)| lanes.0[lane] = cell.to_bits().cast_signed());
            }
        }
    }

    /// Fills `by_query` with each query's scores of `points`, and returns how many panels that is for each.
    fn score(&mut self, exact: Exact<'_>, geometry: Geometry, points: Range<usize>, n_queries: usize) -> usize {
        let n_panels = points.len().div_ceil(PANEL);
        self.by_query.resize(n_queries.next_multiple_of(SQUARE) * n_panels, Words::ZERO);
        for (panel, first) in points.clone().step_by(PANEL).enumerate() {
            self.score_by_point(exact, geometry, first..points.end.min(first + PANEL));
            dispatch!(simd::level(), simd => transpose(simd, &self.by_point, &mut self.by_query[panel..], n_panels));
        }
        n_panels
    }

    /// Fills `by_point` for up to 64 points.
    fn score_by_point(&mut self, exact: Exact<'_>, geometry: Geometry, points: Range<usize>) {
        let width = self.queries.len();
        self.by_point.resize(PANEL, Words::ZERO);
        self.by_point[points.len()..].fill(Words([NO_POINT; PANEL]));
        let panels = Panels { coding: Coding::Floats, geometry, words: &self.queries, starts: &[Words::ZERO] };
        let pass = CELLS_PER_PASS.div_ceil(width).next_multiple_of(kernel::TILE);
        for (first, scores) in points.clone().step_by(pass).zip(self.by_point[..points.len()].chunks_mut(pass)) {
            self.points.resize(scores.len() * width, 0);
            with_cells!(exact.points, cells => to_words(&cells[first * width..], &mut self.points));
            kernel::score(&panels, &self.points, Sink::Keep(scores));
        }
    }
}

/// The largest side of the squares that are transposed in registers.
const SQUARE: usize = 16;

/// Writes lane `i` of the 64 `rows` into `out[i * stride]`, for as many lanes as `out` has room for.
#[inline(always)]
fn transpose<S: Simd>(simd: S, rows: &[Words], out: &mut [Words], stride: usize) {
    let side = S::i32s::LEN;
    for (first_lane, out) in (0..PANEL).step_by(side).zip(out.chunks_mut(side * stride)) {
        for (first_row, rows) in (0..PANEL).step_by(side).zip(rows.chunks_exact(side)) {
            let mut square = [S::i32s::splat(simd, 0); SQUARE];
            for (vector, row) in square.iter_mut().zip(rows) {
                *vector = S::i32s::from_slice(simd, &row.0[first_lane..][..side]);
            }
            for _ in 0..side.ilog2() {
                let before = square;
                for at in 0..side / 2 {
                    let (low, high) = (before[at], before[at + side / 2]);
                    (square[2 * at], square[2 * at + 1]) = (low.zip_low(high), low.zip_high(high));
                }
            }
            for (lane, vector) in square[..side].iter().enumerate() {
                vector.store_slice(&mut out[lane * stride].0[first_row..][..side]);
            }
        }
    }
}

#[inline(always)]
fn single(cell: f64) -> f32 {
    clamped(cell, f32::MAX.into()) as f32
}

fn to_words<F: Float>(cells: &[F], words: &mut [i32]) {
    dispatch!(simd::level(), _ => for (word, &cell) in words.iter_mut().zip(cells) {
        // An `f32` needs no clamping, and the compiler cannot tell.
        let cell = if size_of::<F>() == size_of::<f32>() { cell.into() as f32 } else { single(cell.into()) };
        *word = cell.to_bits().cast_signed();
    });
}
