//! A node's rows as channels of whole-number amounts.
//!
//! Whole numbers add exactly, in any order, so equal partitions get equal losses and no side can vanish by rounding.
//! Weights are scaled at each node to a total near 2^51, which also makes the search blind to their unit.
//!
//! A regression row of weight `w`, whose target is the share `u` of the way through the node's range, puts `w u` in one
//! channel and `w (1 - u)` in the other. The Gini loss of those channels differs from the squared error by a constant.

use tamiz_core::Targets;

use super::tally::channel_positions;
use super::{Amount, PADDING};
use crate::grow::{Bag, Tag};
use crate::tree::Leaves;
use crate::{ClassWeight, Contents, Moments, Population, RankedColumns};

/// Below 2^52 with room for rounding each of 2^31 rows up, so that every sum is exact as an `f64`.
const SCALED_TOTAL: f64 = (1u64 << 51) as f64;

const ABSENT: u32 = u32::MAX;

#[derive(Default)]
pub(crate) struct NodeRows<A> {
    /// The rows, padded with the first to a multiple of [`PADDING`].
    pub(super) rows: Vec<u32>,
    pub(super) n_rows: usize,
    pub(super) amounts: Vec<A>,
    /// Where each channel's entries end.
    pub(super) ends: Vec<u32>,
    /// Whether each row has an entry in both of two channels.
    pub(super) paired: bool,
    totals: Vec<f64>,
    classes: Vec<u32>,
    /// Each row's weight times its copies. Empty when `amounts` holds the copies themselves.
    weights: Vec<f64>,
    targets: Vec<f64>,
    target_range: (f64, f64),
    weight_of_amount: f64,
    /// For every row of the data, its place in `rows` or `ABSENT`. Empty unless a column is mostly zeros.
    places: Vec<u32>,
}

impl<A: Amount> NodeRows<A> {
    /// Reads what is needed to tell whether the node is pure, and to make it a leaf.
    pub(crate) fn load(&mut self, population: &Population<'_>, bag: &Bag<'_>) {
        self.n_rows = bag.len();
        self.weights.clear();
        if !A::COUNTS_COPIES {
            let weights = bag.rows.iter().zip(bag.tags.iter());
            self.weights.extend(weights.map(|(&row, &tag)| population.weight(row) * f64::from(Tag(tag).copies())));
        }
        match population.targets() {
            Targets::Classes { .. } => self.find_classes(bag.tags),
            Targets::Values(targets) => {
                self.targets.clear();
                self.targets.extend(bag.rows.iter().map(|&row| targets[row as usize]));
                let widen = |(low, high): (f64, f64), &y: &f64| {
                    (if y < low { y } else { low }, if y > high { y } else { high })
                };
                self.target_range = self.targets.iter().fold((f64::INFINITY, f64::NEG_INFINITY), widen);
            }
        }
        self.paired = matches!(population.targets(), Targets::Values(_));
    }

    /// Rows are sorted by class, so each class is one run.
    fn find_classes(&mut self, tags: &[u32]) {
        self.ends.clear();
        self.classes.clear();
        self.totals.clear();
        let mut start = 0;
        while let Some(&first) = tags.get(start) {
            let class = Tag(first).class();
            let rest = &tags[start..];
            let is_last = rest.last().is_some_and(|&last| Tag(last).class() == class);
            let run = if is_last { rest } else { &rest[..rest.partition_point(|&tag| Tag(tag).class() == class)] };
            start += run.len();
            self.ends.push(start as u32);
            self.classes.push(class);
            self.totals.push(if A::COUNTS_COPIES {
                f64::from(run.iter().map(|&tag| Tag(tag).copies()).sum::<u32>())
            } else {
                self.weights[start - run.len()..start].iter().sum()
            });
        }
    }

    pub(crate) fn is_pure(&self) -> bool {
        if self.paired { self.target_range.0 == self.target_range.1 } else { self.ends.len() == 1 }
    }

    /// Adds the node to `leaves`, and returns its number there.
    pub(crate) fn record(&self, leaves: &mut Leaves) -> usize {
        if self.paired {
            return leaves.push(&Contents::Values(self.moments()));
        }
        let weight = |channel: usize| match A::COUNTS_COPIES {
            true => self.totals[channel],
            false => self.weights[self.channel(channel)].iter().sum(),
        };
        leaves
            .push_classes(self.classes.iter().enumerate().map(|(at, &class)| ClassWeight { class, weight: weight(at) }))
    }

