//! One type for every built-in model, for programs that learn the kind from a file.

use std::cell::Cell;
use std::fmt;

use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use tamiz_core::preprocess::PipelineModel;
use tamiz_core::{Classifier, Model, NamedKind, Nested, Regressor, Result};

/// Any built-in classifier, with labels of type `L`. A fitted model becomes one by `into_any`.
pub type AnyClassifier<L> = Classifier<AnyModel, L>;

/// Any built-in regressor.
pub type AnyRegressor = Regressor<AnyModel>;

const MAX_NESTING: usize = 16;
const TOO_DEEP: &str = "models are nested more than 16 deep";
const UNKNOWN_KIND: &str = "upgrade tamiz, or turn on the feature of that kind";

/// Writes [`AnyModel`] and everything that only passes a call on to its variant.
macro_rules! any_model {
    ($(#[doc = $doc:literal] $(#[cfg($enabled:meta)])? $variant:ident($model:ty),)*) => {
        /// A built-in model of any kind. Through serde it is the pair of its kind's name and the model.
        #[derive(Debug, Clone, PartialEq)]
        #[non_exhaustive]
        pub enum AnyModel {
            $(#[doc = $doc] $(#[cfg($enabled)])? $variant(Box<$model>),)*
        }

        impl AnyModel {
            /// The name of the kind, as in model files.
            pub fn kind(&self) -> &'static str {
                match *self {
                    $($(#[cfg($enabled)])? Self::$variant(_) => <$model>::KIND,)*
                }
            }

            fn inner(&self) -> &dyn Model {
                match *self {
                    $($(#[cfg($enabled)])? Self::$variant(ref model) => &**model,)*
                }
            }

            fn next_of_kind<'de, A: SeqAccess<'de>>(kind: &str, rest: &mut A) -> Result<Option<Self>, A::Error> {
                match kind {
                    $($(#[cfg($enabled)])? <$model>::KIND => Ok(rest.next_element::<$model>()?.map(Box::new).map(Self::$variant)),)*
                    _ => Err(de::Error::custom(format!("the model kind {kind:?} is unknown: {UNKNOWN_KIND}"))),
                }
            }
        }

        impl Serialize for AnyModel {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                match *self {
                    $($(#[cfg($enabled)])? Self::$variant(ref model) => (self.kind(), model).serialize(serializer),)*
                }
            }
        }

        #[cfg(feature = "io")]
        impl tamiz_io::Body for AnyModel {
            fn kind(&self) -> &'static str {
                self.kind()
            }

            fn write(&self, bytes: &mut Vec<u8>) -> tamiz_io::Result<()> {
                match *self {
                    $($(#[cfg($enabled)])? Self::$variant(ref model) => model.write(bytes),)*
                }
            }

            fn read(kind: &str, bytes: &[u8]) -> tamiz_io::Result<Self> {
                match kind {
                    $($(#[cfg($enabled)])? <$model>::KIND => <$model>::read(kind, bytes).map(Box::new).map(Self::$variant),)*
                    _ => Err(tamiz_io::Error::OtherModel {
                        found: format!("a {kind:?} model"),
                        expected: "one that this build knows".to_owned(),
                        remedy: UNKNOWN_KIND,
                    }),
                }
            }
        }
    };
}

any_model! {
    /// A decision tree.
    #[cfg(feature = "tree")]
    Tree(tamiz_tree::TreeModel),
    /// A random forest, or extra trees.
    #[cfg(feature = "ensemble")]
    Forest(tamiz_ensemble::ForestModel),
    /// Gradient boosting.
    #[cfg(feature = "ensemble")]
    Boosting(tamiz_ensemble::BoostingModel),
    /// Bagging of any models.
    #[cfg(feature = "ensemble")]
    Bagging(tamiz_ensemble::BaggingModel<AnyModel>),
    /// AdaBoost of any models.
    #[cfg(feature = "ensemble")]
    AdaBoost(tamiz_ensemble::AdaBoostModel<AnyModel>),
    /// Nearest neighbours.
    #[cfg(feature = "neighbors")]
    Knn(tamiz_neighbors::KnnModel),
    /// Naive Bayes of any kind.
    #[cfg(feature = "bayes")]
    Bayes(tamiz_bayes::BayesModel),
    /// The classes' shares, or the mean.
    #[cfg(feature = "eval")]
    Baseline(tamiz_eval::BaselineModel),
    /// A classifier with corrected probabilities.
    #[cfg(feature = "eval")]
    Calibrated(tamiz_eval::CalibratedModel<AnyModel>),
    /// A classifier with a decision threshold.
    #[cfg(feature = "eval")]
    Threshold(tamiz_eval::ThresholdModel<AnyModel>),
    /// Preprocessing steps and a model.
    Pipeline(PipelineModel<AnyModel>),
}

macro_rules! from_model {
    ($($feature:literal: $variant:ident($model:ty),)*) => {$(
        #[cfg(feature = $feature)]
        impl From<$model> for AnyModel {
            fn from(model: $model) -> Self {
                Self::$variant(Box::new(model))
            }
        }
    )*};
}

from_model! {
    "tree": Tree(tamiz_tree::TreeModel),
    "ensemble": Forest(tamiz_ensemble::ForestModel),
    "ensemble": Boosting(tamiz_ensemble::BoostingModel),
    "neighbors": Knn(tamiz_neighbors::KnnModel),
    "bayes": Bayes(tamiz_bayes::BayesModel),
    "eval": Baseline(tamiz_eval::BaselineModel),
}

macro_rules! from_wrapper {
    ($($(#[$enabled:meta])? $variant:ident($wrapper:ty) by $map:ident,)*) => {$(
        $(#[$enabled])?
        impl<M: Into<AnyModel>> From<$wrapper> for AnyModel {
            fn from(wrapper: $wrapper) -> Self {
                Self::$variant(Box::new(wrapper.$map(Into::into)))
            }
        }
    )*};
}

from_wrapper! {
    Pipeline(PipelineModel<M>) by map_model,
    #[cfg(feature = "ensemble")]
    Bagging(tamiz_ensemble::BaggingModel<M>) by map_models,
    #[cfg(feature = "ensemble")]
    AdaBoost(tamiz_ensemble::AdaBoostModel<M>) by map_models,
    #[cfg(feature = "eval")]
    Calibrated(tamiz_eval::CalibratedModel<M>) by map_model,
    #[cfg(feature = "eval")]
    Threshold(tamiz_eval::ThresholdModel<M>) by map_model,
}

impl Nested for AnyModel {
    fn serialize_nested<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        one_level_down(|| self.serialize(serializer)).unwrap_or_else(|| Err(serde::ser::Error::custom(TOO_DEEP)))
    }

    fn deserialize_nested<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        one_level_down(|| Self::deserialize(deserializer)).unwrap_or_else(|| Err(de::Error::custom(TOO_DEEP)))
    }
}

/// Runs `work` unless that would nest too deep, which a crafted file could do until the stack ran out.
fn one_level_down<R>(work: impl FnOnce() -> R) -> Option<R> {
    thread_local!(static DEPTH: Cell<usize> = const { Cell::new(0) });
    let depth = DEPTH.replace(DEPTH.get() + 1);
    let result = (depth < MAX_NESTING).then(work);
    DEPTH.set(depth);
    result
}

tamiz_core::delegate_model!(AnyModel, |model| model.inner());

impl<'de> Deserialize<'de> for AnyModel {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_tuple(2, KindThenModel)
    }
}

struct KindThenModel;

impl<'de> Visitor<'de> for KindThenModel {
    type Value = AnyModel;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the name of a kind of model, and then the model")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut pair: A) -> Result<AnyModel, A::Error> {
        let kind: String = pair.next_element()?.ok_or_else(|| de::Error::invalid_length(0, &self))?;
        AnyModel::next_of_kind(&kind, &mut pair)?.ok_or_else(|| de::Error::invalid_length(1, &self))
    }
}
