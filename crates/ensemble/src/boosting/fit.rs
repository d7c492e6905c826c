//! The rounds of boosting, and early stopping.

use std::sync::Mutex;

use rayon::prelude::*;
use tamiz_core::random::{self, Generator, SliceRandom};
use tamiz_core::statistics::weight_of_one_row;
use tamiz_core::{ClassWeights, Error, Features, Monitor, Result, Targets};
use tamiz_tree::{Layout, MaxFeatures, Population, Tree};

use super::binned::Binned;
use super::loss::{Objective, OwnTargets};
use super::model::{History, value_of};
use super::round::{CHUNK, Round, Workspace};
use super::{BoostingModel, BoostingSettings};

/// Features, and what to predict from them.
pub(super) struct Rows<'a> {
    pub(super) x: Features<'a>,
    pub(super) targets: Targets<'a>,
    pub(super) weights: Option<&'a [f64]>,
}

/// Some of the rows, and their scores so far.
struct Scored<'a> {
    x: Features<'a>,
    rows: Vec<usize>,
    objective: Objective,
    /// For each score, its value in each row.
    scores: Vec<Vec<f64>>,
    normalisers: Vec<f64>,
    total_weight: f64,
}

impl<'a> Scored<'a> {
    fn new(source: &'a Rows<'_>, rows: Vec<usize>, settings: &BoostingSettings) -> Result<Self> {
        let weights = settings.class_weights.apply(source.targets, source.weights)?;
        let rows: Vec<usize> =
            rows.into_iter().filter(|&row| weights.as_ref().is_none_or(|weights| weights[row] > 0.0)).collect();
        let weights: Option<Vec<f64>> = weights.map(|weights| rows.iter().map(|&row| weights[row]).collect());
        let targets = match source.targets {
            Targets::Classes { classes, n_classes } => {
                OwnTargets::Classes { classes: rows.iter().map(|&row| classes[row]).collect(), n_classes }
            }
            Targets::Values(values) => OwnTargets::Values(rows.iter().map(|&row| values[row]).collect(), settings.loss),
        };
        if rows.is_empty() {
            return Err(Error::NoWeight);
        }
        let (total_weight, normalisers) =
            (weights.as_ref().map_or(rows.len() as f64, |weights| weights.iter().sum()), vec![0.0; rows.len()]);
        Ok(Self {
            x: source.x.view(),
            rows,
            objective: Objective { targets, weights },
            scores: Vec::new(),
            normalisers,
            total_weight,
        })
    }

    fn start_at(&mut self, start: &[f64]) {
        self.scores = start.iter().map(|&score| vec![score; self.rows.len()]).collect();
    }

    /// The mean loss. It also readies the next gradients.
    fn evaluate(&mut self) -> Result<f64> {
        let chunks = self.normalisers.par_chunks_mut(CHUNK).enumerate();
        let sums: Vec<f64> =
            chunks.map(|(chunk, out)| self.objective.evaluate(&self.scores, chunk * CHUNK, out)).collect();
        let loss = sums.iter().sum::<f64>() / self.total_weight;
        let overflowed = || Error::Incompatible {
            what: "the loss overflowed".to_owned(),
            remedy: "scale the targets down, or lower `learning_rate`",
        };
        if loss.is_finite() { Ok(loss) } else { Err(overflowed()) }
    }
}

/// Adds a tree to the scores of the rows that `wants` accepts, by walking it.
fn add_by_walking(
    tree: &Tree,
    x: &Features<'_>,
    rows: &[usize],
    scores: &mut [f64],
    wants: impl Fn(usize) -> bool + Sync,
) {
    let scored = scores.par_iter_mut().zip(rows).enumerate().with_min_len(CHUNK).filter(|(at, _)| wants(*at));
    scored.for_each(|(_, (score, &row))| *score += value_of(tree, |column| x.cell(row, column)));
}

/// Runs inside the pool, since from outside each of its thousands of small parallel steps would wake a thread and sleep.
pub(super) fn boost(
    settings: BoostingSettings,
    layout: &Layout,
    source: &Rows<'_>,
    given: Option<&Rows<'_>>,
    monitor: &dyn Monitor,
) -> Result<BoostingModel> {
    rayon::scope(|_| run_rounds(settings, layout, source, given, monitor))
}

