//! Splits of a categorical column: order its levels by the target, and cut that order.
//!
//! For two classes and for regression, the best cut of that order is the best of all subsets (Fisher, 1958; Breiman and
//! others, 1984). With more classes, the order of each of the heaviest classes is tried.

use tamiz_core::random::{Generator, Rng, SliceRandom};

use super::condensed::Condensed;
use super::scan::{Span, beats};
use super::tally::channel_positions;
use super::{Amount, Choice, NodeRows, Rule, Rules, Search, loss};
use crate::ranked::MISSING;
use crate::{LevelSet, Side, Thresholds};

/// A column with more levels than this can fit noise, so its rare levels are pooled and its gain is discounted.
const FEW_LEVELS: usize = 32;

/// In such a column, a level needs this many rows in the node to be placed by its own target.
const ROWS_TO_STAND_ALONE: u32 = 2;

/// How many standard deviations above chance the spread between such a column's levels must be to count.
const CHANCE_MARGIN: f64 = 2.0;

/// Each order costs a scan, and one of the heaviest classes nearly always gives the best.
const MAX_ORDERS: usize = 4;

/// Levels that move together: one level, the pool of rare ones, or the missing cells.
#[derive(Debug, Clone, Copy, Default)]
struct Group {
    n_rows: u32,
    amount: f64,
    squared_weights: f64,
    /// The part of `amount` that is in the channel being ordered by.
    hits: f64,
    position: i32,
}

#[derive(Default)]
pub(super) struct Groups<A> {
    /// By rank, with the pool last. Only the entries of `present` and the pool are not zero.
    by_rank: Vec<Group>,
    present: Vec<usize>,
    /// The groups to be ordered, as indices into `by_rank`.
    order: Vec<usize>,
    pool: usize,
    /// By rank, the rows and the amount in the channel at hand. All are zero between channels.
    in_channel: Vec<(u32, A)>,
    condensed: Condensed<A>,
    /// For each condensed entry, the place of its group in the order.
    positions: Vec<i32>,
    channels: Vec<usize>,
}

impl<A: Amount> Search<A> {
    /// `self.ranks` holds the column's ranks.
    pub(super) fn try_levels(
        &mut self,
        rules: &Rules<'_>,
        node: &NodeRows<A>,
        column: u32,
        n_levels: usize,
        generator: &mut Generator,
    ) {
        let draws = rules.thresholds == Thresholds::Random;
        let guarded = n_levels > FEW_LEVELS && !draws;
        self.groups.collect(node, &self.ranks, n_levels, guarded);
        let last_cut = self.groups.order.len() as i32 - 2;
        let n_orders = if draws { 1 } else { self.groups.choose_channels(node.totals()) };

        for attempt in 0..if last_cut < 0 { 0 } else { n_orders } {
            let (mut cuts, mut reliability) = (Span { first: 0, last: last_cut }, 1.0);
            if draws {
                self.groups.order.shuffle(generator);
                let rank = generator.random_range(0..=last_cut);
                cuts = Span { first: rank, last: rank };
            } else {
                let channel = self.groups.channels[attempt];
                self.groups.order_by(channel);
                reliability = if guarded { self.groups.reliability(node, channel) } else { 1.0 };
            }
            if reliability > 0.0 {
                self.try_order(rules, node, column, cuts, reliability);
            }
        }
        self.groups.clear();
    }

    fn try_order(&mut self, rules: &Rules<'_>, node: &NodeRows<A>, column: u32, cuts: Span, reliability: f64) {
        let to_beat = self.loss_to_beat();
        let cuts = self.groups.leave_enough_rows(rules.min_leaf, cuts);
        self.groups.place();
        self.scanner.begin(to_beat);
        self.scanner.scan_entries(rules, node, self.groups.condensed.entries(&self.groups.positions), cuts);
        let Some(mut cut) = self.scanner.best() else { return };
        if reliability < 1.0 {
            cut.loss += (1.0 - reliability) * (loss::of_node(rules, node.totals()) - cut.loss).max(0.0);
        }
        if beats(cut.loss, to_beat) {
            let (levels, missing) = self.groups.divide(cut.rank, cut.heavier.other());
            self.best = Some(Choice { column, cut, missing, rule: Rule::Levels(levels) });
            self.chosen_ranks.resize(self.chosen_ranks.len().max(self.ranks.len()), 0);
            let places = self.chosen_ranks.iter_mut().zip(&self.ranks[..node.n_rows]);
            places.for_each(|(position, &rank)| *position = self.groups.by_rank[rank as usize].position);
        }
    }
}

impl<A: Amount> Groups<A> {
    fn collect(&mut self, node: &NodeRows<A>, ranks: &[i32], n_levels: usize, pools: bool) {
        self.pool = n_levels + 1;
        self.by_rank.resize(self.by_rank.len().max(self.pool + 1), Group::default());
        self.in_channel.resize(self.by_rank.len(), Default::default());
        self.condensed.clear();
        for channel in 0..node.ends.len() {
            let entries = node.channel(channel);
            // The second channel of a regression has the first one's rows.
            self.add_channel(&ranks[entries.clone()], &node.amounts[entries.clone()], entries.start < node.n_rows);
        }
        for (row, &rank) in ranks[..if pools { node.n_rows } else { 0 }].iter().enumerate() {
            self.by_rank[rank as usize].squared_weights += row_weight(node, row).powi(2);
        }
        self.present.sort_unstable();

        let mut pool = Group::default();
        for &rank in &self.present {
            let group = &mut self.by_rank[rank];
            if pools && rank != MISSING as usize && group.n_rows < ROWS_TO_STAND_ALONE {
                pool.n_rows += std::mem::take(&mut group.n_rows);
                pool.amount += group.amount;
                pool.squared_weights += group.squared_weights;
            } else {
                self.order.push(rank);
            }
        }
        self.by_rank[self.pool] = pool;
        self.order.extend((pool.n_rows > 0).then_some(self.pool));
    }

