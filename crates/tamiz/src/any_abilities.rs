//! What only some kinds of [`AnyModel`] can do.

use tamiz_core::{ColumnImportance, Dataset, Error, Fitted, OutOfBagError, Outcome, Result};

use crate::AnyModel;

/// A model without splits gives zeros. A pipeline's columns are not its model's, so it does too.
impl ColumnImportance for AnyModel {
    fn column_importances(&self, n_columns: usize) -> Vec<f64> {
        let credited: Option<&dyn ColumnImportance> = match self {
            #[cfg(feature = "tree")]
            Self::Tree(model) => Some(&**model),
            #[cfg(feature = "ensemble")]
            Self::Forest(model) => Some(&**model),
            #[cfg(feature = "ensemble")]
            Self::Boosting(model) => Some(&**model),
            #[cfg(feature = "ensemble")]
            Self::Bagging(model) => Some(&**model),
            #[cfg(feature = "ensemble")]
            Self::AdaBoost(model) => Some(&**model),
            #[cfg(feature = "eval")]
            Self::Calibrated(model) => Some(model.inner()),
            #[cfg(feature = "eval")]
            Self::Threshold(model) => Some(model.inner()),
            _ => None,
        };
        credited.map_or_else(|| vec![0.0; n_columns], |model| model.column_importances(n_columns))
    }
}

impl OutOfBagError for AnyModel {
    #[cfg_attr(not(feature = "ensemble"), allow(unused_variables, clippy::match_single_binding))]
    fn out_of_bag_error<O: Outcome>(model: &Fitted<Self, O>, data: &Dataset<'_, O>) -> Result<f64> {
        let (schema, outcome) = (model.schema().clone(), model.outcome().clone());
        match model.model() {
            #[cfg(feature = "ensemble")]
            Self::Forest(own) => OutOfBagError::out_of_bag_error(&Fitted::new(schema, outcome, (**own).clone())?, data),
            #[cfg(feature = "ensemble")]
            Self::Bagging(own) => {
                OutOfBagError::out_of_bag_error(&Fitted::new(schema, outcome, (**own).clone())?, data)
            }
            other => Err(Error::Incompatible {
                what: format!("a {:?} model has no out-of-bag rows", other.kind()),
                remedy: "use folds, or a forest or bagging with no steps before it",
            }),
        }
    }
}

#[cfg(feature = "onnx")]
impl tamiz_onnx::Export for AnyModel {
    fn export(&self, graph: &mut tamiz_onnx::Graph, x: &tamiz_onnx::Columns<'_>, has_classes: bool) -> Result<String> {
        let exported: &dyn tamiz_onnx::Export = match self {
            Self::Tree(model) => &**model,
            Self::Forest(model) => &**model,
            Self::Boosting(model) => &**model,
            Self::Bagging(model) => &**model,
            Self::AdaBoost(model) => &**model,
            Self::Bayes(model) => &**model,
            Self::Pipeline(model) => &**model,
            #[allow(unreachable_patterns, reason = "other features add kinds")]
            other => return Err(tamiz_onnx::refusal(&format!("a {:?} model", other.kind()))),
        };
        exported.export(graph, x, has_classes)
    }
}
