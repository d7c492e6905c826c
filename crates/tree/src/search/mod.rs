//! The best split of one node.
//!
//! A node's rows become *entries*: a rank in the column being tried and a whole-number amount, grouped into
//! *channels*. A classification has a channel for each class. A regression has two (see `node`). Everything below
//! works on entries alone, so one search serves both tasks and every criterion.
//!
//! | File | Job |
//! |---|---|
//! | `node` | rows to channels and amounts |
//! | `gather` | rows to ranks |
//! | `condensed` | many entries as few: merged, or only those among some cuts |
//! | `numeric`, `categorical` | one column to ranks in the order to be cut |
//! | `scan` | the best cut of those ranks, by branch and bound |
//! | `tally` | the amounts left of each of some cuts |
//! | `loss` | the impurity on both sides of those cuts |

mod categorical;
mod condensed;
mod gather;
mod loss;
mod node;
mod numeric;
mod scan;
mod tally;

use rayon::prelude::*;
use tamiz_core::random::{Generator, Rng};
use tamiz_core::simd::Level;

use self::categorical::Groups;
use self::condensed::Condensed;
pub(crate) use self::gather::PADDING;
pub(crate) use self::node::NodeRows;
use self::scan::{Cut, Scanner};
pub(crate) use self::tally::Amount;
use crate::ranked::{Domain, RankedColumns};
use crate::{Criterion, LevelSet, Side, Split, Thresholds};

/// Looking a non-zero cell up in a node costs about this many times less than searching one of its rows.
const CELLS_PER_ROW: usize = 2;

/// What stays the same from node to node.
#[derive(Clone, Copy)]
pub(crate) struct Rules<'a> {
    pub(crate) columns: &'a RankedColumns,
    pub(crate) criterion: Criterion,
    pub(crate) thresholds: Thresholds,
    pub(crate) n_drawn: usize,
    pub(crate) min_leaf: usize,
    pub(crate) level: Level,
}

impl Rules<'_> {
    /// Whether a search draws no random number.
    pub(crate) fn is_exhaustive(&self) -> bool {
        self.n_drawn == self.columns.columns.len() && self.thresholds == Thresholds::Best
    }
}

/// The best split so far. A row goes left if its entry in [`Search::chosen_ranks`] is at most `cut.rank`.
pub(crate) struct Choice {
    column: u32,
    cut: Cut,
    /// `None` if the node has no missing cell in the column.
    missing: Option<Side>,
    rule: Rule,
}

enum Rule {
    /// Halfway between the values on each side of the cut.
    Midpoint,
    Drawn(f64),
    Levels(LevelSet),
}

/// The buffers of the search, kept from node to node.
#[derive(Default)]
pub(crate) struct Search<A> {
    ranks: Vec<i32>,
    chosen_ranks: Vec<i32>,
    best: Option<Choice>,
    /// A column that has been the best without its ranks being in `chosen_ranks`.
    not_gathered: Option<u32>,
    scanner: Scanner<A>,
    groups: Groups<A>,
    condensed: Condensed<A>,
    /// The place and rank of a column's non-zero cells in the node.
    found: Vec<(u32, i32)>,
    parts: Vec<Search<A>>,
}

impl<A: Amount> Search<A> {
    /// Tries columns from `live` until enough that vary have been tried. Those that are constant leave `live`.
    pub(crate) fn run(
        &mut self,
        rules: &Rules<'_>,
        node: &NodeRows<A>,
        live: &mut Vec<u32>,
        generator: &mut Generator,
    ) -> Option<Choice> {
        let draws = rules.n_drawn < rules.columns.columns.len();
        let (mut n_varying, mut next) = (0, 0);
        // A column that varies may still allow no split, and a node is no leaf while another column might.
        // Nothing beats a loss of 0.
        while next < live.len()
            && self.best.as_ref().is_none_or(|best| n_varying < rules.n_drawn && best.cut.loss > 0.0)
        {
            if draws {
                let drawn = generator.random_range(next as u32..live.len() as u32);
                live.swap(next, drawn as usize);
            }
            let column = live[next];
            next += 1;
            if self.try_column(rules, node, column, generator) {
                live[n_varying] = column;
                n_varying += 1;
            }
        }
        live.drain(n_varying..next);
        if let Some(column) =
            self.not_gathered.take().filter(|&column| self.best.as_ref().is_some_and(|best| best.column == column))
        {
            gather::gather(rules.level, &rules.columns.columns[column as usize].ranks, node, &mut self.chosen_ranks);
        }
        self.best.take()
    }

