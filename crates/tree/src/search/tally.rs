//! Each channel's amount on the left of each of some cuts.

use std::ops::{Add, Sub};

use fearless_simd::{Level, Select, Simd, SimdBase, SimdInt, SimdIntElement, dispatch};

use super::scan::Span;

/// Rows of the table are padded to a multiple of this, which is the most lanes that a vector has.
const ALIGN: usize = 16;

/// Up to this many cuts, comparing each entry with all of them beats a histogram.
const FEW_CUTS: usize = 32;

/// From this many entries in a channel, a single cut is tallied across entries and not across cuts.
const LONG_CHANNEL: usize = 32;

/// A whole-number weight: `i32` for copies of unweighted rows, and `i64` for scaled weights.
pub(crate) trait Amount:
    SimdIntElement + Copy + Default + From<i32> + Add<Output = Self> + Sub<Output = Self> + Send + Sync
{
    const COUNTS_COPIES: bool;
    type Vector<S: Simd>: SimdInt<S, Element = Self>;

    /// Exact from 0 to 2^52.
    fn to_f64(self) -> f64;

    /// Rounds a number from 0 to 2^51.
    fn nearest(number: f64) -> Self;

    /// The inverse of `to_f64`.
    fn whole(number: f64) -> Self;
}

impl Amount for i32 {
    const COUNTS_COPIES: bool = true;
    type Vector<S: Simd> = S::i32s;

    #[inline(always)]
    fn to_f64(self) -> f64 {
        self.into()
    }

    fn nearest(number: f64) -> Self {
        i64::nearest(number) as i32
    }

    fn whole(number: f64) -> Self {
        number as i32
    }
}

/// From here to its double, the low bits of an `f64` count in ones. Unlike a cast, using that vectorises on any CPU.
const TWO_TO_52: f64 = (1u64 << 52) as f64;

impl Amount for i64 {
    const COUNTS_COPIES: bool = false;
    type Vector<S: Simd> = S::i64s;

    #[inline(always)]
    fn to_f64(self) -> f64 {
        f64::from_bits(TWO_TO_52.to_bits() | self.cast_unsigned()) - TWO_TO_52
    }

    #[inline(always)]
    fn nearest(number: f64) -> Self {
        tamiz_core::simd::nearest(number)
    }

    fn whole(number: f64) -> Self {
        number as i64
    }
}

/// The positions of one channel's entries, given where each channel ends.
#[inline]
pub(super) fn channel_positions(ends: &[u32], channel: usize) -> std::ops::Range<usize> {
    channel.checked_sub(1).map_or(0, |before| ends[before] as usize)..ends[channel] as usize
}

/// Ranks and amounts, channel after channel.
#[derive(Clone, Copy)]
pub(super) struct Entries<'a, A> {
    pub(super) ranks: &'a [i32],
    pub(super) amounts: &'a [A],
    pub(super) ends: &'a [u32],
    /// Each channel's amount that is left of every cut, besides its entries. Empty for none.
    pub(super) base: &'a [f64],
}

impl<'a, A> Entries<'a, A> {
    /// Each channel's ranks, amounts and base.
    #[inline(always)]
    fn channels(self) -> impl Iterator<Item = (&'a [i32], &'a [A], f64)> {
        let mut start = 0;
        self.ends.iter().enumerate().map(
            #[inline(always)]
            move |(channel, &end)| {
                let range = std::mem::replace(&mut start, end as usize)..end as usize;
                (&self.ranks[range.clone()], &self.amounts[range], self.base.get(channel).copied().unwrap_or(0.0))
            },
        )
    }
}

/// A row for each channel and a column for each cut. Padding columns repeat a real cut.
#[derive(Default)]
pub(super) struct Table<A> {
    cuts: Vec<i32>,
    n_cuts: usize,
    n_channels: usize,
    pub(super) left: Vec<f64>,
    pub(super) stride: usize,
    histogram: Vec<A>,
}

