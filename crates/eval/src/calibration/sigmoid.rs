//! A logistic curve through outcomes (Platt, 1999), fitted by damped Newton steps (Lin, Lin and Weng, 2007).
//!
//! Its input is the inverse hyperbolic sine of the log odds. That is the log odds near even chances, and their logarithm
//! far out, so that naive Bayes's few wild certainties do not flatten the curve for all other rows.

use serde::{Deserialize, Serialize};
use tamiz_core::{Classification, most_likely, simd};

use crate::trial::Trial;

const MAX_STEPS: usize = 100;

/// A step that is a millionth of Newton's and still lowers the loss by no more than rounding ends the fit.
const MAX_HALVINGS: usize = 20;
const ROUNDING: f64 = 1e-14;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Sigmoid {
    slope: f64,
    intercept: f64,
    /// A probability of 0 or 1 counts as the most extreme of the others that were seen.
    range: [f64; 2],
}

/// The log odds of each class in one row. The likeliest class's rivals are summed apart, since `1 - p` may round to 0.
pub(super) fn log_odds(probabilities: &[f64]) -> impl Fn(usize) -> f64 {
    let best = most_likely(probabilities);
    let rivals: f64 = probabilities.iter().enumerate().filter(|&(class, _)| class != best).map(|(_, p)| p).sum();
    let ln = |p: f64| if p < f64::MIN_POSITIVE { f64::NEG_INFINITY } else { simd::ln(p) };
    move |class| ln(probabilities[class]) - ln(if class == best { rivals } else { 1.0 - probabilities[class] })
}

fn squeezed(log_odds: f64) -> f64 {
    simd::ln(log_odds.abs() + (log_odds * log_odds + 1.0).sqrt()).copysign(log_odds)
}

fn logistic(score: f64) -> f64 {
    1.0 / (1.0 + simd::exp((-score).min(700.0)))
}

impl Sigmoid {
    pub(super) fn fit(trial: &Trial<Classification>, class: usize) -> Self {
        let odds: Vec<f64> =
            trial.probabilities.chunks_exact(trial.n_outputs).map(|row| log_odds(row)(class)).collect();
        let finite = odds.iter().filter(|odds| odds.is_finite());
        let [low, high] = finite.fold([0.0; 2], |[low, high], &odds| [odds.min(low), odds.max(high)]);
        let range = [low - 1.0, high + 1.0];

        // Platt's targets stop short of 0 and 1 by one row's worth, so that separable classes have a finite slope.
        let n_positive = trial.truth.iter().filter(|&&own| own as usize == class).count() as f64;
        let targets = [1.0 / (odds.len() as f64 - n_positive + 2.0), (n_positive + 1.0) / (n_positive + 2.0)];
        let total: f64 = trial.weights.iter().sum();
        let rows = odds.iter().zip(&trial.truth).zip(&trial.weights).map(|((odds, &own), weight)| {
            [squeezed(odds.clamp(range[0], range[1])), targets[usize::from(own as usize == class)], weight / total]
        });
        let [slope, intercept] = regress(&rows.collect::<Vec<_>>());
        Self { slope, intercept, range }
    }

    pub(super) fn at(&self, log_odds: f64) -> f64 {
        logistic(self.slope * squeezed(log_odds.clamp(self.range[0], self.range[1])) + self.intercept)
    }

    pub(super) fn is_valid(&self) -> bool {
        let [low, high] = self.range;
        low <= high && [self.slope, self.intercept, low, high].iter().all(|number| number.abs() < 1e100)
    }
}

/// The slope and intercept with the least log loss over rows of input, target and weight.
fn regress(rows: &[[f64; 3]]) -> [f64; 2] {
    /// Keeps the step finite where all inputs are equal.
    const RIDGE: f64 = 1e-12;
    let loss = |[slope, intercept]: [f64; 2]| -> f64 {
        let of_row = |&[x, target, weight]: &[f64; 3]| {
            let score = slope * x + intercept;
            weight * (score.max(0.0) + simd::ln(1.0 + simd::exp(-score.abs())) - target * score)
        };
        rows.iter().map(of_row).sum()
    };
    let mut line = [0.0; 2];
    for _ in 0..MAX_STEPS {
        let ([mut ga, mut gb], [mut aa, mut ab, mut bb]) = ([0.0; 2], [RIDGE, 0.0, RIDGE]);
        for &[x, target, weight] in rows {
            let p = logistic(line[0] * x + line[1]);
            let (gradient, curvature) = (weight * (p - target), weight * p * (1.0 - p));
            (ga, gb) = (ga + gradient * x, gb + gradient);
            (aa, ab, bb) = (aa + curvature * x * x, ab + curvature * x, bb + curvature);
        }
        let step = [bb * ga - ab * gb, aa * gb - ab * ga].map(|part| part / (aa * bb - ab * ab));
        let (before, lengths) =
            (loss(line), std::iter::successors(Some(1.0), |length| Some(length / 2.0)).take(MAX_HALVINGS));
        let mut tries = lengths.map(|length| [line[0] - length * step[0], line[1] - length * step[1]]);
        let Some(better) = tries.find(|&next| loss(next) < before * (1.0 - ROUNDING)) else { break };
        line = better;
    }
    line
}
