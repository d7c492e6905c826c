//! What is counted of each column, and the factors that follow from it.
//!
//! [`Tallies`] are sums, so those of batches and shards add up. They are what is saved. [`Factors`] are derived from them.
//! Every table here has an entry for each class of each column, at `column × classes + class`.

mod counts;
mod gaussian;
mod levels;

use serde::{Deserialize, Serialize};
use tamiz_core::statistics::{Groups, Summary, summarise};
use tamiz_core::{ColumnKind, Error, Features, MAX_STORED_WEIGHT, Result, Schema};

use self::counts::{CountFactors, CountTally};
use self::gaussian::Gaussians;
use self::levels::{LevelFactors, LevelTally};
use crate::{BayesSettings, Family};

/// The most entries in one table: 8 GiB.
const MAX_ENTRIES: usize = 1 << 30;

/// How one column is distributed, in each class.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Distribution {
    /// A column that was constant or always missing, and so tells nothing.
    Skipped,
    /// A normal distribution.
    Gaussian {
        /// Each class's mean.
        means: Vec<f64>,
        /// Each class's variance.
        variances: Vec<f64>,
    },
    /// A table.
    Levels {
        /// The levels' codes in the schema, or the numbers of a numeric column.
        values: Vec<f64>,
        /// For each level, its probability in each class.
        probabilities: Vec<Vec<f64>>,
    },
    /// For each class, the column's share of all counts (of the other classes, for complement), or its chance of being
    /// present (for Bernoulli).
    Rates(Vec<f64>),
}

/// Which table a column is kept in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum TableKind {
    Gaussian,
    Levels,
    Counts,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tallies {
    pub(crate) class_weights: Vec<f64>,
    pub(crate) tables: Vec<TableKind>,
    summaries: Vec<Summary>,
    levels: Vec<LevelTally>,
    counts: CountTally,
}

/// The table of each column of `schema`.
pub(crate) fn tables_for(family: Family, schema: &Schema) -> Vec<TableKind> {
    let table = |(column, kind): (usize, &ColumnKind)| match family {
        Family::Mixed if schema.holds_counts(column) => TableKind::Counts,
        Family::Mixed if kind.levels().is_some() => TableKind::Levels,
        Family::Gaussian | Family::Mixed => TableKind::Gaussian,
        Family::Categorical => TableKind::Levels,
        Family::Multinomial | Family::Complement | Family::Bernoulli { .. } => TableKind::Counts,
    };
    schema.kinds().enumerate().map(table).collect()
}

/// Each column's place among the columns of its table.
fn places(tables: &[TableKind]) -> Vec<u32> {
    let mut next = [0; 3];
    tables.iter().map(|&table| (next[table as usize], next[table as usize] += 1).0).collect()
}

impl Tallies {
    pub(crate) fn count(family: Family, x: &Features<'_>, schema: &Schema, classes: Groups<'_>) -> Result<Self> {
        let n_entries = x.n_columns().saturating_mul(classes.count);
        Error::require_at_most("columns times classes", n_entries, MAX_ENTRIES, "use fewer columns")?;
        let (tables, mut class_weights) = (tables_for(family, schema), vec![0.0; classes.count]);
        (0..x.n_rows()).map(|row| classes.get(row)).for_each(|(class, weight)| class_weights[class] += weight);

        let mut summaries = Vec::new();
        if tables.contains(&TableKind::Gaussian) {
            let all = summarise(x, classes);
            summaries.extend(
                all.chunks_exact(classes.count)
                    .zip(&tables)
                    .filter(|(_, table)| **table == TableKind::Gaussian)
                    .flat_map(|(own, _)| own),
            );
        }
        let level_columns: Vec<usize> =
            (0..tables.len()).filter(|&column| tables[column] == TableKind::Levels).collect();
        let levels = LevelTally::count_all(x, &level_columns, classes)?;
        let counts = CountTally::count(family, x, &tables, &places(&tables), classes)?;
        Ok(Self { class_weights, tables, summaries, levels, counts })
    }

    fn n_columns_of(&self, table: TableKind) -> usize {
        self.tables.iter().filter(|&&other| other == table).count()
    }

    pub(crate) fn are_valid(&self, family: Family) -> bool {
        let n_classes = self.class_weights.len();
        are_weights(&self.class_weights)
            && self.class_weights.iter().any(|&weight| weight > 0.0)
            && self.summaries.len() == self.n_columns_of(TableKind::Gaussian) * n_classes
            && self.summaries.iter().all(Summary::is_valid)
            && self.levels.len() == self.n_columns_of(TableKind::Levels)
            && self.levels.iter().all(|levels| levels.is_valid(n_classes))
            && self.counts.is_valid(family, self.n_columns_of(TableKind::Counts) * n_classes)
    }

