//! The kinds of naive Bayes, and their settings.

use std::marker::PhantomData;

use serde::{Deserialize, Serialize};
use tamiz_core::statistics::Groups;
use tamiz_core::{Classification, ColumnKind, Error, Features, Learner, Monitor, Result, Sample, Schema};

use crate::BayesModel;
use crate::likelihood::Tallies;

/// Each column is normal within each class.
///
/// Variances have divisor `n` and no floor. Where a column is constant within a class, its variance there is the
/// column's range squared over the class's weight. A column that is constant everywhere is skipped.
pub type GaussianNb = BayesLearner<kind::Gaussian>;

/// Each column takes one of some levels. A numeric column must hold whole numbers, and each is a level.
pub type CategoricalNb = BayesLearner<kind::Categorical>;

/// A row is a draw of words, and its cells count them.
pub type MultinomialNb = BayesLearner<kind::Multinomial>;

/// Each cell is present or absent, and both tell.
pub type BernoulliNb = BayesLearner<kind::Bernoulli>;

/// Like [`MultinomialNb`], but a class is scored by how badly a row fits all the others, which suits unbalanced text
/// (Rennie, Shih, Teevan and Karger, 2003). Priors play no part unless they are given.
pub type ComplementNb = BayesLearner<kind::Complement>;

/// For mixed tables: Gaussian for each numeric column, categorical for each categorical one, and multinomial for the
/// words that a [`BagOfWords`](tamiz_core::preprocess::BagOfWords) made.
pub type NaiveBayes = BayesLearner<kind::Mixed>;

/// How a model treats its columns.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Family {
    /// As in [`GaussianNb`].
    Gaussian,
    /// As in [`CategoricalNb`].
    Categorical,
    /// As in [`MultinomialNb`].
    Multinomial,
    /// As in [`BernoulliNb`].
    Bernoulli {
        /// A cell above this is present.
        threshold: f64,
    },
    /// As in [`ComplementNb`].
    Complement,
    /// As in [`NaiveBayes`].
    Mixed,
}

/// Markers that give each kind of learner a type of its own.
pub mod kind {
    use super::Family;

    /// A kind of naive Bayes.
    pub trait Kind: Sync {
        /// Its family, with default settings.
        const FAMILY: Family;
    }

    /// A kind that has counts to smooth.
    pub trait Smoothed: Kind {}

    macro_rules! kinds {
        ($($name:ident $(: $smoothed:ident)? = $family:expr;)*) => {$(
            #[doc = concat!("See [`Family::", stringify!($name), "`].")]
            #[derive(Debug, Clone, Copy, PartialEq, Eq)]
            pub struct $name;

            impl Kind for $name {
                const FAMILY: Family = $family;
            }
            $(impl $smoothed for $name {})?
        )*};
    }
    kinds! {
        Gaussian = Family::Gaussian;
        Categorical: Smoothed = Family::Categorical;
        Multinomial: Smoothed = Family::Multinomial;
        Bernoulli: Smoothed = Family::Bernoulli { threshold: 0.0 };
        Complement: Smoothed = Family::Complement;
        Mixed: Smoothed = Family::Mixed;
    }
}

/// The settings of any kind of naive Bayes. [`BayesLearner`]'s methods explain each field.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the setters document the fields")]
pub struct BayesSettings {
    pub family: Family,
    pub alpha: f64,
    pub priors: Option<Vec<f64>>,
}

impl BayesSettings {
    pub(crate) fn check(&self, n_classes: usize) -> Result<()> {
        Error::require((0.0..=1e250).contains(&self.alpha), "alpha", self.alpha, "from 0 to 1e250")?;
        if let Family::Bernoulli { threshold } = self.family {
            Error::require(threshold.is_finite(), "threshold", threshold, "finite")?;
        }
        let Some(priors) = &self.priors else { return Ok(()) };
        let sums_to_one = (priors.iter().sum::<f64>() - 1.0).abs() < 1e-6;
        let valid = priors.len() == n_classes && priors.iter().all(|&prior| prior >= 0.0) && sums_to_one;
        Error::require(
            valid,
            "priors",
            priors,
            format_args!("{n_classes} numbers from 0 up that sum to 1, one for each class"),
        )
    }

    pub(crate) fn check_columns(&self, schema: &Schema) -> Result<()> {
        if !matches!(self.family, Family::Categorical | Family::Mixed) {
            return schema.require_numeric("use NaiveBayes, or put a OneHotEncoder first");
        }
        let text = schema.kinds().position(|kind| *kind == ColumnKind::Text);
        text.map_or(Ok(()), |column| Err(schema.fields()[column].unusable("numeric or categorical", "")))
    }
}

/// The settings of the naive Bayes of kind `K`.
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct BayesLearner<K> {
    settings: BayesSettings,
    kind: PhantomData<K>,
}

impl<K: kind::Kind> BayesLearner<K> {
    /// Priors learned from the data, and Laplace smoothing of counts.
    pub fn new() -> Self {
        Self { settings: BayesSettings { family: K::FAMILY, alpha: 1.0, priors: None }, kind: PhantomData }
    }

    /// Each class's probability before a row is seen, in sorted order of the labels. The default is its share of the
    /// training weight. A class with no training row has probability 0 whatever its prior.
    #[doc(alias = "class_prior")]
    pub fn priors(mut self, priors: impl Into<Vec<f64>>) -> Self {
        self.settings.priors = Some(priors.into());
        self
    }

    /// The settings, for a program that takes them by name.
    pub fn settings_mut(&mut self) -> &mut BayesSettings {
        &mut self.settings
    }
}

impl<K: kind::Smoothed> BayesLearner<K> {
    /// What is added to every count. The default is 1. With 0, a row that is impossible in every class gets the priors.
    pub fn alpha(mut self, alpha: f64) -> Self {
        self.settings.alpha = alpha;
        self
    }
}

impl BernoulliNb {
    /// A cell above this is present. The default is 0.
    #[doc(alias = "binarize")]
    pub fn threshold(mut self, threshold: f64) -> Self {
        self.settings.family = Family::Bernoulli { threshold };
        self
    }
}

impl<K: kind::Kind> Default for BayesLearner<K> {
    fn default() -> Self {
        Self::new()
    }
}

impl<K: kind::Kind> Learner for BayesLearner<K> {
    type Task = Classification;
    type Model = BayesModel;
    type Prepared<'a> = (Features<'a>, Schema);

    fn prepare<'a>(&self, x: Features<'a>, schema: &Schema) -> Result<Self::Prepared<'a>> {
        self.settings.check_columns(schema).map(|()| (x, schema.clone()))
    }

    fn fit_prepared(
        &self,
        (x, schema): &Self::Prepared<'_>,
        sample: Sample<'_, Classification>,
        monitor: &dyn Monitor,
    ) -> Result<BayesModel> {
        self.settings.check(sample.n_outputs)?;
        let classes = Groups { of_row: Some(sample.targets), count: sample.n_outputs, weights: sample.weights };
        let tallies = Tallies::count(self.settings.family, x, schema, classes)?;
        monitor.reached(1, 1)?;
        BayesModel::new(self.settings.clone(), tallies)
    }
}
