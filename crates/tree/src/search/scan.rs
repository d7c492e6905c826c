//! The best cut of a node's ranks, exactly, by branch and bound.
//!
//! When there are few possible cuts, all are scored. Otherwise a coarse grid of them is, and concavity gives each gap of
//! the grid a floor on the loss inside it. Only the gaps whose floor could beat the best cut are searched further.

use super::condensed::Condensed;
use super::loss::Losses;
use super::tally::{Entries, Table};
use super::{Amount, NodeRows, Rules};
use crate::Side;

/// Losses this close, relative to their size, are equal. It is a few hundred roundings.
const TIE: f64 = 1.0 / (1u64 << 44) as f64;

/// Up to this many rows, each row's own rank is scored as a cut.
const FEW_ROWS: usize = 48;

/// Each channel past two allows this many more, since it loosens the floors and makes windows dearer.
const ROWS_PER_CHANNEL: usize = 3;

/// Up to this many cuts are tallied for all rows as quickly as the rows of one rank are merged.
const FEW_CUTS_TO_MERGE: i32 = 4;

/// The grid has about one cut for this many entries in a channel, between these limits.
const ENTRIES_PER_CUT: usize = 4;
const MIN_GRID: usize = 32;
const MAX_GRID: usize = 512;

/// Whether `loss` is lower than `other` by more than a tie.
#[inline]
pub(super) fn beats(loss: f64, other: f64) -> bool {
    loss < other * (1.0 - TIE)
}

/// The cuts from `first` to `last`. Cut `r` sends left the ranks up to `r`.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Span {
    pub(super) first: i32,
    pub(super) last: i32,
}

