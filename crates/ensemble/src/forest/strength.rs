//! Strength, correlation and the bound on a forest's error (Breiman, 2001, theorem 2.3 and appendix II).

use tamiz_core::{Classification, Error, Result, Sample, most_likely};

use super::bags::Bags;
use crate::out_of_bag::nothing_out_of_bag;

/// Why a forest is as good as it is: strong trees that err in different places.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Strength {
    /// The mean margin `s`: the share of votes for a row's class, less the share for its strongest rival.
    pub strength: f64,
    /// The mean correlation `ρ` between the margins of two trees. It is 0 if no tree's margin varies.
    pub correlation: f64,
    /// `ρ (1 - s²) / s²`, which the error of an endless forest does not exceed. It holds only if `s` is above 0.
    pub error_bound: Option<f64>,
}

impl Strength {
    pub(super) fn estimate(bags: &Bags<'_>, sample: Sample<'_, Classification>) -> Result<Self> {
        let (classes, width) = (sample.targets, sample.n_outputs);
        Error::require(width > 1, "the number of classes", width, "at least 2 for a margin")?;
        let ballots = || {
            bags.map_trees(|left_out| {
                let vote =
                    |row: usize| left_out.tree.leaf_for(|column| bags.x.cell(row, column)).majority().unwrap_or(0);
                left_out.rows.iter().map(|&row| (row, vote(row))).collect::<Vec<_>>()
            })
        };

        let mut votes = vec![0.0; classes.len() * width];
        ballots().flatten().for_each(|(row, class)| votes[row * width + class] += 1.0);
        let (mut rivals, mut margins) = (Vec::new(), Moments::default());
        for (row, votes) in votes.chunks_exact_mut(width).enumerate() {
            let n_votes: f64 = votes.iter().sum();
            let for_own = std::mem::replace(&mut votes[classes[row] as usize], -1.0);
            rivals.push(most_likely(votes));
            if n_votes > 0.0 {
                margins.add(sample.weight(row), (for_own - votes[rivals[row]]) / n_votes);
            }
        }
        let (strength, margin_variance) = margins.mean_and_variance().ok_or_else(nothing_out_of_bag)?;

        // One tree's margin on a row is 1 if it votes for the row's class, -1 if for the rival, and otherwise 0.
        let deviations = ballots().filter_map(|ballot| {
            let mut raw = Moments::default();
            for (row, class) in ballot {
                raw.add(
                    sample.weight(row),
                    f64::from(i8::from(class == classes[row] as usize) - i8::from(class == rivals[row])),
                );
            }
            raw.mean_and_variance().map(|(_, variance)| variance.sqrt())
        });
        let deviations: Vec<f64> = deviations.collect();
        let mean_deviation = deviations.iter().sum::<f64>() / deviations.len() as f64;
        let correlation = if mean_deviation > 0.0 { margin_variance / mean_deviation.powi(2) } else { 0.0 };
        let error_bound = (strength > 0.0).then(|| correlation * (1.0 - strength.powi(2)) / strength.powi(2));
        Ok(Self { strength, correlation, error_bound })
    }
}

/// Weighted sums of numbers from -1 to 1, and of their squares.
#[derive(Default)]
struct Moments {
    weight: f64,
    sum: f64,
    squares: f64,
}

impl Moments {
    fn add(&mut self, weight: f64, margin: f64) {
        self.weight += weight;
        self.sum += weight * margin;
        self.squares += weight * margin * margin;
    }

    fn mean_and_variance(&self) -> Option<(f64, f64)> {
        let mean = self.sum / self.weight;
        (self.weight > 0.0).then(|| (mean, (self.squares / self.weight - mean * mean).max(0.0)))
    }
}
