//! The rows that a tree can be grown on.

use std::borrow::Cow;

use tamiz_core::{ClassWeights, Error, MAX_CLASSES, Result, Targets, group_by_key};

use super::{Bag, Tag};

/// The rows of positive weight, sorted by class, with their targets and weights.
///
/// Bags are drawn from this list, so a row of weight 0 affects nothing, not even the random draws.
#[derive(Debug, Clone)]
pub struct Population<'a> {
    targets: Targets<'a>,
    weights: Option<Cow<'a, [f64]>>,
    rows: Vec<u32>,
    /// Each class that has rows, and how many. A regression has one.
    strata: Vec<(u32, usize)>,
    target_span: f64,
}

impl<'a> Population<'a> {
    /// # Errors
    /// The lengths differ, a class is out of range, the class weights are not valid, or no row has any weight.
    pub fn new(targets: Targets<'a>, weights: Option<&'a [f64]>, class_weights: &ClassWeights) -> Result<Self> {
        Error::require_length("weights", weights.map_or(targets.n_rows(), <[f64]>::len), targets.n_rows())?;
        let (classes, n_classes) = match targets {
            Targets::Classes { classes, n_classes } => (classes, n_classes),
            Targets::Values(_) => (&[][..], 1),
        };
        Error::require_at_most("classes", n_classes, MAX_CLASSES, "use a regressor for a continuous target")?;
        if let Some(row) = classes.iter().position(|&class| class as usize >= n_classes) {
            return Err(Error::UnknownLabel { row });
        }
        let weights = class_weights.apply(targets, weights)?;

        let rows = (0..targets.n_rows()).filter(|&row| weights.as_ref().is_none_or(|weights| weights[row] > 0.0));
        let class_of = |row: usize| classes.get(row).map_or(0, |&class| class as usize);
        let (starts, rows) = group_by_key(rows.map(|row| (class_of(row), row as u32)), n_classes);
        if rows.is_empty() {
            return Err(Error::NoWeight);
        }
        let sizes = starts.array_windows().map(|[start, end]| end - start);
        let strata = (0..).zip(sizes).filter(|&(_, size)| size > 0).collect();
        // Weights that only leave rows out need not slow the search.
        let weights = weights.filter(|weights| rows.iter().any(|&row| weights[row as usize] != 1.0));
        let target_span = match targets {
            Targets::Classes { .. } => 1.0,
            Targets::Values(values) => {
                let values = rows.iter().map(|&row| values[row as usize]);
                values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min)
            }
        };
        Ok(Self { targets, weights, rows, strata, target_span })
    }

    /// The rows of positive weight, by class and then by number.
    pub fn rows(&self) -> &[u32] {
        &self.rows
    }

    /// How many of [`rows`](Self::rows) each class has, leaving out those with none. A regression is one class.
    pub fn class_sizes(&self) -> impl Iterator<Item = usize> + Clone {
        self.strata.iter().map(|&(_, size)| size)
    }

    /// The targets of all rows, whatever their weight.
    pub fn targets(&self) -> Targets<'a> {
        self.targets
    }

    /// The weight of a row, with its class weight multiplied in.
    #[inline]
    pub fn weight(&self, row: u32) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row as usize])
    }

    /// If every weight is a small whole number, as a bootstrap's are: the population without weights, and those numbers
    /// as its copies. The search then counts in 32 bits.
    pub(super) fn as_copies(&self) -> Option<(Self, Vec<u16>)> {
        let weights = self.weights.as_ref()?;
        let copies = self
            .rows
            .iter()
            .map(|&row| weights[row as usize])
            .map(|weight| Some(weight as u16).filter(|&n| f64::from(n) == weight));
        let copies = copies.collect::<Option<_>>()?;
        Some((Self { weights: None, rows: self.rows.clone(), strata: self.strata.clone(), ..*self }, copies))
    }

    /// The width of the range of a regression's targets, or 1.
    pub(super) fn target_span(&self) -> f64 {
        self.target_span
    }

    pub(super) fn is_unweighted_classification(&self) -> bool {
        self.weights.is_none() && matches!(self.targets, Targets::Classes { .. })
    }

    /// The rows that have any copies, and their total weight.
    pub(super) fn fill_bag<'b>(
        &self,
        copies: &[u16],
        rows: &'b mut Vec<u32>,
        tags: &'b mut Vec<u32>,
    ) -> (Bag<'b>, f64) {
        rows.resize(self.rows.len(), 0);
        tags.resize(self.rows.len(), 0);
        let (mut drawn, mut n_rows) = (self.rows.iter().zip(copies), 0);
        for &(class, size) in &self.strata {
            for (&row, &copies) in drawn.by_ref().take(size) {
                (rows[n_rows], tags[n_rows]) = (row, Tag::new(class, copies).0);
                n_rows += usize::from(copies > 0);
            }
        }
        let total_weight = match &self.weights {
            Some(weights) => self.rows.iter().zip(copies).map(|(&row, &n)| weights[row as usize] * f64::from(n)).sum(),
            None => copies.iter().map(|&n| u64::from(n)).sum::<u64>() as f64,
        };
        (Bag { rows: &mut rows[..n_rows], tags: &mut tags[..n_rows] }, total_weight)
    }
}