impl<A: Amount> Table<A> {
    #[inline(always)]
    pub(super) fn cuts(&self) -> &[i32] {
        &self.cuts[..self.n_cuts]
    }

    /// Each channel's amount left of the cut in column `at`.
    #[inline]
    pub(super) fn left_of(&self, at: usize) -> impl Iterator<Item = f64> {
        (0..self.n_channels).map(move |channel| self.left[channel * self.stride + at])
    }

    /// Tallies a cut at the rank of each of the first `n_rows` entries, moved into `span` if it is outside.
    #[inline]
    pub(super) fn tally_at_ranks(&mut self, level: Level, entries: Entries<'_, A>, n_rows: usize, span: Span) {
        self.reshape(n_rows, entries.ends.len());
        dispatch!(level, simd => {
            self.cuts[self.stride - ALIGN..self.stride].fill(span.last);
            for (cut, &rank) in self.cuts.iter_mut().zip(&entries.ranks[..n_rows]) {
                *cut = rank.max(span.first).min(span.last);
            }
            self.compare_with_all(simd, entries);
        });
    }

    /// Tallies cuts `2^shift` apart from the first of `span`, and its last.
    #[inline]
    pub(super) fn tally_on_grid(&mut self, level: Level, entries: Entries<'_, A>, span: Span, shift: u32) {
        let width = (span.last - span.first) as u32;
        self.reshape(((width + (1 << shift) - 1) >> shift) as usize + 1, entries.ends.len());
        dispatch!(level, simd => {
            let last_step = self.n_cuts as u32 - 1;
            for (cuts, first) in self.cuts[..self.stride].as_chunks_mut::<ALIGN>().0.iter_mut().zip((0..).step_by(ALIGN)) {
                let step = |lane: usize| (first + lane as u32).min(last_step);
                *cuts = std::array::from_fn(|lane| span.first + (step(lane) << shift).min(width) as i32);
            }
            if self.n_cuts == 1 && entries.ranks.len() >= LONG_CHANNEL * entries.ends.len() {
                self.compare_with_one(entries, span.first);
            } else if self.n_cuts <= FEW_CUTS {
                self.compare_with_all(simd, entries);
            } else {
                self.count_into_bins(simd, entries, span, shift);
            }
        });
    }

    #[inline(always)]
    fn reshape(&mut self, n_cuts: usize, n_channels: usize) {
        (self.n_cuts, self.n_channels, self.stride) = (n_cuts, n_channels, n_cuts.next_multiple_of(ALIGN));
        // The gaps are bounded by reading one column ahead.
        let n_cells = self.stride * n_channels + ALIGN;
        if self.left.len() < n_cells {
            self.left.resize(n_cells, 0.0);
            self.cuts.resize(n_cells, 0);
        }
    }

    #[inline(always)]
    fn compare_with_one(&mut self, entries: Entries<'_, A>, cut: i32) {
        for ((ranks, amounts, base), row) in entries.channels().zip(self.left.as_chunks_mut::<ALIGN>().0) {
            let mut sum = A::default();
            for (&rank, &amount) in ranks.iter().zip(amounts) {
                sum += if rank <= cut { amount } else { A::default() };
            }
            *row = [base + sum.to_f64(); ALIGN];
        }
    }

    /// Holds the cuts in vector lanes and streams the entries past them: no sort, no scatter and no branch.
    #[inline(always)]
    fn compare_with_all<S: Simd>(&mut self, simd: S, entries: Entries<'_, A>) {
        let lanes = A::Vector::<S>::LEN;
        let (mut done, n_columns) = (0, self.n_cuts.next_multiple_of(super::loss::LANES));
        while done < n_columns {
            done += match (n_columns - done).div_ceil(lanes) {
                1 => self.compare_with_some::<S, 1>(simd, entries, done),
                2 => self.compare_with_some::<S, 2>(simd, entries, done),
                3 => self.compare_with_some::<S, 3>(simd, entries, done),
                _ => self.compare_with_some::<S, 4>(simd, entries, done),
            };
        }
    }

