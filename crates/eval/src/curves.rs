//! How a score moves with the number of training rows, or with a setting.

use std::fmt::{self, Debug};

use rayon::prelude::*;
use tamiz_core::random::{self, SliceRandom};
use tamiz_core::text::aligned;
use tamiz_core::{Dataset, Error, Learner, Outcome, Result, Sample, Targets, Task};

use crate::problem::{Fitter, Problem};
use crate::{Fold, FoldScores, Folds, Score};

/// Scores on the training rows and on held-out ones, at each of some places. It prints as a table.
#[derive(Debug, Clone)]
pub struct Curve<X> {
    /// What was measured.
    pub score: Score,
    /// The points, in the order that they were asked for.
    pub points: Vec<CurvePoint<X>>,
}

/// One place on a [`Curve`].
#[derive(Debug, Clone, PartialEq)]
pub struct CurvePoint<X> {
    /// The setting, or the number of training rows in the first fold.
    pub at: X,
    /// Each fold's score on the rows that it was fitted on.
    pub train: FoldScores,
    /// Each fold's score on its held-out rows.
    pub held_out: FoldScores,
}

/// Cross-validates `learner` with only each of `shares` of the training rows. A smaller share's rows are among a larger
/// one's, and the classes keep their proportions.
///
/// # Errors
/// A share is not above 0 and at most 1, the folds do not suit the data, or a fit or a score fails.
pub fn learning_curve<L: Learner, O: Outcome<Task = L::Task>>(
    learner: &L,
    shares: impl IntoIterator<Item = f64>,
    data: &Dataset<'_, O>,
    folds: &Folds,
    score: Score,
) -> Result<Curve<usize>> {
    let (problem, folds) = (Problem::of(data)?, folds.split(data)?);
    let fitter = problem.fitter(learner)?;
    let points = shares.into_iter().map(|share| {
        Error::require(share > 0.0 && share <= 1.0, "the share of rows", share, "above 0 and at most 1")?;
        let rows = |fold: &Fold| first_share(weighted_rows(fold, problem.sample), problem.sample.any_targets(), share);
        point(rows(&folds[0]).len(), &fitter, &folds, rows, score)
    });
    Ok(Curve { score, points: points.collect::<Result<_>>()? })
}

/// Cross-validates the learner that `make` gives for each of `settings`.
///
/// # Errors
/// The folds do not suit the data, or a fit or a score fails.
pub fn validation_curve<P: Clone, L: Learner, O: Outcome<Task = L::Task>>(
    settings: impl IntoIterator<Item = P>,
    make: impl Fn(P) -> L,
    data: &Dataset<'_, O>,
    folds: &Folds,
    score: Score,
) -> Result<Curve<P>> {
    let (problem, folds) = (Problem::of(data)?, folds.split(data)?);
    let rows = |fold: &Fold| weighted_rows(fold, problem.sample);
    let points = settings.into_iter().map(|own| point(own.clone(), &problem.fitter(&make(own))?, &folds, rows, score));
    Ok(Curve { score, points: points.collect::<Result<_>>()? })
}

fn point<X, L: Learner>(
    at: X,
    fitter: &Fitter<'_, '_, L>,
    folds: &[Fold],
    train_rows: impl Fn(&Fold) -> Vec<usize> + Sync,
    score: Score,
) -> Result<CurvePoint<X>> {
    let scores = folds.par_iter().map(|fold| {
        let rows = train_rows(fold);
        let [train, held_out] = fitter.try_out(&rows, [&rows, fold.test_rows()])?;
        Ok((train.score(score)?, held_out.score(score)?))
    });
    let (train, held_out) = scores.collect::<Vec<_>>().into_iter().collect::<Result<_>>()?;
    Ok(CurvePoint { at, train: FoldScores(train), held_out: FoldScores(held_out) })
}

fn weighted_rows<T: Task>(fold: &Fold, sample: Sample<'_, T>) -> Vec<usize> {
    fold.train_rows().into_iter().filter(|&row| sample.weight(row) > 0.0).collect()
}

/// The first `share` of each class, after one fixed shuffle.
fn first_share(mut rows: Vec<usize>, targets: Targets<'_>, share: f64) -> Vec<usize> {
    let class = |row: &usize| if let Targets::Classes { classes, .. } = targets { classes[*row] } else { 0 };
    rows.shuffle(&mut random::stream(random::DEFAULT_SEED, 0));
    rows.sort_by_key(class);
    let classes = rows.chunk_by(|a, b| class(a) == class(b));
    let mut kept: Vec<usize> =
        classes.flat_map(|own| &own[..((own.len() as f64 * share).round() as usize).max(1)]).copied().collect();
    kept.sort_unstable();
    kept
}

impl<X: Debug> fmt::Display for Curve<X> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = vec![vec!["at".to_owned(), format!("training {}", self.score), "held out".to_owned()]];
        lines.extend(
            self.points.iter().map(|p| vec![format!("{:?}", p.at), p.train.to_string(), p.held_out.to_string()]),
        );
        f.write_str(&aligned(&lines, 3))
    }
}
