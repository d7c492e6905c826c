//! The loss of many cuts at once. A side's loss is its weight times its impurity, and a cut's is the sum of its sides'.

use fearless_simd::{Simd, SimdBase, SimdMask, dispatch, f64x8};

use super::tally::Table;
use super::{Amount, Rules};
use crate::Criterion;

/// Cuts are scored this many at a time.
pub(super) const LANES: usize = 8;

/// An impurity, as a fold over one side's channels. `weight` is the sum of the channels so far.
trait Impurity {
    fn add<S: Simd>(state: f64x8<S>, weight: f64x8<S>, amount: f64x8<S>) -> f64x8<S>;
    fn loss<S: Simd>(state: f64x8<S>, weight: f64x8<S>) -> f64x8<S>;
}

/// The state counts pairs from different channels, which unlike `1 - Σ p²` subtracts nothing.
struct Gini;

impl Impurity for Gini {
    #[inline(always)]
    fn add<S: Simd>(pairs: f64x8<S>, weight: f64x8<S>, amount: f64x8<S>) -> f64x8<S> {
        pairs + weight * amount
    }

    #[inline(always)]
    fn loss<S: Simd>(pairs: f64x8<S>, weight: f64x8<S>) -> f64x8<S> {
        (pairs + pairs) / weight.max(1.0)
    }
}

struct Entropy;

impl Impurity for Entropy {
    #[inline(always)]
    fn add<S: Simd>(sum: f64x8<S>, _: f64x8<S>, amount: f64x8<S>) -> f64x8<S> {
        sum + amount * log2(amount.max(1.0))
    }

    #[inline(always)]
    fn loss<S: Simd>(sum: f64x8<S>, weight: f64x8<S>) -> f64x8<S> {
        (weight * log2(weight.max(1.0)) - sum).max(0.0)
    }
}

struct ClassificationError;

impl Impurity for ClassificationError {
    #[inline(always)]
    fn add<S: Simd>(largest: f64x8<S>, _: f64x8<S>, amount: f64x8<S>) -> f64x8<S> {
        largest.max(amount)
    }

    #[inline(always)]
    fn loss<S: Simd>(largest: f64x8<S>, weight: f64x8<S>) -> f64x8<S> {
        weight - largest
    }
}

/// Runs `$work` with `$simd` as the instruction set and `$I` as the impurity.
macro_rules! specialised {
    ($rules:expr, |$simd:ident, $I:ident| $work:expr) => {
        match $rules.criterion {
            Criterion::Gini => dispatch!($rules.level, $simd => { type $I = Gini; $work }),
            Criterion::Entropy => dispatch!($rules.level, $simd => { type $I = Entropy; $work }),
            Criterion::ClassificationError => dispatch!($rules.level, $simd => { type $I = ClassificationError; $work }),
        }
    };
}

/// The losses of both sides, where `left_of` gives a channel's amounts on the left.
#[inline(always)]
fn sides<S: Simd, I: Impurity>(simd: S, totals: &[f64], left_of: impl Fn(usize) -> f64x8<S>) -> [f64x8<S>; 2] {
    let [mut left, mut right, mut left_weight, mut right_weight] = [f64x8::splat(simd, 0.0); 4];
    for (channel, &total) in totals.iter().enumerate() {
        let on_left = left_of(channel);
        let on_right = f64x8::splat(simd, total) - on_left;
        (left, right) = (I::add(left, left_weight, on_left), I::add(right, right_weight, on_right));
        (left_weight, right_weight) = (left_weight + on_left, right_weight + on_right);
    }
    [I::loss(left, left_weight), I::loss(right, right_weight)]
}

/// The loss of a node that is not split.
pub(super) fn of_node(rules: &Rules<'_>, totals: &[f64]) -> f64 {
    specialised!(rules, |simd, I| sides::<_, I>(
        simd,
        totals,
        #[inline(always)]
        |_| f64x8::splat(simd, 0.0)
    )[1][0])
}

/// The loss on each side of each cut of a table.
#[derive(Default)]
pub(super) struct Losses {
    left: Vec<f64>,
    right: Vec<f64>,
}

