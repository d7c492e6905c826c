//! Columns that count words, or say whether a word is present.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tamiz_core::statistics::Groups;
use tamiz_core::{Error, Features, Result};

use super::{Distribution, TableKind, added, are_weights, share, spread};
use crate::{BayesSettings, Family};

const MAX_COUNT: f64 = 1e30;
pub(crate) const NOT_A_COUNT: &str = "is not a count from 0 to 1e30: put a MinMaxScaler first, or use GaussianNb";

/// A task has at least this many cells for each entry of its table, so that adding the tables up costs little.
const CELLS_PER_ENTRY: usize = 12;
const MIN_TASK_CELLS: usize = 1 << 15;
/// It is fixed, so that sums do not depend on the threads.
const MAX_TASKS: usize = 8;

/// Fewer logarithms take less time than waking a thread.
const LOGS_PER_TASK: usize = 1 << 13;

/// The log of 0 as a finite number, for a word that no other class has. It is below that of any `f64`.
const LOG_OF_NOTHING: f64 = -750.0;

/// Whether a cell can be counted. A missing one can, as nothing.
#[inline(always)]
pub(crate) fn is_count(cell: f64) -> bool {
    (0.0..=MAX_COUNT).contains(&cell) | cell.is_nan()
}

/// Whether every cell is a count above 0, so that a loop over them needs no test.
#[inline(always)]
fn are_present_counts(cells: &[f64]) -> bool {
    cells.iter().fold(true, |all, &cell| all & (cell > 0.0) & (cell <= MAX_COUNT))
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct CountTally {
    /// The weighted sum of the counts. For Bernoulli, the weight of the rows that are on the other side of the
    /// threshold from 0.
    sums: Vec<f64>,
    /// For Bernoulli, the weight of the missing cells.
    missing: Vec<f64>,
}

/// Which columns are counted, and how.
struct Columns<'a> {
    tables: &'a [TableKind],
    places: &'a [u32],
    only_counts: bool,
    threshold: Option<f64>,
}

fn threshold(family: Family) -> Option<f64> {
    if let Family::Bernoulli { threshold } = family { Some(threshold) } else { None }
}

impl CountTally {
    /// Visits only the cells that are not 0.
    pub(super) fn count(
        family: Family,
        x: &Features<'_>,
        tables: &[TableKind],
        places: &[u32],
        classes: Groups<'_>,
    ) -> Result<Self> {
        let (n_entries, threshold) =
            (tables.iter().filter(|&&table| table == TableKind::Counts).count() * classes.count, threshold(family));
        let empty = || Self { sums: vec![0.0; n_entries], missing: vec![0.0; threshold.map_or(0, |_| n_entries)] };
        if n_entries == 0 {
            return Ok(empty());
        }
        let n_cells = x.as_sparse().map_or(x.n_rows() * x.n_columns(), |matrix| matrix.nnz());
        let task_rows =
            x.n_rows().div_ceil((n_cells / MIN_TASK_CELLS.max(CELLS_PER_ENTRY * n_entries)).clamp(1, MAX_TASKS));
        let columns = Columns { tables, places, only_counts: n_entries == tables.len() * classes.count, threshold };
        let tasks = (0..x.n_rows().div_ceil(task_rows)).into_par_iter().map(|task| {
            let (mut tally, mut rows) = (empty(), task * task_rows..x.n_rows().min((task + 1) * task_rows));
            rows.try_for_each(|row| tally.add_row(x, row, &columns, classes)).map(|()| tally)
        });
        tasks.collect::<Vec<_>>().into_iter().reduce(|all, next| Ok(all?.merged(&next?))).unwrap_or_else(|| Ok(empty()))
    }

    #[inline]
    fn add_row(&mut self, x: &Features<'_>, row: usize, columns: &Columns<'_>, classes: Groups<'_>) -> Result<()> {
        let (&Columns { tables, places, only_counts, threshold }, (class, weight)) = (columns, classes.get(row));
        if weight == 0.0 {
            return Ok(());
        }
        let needs_no_test = |cells| only_counts && threshold.is_none() && are_present_counts(cells);
        if let Some((columns, cells)) = x.sparse_row(row).filter(|(_, cells)| needs_no_test(cells)) {
            columns
                .iter()
                .zip(cells)
                .for_each(|(column, cell)| self.sums[column * classes.count + class] += weight * cell);
            return Ok(());
        }
        let mut fault = None;
        x.for_each_nonzero(row, |column, cell| {
            if !only_counts && tables[column] != TableKind::Counts {
                return;
            }
            let at = if only_counts { column } else { places[column] as usize } * classes.count + class;
            match threshold {
                None if (0.0..=MAX_COUNT).contains(&cell) => self.sums[at] += weight * cell,
                None => fault = fault.or((!cell.is_nan()).then_some(column)),
                Some(_) if cell.is_nan() => self.missing[at] += weight,
                Some(threshold) => self.sums[at] += if (cell > threshold) == (0.0 > threshold) { 0.0 } else { weight },
            }
        });
        fault.map_or(Ok(()), |column| Err(Error::in_cell(row, column, NOT_A_COUNT)))
    }

    pub(super) fn is_valid(&self, family: Family, n_entries: usize) -> bool {
        let shaped = self.sums.len() == n_entries && self.missing.len() == threshold(family).map_or(0, |_| n_entries);
        shaped && are_weights(&self.sums) && are_weights(&self.missing)
    }

    pub(super) fn renumbered(&self, new_class: &[usize], n_classes: usize) -> Self {
        Self { sums: spread(&self.sums, new_class, n_classes), missing: spread(&self.missing, new_class, n_classes) }
    }

