//! Features together with what to predict from them.

use super::{Features, Schema, Sequence, Table};
use crate::{Classes, Error, MAX_CLASSES, Outcome, Result, Sample, Task, Values};

/// With these limits, no sum over rows, draws or trees can overflow.
const MAX_WEIGHT: f64 = 1e250;
const MAX_TARGET: f64 = 1e300;

/// The largest weight and mean that a model from a file may hold, which leave room for those sums and their rounding.
pub const MAX_STORED_WEIGHT: f64 = 1e295;
/// See [`MAX_STORED_WEIGHT`].
pub const MAX_STORED_TARGET: f64 = 2.0 * MAX_TARGET;

/// Algorithms number rows with `u32`, and keep a bit spare.
const MAX_ROWS: usize = i32::MAX as usize;
const MAX_LEVELS: usize = 1 << 22;

/// Checked training data: features, one target for each row, and optional weights.
///
/// `O` is [`Classes<L>`] for labels of type `L`, or [`Values`] for regression.
#[derive(Debug, Clone)]
pub struct Dataset<'a, O: Outcome> {
    features: Features<'a>,
    outcome: O,
    targets: Vec<<O::Task as Task>::Target>,
    weights: Option<Vec<f64>>,
    target_name: Option<String>,
}

impl<'a, L: Ord + Clone> Dataset<'a, Classes<L>> {
    /// Classification data. The classes are the distinct labels, sorted.
    ///
    /// # Errors
    /// The data is empty or has an infinite cell, the lengths differ, or there are more than [`MAX_CLASSES`] labels.
    pub fn new(x: impl Into<Features<'a>>, labels: impl Sequence<Item = L>) -> Result<Self> {
        let labels = labels.items();
        let features = checked(x.into(), "labels", labels.len())?;
        let (classes, targets) = number_labels(&labels)?;
        let outcome = Classes::try_from(classes)?;
        Ok(Self { features, outcome, targets, weights: None, target_name: None })
    }

    /// The distinct labels, sorted. A subset keeps its parent's.
    pub fn classes(&self) -> &[L] {
        &self.outcome
    }

    /// Each row's label.
    pub fn labels(&self) -> Vec<L> {
        self.targets.iter().map(|&class| self.outcome[class as usize].clone()).collect()
    }

    /// The same data with labels of another type, which `convert` must keep in order.
    pub(crate) fn relabelled<M: Ord + Clone>(self, convert: impl Fn(L) -> M) -> Dataset<'a, Classes<M>> {
        let Self { features, outcome, targets, weights, target_name } = self;
        Dataset { features, outcome: outcome.map(convert), targets, weights, target_name }
    }
}

impl<'a> Dataset<'a, Values> {
    /// Regression data.
    ///
    /// # Errors
    /// The data is empty or has an infinite cell, the lengths differ, or a target is NaN or beyond ±1e300.
    pub fn regression<N: Into<f64> + Clone>(
        x: impl Into<Features<'a>>,
        targets: impl Sequence<Item = N>,
    ) -> Result<Self> {
        let targets: Vec<f64> = targets.items().iter().cloned().map(Into::into).collect();
        let features = checked(x.into(), "targets", targets.len())?;
        if let Some(row) = targets.iter().position(|target| !(-MAX_TARGET..=MAX_TARGET).contains(target)) {
            return Err(Error::InvalidTarget { row, value: targets[row] });
        }
        Ok(Self { features, outcome: Values, targets, weights: None, target_name: None })
    }
}

impl<'a, O: Outcome> Dataset<'a, O> {
    /// The data with a weight for each row. A row of weight 0 is as good as left out.
    ///
    /// # Errors
    /// The lengths differ, a weight is negative, NaN or above 1e250, or all are 0.
    pub fn with_weights(self, weights: impl Sequence<Item = f64>) -> Result<Self> {
        let weights = weights.items().into_owned();
        Error::require_length("weights", weights.len(), self.n_rows())?;
        if let Some(row) = weights.iter().position(|weight| !(0.0..=MAX_WEIGHT).contains(weight)) {
            return Err(Error::InvalidWeight { row, weight: weights[row] });
        }
        if weights.iter().all(|&weight| weight == 0.0) {
            return Err(Error::NoWeight);
        }
        Ok(Self { weights: Some(weights), ..self })
    }

