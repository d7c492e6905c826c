//! Steps that fill gaps, and that turn categories into numbers and numbers into categories.

use rayon::prelude::*;

use super::rule::Rule;
use super::{Selection, Stage, Step, selects_columns};
use crate::statistics::{Groups, commonest, quantiles, summarise};
use crate::{ColumnKind, Error, Features, Result, Schema};

const MAX_BINS: usize = 1 << 16;

/// Fills missing cells. A numeric column with no training value at all is filled with 0.
#[derive(Debug, Clone, PartialEq)]
#[doc(alias = "SimpleImputer")]
#[must_use]
pub struct Imputer {
    selection: Selection,
    fill: Fill,
}

#[derive(Debug, Clone, PartialEq)]
enum Fill {
    Mean,
    Median,
    Commonest,
    Number(f64),
    Level(String),
}

/// Replaces a categorical column by a column `name=level` of 0 or 1 for each level. A missing cell, or a level that
/// training did not have, gives all zeros.
#[derive(Debug, Clone, Default, PartialEq)]
#[must_use]
pub struct OneHotEncoder {
    selection: Selection,
}

/// Turns a numeric column into a categorical one, whose levels are ranges. A range includes its lower edge, and equal
/// edges are merged.
#[derive(Debug, Clone, PartialEq)]
#[doc(alias = "KBinsDiscretizer")]
#[must_use]
pub struct Binner {
    selection: Selection,
    n_bins: usize,
    equal_widths: bool,
}

selects_columns!(Imputer, OneHotEncoder, Binner);

impl Imputer {
    /// Fills numeric columns with their mean.
    pub fn mean() -> Self {
        Self::with(Fill::Mean)
    }

    /// Fills numeric columns with their median.
    pub fn median() -> Self {
        Self::with(Fill::Median)
    }

    /// Fills numeric and categorical columns with their commonest value, the lowest on a tie.
    #[doc(alias = "most_frequent")]
    pub fn commonest() -> Self {
        Self::with(Fill::Commonest)
    }

    /// Fills numeric columns with `number`.
    pub fn constant(number: f64) -> Self {
        Self::with(Fill::Number(number))
    }

    /// Fills categorical columns with `level`, which may be a new one.
    pub fn constant_level(level: impl Into<String>) -> Self {
        Self::with(Fill::Level(level.into()))
    }

    fn with(fill: Fill) -> Self {
        Self { selection: Selection::default(), fill }
    }
}

impl Step for Imputer {
    fn learn(&self, x: &Features<'_>, schema: &Schema, weights: Option<&[f64]>) -> Result<Stage> {
        let chosen = match &self.fill {
            Fill::Commonest => {
                self.selection.resolve(schema, "numeric or categorical", |kind| *kind != ColumnKind::Text)?
            }
            Fill::Level(_) => self.selection.resolve(schema, "categorical", |kind| kind.levels().is_some())?,
            Fill::Number(number) => Error::require(number.is_finite(), "the constant", number, "finite")
                .and(self.selection.numeric(schema))?,
            Fill::Mean | Fill::Median => self.selection.numeric(schema)?,
        };
        let summaries = if self.fill == Fill::Mean { summarise(x, Groups::one(weights)) } else { Vec::new() };
        let rules = schema.kinds().collect::<Vec<_>>().into_par_iter().enumerate().map(|(column, kind)| {
            let fill = match (&self.fill, kind.levels()) {
                _ if !chosen[column] => return Rule::Keep,
                (Fill::Level(name), levels) => match levels.map_or(Err(0), |levels| levels.binary_search(name)) {
                    Ok(code) => Some(code as f64),
                    Err(code) => return Rule::FillNewLevel { name: name.clone(), code: code as u32 },
                },
                (Fill::Number(number), _) => Some(*number),
                (Fill::Mean, _) => Some(summaries[column].mean),
                (Fill::Median, _) => quantiles(x.column(column), weights, &[0.5]).map(|median| median[0]),
                (Fill::Commonest, _) => commonest(x.column(column), weights),
            };
            fill.or(kind.levels().is_none().then_some(0.0)).map_or(Rule::Keep, Rule::Fill)
        });
        Ok(Stage::new(rules.collect()))
    }
}

impl OneHotEncoder {
    /// Encodes every categorical column.
    pub fn new() -> Self {
        Self::default()
    }
}

impl Step for OneHotEncoder {
    fn learn(&self, _: &Features<'_>, schema: &Schema, _: Option<&[f64]>) -> Result<Stage> {
        let chosen = self.selection.resolve(schema, "categorical", |kind| kind.levels().is_some())?;
        let rules = schema.kinds().zip(chosen).map(|(kind, chosen)| match kind.levels() {
            Some(levels) if chosen => Rule::OneHot { n_levels: levels.len() as u32 },
            _ => Rule::Keep,
        });
        Ok(Stage::new(rules.collect()))
    }
}

impl Binner {
    /// Bins that hold about the same weight of training rows.
    pub fn quantiles(n_bins: usize) -> Self {
        Self { selection: Selection::default(), n_bins, equal_widths: false }
    }

    /// Bins of one width, from the lowest training value to the highest.
    pub fn uniform(n_bins: usize) -> Self {
        Self { equal_widths: true, ..Self::quantiles(n_bins) }
    }
}

impl Step for Binner {
    fn learn(&self, x: &Features<'_>, schema: &Schema, weights: Option<&[f64]>) -> Result<Stage> {
        Error::require((2..=MAX_BINS).contains(&self.n_bins), "n_bins", self.n_bins, "from 2 to 65536")?;
        let shares: Vec<f64> = (1..self.n_bins).map(|bin| bin as f64 / self.n_bins as f64).collect();
        let summaries = summarise(x, Groups::one(weights));
        let rules = self.selection.numeric(schema)?.into_par_iter().zip(summaries).enumerate().map(
            |(column, (chosen, summary))| {
                let mut edges = match (chosen, self.equal_widths) {
                    (false, _) => return Rule::Keep,
                    (true, true) => {
                        shares.iter().map(|share| summary.low * (1.0 - share) + summary.high * share).collect()
                    }
                    (true, false) => quantiles(x.column(column), weights, &shares).unwrap_or_default(),
                };
                // An edge at the lowest value would leave its bin empty, so it moves just above that value.
                edges.iter_mut().for_each(|edge| *edge = edge.max(summary.low.next_up()));
                edges.retain(|&edge| edge <= summary.high);
                edges.dedup_by(|next, kept| next <= kept);
                Rule::Bin { edges }
            },
        );
        Ok(Stage::new(rules.collect()))
    }
}
