//! Cutting one column into bins.

use fearless_simd::{Simd, SimdBase, SimdMask, dispatch, f64x8};
use tamiz_core::simd;
use tamiz_tree::{LevelSet, Side, Split};

/// The bin of a missing cell, until [`Edges::n_bins`] is known.
pub(super) const MISSING: u8 = u8::MAX;

/// Edges are searched as up to 16 runs of 16: first for the run, and then within it.
const RUN: usize = 16;

#[derive(Debug, Clone)]
#[repr(align(64))]
struct Run([f64; RUN]);

impl Run {
    #[inline(always)]
    fn count_below<S: Simd>(&self, simd: S, cell: f64) -> usize {
        let (low, high) = (f64x8::from_slice(simd, &self.0[..8]), f64x8::from_slice(simd, &self.0[8..]));
        (low.simd_lt(cell).to_bitmask() | high.simd_lt(cell).to_bitmask() << 8).count_ones() as usize
    }
}

/// Ascending edges, padded with infinity to whole runs. A number's bin is the count of those below it.
#[derive(Debug, Clone)]
pub(super) struct Thresholds {
    /// The last edge of each run, and then the runs.
    runs: Box<[Run]>,
    len: usize,
}

impl Thresholds {
    fn get(&self, at: usize) -> f64 {
        self.runs[1 + at / RUN].0[at % RUN]
    }

    #[inline(always)]
    fn count_below<S: Simd>(&self, simd: S, cell: f64) -> u8 {
        let run = if self.len < RUN { 0 } else { self.runs[0].count_below(simd, cell) };
        (run * RUN + self.runs[1 + run].count_below(simd, cell)) as u8
    }
}

/// How a column's cells become bins.
#[derive(Debug, Clone)]
pub(super) enum Edges {
    Numeric(Thresholds),
    /// Each level's bin. The rarest levels share the last.
    Levels {
        bin_of_code: Vec<u8>,
        n_bins: usize,
    },
}

impl Edges {
    /// Takes ascending edges, at most 254.
    pub(super) fn numeric(edges: &[f64]) -> Self {
        let run = |first: usize, step: usize| {
            Run(std::array::from_fn(|at| edges.get(first + at * step).copied().unwrap_or(f64::INFINITY)))
        };
        let runs = (0..=edges.len()).step_by(RUN).map(|first| run(first, 1));
        Self::Numeric(Thresholds { runs: std::iter::once(run(RUN - 1, RUN)).chain(runs).collect(), len: edges.len() })
    }

    /// Bins of about equal weight. A value with more than a bin's share gets a bin to itself.
    pub(super) fn learn(
        cells: Vec<f64>,
        weight: impl Fn(usize) -> f64,
        n_levels: Option<u32>,
        max_bins: usize,
    ) -> Self {
        let (ranks, values) = tamiz_tree::rank(cells);
        let mut weights = vec![0.0; values.len() + 1];
        ranks.iter().enumerate().for_each(|(at, &rank)| weights[rank as usize] += weight(at));
        let mut distinct: Vec<(f64, f64)> = values.into_iter().zip(weights.into_iter().skip(1)).collect();
        if let Some(n_levels) = n_levels {
            distinct.sort_by(|a, b| b.1.total_cmp(&a.1));
            let n_bins = (n_levels as usize).clamp(1, max_bins);
            let mut bin_of_code = vec![n_bins as u8 - 1; n_levels as usize];
            distinct.iter().zip(0..n_bins as u8).for_each(|(&(code, _), bin)| bin_of_code[code as usize] = bin);
            return Self::Levels { bin_of_code, n_bins };
        }

        let total: f64 = distinct.iter().map(|(_, weight)| weight).sum();
        let is_heavy = |weight: f64| weight * max_bins as f64 >= total;
        let mut light_left: f64 = distinct.iter().map(|&(_, weight)| weight).filter(|&weight| !is_heavy(weight)).sum();
        let mut heavy_left = distinct.iter().filter(|(_, weight)| is_heavy(*weight)).count();
        let (mut edges, mut filled) = (Vec::new(), 0.0);
        for (at, &[(below, weight), (above, next_weight)]) in distinct.array_windows().enumerate() {
            let bins_left = max_bins - edges.len();
            heavy_left -= usize::from(is_heavy(weight));
            filled += if is_heavy(weight) { 0.0 } else { weight };
            let fair = light_left / bins_left.saturating_sub(heavy_left).max(1) as f64;
            let is_full = is_heavy(weight) || filled >= if is_heavy(next_weight) { fair / 2.0 } else { fair };
            if bins_left > 1 && (is_full || distinct.len() - at <= bins_left) {
                edges.push(Split::threshold_between(below, above));
                light_left -= std::mem::take(&mut filled);
            }
        }
        Self::numeric(&edges)
    }

    /// The number of bins for cells that are present.
    pub(super) fn n_bins(&self) -> usize {
        match self {
            Self::Numeric(edges) => edges.len + 1,
            Self::Levels { n_bins, .. } => *n_bins,
        }
    }

    /// The same with a bin for gaps, if there are any.
    pub(super) fn n_values(&self, has_gaps: bool) -> usize {
        self.n_bins() + usize::from(has_gaps)
    }

    /// Bins every `stride`-th of `cells`.
    #[inline]
    pub(super) fn apply(&self, cells: &[f64], stride: usize, bins: &mut [u8]) {
        dispatch!(simd::level(), simd => self.apply_with(simd, cells, stride, bins));
    }

    /// As arguments, `self` and `bins` are known not to overlap, so the edges are looked up once.
    #[inline(always)]
    fn apply_with<S: Simd>(&self, simd: S, cells: &[f64], stride: usize, bins: &mut [u8]) {
        for (at, bin) in bins.iter_mut().enumerate() {
            *bin = self.bin(simd, cells[at * stride]);
        }
    }

    #[inline(always)]
    pub(super) fn bin<S: Simd>(&self, simd: S, cell: f64) -> u8 {
        let found = match self {
            Self::Levels { bin_of_code, .. } => bin_of_code.get(cell as usize).copied().unwrap_or(MISSING),
            Self::Numeric(edges) => edges.count_below(simd, cell),
        };
        if cell.is_nan() { MISSING } else { found }
    }

    /// The split that sends each bin the way that `goes_left` says. Unlisted levels go to `heavier`.
    pub(super) fn split(&self, column: u32, goes_left: &[bool], missing: Side, heavier: Side) -> Split {
        match self {
            Self::Numeric(edges) => {
                let n_left = goes_left[..=edges.len].partition_point(|&left| left);
                Split::Numeric { column, missing, threshold: edges.get(n_left - 1).min(f64::MAX) }
            }
            Self::Levels { bin_of_code, .. } => {
                let codes = (0..)
                    .zip(bin_of_code)
                    .filter(|&(_, &bin)| Side::right_if(!goes_left[usize::from(bin)]) != heavier)
                    .map(|(code, _)| code)
                    .collect();
                Split::Categorical { column, missing, levels: Box::new(LevelSet { codes, side: heavier.other() }) }
            }
        }
    }
}
