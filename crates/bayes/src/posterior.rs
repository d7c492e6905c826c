//! From priors and factors to probabilities, for every kind of naive Bayes.

use fearless_simd::dispatch;
use tamiz_core::statistics::{Scale, softmax};
use tamiz_core::{Error, Features, Result, scratch, simd, try_share_out};

use crate::likelihood::{Factors, NOT_A_COUNT, TableKind, Tallies, is_count};
use crate::{BayesSettings, Family};

/// Dense rows are scored this many at a time, one in each lane.
const LANES: usize = 32;

/// Cells times classes that are worth a task.
const WORK_PER_TASK: usize = 1 << 15;

/// A best score below minus this has lost the digits that tell the classes apart, if it is made of squares.
const ROUNDED_AWAY: f64 = 1e6;

#[derive(Debug)]
pub(crate) struct Posterior {
    pub(crate) factors: Factors,
    priors: Vec<f64>,
    log_priors: Vec<f64>,
    /// The scores of a row of zeros, from which a sparse row's follow by its other cells alone.
    at_zero: Vec<f64>,
    /// Beside words: the other columns, which are few and are all visited, so that a row has the bits of a dense one.
    beside_words: Vec<usize>,
    n_columns: usize,
    has_squares: bool,
}

impl Posterior {
    pub(crate) fn new(tallies: &Tallies, settings: &BayesSettings) -> Result<Self> {
        let prior = |(class, &weight): (usize, &f64)| match &settings.priors {
            _ if weight == 0.0 => 0.0,
            Some(priors) => priors[class],
            None if settings.family == Family::Complement => 1.0,
            None => weight,
        };
        let unscaled: Vec<f64> = tallies.class_weights.iter().enumerate().map(prior).collect();
        let total: f64 = unscaled.iter().sum();
        Error::require(total > 0.0, "priors", &settings.priors, "above 0 for some class that has rows")?;
        let priors: Vec<f64> = unscaled.iter().map(|prior| prior / total).collect();
        let log_priors: Vec<f64> = unscaled.iter().map(|prior| prior.ln() - total.ln()).collect();

        let (factors, n_columns, mut at_zero) =
            (Factors::new(tallies, settings), tallies.tables.len(), log_priors.clone());
        let mut beside_words: Vec<usize> = (0..n_columns).filter(|&column| factors.zero_tells(column)).collect();
        if beside_words.len() == n_columns {
            std::mem::take(&mut beside_words)
                .into_iter()
                .for_each(|column| factors.add(column, &[0.0], at_zero.as_chunks_mut().0));
        }
        Ok(Self {
            factors,
            priors,
            log_priors,
            at_zero,
            beside_words,
            n_columns,
            has_squares: tallies.tables.contains(&TableKind::Gaussian),
        })
    }

    pub(crate) fn priors(&self) -> &[f64] {
        &self.priors
    }

    pub(crate) fn of_batch(&self, x: &Features<'_>, scale: Scale, out: &mut [f64]) -> Result<()> {
        let n_classes = self.priors.len();
        let cells_per_row = x.as_sparse().map_or(self.n_columns, |matrix| matrix.nnz() / x.n_rows().max(1) + 1);
        let task_rows = WORK_PER_TASK.div_ceil(cells_per_row * n_classes).next_multiple_of(LANES);
        try_share_out(out.chunks_mut(task_rows * n_classes), x.n_rows() > 4 * task_rows, |block, task, out| {
            let mut blocks = (task * task_rows..).step_by(LANES).zip(out.chunks_mut(LANES * n_classes));
            blocks.try_for_each(|(first, out)| self.of_block(x, first, scale, block, out))
        })
    }

    fn of_block(&self, x: &Features<'_>, first: usize, scale: Scale, block: &mut Block, out: &mut [f64]) -> Result<()> {
        let n_classes = self.priors.len();
        let n_rows = out.len() / n_classes;
        block.scores.clear();
        block.scores.extend(self.log_priors.iter().map(|&prior| [prior; LANES]));
        let all_counts = if x.as_sparse().is_some() {
            self.score_sparse(x, first, n_rows, block)
        } else {
            self.score_dense(x, first, n_rows, block)
        };
        let best = dispatch!(simd::level(), _ => softmax(&mut block.scores, scale));

        for (lane, out) in out.chunks_exact_mut(n_classes).enumerate() {
            if all_counts && self.is_sound(best[lane]) {
                out.iter_mut().zip(&block.scores).for_each(|(out, scores)| *out = scores[lane]);
            } else {
                scratch::with_zeros(self.n_columns, |cells| {
                    x.read_rows(first + lane, cells);
                    self.of_row(first + lane, cells, scale, out)
                })?;
            }
        }
        Ok(())
    }

