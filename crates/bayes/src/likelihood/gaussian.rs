//! Columns that are normal within each class.

use tamiz_core::statistics::Summary;

use super::Distribution;

/// Standard scores and their products stop here, so that sums of them stay finite.
const FAR: f64 = 1e300;

#[derive(Debug, Clone, Copy)]
struct Normal {
    mean: f64,
    /// One over the standard deviation.
    sharpness: f64,
    /// The log of `sharpness`, less that of the column as a whole, which keeps scores small in any unit.
    log_height: f64,
}

#[derive(Debug, Clone)]
pub(crate) struct Gaussians {
    normals: Vec<Normal>,
    is_skipped: Vec<bool>,
    n_classes: usize,
}

impl Gaussians {
    pub(super) fn new(summaries: &[Summary], n_classes: usize) -> Self {
        let (mut normals, mut is_skipped) = (Vec::with_capacity(summaries.len()), Vec::new());
        for classes in summaries.chunks_exact(n_classes) {
            let all = classes.iter().fold(Summary::default(), |all, class| all.merged(*class));
            is_skipped.push(all.low == all.high);
            let sharpness = |deviation: f64| deviation.clamp(f64::MIN_POSITIVE, f64::MAX).recip();
            normals.extend(classes.iter().map(|class| {
                // A class that never had a value is given the whole column's distribution.
                let class = if class.weight > 0.0 { class } else { &all };
                let own = sharpness(if class.low < class.high {
                    class.deviation
                } else {
                    (all.high - all.low) / class.weight.sqrt().max(f64::MIN_POSITIVE)
                });
                Normal { mean: class.mean, sharpness: own, log_height: own.ln() - sharpness(all.deviation).ln() }
            }));
        }
        Self { normals, is_skipped, n_classes }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.normals.is_empty()
    }

    #[inline(always)]
    fn of(&self, place: usize) -> &[Normal] {
        if self.is_skipped[place] { &[] } else { &self.normals[place * self.n_classes..][..self.n_classes] }
    }

    #[inline(always)]
    pub(super) fn add<const N: usize>(&self, place: usize, cells: &[f64; N], scores: &mut [[f64; N]]) {
        for (normal, scores) in self.of(place).iter().zip(scores) {
            let (Normal { mean, sharpness, log_height }, mut sums) = (*normal, *scores);
            let sharpness = sharpness * std::f64::consts::FRAC_1_SQRT_2;
            for lane in 0..N {
                let z = (cells[lane] - mean) * sharpness;
                sums[lane] += if cells[lane].is_nan() { 0.0 } else { log_height - z * z };
            }
            *scores = sums;
        }
    }

    /// The log of the factor of class `a` over that of class `b`, even where both squares are huge.
    pub(crate) fn log_ratio(&self, place: usize, cell: f64, [a, b]: [usize; 2]) -> f64 {
        let (Some(a), Some(b), false) = (self.of(place).get(a), self.of(place).get(b), cell.is_nan()) else {
            return 0.0;
        };
        let near = |number: f64| number.clamp(-FAR, FAR);
        let (from_a, from_b) = (near(cell - a.mean), near(cell - b.mean));
        // z_a² - z_b² = (z_a - z_b)(z_a + z_b). With equal deviations, the cell drops out of the first part.
        let difference = near(from_a * (a.sharpness - b.sharpness)) + near(near(b.mean - a.mean) * b.sharpness);
        let sum = near(from_a * a.sharpness) + near(from_b * b.sharpness);
        a.log_height - b.log_height - near(difference * sum) / 2.0
    }

    pub(super) fn distribution(&self, place: usize) -> Distribution {
        let (means, variances) = self.of(place).iter().map(|normal| (normal.mean, normal.sharpness.powi(-2))).unzip();
        if self.is_skipped[place] { Distribution::Skipped } else { Distribution::Gaussian { means, variances } }
    }
}
