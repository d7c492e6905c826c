//! AdaBoost: SAMME for classes (Zhu, Zou, Rosset and Hastie, 2009), and AdaBoost.R2 for numbers (Drucker, 1997).

mod model;

use serde::{Deserialize, Serialize};
use tamiz_core::{Features, Learner, Monitor, Result, Sample, Schema, Silent, Targets, Task};
use tamiz_tree::{DecisionTree, DecisionTreeRegressor};

pub use self::model::AdaBoostModel;
use crate::member;

/// An error this close to chance is chance, to rounding.
const CHANCE_ROUNDING: f64 = 1e-12;

/// Fits a learner again and again, each time with more weight on the rows that it got wrong.
///
/// It is a classifier or a regressor as its learner is.
#[derive(Debug, Clone, PartialEq)]
#[doc(alias = "AdaBoostClassifier")]
#[must_use]
pub struct AdaBoost<L = DecisionTree> {
    learner: L,
    settings: AdaBoostSettings,
}

/// [`AdaBoost`] of regression trees of depth 3.
#[derive(Debug, Clone, Copy)]
pub struct AdaBoostRegressor;

/// How AdaBoost runs. [`AdaBoost`]'s methods explain each field.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the setters document the fields")]
pub struct AdaBoostSettings {
    pub n_rounds: usize,
    pub learning_rate: f64,
}

/// Why AdaBoost ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stop {
    /// It ran all its rounds.
    AllRounds,
    /// The last learner is right on every row, and outweighs all the others.
    Perfect,
    /// The next learner was no better than chance, and is left out.
    NoBetterThanChance,
    /// A row's weight would have been too small to hold.
    WeightUnderflow,
}

impl AdaBoost {
    /// 50 rounds of stumps, at learning rate 1.
    pub fn new() -> Self {
        Self::of(DecisionTree::new().max_depth(1))
    }
}

impl Default for AdaBoost {
    fn default() -> Self {
        Self::new()
    }
}

impl AdaBoostRegressor {
    /// 50 rounds at learning rate 1.
    #[allow(clippy::new_ret_no_self, reason = "the name stands for one choice of learner")]
    pub fn new() -> AdaBoost<DecisionTreeRegressor> {
        AdaBoost::of(DecisionTreeRegressor::new().max_depth(3))
    }
}

impl<L: Learner> AdaBoost<L> {
    /// 50 rounds of `learner`, at learning rate 1.
    pub fn of(learner: L) -> Self {
        Self { learner, settings: AdaBoostSettings { n_rounds: 50, learning_rate: 1.0 } }
    }

    setters! {
        /// The most rounds. The default is 50.
        #[doc(alias = "n_estimators")]
        n_rounds: usize => n_rounds;
        /// A factor on each learner's weight, above 0 and up to 100. The default is 1.
        learning_rate: f64 => learning_rate;
    }

    /// The settings, for a program that takes them by name.
    pub fn settings_mut(&mut self) -> &mut AdaBoostSettings {
        &mut self.settings
    }
}

impl<L: Learner> Learner for AdaBoost<L> {
    type Task = L::Task;
    type Model = AdaBoostModel<L::Model>;
    type Prepared<'a> = (Features<'a>, L::Prepared<'a>);

    fn prepare<'a>(&self, x: Features<'a>, schema: &Schema) -> Result<Self::Prepared<'a>> {
        crate::require_schedule(self.settings.n_rounds, self.settings.learning_rate)?;
        Ok((x.clone(), self.learner.prepare(x, schema)?))
    }

    fn fit_prepared(
        &self,
        (x, prepared): &Self::Prepared<'_>,
        sample: Sample<'_, L::Task>,
        monitor: &dyn Monitor,
    ) -> Result<Self::Model> {
        // From outside the pool, each of the many small parallel steps would wake a thread and sleep.
        rayon::scope(|_| self.boost(x, prepared, sample, monitor))
    }
}

