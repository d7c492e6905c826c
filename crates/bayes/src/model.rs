//! A fitted naive Bayes model.

use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use tamiz_core::statistics::Scale;
use tamiz_core::{Error, Features, Model, NamedKind, Result, Row, Schema};

use crate::likelihood::{Tallies, tables_for};
use crate::posterior::Posterior;
use crate::{BayesSettings, Distribution};

/// A fitted naive Bayes model of any kind. [`Bayes`](crate::Bayes) has what needs its schema or labels.
#[derive(Debug, Clone)]
pub struct BayesModel {
    stored: Arc<Stored>,
    pub(crate) posterior: Arc<Posterior>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Stored {
    settings: BayesSettings,
    tallies: Tallies,
}

impl BayesModel {
    pub(crate) fn new(settings: BayesSettings, tallies: Tallies) -> Result<Self> {
        settings.check(tallies.class_weights.len())?;
        Error::require_stored(tallies.are_valid(settings.family), "its counts are out of range or shape")?;
        let posterior = Arc::new(Posterior::new(&tallies, &settings)?);
        Ok(Self { stored: Arc::new(Stored { settings, tallies }), posterior })
    }

    pub(crate) fn tallies(&self) -> &Tallies {
        &self.stored.tallies
    }

    /// The settings that it was fitted with.
    pub fn settings(&self) -> &BayesSettings {
        &self.stored.settings
    }

    /// Each class's total training weight.
    #[doc(alias = "class_count_")]
    pub fn class_weights(&self) -> &[f64] {
        &self.tallies().class_weights
    }

    /// Each class's probability before a row is seen.
    pub fn priors(&self) -> Vec<f64> {
        self.posterior.priors().to_vec()
    }

    /// What was learned of the column at this position, if there is one.
    #[doc(alias = "theta_", alias = "var_", alias = "feature_log_prob_")]
    pub fn distribution(&self, column: usize) -> Option<Distribution> {
        self.posterior.factors.distribution(column)
    }
}

impl Model for BayesModel {
    fn n_outputs(&self) -> usize {
        self.class_weights().len()
    }

    fn predict_row(&self, row: Row<'_>, out: &mut [f64]) -> Result<()> {
        self.posterior.of_row(0, row.cells(), Scale::Probability, out)
    }

    fn predict_batch(&self, x: &Features<'_>, out: &mut [f64]) -> Result<()> {
        self.posterior.of_batch(x, Scale::Probability, out)
    }

    fn check(&self, schema: &Schema, has_classes: bool) -> Result<()> {
        let fits = self.settings().check_columns(schema).is_ok()
            && tables_for(self.settings().family, schema) == self.tallies().tables;
        Error::require_stored(has_classes && fits, "it was fitted on other columns, or is no regressor")
    }
}

impl NamedKind for BayesModel {
    const KIND: &'static str = "bayes";
}

impl PartialEq for BayesModel {
    fn eq(&self, other: &Self) -> bool {
        self.stored == other.stored
    }
}

impl Serialize for BayesModel {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.stored.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for BayesModel {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Stored { settings, tallies } = Stored::deserialize(deserializer)?;
        Self::new(settings, tallies).map_err(serde::de::Error::custom)
    }
}
