//! Naive Bayes, which takes the columns to be independent within each class.
//!
//! ```
//! use tamiz_bayes::prelude::*;
//!
//! // Numbers, categories and gaps, as they come.
//! let (train, test) = datasets::penguins().split_stratified(0.3, 7)?;
//! let model = NaiveBayes::new().fit(&train)?;
//! assert!(accuracy(test.labels(), model.predict(&test)?)? > 0.9);
//!
//! // More rows can come later, or be fitted elsewhere and merged.
//! let model = model.updated(&test)?;
//! assert_eq!(model.class_weights().iter().sum::<f64>(), 344.0);
//! # Ok::<(), tamiz_bayes::Error>(())
//! ```
//!
//! | Module | Job |
//! |---|---|
//! | `learner` | [`GaussianNb`], [`CategoricalNb`], [`MultinomialNb`], [`BernoulliNb`], [`ComplementNb`], [`NaiveBayes`] |
//! | `likelihood` | what is counted of each column, and the factors that follow from it |
//! | `model`, `posterior` | [`BayesModel`]: priors, and from factors to probabilities |
//! | `fitted` | [`Bayes`]: log probabilities, batches, shards, and what tells the classes apart |

mod fitted;
mod learner;
mod likelihood;
mod model;
mod posterior;

pub use fitted::{Bayes, Clue};
pub use learner::{
    BayesLearner, BayesSettings, BernoulliNb, CategoricalNb, ComplementNb, Family, GaussianNb, MultinomialNb,
    NaiveBayes, kind,
};
pub use likelihood::Distribution;
pub use model::BayesModel;
pub use tamiz_core::{self as core, Dataset, Error, Learner, Result, ndarray};

/// What most programs need from this crate and from `tamiz-core`.
pub mod prelude {
    pub use tamiz_core::prelude::*;

    pub use crate::{Bayes, BernoulliNb, CategoricalNb, ComplementNb, GaussianNb, MultinomialNb, NaiveBayes};
}