    #[inline]
    fn add_channel(&mut self, ranks: &[i32], amounts: &[A], counts_rows: bool) {
        let first = self.condensed.ranks.len();
        for (&rank, &amount) in ranks.iter().zip(amounts) {
            let (n_rows, sum) = &mut self.in_channel[rank as usize];
            if *n_rows == 0 {
                self.condensed.ranks.push(rank);
            }
            (*n_rows, *sum) = (*n_rows + 1, *sum + amount);
        }
        for &rank in &self.condensed.ranks[first..] {
            let ((n_rows, sum), group) =
                (std::mem::take(&mut self.in_channel[rank as usize]), &mut self.by_rank[rank as usize]);
            self.present.extend((group.n_rows == 0).then_some(rank as usize));
            group.n_rows += if counts_rows { n_rows } else { 0 };
            group.amount += sum.to_f64();
            self.condensed.amounts.push(sum);
        }
        self.condensed.end_channel();
    }

    /// Those of `cuts` that have `min_leaf` rows on each side.
    fn leave_enough_rows(&self, min_leaf: usize, cuts: Span) -> Span {
        let sizes = self.order.iter().map(|&group| self.by_rank[group].n_rows as usize);
        let too_few = |sum: &mut usize, size| {
            *sum += size;
            (*sum < min_leaf).then_some(())
        };
        let (left, right) = (sizes.clone().scan(0, too_few).count(), sizes.rev().scan(0, too_few).count());
        Span { first: cuts.first.max(left as i32), last: cuts.last.min((self.order.len() - right) as i32 - 2) }
    }

    /// A pooled level has given its rows to the pool.
    fn group_of(&self, rank: usize) -> usize {
        if self.by_rank[rank].n_rows == 0 { self.pool } else { rank }
    }

    /// Lists the channels to order by, and returns how many there are.
    fn choose_channels(&mut self, totals: &[f64]) -> usize {
        self.channels.clear();
        self.channels.extend(0..totals.len());
        self.channels.sort_by(|&a, &b| totals[b].total_cmp(&totals[a]));
        // One channel's order is the reverse of the other's.
        if totals.len() == 2 { 1 } else { totals.len().min(MAX_ORDERS) }
    }

    fn order_by(&mut self, channel: usize) {
        self.order.iter().for_each(|&group| self.by_rank[group].hits = 0.0);
        let Condensed { ranks, amounts, ends } = &self.condensed;
        for entry in channel_positions(ends, channel) {
            let group = self.group_of(ranks[entry] as usize);
            self.by_rank[group].hits += amounts[entry].to_f64();
        }
        let share = |group: usize| self.by_rank[group].hits / self.by_rank[group].amount;
        self.order.sort_unstable_by(|&a, &b| share(a).total_cmp(&share(b)).then(a.cmp(&b)));
    }

    /// The share of the variance between the groups that chance does not explain, as in an analysis of variance.
    fn reliability(&self, node: &NodeRows<A>, channel: usize) -> f64 {
        let groups = self.order.iter().map(|&group| &self.by_rank[group]);
        let total: f64 = node.totals().iter().sum();
        let mean = node.totals()[channel] / total;
        let variance = if node.paired {
            let squares = node.channel(channel).enumerate().map(|(row, entry)| {
                let weight = row_weight(node, row);
                weight * (node.amounts[entry].to_f64() / weight - mean).powi(2)
            });
            squares.sum::<f64>() / total
        } else {
            mean * (1.0 - mean)
        };
        let between: f64 = groups.clone().map(|group| group.amount * (group.hits / group.amount - mean).powi(2)).sum();
        let by_chance: f64 =
            groups.map(|group| variance * group.squared_weights * (1.0 / group.amount - 1.0 / total)).sum();
        // By chance, `between` is a scaled chi-squared, whose deviation is √(2 / freedom) of its mean.
        let margin = 1.0 + CHANCE_MARGIN * (2.0 / (self.order.len() - 1) as f64).sqrt();
        if between > 0.0 { 1.0 - by_chance * margin / between } else { 0.0 }
    }

    fn place(&mut self) {
        self.order.iter().zip(0..).for_each(|(&group, position)| self.by_rank[group].position = position);
        for &rank in &self.present {
            self.by_rank[rank].position = self.by_rank[self.group_of(rank)].position;
        }
        self.positions.clear();
        self.positions.extend(self.condensed.ranks.iter().map(|&rank| self.by_rank[rank as usize].position));
    }

    /// The levels on the `listed` side of `cut`, and the side of the missing cells if there are any.
    fn divide(&self, cut: i32, listed: Side) -> (LevelSet, Option<Side>) {
        let side = |rank: usize| Side::right_if(self.by_rank[rank].position > cut);
        let levels = self.present.iter().filter(|&&rank| rank != MISSING as usize && side(rank) == listed);
        let missing = (self.present[0] == MISSING as usize).then(|| side(MISSING as usize));
        (LevelSet { codes: levels.map(|&rank| rank as u32 - 1).collect(), side: listed }, missing)
    }

    fn clear(&mut self) {
        self.present.drain(..).chain([self.pool]).for_each(|group| self.by_rank[group] = Group::default());
        self.order.clear();
    }
}

fn row_weight<A: Amount>(node: &NodeRows<A>, row: usize) -> f64 {
    let second = if node.paired { node.amounts[node.n_rows + row] } else { A::default() };
    (node.amounts[row] + second).to_f64()
}