    pub(super) fn merged(&self, other: &Self) -> Self {
        Self { sums: added(&self.sums, &other.sums), missing: added(&self.missing, &other.missing) }
    }
}

#[derive(Debug, Clone)]
pub(super) struct CountFactors {
    family: Family,
    n_classes: usize,
    /// What each unit of a count adds, or for Bernoulli what a present cell adds.
    present: Vec<f64>,
    /// For Bernoulli, what an absent cell adds.
    absent: Vec<f64>,
}

impl CountFactors {
    pub(super) fn new(
        CountTally { sums, missing }: &CountTally,
        class_weights: &[f64],
        settings: &BayesSettings,
    ) -> Self {
        let (n_classes, alpha) = (class_weights.len(), settings.alpha);
        let word_shares = |sums: &[f64]| {
            let mut totals = vec![0.0; n_classes];
            sums.chunks_exact(n_classes)
                .for_each(|sums| totals.iter_mut().zip(sums).for_each(|(total, sum)| *total += sum));
            let n_words = (sums.len() / n_classes) as f64;
            logs(
                sums.iter()
                    .zip(totals.iter().cycle())
                    .map(|(&sum, &total)| share(sum, total, alpha, n_words))
                    .collect(),
            )
        };
        let (present, absent) = match settings.family {
            Family::Bernoulli { threshold } => {
                let entries = || {
                    sums.iter()
                        .zip(missing)
                        .zip(class_weights.iter().cycle())
                        .map(|((&sum, gaps), all)| (sum, (all - gaps).max(sum)))
                };
                let unlike_zero = logs(entries().map(|(sum, seen)| share(sum, seen, alpha, 2.0)).collect());
                let like_zero = logs(entries().map(|(sum, seen)| share(seen - sum, seen, alpha, 2.0)).collect());
                if 0.0 > threshold { (like_zero, unlike_zero) } else { (unlike_zero, like_zero) }
            }
            Family::Complement => {
                let others = sums.chunks_exact(n_classes).flat_map(|own| {
                    let all: f64 = own.iter().sum();
                    own.iter().map(move |own| all - own)
                });
                (
                    word_shares(&others.collect::<Vec<_>>()).iter().map(|log| -log.max(LOG_OF_NOTHING)).collect(),
                    Vec::new(),
                )
            }
            _ => (word_shares(sums), Vec::new()),
        };
        Self { family: settings.family, n_classes, present, absent }
    }

    #[inline(always)]
    pub(super) fn zero_tells(&self) -> bool {
        matches!(self.family, Family::Bernoulli { .. })
    }

    #[inline(always)]
    pub(super) fn add<const N: usize>(&self, place: usize, cells: &[f64; N], scores: &mut [[f64; N]]) {
        let entries = place * self.n_classes..(place + 1) * self.n_classes;
        let present = scores.iter_mut().zip(&self.present[entries.clone()]);
        if let Family::Bernoulli { threshold } = self.family {
            for ((scores, &present), &absent) in present.zip(&self.absent[entries]) {
                let factor = |cell: f64| {
                    if cell > threshold {
                        present
                    } else if cell <= threshold {
                        absent
                    } else {
                        0.0
                    }
                };
                *scores = std::array::from_fn(|lane| scores[lane] + factor(cells[lane]));
            }
        } else {
            for (scores, &log) in present {
                // Without the test, a count of 0 times the log of 0 would be NaN.
                *scores =
                    std::array::from_fn(|lane| scores[lane] + if cells[lane] > 0.0 { cells[lane] * log } else { 0.0 });
            }
        }
    }

    /// [`add`](Self::add) for a whole sparse row of a table that has every column. Returns false, having done nothing, if
    /// the row needs more care.
    #[inline]
    pub(super) fn add_words(&self, columns: &[usize], counts: &[f64], scores: &mut [f64]) -> bool {
        if self.zero_tells() || !are_present_counts(counts) {
            return false;
        }
        let mut first = 0;
        while first < self.n_classes {
            first += match self.n_classes - first {
                1 => self.add_words_for::<1>(columns, counts, first, scores),
                2 | 3 => self.add_words_for::<2>(columns, counts, first, scores),
                _ => self.add_words_for::<4>(columns, counts, first, scores),
            };
        }
        true
    }

    /// Keeps the scores of `N` classes from `first` on in registers, and returns `N`.
    #[inline(always)]
    fn add_words_for<const N: usize>(
        &self,
        columns: &[usize],
        counts: &[f64],
        first: usize,
        scores: &mut [f64],
    ) -> usize {
        let mut sums: [f64; N] = std::array::from_fn(|class| scores[first + class]);
        for (column, count) in columns.iter().zip(counts) {
            sums.iter_mut()
                .zip(&self.present[column * self.n_classes + first..][..N])
                .for_each(|(sum, log)| *sum += count * log);
        }
        scores[first..first + N].copy_from_slice(&sums);
        N
    }

    pub(super) fn distribution(&self, place: usize) -> Distribution {
        let sign = if self.family == Family::Complement { -1.0 } else { 1.0 };
        Distribution::Rates(
            self.present[place * self.n_classes..][..self.n_classes].iter().map(|log| (sign * log).exp()).collect(),
        )
    }
}

fn logs(mut shares: Vec<f64>) -> Vec<f64> {
    shares.par_chunks_mut(LOGS_PER_TASK).for_each(|shares| shares.iter_mut().for_each(|share| *share = share.ln()));
    shares
}
