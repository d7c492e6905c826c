//! Measuring a stretch of scored points with the most promising first, so that few others are still in reach.
//!
//! In the order that they come, about `k ln(n / k)` points would each be the best so far, and have to be measured.

use fearless_simd::{Simd, SimdBase, SimdMask, dispatch};
use tamiz_core::simd;

use super::kernel::{PANEL, Words};

/// The score of a lane that holds no point.
pub(super) const NO_POINT: i32 = i32::MIN;

/// With this many groups for each neighbour, about a fifth more points than are wanted reach the bar.
const GROUPS_PER_NEIGHBOR: usize = 3;

/// The groups of the smallest bar, which are the lanes of the widest vector.
const FEW_GROUPS: usize = 16;

#[derive(Debug, Default)]
pub(super) struct Shortlist {
    peaks: Vec<[i32; FEW_GROUPS]>,
    /// The panels that have points to list, and a bit for each of those points.
    hits: Vec<(u32, u64)>,
}

/// One query's side of a stretch.
pub(super) struct Stretch<'a> {
    /// A higher score is nearer.
    pub(super) scores: &'a [Words],
    /// The number of neighbours wanted.
    pub(super) count: usize,
    /// The least score that is in reach.
    pub(super) limit: i32,
    /// The most points that are worth measuring after the promising ones.
    pub(super) patience: usize,
}

impl Shortlist {
    /// Hands each point in reach to `measure`, which returns the limit if that has changed.
    /// Returns the last limit, or how many points were left if that is more than the patience.
    #[inline]
    pub(super) fn measure(
        &mut self,
        Stretch { scores, count, mut limit, patience }: Stretch<'_>,
        mut measure: impl FnMut(usize) -> Option<i32>,
    ) -> Result<i32, usize> {
        let bar = dispatch!(simd::level(), _ => self.bar(scores, count));
        for (lowest, highest, patience) in [(bar, i32::MAX, usize::MAX), (NO_POINT, bar.saturating_sub(1), patience)] {
            let lowest = lowest.max(limit).max(NO_POINT + 1);
            if lowest > highest {
                continue;
            }
            let n_hits = dispatch!(simd::level(), simd => self.list(simd, scores, lowest, highest));
            if n_hits > patience {
                return Err(n_hits);
            }
            let mut next = 0;
            for _ in 0..n_hits {
                let (panel, hits) = &mut self.hits[next];
                let (panel, lane) = (*panel as usize, hits.trailing_zeros() as usize);
                *hits &= *hits - 1;
                next += usize::from(*hits == 0);
                if scores[panel].0[lane] >= limit {
                    limit = measure(panel * PANEL + lane).unwrap_or(limit);
                }
            }
        }
        Ok(limit)
    }

    /// A score that at least `count` points reach: the `count`-th highest of the best scores of some groups.
    #[inline(always)]
    fn bar(&mut self, scores: &[Words], count: usize) -> i32 {
        if count > scores.len() * PANEL / GROUPS_PER_NEIGHBOR {
            return NO_POINT;
        }
        let n_parts = (count * GROUPS_PER_NEIGHBOR).div_ceil(FEW_GROUPS).min(scores.len());
        self.peaks.clear();
        for part in 0..n_parts {
            let mut peaks = [NO_POINT; FEW_GROUPS];
            for Words(panel) in scores[part..].iter().step_by(n_parts) {
                let [a, b, c, d] = panel.as_chunks::<FEW_GROUPS>().0 else { continue };
                peaks = std::array::from_fn(|at| peaks[at].max(a[at].max(b[at]).max(c[at].max(d[at]))));
            }
            self.peaks.push(peaks);
        }
        match self.peaks.as_mut_slice() {
            // Comparing all pairs takes no branch.
            [peaks] => {
                let mut n_as_high = [0; FEW_GROUPS];
                for &peak in &*peaks {
                    n_as_high = std::array::from_fn(|at| n_as_high[at] + i32::from(peak >= peaks[at]));
                }
                let mut bar = NO_POINT;
                for (&peak, n_as_high) in peaks.iter().zip(n_as_high) {
                    bar = bar.max(if n_as_high >= count as i32 { peak } else { NO_POINT });
                }
                bar
            }
            many => match many.as_flattened_mut() {
                peaks if peaks.len() < count => NO_POINT,
                peaks => *peaks.select_nth_unstable(peaks.len() - count).1,
            },
        }
    }

    /// Lists the scores from `lowest` to `highest`, and returns how many they are.
    #[inline(always)]
    fn list<S: Simd>(&mut self, simd: S, scores: &[Words], lowest: i32, highest: i32) -> usize {
        self.hits.resize(scores.len(), (0, 0));
        let (mut n_panels, mut n_hits) = (0, 0);
        for (Words(scores), panel) in scores.iter().zip(0..) {
            let mut hits = 0;
            for (at, scores) in scores.chunks_exact(S::i32s::LEN).enumerate() {
                let scores = S::i32s::from_slice(simd, scores);
                hits |= (scores.simd_ge(lowest) & scores.simd_le(highest)).to_bitmask() << (at * S::i32s::LEN);
            }
            self.hits[n_panels] = (panel, hits);
            (n_panels, n_hits) = (n_panels + usize::from(hits != 0), n_hits + hits.count_ones() as usize);
        }
        n_hits
    }
}
