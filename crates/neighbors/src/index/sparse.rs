//! The scan for sparse rows: dot products through an inverted index, and then exact distances for the few that are near.

use serde::{Deserialize, Serialize};
use tamiz_core::distance::{Norm, Space, require_measurable};
use tamiz_core::sprs::CsMat;
use tamiz_core::{Error, Features, Result, SparseBuilder};

use crate::candidates::Candidates;

/// Covers the rounding of the expanded square, as a share of the two squared lengths, for rows of a million cells.
const ROUNDING: f64 = 1e-9;
/// Covers squares that underflow.
const TINY: f64 = 1e-290;

/// One row's cells that are not 0.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct SparseRow {
    columns: Vec<u32>,
    cells: Vec<f64>,
}

impl SparseRow {
    /// Reads row `row` as a point of `space`. `each_cell` passes on its cells that are not 0.
    pub(crate) fn embed(
        &mut self,
        space: &Space,
        row: usize,
        each_cell: impl FnOnce(&mut dyn FnMut(usize, f64)),
    ) -> Result<()> {
        self.columns.clear();
        self.cells.clear();
        each_cell(&mut |column, cell| {
            self.columns.push(column as u32);
            self.cells.push(cell);
        });
        require_measurable(&self.cells, |at| (row, self.columns[at] as usize))?;
        if space.is_cosine() {
            let length = Norm::L2.length(&self.cells);
            self.cells.iter_mut().for_each(|cell| *cell /= length);
        }
        Ok(())
    }

    fn squared_length(&self) -> f64 {
        self.cells.iter().map(|cell| cell * cell).sum()
    }

    /// Fills `gaps` with the differences in the columns that either row has.
    fn subtract(&self, other: &Self, gaps: &mut Vec<f64>) {
        gaps.clear();
        let (mut own, mut others) = (0, 0);
        while let (Some(a), Some(b)) = (self.columns.get(own), other.columns.get(others)) {
            gaps.push(if a <= b { self.cells[own] } else { 0.0 } - if b <= a { other.cells[others] } else { 0.0 });
            (own, others) = (own + usize::from(a <= b), others + usize::from(b <= a));
        }
        gaps.extend(self.cells[own..].iter().chain(&other.cells[others..]));
    }
}

#[derive(Debug)]
pub(crate) struct SparseScan {
    pub(crate) rows: Vec<SparseRow>,
    /// The columns that occur, ascending, and the rows' cells in each of them.
    columns: Vec<u32>,
    by_column: CsMat<f64>,
    squared_lengths: Vec<f64>,
}

#[derive(Debug, Default)]
pub(crate) struct Scratch {
    pub(crate) query: SparseRow,
    products: Vec<f64>,
    gaps: Vec<f64>,
}

impl SparseScan {
    /// Whether rows of `x` stay sparse in `space`.
    pub(crate) fn suits(x: &Features<'_>, space: &Space) -> bool {
        let is_narrow = u32::try_from(x.n_columns()).is_ok();
        x.as_sparse().is_some() && is_narrow && (space.is_cosine() || (space.is_identity() && space.norm() == Norm::L2))
    }

    pub(crate) fn embed_all(x: &Features<'_>, space: &Space) -> Result<Vec<SparseRow>> {
        let embed = |row: usize| {
            let mut point = SparseRow::default();
            point.embed(space, row, |visit| x.for_each_nonzero(row, visit)).map(|()| point)
        };
        (0..x.n_rows()).map(embed).collect()
    }

    pub(crate) fn new(rows: Vec<SparseRow>) -> Result<Self> {
        let is_valid = |row: &SparseRow| {
            row.columns.len() == row.cells.len()
                && row.columns.is_sorted_by(|a, b| a < b)
                && require_measurable(&row.cells, |_| (0, 0)).is_ok()
        };
        Error::require_stored(rows.iter().all(is_valid), "a sparse row is out of order or range")?;
        let mut columns: Vec<u32> = rows.iter().flat_map(|row| row.columns.iter().copied()).collect();
        columns.sort_unstable();
        columns.dedup();
        let mut by_row = SparseBuilder::default();
        for row in &rows {
            row.columns
                .iter()
                .zip(&row.cells)
                .for_each(|(column, &cell)| by_row.push(columns.partition_point(|other| other < column), cell));
            by_row.end_row();
        }
        let by_column = by_row.finish(columns.len()).to_csc();
        Ok(Self { squared_lengths: rows.iter().map(SparseRow::squared_length).collect(), rows, columns, by_column })
    }

    /// Searches for `scratch.query`.
    pub(crate) fn search(
        &self,
        space: &Space,
        Scratch { query, products, gaps }: &mut Scratch,
        found: &mut Candidates,
    ) {
        products.clear();
        products.resize(self.rows.len(), 0.0);
        for (column, cell) in query.columns.iter().zip(&query.cells) {
            if let Some(rows) = self.columns.binary_search(column).ok().and_then(|at| self.by_column.outer_view(at)) {
                rows.iter().for_each(|(row, other)| products[row] += cell * other);
            }
        }
        let (own_squares, allowed_by) =
            (query.squared_length(), |found: &Candidates| space.length_of(found.limit()).powi(2) + TINY);
        let mut allowed = allowed_by(found);
        for (row, (product, squares)) in products.iter().zip(&self.squared_lengths).enumerate() {
            let floor = (own_squares + squares) * (1.0 - ROUNDING) - 2.0 * product;
            // A floor that overflowed proves nothing.
            if floor > allowed && floor.is_finite() {
                continue;
            }
            query.subtract(&self.rows[row], gaps);
            found.offer(
                row as u32,
                space.distance_of(Norm::L2.length(gaps), || query.cells.is_empty() || self.rows[row].cells.is_empty()),
            );
            allowed = allowed_by(found);
        }
    }
}
