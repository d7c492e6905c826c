//! The weight, range, mean and deviation of each column, for each group of rows.

use fearless_simd::{Select, Simd, SimdBase, SimdFloat, dispatch, f64x8};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::unit_for;
use crate::{Features, simd};

/// Cells that are summarised together, in two passes over the second-level cache.
const BLOCK_CELLS: usize = 1 << 15;
/// Fewer rows than this in a block would make merging cost more than summarising.
const MIN_BLOCK_ROWS: usize = 128;
/// The rows are cut into at most this many tasks. It is fixed, so that sums do not depend on the threads.
const MAX_TASKS: usize = 32;
const LANES: usize = 8;

/// A summary of some weighted numbers. Summaries of parts merge into that of the whole.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// The total weight. If it is 0, the other fields are too.
    pub weight: f64,
    /// The lowest number.
    pub low: f64,
    /// The highest number.
    pub high: f64,
    /// The weighted mean.
    pub mean: f64,
    /// The standard deviation, with the total weight as divisor.
    pub deviation: f64,
}

impl Summary {
    /// The summary of one number.
    pub fn of(number: f64, weight: f64) -> Self {
        Self { weight, low: number, high: number, mean: number, deviation: 0.0 }
    }

    /// The summary of the numbers of both (Chan, Golub and LeVeque, 1979).
    #[must_use]
    pub fn merged(self, other: Self) -> Self {
        if self.weight == 0.0 || other.weight == 0.0 {
            return if other.weight == 0.0 { self } else { other };
        }
        let (weight, low, high) = (self.weight + other.weight, self.low.min(other.low), self.high.max(other.high));
        let (p, q, unit) = (self.weight / weight, other.weight / weight, unit_for(high.max(-low)));
        let gap = other.mean * unit - self.mean * unit;
        let variance = p * (self.deviation * unit).powi(2) + q * (other.deviation * unit).powi(2) + p * q * gap * gap;
        let mean = if p >= q { self.mean * unit + q * gap } else { other.mean * unit - p * gap } / unit;
        Self { weight, low, high, mean: mean.max(low).min(high), deviation: variance.sqrt() / unit }
    }

    /// Whether the fields could have come from finite numbers.
    pub fn is_valid(&self) -> bool {
        let finite = [self.weight, self.low, self.high, self.deviation].iter().all(|field| field.is_finite());
        finite && self.weight >= 0.0 && self.deviation >= 0.0 && (self.low..=self.high).contains(&self.mean)
    }
}

/// Each row's group and weight.
#[derive(Debug, Clone, Copy)]
pub struct Groups<'a> {
    /// Each row's group, or `None` if all rows are one group.
    pub of_row: Option<&'a [u32]>,
    /// The number of groups.
    pub count: usize,
    /// Each row's weight, or `None` if all are 1.
    pub weights: Option<&'a [f64]>,
}

impl<'a> Groups<'a> {
    /// All rows as one group.
    pub fn one(weights: Option<&'a [f64]>) -> Self {
        Self { of_row: None, count: 1, weights }
    }

    /// The row's group and weight.
    #[inline]
    pub fn get(&self, row: usize) -> (usize, f64) {
        (self.of_row.map_or(0, |groups| groups[row] as usize), self.weights.map_or(1.0, |weights| weights[row]))
    }
}

/// The summary of each column in each group, at `column * groups.count + group`.
pub fn summarise(x: &Features<'_>, groups: Groups<'_>) -> Vec<Summary> {
    if x.as_sparse().is_some() { summarise_sparse(x, groups) } else { summarise_every_cell(x, groups) }
}

/// [`summarise`] with the same bits for sparse rows as for dense ones, for work that will make them dense anyway.
pub fn summarise_every_cell(x: &Features<'_>, groups: Groups<'_>) -> Vec<Summary> {
    let block_rows = (BLOCK_CELLS / x.n_columns().max(1)).max(MIN_BLOCK_ROWS);
    let task_rows = x.n_rows().div_ceil(MAX_TASKS).max(block_rows * groups.count);
    let tasks = (0..x.n_rows().div_ceil(task_rows)).into_par_iter().map(|task| {
        let mut members = vec![Vec::new(); groups.count];
        for row in task * task_rows..x.n_rows().min((task + 1) * task_rows) {
            let (group, weight) = groups.get(row);
            if weight > 0.0 {
                members[group].push(row);
            }
        }
        let (mut summaries, mut block) = (vec![Summary::default(); x.n_columns() * groups.count], Block::default());
        for (group, rows) in members.iter().enumerate() {
            for rows in rows.chunks(block_rows) {
                block.read(x, rows, groups);
                block.merge_into(summaries[group..].iter_mut().step_by(groups.count));
            }
        }
        summaries
    });
    let merge = |all: Vec<Summary>, next: Vec<Summary>| all.into_iter().zip(next).map(|(a, b)| a.merged(b)).collect();
    tasks
        .collect::<Vec<_>>()
        .into_iter()
        .reduce(merge)
        .unwrap_or_else(|| vec![Summary::default(); x.n_columns() * groups.count])
}

