//! The one input type.

use std::borrow::Cow;

use ndarray::{Array2, CowArray, Ix2};

use rayon::prelude::*;
use sprs::CsMat;

use super::{Column, Schema, Table, dense, sparse};
use crate::{Error, Result};

/// The most cells that an algorithm spells out of a smaller input: 16 GiB of `f64`.
const MAX_DENSE_CELLS: usize = 1 << 31;

/// Rows to learn from or to predict on, borrowed or owned.
///
/// Anything that takes `impl Into<Features>` takes an `f32` or `f64` array or view in any layout, a `sprs` matrix, a
/// [`Table`], or a
/// [`Dataset`](crate::Dataset).
#[derive(Debug, Clone)]
pub struct Features<'a> {
    pub(super) storage: Storage<'a>,
    pub(super) holds_codes: bool,
}

/// The forms that [`Features`] take. An algorithm matches on this once, at its edge.
#[derive(Debug, Clone)]
pub enum Storage<'a> {
    /// A dense matrix of `f32`.
    F32(CowArray<'a, f32, Ix2>),
    /// A dense matrix of `f64`.
    F64(CowArray<'a, f64, Ix2>),
    /// A sparse matrix, stored by rows. A cell that is not stored is 0.
    Sparse(Cow<'a, CsMat<f64>>),
    /// Named columns.
    Table(Cow<'a, Table>),
}

impl<'a> Features<'a> {
    /// Says that where a model has a categorical column, this array holds the position of the level in the model's
    /// [`Schema`]. Without it, such a model refuses arrays.
    #[must_use]
    pub fn with_category_codes(self) -> Self {
        Self { holds_codes: true, ..self }
    }

    /// The cells, in the form that they came in.
    pub fn storage(&self) -> &Storage<'a> {
        &self.storage
    }

    /// The table, if these features are one.
    pub fn as_table(&self) -> Option<&Table> {
        if let Storage::Table(table) = &self.storage { Some(table) } else { None }
    }

    /// The sparse matrix, if these features are one.
    pub fn as_sparse(&self) -> Option<&CsMat<f64>> {
        if let Storage::Sparse(matrix) = &self.storage { Some(matrix) } else { None }
    }

    /// Checks the size of a dense result before it is made.
    ///
    /// # Errors
    /// It has more than 2^31 cells.
    pub fn require_dense_size(n_rows: usize, n_columns: usize) -> Result<()> {
        let remedy = "use fewer rows, words or levels, or a model that reads sparse rows";
        Error::require_at_most("cells to hold densely", n_rows.saturating_mul(n_columns), MAX_DENSE_CELLS, remedy)
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.shape().0
    }

    /// The number of columns.
    pub fn n_columns(&self) -> usize {
        self.shape().1
    }

    fn shape(&self) -> (usize, usize) {
        match &self.storage {
            Storage::F32(matrix) => matrix.dim(),
            Storage::F64(matrix) => matrix.dim(),
            Storage::Sparse(matrix) => matrix.shape(),
            Storage::Table(table) => (table.n_rows(), table.columns().len()),
        }
    }

    /// The columns' names and kinds.
    pub fn schema(&self) -> Schema {
        self.as_table().map_or_else(|| Schema::unnamed(self.n_columns()), Table::schema)
    }

    /// The same cells, borrowed.
    pub fn view(&self) -> Features<'_> {
        let storage = match &self.storage {
            Storage::F32(matrix) => Storage::F32(matrix.view().into()),
            Storage::F64(matrix) => Storage::F64(matrix.view().into()),
            Storage::Sparse(matrix) => Storage::Sparse(Cow::Borrowed(matrix)),
            Storage::Table(table) => Storage::Table(Cow::Borrowed(table)),
        };
        Features { storage, holds_codes: self.holds_codes }
    }

    /// Fills `out` with whole rows from row `first` on, row-major. Categories are codes, and missing cells are NaN.
    ///
    /// # Panics
    /// If `out` holds more rows than there are.
    pub fn read_rows(&self, first: usize, out: &mut [f64]) {
        let width = self.n_columns();
        if out.is_empty() {
            return;
        }
        assert!(first * width + out.len() <= self.n_rows() * width, "the rows to read are past the end");
        match &self.storage {
            Storage::F32(matrix) => dense::read_rows(matrix.view(), first, out),
            Storage::F64(matrix) => dense::read_rows(matrix.view(), first, out),
            Storage::Sparse(_) => {
                out.fill(0.0);
                for (row, out) in (first..).zip(out.chunks_exact_mut(width)) {
                    self.for_each_nonzero(row, |column, cell| out[column] = cell);
                }
            }
            Storage::Table(table) => {
                for (at, column) in table.columns().iter().enumerate() {
                    column.read(first, out[at..].iter_mut().step_by(width));
                }
            }
        }
    }

    /// Like [`read_rows`](Self::read_rows), for the rows that `rows` lists.
    ///
    /// # Panics
    /// If a row does not exist.
    pub fn read_listed_rows(&self, rows: &[usize], out: &mut [f64]) {
        let width = self.n_columns().max(1);
        match &self.storage {
            Storage::F32(matrix) => dense::read_listed_rows(matrix.view(), rows, out),
            Storage::F64(matrix) => dense::read_listed_rows(matrix.view(), rows, out),
            _ => rows.iter().zip(out.chunks_exact_mut(width)).for_each(|(&row, out)| self.read_rows(row, out)),
        }
    }

    /// The columns and cells that a sparse matrix stores for `row`, or `None` for other features.
    ///
    /// # Panics
    /// If there is no such row.
    #[inline]
    pub fn sparse_row(&self, row: usize) -> Option<(&[usize], &[f64])> {
        self.as_sparse().map(|matrix| sparse::row(matrix, row))
    }

    /// Whole rows as `f64`: borrowed if they are stored that way, and otherwise read into `buffer`.
    ///
    /// # Panics
    /// If a row does not exist.
    pub fn rows<'r>(&'r self, rows: std::ops::Range<usize>, buffer: &'r mut Vec<f64>) -> &'r [f64] {
        let width = self.n_columns();
        if let Storage::F64(matrix) = &self.storage
            && let Some(cells) = matrix.as_slice()
        {
            return &cells[rows.start * width..rows.end * width];
        }
        buffer.resize(rows.len() * width, 0.0);
        self.read_rows(rows.start, buffer);
        buffer
    }

    /// Calls `visit` with the column and value of each cell of `row` that is not 0, in order.
    ///
    /// # Panics
    /// If there is no such row.
    #[inline]
    pub fn for_each_nonzero(&self, row: usize, mut visit: impl FnMut(usize, f64)) {
        if let Some((columns, cells)) = self.sparse_row(row) {
            return columns
                .iter()
                .zip(cells)
                .filter(|(_, cell)| **cell != 0.0)
                .for_each(|(&column, &cell)| visit(column, cell));
        }
        crate::scratch::with_zeros(self.n_columns(), |cells| {
            self.read_rows(row, cells);
            cells.iter().enumerate().filter(|(_, cell)| **cell != 0.0).for_each(|(column, &cell)| visit(column, cell));
        });
    }

    /// One cell of a text column. It is empty for a column of another kind.
    ///
    /// # Panics
    /// If a table has no such cell.
    pub fn text(&self, row: usize, column: usize) -> &str {
        if let Some(Column::Text(texts)) = self.as_table().map(|table| &table.columns()[column]) {
            &texts[row]
        } else {
            ""
        }
    }

    /// One cell. A category is its code, and a missing cell is NaN.
    ///
    /// # Panics
    /// If there is no such cell.
    #[inline]
    pub fn cell(&self, row: usize, column: usize) -> f64 {
        match &self.storage {
            Storage::F32(matrix) => matrix[[row, column]].into(),
            Storage::F64(matrix) => matrix[[row, column]],
            Storage::Sparse(matrix) => matrix.get(row, column).copied().unwrap_or(0.0),
            Storage::Table(table) => {
                let mut cell = f64::NAN;
                table.columns()[column].read(row, std::iter::once(&mut cell));
                cell
            }
        }
    }

    /// Fills `out` with one row's cells in `columns`, which ascend.
    ///
    /// # Panics
    /// If there is no such cell.
    pub fn read_cells(&self, row: usize, columns: &[usize], out: &mut [f64]) {
        match &self.storage {
            Storage::F32(matrix) => dense::read_cells(matrix.row(row), columns, out),
            Storage::F64(matrix) => dense::read_cells(matrix.row(row), columns, out),
            Storage::Sparse(_) => {
                out.fill(0.0);
                self.for_each_nonzero(row, |column, cell| {
                    columns.binary_search(&column).into_iter().for_each(|at| out[at] = cell)
                });
            }
            Storage::Table(_) => out.iter_mut().zip(columns).for_each(|(out, &column)| *out = self.cell(row, column)),
        }
    }

    /// A copy of one column. Categories are codes, and missing cells are NaN.
    ///
    /// # Panics
    /// If there is no such column.
    pub fn column(&self, column: usize) -> Vec<f64> {
        let mut cells = vec![0.0; self.n_rows()];
        self.read_column(column, 0, &mut cells);
        cells
    }

    /// Fills `out` with one column's cells from row `first` on.
    ///
    /// # Panics
    /// If there is no such column, or `out` holds more rows than there are.
    pub fn read_column(&self, column: usize, first: usize, out: &mut [f64]) {
        match &self.storage {
            Storage::F32(matrix) => dense::read_column(matrix.view(), column, first, out),
            Storage::F64(matrix) => dense::read_column(matrix.view(), column, first, out),
            Storage::Sparse(_) => (first..).zip(out).for_each(|(row, cell)| *cell = self.cell(row, column)),
            Storage::Table(table) => table.columns()[column].read(first, out.iter_mut()),
        }
    }

    /// Calls `work` on a copy of each column, in parallel. Neighbouring columns are copied together, since in a row-major
    /// matrix they share cache lines.
    pub fn map_columns<R: Send>(&self, work: impl Fn(usize, Vec<f64>) -> R + Sync) -> Vec<R> {
        const CELLS_PER_TASK: usize = 1 << 12;
        // The copies in hand stay a small share of the input, and each thread gets several groups.
        let together = (self.n_columns() / (6 * rayon::current_num_threads())).clamp(1, 8);
        let by_column = self.as_sparse().map(|matrix| matrix.to_csc());
        let copy = |column| match by_column.as_ref().and_then(|matrix| matrix.outer_view(column)) {
            Some(stored) => stored.to_dense().to_vec(),
            None => self.column(column),
        };
        let firsts = (0..self.n_columns()).into_par_iter().step_by(together);
        let groups =
            firsts.with_min_len(CELLS_PER_TASK.div_ceil(together * self.n_rows().max(1))).flat_map_iter(|first| {
                let columns = first..self.n_columns().min(first + together);
                let copies = match &self.storage {
                    Storage::F32(matrix) => dense::copy_columns(matrix.view(), columns.clone()),
                    Storage::F64(matrix) => dense::copy_columns(matrix.view(), columns.clone()),
                    _ => columns.clone().map(copy).collect(),
                };
                columns.zip(copies).map(|(column, cells)| work(column, cells))
            });
        groups.collect()
    }

    /// A copy of all cells. Categories are codes, and missing cells are NaN.
    pub fn to_array(&self) -> Array2<f64> {
        let mut matrix = Array2::zeros(self.shape());
        self.read_rows(0, matrix.as_slice_mut().expect("a new array is row-major"));
        matrix
    }

    /// The one check of the cells themselves.
    pub(crate) fn require_finite(&self) -> Result<()> {
        let found = match &self.storage {
            Storage::F32(matrix) => dense::find_infinite(matrix.view()),
            Storage::F64(matrix) => dense::find_infinite(matrix.view()),
            Storage::Sparse(matrix) if !dense::has_infinite(matrix.data()) => None,
            Storage::Sparse(matrix) => matrix.iter().find(|(cell, _)| cell.is_infinite()).map(|(_, at)| at),
            Storage::Table(table) => table.columns().iter().enumerate().find_map(|(at, column)| match column {
                Column::Numeric(numbers) if dense::has_infinite(numbers) => {
                    numbers.iter().position(|number| number.is_infinite()).map(|row| (row, at))
                }
                _ => None,
            }),
        };
        match found {
            Some((row, column)) => Err(Error::Infinite { row, column: self.schema().fields()[column].name.clone() }),
            None => Ok(()),
        }
    }
}
