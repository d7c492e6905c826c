//! The best split of a leaf, from its histogram.
//!
//! A side with gradient `G` and hessian `H` takes the step `v = -G / (H + l2)`, capped, and so lowers the loss by half of
//! `-2 G v - (H + l2) v²`. A split's gain is that of its sides less that of the leaf.

use fearless_simd::{Simd, dispatch};
use tamiz_core::simd;
use tamiz_tree::Side;

use super::binned::{Feature, Group};
use super::edges::Edges;
use super::histogram::{Histogram, Sums};
use super::scan::{CUTS, Cut};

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
    /// The mean hessian of a row, where a row of weight 2 counts as two.
    pub(super) row_hessian: f64,
}

pub(super) struct Candidate<'a> {
    pub(super) feature: &'a Feature,
    pub(super) gain: f64,
    pub(super) left: Sums,
    /// The bins up to this place go left.
    place: usize,
    /// For a categorical column, each bin's place.
    places: Option<Vec<u8>>,
    /// `None` if the leaf has no missing cell.
    pub(super) missing: Option<Side>,
}

impl Candidate<'_> {
    /// Whether each bin goes left, with that of the gaps on the `missing` side.
    pub(super) fn goes_left(&self, missing: Side) -> [bool; 256] {
        let mut goes_left = [false; 256];
        match &self.places {
            None => goes_left[..=self.place].fill(true),
            Some(places) => {
                goes_left.iter_mut().zip(places).for_each(|(left, &own)| *left = usize::from(own) <= self.place)
            }
        }
        goes_left[self.feature.edges.n_bins()] = missing == Side::Left;
        goes_left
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

    #[inline(always)]
    pub(super) fn score(self, sums: Sums) -> f64 {
        let (pull, weight) = ((sums.0[0] as f64).abs(), self.hessian(sums) + self.l2);
        let step = if pull / weight < self.cap { pull / weight } else { self.cap };
        step * (2.0 * pull - weight * step)
    }

    /// The best split among the group's features whose column is `allowed`. A tie goes to the first, then the lower bin.
    pub(super) fn best<'a>(
        self,
        group: &'a Group,
        histogram: &mut Histogram,
        total: Sums,
        allowed: &[bool],
    ) -> Option<Candidate<'a>> {
        let features = group.features.iter().filter(|feature| allowed[feature.column as usize]);
        dispatch!(simd::level(), simd => self.best_of(simd, features, histogram, total))
    }

    #[inline(always)]
    fn best_of<'a, S: Simd>(
        self,
        simd: S,
        features: impl Iterator<Item = &'a Feature>,
        histogram: &mut Histogram,
        total: Sums,
    ) -> Option<Candidate<'a>> {
        let (unsplit, mut best) = (self.score(total), None);
        let mut to_beat = unsplit * (1.0 + ROUNDING);
        for feature in features {
            let (n_bins, bins) = (feature.edges.n_bins(), &mut histogram[feature.lane].0[feature.offset..]);
            let Some(start) = self.fill_implied(feature, bins, total) else { continue };
            let ordered = match feature.edges {
                Edges::Numeric(_) => None,
                Edges::Levels { .. } => self.order_levels(&bins[..n_bins]),
            };
            let (gaps, has_gaps) = (bins[n_bins], feature.has_gaps && self.rows(bins[n_bins]) > 0);
            let (bins, n_cuts) = ordered.as_ref().map_or((&*bins, n_bins), |(sums, _)| (sums, sums.len() - CUTS));
            for gaps_go_left in (0..1 + usize::from(has_gaps)).map(|attempt| attempt == 1) {
                let start = if gaps_go_left { start + gaps } else { start };
                if let Some(Cut { score, place, left }) = self.best_cut(simd, bins, n_cuts, [start, total], to_beat) {
                    let places = ordered.as_ref().map(|(_, places)| places.clone());
                    let missing = has_gaps.then_some(Side::right_if(!gaps_go_left));
                    best = Some(Candidate { feature, gain: score - unsplit, left, place, places, missing });
                    to_beat = score;
                }
            }
        }
        best
    }

    /// Gives the bin that a feature's rows leave out what the others lack of the `total`. Returns what is left of every
    /// cut besides the bins, or `None` if no cut could leave enough rows.
    #[inline(always)]
    fn fill_implied(self, feature: &Feature, bins: &mut [Sums], total: Sums) -> Option<Sums> {
        let Some(implied) = feature.implied else { return Some(Sums::default()) };
        // The lowest bin is left of every cut, so it can stay empty. A vector load would wait for the store.
        let is_lowest = implied == 0 && matches!(feature.edges, Edges::Numeric(_));
        if !is_lowest {
            bins[implied] = Sums::default();
        }
        let elsewhere = bins[..feature.values().len()].iter().fold(Sums::default(), |all, &bin| all + bin);
        if !is_lowest {
            bins[implied] = total - elsewhere;
        }
        // One side of any cut has no row of the implied bin.
        (self.rows(elsewhere) >= self.min_rows).then(|| if is_lowest { total - elsewhere } else { Sums::default() })
    }

    /// For a categorical column: the sums of its levels in the order to be cut, and each bin's place in that order.
    fn order_levels(self, bins: &[Sums]) -> Option<(Vec<Sums>, Vec<u8>)> {
        let stands_alone = |bin: &usize| self.rows(bins[*bin]) >= ROWS_TO_STAND_ALONE.min(self.min_rows);
        let pool = (0..bins.len()).filter(|bin| !stands_alone(bin)).fold(Sums::default(), |pool, bin| pool + bins[bin]);
        let mut order: Vec<(Option<usize>, Sums)> =
            (0..bins.len()).filter(stands_alone).map(|bin| (Some(bin), bins[bin])).chain([(None, pool)]).collect();
        let shrinkage = self.l2 + LEVEL_SHRINKAGE * self.row_hessian;
        let step = |sums: Sums| sums.0[0] as f64 / (self.hessian(sums) + shrinkage);
        order.sort_by(|a, b| step(a.1).total_cmp(&step(b.1)));

        let mut places = vec![order.iter().position(|(bin, _)| bin.is_none())? as u8; bins.len()];
        order
            .iter()
            .enumerate()
            .filter_map(|(place, (bin, _))| bin.zip(Some(place)))
            .for_each(|(bin, place)| places[bin] = place as u8);
        Some((order.into_iter().map(|(_, sums)| sums).chain([Sums::default(); CUTS]).collect(), places))
    }
}