impl Span {
    /// From the lowest of `ranks` to the highest. With no rank, `first` is above `last`.
    #[inline]
    pub(super) fn around(ranks: impl Iterator<Item = i32>) -> Self {
        let (first, last) = ranks.fold((i32::MAX, 0), |(low, high), rank| (low.min(rank), high.max(rank)));
        Self { first, last }
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Cut {
    pub(super) rank: i32,
    pub(super) loss: f64,
    /// The left one on a tie.
    pub(super) heavier: Side,
}

/// Cuts that are still to be searched, and the entries that they divide.
#[derive(Default)]
struct Window<A> {
    cuts: Span,
    entries: Condensed<A>,
    /// Each channel's amount left of the window.
    base: Vec<f64>,
}

#[derive(Default)]
pub(super) struct Scanner<A> {
    to_beat: f64,
    best: Option<Cut>,
    improved: bool,
    table: Table<A>,
    losses: Losses,
    pending: Vec<Window<A>>,
    spare: Vec<Window<A>>,
    open_gaps: Vec<u32>,
    scratch: Vec<i32>,
}

impl<A: Amount> Scanner<A> {
    /// Starts on a column, whose cuts count only if they beat `to_beat`.
    #[inline]
    pub(super) fn begin(&mut self, to_beat: f64) {
        (self.to_beat, self.best) = (to_beat, None);
    }

    /// The best cut since [`begin`](Self::begin), the lowest on a tie.
    #[inline]
    pub(super) fn best(&self) -> Option<Cut> {
        self.best
    }

    /// Searches `cuts`, each of which leaves a row on both sides. Returns whether one is the new best.
    /// `usual` is a rank that most rows are likely to have.
    #[inline]
    pub(super) fn scan(
        &mut self,
        rules: &Rules<'_>,
        node: &NodeRows<A>,
        ranks: &[i32],
        usual: Option<i32>,
        mut cuts: Span,
    ) -> bool {
        if rules.min_leaf > 1 {
            cuts = self.leave_enough_rows(&ranks[..node.n_rows], rules.min_leaf, cuts);
        }
        let entries = Entries { ranks, amounts: &node.amounts, ends: &node.ends, base: &[] };
        let Some(usual) = usual.filter(|_| node.n_rows > FEW_ROWS && cuts.last - cuts.first > FEW_CUTS_TO_MERGE) else {
            return self.scan_entries(rules, node, entries, cuts);
        };
        let mut merged = self.spare.pop().unwrap_or_default();
        merged.entries.take_merging(rules.level, entries, node.totals(), usual, &mut self.scratch);
        let improved = self.scan_entries(rules, node, merged.entries.entries(&merged.entries.ranks), cuts);
        self.spare.push(merged);
        improved
    }

    /// [`scan`](Self::scan) without the limit on rows in a leaf, so that an entry can stand for many rows.
    #[inline]
    pub(super) fn scan_entries(
        &mut self,
        rules: &Rules<'_>,
        node: &NodeRows<A>,
        entries: Entries<'_, A>,
        cuts: Span,
    ) -> bool {
        self.improved = false;
        if cuts.first > cuts.last {
            return false;
        }
        self.visit(rules, node, entries, cuts);
        while let Some(window) = self.pending.pop() {
            let entries = Entries { base: &window.base, ..window.entries.entries(&window.entries.ranks) };
            self.visit(rules, node, entries, window.cuts);
            self.spare.push(window);
        }
        self.improved
    }

    fn leave_enough_rows(&mut self, ranks: &[i32], min_leaf: usize, cuts: Span) -> Span {
        self.scratch.clear();
        self.scratch.extend_from_slice(ranks);
        let (_, &mut first, above) = self.scratch.select_nth_unstable(min_leaf - 1);
        let (_, &mut past_last, _) = above.select_nth_unstable(above.len() - min_leaf);
        Span { first: cuts.first.max(first), last: cuts.last.min(past_last - 1) }
    }

    #[inline]
    fn visit(&mut self, rules: &Rules<'_>, node: &NodeRows<A>, entries: Entries<'_, A>, cuts: Span) {
        let n_rows = entries.ranks.len() >> usize::from(node.paired);
        let width = (cuts.last - cuts.first) as usize;
        let mut shift = 0;
        if n_rows <= FEW_ROWS + ROWS_PER_CHANNEL * entries.ends.len().saturating_sub(2) && n_rows <= width {
            self.table.tally_at_ranks(rules.level, entries, n_rows, cuts);
        } else {
            let grid = (entries.ranks.len() / entries.ends.len() / ENTRIES_PER_CUT).clamp(MIN_GRID, MAX_GRID);
            shift = grid_shift(width, grid.next_power_of_two());
            self.table.tally_on_grid(rules.level, entries, cuts, shift);
        }
        let lowest = self.losses.score(rules, &self.table, node.totals());
        self.offer(rules, lowest, node.totals());
        if shift > 0 {
            self.narrow(rules, node, entries);
        }
    }

    /// Keeps the lowest cut of the table that ties with `lowest`, if it is the best so far.
    #[inline]
    fn offer(&mut self, rules: &Rules<'_>, lowest: f64, totals: &[f64]) {
        if !self.could_win(lowest) {
            return;
        }
        let at = self.losses.lowest_cut_within(rules, self.table.cuts(), lowest, 1.0 - TIE);
        let rank = self.table.cuts()[at];
        if self.best.is_none_or(|best| beats(lowest, best.loss) || rank < best.rank) {
            let excess_right: f64 = self.table.left_of(at).zip(totals).map(|(left, total)| total - 2.0 * left).sum();
            self.best = Some(Cut { rank, loss: lowest, heavier: Side::right_if(excess_right > 0.0) });
            self.improved = true;
        }
    }

    /// A tie loses to an earlier column, but can win within this one by being lower.
    #[inline]
    fn could_win(&self, loss: f64) -> bool {
        match self.best {
            Some(best) => !beats(best.loss, loss),
            None => beats(loss, self.to_beat),
        }
    }

    /// Queues the gaps of the grid that could hold a better cut.
    fn narrow(&mut self, rules: &Rules<'_>, node: &NodeRows<A>, entries: Entries<'_, A>) {
        let ceiling = self.best.map_or(self.to_beat, |best| best.loss) * (1.0 + 2.0 * TIE);
        self.losses.gaps_below(rules, &self.table, node.totals(), ceiling, &mut self.open_gaps);
        // Each window costs a pass over the entries, so near gaps share one. It covers at most this much of the grid,
        // which makes the next grid finer.
        let widest = self.table.cuts().len() as u32 / 3;
        let mut remaining = &self.open_gaps[..];
        while let Some(&first_gap) = remaining.first() {
            let (gaps, later) = remaining.split_at(remaining.partition_point(|&gap| gap <= first_gap + widest));
            remaining = later;
            let (before, after) = (first_gap as usize, gaps[gaps.len() - 1] as usize + 1);
            let inside = Span { first: self.table.cuts()[before] + 1, last: self.table.cuts()[after] - 1 };

            let mut window = self.spare.pop().unwrap_or_default();
            window.entries.take_inside(rules.level, entries, inside, &mut self.scratch);
            window.cuts = Span::around(window.entries.ranks.iter().copied());
            window.base.clear();
            window.base.extend(self.table.left_of(before));
            if window.entries.ranks.is_empty() { &mut self.spare } else { &mut self.pending }.push(window);
        }
    }
}

/// The least `shift` for which cuts `2^shift` apart, and the last one, cover `width` with at most `grid` cuts.
#[inline]
fn grid_shift(width: usize, grid: usize) -> u32 {
    let rough = width.bit_width().saturating_sub(grid.ilog2());
    rough + u32::from(width > (grid - 1) << rough)
}
