//! Rough coordinates as bytes.

use super::Exact;
use super::frame::{Frame, SAMPLE, sample};
use super::gauge::{Geometry, at_most};
use super::products::largest_factor;

/// The share of the sample's cells that may fall outside the bytes' range. Clamping a few makes the steps much finer.
const CLAMPED_SHARE: f64 = 0.002;

/// Covers the `f32` rounding in working out one coordinate's error, in steps.
const ERROR_ROUNDING: f64 = 1e-4;

/// A byte is `(coordinate - origin) × steps_per_unit`, clamped and rounded.
#[derive(Debug)]
pub(super) struct Grid {
    pub(super) geometry: Geometry,
    origins: Vec<f32>,
    pub(super) steps_per_unit: f32,
    largest: u8,
}

#[derive(Debug, Default)]
pub(super) struct Buffers {
    pub(super) bytes: Vec<u8>,
    misses: Vec<f32>,
}

impl Grid {
    pub(super) fn new(frame: &Frame, exact: Exact<'_>) -> Self {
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
        let geometry = frame.gauge.geometry;
        let largest = if geometry == Geometry::Squares { largest_factor() } else { u8::MAX };
        let mut steps_per_unit = if widest > 1e-20 { f32::from(largest) / widest } else { 1.0 };

        // Whole numbers, such as pixels and counts, have no rounding error if each is a whole number of steps.
        let steps_per_one = (f64::from(steps_per_unit) * frame.gauge.unit).floor();
        if steps_per_one >= 1.0 && rough.iter().all(|&cell| (f64::from(cell) / frame.gauge.unit).fract() == 0.0) {
            steps_per_unit = (steps_per_one / frame.gauge.unit) as f32;
        }
        let origin = |&(low, high): &(f32, f32)| {
            (low.midpoint(high) * steps_per_unit - f32::from(largest) / 2.0).round() / steps_per_unit
        };
        Self { geometry, origins: ranges.iter().map(origin).collect(), steps_per_unit, largest }
    }

    /// Every byte less this is a signed one.
    pub(super) fn middle(&self) -> u8 {
        self.largest.div_ceil(2)
    }

    pub(super) fn n_words(&self) -> usize {
        self.origins.len().div_ceil(4)
    }

    /// Fills `bytes`, padded with zeros to whole words. Returns the rounding error, and the squared length about the middle.
    #[inline(always)]
    pub(super) fn encode(&self, rough: &[f32], Buffers { bytes, misses }: &mut Buffers) -> (f64, i32) {
        /// Adding this rounds to a whole number, and leaves that number in the low bits.
        const ROUNDER: f32 = (1 << 23) as f32;
        bytes.resize(4 * self.n_words(), 0);
        bytes[rough.len()..].fill(0);
        misses.resize(rough.len(), 0.0);
        for ((byte, miss), (cell, origin)) in bytes.iter_mut().zip(&mut *misses).zip(rough.iter().zip(&self.origins)) {
            let steps = at_most(-at_most((origin - cell) * self.steps_per_unit, 0.0), self.largest.into());
            (*byte, *miss) = ((steps + ROUNDER).to_bits() as u8, (steps + ROUNDER) - ROUNDER - steps);
        }
        let squares = bytes.iter().map(|&byte| (i32::from(byte) - i32::from(self.middle())).pow(2)).sum();
        (self.geometry.norm().length(misses) + ERROR_ROUNDING * rough.len() as f64, squares)
    }
}
