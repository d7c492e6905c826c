//! Weights given to whole classes.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::Targets;
use crate::{Error, Result};

/// Leaves room for row weights of up to 1e250, summed over every row.
const MAX_CLASS_WEIGHT: f64 = 1e30;

/// A factor on the weight of each class's rows.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub enum ClassWeights {
    /// Rows keep their weights.
    #[default]
    Uniform,
    /// Every class gets the same total weight, and the grand total stays.
    Balanced,
    /// One factor for each class, in sorted order of the labels.
    Given(Vec<f64>),
}

impl ClassWeights {
    /// The row weights with the class weights multiplied in. `None` stands for all ones.
    ///
    /// # Errors
    /// The factors are out of range or not one for each class, or they leave no row with any weight.
    pub fn apply<'a>(&self, targets: Targets<'_>, weights: Option<&'a [f64]>) -> Result<Option<Cow<'a, [f64]>>> {
        let Targets::Classes { classes, n_classes } = targets else { return Ok(weights.map(Cow::Borrowed)) };
        let rows =
            classes.iter().enumerate().map(|(row, &class)| (class as usize, weights.map_or(1.0, |all| all[row])));
        let combined: Vec<f64> = match self {
            Self::Uniform => return Ok(weights.map(Cow::Borrowed)),
            Self::Balanced => {
                let mut totals = vec![0.0; n_classes];
                rows.clone().for_each(|(class, weight)| totals[class] += weight);
                let fair = totals.iter().sum::<f64>() / totals.iter().filter(|&&total| total > 0.0).count() as f64;
                rows.map(|(class, weight)| if weight > 0.0 { weight / totals[class] * fair } else { 0.0 }).collect()
            }
            Self::Given(factors) => {
                let valid = factors.len() == n_classes && factors.iter().all(|f| (0.0..=MAX_CLASS_WEIGHT).contains(f));
                let requirement = format!("{n_classes} numbers from 0 to 1e30, one for each class");
                Error::require(valid, "class_weights", factors, &requirement)?;
                rows.map(|(class, weight)| weight * factors[class]).collect()
            }
        };
        if combined.iter().all(|&weight| weight == 0.0) { Err(Error::NoWeight) } else { Ok(Some(Cow::Owned(combined))) }
    }
}