    pub(super) fn with_target_name(self, name: String) -> Self {
        Self { target_name: Some(name), ..self }
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.targets.len()
    }

    /// The columns to predict from.
    pub fn features(&self) -> &Features<'a> {
        &self.features
    }

    /// What is predicted: the classes, or a number.
    pub fn outcome(&self) -> &O {
        &self.outcome
    }

    /// Each row's target: a position in the classes, or a number.
    pub fn targets(&self) -> &[<O::Task as Task>::Target] {
        &self.targets
    }

    /// The targets as a model of `outcome` would number them.
    ///
    /// # Errors
    /// A row has a label that `outcome` lacks.
    pub fn targets_among(&self, outcome: &O) -> Result<Vec<<O::Task as Task>::Target>> {
        let translated = self.targets.iter().map(|&target| outcome.translate(&self.outcome, target));
        translated.enumerate().map(|(row, target)| target.ok_or(Error::UnknownLabel { row })).collect()
    }

    /// Each row's weight, if weights were given.
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    /// The targets and weights as a learner sees them.
    pub fn sample(&self) -> Sample<'_, O::Task> {
        Sample { targets: &self.targets, n_outputs: self.outcome.n_outputs(), weights: self.weights(), variant: 0 }
    }

    /// A copy of these rows, in this order, with the same classes.
    ///
    /// # Errors
    /// A row does not exist, or the rows are none or all of weight 0.
    pub fn subset(&self, rows: &[usize]) -> Result<Dataset<'static, O>> {
        if rows.is_empty() {
            return Err(Error::Empty { what: "rows" });
        }
        let subset = Dataset {
            features: self.features.select(rows)?,
            outcome: self.outcome.clone(),
            targets: rows.iter().map(|&row| self.targets[row]).collect(),
            weights: None,
            target_name: self.target_name.clone(),
        };
        match &self.weights {
            Some(weights) => subset.with_weights(rows.iter().map(|&row| weights[row]).collect::<Vec<_>>()),
            None => Ok(subset),
        }
    }

    /// The schema of a model fitted on this data. Its levels are those of the rows that carry weight.
    pub fn schema(&self) -> Schema {
        self.features.schema_of_rows(self.weights()).with_target(self.target_name.clone())
    }
}

impl<'a, O: Outcome> From<&'a Dataset<'_, O>> for Features<'a> {
    fn from(data: &'a Dataset<'_, O>) -> Self {
        data.features.view()
    }
}

/// The distinct labels, sorted, and each row's place among them.
fn number_labels<L: Ord + Clone>(labels: &[L]) -> Result<(Vec<L>, Vec<u32>)> {
    // Each distinct label, sorted, with the order in which it was first seen.
    let (mut seen, mut numbers) = (Vec::<(&L, u32)>::new(), Vec::with_capacity(labels.len()));
    for label in labels {
        let place = seen.binary_search_by(|(known, _)| (*known).cmp(label)).or_else(|place| {
            seen.insert(place, (label, seen.len() as u32));
            Error::require_at_most(
                "or more classes",
                seen.len(),
                MAX_CLASSES,
                "use a regressor for a continuous target",
            )
            .map(|()| place)
        });
        numbers.push(seen[place?].1);
    }
    let mut class_of_number = vec![0; seen.len()];
    seen.iter().zip(0..).for_each(|(&(_, number), class)| class_of_number[number as usize] = class);
    numbers.iter_mut().for_each(|number| *number = class_of_number[*number as usize]);
    Ok((seen.into_iter().map(|(label, _)| label.clone()).collect(), numbers))
}

fn checked<'a>(features: Features<'a>, targets_name: &str, n_targets: usize) -> Result<Features<'a>> {
    Error::require_length(targets_name, n_targets, features.n_rows())?;
    Error::require_at_most("rows", n_targets, MAX_ROWS, "fit on a sample of the rows")?;
    let levels = features
        .as_table()
        .into_iter()
        .flat_map(Table::columns)
        .filter_map(|column| Some(column.kind().levels()?.len()));
    Error::require_at_most(
        "levels in one column",
        levels.max().unwrap_or(0),
        MAX_LEVELS,
        "leave the column out, as an id",
    )?;
    match (features.n_rows(), features.n_columns()) {
        (0, _) => Err(Error::Empty { what: "rows" }),
        (_, 0) => Err(Error::Empty { what: "feature columns" }),
        _ => features.require_finite().map(|()| features),
    }
}
