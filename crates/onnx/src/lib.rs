//! Fitted models as [ONNX](https://onnx.ai) graphs, which other languages' runtimes can apply.
//!
//! ```
//! use tamiz_ensemble::prelude::*;
//! use tamiz_onnx::ToOnnx;
//!
//! let model = RandomForest::new().fit(&datasets::penguins())?;
//! let bytes = model.to_onnx()?;
//! assert!(bytes.windows(6).any(|name| name == b"island"));
//! # Ok::<(), tamiz_core::Error>(())
//! ```
//!
//! | Module | Job |
//! |---|---|
//! | `proto`, `graph` | the messages of the format, and a [`Graph`] under construction |
//! | `edges` | [`ToOnnx`]: the inputs and the outputs |
//! | `steps`, `trees`, `ensembles`, `bayes` | [`Export`] for each kind of model |

mod bayes;
mod edges;
mod ensembles;
mod graph;
mod proto;
mod steps;
mod trees;

pub use edges::ToOnnx;
pub use graph::Graph;
use tamiz_core::{Error, Model, Result, Schema};

/// A tensor of doubles with a row for each input row and these columns. Categories are codes, and NaN is missing.
#[derive(Debug, Clone)]
pub struct Columns<'a> {
    tensor: String,
    schema: &'a Schema,
}

/// A model that can be written as ONNX operators. Users call [`ToOnnx`].
pub trait Export: Model {
    /// Adds the model's operators, and returns the name of its outputs: doubles, with a row for each row of `x`.
    ///
    /// # Errors
    /// Some part of it has no form in ONNX.
    fn export(&self, graph: &mut Graph, x: &Columns<'_>, has_classes: bool) -> Result<String>;
}

/// The error for `what`, which has no form in ONNX.
pub fn refusal(what: &str) -> Error {
    Error::Incompatible {
        what: format!("{what} cannot be exported to ONNX"),
        remedy: "export trees, their ensembles or naive Bayes, with steps on numbers and categories",
    }
}
