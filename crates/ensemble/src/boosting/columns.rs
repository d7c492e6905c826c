//! Each column of the training rows as its bins.

use rayon::prelude::*;
use tamiz_core::random::{self, Rng};
use tamiz_core::sprs::CsVecView;
use tamiz_core::{Features, memory};
use tamiz_tree::Layout;

use super::BoostingSettings;
use super::edges::{Edges, MISSING};

/// Edges are learned from about this many rows, which is 250 for each bin.
const EDGE_SAMPLE: usize = 64_000;

/// A column is *rare* if at most one row in this many is away from its commonest bin.
const RARE: usize = 16;

const CELLS_PER_PASS: usize = 1 << 12;
pub(super) const ROWS_PER_TASK: usize = 4096;

/// A missing cell's bin is the one after the others.
pub(super) struct BinnedColumn {
    pub(super) column: u32,
    pub(super) edges: Edges,
    pub(super) has_gaps: bool,
    pub(super) commonest: u8,
    pub(super) n_elsewhere: usize,
    pub(super) cells: Cells,
}

pub(super) enum Cells {
    All(Vec<u8>),
    /// The rows of a rare column that are not in the commonest bin, and their bins.
    Elsewhere(Vec<(u32, u8)>),
}

/// The rows to bin, which are numbered by their place in the list from then on.
pub(super) struct Binning<'a> {
    pub(super) layout: &'a Layout,
    pub(super) rows: &'a [usize],
    pub(super) weights: Option<&'a [f64]>,
    pub(super) settings: &'a BoostingSettings,
}

impl Binning<'_> {
    /// The columns of `x` that some split could divide.
    pub(super) fn columns(&self, x: &Features<'_>) -> Vec<BinnedColumn> {
        let (mut generator, chance) = (random::stream(0, 0), (EDGE_SAMPLE as f64 / self.rows.len() as f64).min(1.0));
        let sampled: Vec<usize> = (0..self.rows.len()).filter(|_| generator.random_bool(chance)).collect();
        let mut columns = match x.as_sparse() {
            Some(_) => self.of_sparse(x, &sampled),
            None => self.of_dense(x, &sampled),
        };
        // One side of any split has no row of the commonest bin.
        columns.retain(|column| column.n_elsewhere >= self.settings.min_samples_leaf);
        columns
    }

    fn weight(&self, place: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[place])
    }

    fn learn(&self, column: usize, cells: Vec<f64>, weight: impl Fn(usize) -> f64) -> Edges {
        Edges::learn(cells, weight, self.layout.n_levels(column), self.settings.max_bins)
    }

    /// Whether a sample that gave `edges` may have missed the column's few other values.
    fn needs_all_rows(&self, edges: &Edges, sampled: &[usize]) -> bool {
        edges.n_bins() == 1 && sampled.len() < self.rows.len()
    }

    fn of_dense(&self, x: &Features<'_>, sampled: &[usize]) -> Vec<BinnedColumn> {
        let sample = rows_of(x, &sampled.iter().map(|&place| self.rows[place]).collect::<Vec<_>>());
        let edges =
            sample.map_columns(|column, cells| match self.learn(column, cells, |at| self.weight(sampled[at])) {
                edges if !self.needs_all_rows(&edges, sampled) => edges,
                _ => self.learn(column, self.rows.iter().map(|&row| x.cell(row, column)).collect(), |_| 1.0),
            });
        drop(sample);

        let mut columns: Vec<Vec<u8>> = edges.iter().map(|_| memory::zeroed(self.rows.len())).collect();
        let mut tasks: Vec<Vec<&mut [u8]>> = self.rows.chunks(ROWS_PER_TASK).map(|_| Vec::new()).collect();
        for bins in &mut columns {
            tasks.iter_mut().zip(bins.chunks_mut(ROWS_PER_TASK)).for_each(|(task, part)| task.push(part));
        }
        tasks.into_par_iter().zip(self.rows.par_chunks(ROWS_PER_TASK)).for_each(|(mut parts, rows)| {
            let (width, pass_rows) = (edges.len(), CELLS_PER_PASS.div_ceil(edges.len()).next_multiple_of(8));
            let mut cells = vec![0.0; pass_rows * width];
            for (first, rows) in (0..).step_by(pass_rows).zip(rows.chunks(pass_rows)) {
                x.read_listed_rows(rows, &mut cells[..rows.len() * width]);
                for (column, (edges, bins)) in edges.iter().zip(&mut parts).enumerate() {
                    edges.apply(&cells[column..rows.len() * width], width, &mut bins[first..first + rows.len()]);
                }
            }
        });
        let columns = columns.into_par_iter().zip(edges).enumerate();
        columns.map(|(column, (bins, edges))| BinnedColumn::of_all(column, edges, bins)).collect()
    }

    /// Takes time and memory for the stored cells alone.
    fn of_sparse(&self, x: &Features<'_>, sampled: &[usize]) -> Vec<BinnedColumn> {
        let Some(by_column) = rows_of(x, self.rows).as_sparse().map(|matrix| matrix.to_csc()) else {
            return Vec::new();
        };
        let mut in_sample = vec![0.0; self.rows.len()];
        sampled.iter().for_each(|&place| in_sample[place] = self.weight(place));
        let (n_rows, sample_weight) = (self.rows.len(), in_sample.iter().sum::<f64>());

        // All zeros that are not stored stand as one cell.
        let learn = |column, stored: CsVecView<'_, f64>, weight: &dyn Fn(usize) -> f64, n_rows, total: f64| {
            let counted = stored.iter().map(|(place, &cell)| (cell, weight(place))).filter(|&(_, weight)| weight > 0.0);
            let (mut cells, mut weights): (Vec<f64>, Vec<f64>) = counted.unzip();
            cells.extend((cells.len() < n_rows).then_some(0.0));
            weights.push((total - weights.iter().sum::<f64>()).max(0.0));
            self.learn(column, cells, |at| weights[at])
        };
        let columns = (0..x.n_columns()).into_par_iter().filter_map(|column| {
            let stored =
                by_column.outer_view(column).filter(|stored| stored.nnz() >= self.settings.min_samples_leaf)?;
            let edges = match learn(column, stored.view(), &|place| in_sample[place], sampled.len(), sample_weight) {
                edges if !self.needs_all_rows(&edges, sampled) => edges,
                _ => learn(column, stored.view(), &|_| 1.0, n_rows, n_rows as f64),
            };
            Some(BinnedColumn::of_stored(column, edges, stored, n_rows))
        });
        columns.collect()
    }
}

