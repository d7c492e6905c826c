//! The rising curve that fits outcomes best, by pooling adjacent violators.

use serde::{Deserialize, Serialize};

use crate::scores::Step;

/// Knots of score and probability, with straight lines between them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Isotonic(Vec<(f64, f64)>);

/// A run of scores that share one probability.
struct Pool {
    scores: [f64; 2],
    positives: f64,
    weight: f64,
}

impl Isotonic {
    /// Takes the steps of a ranking, whose scores fall.
    pub(super) fn fit(steps: &[Step]) -> Self {
        let mut pools: Vec<Pool> = Vec::new();
        for &Step { score, positives, negatives } in steps.iter().rev() {
            let mut pool = Pool { scores: [score; 2], positives, weight: positives + negatives };
            while let Some(lower) = pools.pop_if(|lower| lower.positives / lower.weight >= pool.positives / pool.weight)
            {
                let (positives, weight) = (lower.positives + pool.positives, lower.weight + pool.weight);
                pool = Pool { scores: [lower.scores[0], score], positives, weight };
            }
            pools.push(pool);
        }
        let knots = pools.iter().flat_map(|pool| pool.scores.map(|score| (score, pool.positives / pool.weight)));
        let mut knots: Vec<(f64, f64)> = knots.collect();
        knots.dedup();
        Self(knots)
    }

    pub(super) fn at(&self, score: f64) -> f64 {
        let above = self.0.partition_point(|knot| knot.0 <= score);
        match (self.0[above.saturating_sub(1)], self.0.get(above)) {
            ((x0, y0), Some(&(x1, y1))) if above > 0 => y0 + (y1 - y0) * ((score - x0) / (x1 - x0)),
            ((_, end), _) => end,
        }
    }

    pub(super) fn is_valid(&self) -> bool {
        let in_range = self.0.iter().all(|&(x, y)| (0.0..=2.0).contains(&x) && (0.0..=1.0).contains(&y));
        !self.0.is_empty() && in_range && self.0.is_sorted_by(|a, b| a.0 < b.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Ranking;

    #[test]
    fn violators_are_pooled_and_knots_are_joined_by_lines() {
        let ranking = Ranking::new([false, true, false, false, true], [0.1, 0.2, 0.3, 0.4, 0.8]).unwrap();
        let curve = Isotonic::fit(ranking.steps());
        for (score, expected) in [(0.0, 0.0), (0.15, 1.0 / 6.0), (0.3, 1.0 / 3.0), (0.6, 2.0 / 3.0), (0.9, 1.0)] {
            assert!((curve.at(score) - expected).abs() < 1e-12, "{score}");
        }
    }
}
