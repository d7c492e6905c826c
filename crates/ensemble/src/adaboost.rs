//! AdaBoost: SAMME for classes (Zhu, Zou, Rosset and Hastie, 2009), and AdaBoost.R2 for numbers (Drucker, 1997).

use serde::{Deserialize, Serialize};
use tamiz_core::{
    Error, Features, Learner, Model, Monitor, NamedKind, Nested, Result, Row, Sample, Schema, Silent, Targets, Task,
    most_likely, scratch,
};
use tamiz_tree::{DecisionTree, DecisionTreeRegressor};

use crate::MAX_MEMBERS;
use crate::member::{self, Member};
use crate::staged::Rounds;

/// An error this close to chance is chance, to rounding.
const CHANCE_ROUNDING: f64 = 1e-12;

/// Outputs of members that a batch holds at once, for their median.
const OUTPUTS_PER_PASS: usize = 1 << 22;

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
            let losses = losses(
                targets,
                &rows,
                &kept.as_ref().map_or_else(|| member::outputs(&model, x), |x| member::outputs(&model, x))?,
            );
            if losses.iter().all(|&loss| loss == 0.0) {
                fitted.push(model, 0.0, 1.0 + fitted.weights.iter().sum::<f64>());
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

/// For each row, 1 for a wrong class, or its error as a share of the largest.
fn losses(targets: Targets<'_>, rows: &[usize], outputs: &[f64]) -> Vec<f64> {
    let paired = rows.iter().zip(outputs.chunks_exact(outputs.len() / rows.len()));
    let Targets::Values(values) = targets else {
        return paired.map(|(&row, outputs)| targets.loss(row, outputs)).collect();
    };
    let errors: Vec<f64> = paired.map(|(&row, outputs)| (values[row] - outputs[0]).abs()).collect();
    let largest = errors.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    errors.iter().map(|error| error / largest).collect()
}

/// A fitted [`AdaBoost`]. Its probabilities are the softmax of each class's summed weights, and its number is the
/// weighted median. [`Staged`](crate::Staged) gives its predictions after each round.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(bound = "M: Nested")]
pub struct AdaBoostModel<M> {
    settings: AdaBoostSettings,
    has_classes: bool,
    stop: Stop,
    errors: Vec<f64>,
    weights: Vec<f64>,
    members: Vec<Member<M>>,
}

impl<M> AdaBoostModel<M> {
    fn empty(settings: AdaBoostSettings, has_classes: bool) -> Self {
        Self {
            settings,
            has_classes,
            stop: Stop::AllRounds,
            errors: Vec::new(),
            weights: Vec::new(),
            members: Vec::new(),
        }
    }

    fn push(&mut self, model: M, error: f64, weight: f64) {
        self.members.push(Member(model));
        self.errors.push(error);
        self.weights.push(weight);
    }

    fn stopped(self, stop: Stop) -> Self {
        Self { stop, ..self }
    }

    fn at_chance(mut self, model: M, error: f64) -> Result<Self> {
        match (self.members.is_empty(), self.has_classes) {
            (true, true) => {
                let what = format!("no learner beats chance: the first is wrong on {error:.3} of the weight");
                return Err(Error::Incompatible { what, remedy: "boost a stronger one, such as a deeper tree" });
            }
            // R2 measures errors against the largest, so even a good first regressor can miss its mark.
            (true, false) => self.push(model, error, 1.0),
            (false, _) => {}
        }
        Ok(self.stopped(Stop::NoBetterThanChance))
    }

    /// Each round's model.
    pub fn models(&self) -> impl ExactSizeIterator<Item = &M> {
        self.members.iter().map(|member| &member.0)
    }

    /// Each round's weighted error.
    #[doc(alias = "estimator_errors_")]
    pub fn errors(&self) -> &[f64] {
        &self.errors
    }

    /// Each round's say in the result.
    #[doc(alias = "estimator_weights_")]
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// Why it ended.
    pub fn stop(&self) -> Stop {
        self.stop
    }

    /// The same ensemble with its models inside a type that can hold several kinds.
    pub fn map_models<Any>(self, convert: impl Fn(M) -> Any) -> AdaBoostModel<Any> {
        let Self { settings, has_classes, stop, errors, weights, members } = self;
        AdaBoostModel {
            settings,
            has_classes,
            stop,
            errors,
            weights,
            members: members.into_iter().map(|member| Member(convert(member.0))).collect(),
        }
    }
}

/// The lowest of the `[value, weight]` pairs that, with those below it, has half of the weight.
fn weighted_median(pairs: &mut [[f64; 2]]) -> f64 {
    pairs.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));
    let mut needed = pairs.iter().map(|[_, weight]| weight).sum::<f64>() / 2.0;
    let reaches_half = |[_, weight]: &&[f64; 2]| {
        needed -= weight;
        needed <= 0.0
    };
    pairs.iter().find(reaches_half).or(pairs.last()).map_or(0.0, |[value, _]| *value)
}