/// The listed rows, which ascend.
fn rows_of<'a>(x: &'a Features<'_>, rows: &[usize]) -> Features<'a> {
    if rows.len() == x.n_rows() { x.view() } else { x.select(rows).expect("the rows exist") }
}

impl BinnedColumn {
    fn of_all(column: usize, edges: Edges, mut bins: Vec<u8>) -> Self {
        let has_gaps = number_gaps(&mut bins, &edges);
        let mut counts = [0u32; 256];
        bins.iter().step_by(bins.len().div_ceil(1024) | 1).for_each(|&bin| counts[usize::from(bin)] += 1);
        let commonest = (0..=u8::MAX).max_by_key(|&bin| counts[usize::from(bin)]).unwrap_or(0);
        let n_elsewhere = bins.iter().filter(|&&bin| bin != commonest).count();
        let cells = match n_elsewhere * RARE <= bins.len() {
            true => Cells::Elsewhere((0..).zip(bins).filter(|&(_, bin)| bin != commonest).collect()),
            false => Cells::All(bins),
        };
        Self { column: column as u32, edges, has_gaps, commonest, n_elsewhere, cells }
    }

    fn of_stored(column: usize, edges: Edges, stored: CsVecView<'_, f64>, n_rows: usize) -> Self {
        let (mut bins, mut zero) = (vec![0; stored.nnz()], [0]);
        edges.apply(stored.data(), 1, &mut bins);
        edges.apply(&[0.0], 1, &mut zero);
        let ([commonest], rows) = (zero, stored.indices().iter().map(|&row| row as u32));
        if stored.nnz() * RARE > n_rows {
            return Self::of_all(column, edges, spelled_out(rows.zip(bins), commonest, n_rows));
        }
        let has_gaps = number_gaps(&mut bins, &edges);
        let cells: Vec<(u32, u8)> = rows.zip(bins).filter(|&(_, bin)| bin != commonest).collect();
        Self {
            column: column as u32,
            edges,
            has_gaps,
            commonest,
            n_elsewhere: cells.len(),
            cells: Cells::Elsewhere(cells),
        }
    }

    /// Every row's bin.
    pub(super) fn take_bins(&mut self, n_rows: usize) -> Vec<u8> {
        match std::mem::replace(&mut self.cells, Cells::All(Vec::new())) {
            Cells::All(bins) => bins,
            Cells::Elsewhere(cells) => spelled_out(cells, self.commonest, n_rows),
        }
    }

    pub(super) fn n_values(&self) -> usize {
        self.edges.n_values(self.has_gaps)
    }
}

/// Moves the missing cells to the bin after the others, and returns whether there are any.
fn number_gaps(bins: &mut [u8], edges: &Edges) -> bool {
    let (has_gaps, after_others) = (bins.contains(&MISSING), edges.n_bins() as u8);
    bins.iter_mut().for_each(|bin| *bin = (*bin).min(after_others));
    has_gaps
}

/// Every row's bin, from those that are `elsewhere`.
fn spelled_out(elsewhere: impl IntoIterator<Item = (u32, u8)>, commonest: u8, n_rows: usize) -> Vec<u8> {
    let mut bins = vec![commonest; n_rows];
    elsewhere.into_iter().for_each(|(row, bin)| bins[row as usize] = bin);
    bins
}
