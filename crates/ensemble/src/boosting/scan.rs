//! The best cut along a list of bins. Vectors rule out most cuts, and the few others are scored one by one.

use fearless_simd::{Bytes, Simd, SimdBase, SimdCombine, SimdMask, SimdSplit, f64x8, i64x2, i64x8, u64x8};
use tamiz_core::simd;

use super::histogram::{Sums, four};
use super::split::Judge;

/// Cuts are scored this many at a time, so a list of bins is followed by up to this many that are not used.
pub(super) const CUTS: usize = 8;

/// The best of some cuts.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    pub(super) score: f64,
    pub(super) place: usize,
    pub(super) left: Sums,
}

impl Judge {
    /// The best cut after one of the first `n_cuts` bins, if it beats `to_beat`. `start` is left of them all.
    #[inline(always)]
    pub(super) fn best_cut<S: Simd>(
        self,
        simd: S,
        bins: &[Sums],
        n_cuts: usize,
        [start, total]: [Sums; 2],
        to_beat: f64,
    ) -> Option<Cut> {
        let (mut before, mut best) = (four(simd, &[start; 4]), Cut { score: to_beat, place: usize::MAX, left: start });
        let mut bar = Bar::new(self, total, to_beat);
        for (first, bins) in (0..).step_by(CUTS).zip(bins[..n_cuts.next_multiple_of(CUTS)].as_chunks::<CUTS>().0) {
            let [gradients, packed] = running_sums(simd, bins, &mut before);
            let n_left = packed & ((1 << self.count_bits) - 1);
            let leaves_enough = n_left.simd_le(self.rows(total) - self.min_rows).to_bitmask();
            if leaves_enough == 0 {
                break;
            }
            let is_allowed = leaves_enough & n_left.simd_ge(self.min_rows).to_bitmask();
            let mut hopeful = is_allowed & bar.is_passed(self, gradients, packed);
            if hopeful == 0 {
                continue;
            }
            while hopeful != 0 {
                let lane = hopeful.trailing_zeros() as usize % CUTS;
                let left = Sums([gradients[lane], packed[lane]]);
                let cut = Cut { score: self.score(left) + self.score(total - left), place: first + lane, left };
                best = std::hint::select_unpredictable((cut.place < n_cuts) & (cut.score > best.score), cut, best);
                hopeful &= hopeful - 1;
            }
            bar = Bar::new(self, total, best.score);
        }
        (best.place < n_cuts).then_some(best)
    }
}

/// A score to beat, in a form that needs no division for each cut.
///
/// Let the sides have weights `a` and `b`, each its hessian plus `l2`, and let `m` be the leaf's gradient over `a + b`.
/// With `g` on the left, the score without the cap is `(a + b) (m² + (g - a m)² / (a b))`. The cap only lowers it.
#[derive(Clone, Copy)]
struct Bar {
    mean: f64,
    /// `a + b`, less `l2`.
    rest: f64,
    height: f64,
}

impl Bar {
    #[inline(always)]
    fn new(judge: Judge, total: Sums, score: f64) -> Self {
        let rest = judge.hessian(total) + judge.l2;
        let mean = total.0[0] as f64 / (rest + judge.l2);
        Self { mean, rest, height: score / (rest + judge.l2) - mean * mean }
    }

    /// A bit for each cut that could beat the score.
    #[inline(always)]
    fn is_passed<S: Simd>(self, judge: Judge, gradients: i64x8<S>, packed: i64x8<S>) -> u64 {
        let hessians = to_floats((packed.bitcast::<u64x8<S>>() >> judge.count_bits).bitcast());
        let (left, right) = (hessians + judge.l2, self.rest - hessians);
        let excess = to_floats(gradients) - left * self.mean;
        (excess * excess).simd_gt(left * right * self.height).to_bitmask()
    }
}

/// Both halves of the sums up to each of `bins`. `before` holds the sum of the earlier bins four times, and moves on.
#[inline(always)]
fn running_sums<S: Simd>(simd: S, bins: &[Sums; CUTS], before: &mut i64x8<S>) -> [i64x8<S>; 2] {
    // Narrower vectors would shift across registers, which is slower than adding bin by bin.
    if S::i64s::LEN == CUTS { by_shifts(simd, bins, before) } else { bin_by_bin(simd, bins, before) }
}

#[inline(always)]
fn bin_by_bin<S: Simd>(simd: S, bins: &[Sums; CUTS], before: &mut i64x8<S>) -> [i64x8<S>; 2] {
    let (mut sum, mut running) = (before.split().0.split().0, [i64x2::splat(simd, 0); CUTS]);
    for (running, bin) in running.iter_mut().zip(bins) {
        sum += i64x2::load_array_ref(simd, &bin.0);
        *running = sum;
    }
    *before = i64x8::block_splat(sum);
    let [a, b, c, d, e, f, g, h] = running;
    [
        a.zip_low(b).combine(c.zip_low(d)).combine(e.zip_low(f).combine(g.zip_low(h))),
        a.zip_high(b).combine(c.zip_high(d)).combine(e.zip_high(f).combine(g.zip_high(h))),
    ]
}

#[inline(always)]
fn by_shifts<S: Simd>(simd: S, bins: &[Sums; CUTS], before: &mut i64x8<S>) -> [i64x8<S>; 2] {
    let halves = bins.as_chunks::<4>().0;
    let (low, high) = (four_by_shifts(simd, &halves[0], before), four_by_shifts(simd, &halves[1], before));
    [low.unzip_low(high), low.unzip_high(high)]
}

#[inline(always)]
fn four_by_shifts<S: Simd>(simd: S, bins: &[Sums; 4], before: &mut i64x8<S>) -> i64x8<S> {
    let mut sums = four(simd, bins);
    sums += sums.shift_elements_right::<2>(0);
    sums += sums.shift_elements_right::<4>(0);
    let running = sums + *before;
    *before += i64x8::block_splat(sums.split().1.split().1);
    running
}

/// Undoes [`simd::nearest`].
#[inline(always)]
fn to_floats<S: Simd>(whole: i64x8<S>) -> f64x8<S> {
    (whole + simd::ROUNDER.to_bits().cast_signed()).bitcast::<f64x8<S>>() - simd::ROUNDER
}

#[cfg(test)]
mod tests {
    use fearless_simd::{SimdBase, dispatch};
    use tamiz_core::random::{self, Rng};

    use super::{CUTS, Sums, bin_by_bin, by_shifts, four, simd};

    #[test]
    fn both_ways_give_the_plain_running_sums_on_any_processor() {
        let mut generator = random::stream(1, 0);
        let [start, bins @ ..]: [Sums; 1 + 3 * CUTS] = std::array::from_fn(|_| Sums(generator.random()));
        dispatch!(simd::level(), simd => for way in [by_shifts, bin_by_bin] {
            let (mut before, mut plain) = (four(simd, &[start; 4]), start);
            for bins in bins.as_chunks().0 {
                let [gradients, packed] = way(simd, bins, &mut before);
                for (at, &bin) in bins.iter().enumerate() {
                    plain = plain + bin;
                    assert_eq!(Sums([gradients.as_slice()[at], packed.as_slice()[at]]), plain);
                }
            }
        });
    }
}
