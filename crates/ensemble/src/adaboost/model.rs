//! A fitted AdaBoost, and how its members' answers are combined.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tamiz_core::statistics::{Scale, softmax};
use tamiz_core::{
    ColumnImportance, Error, Features, Model, NamedKind, Nested, Result, Row, Schema, outputs_of, scratch,
};

use super::{AdaBoostSettings, Stop};
use crate::MAX_MEMBERS;
use crate::member::{self, Member};
use crate::staged::Rounds;

const ROWS_PER_TASK: usize = 4096;

/// Outputs of members that a batch holds at once, for their median.
const OUTPUTS_PER_PASS: usize = 1 << 22;

/// A fitted [`AdaBoost`](crate::AdaBoost). Its probabilities are the softmax of each class's summed weights, and
/// its number is the weighted median. [`Staged`](crate::Staged) gives its predictions after each round.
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
    pub(super) fn empty(settings: AdaBoostSettings, has_classes: bool) -> Self {
        Self {
            settings,
            has_classes,
            stop: Stop::AllRounds,
            errors: Vec::new(),
            weights: Vec::new(),
            members: Vec::new(),
        }
    }

    pub(super) fn push(&mut self, model: M, error: f64, weight: f64) {
        self.members.push(Member(model));
        self.errors.push(error);
        self.weights.push(weight);
    }

    pub(super) fn stopped(self, stop: Stop) -> Self {
        Self { stop, ..self }
    }

    pub(super) fn at_chance(mut self, model: M, error: f64) -> Result<Self> {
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

    /// The settings that it was fitted with.
    pub fn settings(&self) -> &AdaBoostSettings {
        &self.settings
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
        let (mut votes, mut classes, mut answers) = (vec![0.0; x.n_rows() * width], vec![0; x.n_rows()], Vec::new());
        for (round, (Member(model), &weight)) in self.members.iter().zip(&self.weights).enumerate() {
            if self.has_classes {
                model.predict_classes(x, &mut classes)?;
                votes.chunks_exact_mut(width).zip(&classes).for_each(|(votes, &class)| votes[class as usize] += weight);
            } else {
                answers.push(outputs_of(model, x)?);
            }
            if every_round || round + 1 == n_rounds {
                visit(&self.combine(votes.clone(), &answers));
            }
        }
        Ok(())
    }

    /// The outputs, from each class's summed weights, or from each regressor's answers.
    fn combine(&self, mut votes: Vec<f64>, answers: &[Vec<f64>]) -> Vec<f64> {
        let rows = votes.par_chunks_mut(self.n_outputs()).enumerate().with_min_len(ROWS_PER_TASK);
        rows.for_each_init(Vec::new, |pairs, (row, out)| {
            if self.has_classes {
                softmax::<1>(out.as_chunks_mut().0, Scale::Probability);
                return;
            }
            pairs.clear();
            pairs.extend(answers.iter().zip(&self.weights).map(|(own, &weight)| [own[row], weight]));
            out[0] = weighted_median(pairs);
        });
        votes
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
        let rounds = self.models().zip(&self.weights);
        if self.has_classes {
            for (model, weight) in rounds {
                out[model.predict_class(row)?] += weight;
            }
            softmax::<1>(out.as_chunks_mut().0, Scale::Probability);
            return Ok(());
        }
        scratch::with_zeros(2 * self.members.len(), |cells| {
            let pairs = cells.as_chunks_mut::<2>().0;
            for (pair, (model, &weight)) in pairs.iter_mut().zip(rounds) {
                model.predict_row(row, &mut pair[..1])?;
                pair[1] = weight;
            }
            out[0] = weighted_median(pairs);
            Ok(())
        })
    }

    fn predict_batch(&self, x: &Features<'_>, out: &mut [f64]) -> Result<()> {
        let pass_rows = OUTPUTS_PER_PASS.div_ceil(self.members.len());
        if self.has_classes || x.n_rows() <= pass_rows {
            let mut run = || self.run(x, false, &mut |outputs| out.copy_from_slice(outputs));
            return if x.n_rows() > ROWS_PER_TASK { rayon::scope(|_| run()) } else { run() };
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

/// Each member's importances count by its say.
impl<M: ColumnImportance> ColumnImportance for AdaBoostModel<M> {
    fn column_importances(&self, n_columns: usize) -> Vec<f64> {
        let members = self.models().zip(&self.weights);
        let credits = members.flat_map(|(model, say)| {
            model.column_importances(n_columns).into_iter().map(move |own| own * say).enumerate()
        });
        member::shares(n_columns, credits)
    }
}

impl<M: Model> NamedKind for AdaBoostModel<M> {
    const KIND: &'static str = "adaboost";
}
