//! A node's entries with those of equal rank and channel merged, which have the same best cut and are far fewer.

use super::scan::Span;
use super::tally::Entries;
use super::{Amount, NodeRows, Rules, Search};
use crate::ranked::NonZeros;

#[derive(Default)]
pub(super) struct Condensed<A> {
    pub(super) ranks: Vec<i32>,
    pub(super) amounts: Vec<A>,
    pub(super) ends: Vec<u32>,
}

impl<A: Amount> Condensed<A> {
    pub(super) fn clear(&mut self) {
        self.ranks.clear();
        self.amounts.clear();
        self.ends.clear();
    }

    #[inline]
    pub(super) fn push(&mut self, rank: i32, amount: A) {
        self.ranks.push(rank);
        self.amounts.push(amount);
    }

    pub(super) fn end_channel(&mut self) {
        self.ends.push(self.ranks.len() as u32);
    }

    /// The entries, under these ranks.
    pub(super) fn entries<'a>(&'a self, ranks: &'a [i32]) -> Entries<'a, A> {
        Entries { ranks, amounts: &self.amounts, ends: &self.ends, base: &[] }
    }
}

impl<A: Amount> Search<A> {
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
        let (low, high) = ranks.fold((i32::MAX, 0), |(low, high), rank| (low.min(rank), high.max(rank)));
        if low == high {
            return false;
        }

        self.condensed.clear();
        for (channel, &total) in node.totals().iter().enumerate() {
            let (entries, mut at_zero) = (node.channel(channel), A::whole(total));
            let offset = if node.paired { entries.start } else { 0 };
            for &(place, rank) in found.iter().filter(|(place, _)| entries.contains(&(offset + *place as usize))) {
                let amount = node.amounts[offset + place as usize];
                self.condensed.push(rank, amount);
                at_zero -= amount;
            }
            self.condensed.push(column.zero, at_zero);
            self.condensed.end_channel();
        }
        self.scanner.begin(self.loss_to_beat());
        let (entries, cuts) = (self.condensed.entries(&self.condensed.ranks), Span { first: low, last: high - 1 });
        self.scanner.scan_entries(rules, node, entries, cuts);
        true
    }
}
