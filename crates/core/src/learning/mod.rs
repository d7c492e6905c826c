//! Learners, the models that they return, and the wrapper that gives a model its schema and labels.

mod class_weights;
mod fitted;
mod importance;
mod learner;
mod model;
mod monitor;
mod nested;
mod task;

pub use class_weights::ClassWeights;
pub use fitted::{Classifier, Fitted, OutOfBagError, Regressor};
pub use importance::{ColumnImportance, Importance, Importances};
pub use learner::{Learner, Sample};
pub(crate) use model::Texts;
pub use model::{Model, NamedKind, Row, decide_from_outputs, most_likely, outputs_of, predict_row_by_row};
pub use monitor::{Monitor, Progress, Silent};
pub use nested::Nested;
pub use task::{Classes, Classification, MAX_CLASSES, Outcome, Regression, Targets, Task, Values};
