//! Rough coordinates: `f32`, centred, scaled and clamped, with the columns that spread most first.
//!
//! Dropping columns and clamping never lengthen a distance. Rounding can, by at most what [`Frame::reach`] and a query's
//! slack allow for. So the rough distance to a point that belongs in an answer is never beyond the reach.

use fearless_simd::dispatch;
use rayon::prelude::*;
use tamiz_core::distance::Norm;
use tamiz_core::statistics::unit_for;
use tamiz_core::{Float, memory, simd};

use super::Exact;
use crate::points::{Points, with_cells};

/// Points from which centres and spreads are estimated. A poor estimate costs only time.
pub(super) const SAMPLE: usize = 127;

/// Wider rows would overflow the scan's integer sums.
const MAX_WIDTH: usize = 1 << 14;

/// The sample's typical spread is about 1, and coordinates stop here, where sums of squares are still finite.
const LARGEST: f64 = 1e15;

/// Twice what storing a coordinate as `f32` can change it by.
const ROUNDING: f64 = f32::EPSILON as f64;

/// Covers sums that underflow, and a tree's running sums along its depth.
const TINY: f64 = 1e-17;
const SUMS_ALONG_A_TREE: f64 = 256.0;

const CELLS_PER_TASK: usize = 1 << 16;

/// The norm that an index works in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Geometry {
    Sum,
    Squares,
    Max,
}

impl Geometry {
    pub(super) fn norm(self) -> Norm {
        match self {
            Self::Sum => Norm::L1,
            Self::Squares => Norm::L2,
            Self::Max => Norm::Max,
        }
    }

    /// What an index adds up in place of `distance`, so as to take no roots.
    #[inline]
    pub(super) fn score(self, distance: f64) -> f64 {
        if self == Self::Squares { distance * distance } else { distance }
    }
}

#[derive(Debug)]
pub(crate) struct Frame {
    geometry: Geometry,
    /// The coordinates of a point that are kept, and the centre of each.
    columns: Vec<u32>,
    centres: Vec<f64>,
    point_width: usize,
    unit: f64,
    /// From a length by the space's norm to a bound on the rough distance.
    stretch: f64,
}

impl Frame {
    pub(super) fn new(Exact { points, space }: Exact<'_>) -> Self {
        let point_width = space.width();
        let mut kept = with_cells!(points, cells => varying_columns(cells, point_width));
        kept.sort_by(|a, b| b.spread.total_cmp(&a.spread));
        kept.truncate(MAX_WIDTH);

        let width = kept.len() as f64;
        let (geometry, norm_ratio) = match space.norm() {
            Norm::L1 => (Geometry::Sum, 1.0),
            Norm::L2 => (Geometry::Squares, 1.0),
            Norm::Max | Norm::Power(6.0..) => (Geometry::Max, 1.0),
            // Hölder's inequality bounds a lower norm by a higher one.
            Norm::Power(p @ ..1.25) => (Geometry::Sum, width.powf(1.0 - 1.0 / p)),
            Norm::Power(p) => (Geometry::Squares, width.powf(0.5 - 1.0 / p).max(1.0)),
        };
        let unit = unit_for(if kept[0].spread > 0.0 { kept[0].spread } else { 1.0 });
        Self {
            geometry,
            columns: kept.iter().map(|column| column.position).collect(),
            centres: kept.iter().map(|column| column.centre).collect(),
            point_width,
            unit,
            stretch: norm_ratio * (1.0 + (width + SUMS_ALONG_A_TREE) * ROUNDING),
        }
    }

    pub(super) fn width(&self) -> usize {
        self.columns.len()
    }

    pub(super) fn geometry(&self) -> Geometry {
        self.geometry
    }

    /// The rough size of 1 in the data's units.
    pub(super) fn unit(&self) -> f64 {
        self.unit
    }

    pub(super) fn n_points(&self, points: &Points) -> usize {
        points.n_cells() / self.point_width
    }