impl<M: Model> AdaBoostModel<M> {
    /// Calls `visit` with the outputs after each round, or only after the last.
    fn run(&self, x: &Features<'_>, every_round: bool, visit: &mut dyn FnMut(&[f64])) -> Result<()> {
        let (width, n_rounds) = (self.n_outputs(), self.members.len());
        let (mut votes, mut answers) = (vec![0.0; x.n_rows() * width], Vec::new());
        for (round, (Member(model), weight)) in self.members.iter().zip(&self.weights).enumerate() {
            let outputs = member::outputs(model, x)?;
            match self.has_classes {
                true => votes
                    .chunks_exact_mut(width)
                    .zip(outputs.chunks_exact(width))
                    .for_each(|(votes, own)| votes[most_likely(own)] += weight),
                false => answers.push(outputs),
            }
            if every_round || round + 1 == n_rounds {
                let mut combined = votes.clone();
                for (row, out) in combined.chunks_exact_mut(width).enumerate() {
                    match self.has_classes {
                        true => member::softmax(out),
                        false => {
                            out[0] = weighted_median(
                                &mut answers
                                    .iter()
                                    .zip(&self.weights)
                                    .map(|(own, &w)| [own[row], w])
                                    .collect::<Vec<_>>(),
                            )
                        }
                    }
                }
                visit(&combined);
            }
        }
        Ok(())
    }
}

impl<M: Model> Rounds for AdaBoostModel<M> {
    fn for_each_round(&self, x: &Features<'_>, visit: &mut dyn FnMut(&[f64])) -> Result<()> {
        self.run(x, true, visit)
    }
}

impl<M: Model> Model for AdaBoostModel<M> {
    fn n_outputs(&self) -> usize {
        self.models().next().map_or(0, Model::n_outputs)
    }

    fn predict_row(&self, row: Row<'_>, out: &mut [f64]) -> Result<()> {
        scratch::with_zeros(if self.has_classes { out.len() } else { 2 * self.members.len() }, |own| {
            for (round, (Member(model), &weight)) in self.members.iter().zip(&self.weights).enumerate() {
                if self.has_classes {
                    own.fill(0.0);
                    model.predict_row(row, own)?;
                    out[most_likely(own)] += weight;
                } else {
                    model.predict_row(row, &mut own[2 * round..][..1])?;
                    own[2 * round + 1] = weight;
                }
            }
            match self.has_classes {
                true => member::softmax(out),
                false => out[0] = weighted_median(own.as_chunks_mut().0),
            }
            Ok(())
        })
    }

    fn predict_batch(&self, x: &Features<'_>, out: &mut [f64]) -> Result<()> {
        let pass_rows = OUTPUTS_PER_PASS.div_ceil(self.members.len());
        if self.has_classes || x.n_rows() <= pass_rows {
            return self.run(x, false, &mut |outputs| out.copy_from_slice(outputs));
        }
        (0..).step_by(pass_rows).zip(out.chunks_mut(pass_rows)).try_for_each(|(first, out)| {
            let rows: Vec<usize> = (first..first + out.len()).collect();
            self.predict_batch(&x.select(&rows)?, out).map_err(|error| error.in_rows(&rows))
        })
    }

    fn check(&self, schema: &Schema, has_classes: bool) -> Result<()> {
        let n_rounds = self.members.len();
        let weighed = n_rounds <= MAX_MEMBERS
            && self.weights.len() == n_rounds
            && self.weights.iter().all(|weight| (0.0..1e100).contains(weight));
        let alike = has_classes == self.has_classes && self.models().all(|model| model.n_outputs() == self.n_outputs());
        Error::require_stored(weighed && alike, "its rounds do not fit together")?;
        self.models().try_for_each(|model| model.check(schema, has_classes))
    }
}

impl<M: Model> NamedKind for AdaBoostModel<M> {
    const KIND: &'static str = "adaboost";
}