fn run_rounds(
    settings: BoostingSettings,
    layout: &Layout,
    source: &Rows<'_>,
    given: Option<&Rows<'_>>,
    monitor: &dyn Monitor,
) -> Result<BoostingModel> {
    let mut generator = random::stream(settings.seed, 0);
    let all = |rows: &Rows<'_>| (0..rows.x.n_rows()).collect::<Vec<_>>();
    let (kept, mut held) = match (given, settings.patience) {
        (Some(given), _) => (all(source), Some(Scored::new(given, all(given), &settings)?)),
        (None, Some(_)) => {
            let [kept, held] = hold_out(source, settings.validation_share, &mut generator)?;
            (kept, Some(Scored::new(source, held, &settings)?))
        }
        (None, None) => (all(source), None),
    };
    let mut train = Scored::new(source, kept, &settings)?;
    let start = train.objective.start();
    // A lone tree gives each of two threads a group. The trees of several classes keep the threads busy themselves.
    let min_groups = if start.len() == 1 { 2 } else { 1 };
    let binned = Binned::new(&source.x, layout, &train.rows, train.objective.weights.as_deref(), &settings, min_groups);
    let n_copies = train.total_weight / weight_of_one_row(train.objective.weights.iter().flatten().copied());
    train.start_at(&start);
    held.iter_mut().for_each(|held| held.start_at(&start));

    let (mut trees, mut gains, mut history, workspaces) =
        (Vec::new(), Vec::new(), History::default(), Mutex::new(Vec::new()));
    history.record(train.evaluate()?, held.as_mut().map(Scored::evaluate).transpose()?);
    for round in 0..settings.n_rounds {
        let in_bag = (settings.row_share < 1.0)
            .then(|| draw(train.rows.len(), settings.row_share, &mut generator))
            .transpose()?;
        let allowed = start
            .iter()
            .map(|_| draw(binned.features.len(), settings.column_share, &mut generator))
            .collect::<Result<Vec<_>>>()?;
        let Scored { x, rows, objective, scores, normalisers, .. } = &mut train;
        let context = Round {
            binned: &binned,
            settings: &settings,
            objective,
            normalisers,
            in_bag: in_bag.as_deref(),
            is_alone: start.len() == 1,
            n_copies,
        };
        let grown = scores.par_iter_mut().zip(&allowed).enumerate().map(|(score, (scores, allowed))| {
            let mut workspace: Workspace = workspaces.lock().ok().and_then(|mut spare| spare.pop()).unwrap_or_default();
            let (tree, gains) = context.fit_tree(score, scores, allowed, &mut workspace);
            if let Ok(mut spare) = workspaces.lock() {
                spare.push(workspace);
            }
            if let Some(in_bag) = context.in_bag {
                add_by_walking(&tree, x, rows, scores, |at| !in_bag[at]);
            }
            (tree, gains)
        });
        for (score, (tree, own_gains)) in grown.collect::<Vec<_>>().into_iter().enumerate() {
            held.iter_mut()
                .for_each(|held| add_by_walking(&tree, &held.x, &held.rows, &mut held.scores[score], |_| true));
            trees.push(tree);
            gains.push(own_gains);
        }
        history.record(train.evaluate()?, held.as_mut().map(Scored::evaluate).transpose()?);
        monitor.reached(round + 1, settings.n_rounds)?;
        if settings.patience.is_some_and(|patience| round + 1 - history.best_round() >= patience) {
            break;
        }
    }

    trees.truncate(if settings.patience.is_some() { history.best_round() * start.len() } else { usize::MAX });
    let mut column_gains = vec![0.0; layout.n_columns()];
    gains
        .iter()
        .take(trees.len())
        .flatten()
        .for_each(|&(column, gain)| column_gains[column as usize] += gain / train.total_weight);
    let n_classes = if let Targets::Classes { n_classes, .. } = source.targets { Some(n_classes) } else { None };
    BoostingModel::new(settings, n_classes, start, trees, layout.clone(), column_gains, history)
}

/// Whether each of `n` things is among a share of them, drawn without replacement.
fn draw(n: usize, share: f64, generator: &mut Generator) -> Result<Vec<bool>> {
    let mut is_drawn = vec![share == 1.0; n];
    if share < 1.0 && n > 0 {
        let mut all: Vec<u32> = (0..n as u32).collect();
        all.partial_shuffle(generator, MaxFeatures::Fraction(share).resolve(n)?)
            .0
            .iter()
            .for_each(|&at| is_drawn[at as usize] = true);
    }
    Ok(is_drawn)
}

/// The rows to train on, and `share` of each class to validate on. A class keeps at least one row for training.
fn hold_out(source: &Rows<'_>, share: f64, generator: &mut Generator) -> Result<[Vec<usize>; 2]> {
    let population = Population::new(source.targets, source.weights, &ClassWeights::Uniform)?;
    let (mut parts, mut rows) = ([Vec::new(), Vec::new()], population.rows().iter());
    for size in population.class_sizes() {
        let mut class: Vec<usize> = rows.by_ref().take(size).map(|&row| row as usize).collect();
        let (held, kept) = class.partial_shuffle(generator, ((size as f64 * share).ceil() as usize).min(size - 1));
        parts[0].extend(&*kept);
        parts[1].extend(&*held);
    }
    Error::require(
        !parts[1].is_empty(),
        "the number of rows",
        parts[0].len(),
        "enough to hold some out for early stopping",
    )?;
    parts.iter_mut().for_each(|part| part.sort_unstable());
    Ok(parts)
}
