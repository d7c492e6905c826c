//! The one input type.

use std::borrow::Cow;

use ndarray::{Array2, ArrayBase, ArrayView2, Axis, CowArray, Data, Ix2};

use super::{Column, Float, Schema, Table, dense};
use crate::{Error, Result};

/// Rows to learn from or to predict on, borrowed or owned.
///
/// Anything that takes `impl Into<Features>` takes an `f32` or `f64` array or view in any layout, a [`Table`], or a
/// [`Dataset`](crate::Dataset).
#[derive(Debug, Clone)]
pub struct Features<'a> {
    storage: Storage<'a>,
    pub(super) holds_codes: bool,
}

/// The forms that [`Features`] take. An algorithm matches on this once, at its edge.
#[derive(Debug, Clone)]
pub enum Storage<'a> {
    /// A dense matrix of `f32`.
    F32(CowArray<'a, f32, Ix2>),
    /// A dense matrix of `f64`.
    F64(CowArray<'a, f64, Ix2>),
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
            Storage::Table(table) => {
                for (at, column) in table.columns().iter().enumerate() {
                    column.read(first, out[at..].iter_mut().step_by(width));
                }
            }
        }
    }

    /// One cell. A category is its code, and a missing cell is NaN.
    ///
    /// # Panics
    /// If there is no such cell.
    pub fn cell(&self, row: usize, column: usize) -> f64 {
        match &self.storage {
            Storage::F32(matrix) => matrix[[row, column]].into(),
            Storage::F64(matrix) => matrix[[row, column]],
            Storage::Table(table) => {
                let mut cell = f64::NAN;
                table.columns()[column].read(row, std::iter::once(&mut cell));
                cell
            }
        }
    }

    /// A copy of one column. Categories are codes, and missing cells are NaN.
    ///
    /// # Panics
    /// If there is no such column.
    pub fn column(&self, column: usize) -> Vec<f64> {
        match &self.storage {
            Storage::F32(matrix) => matrix.column(column).iter().map(|&cell| f64::from(cell)).collect(),
            Storage::F64(matrix) => matrix.column(column).to_vec(),
            Storage::Table(table) => {
                let mut cells = vec![0.0; table.n_rows()];
                table.columns()[column].read(0, cells.iter_mut());
                cells
            }
        }
    }

    /// A copy of all cells. Categories are codes, and missing cells are NaN.
    pub fn to_array(&self) -> Array2<f64> {
        let mut matrix = Array2::zeros(self.shape());
        self.read_rows(0, matrix.as_slice_mut().expect("a new array is row-major"));
        matrix
    }

    /// A copy of these rows, in this order.
    ///
    /// # Errors
    /// A row does not exist.
    pub fn select(&self, rows: &[usize]) -> Result<Features<'static>> {
        if let Some(&row) = rows.iter().find(|&&row| row >= self.n_rows()) {
            return Err(Error::NoSuchRow { row, n_rows: self.n_rows() });
        }
        let storage = match &self.storage {
            Storage::F32(matrix) => Storage::F32(matrix.select(Axis(0), rows).into()),
            Storage::F64(matrix) => Storage::F64(matrix.select(Axis(0), rows).into()),
            Storage::Table(table) => Storage::Table(Cow::Owned(table.select(rows))),
        };
        Ok(Features { storage, holds_codes: self.holds_codes })
    }

    /// The one check of the cells themselves.
    pub(crate) fn require_finite(&self) -> Result<()> {
        let found = match &self.storage {
            Storage::F32(matrix) => dense::find_infinite(matrix.view()),
            Storage::F64(matrix) => dense::find_infinite(matrix.view()),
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

impl<'a> From<Storage<'a>> for Features<'a> {
    fn from(storage: Storage<'a>) -> Self {
        Self { storage, holds_codes: false }
    }
}

impl<'a, F: Float, S: Data<Elem = F>> From<&'a ArrayBase<S, Ix2>> for Features<'a> {
    fn from(matrix: &'a ArrayBase<S, Ix2>) -> Self {
        matrix.view().into()
    }
}

impl<'a, F: Float> From<ArrayView2<'a, F>> for Features<'a> {
    fn from(matrix: ArrayView2<'a, F>) -> Self {
        F::store(matrix.into()).into()
    }
}

impl<F: Float> From<Array2<F>> for Features<'_> {
    fn from(matrix: Array2<F>) -> Self {
        F::store(matrix.into()).into()
    }
}

impl<'a> From<&'a Table> for Features<'a> {
    fn from(table: &'a Table) -> Self {
        Storage::Table(Cow::Borrowed(table)).into()
    }
}

impl From<Table> for Features<'_> {
    fn from(table: Table) -> Self {
        Storage::Table(Cow::Owned(table)).into()
    }
}

impl<'a> From<&'a Features<'_>> for Features<'a> {
    fn from(features: &'a Features<'_>) -> Self {
        features.view()
    }
}
