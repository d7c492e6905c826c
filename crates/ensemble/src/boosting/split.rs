//! The best split of a leaf, from its histogram.
//!
//! A side with gradient `G` and hessian `H` takes the step `v = -G / (H + l2)`, capped, and so lowers the loss by half of
//! `-2 G v - (H + l2) v²`. A split's gain is that of its sides less that of the leaf.

use fearless_simd::dispatch;
use tamiz_core::simd;
use tamiz_tree::Side;

use super::binned::{Binned, Feature, Group};
use super::edges::Edges;
use super::histogram::{Histogram, Sums};

/// A level needs this many rows in the leaf to be placed by its own gradient. The rarer ones move together.
const ROWS_TO_STAND_ALONE: i64 = 10;

/// Levels are ordered by their step, shrunk as if each had this many more rows of no gradient.
const LEVEL_SHRINKAGE: f64 = 10.0;

/// A gain below this share of the leaf's own score is rounding.
const ROUNDING: f64 = 1e-12;

/// The settings of a split, in the fixed-point units of one tree.
#[derive(Debug, Clone, Copy)]
pub(super) struct Judge {
    pub(super) count_bits: u32,
    pub(super) min_rows: i64,
    pub(super) l2: f64,
    pub(super) cap: f64,
}

#[derive(Debug, Clone)]
pub(super) struct Candidate {
    pub(super) feature: usize,
    pub(super) gain: f64,
    pub(super) left: Sums,
    /// The bins up to this place go left.
    pub(super) place: usize,
    /// For a categorical column, each bin's place.
    pub(super) places: Option<Vec<u8>>,
    /// `None` if the leaf has no missing cell.
    pub(super) missing: Option<Side>,
}

/// The running sums of a scan, and the score of each cut.
pub(super) struct Scan {
    running: [[i64; 264]; 2],
    scores: [i64; 264],
}

impl Default for Scan {
    fn default() -> Self {
        Self { running: [[0; 264]; 2], scores: [0; 264] }
    }
}

impl Judge {
    #[inline(always)]
    pub(super) fn rows(self, sums: Sums) -> i64 {
        sums.0[1] & ((1 << self.count_bits) - 1)
    }

    #[inline(always)]
    pub(super) fn hessian(self, sums: Sums) -> f64 {
        (sums.0[1] >> self.count_bits) as f64
    }

    /// A side's score as a fraction, so that a cut needs only one division.
    #[inline(always)]
    fn score(self, sums: Sums) -> (f64, f64) {
        let (pull, weight) = ((sums.0[0] as f64).abs(), self.hessian(sums) + self.l2);
        let taken = if pull < self.cap * weight { pull } else { self.cap * weight };
        (taken * (pull + pull - taken), weight)
    }

    /// The best split among the group's features that are `allowed`. A tie goes to the first, and then the lower bin.
    pub(super) fn best(
        self,
        binned: &Binned,
        group: &Group,
        histogram: &mut Histogram,
        total: Sums,
        allowed: &[bool],
        scan: &mut Scan,
    ) -> Option<Candidate> {
        let (numerator, denominator) = self.score(total);
        let (unsplit, mut best) = (numerator / denominator, None);
        let mut to_beat = unsplit * (1.0 + ROUNDING);
        dispatch!(simd::level(), _ => for &index in group.features.iter().filter(|&&index| allowed[index]) {
            let feature = &binned.features[index];
            let bins = &mut histogram[feature.lane - group.lanes.start][feature.values()];
            if let Some(implied) = feature.implied {
                bins[implied] = Sums::default();
                bins[implied] = bins.iter().fold(total, |rest, &bin| rest - bin);
            }
            let (present, gaps) = bins.split_at(feature.edges.n_bins());
            let gaps = gaps.first().copied().filter(|&gaps| self.rows(gaps) > 0);
            let ordered = self.order_levels(feature, present, total);
            let present = ordered.as_ref().map_or(present, |(sums, _)| sums);
            for (missing, start) in [Some((gaps.map(|_| Side::Right), Sums::default())), gaps.map(|gaps| (Some(Side::Left), gaps))].into_iter().flatten() {
                if let Some((score, place, left)) = self.best_cut(present, start, total, to_beat, scan) {
                    to_beat = score;
                    let places = ordered.as_ref().map(|(_, places)| places.clone());
                    best = Some(Candidate { feature: index, gain: score - unsplit, left, place, places, missing });
                }
            }
        });
        best
    }

