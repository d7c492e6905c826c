//! Rough coordinates: `f32`, centred, scaled and clamped, with the columns that spread most first.
//!
//! Only constant columns are dropped. The frame's [`Gauge`] allows for the rounding.

use fearless_simd::dispatch;
use rayon::prelude::*;
use tamiz_core::statistics::unit_for;
use tamiz_core::{Float, memory, simd};

use super::Exact;
use super::gauge::{Gauge, clamped};
use crate::points::{Points, with_cells};

/// Points from which centres and spreads are estimated. A poor estimate costs only time.
pub(super) const SAMPLE: usize = 127;

/// The sample's typical spread is about 1, and coordinates stop here, where sums of squares are still finite.
const LARGEST: f64 = 1e15;

const CELLS_PER_TASK: usize = 1 << 16;

#[derive(Debug)]
pub(crate) struct Frame {
    pub(super) gauge: Gauge,
    /// The coordinates of a point that are kept, and the centre of each.
    columns: Vec<u32>,
    centres: Vec<f64>,
    point_width: usize,
}

impl Frame {
    pub(super) fn new(Exact { points, space }: Exact<'_>) -> Self {
        let point_width = space.width();
        let mut kept = with_cells!(points, cells => varying_columns(cells, point_width));
        kept.sort_by(|a, b| b.spread.total_cmp(&a.spread));
        let unit = unit_for(if kept[0].spread > 0.0 { kept[0].spread } else { 1.0 });
        Self {
            gauge: Gauge::new(space.norm(), kept.len(), unit),
            columns: kept.iter().map(|column| column.position).collect(),
            centres: kept.iter().map(|column| column.centre).collect(),
            point_width,
        }
    }

    pub(super) fn width(&self) -> usize {
        self.columns.len()
    }

    /// Fills `rough`, and returns the query's slack.
    #[inline]
    pub(super) fn project_query(&self, point: &[f64], rough: &mut Vec<f32>) -> f64 {
        rough.resize(self.width(), 0.0);
        dispatch!(simd::level(), _ => {
            self.project(point, rough);
            self.gauge.slack(rough)
        })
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
        // With `last` in place of a bounds check, the loop vectorises.
        let Some(last) = point.len().checked_sub(1) else { return };
        for ((rough, &column), &centre) in rough.iter_mut().zip(&self.columns).zip(&self.centres) {
            *rough = clamped((point[last.min(column as usize)].into() - centre) * self.gauge.unit, LARGEST) as f32;
        }
    }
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