    /// With the query's slack, the most that the rough distance can be for a point within `length`.
    #[inline]
    pub(super) fn reach(&self, length: f64) -> f64 {
        // An exact distance among subnormal numbers is itself rounded.
        (length + f64::MIN_POSITIVE) * self.unit * self.stretch
    }

    /// Fills `rough`, and returns the slack: a near point's rounding error is bounded by the query's size plus the reach.
    #[inline]
    pub(super) fn project_query(&self, point: &[f64], rough: &mut Vec<f32>) -> f64 {
        rough.resize(self.width(), 0.0);
        let size = dispatch!(simd::level(), _ => {
            self.project(point, rough);
            self.geometry.norm().length(rough)
        });
        2.0 * ROUNDING * size + TINY * self.width() as f64
    }

    /// Writes the rough coordinates of the listed points, end to end.
    pub(super) fn project_some(&self, points: &Points, listed: impl Iterator<Item = usize>, rough: &mut [f32]) {
        let pairs = listed.zip(rough.chunks_exact_mut(self.width()));
        with_cells!(points, cells => dispatch!(simd::level(), _ => for (point, rough) in pairs {
            self.project(&cells[point * self.point_width..][..self.point_width], rough);
        }));
    }

    /// [`project_some`](Self::project_some), in parallel.
    pub(super) fn project_points(&self, points: &Points, listed: &[u32]) -> Vec<f32> {
        let (mut rough, block) = (memory::zeroed(listed.len() * self.width()), CELLS_PER_TASK.div_ceil(self.width()));
        let tasks = rough.par_chunks_mut(block * self.width()).zip(listed.par_chunks(block));
        tasks.for_each(|(rough, listed)| self.project_some(points, listed.iter().map(|&point| point as usize), rough));
        rough
    }

    #[inline(always)]
    fn project<F: Float>(&self, point: &[F], rough: &mut [f32]) {
        let Some(last) = point.len().checked_sub(1) else { return };
        for ((rough, &column), &centre) in rough.iter_mut().zip(&self.columns).zip(&self.centres) {
            let moved = (point[last.min(column as usize)].into() - centre) * self.unit;
            *rough = at_most(-at_most(-moved, LARGEST), LARGEST) as f32;
        }
    }
}

/// `min`, without the care for NaN that keeps it from being one instruction.
#[inline(always)]
pub(super) fn at_most<T: PartialOrd>(number: T, limit: T) -> T {
    if number < limit { number } else { limit }
}

/// Up to `count` of `n_points`, spread evenly with no period that sorted or cyclic data could share.
pub(super) fn sample(n_points: usize, count: usize) -> impl Iterator<Item = usize> + Clone {
    let (count, stride) = (count.min(n_points), (n_points / count.max(1)).max(1));
    (0..count).map(move |at| at * n_points / count + (at.wrapping_mul(0x9e37_79b9) >> 8) % stride)
}

struct Column {
    position: u32,
    centre: f64,
    spread: f64,
}

/// The columns that are not constant, or the first if all are.
fn varying_columns<F: Float>(cells: &[F], width: usize) -> Vec<Column> {
    let sampled: Vec<&[F]> =
        sample(cells.len() / width, SAMPLE).map(|point| &cells[point * width..][..width]).collect();
    let columns = (0..width).map(|position| {
        let mut values: Vec<f64> = sampled.iter().map(|point| point[position].into()).collect();
        let centre = *values.select_nth_unstable_by(sampled.len() / 2, f64::total_cmp).1;
        let spread = values.iter().map(|value| (value - centre).abs() / values.len() as f64).sum();
        Column { position: position as u32, centre, spread }
    });
    let (mut varying, mut in_doubt): (Vec<Column>, Vec<Column>) = columns.partition(|column| column.spread > 0.0);
    for point in cells.chunks_exact(width) {
        if in_doubt.is_empty() {
            break;
        }
        varying.extend(in_doubt.extract_if(.., |column| point[column.position as usize].into() != column.centre));
    }
    if varying.is_empty() { in_doubt.drain(..1).collect() } else { varying }
}
