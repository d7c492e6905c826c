//! Copies of some rows or columns.

use std::borrow::Cow;

use ndarray::{Array2, ArrayView2};

use super::{Features, Float, SparseBuilder, Storage, Table, dense};
use crate::{Error, Result};

impl Features<'_> {
    /// A copy of these rows, in this order.
    ///
    /// # Errors
    /// A row does not exist.
    pub fn select<'o>(&self, rows: &[usize]) -> Result<Features<'o>> {
        if let Some(&row) = rows.iter().find(|&&row| row >= self.n_rows()) {
            return Err(Error::NoSuchRow { row, n_rows: self.n_rows() });
        }
        let storage = match &self.storage {
            Storage::F32(matrix) => Storage::F32(dense::select(matrix.view(), rows).into()),
            Storage::F64(matrix) => Storage::F64(dense::select(matrix.view(), rows).into()),
            Storage::Sparse(matrix) => {
                let mut selected = SparseBuilder::default();
                for &row in rows {
                    self.for_each_nonzero(row, |column, cell| selected.push(column, cell));
                    selected.end_row();
                }
                Storage::Sparse(Cow::Owned(selected.finish(matrix.cols())))
            }
            Storage::Table(table) => Storage::Table(Cow::Owned(table.select(rows))),
        };
        Ok(Features { storage, holds_codes: self.holds_codes })
    }

    /// A copy of the columns at these ascending positions.
    ///
    /// # Panics
    /// If one does not exist.
    pub fn select_columns<'o>(&self, columns: &[usize]) -> Features<'o> {
        match &self.storage {
            Storage::F32(matrix) => {
                Array2::from_shape_fn((matrix.nrows(), columns.len()), |(row, at)| matrix[[row, columns[at]]]).into()
            }
            Storage::F64(matrix) => {
                Array2::from_shape_fn((matrix.nrows(), columns.len()), |(row, at)| matrix[[row, columns[at]]]).into()
            }
            Storage::Sparse(_) => {
                let mut selected = SparseBuilder::default();
                for row in 0..self.n_rows() {
                    self.for_each_nonzero(row, |column, cell| {
                        columns.binary_search(&column).into_iter().for_each(|at| selected.push(at, cell))
                    });
                    selected.end_row();
                }
                selected.finish(columns.len()).into()
            }
            Storage::Table(table) => {
                let chosen = columns.iter().map(|&column| table.columns()[column].clone()).collect();
                Table::with_schema(&table.schema().select(columns), chosen, table.n_rows()).into()
            }
        }
    }

    /// A copy in which one column's cells come from other rows: row `i` gets that of row `donors[i]`.
    ///
    /// # Panics
    /// If the column or a donor does not exist, or there is not one donor for each row.
    pub fn with_column_from<'o>(&self, column: usize, donors: &[usize]) -> Features<'o> {
        fn replaced<F: Float>(matrix: ArrayView2<'_, F>, column: usize, donors: &[usize]) -> Array2<F> {
            let mut copy = matrix.to_owned();
            copy.column_mut(column).iter_mut().zip(donors).for_each(|(cell, &donor)| *cell = matrix[[donor, column]]);
            copy
        }
        assert_eq!(donors.len(), self.n_rows(), "each row needs a donor");
        match &self.storage {
            Storage::F32(matrix) => replaced(matrix.view(), column, donors).into(),
            Storage::F64(matrix) => replaced(matrix.view(), column, donors).into(),
            Storage::Sparse(matrix) => {
                let mut copy = SparseBuilder::default();
                for (row, &donor) in donors.iter().enumerate() {
                    self.for_each_nonzero(row, |other, cell| copy.push(other, if other < column { cell } else { 0.0 }));
                    copy.push(column, self.cell(donor, column));
                    self.for_each_nonzero(row, |other, cell| copy.push(other, if other > column { cell } else { 0.0 }));
                    copy.end_row();
                }
                copy.finish(matrix.cols()).into()
            }
            Storage::Table(table) => {
                let mut columns = table.columns().to_vec();
                columns[column] = columns[column].select(donors);
                Table::with_schema(&table.schema(), columns, table.n_rows()).into()
            }
        }
    }
}
