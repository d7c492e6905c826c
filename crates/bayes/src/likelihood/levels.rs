//! Columns that take one of some levels.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tamiz_core::statistics::Groups;
use tamiz_core::{Error, Features, Result};

use super::{Distribution, MAX_ENTRIES, are_weights, share, spread};

const NOT_A_LEVEL: &str = "is not a whole number, so it is no category: put a Binner first, or use NaiveBayes";

/// Codes up to this are counted in place, without a search.
const SMALL_CODES: usize = 256;

/// The weight of each level that occurs, in each class.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct LevelTally {
    /// Ascending.
    values: Vec<f64>,
    weights: Vec<f64>,
}

impl LevelTally {
    pub(super) fn count_all(x: &Features<'_>, columns: &[usize], classes: Groups<'_>) -> Result<Vec<Self>> {
        if x.as_sparse().is_some() {
            Features::require_dense_size(x.n_rows(), columns.len())?;
        }
        let tallies: Vec<Result<Self>> =
            columns.par_iter().map(|&column| Self::count(column, &x.column(column), classes)).collect();
        tallies.into_iter().collect()
    }

    fn count(column: usize, cells: &[f64], classes: Groups<'_>) -> Result<Self> {
        let counted = || cells.iter().enumerate().filter(|&(row, cell)| !cell.is_nan() && classes.get(row).1 > 0.0);
        let (mut occurs, mut values) = ([false; SMALL_CODES], Vec::new());
        for (row, &cell) in counted() {
            match occurs.get_mut(cell as usize) {
                Some(occurs) if cell as usize as f64 == cell => *occurs = true,
                _ if cell.fract() == 0.0 => values.push(cell),
                _ => return Err(Error::in_cell(row, column, NOT_A_LEVEL)),
            }
        }
        values.extend((0..SMALL_CODES).filter(|&code| occurs[code]).map(|code| code as f64));
        values.sort_unstable_by(f64::total_cmp);
        values.dedup();
        Error::require_at_most(
            "levels times classes",
            values.len() * classes.count,
            MAX_ENTRIES,
            "put a Binner first",
        )?;

        let mut weights = vec![0.0; values.len() * classes.count];
        for (row, &cell) in counted() {
            let (level, (class, weight)) = (find(&values, cell).unwrap_or(0), classes.get(row));
            weights[level * classes.count + class] += weight;
        }
        Ok(Self { values, weights })
    }

    pub(super) fn is_valid(&self, n_classes: usize) -> bool {
        self.values.is_sorted_by(|a, b| a < b)
            && self.weights.len() == self.values.len() * n_classes
            && are_weights(&self.weights)
    }

    /// `recode` must keep the order of the values.
    pub(super) fn renumbered(&self, new_class: &[usize], n_classes: usize, recode: impl Fn(f64) -> f64) -> Self {
        Self {
            values: self.values.iter().copied().map(recode).collect(),
            weights: spread(&self.weights, new_class, n_classes),
        }
    }

    pub(super) fn merged(&self, other: &Self, n_classes: usize) -> Self {
        let mut values = [&self.values[..], &other.values].concat();
        values.sort_unstable_by(f64::total_cmp);
        values.dedup();
        let mut sums = vec![0.0; values.len() * n_classes];
        for tally in [self, other] {
            for (&value, weights) in tally.values.iter().zip(tally.weights.chunks_exact(n_classes)) {
                let level = find(&values, value).unwrap_or(0);
                sums[level * n_classes..].iter_mut().zip(weights).for_each(|(sum, weight)| *sum += weight);
            }
        }
        Self { values, weights: sums }
    }
}

/// Usually the values are the codes 0, 1, 2 and so on, and each is at its own place.
#[inline(always)]
fn find(values: &[f64], cell: f64) -> Option<usize> {
    let is_at = |at: &usize| values.get(*at) == Some(&cell);
    Some(cell as usize).filter(is_at).or_else(|| Some(values.partition_point(|&value| value < cell)).filter(is_at))
}

#[derive(Debug, Clone)]
pub(super) struct LevelFactors {
    values: Vec<f64>,
    logs: Vec<f64>,
}

impl LevelFactors {
    pub(super) fn new(LevelTally { values, weights }: &LevelTally, n_classes: usize, alpha: f64) -> Self {
        let totals: Vec<f64> =
            (0..n_classes).map(|class| weights.iter().skip(class).step_by(n_classes).sum()).collect();
        let logs = weights
            .iter()
            .zip(totals.iter().cycle())
            .map(|(&weight, &total)| share(weight, total, alpha, values.len() as f64).ln());
        Self { values: values.clone(), logs: logs.collect() }
    }

    /// A level that training did not have is missing.
    #[inline(always)]
    pub(super) fn add<const N: usize>(&self, cells: &[f64; N], scores: &mut [[f64; N]]) {
        let n_classes = scores.len();
        for (lane, &cell) in cells.iter().enumerate() {
            if let Some(level) = find(&self.values, cell) {
                scores.iter_mut().zip(&self.logs[level * n_classes..]).for_each(|(scores, log)| scores[lane] += log);
            }
        }
    }

    pub(super) fn distribution(&self) -> Distribution {
        let Some(n_classes) = self.logs.len().checked_div(self.values.len()) else { return Distribution::Skipped };
        let probabilities = self.logs.chunks_exact(n_classes).map(|logs| logs.iter().map(|log| log.exp()).collect());
        Distribution::Levels { values: self.values.clone(), probabilities: probabilities.collect() }
    }
}