impl Losses {
    /// The place of the lowest of the `cuts` whose loss, times `discount`, is at most `lowest`.
    #[inline]
    pub(super) fn lowest_cut_within(&self, rules: &Rules<'_>, cuts: &[i32], lowest: f64, discount: f64) -> usize {
        dispatch!(rules.level, simd => {
            let mut best = u64::MAX;
            for (first, cuts) in (0..).step_by(64).zip(cuts.chunks(64)) {
                let mut tied = 0;
                for at in (0..cuts.len()).step_by(LANES) {
                    let losses = load(simd, &self.left, first + at) + load(simd, &self.right, first + at);
                    tied |= (losses * discount).simd_le(lowest).to_bitmask() << at;
                }
                tied &= u64::MAX >> (64 - cuts.len());
                while tied != 0 {
                    let at = tied.trailing_zeros() as usize;
                    (best, tied) = (best.min((cuts[at] as u64) << 32 | (first + at) as u64), tied & (tied - 1));
                }
            }
            best as u32 as usize
        })
    }

    /// Scores every cut, and returns the lowest loss.
    #[inline]
    pub(super) fn score<A: Amount>(&mut self, rules: &Rules<'_>, table: &Table<A>, totals: &[f64]) -> f64 {
        if self.left.len() < table.stride + LANES {
            self.left.resize(table.stride + LANES, 0.0);
            self.right.resize(table.stride + LANES, 0.0);
        }
        specialised!(rules, |simd, I| self.score_with::<_, I, A>(simd, table, totals))
    }

    #[inline(always)]
    fn score_with<S: Simd, I: Impurity, A: Amount>(&mut self, simd: S, table: &Table<A>, totals: &[f64]) -> f64 {
        let mut lowest = f64x8::splat(simd, f64::INFINITY);
        for at in (0..table.cuts().len()).step_by(LANES) {
            let [left, right] = sides::<S, I>(
                simd,
                totals,
                #[inline(always)]
                |channel| load(simd, &table.left, channel * table.stride + at),
            );
            left.store_slice(&mut self.left[at..at + LANES]);
            right.store_slice(&mut self.right[at..at + LANES]);
            lowest = lowest.min(left + right);
        }
        lowest.reduce_min()
    }

    /// Lists the gaps, each numbered by the cut before it, inside which a cut's loss could be at most `ceiling`.
    pub(super) fn gaps_below<A: Amount>(
        &self,
        rules: &Rules<'_>,
        table: &Table<A>,
        totals: &[f64],
        ceiling: f64,
        gaps: &mut Vec<u32>,
    ) {
        let n_gaps = table.cuts().len() - 1;
        gaps.clear();
        specialised!(rules, |simd, I| for at in (0..n_gaps).step_by(LANES) {
            let mut open = self.floors::<_, I, A>(simd, table, totals, at).simd_le(ceiling).to_bitmask();
            while open != 0 {
                gaps.push(at as u32 + open.trailing_zeros());
                open &= open - 1;
            }
        });
        gaps.truncate(gaps.partition_point(|&gap| (gap as usize) < n_gaps));
    }

    /// A lower bound on the loss inside each gap from `at` on, apart from the cuts at its ends.
    #[inline(always)]
    fn floors<S: Simd, I: Impurity, A: Amount>(
        &self,
        simd: S,
        table: &Table<A>,
        totals: &[f64],
        at: usize,
    ) -> f64x8<S> {
        if totals.len() != 2 {
            // Rows never lower the loss of the side that they join, so leave the gap's rows out.
            return load(simd, &self.left, at) + load(simd, &self.right, at + 1);
        }
        // The loss is concave, so it is least at a corner: where one channel has crossed the gap and the other has not.
        let mut floor = f64x8::splat(simd, f64::INFINITY);
        for crossed in 0..2 {
            let [left, right] = sides::<S, I>(
                simd,
                &totals[..2],
                #[inline(always)]
                |channel| load(simd, &table.left, channel * table.stride + at + usize::from(channel == crossed)),
            );
            floor = floor.min(left + right);
        }
        floor
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, cells: &[f64], at: usize) -> f64x8<S> {
    f64x8::from_slice(simd, &cells[at..at + LANES])
}

#[inline(always)]
fn log2<S: Simd>(mut x: f64x8<S>) -> f64x8<S> {
    for lane in x.as_mut_array() {
        *lane = tamiz_core::simd::ln(*lane) * std::f64::consts::LOG2_E;
    }
    x
}