    /// [`run`](Self::run) for a node that tries every column, with the columns in a fixed number of parallel parts.
    pub(crate) fn run_in_parts(
        &mut self,
        rules: &Rules<'_>,
        node: &NodeRows<A>,
        live: &mut Vec<u32>,
        generator: &Generator,
    ) -> Option<Choice> {
        const PARTS: usize = 4;
        self.parts.resize_with(PARTS, Self::default);
        let searches =
            self.parts.par_iter_mut().zip(live.par_chunks(live.len().div_ceil(PARTS))).map(|(part, columns)| {
                let mut columns = columns.to_vec();
                (part.run(rules, node, &mut columns, &mut generator.clone()), columns)
            });
        let found: Vec<_> = searches.collect();
        live.clear();
        for (part, (choice, columns)) in found.into_iter().enumerate() {
            live.extend(columns);
            if choice.as_ref().is_some_and(|choice| scan::beats(choice.cut.loss, self.loss_to_beat())) {
                self.best = choice;
                std::mem::swap(&mut self.chosen_ranks, &mut self.parts[part].chosen_ranks);
            }
        }
        self.best.take()
    }

    /// Keeps the column's best split if it beats the earlier ones. Returns whether the column varies.
    #[inline]
    fn try_column(&mut self, rules: &Rules<'_>, node: &NodeRows<A>, column: u32, generator: &mut Generator) -> bool {
        let ranked = &rules.columns.columns[column as usize];
        if let Some(non_zeros) = &ranked.non_zeros
            && rules.thresholds == Thresholds::Best
            && non_zeros.cells.len() < CELLS_PER_ROW * node.n_rows
        {
            if !self.scan_non_zeros(rules, node, non_zeros) {
                return false;
            }
            let Some(cut) = self.scanner.best() else { return true };
            // A limit on rows in a leaf can only make the best cut worse, and takes the full search to apply.
            if rules.min_leaf == 1 {
                self.best = Some(Choice { column, cut, missing: None, rule: Rule::Midpoint });
                self.not_gathered = Some(column);
                return true;
            }
        }
        let (low, high) = gather::gather(rules.level, &ranked.ranks, node, &mut self.ranks);
        if low == high {
            return false;
        }
        match &ranked.domain {
            Domain::Numbers(values) => self.try_numbers(rules, node, column, values, (low, high), generator),
            Domain::Levels { n_levels } => self.try_levels(rules, node, column, *n_levels, generator),
        }
        true
    }

    fn loss_to_beat(&self) -> f64 {
        self.best.as_ref().map_or(f64::INFINITY, |best| best.cut.loss)
    }

    /// The ranks that the chosen cut divides, one for each of the node's rows, and then padding.
    pub(crate) fn chosen_ranks(&self) -> &[i32] {
        &self.chosen_ranks
    }
}

impl Choice {
    pub(crate) fn cut_rank(&self) -> i32 {
        self.cut.rank
    }

    /// The weight times the impurity that the split removes, in the units of [`NodeRows::gain_unit`].
    pub(crate) fn gain<A: Amount>(&self, rules: &Rules<'_>, node: &NodeRows<A>) -> f64 {
        (loss::of_node(rules, node.totals()) - self.cut.loss).max(0.0)
    }

    /// The split in terms of values. `below` and `above` are the node's nearest ranks on each side of the cut.
    pub(crate) fn into_split(self, rules: &Rules<'_>, below: i32, above: i32) -> Split {
        let (column, missing) = (self.column, self.missing.unwrap_or(self.cut.heavier));
        let threshold = match (self.rule, &rules.columns.columns[column as usize].domain) {
            (Rule::Levels(levels), _) => return Split::Categorical { column, levels: Box::new(levels), missing },
            (Rule::Drawn(threshold), _) => threshold,
            (Rule::Midpoint, Domain::Numbers(values)) if above != numeric::MISSING_RIGHT => {
                Split::threshold_between(values.value(below), values.value(above))
            }
            (Rule::Midpoint, _) => f64::MAX,
        };
        Split::Numeric { column, threshold, missing }
    }
}