    fn moments(&self) -> Moments {
        let weight: f64 = self.weights.iter().sum();
        let (low, high) = self.target_range;
        if low == high {
            return Moments { weight, mean: low, deviation: 0.0 };
        }
        let shares = || self.weights.iter().map(|row_weight| row_weight / weight).zip(&self.targets);
        let mean = shares().map(|(share, target)| share * target).sum::<f64>().clamp(low, high);
        let variance: f64 = shares().map(|(share, target)| share * ((target - mean) / (high - low)).powi(2)).sum();
        Moments { weight, mean, deviation: variance.sqrt() * (high - low) }
    }

    /// Finishes [`load`](Self::load) for a node that will be searched.
    pub(crate) fn prepare_search(&mut self, bag: &Bag<'_>, columns: &RankedColumns) {
        if columns.has_mostly_zeros {
            self.places.resize(self.places.len().max(columns.n_rows()), ABSENT);
            self.rows.iter().for_each(|&row| self.places[row as usize] = ABSENT);
            bag.rows.iter().zip(0..).for_each(|(&row, place)| self.places[row as usize] = place);
        }
        self.rows.clear();
        self.rows.extend_from_slice(bag.rows);
        self.rows.resize(bag.len().next_multiple_of(PADDING), bag.rows[0]);
        self.amounts.clear();
        if A::COUNTS_COPIES {
            self.weight_of_amount = 1.0;
            return self.amounts.extend(bag.tags.iter().map(|&tag| A::from(Tag(tag).copies() as i32)));
        }

        // A power of two changes no digit, so whole weights stay in exact proportion.
        let total: f64 = self.weights.iter().sum();
        let ceiling = f64::from_bits(total.to_bits() & f64::INFINITY.to_bits()).max(f64::MIN_POSITIVE) * 2.0;
        self.weight_of_amount = ceiling / SCALED_TOTAL;
        let scaled = |weight: &f64| (weight / ceiling * SCALED_TOTAL).max(1.0);
        if self.paired {
            let (low, high) = self.target_range;
            let upper = self.weights.iter().zip(&self.targets).map(|(w, y)| scaled(w) * ((y - low) / (high - low)));
            self.amounts.extend(upper.map(A::nearest));
            self.amounts.extend_from_within(..);
            let lower = self.amounts[self.n_rows..].iter_mut().zip(&self.weights);
            lower.for_each(|(amount, weight)| *amount = A::nearest(scaled(weight)) - *amount);
            self.ends.clear();
            self.ends.extend([self.n_rows as u32, 2 * self.n_rows as u32]);
        } else {
            self.amounts.extend(self.weights.iter().map(scaled).map(A::nearest));
        }
        self.totals.clear();
        for channel in 0..self.ends.len() {
            let amounts = &self.amounts[self.channel(channel)];
            self.totals.push(amounts.iter().fold(A::default(), |sum, &amount| sum + amount).to_f64());
        }
    }

    /// The place of a row among the node's, or a number past the last.
    #[inline]
    pub(super) fn place_of(&self, row: u32) -> u32 {
        self.places[row as usize]
    }

    /// The positions of one channel's entries.
    pub(super) fn channel(&self, channel: usize) -> std::ops::Range<usize> {
        channel_positions(&self.ends, channel)
    }

    /// The sum of each channel's amounts.
    pub(super) fn totals(&self) -> &[f64] {
        &self.totals
    }

    /// The width of a regression node's range of targets, or 1.
    pub(crate) fn target_span(&self) -> f64 {
        if self.paired { self.target_range.1 - self.target_range.0 } else { 1.0 }
    }

    /// What one unit of loss is as a share of `total_weight` times an impurity, with targets in units of `span`.
    pub(crate) fn gain_unit(&self, total_weight: f64, span: f64) -> f64 {
        // Gini counts a variance once for each of the two channels.
        let per_channel = if self.paired { 0.5 } else { 1.0 };
        self.weight_of_amount / total_weight * per_channel * (self.target_span() / span).powi(2)
    }
}
