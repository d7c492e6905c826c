//! Splits of a numeric column, with missing cells tried on each side.

use tamiz_core::random::{Generator, Rng};

use super::scan::Span;
use super::{Amount, Choice, NodeRows, Rule, Rules, Search};
use crate::ranked::{DistinctValues, MISSING, NonZeros};
use crate::{Side, Thresholds};

/// The rank that puts a missing cell right of every cut.
pub(super) const MISSING_RIGHT: i32 = i32::MAX;

/// Up to this many rows, reading each one's value is quicker than searching the column's.
const FEW_ROWS: usize = 32;

impl<A: Amount> Search<A> {
    /// `self.ranks` holds the column's ranks, from `low` to `high`.
    #[inline]
    pub(super) fn try_numbers(
        &mut self,
        rules: &Rules<'_>,
        node: &NodeRows<A>,
        column: u32,
        values: &DistinctValues,
        (mut low, high): (i32, i32),
        generator: &mut Generator,
    ) {
        let (to_beat, usual) = (self.loss_to_beat(), rules.columns.columns[column as usize].usual);
        let ranks = &mut self.ranks[..node.amounts.len()];
        let has_gaps = low == MISSING;
        if has_gaps {
            low = ranks.iter().map(|&rank| if rank == MISSING { high } else { rank }).min().unwrap_or(high);
        }
        // A cut at `high` divides something only if missing cells are to its right.
        let (mut cuts, mut rule) = (Span { first: low, last: high }, Rule::Midpoint);
        if rules.thresholds == Thresholds::Random && low < high {
            let threshold = draw_between(values.value(low), values.value(high), generator);
            let own = |rank: i32| std::hint::select_unpredictable(values.value(rank) <= threshold, rank, low);
            let rank = match node.n_rows <= FEW_ROWS {
                true => ranks[..node.n_rows].iter().fold(low, |most, &rank| most.max(own(rank.max(low)))),
                false => values.rank_at_most(threshold, low, high),
            };
            (cuts, rule) = (Span { first: rank, last: rank }, Rule::Drawn(threshold));
        }

        self.scanner.begin(to_beat);
        self.scanner.scan(rules, node, ranks, usual, Span { last: cuts.last.min(high - 1), ..cuts });
        let mut missing = None;
        if has_gaps {
            replace(ranks, MISSING, MISSING_RIGHT);
            let better_right = self.scanner.scan(rules, node, ranks, usual, cuts);
            if !better_right {
                replace(ranks, MISSING_RIGHT, MISSING);
            }
            missing = Some(Side::right_if(better_right));
        }
        if let Some(cut) = self.scanner.best() {
            self.best = Some(Choice { column, cut, missing, rule });
            std::mem::swap(&mut self.ranks, &mut self.chosen_ranks);
        }
    }

    /// Scans a column in time for its non-zero cells, and not for the node's rows. Returns whether the column varies.
    /// The limit on rows in a leaf is not applied.
    pub(super) fn scan_non_zeros(&mut self, rules: &Rules<'_>, node: &NodeRows<A>, column: &NonZeros) -> bool {
        self.found.resize(self.found.len().max(column.cells.len()), (0, 0));
        let mut n_found = 0;
        for &(row, rank) in &column.cells {
            let place = node.place_of(row);
            self.found[n_found] = (place, rank);
            n_found += usize::from((place as usize) < node.n_rows);
        }
        let found = &self.found[..n_found];
        let ranks = found.iter().map(|&(_, rank)| rank).chain((n_found < node.n_rows).then_some(column.zero));
        let Span { first: low, last: high } = Span::around(ranks);
        if low == high {
            return false;
        }

        self.condensed.clear();
        for (channel, &total) in node.totals().iter().enumerate() {
            let entries = node.channel(channel);
            let offset = if node.paired { entries.start } else { 0 };
            for &(place, rank) in found.iter().filter(|(place, _)| entries.contains(&(offset + *place as usize))) {
                self.condensed.push(rank, node.amounts[offset + place as usize]);
            }
            self.condensed.end_channel_with_rest(column.zero, total);
        }
        self.scanner.begin(self.loss_to_beat());
        let (entries, cuts) = (self.condensed.entries(&self.condensed.ranks), Span { first: low, last: high - 1 });
        self.scanner.scan_entries(rules, node, entries, cuts);
        true
    }
}

/// Uniform from `low` up to, but not including, `high`.
fn draw_between(low: f64, high: f64, generator: &mut Generator) -> f64 {
    let share: f64 = generator.random();
    // This form cannot overflow, as `high - low` can.
    (low * (1.0 - share) + high * share).clamp(low, high.next_down())
}

fn replace(ranks: &mut [i32], old: i32, new: i32) {
    ranks.iter_mut().for_each(|rank| *rank = if *rank == old { new } else { *rank });
}