    /// Adds the factors of the block's rows. Returns whether every cell that has to be a count is one.
    fn score_dense(
        &self,
        x: &Features<'_>,
        first: usize,
        n_rows: usize,
        Block { cells, scores, .. }: &mut Block,
    ) -> bool {
        cells.resize(LANES * self.n_columns, 0.0);
        x.read_rows(first, &mut cells[..n_rows * self.n_columns]);
        dispatch!(simd::level(), _ => {
            let mut all_counts = true;
            let rows: [&[f64]; LANES] = std::array::from_fn(|lane| &cells[lane * self.n_columns..][..self.n_columns]);
            #[allow(clippy::needless_range_loop, reason = "it indexes every row, not the list of rows")]
            for column in 0..self.n_columns {
                let cells: [f64; LANES] = std::array::from_fn(|lane| rows[lane][column]);
                all_counts &= !self.factors.needs_count(column) || cells.iter().fold(true, |all, &cell| all & is_count(cell));
                self.factors.add(column, &cells, scores);
            }
            all_counts
        })
    }

    /// Like [`score_dense`](Self::score_dense), in time for the cells that are not 0.
    fn score_sparse(&self, x: &Features<'_>, first: usize, n_rows: usize, Block { cells, scores }: &mut Block) -> bool {
        let (n_classes, mut all_counts) = (self.priors.len(), true);
        cells.resize(2 * n_classes, 0.0);
        let (own, if_zero) = cells.as_chunks_mut().0.split_at_mut(n_classes);
        for lane in 0..n_rows {
            own.as_flattened_mut().copy_from_slice(&self.at_zero);
            if_zero.fill([0.0]);
            let (columns, stored) = x.sparse_row(first + lane).unwrap_or_default();
            if !self.factors.add_words(columns, stored, own.as_flattened_mut()) {
                let mut others = self.beside_words.iter().copied().peekable();
                for (&column, &cell) in columns.iter().zip(stored) {
                    while let Some(zero) = others.next_if(|&other| other < column) {
                        self.factors.add(zero, &[0.0], own);
                    }
                    self.factors.add(column, &[cell], own);
                    match self.factors.zero_tells(column) {
                        true if others.next_if_eq(&column).is_some() => {}
                        true => self.factors.add(column, &[0.0], if_zero),
                        false => all_counts &= is_count(cell),
                    }
                }
                others.for_each(|zero| self.factors.add(zero, &[0.0], own));
            }
            for ((scores, [own]), [if_zero]) in scores.iter_mut().zip(&*own).zip(&*if_zero) {
                // Taking back a huge factor of 0 would leave only its rounding, so NaN sends the row the careful way.
                scores[lane] = if if_zero.abs() < ROUNDED_AWAY { own - if_zero } else { f64::NAN };
            }
        }
        all_counts
    }

    #[inline]
    fn is_sound(&self, best_score: f64) -> bool {
        best_score > if self.has_squares { -ROUNDED_AWAY } else { f64::NEG_INFINITY }
    }

    pub(crate) fn of_row(&self, row: usize, cells: &[f64], scale: Scale, out: &mut [f64]) -> Result<()> {
        out.copy_from_slice(&self.log_priors);
        for (column, &cell) in
            cells.iter().enumerate().filter(|&(column, &cell)| cell != 0.0 || self.factors.zero_tells(column))
        {
            if self.factors.needs_count(column) && !is_count(cell) {
                return Err(Error::in_cell(row, column, NOT_A_COUNT));
            }
            self.factors.add(column, &[cell], out.as_chunks_mut().0);
        }
        if !self.is_sound(softmax(out.as_chunks_mut::<1>().0, scale)[0]) {
            self.score_far_row(cells, out);
            softmax(out.as_chunks_mut::<1>().0, scale);
        }
        Ok(())
    }

    /// Scores a row that is far from every class, or impossible in all, by comparing classes in pairs.
    #[cold]
    fn score_far_row(&self, cells: &[f64], scores: &mut [f64]) {
        scores.copy_from_slice(&self.log_priors);
        let located = || cells.iter().enumerate().map(|(column, &cell)| (column, self.factors.locate(column), cell));
        for (column, _, cell) in located().filter(|(_, (table, _), _)| *table != TableKind::Gaussian) {
            self.factors.add(column, &[cell], scores.as_chunks_mut().0);
        }
        let squares = |pair: [usize; 2]| -> f64 {
            let normal = located().filter(|(_, (table, _), _)| *table == TableKind::Gaussian);
            normal
                .map(|(_, (_, place), cell)| self.factors.gaussians.log_ratio(place, cell, pair))
                .sum::<f64>()
                .clamp(f64::MIN, f64::MAX)
        };
        let possible = (0..scores.len()).filter(|&class| scores[class].is_finite());
        match possible.reduce(
            |best, class| if scores[class] - scores[best] + squares([class, best]) > 0.0 { class } else { best },
        ) {
            Some(best) => (0..scores.len()).for_each(|class| scores[class] += squares([class, best])),
            None => scores.copy_from_slice(&self.log_priors),
        }
    }
}

#[derive(Default)]
struct Block {
    cells: Vec<f64>,
    /// For each class, a score for each row.
    scores: Vec<[f64; LANES]>,
}