    /// The same tallies among `n_classes`, where class `c` becomes `new_class[c]` and a level's code is `recode`d.
    pub(crate) fn renumbered(&self, new_class: &[usize], n_classes: usize, recode: impl Fn(usize, f64) -> f64) -> Self {
        let level_columns = (0..self.tables.len()).filter(|&column| self.tables[column] == TableKind::Levels);
        let levels = self.levels.iter().zip(level_columns);
        Self {
            class_weights: spread(&self.class_weights, new_class, n_classes),
            tables: self.tables.clone(),
            summaries: spread(&self.summaries, new_class, n_classes),
            levels: levels
                .map(|(levels, column)| levels.renumbered(new_class, n_classes, |code| recode(column, code)))
                .collect(),
            counts: self.counts.renumbered(new_class, n_classes),
        }
    }

    /// The tallies of the rows of both, which have the same columns and classes.
    pub(crate) fn merged(&self, other: &Self) -> Self {
        Self {
            class_weights: added(&self.class_weights, &other.class_weights),
            tables: self.tables.clone(),
            summaries: self.summaries.iter().zip(&other.summaries).map(|(a, b)| a.merged(*b)).collect(),
            levels: self.levels.iter().zip(&other.levels).map(|(a, b)| a.merged(b, self.class_weights.len())).collect(),
            counts: self.counts.merged(&other.counts),
        }
    }
}

/// Whether sums of these are finite.
fn are_weights(weights: &[f64]) -> bool {
    weights.iter().fold(true, |all, weight| all & (0.0..=MAX_STORED_WEIGHT).contains(weight))
}

fn added(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a + b).collect()
}

/// A table with its classes moved to their new places, and nothing for the others.
fn spread<T: Copy + Default>(table: &[T], new_class: &[usize], n_classes: usize) -> Vec<T> {
    let mut wider = vec![T::default(); table.len() / new_class.len() * n_classes];
    for (old, new) in table.chunks_exact(new_class.len()).zip(wider.chunks_exact_mut(n_classes)) {
        old.iter().zip(new_class).for_each(|(&entry, &class)| new[class] = entry);
    }
    wider
}

/// A smoothed share. With nothing counted and no smoothing, every outcome is as likely.
#[inline(always)]
fn share(count: f64, total: f64, alpha: f64, n_outcomes: f64) -> f64 {
    if total + alpha > 0.0 { (count + alpha) / (total + alpha * n_outcomes) } else { 1.0 / n_outcomes }
}

/// The log likelihood of a cell in each class, up to a term that is the same for all classes.
#[derive(Debug, Clone)]
pub(crate) struct Factors {
    tables: Vec<TableKind>,
    places: Vec<u32>,
    pub(crate) gaussians: Gaussians,
    levels: Vec<LevelFactors>,
    counts: CountFactors,
}

impl Factors {
    pub(crate) fn new(tallies: &Tallies, settings: &BayesSettings) -> Self {
        let n_classes = tallies.class_weights.len();
        Self {
            tables: tallies.tables.clone(),
            places: places(&tallies.tables),
            gaussians: Gaussians::new(&tallies.summaries, n_classes),
            levels: tallies.levels.iter().map(|levels| LevelFactors::new(levels, n_classes, settings.alpha)).collect(),
            counts: CountFactors::new(&tallies.counts, &tallies.class_weights, settings),
        }
    }

    #[inline(always)]
    pub(crate) fn locate(&self, column: usize) -> (TableKind, usize) {
        (self.tables[column], self.places[column] as usize)
    }

    /// Adds the factors of one column of `N` rows to each class's scores. A missing cell adds nothing.
    #[inline(always)]
    pub(crate) fn add<const N: usize>(&self, column: usize, cells: &[f64; N], scores: &mut [[f64; N]]) {
        match self.locate(column) {
            (TableKind::Gaussian, place) => self.gaussians.add(place, cells, scores),
            (TableKind::Levels, place) => self.levels[place].add(cells, scores),
            (TableKind::Counts, place) => self.counts.add(place, cells, scores),
        }
    }

    /// Adds a sparse row's factors the quick way, if all columns count words. Returns whether it could.
    #[inline]
    pub(crate) fn add_words(&self, columns: &[usize], counts: &[f64], scores: &mut [f64]) -> bool {
        self.levels.is_empty() && self.gaussians.is_empty() && self.counts.add_words(columns, counts, scores)
    }

    /// Whether a cell of 0 in this column has a factor.
    #[inline(always)]
    pub(crate) fn zero_tells(&self, column: usize) -> bool {
        self.tables[column] != TableKind::Counts || self.counts.zero_tells()
    }

    /// Whether a cell of this column has to be a count.
    #[inline(always)]
    pub(crate) fn needs_count(&self, column: usize) -> bool {
        !self.zero_tells(column)
    }

    pub(crate) fn distribution(&self, column: usize) -> Option<Distribution> {
        (column < self.tables.len()).then(|| match self.locate(column) {
            (TableKind::Gaussian, place) => self.gaussians.distribution(place),
            (TableKind::Levels, place) => self.levels[place].distribution(),
            (TableKind::Counts, place) => self.counts.distribution(place),
        })
    }
}

pub(crate) use self::counts::{NOT_A_COUNT, is_count};