    /// Fills `N` vectors of columns from `first` on, and returns how many columns that is.
    #[inline(always)]
    fn compare_with_some<S: Simd, const N: usize>(&mut self, simd: S, entries: Entries<'_, A>, first: usize) -> usize {
        let lanes = A::Vector::<S>::LEN;
        let zero = A::Vector::<S>::splat(simd, A::default());
        let mut cuts = [zero; N];
        for (vector, ranks) in cuts.iter_mut().zip(self.cuts[first..][..N * lanes].chunks_exact(lanes)) {
            *vector = A::Vector::<S>::from_fn(
                simd,
                #[inline(always)]
                |lane| ranks[lane].into(),
            );
        }
        for (channel, (ranks, amounts, base)) in entries.channels().enumerate() {
            let mut sums = [zero; N];
            for (&rank, &amount) in ranks.iter().zip(amounts) {
                let (rank, amount) = (A::Vector::<S>::splat(simd, rank.into()), A::Vector::<S>::splat(simd, amount));
                for (sum, cut) in sums.iter_mut().zip(&cuts) {
                    *sum += rank.simd_gt(*cut).select(zero, amount);
                }
            }
            let row = &mut self.left[channel * self.stride + first..][..N * lanes];
            for (cells, sum) in row.chunks_exact_mut(lanes).zip(&sums) {
                cells.iter_mut().zip(sum.as_slice()).for_each(|(cell, amount)| *cell = base + amount.to_f64());
            }
        }
        N * lanes
    }

    /// Bin `b` holds the ranks above cut `b - 1` and up to cut `b`. Ranks above the span go to a spare bin.
    #[inline(always)]
    fn count_into_bins<S: Simd>(&mut self, simd: S, entries: Entries<'_, A>, span: Span, shift: u32) {
        let (stride, round_up) = (self.stride, (1u32 << shift) - 1);
        self.histogram.clear();
        self.histogram.resize(stride + 1, A::default());
        let bin_of = |rank: i32| match rank > span.last {
            true => stride as u32,
            false => ((rank.max(span.first) - span.first) as u32 + round_up) >> shift,
        };
        for ((ranks, amounts, base), row) in entries.channels().zip(self.left.chunks_exact_mut(stride)) {
            let histogram = &mut self.histogram[..];
            let mut add = |bin: u32, amount: A| histogram[bin as usize] += amount;
            let ((rank_chunks, last_ranks), (amount_chunks, last_amounts)) =
                (ranks.as_chunks::<ALIGN>(), amounts.as_chunks::<ALIGN>());
            for (ranks, amounts) in rank_chunks.iter().zip(amount_chunks) {
                let bins: [u32; ALIGN] = std::array::from_fn(|lane| bin_of(ranks[lane]));
                std::hint::black_box(&bins).iter().zip(amounts).for_each(|(&bin, &amount)| add(bin, amount));
            }
            last_ranks.iter().zip(last_amounts).for_each(|(&rank, &amount)| add(bin_of(rank), amount));
            accumulate(simd, histogram, base, row);
        }
    }
}

/// Writes `base` plus the running sums of `bins` into `row`, and leaves those bins at zero.
#[inline(always)]
fn accumulate<S: Simd, A: Amount>(simd: S, bins: &mut [A], base: f64, row: &mut [f64]) {
    let (lanes, zero) = (A::Vector::<S>::LEN, A::default());
    let mut before = base;
    for (bins, cells) in bins.chunks_exact_mut(lanes).zip(row.chunks_exact_mut(lanes)) {
        let mut sums = A::Vector::<S>::from_slice(simd, bins);
        bins.fill(zero);
        sums += sums.shift_elements_right::<1>(zero);
        sums += sums.shift_elements_right::<2>(zero);
        sums += sums.shift_elements_right::<4>(zero);
        sums += sums.shift_elements_right::<8>(zero);
        cells.iter_mut().zip(sums.as_slice()).for_each(|(cell, sum)| *cell = before + sum.to_f64());
        before += sums.as_slice()[lanes - 1].to_f64();
    }
}
