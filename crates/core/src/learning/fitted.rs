//! A model together with its schema and labels: what users predict with.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::{Classes, ColumnImportance, Importances, Model, Outcome, Row, Task, Values, outputs_of};
use crate::{Dataset, Error, Features, Result, Schema, Value};

/// A fitted classifier with labels of type `L`.
pub type Classifier<M, L> = Fitted<M, Classes<L>>;

/// A fitted regressor.
pub type Regressor<M> = Fitted<M, Values>;

/// A [`Model`] that checks its input against the training schema and answers in the user's labels.
///
/// It dereferences to the model, whose own methods are therefore at hand.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Parts<M, O>", bound(deserialize = "M: Model + Deserialize<'de>, O: Outcome + Deserialize<'de>"))]
pub struct Fitted<M, O> {
    schema: Schema,
    outcome: O,
    model: M,
}

#[derive(Deserialize)]
struct Parts<M, O> {
    schema: Schema,
    outcome: O,
    model: M,
}

impl<M: Model, O: Outcome> TryFrom<Parts<M, O>> for Fitted<M, O> {
    type Error = Error;

    fn try_from(parts: Parts<M, O>) -> Result<Self> {
        Self::new(parts.schema, parts.outcome, parts.model)
    }
}

impl<M, O> Fitted<M, O> {
    pub(crate) fn new_unchecked(schema: Schema, outcome: O, model: M) -> Self {
        Self { schema, outcome, model }
    }

    /// The columns that the model was trained on.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// What the model predicts: the classes, or a number.
    pub fn outcome(&self) -> &O {
        &self.outcome
    }

    /// The model itself.
    pub fn model(&self) -> &M {
        &self.model
    }

    /// The schema, the outcome and the model.
    pub fn into_parts(self) -> (Schema, O, M) {
        (self.schema, self.outcome, self.model)
    }

    /// The same model inside a type that can hold several kinds, such as the umbrella crate's `AnyModel`.
    pub fn into_any<Any>(self) -> Fitted<Any, O>
    where
        M: Into<Any>,
    {
        Fitted { schema: self.schema, outcome: self.outcome, model: self.model.into() }
    }
}

impl<M: Model, O: Outcome> Fitted<M, O> {
    /// Puts a model together from its parts.
    ///
    /// # Errors
    /// The parts do not belong together.
    pub fn new(schema: Schema, outcome: O, model: M) -> Result<Self> {
        Error::require_stored(schema.n_columns() > 0, "it has no columns")?;
        Error::require_stored(model.n_outputs() == outcome.n_outputs(), "its outputs do not match its labels")?;
        model.check(&schema, O::Task::HAS_CLASSES)?;
        Ok(Self { schema, outcome, model })
    }

    /// A label or a number for each row.
    ///
    /// # Errors
    /// The rows do not match the schema, or have an infinite cell.
    pub fn predict<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<O::Prediction>> {
        let targets = self.on_aligned(x.into(), O::Task::predict)?;
        Ok(targets.into_iter().map(|target| self.outcome.prediction(target)).collect())
    }

