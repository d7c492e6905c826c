//! Steps that put numeric columns, or rows, on one scale. Missing cells stay missing, and a constant column is only
//! shifted.

use super::rule::{Affine, Rule};
use super::{Selection, Stage, Step, selects_columns};
use crate::distance::Norm;
use crate::statistics::{Groups, Summary, quantiles, ranges, summarise, summarise_every_cell};
use crate::{Features, Result, Schema};

/// Subtracts each column's mean and divides by its standard deviation, with divisor `n`.
#[derive(Debug, Clone, Default, PartialEq)]
#[must_use]
pub struct StandardScaler {
    selection: Selection,
    keeps_zero: bool,
}

/// Maps each column's lowest training value to 0 and its highest to 1.
#[derive(Debug, Clone, Default, PartialEq)]
#[must_use]
pub struct MinMaxScaler {
    selection: Selection,
}

/// Subtracts each column's median and divides by the distance between its quartiles, which outliers barely move.
#[derive(Debug, Clone, Default, PartialEq)]
#[must_use]
pub struct RobustScaler {
    selection: Selection,
}

/// Divides each row by its length. A row of zeros stays as it is.
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct Normalizer {
    selection: Selection,
    norm: Norm,
}

selects_columns!(StandardScaler, MinMaxScaler, RobustScaler, Normalizer);

impl StandardScaler {
    /// Scales every numeric column.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether the mean is subtracted, which is the default. Without that, sparse rows stay sparse.
    pub fn with_mean(self, with_mean: bool) -> Self {
        Self { keeps_zero: !with_mean, ..self }
    }
}

impl MinMaxScaler {
    /// Scales every numeric column.
    pub fn new() -> Self {
        Self::default()
    }
}

impl RobustScaler {
    /// Scales every numeric column.
    pub fn new() -> Self {
        Self::default()
    }
}

impl Normalizer {
    /// Makes the magnitudes in each row sum to 1.
    pub fn l1() -> Self {
        Self { selection: Selection::default(), norm: Norm::L1 }
    }

    /// Makes the squares in each row sum to 1.
    pub fn l2() -> Self {
        Self { selection: Selection::default(), norm: Norm::L2 }
    }
}

/// A stage that scales the chosen columns.
fn scaling(chosen: Vec<bool>, affines: impl IntoIterator<Item = Affine>) -> Stage {
    let columns = chosen.into_iter().zip(affines);
    Stage::new(columns.map(|(chosen, affine)| if chosen { Rule::Scale(affine) } else { Rule::Keep }).collect())
}

impl Step for StandardScaler {
    fn learn(&self, x: &Features<'_>, schema: &Schema, weights: Option<&[f64]>) -> Result<Stage> {
        let affine =
            |column: Summary| Affine::new(if self.keeps_zero { 0.0 } else { column.mean }, 0.0, column.deviation);
        let becomes_dense = !self.keeps_zero && self.selection == Selection::default();
        if becomes_dense && x.as_sparse().is_some() {
            Features::require_dense_size(x.n_rows(), x.n_columns())?;
        }
        let summaries = if becomes_dense { summarise_every_cell } else { summarise }(x, Groups::one(weights));
        Ok(scaling(self.selection.numeric(schema)?, summaries.into_iter().map(affine)))
    }
}

impl Step for MinMaxScaler {
    fn learn(&self, x: &Features<'_>, schema: &Schema, weights: Option<&[f64]>) -> Result<Stage> {
        let ranges = ranges(x, weights);
        if x.as_sparse().is_some() || ranges.as_flattened().iter().any(|end| end.is_infinite()) {
            x.require_finite()?;
        }
        Ok(scaling(self.selection.numeric(schema)?, ranges.into_iter().map(|[low, high]| Affine::new(low, low, high))))
    }

    fn finds_infinities(&self) -> bool {
        true
    }
}

impl Step for RobustScaler {
    fn learn(&self, x: &Features<'_>, schema: &Schema, weights: Option<&[f64]>) -> Result<Stage> {
        let affine = |_, cells| match quantiles(cells, weights, &[0.25, 0.5, 0.75]).as_deref() {
            Some(&[lower, median, upper]) => Affine::new(median, lower, upper),
            _ => Affine::IDENTITY,
        };
        Ok(scaling(self.selection.numeric(schema)?, x.map_columns(affine)))
    }
}

impl Step for Normalizer {
    fn learn(&self, _: &Features<'_>, schema: &Schema, _: Option<&[f64]>) -> Result<Stage> {
        Ok(Stage::normalising(self.norm, self.selection.numeric(schema)?))
    }
}
