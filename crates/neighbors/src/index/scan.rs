//! A pass over every point, with one byte for each coordinate.
//!
//! Clamping to the bytes' range never lengthens a distance, and rounding moves each point by a known error. So a point is
//! out of reach if its distance in bytes exceeds the reach by more than its own error and the query's.

use fearless_simd::dispatch;
use rayon::prelude::*;
use tamiz_core::{memory, simd};

use super::distinct::Distinct;
use super::frame::{Frame, Geometry, SAMPLE, at_most, sample};
use super::scan_kernel::{self, PANEL, Panel};
use super::{Exact, Probe};
use crate::points::Points;

/// The share of the sample's cells that may fall outside the bytes' range. Clamping a few makes the steps much finer.
const CLAMPED_SHARE: f64 = 0.002;

/// Covers the `f32` rounding in working out one coordinate's error, in steps.
const ERROR_ROUNDING: f64 = 1e-4;

const CELLS_PER_TASK: usize = 1 << 16;

#[derive(Debug)]
pub(crate) struct ByteScan {
    grid: Grid,
    n_points: usize,
    /// Panels of 64 points. A panel has, for each four coordinates, a word of four bytes for each point.
    words: Vec<i32>,
    /// What each point's score starts from.
    starts: Vec<i32>,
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
pub(crate) struct Queries {
    words: Vec<i32>,
    errors: Vec<f64>,
    squares: Vec<i32>,
    limits: Vec<i32>,
    buffers: Buffers,
}

#[derive(Debug, Default)]
struct Buffers {
    bytes: Vec<u8>,
    misses: Vec<f32>,
}

impl Grid {
    fn new(frame: &Frame, points: &Points) -> Self {
        let (width, sampled) = (frame.width(), sample(frame.n_points(points), SAMPLE));
        let mut rough = vec![0.0; sampled.clone().count() * width];
        frame.project_some(points, sampled, &mut rough);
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
        let steps_per_one = (f64::from(steps_per_unit) * frame.unit()).floor();
        if steps_per_one >= 1.0 && rough.iter().all(|&cell| (f64::from(cell) / frame.unit()).fract() == 0.0) {
            steps_per_unit = (steps_per_one / frame.unit()) as f32;
        }
        let origin = |&(low, high): &(f32, f32)| (low.midpoint(high) * steps_per_unit - 127.5).round() / steps_per_unit;
        Self { geometry: frame.geometry(), origins: ranges.iter().map(origin).collect(), steps_per_unit }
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
    pub(super) fn new(frame: &Frame, points: &Points, listed: &[u32]) -> Self {
        let (grid, n_points, width) = (Grid::new(frame, points), listed.len(), frame.width());
        let n_padded = n_points.next_multiple_of(PANEL);
        let (mut words, mut starts) = (memory::zeroed(n_padded * grid.n_words()), vec![0; n_padded]);
        let panels = words.par_chunks_mut(PANEL * grid.n_words()).zip(starts.par_chunks_mut(PANEL)).enumerate();
        let errors = panels.with_min_len(CELLS_PER_TASK.div_ceil(PANEL * width)).map_init(
            || (vec![0.0; width], Buffers::default()),
            |(rough, buffers), (panel, (words, starts))| {
                let mut largest: f64 = 0.0;
                for (lane, &point) in listed[panel * PANEL..].iter().take(PANEL).enumerate() {
                    frame.project_some(points, std::iter::once(point as usize), rough);
                    let (error, squares) = dispatch!(simd::level(), _ => grid.encode(rough, buffers));
                    let places = words[lane..].iter_mut().step_by(PANEL);
                    places
                        .zip(buffers.bytes.as_chunks().0)
                        .for_each(|(word, bytes)| *word = i32::from_le_bytes(*bytes));
                    (starts[lane], largest) = (squares, largest.max(error));
                }
                starts.iter_mut().for_each(|start| *start = scan_kernel::start(grid.geometry, *start));
                largest
            },
        );
        Self { error: errors.reduce(|| 0.0, f64::max), grid, n_points, words, starts }
    }

    pub(super) fn search(
        &self,
        frame: &Frame,
        distinct: &Distinct,
        exact: Exact<'_>,
        probes: &mut [Probe],
        queries: &mut Queries,
    ) {
        let (geometry, n_words) = (self.grid.geometry, self.grid.n_words());
        let Queries { words, errors, squares, limits, buffers } = queries;
        let limit_of = |probe: &Probe, error: f64, squares: i32| {
            let steps = probe.reach(exact, frame) * f64::from(self.grid.steps_per_unit) + error + self.error;
            scan_kernel::limit(geometry, geometry.score(steps), squares)
        };
        words.clear();
        errors.clear();
        squares.clear();
        limits.clear();
        for probe in &*probes {
            let (error, length) = dispatch!(simd::level(), _ => self.grid.encode(&probe.rough, buffers));
            let (own_words, offset) = scan_kernel::query_words(geometry, buffers.bytes.as_chunks().0);
            words.extend(own_words);
            errors.push(error);
            squares.push(length + offset);
            limits.push(limit_of(probe, error, length + offset));
        }

        let panels = self.words.chunks_exact(PANEL * n_words).zip(self.starts.as_chunks().0);
        for (first, (panel_words, starts)) in (0..).step_by(PANEL).zip(panels) {
            let panel = Panel { geometry, words: panel_words, starts };
            scan_kernel::sweep(&panel, words, limits, &mut |query, lane| {
                let (before, probe) = (probes[query].found.limit(), &mut probes[query]);
                if first + lane < self.n_points {
                    probe.consider(exact, distinct.rows(first + lane));
                }
                (probe.found.limit() < before).then(|| limit_of(probe, errors[query], squares[query]))
            });
        }
    }
}
