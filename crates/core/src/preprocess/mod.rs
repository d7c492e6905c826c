//! Steps that turn one table into another, alone or in a [`Pipeline`].
//!
//! A step changes the columns that it suits, or those that its `columns` method names, and passes the others on.
//!
//! ```
//! use tamiz_core::ndarray::array;
//! use tamiz_core::prelude::*;
//!
//! let x = array![[10.0], [30.0], [20.0]];
//! let scaler = MinMaxScaler::new().fit(&x)?;
//! let scaled = scaler.transform(&x)?;
//! assert_eq!(scaled.column(0), [0.0, 1.0, 0.5]);
//! assert_eq!(scaler.inverse_transform(&scaled)?.to_array(), x);
//! # Ok::<(), tamiz_core::Error>(())
//! ```
//!
//! | File | Job |
//! |---|---|
//! | `scalers`, `encoders`, `words` | the steps, each of which learns a rule for each of its columns |
//! | `rule` | what one rule does to one cell |
//! | `stage` | one step's rules, applied to rows, matrices and tables |
//! | `pipeline` | stages and then a learner |

mod encoders;
mod pipeline;
mod rule;
mod scalers;
mod stage;
mod words;

use serde::{Deserialize, Serialize};

pub use self::encoders::{Binner, Imputer, OneHotEncoder};
pub use self::pipeline::{Pipeline, PipelineModel, Steps};
pub use self::rule::{Affine, Rule};
pub use self::scalers::{MinMaxScaler, Normalizer, RobustScaler, StandardScaler};
pub use self::stage::Stage;
pub use self::words::{BagOfWords, Vocabulary};
use crate::{ColumnKind, Error, Features, Result, Schema, Table};

/// A configured preprocessing step.
pub trait Step: std::fmt::Debug + Send + Sync {
    /// Learns from features that are aligned with `schema`.
    ///
    /// # Errors
    /// A setting is out of range, or a named column is absent or does not suit the step.
    fn learn(&self, x: &Features<'_>, schema: &Schema, weights: Option<&[f64]>) -> Result<Stage>;

    /// Whether [`learn`](Self::learn) refuses infinite cells itself, which saves a pass over them.
    #[doc(hidden)]
    fn finds_infinities(&self) -> bool {
        false
    }

    /// Learns from `x`, for use outside a pipeline.
    ///
    /// # Errors
    /// As for [`learn`](Self::learn), and if `x` is empty or has an infinite cell.
    fn fit<'a>(&self, x: impl Into<Features<'a>>) -> Result<Transformer>
    where
        Self: Sized,
    {
        let x = x.into();
        if x.n_rows() == 0 || x.n_columns() == 0 {
            return Err(Error::Empty { what: "cells" });
        }
        let input = x.schema_of_rows(None);
        let x = if self.finds_infinities() { input.arrange(x)? } else { input.align(x)? };
        let stage = self.learn(&x, &input, None)?;
        Transformer::try_from(StoredTransformer { input, stage })
    }
}

/// A fitted [`Step`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "StoredTransformer")]
pub struct Transformer {
    input: Schema,
    stage: Stage,
    #[serde(skip_serializing)]
    output: Schema,
}

#[derive(Deserialize)]
struct StoredTransformer {
    input: Schema,
    stage: Stage,
}

impl TryFrom<StoredTransformer> for Transformer {
    type Error = Error;

    fn try_from(StoredTransformer { input, stage }: StoredTransformer) -> Result<Self> {
        Ok(Self { output: stage.output_schema(&input)?, input, stage })
    }
}

impl Transformer {
    /// The names and kinds of the columns that it gives.
    #[doc(alias = "get_feature_names_out")]
    pub fn output_schema(&self) -> &Schema {
        &self.output
    }

    /// The new columns: a table for a table, and otherwise an `f64` matrix. Words, one-hot columns of over 256
    /// levels, and sparse rows whose zeros stay zeros come out as a sparse matrix.
    ///
    /// # Errors
    /// `x` does not match the columns that the step was fitted on, or a result would be infinite.
    pub fn transform<'a>(&self, x: impl Into<Features<'a>>) -> Result<Features<'static>> {
        Self::run(&self.stage, &self.input, &self.output, x.into())
    }

    /// Undoes a scaler's [`transform`](Self::transform).
    ///
    /// # Errors
    /// The step is not a scaler, `x` does not match its output, or a result would be infinite.
    pub fn inverse_transform<'a>(&self, x: impl Into<Features<'a>>) -> Result<Features<'static>> {
        Self::run(&self.stage.inverse()?, &self.output, &self.input, x.into())
    }

    fn run(stage: &Stage, input: &Schema, output: &Schema, x: Features<'_>) -> Result<Features<'static>> {
        let wants_table = x.as_table().is_some() || output.first_non_numeric().is_some();
        let result = stage.apply(&input.arrange(x)?).map_err(|error| error.in_schema(input))?;
        Ok(if wants_table && result.as_sparse().is_none() {
            Table::decoded(output, &result).into()
        } else {
            result.with_category_codes()
        })
    }
}

/// The columns that a step changes.
#[derive(Debug, Clone, Default, PartialEq)]
struct Selection(Option<Vec<String>>);

impl Selection {
    /// Whether each column is chosen. `wanted` says in words what `suits` accepts.
    fn resolve(&self, schema: &Schema, wanted: &'static str, suits: impl Fn(&ColumnKind) -> bool) -> Result<Vec<bool>> {
        let Some(names) = &self.0 else { return Ok(schema.kinds().map(suits).collect()) };
        let mut chosen = vec![false; schema.n_columns()];
        for name in names {
            let column = Schema::find(schema.fields().iter().map(|field| field.name.as_str()), name)?;
            let kind = &schema.fields()[column].kind;
            if !suits(kind) {
                let remedy = "take it out of the step's columns";
                return Err(Error::WrongKind { column: name.clone(), expected: wanted, found: kind.name(), remedy });
            }
            chosen[column] = true;
        }
        Ok(chosen)
    }

    fn numeric(&self, schema: &Schema) -> Result<Vec<bool>> {
        self.resolve(schema, "numeric", |kind| *kind == ColumnKind::Numeric)
    }
}

/// Gives each step its `columns` method.
macro_rules! selects_columns {
    ($($step:ty),*) => {$(
        impl $step {
            /// Changes only the columns of these names.
            pub fn columns<S: Into<String>>(mut self, names: impl IntoIterator<Item = S>) -> Self {
                self.selection = super::Selection(Some(names.into_iter().map(Into::into).collect()));
                self
            }
        }
    )*};
}
use selects_columns;