impl<L: Learner> AdaBoost<L> {
    fn boost(
        &self,
        x: &Features<'_>,
        prepared: &L::Prepared<'_>,
        sample: Sample<'_, L::Task>,
        monitor: &dyn Monitor,
    ) -> Result<AdaBoostModel<L::Model>> {
        let (targets, total) = (sample.any_targets(), sample.total_weight());
        // A member need not be able to predict on a row of weight 0.
        let rows: Vec<usize> = (0..x.n_rows()).filter(|&row| sample.weight(row) > 0.0).collect();
        let kept = (rows.len() < x.n_rows()).then(|| x.select(&rows)).transpose()?;
        let n_choices = n_choices(targets, &rows);
        let mut weights: Vec<f64> = (0..x.n_rows()).map(|row| sample.weight(row)).collect();
        let mut fitted = AdaBoostModel::empty(self.settings.clone(), L::Task::HAS_CLASSES);

        for round in 0..self.settings.n_rounds {
            let reweighted = Sample { weights: Some(&weights), variant: sample.vary(round as u64), ..sample };
            let model = self.learner.fit_prepared(prepared, reweighted, &Silent)?;
            let predicted = L::Task::predict(&model, &kept.as_ref().map_or_else(|| x.view(), Features::view))?;
            let losses = losses(targets, &rows, L::Task::targets(&predicted, sample.n_outputs));
            if losses.iter().all(|&loss| loss == 0.0) {
                fitted.push(model, 0.0, 1.0 + fitted.weights().iter().sum::<f64>());
                return Ok(fitted.stopped(Stop::Perfect));
            }
            let error = rows.iter().zip(&losses).map(|(&row, loss)| weights[row] * loss).sum::<f64>() / total;
            if error >= 1.0 - 1.0 / n_choices - CHANCE_ROUNDING {
                return fitted.at_chance(model, error);
            }
            let error = error.max(f64::MIN_POSITIVE);
            let say = self.settings.learning_rate * ((1.0 - error).ln() - error.ln() + (n_choices - 1.0).ln());
            fitted.push(model, error, say);
            monitor.reached(round + 1, self.settings.n_rounds)?;

            // Lowering the rows that were right, and not raising the others, cannot overflow.
            let (if_right, mut lightest) = ((-say).exp(), f64::INFINITY);
            for (&row, &loss) in rows.iter().zip(&losses) {
                let factor =
                    if L::Task::HAS_CLASSES { [if_right, 1.0][loss as usize] } else { (say * (loss - 1.0)).exp() };
                weights[row] = weights[row] / total * factor;
                lightest = if weights[row] < lightest { weights[row] } else { lightest };
            }
            if lightest < f64::MIN_POSITIVE && round + 1 < self.settings.n_rounds {
                return Ok(fitted.stopped(Stop::WeightUnderflow));
            }
            member::rescale(&mut weights, total);
        }
        Ok(fitted)
    }
}

/// The number of classes that have rows. R2's rule is that of two.
fn n_choices(targets: Targets<'_>, rows: &[usize]) -> f64 {
    let Targets::Classes { classes, n_classes } = targets else { return 2.0 };
    let mut occurs = vec![false; n_classes];
    rows.iter().for_each(|&row| occurs[classes[row] as usize] = true);
    occurs.iter().filter(|&&occurs| occurs).count().max(2) as f64
}

/// For each of `rows`, 1 for a wrong class, or its error as a share of the largest.
fn losses(targets: Targets<'_>, rows: &[usize], predicted: Targets<'_>) -> Vec<f64> {
    match (targets, predicted) {
        (Targets::Classes { classes, .. }, Targets::Classes { classes: predicted, .. }) => {
            rows.iter().zip(predicted).map(|(&row, &class)| [0.0, 1.0][usize::from(classes[row] != class)]).collect()
        }
        (Targets::Values(values), Targets::Values(predicted)) => {
            let errors = rows.iter().zip(predicted).map(|(&row, value)| (values[row] - value).abs());
            let largest = errors.clone().fold(f64::MIN_POSITIVE, f64::max);
            errors.map(|error| error / largest).collect()
        }
        _ => unreachable!("predictions are of their targets' task"),
    }
}