    /// The score, place and left sums of the best cut, if it beats `to_beat`.
    #[inline(always)]
    fn best_cut(
        self,
        bins: &[Sums],
        start: Sums,
        total: Sums,
        to_beat: f64,
        scan: &mut Scan,
    ) -> Option<(f64, usize, Sums)> {
        let ([gradients, hessians], mut left) = (&mut scan.running, start);
        for ((gradient, hessian), &bin) in gradients.iter_mut().zip(&mut *hessians).zip(bins) {
            left = left + bin;
            [*gradient, *hessian] = left.0;
        }
        // The padding has no rows on its left, and so scores 0.
        hessians[bins.len()..bins.len() + 8].fill(0);
        let (n_chunks, mut highest) = (bins.len().div_ceil(8), [0; 8]);
        let chunks = scan
            .scores
            .as_chunks_mut::<8>()
            .0
            .iter_mut()
            .zip(gradients.as_chunks::<8>().0)
            .zip(hessians.as_chunks::<8>().0);
        for ((scores, gradients), hessians) in chunks.take(n_chunks) {
            for lane in 0..8 {
                let left = Sums([gradients[lane], hessians[lane]]);
                let is_allowed = (self.rows(left) >= self.min_rows) & (self.rows(total - left) >= self.min_rows);
                let ((a, b), (c, d)) = (self.score(left), self.score(total - left));
                // The bits of a score sort as it does.
                scores[lane] = ((a * d + c * b) / (b * d)).to_bits().cast_signed() & -i64::from(is_allowed);
                highest[lane] = highest[lane].max(scores[lane]);
            }
        }
        let highest = std::hint::black_box(highest)
            .into_iter()
            .max()
            .filter(|&bits| f64::from_bits(bits.cast_unsigned()) > to_beat)?;
        let place = scan.scores.iter().position(|&score| score == highest)?;
        Some((f64::from_bits(highest.cast_unsigned()), place, Sums([gradients[place], hessians[place]])))
    }

    /// For a categorical column: the sums of its levels in the order to be cut, and each bin's place in that order.
    fn order_levels(self, feature: &Feature, bins: &[Sums], total: Sums) -> Option<(Vec<Sums>, Vec<u8>)> {
        let Edges::Levels { .. } = feature.edges else { return None };
        let stands_alone = |bin: &usize| self.rows(bins[*bin]) >= ROWS_TO_STAND_ALONE.min(self.min_rows);
        let pool = (0..bins.len()).filter(|bin| !stands_alone(bin)).fold(Sums::default(), |pool, bin| pool + bins[bin]);
        let mut order: Vec<(Option<usize>, Sums)> =
            (0..bins.len()).filter(stands_alone).map(|bin| (Some(bin), bins[bin])).chain([(None, pool)]).collect();
        let shrinkage = self.l2 + LEVEL_SHRINKAGE * self.hessian(total) / self.rows(total) as f64;
        let step = |sums: Sums| sums.0[0] as f64 / (self.hessian(sums) + shrinkage);
        order.sort_by(|a, b| step(a.1).total_cmp(&step(b.1)));

        let mut places = vec![order.iter().position(|(bin, _)| bin.is_none())? as u8; bins.len()];
        order
            .iter()
            .enumerate()
            .filter_map(|(place, (bin, _))| bin.zip(Some(place)))
            .for_each(|(bin, place)| places[bin] = place as u8);
        Some((order.into_iter().map(|(_, sums)| sums).collect(), places))
    }
}
