//! A fitted gradient boosting model.

use std::sync::Arc;

use fearless_simd::dispatch;
use rayon::prelude::*;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use tamiz_core::statistics::{Scale, softmax};
use tamiz_core::{
    ColumnImportance, Error, Features, MAX_STORED_TARGET, Model, NamedKind, Result, Row, Schema, predict_row_by_row,
    share_out, simd,
};
use tamiz_tree::{Contents, Grove, Layout, Tree, Voting};

use super::BoostingSettings;
use super::lanes::{BLOCK, Block, LaneTrees};
use super::loss::n_scores;
use crate::member::shares;
use crate::staged::Rounds;

/// The fewest rows that are worth a task where each is taken alone.
const ROWS_PER_TASK: usize = 2048;

/// A block's cells, its lanes, and its outputs.
type Buffers = (Vec<f64>, Block, Vec<[f64; BLOCK]>);

/// The mean loss before the first round and after each one.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct History {
    train: Vec<f64>,
    validation: Vec<f64>,
}

impl History {
    pub(super) fn record(&mut self, train: f64, validation: Option<f64>) {
        self.train.push(train);
        self.validation.extend(validation);
    }
}

/// A fitted [`GradientBoosting`](super::GradientBoosting) or its regressor. [`Staged`](crate::Staged) gives its
/// predictions after each round.
#[derive(Debug, Clone)]
pub struct BoostingModel {
    stored: Arc<Stored>,
    lanes: Option<Arc<LaneTrees>>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Stored {
    settings: BoostingSettings,
    n_classes: Option<usize>,
    start: Vec<f64>,
    /// Round after round, a tree for each score. A leaf's mean is its step, and its weight its number of rows.
    trees: Grove,
    column_gains: Vec<f64>,
    history: History,
}

pub(super) fn leaf_value(leaf: &Contents<'_>) -> f64 {
    if let Contents::Values(moments) = leaf { moments.mean } else { 0.0 }
}

#[inline]
pub(super) fn value_of(tree: &Tree, cell: impl Fn(usize) -> f64) -> f64 {
    leaf_value(&tree.leaf_for(cell))
}

impl BoostingModel {
    pub(super) fn new(
        settings: BoostingSettings,
        n_classes: Option<usize>,
        start: Vec<f64>,
        trees: Vec<Tree>,
        layout: Layout,
        column_gains: Vec<f64>,
        history: History,
    ) -> Result<Self> {
        Self::from_stored(Stored {
            settings,
            n_classes,
            start,
            trees: Grove::new(trees, layout, 1, Voting::Mean)?,
            column_gains,
            history,
        })
    }

    fn from_stored(stored: Stored) -> Result<Self> {
        let Stored { n_classes, start, trees, column_gains, .. } = &stored;
        let shaped = !start.is_empty()
            && start.len() == n_scores(n_classes.unwrap_or(1))
            && trees.trees().len().is_multiple_of(start.len());
        let finite = start.iter().all(|score| score.abs() <= MAX_STORED_TARGET)
            && column_gains.iter().all(|&gain| gain >= 0.0 && gain.is_finite());
        Error::require_stored(shaped && finite, "its trees and scores do not fit together")?;
        Ok(Self { lanes: LaneTrees::new(trees).map(Arc::new), stored: Arc::new(stored) })
    }

    /// The settings that it was fitted with.
    pub fn settings(&self) -> &BoostingSettings {
        &self.stored.settings
    }

    /// The number of rounds that were kept.
    pub fn n_rounds(&self) -> usize {
        self.trees().len() / self.start().len()
    }

    /// The scores before the first round: one for regression or for two classes, and otherwise one for each class.
    pub fn start(&self) -> &[f64] {
        &self.stored.start
    }

    /// Round after round, a tree for each score. A leaf's mean is what it adds, and its weight is its number of rows.
    pub fn trees(&self) -> &[Tree] {
        self.stored.trees.trees()
    }

    /// The mean training loss before the first round, and after each round that was run.
    pub fn train_losses(&self) -> &[f64] {
        &self.stored.history.train
    }

    /// The same for the validation rows. It is empty if there were none.
    pub fn validation_losses(&self) -> &[f64] {
        &self.stored.history.validation
    }

