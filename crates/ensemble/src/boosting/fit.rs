//! The rounds of boosting, and early stopping.

use std::sync::Mutex;

use rayon::prelude::*;
use tamiz_core::random::{self, Generator};
use tamiz_core::statistics::weight_of_one_row;
use tamiz_core::{Monitor, Result, Targets};
use tamiz_tree::{Layout, MaxFeatures};

use super::binned::Binned;
use super::columns::{BinnedColumn, Binning};
use super::model::History;
use super::round::{Grown, Round, Workspace};
use super::scored::{self, Rows, Scored, add_by_walking};
use super::{BoostingModel, BoostingSettings};
use crate::sampling::draw_subset;

/// A thread that falls behind leaves some of its parts to the others.
const PARTS_PER_THREAD: usize = 4;

/// The trees of more scores than this keep the threads busy themselves.
const FEW_SCORES: usize = 3;

/// A tree stays on one thread below this many cells, where a bin counts as 16 since each leaf scans it.
const WORK_FOR_THREADS: usize = 1 << 15;

pub(super) fn boost(
    settings: BoostingSettings,
    layout: &Layout,
    source: &Rows<'_>,
    given: Option<&Rows<'_>>,
    monitor: &dyn Monitor,
) -> Result<BoostingModel> {
    // From outside the pool, each of thousands of small parallel steps would wake a thread and sleep.
    rayon::scope(|_| {
        let mut generator = random::stream(settings.seed, 0);
        let (mut train, mut held) = scored::divide(source, given, &settings, &mut generator)?;
        let start = train.objective.start();
        let booster = Booster::new(&settings, layout, &mut train, start.len());
        train.start_at(&start);
        held.iter_mut().for_each(|held| held.start_at(&start));

        let (mut grown, mut history, mut best) = (Vec::new(), History::default(), (f64::INFINITY, 0));
        history.record(train.evaluate()?, held.as_mut().map(Scored::evaluate).transpose()?);
        for round in 1..=settings.n_rounds {
            for (score, own) in booster.grow_round(&mut train, &mut generator)?.into_iter().enumerate() {
                if let Some(held) = &mut held {
                    add_by_walking(&own.tree, &held.x, &held.rows, &mut held.scores[score], |_| true);
                }
                grown.push(own);
            }
            let held_loss = held.as_mut().map(Scored::evaluate).transpose()?;
            history.record(train.evaluate()?, held_loss);
            monitor.reached(round, settings.n_rounds)?;
            match settings.patience.zip(held_loss) {
                Some((_, loss)) if loss < best.0 => best = (loss, round),
                Some((patience, _)) if round - best.1 >= patience => break,
                Some(_) => {}
                None => best.1 = round,
            }
        }

        grown.truncate(best.1 * start.len());
        let mut column_gains = vec![0.0; layout.n_columns()];
        for &(column, gain) in grown.iter().flat_map(|own| &own.gains) {
            column_gains[column as usize] += gain / train.total_weight;
        }
        let trees = grown.into_iter().map(|own| own.tree).collect();
        let n_classes = if let Targets::Classes { n_classes, .. } = source.targets { Some(n_classes) } else { None };
        BoostingModel::new(settings.clone(), n_classes, start, trees, layout.clone(), column_gains, history)
    })
}

/// What stays the same from round to round.
struct Booster<'a> {
    settings: &'a BoostingSettings,
    binned: Binned,
    n_copies: f64,
    n_parts: usize,
    workspaces: Mutex<Vec<Workspace>>,
}

impl<'a> Booster<'a> {
    fn new(settings: &'a BoostingSettings, layout: &Layout, train: &mut Scored<'_>, n_scores: usize) -> Self {
        let (weights, n_rows) = (train.objective.weights.as_deref(), train.rows.len());
        let columns = Binning { layout, rows: &train.rows, weights, settings }.columns(&train.x);
        if settings.row_share == 1.0 {
            // No tree is walked, so the features are not read again.
            train.rows = Vec::new();
        }
        let n_values: usize = columns.iter().map(BinnedColumn::n_values).sum();
        let (is_large, n_threads) =
            (n_rows * columns.len() + 16 * n_values >= WORK_FOR_THREADS, rayon::current_num_threads());
        let n_parts = if is_large && n_threads > 1 { (PARTS_PER_THREAD * n_threads).div_ceil(n_scores) } else { 1 };
        // A small leaf has too few rows to share, so its columns are shared. Groups can decide between gains that differ
        // by a rounding, so the data alone fixes them.
        let binned = Binned::new(columns, n_rows, if is_large && n_scores <= FEW_SCORES { 2 } else { 1 });
        let n_copies = train.total_weight / weight_of_one_row(weights.into_iter().flatten().copied());
        Self { settings, binned, n_copies, n_parts, workspaces: Mutex::default() }
    }

    /// Grows a tree for each score, and adds it to the training rows.
    fn grow_round(&self, train: &mut Scored<'_>, generator: &mut Generator) -> Result<Vec<Grown>> {
        let (Scored { x, rows, objective, scores, normalisers, .. }, settings) = (train, self.settings);
        let in_bag = (settings.row_share < 1.0).then(|| draw(rows.len(), settings.row_share, generator)).transpose()?;
        let allowed = scores.iter().map(|_| self.draw_columns(generator)).collect::<Result<Vec<_>>>()?;
        let round = Round {
            binned: &self.binned,
            settings,
            objective,
            normalisers,
            in_bag: in_bag.as_deref(),
            n_parts: self.n_parts,
            n_copies: self.n_copies,
        };
        let grown = scores.par_iter_mut().zip(&allowed).enumerate().map(|(score, (scores, allowed))| {
            let mut workspace = self.workspaces.lock().ok().and_then(|mut spare| spare.pop()).unwrap_or_default();
            let grown = round.fit_tree(score, scores, allowed, &mut workspace);
            if let Ok(mut spare) = self.workspaces.lock() {
                spare.push(workspace);
            }
            if let Some(in_bag) = round.in_bag {
                add_by_walking(&grown.tree, x, rows, scores, |at| !in_bag[at]);
            }
            grown
        });
        Ok(grown.collect())
    }

    /// Whether one tree may split each column.
    fn draw_columns(&self, generator: &mut Generator) -> Result<Vec<bool>> {
        let columns = &self.binned.columns;
        let mut allowed = vec![false; columns.last().map_or(0, |&last| last as usize + 1)];
        let drawn = draw(columns.len(), self.settings.column_share, generator)?;
        columns.iter().zip(drawn).for_each(|(&column, is_drawn)| allowed[column as usize] = is_drawn);
        Ok(allowed)
    }
}

/// Whether each of `n` things is among a share of them.
fn draw(n: usize, share: f64, generator: &mut Generator) -> Result<Vec<bool>> {
    let mut is_drawn = vec![false; n];
    if n > 0 {
        draw_subset(&mut is_drawn, MaxFeatures::Fraction(share).resolve(n)?, generator);
    }
    Ok(is_drawn)
}
