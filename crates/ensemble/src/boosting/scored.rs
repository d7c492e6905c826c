//! The rows that are trained on and those that are held out, with their scores so far.

use rayon::prelude::*;
use tamiz_core::random::{Generator, SliceRandom};
use tamiz_core::{ClassWeights, Error, Features, Result, Targets};
use tamiz_tree::{Population, Tree};

use super::BoostingSettings;
use super::loss::{Objective, OwnTargets};
use super::model::value_of;
use super::slopes::{CHUNK, CHUNKS_PER_TASK};

/// The fewest rows whose copying is worth a task.
const ROWS_PER_COPY: usize = 1 << 16;

/// Features, and what to predict from them.
pub(super) struct Rows<'a> {
    pub(super) x: Features<'a>,
    pub(super) targets: Targets<'a>,
    pub(super) weights: Option<&'a [f64]>,
}

/// Some of the rows, and their scores so far.
pub(super) struct Scored<'a> {
    pub(super) x: Features<'a>,
    pub(super) rows: Vec<usize>,
    pub(super) objective: Objective,
    /// For each score, its value in each row.
    pub(super) scores: Vec<Vec<f64>>,
    pub(super) normalisers: Vec<f64>,
    pub(super) total_weight: f64,
}

impl<'a> Scored<'a> {
    /// `rows` ascend.
    pub(super) fn new(source: &'a Rows<'_>, mut rows: Vec<usize>, settings: &BoostingSettings) -> Result<Self> {
        fn pick<T: Copy + Send + Sync>(all: &[T], rows: &[usize]) -> Vec<T> {
            rows.par_iter().with_min_len(ROWS_PER_COPY).map(|&row| all[row]).collect()
        }
        let weights = settings.class_weights.apply(source.targets, source.weights)?;
        let weights = weights.map(|weights| {
            rows.retain(|&row| weights[row] > 0.0);
            pick(&weights, &rows)
        });
        let targets = match source.targets {
            Targets::Classes { classes, n_classes } => OwnTargets::Classes { classes: pick(classes, &rows), n_classes },
            Targets::Values(values) => OwnTargets::Values(pick(values, &rows), settings.loss),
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

    pub(super) fn start_at(&mut self, start: &[f64]) {
        let all = |&score| rayon::iter::repeat_n(score, self.objective.n_rows()).with_min_len(ROWS_PER_COPY).collect();
        self.scores = start.iter().map(all).collect();
    }

    /// The mean loss. It also readies the next gradients.
    pub(super) fn evaluate(&mut self) -> Result<f64> {
        let chunks = self.normalisers.par_chunks_mut(CHUNK).with_max_len(CHUNKS_PER_TASK).enumerate();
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

/// The rows to train on, and those to validate on: the `given` ones, or a share of `source` if the rounds stop early.
pub(super) fn divide<'a>(
    source: &'a Rows<'_>,
    given: Option<&'a Rows<'_>>,
    settings: &BoostingSettings,
    generator: &mut Generator,
) -> Result<(Scored<'a>, Option<Scored<'a>>)> {
    let all = |rows: &'a Rows<'_>| {
        Scored::new(rows, (0..rows.x.n_rows()).into_par_iter().with_min_len(ROWS_PER_COPY).collect(), settings)
    };
    if given.is_some() || settings.patience.is_none() {
        return Ok((all(source)?, given.map(all).transpose()?));
    }
    let [kept, held] = hold_out(source, settings.validation_share, generator)?;
    Ok((Scored::new(source, kept, settings)?, Some(Scored::new(source, held, settings)?)))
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

/// Adds a tree to the scores of the rows that `wants` accepts, by walking it.
pub(super) fn add_by_walking(
    tree: &Tree,
    x: &Features<'_>,
    rows: &[usize],
    scores: &mut [f64],
    wants: impl Fn(usize) -> bool + Sync,
) {
    let scored = scores.par_iter_mut().zip(rows).enumerate().with_min_len(CHUNK).filter(|(at, _)| wants(*at));
    scored.for_each(|(_, (score, &row))| *score += value_of(tree, |column| x.cell(row, column)));
}
