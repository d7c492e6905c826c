//! What a model said of some rows, by the numbers of its classes.

use tamiz_core::statistics::unit_for;
use tamiz_core::{Features, Model, Result, Sample, Task, outputs_of};

use crate::{Answers, Score};

/// An [`Evaluation`](crate::Evaluation) without its labels, which can cross threads whatever their type.
#[derive(Debug, Clone)]
pub(crate) struct Trial<T: Task> {
    pub(crate) rows: Vec<usize>,
    pub(crate) truth: Vec<T::Target>,
    pub(crate) predicted: Vec<T::Target>,
    pub(crate) probabilities: Vec<f64>,
    pub(crate) weights: Vec<f64>,
    pub(crate) n_outputs: usize,
}

impl<T: Task> Trial<T> {
    /// Predicts the ascending `rows` of `x`, which is aligned with the model.
    pub(crate) fn run(model: &impl Model, x: &Features<'_>, sample: Sample<'_, T>, rows: Vec<usize>) -> Result<Self> {
        let outputs = match rows.len() == x.n_rows() {
            true => outputs_of(model, x)?,
            false => outputs_of(model, &x.select(&rows)?).map_err(|error| error.in_rows(&rows))?,
        };
        Ok(Self {
            truth: rows.iter().map(|&row| sample.targets[row]).collect(),
            predicted: outputs.chunks_exact(model.n_outputs()).map(|own| T::decide(model, own)).collect(),
            probabilities: if T::HAS_CLASSES { outputs } else { Vec::new() },
            weights: rows.iter().map(|&row| sample.weight(row)).collect(),
            n_outputs: sample.n_outputs,
            rows,
        })
    }

    /// Some entries of some trials, each given as its trial and its place there.
    pub(crate) fn gathered(entries: &[(&Self, usize)]) -> Self {
        let probabilities = entries.iter().flat_map(|&(trial, at)| {
            trial.probabilities.get(at * trial.n_outputs..(at + 1) * trial.n_outputs).unwrap_or_default()
        });
        Self {
            rows: entries.iter().map(|&(trial, at)| trial.rows[at]).collect(),
            truth: entries.iter().map(|&(trial, at)| trial.truth[at]).collect(),
            predicted: entries.iter().map(|&(trial, at)| trial.predicted[at]).collect(),
            probabilities: probabilities.copied().collect(),
            weights: entries.iter().map(|&(trial, at)| trial.weights[at]).collect(),
            n_outputs: entries.first().map_or(1, |(trial, _)| trial.n_outputs),
        }
    }

    /// Moves each row's probabilities to these places among all the classes.
    pub(crate) fn widen(&mut self, places: &[usize]) {
        let mut wider = vec![0.0; self.rows.len() * self.n_outputs];
        for (own, all) in self.probabilities.chunks_exact(places.len()).zip(wider.chunks_exact_mut(self.n_outputs)) {
            own.iter().zip(places).for_each(|(&probability, &place)| all[place] = probability);
        }
        self.probabilities = wider;
    }

    pub(crate) fn answers(&self) -> Answers<'_> {
        let [truth, predicted] = [&self.truth, &self.predicted].map(|targets| T::targets(targets, self.n_outputs));
        Answers { truth, predicted, probabilities: &self.probabilities, weights: &self.weights }
    }

    /// Lends `work` the answers, with weights near 1 so that their products stay in range.
    pub(crate) fn with_answers<R>(&self, work: impl FnOnce(&Answers<'_>) -> R) -> R {
        let unit = unit_for(self.weights.iter().copied().fold(0.0, f64::max));
        let weights: Vec<f64> = self.weights.iter().map(|weight| (weight * unit).max(f64::MIN_POSITIVE)).collect();
        work(&Answers { weights: &weights, ..self.answers() })
    }

    pub(crate) fn score(&self, score: Score) -> Result<f64> {
        self.with_answers(|answers| score.of(answers))
    }
}

pub(crate) fn pooled<'t, T: Task>(trials: impl Iterator<Item = &'t Trial<T>>) -> Trial<T> {
    let mut entries: Vec<_> = trials.flat_map(|trial| (0..trial.rows.len()).map(move |at| (trial, at))).collect();
    entries.sort_by_key(|&(trial, at)| trial.rows[at]);
    Trial::gathered(&entries)
}
