//! Reading sparse matrices, and building them row by row.

use sprs::CsMat;

/// The columns and values that one row stores.
#[inline]
pub(super) fn row(matrix: &CsMat<f64>, row: usize) -> (&[usize], &[f64]) {
    let stored = matrix.indptr().outer_inds_sz(row);
    (&matrix.indices()[stored.clone()], &matrix.data()[stored])
}

/// A sparse matrix under construction.
#[derive(Debug, Clone)]
pub struct SparseBuilder {
    starts: Vec<usize>,
    columns: Vec<usize>,
    values: Vec<f64>,
}

impl Default for SparseBuilder {
    fn default() -> Self {
        Self { starts: vec![0], columns: Vec::new(), values: Vec::new() }
    }
}

impl SparseBuilder {
    /// Adds a cell to the open row, unless it is 0. Columns must ascend.
    #[inline]
    pub fn push(&mut self, column: usize, value: f64) {
        if value != 0.0 {
            self.columns.push(column);
            self.values.push(value);
        }
    }

    /// The columns and values of the open row.
    pub fn open_row(&mut self) -> (&[usize], &mut [f64]) {
        let start = self.starts[self.starts.len() - 1];
        (&self.columns[start..], &mut self.values[start..])
    }

    /// Closes the open row.
    pub fn end_row(&mut self) {
        self.starts.push(self.values.len());
    }

    /// Adds the closed rows of `other`.
    pub fn append(&mut self, other: &Self) {
        self.starts.extend(other.starts[1..].iter().map(|start| start + self.values.len()));
        self.columns.extend(&other.columns);
        self.values.extend(&other.values);
    }

    /// The matrix of the closed rows.
    ///
    /// # Panics
    /// If a row's columns did not ascend, or reached `n_columns`.
    pub fn finish(self, n_columns: usize) -> CsMat<f64> {
        CsMat::new((self.starts.len() - 1, n_columns), self.starts, self.columns, self.values)
    }
}