    /// Sets the outputs of `N` rows to their start, lets `add_trees` add to the scores among them, and finishes them.
    #[inline(always)]
    fn answer<const N: usize>(&self, out: &mut [[f64; N]], add_trees: impl FnOnce(&mut [[f64; N]])) {
        let (fixed, scores) = out.split_at_mut(out.len() - self.start().len());
        fixed.fill([0.0; N]);
        scores.iter_mut().zip(self.start()).for_each(|(scores, &start)| *scores = [start; N]);
        add_trees(scores);
        if self.stored.n_classes.is_some() {
            dispatch!(simd::level(), _ => softmax(out, Scale::Probability));
        }
    }

    /// Turns one row's scores into its outputs.
    fn finish(&self, scores: &[f64], out: &mut [f64]) {
        self.answer::<1>(out.as_chunks_mut().0, |own| own.as_flattened_mut().copy_from_slice(scores));
    }

    fn predict_in_lanes(&self, lanes: &LaneTrees, x: &Features<'_>, out: &mut [f64]) {
        let (columns, n_outputs) = (self.stored.trees.read_columns(), self.n_outputs());
        let is_shared = lanes.is_worth_sharing(x.n_rows());
        share_out(
            out.chunks_mut(BLOCK * n_outputs),
            is_shared,
            |(buffer, memory, outputs): &mut Buffers, block, out| {
                let cells = columns.of_rows(x, block * BLOCK..block * BLOCK + out.len() / n_outputs, buffer);
                outputs.resize(n_outputs, [0.0; BLOCK]);
                self.answer(outputs, |scores| lanes.add_rows(cells, columns.count(), memory, scores));
                for (at, outputs) in outputs.iter().enumerate() {
                    out.chunks_exact_mut(n_outputs).zip(outputs).for_each(|(out, &output)| out[at] = output);
                }
            },
        );
    }
}

impl Model for BoostingModel {
    fn n_outputs(&self) -> usize {
        self.stored.n_classes.unwrap_or(1)
    }

    fn predict_row(&self, row: Row<'_>, out: &mut [f64]) -> Result<()> {
        self.answer::<1>(out.as_chunks_mut().0, |scores| {
            if !self.lanes.as_ref().is_some_and(|lanes| lanes.add_row(row.cells(), scores.as_flattened_mut())) {
                self.stored.trees.add_row(row.cells(), scores.as_flattened_mut());
            }
        });
        Ok(())
    }

    fn predict_batch(&self, x: &Features<'_>, out: &mut [f64]) -> Result<()> {
        match &self.lanes {
            Some(lanes) if x.n_rows() <= lanes.few_rows() => return predict_row_by_row(self, x, out),
            Some(lanes) => self.predict_in_lanes(lanes, x, out),
            None => {
                let mut scores = self.start().repeat(x.n_rows());
                self.stored.trees.add_rows(x, self.start().len(), &mut scores);
                let rows = scores.par_chunks(self.start().len()).zip(out.par_chunks_mut(self.n_outputs()));
                rows.with_min_len(ROWS_PER_TASK).for_each(|(scores, out)| self.finish(scores, out));
            }
        }
        Ok(())
    }

    fn check(&self, schema: &Schema, has_classes: bool) -> Result<()> {
        Error::require_stored(has_classes == self.stored.n_classes.is_some(), "it is of the other task")?;
        self.stored.trees.check(schema, false)
    }
}

impl Rounds for BoostingModel {
    fn for_each_round(&self, x: &Features<'_>, visit: &mut dyn FnMut(&[f64])) -> Result<()> {
        let (mut scores, mut outputs) = (self.start().repeat(x.n_rows()), vec![0.0; x.n_rows() * self.n_outputs()]);
        for round in self.trees().chunks(self.start().len()) {
            let rows = scores.par_chunks_mut(round.len()).zip(outputs.par_chunks_mut(self.n_outputs())).enumerate();
            rows.with_min_len(ROWS_PER_TASK).for_each(|(row, (scores, out))| {
                scores
                    .iter_mut()
                    .zip(round)
                    .for_each(|(score, tree)| *score += value_of(tree, |column| x.cell(row, column)));
                self.finish(scores, out);
            });
            visit(&outputs);
        }
        Ok(())
    }
}

impl ColumnImportance for BoostingModel {
    fn column_importances(&self, n_columns: usize) -> Vec<f64> {
        shares(n_columns, self.stored.column_gains.iter().copied().enumerate().take(n_columns))
    }
}

impl NamedKind for BoostingModel {
    const KIND: &'static str = "boosting";
}

impl PartialEq for BoostingModel {
    fn eq(&self, other: &Self) -> bool {
        self.stored == other.stored
    }
}

impl Serialize for BoostingModel {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.stored.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for BoostingModel {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_stored(Stored::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}