/// Summarises the stored cells, and then merges in the zeros.
fn summarise_sparse(x: &Features<'_>, groups: Groups<'_>) -> Vec<Summary> {
    let mut summaries = vec![Summary::default(); x.n_columns() * groups.count];
    // The rows and weight of each group, and of the stored cells of each column in it.
    let (mut totals, mut stored) = (vec![(0, 0.0); groups.count], vec![(0, 0.0); summaries.len()]);
    for (row, (group, weight)) in (0..x.n_rows()).map(|row| groups.get(row)).enumerate().filter(|(_, (_, w))| *w > 0.0)
    {
        totals[group] = (totals[group].0 + 1, totals[group].1 + weight);
        x.for_each_nonzero(row, |column, cell| {
            let at = column * groups.count + group;
            stored[at] = (stored[at].0 + 1, stored[at].1 + weight);
            if !cell.is_nan() {
                summaries[at] = summaries[at].merged(Summary::of(cell, weight));
            }
        });
    }
    for ((summary, stored), total) in summaries.iter_mut().zip(stored).zip(totals.iter().cycle()) {
        if stored.0 < total.0 {
            *summary = summary.merged(Summary::of(0.0, f64::max(total.1 - stored.1, total.1 * f64::EPSILON)));
        }
    }
    summaries
}

/// Some rows, with each row's share of their weight.
#[derive(Default)]
struct Block {
    cells: Vec<f64>,
    width: usize,
    shares: Vec<f64>,
    /// What turns a share back into a weight.
    unit: f64,
}

impl Block {
    fn read(&mut self, x: &Features<'_>, rows: &[usize], groups: Groups<'_>) {
        self.width = x.n_columns();
        // The last lanes of a row run into the next one, and are thrown away.
        self.cells.resize(self.cells.len().max(rows.len() * self.width + LANES), 0.0);
        x.read_listed_rows(rows, &mut self.cells[..rows.len() * self.width]);
        self.unit = unit_for(rows.iter().map(|&row| groups.get(row).1).sum()) / 2.0;
        self.shares.clear();
        self.shares.extend(rows.iter().map(|&row| (groups.get(row).1 * self.unit).max(f64::MIN_POSITIVE)));
    }

    fn merge_into<'s>(&self, mut summaries: impl Iterator<Item = &'s mut Summary>) {
        for first in (0..self.width).step_by(LANES) {
            let found = dispatch!(simd::level(), simd => self.summarise_lanes(simd, first));
            found.into_iter().zip(summaries.by_ref()).for_each(|(found, summary)| *summary = summary.merged(found));
        }
    }

    /// The first pass finds a rough mean. The second measures from it, and corrects it.
    #[inline(always)]
    fn summarise_lanes<S: Simd>(&self, simd: S, first: usize) -> [Summary; LANES] {
        let splat = |number: f64| f64x8::splat(simd, number);
        let [mut weight, mut sum, mut drift, mut squares] = [splat(0.0); 4];
        let (mut low, mut high) = (splat(f64::MAX), splat(f64::MIN));
        for (row, &share) in self.shares.iter().enumerate() {
            let cells = f64x8::from_slice(simd, &self.cells[row * self.width + first..][..LANES]);
            weight += cells.is_nan().select(splat(0.0), splat(share));
            sum += cells.is_nan().select(splat(0.0), cells * share);
            (low, high) = (cells.simd_lt(low).select(cells, low), cells.simd_gt(high).select(cells, high));
        }
        let unit = f64x8::from_fn(simd, |lane| unit_for(high[lane].max(-low[lane])));
        let rough = (sum / weight).max_precise(low).min_precise(high) * unit;
        for (row, &share) in self.shares.iter().enumerate() {
            let cells = f64x8::from_slice(simd, &self.cells[row * self.width + first..][..LANES]);
            let gap = cells.is_nan().select(splat(0.0), cells * unit - rough);
            drift += gap * share;
            squares += gap * gap * share;
        }
        let drift = drift / weight;
        let (mean, deviation) = ((rough + drift) / unit, (squares / weight - drift * drift).max(0.0).sqrt() / unit);
        std::array::from_fn(|lane| match (weight[lane], low[lane], high[lane]) {
            (0.0, ..) => Summary::default(),
            (weight, low, high) => Summary {
                weight: weight / self.unit,
                low,
                high,
                mean: mean[lane].max(low).min(high),
                deviation: deviation[lane],
            },
        })
    }
}