    /// Runs `work` on the model and on `x` in the model's columns, and names the column in its error.
    ///
    /// # Errors
    /// The rows do not match the schema or have an infinite cell, or `work` fails.
    pub fn on_aligned<R>(&self, x: Features<'_>, work: impl FnOnce(&M, &Features<'_>) -> Result<R>) -> Result<R> {
        work(&self.model, &self.schema.align(x)?).map_err(|error| error.in_schema(&self.schema))
    }

    fn on_row<R>(&self, row: &[f64], work: impl FnOnce(Row<'_>) -> Result<R>) -> Result<R> {
        self.schema.require_row(row)?;
        work(Row::new(row)).map_err(|error| error.in_schema(&self.schema))
    }

    fn on_record<R>(&self, record: &[(&str, Value<'_>)], work: impl FnOnce(Row<'_>) -> Result<R>) -> Result<R> {
        self.schema.with_record(record, work).map_err(|error| error.in_schema(&self.schema))
    }
}

impl<M: Model, L: Ord + Clone> Classifier<M, L> {
    /// The labels, sorted. Probabilities come in this order.
    pub fn classes(&self) -> &[L] {
        &self.outcome
    }

    /// The probability of each class (a column) for each row.
    ///
    /// # Errors
    /// The rows do not match the schema, or have an infinite cell.
    pub fn predict_proba<'a>(&self, x: impl Into<Features<'a>>) -> Result<Array2<f64>> {
        let outputs = self.on_aligned(x.into(), outputs_of)?;
        let shape = (outputs.len() / self.outcome.len(), self.outcome.len());
        Ok(Array2::from_shape_vec(shape, outputs).expect("each row has one output for each class"))
    }

    /// The label of one row of numbers. It uses no other thread, and allocates only on a thread's first call.
    ///
    /// # Errors
    /// The row has another width or an infinite cell, or the model has columns that are not numeric.
    pub fn predict_one(&self, row: &[f64]) -> Result<&L> {
        self.on_row(row, |row| self.model.predict_class(row)).map(|class| &self.outcome[class])
    }

    /// Writes the probabilities for one row of numbers into `out`.
    ///
    /// # Errors
    /// As for [`predict_one`](Self::predict_one), and if `out` is not one slot for each class.
    pub fn predict_proba_one(&self, row: &[f64], out: &mut [f64]) -> Result<()> {
        self.on_row(row, |row| self.model.predict_row(row, self.cleared(out)?))
    }

    /// The label of one row of named values, such as `[("island", "Biscoe".into()), ("mass", 4200.into())]`.
    ///
    /// # Errors
    /// A column is absent, of another kind or infinite. A gap is given as [`Value::Missing`].
    pub fn predict_record(&self, record: &[(&str, Value<'_>)]) -> Result<&L> {
        self.on_record(record, |row| self.model.predict_class(row)).map(|class| &self.outcome[class])
    }

    /// Writes the probabilities for one row of named values into `out`.
    ///
    /// # Errors
    /// As for [`predict_record`](Self::predict_record), and if `out` is not one slot for each class.
    pub fn predict_proba_record(&self, record: &[(&str, Value<'_>)], out: &mut [f64]) -> Result<()> {
        self.on_record(record, |row| self.model.predict_row(row, self.cleared(out)?))
    }

    fn cleared<'o>(&self, out: &'o mut [f64]) -> Result<&'o mut [f64]> {
        if out.len() != self.outcome.len() {
            return Err(Error::WrongOutputLength { expected: self.outcome.len(), found: out.len() });
        }
        out.fill(0.0);
        Ok(out)
    }
}

impl<M: Model> Regressor<M> {
    /// The prediction for one row of numbers. It uses no other thread, and allocates only on a thread's first call.
    ///
    /// # Errors
    /// The row has another width or an infinite cell, or the model has columns that are not numeric.
    pub fn predict_one(&self, row: &[f64]) -> Result<f64> {
        let mut out = [0.0];
        self.on_row(row, |row| self.model.predict_row(row, &mut out)).map(|()| out[0])
    }

    /// The prediction for one row of named values.
    ///
    /// # Errors
    /// A column is absent, of another kind or infinite. A gap is given as [`Value::Missing`].
    pub fn predict_record(&self, record: &[(&str, Value<'_>)]) -> Result<f64> {
        let mut out = [0.0];
        self.on_record(record, |row| self.model.predict_row(row, &mut out)).map(|()| out[0])
    }
}

impl<M: ColumnImportance, O> Fitted<M, O> {
    /// Each column's share of the impurity that the model's splits removed.
    #[doc(alias = "feature_importances_")]
    pub fn importances(&self) -> Importances {
        let scores = self.model.column_importances(self.schema.n_columns());
        Importances::new(&self.schema, scores.into_iter().map(|score| (score, None)))
    }
}

/// An ensemble that can be scored on its own training rows, by the members that did not see them.
pub trait OutOfBagError: Model + Sized {
    /// The share of rows that are misclassified, or their mean squared error.
    ///
    /// # Errors
    /// `data` is not the training data, or no member left out a row.
    fn out_of_bag_error<O: Outcome>(model: &Fitted<Self, O>, data: &Dataset<'_, O>) -> Result<f64>;
}

impl<M, O> std::ops::Deref for Fitted<M, O> {
    type Target = M;

    fn deref(&self) -> &M {
        &self.model
    }
}
