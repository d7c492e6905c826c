//! The trait of a fitted model, which knows columns by position and classes by number.

use crate::{Features, Result, Schema, memory, scratch};

/// One row, aligned with the model's schema.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    cells: &'a [f64],
    texts: Option<&'a dyn Texts>,
}

/// A source of a row's text cells.
pub(crate) trait Texts {
    fn text(&self, column: usize) -> &str;
}

impl<'a> Row<'a> {
    /// A row of numbers and category codes.
    #[inline]
    pub fn new(cells: &'a [f64]) -> Self {
        Self { cells, texts: None }
    }

    pub(crate) fn with_texts(self, texts: &'a dyn Texts) -> Self {
        Self { texts: Some(texts), ..self }
    }

    /// A number for each column. Categories are codes. Missing cells and text are NaN.
    #[inline]
    pub fn cells(&self) -> &'a [f64] {
        self.cells
    }

    /// Lends `work` the row of just these columns.
    pub fn with_columns<R>(self, columns: &[usize], work: impl FnOnce(Row<'_>) -> R) -> R {
        struct Chosen<'c>(Row<'c>, &'c [usize]);
        impl Texts for Chosen<'_> {
            fn text(&self, column: usize) -> &str {
                self.0.text(self.1[column])
            }
        }
        scratch::with_zeros(columns.len(), |cells| {
            cells.iter_mut().zip(columns).for_each(|(cell, &column)| *cell = self.cells[column]);
            work(Row::new(cells).with_texts(&Chosen(self, columns)))
        })
    }

    /// The cell of a text column.
    pub fn text(&self, column: usize) -> &'a str {
        self.texts.map_or("", |texts| texts.text(column))
    }
}

/// What a [`Learner`](crate::Learner) returns: a map from a row to class probabilities, or to one number.
///
/// The input has been aligned with the training schema and has no infinite cell. The output slices start as zeros.
pub trait Model: Send + Sync {
    /// The number of classes, or 1 for regression.
    fn n_outputs(&self) -> usize;

    /// Writes the outputs for one row, without allocating.
    ///
    /// # Errors
    /// The model cannot use the row.
    fn predict_row(&self, row: Row<'_>, out: &mut [f64]) -> Result<()>;

    /// Writes the outputs for every row, row-major, with the same bits as [`predict_row`](Self::predict_row).
    ///
    /// # Errors
    /// The model cannot use a row.
    fn predict_batch(&self, x: &Features<'_>, out: &mut [f64]) -> Result<()> {
        predict_row_by_row(self, x, out)
    }

    /// The class that a classifier predicts where it gives these probabilities.
    fn decide(&self, probabilities: &[f64]) -> usize {
        most_likely(probabilities)
    }

    /// The class that a classifier [decides](Self::decide) on for one row, without allocating.
    ///
    /// # Errors
    /// The model cannot use the row.
    fn predict_class(&self, row: Row<'_>) -> Result<usize> {
        scratch::with_zeros(self.n_outputs(), |out| self.predict_row(row, out).map(|()| self.decide(out)))
    }

    /// Writes the class that a classifier [decides](Self::decide) on for every row.
    ///
    /// # Errors
    /// The model cannot use a row.
    fn predict_classes(&self, x: &Features<'_>, out: &mut [u32]) -> Result<()> {
        decide_from_outputs(self, x, out)
    }

    /// Checks that a model from a file can read rows of `schema`, and is a classifier if `has_classes`.
    ///
    /// # Errors
    /// It refers to a column or a level that the schema lacks, or is of the other task.
    fn check(&self, schema: &Schema, has_classes: bool) -> Result<()> {
        let _ = (schema, has_classes);
        Ok(())
    }
}

/// Implements [`Model`] for a wrapper, by handing every call to the model inside it.
#[doc(hidden)]
#[macro_export]
macro_rules! delegate_model {
    ($wrapper:ty, |$own:ident| $inner:expr) => {
        impl $crate::Model for $wrapper {
            $crate::delegate_model! { @each $own, $inner;
                n_outputs() -> usize;
                predict_row(row: $crate::Row<'_>, out: &mut [f64]) -> $crate::Result<()>;
                predict_batch(x: &$crate::Features<'_>, out: &mut [f64]) -> $crate::Result<()>;
                decide(probabilities: &[f64]) -> usize;
                predict_class(row: $crate::Row<'_>) -> $crate::Result<usize>;
                predict_classes(x: &$crate::Features<'_>, out: &mut [u32]) -> $crate::Result<()>;
                check(schema: &$crate::Schema, has_classes: bool) -> $crate::Result<()>;
            }
        }
    };
    (@each $own:ident, $inner:expr; $($method:ident($($name:ident: $kind:ty),*) -> $result:ty;)*) => {
        $(fn $method(&self, $($name: $kind),*) -> $result {
            let $own = self;
            $inner.$method($($name),*)
        })*
    };
}

/// A model with a name that model files know it by.
pub trait NamedKind: Model {
    /// The name, which must never change.
    const KIND: &'static str;
}

/// The outputs of [`Model::predict_batch`], in a new list.
///
/// # Errors
/// The model cannot use a row.
pub fn outputs_of(model: &(impl Model + ?Sized), x: &Features<'_>) -> Result<Vec<f64>> {
    let mut outputs = memory::zeroed(x.n_rows() * model.n_outputs());
    model.predict_batch(x, &mut outputs).map(|()| outputs)
}

/// [`Model::predict_classes`] by way of the probabilities.
///
/// # Errors
/// The model cannot use a row.
pub fn decide_from_outputs(model: &(impl Model + ?Sized), x: &Features<'_>, out: &mut [u32]) -> Result<()> {
    let outputs = outputs_of(model, x)?;
    out.iter_mut()
        .zip(outputs.chunks_exact(model.n_outputs()))
        .for_each(|(class, row)| *class = model.decide(row) as u32);
    Ok(())
}

/// [`Model::predict_batch`] by way of [`Model::predict_row`], on this thread.
///
/// # Errors
/// The model cannot use a row.
pub fn predict_row_by_row(model: &(impl Model + ?Sized), x: &Features<'_>, out: &mut [f64]) -> Result<()> {
    struct TableRow<'r, 'a>(&'r Features<'a>, usize);
    impl Texts for TableRow<'_, '_> {
        fn text(&self, column: usize) -> &str {
            self.0.text(self.1, column)
        }
    }
    scratch::with_zeros(x.n_columns(), |cells| {
        out.chunks_exact_mut(model.n_outputs()).enumerate().try_for_each(|(row, out)| {
            x.read_rows(row, cells);
            model.predict_row(Row::new(cells).with_texts(&TableRow(x, row)), out).map_err(|error| error.in_rows(&[row]))
        })
    })
}

/// The class with the highest probability. A tie goes to the first.
#[inline]
pub fn most_likely(probabilities: &[f64]) -> usize {
    let (mut best, mut highest) = (0, f64::NEG_INFINITY);
    for (class, &probability) in probabilities.iter().enumerate() {
        let higher = probability > highest;
        best = std::hint::select_unpredictable(higher, class, best);
        highest = if higher { probability } else { highest };
    }
    best
}
