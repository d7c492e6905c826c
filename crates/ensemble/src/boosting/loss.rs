//! What boosting minimises: its start, its gradients, and the value of a leaf.

use fearless_simd::dispatch;
use serde::{Deserialize, Serialize};
use tamiz_core::statistics::quantiles;
use tamiz_core::{Error, Result, simd};

/// The largest Newton step in log odds. A rare class has a tiny hessian, and its raw step would overshoot by hundreds.
/// From a step of 4 past the optimum, the next ones come back.
const MAX_LOG_ODDS_STEP: f64 = 4.0;

/// The log odds of a class that has no rows, which gives it probability 0.
pub(super) const ABSENT: f64 = -1e30;

/// The loss of a validation row whose class had no training rows: about that of the least `f64`.
const LARGEST_LOG_LOSS: f64 = 708.0;

/// What a [`GradientBoostingRegressor`](super::GradientBoostingRegressor) minimises.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Loss {
    /// Half the squared error, which aims at the mean.
    #[default]
    Squared,
    /// The absolute error, which aims at the median.
    Absolute,
    /// Half the squared error up to this size of error, and linear beyond it.
    Huber(f64),
    /// The pinball loss, which aims at this quantile.
    Quantile(f64),
}

impl Loss {
    pub(super) fn check(self) -> Result<()> {
        match self {
            Self::Huber(size) => {
                Error::require(size > 0.0 && size.is_finite(), "Huber's threshold", size, "above 0 and finite")
            }
            Self::Quantile(share) => {
                Error::require(share > 0.0 && share < 1.0, "the quantile", share, "between 0 and 1")
            }
            Self::Squared | Self::Absolute => Ok(()),
        }
    }

    /// The loss and its gradient, for a prediction that is `excess` above the target.
    #[inline(always)]
    fn at(self, excess: f64) -> (f64, f64) {
        let gradient = match self {
            Self::Squared => return (excess * excess / 2.0, excess),
            Self::Huber(size) => {
                let clamped = excess.max(-size).min(size);
                return (clamped * (excess - clamped / 2.0), clamped);
            }
            _ if excess == 0.0 => 0.0,
            Self::Absolute => excess.signum(),
            Self::Quantile(share) => f64::from(u8::from(excess > 0.0)) - share,
        };
        (gradient * excess, gradient)
    }

    /// The constant that fits weighted residuals best, where a Newton step cannot find it.
    fn best_constant(self, residuals: Vec<f64>, weights: Option<&[f64]>) -> f64 {
        let share = if let Self::Quantile(share) = self { share } else { 0.5 };
        let quantile = quantiles(residuals.clone(), weights, &[share]).map_or(0.0, |found| found[0]);
        let Self::Huber(size) = self else { return quantile };
        // One step from the median (Friedman, 2001, section 4.4).
        let weight = |at: usize| weights.map_or(1.0, |weights| weights[at]);
        let total: f64 = (0..residuals.len()).map(weight).sum();
        quantile
            + residuals
                .iter()
                .enumerate()
                .map(|(at, residual)| weight(at) / total * (residual - quantile).clamp(-size, size))
                .sum::<f64>()
    }
}

/// The targets and weights of some rows, with their loss.
pub(super) struct Objective {
    pub(super) targets: OwnTargets,
    pub(super) weights: Option<Vec<f64>>,
}

pub(super) enum OwnTargets {
    Classes { classes: Vec<u32>, n_classes: usize },
    Values(Vec<f64>, Loss),
}

/// Two classes need one score, the log odds of the second.
pub(super) fn n_scores(n_outputs: usize) -> usize {
    if n_outputs == 2 { 1 } else { n_outputs }
}

impl Objective {
    #[inline(always)]
    fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    pub(super) fn n_rows(&self) -> usize {
        match &self.targets {
            OwnTargets::Classes { classes, .. } => classes.len(),
            OwnTargets::Values(values, _) => values.len(),
        }
    }

    /// The best constant scores.
    pub(super) fn start(&self) -> Vec<f64> {
        let total: f64 = (0..self.n_rows()).map(|row| self.weight(row)).sum();
        match &self.targets {
            OwnTargets::Values(values, Loss::Squared) => {
                vec![values.iter().enumerate().map(|(row, value)| self.weight(row) / total * value).sum()]
            }
            OwnTargets::Values(values, loss) => vec![loss.best_constant(values.clone(), self.weights.as_deref())],
            OwnTargets::Classes { classes, n_classes } => {
                let mut weights = vec![0.0; *n_classes];
                classes.iter().enumerate().for_each(|(row, &class)| weights[class as usize] += self.weight(row));
                let logs: Vec<f64> = weights.iter().map(|weight| (weight.ln() - total.ln()).max(ABSENT)).collect();
                if let [first, second] = logs[..] { vec![second - first] } else { logs }
            }
        }
    }

    pub(super) fn max_step(&self) -> f64 {
        if let OwnTargets::Classes { .. } = self.targets { MAX_LOG_ODDS_STEP } else { f64::INFINITY }
    }

    /// For the rows from `first` on: returns the weighted sum of the loss, and fills `normalisers` with the log of the sum of each
    /// row's odds, or for two classes with the probability itself.
    pub(super) fn evaluate(&self, scores: &[Vec<f64>], first: usize, normalisers: &mut [f64]) -> f64 {
        let (rows, mut losses) = (first..first + normalisers.len(), vec![0.0; normalisers.len()]);
        dispatch!(simd::level(), _ => match &self.targets {
            OwnTargets::Values(values, loss) => {
                losses.iter_mut().zip(&scores[0][rows.clone()]).zip(&values[rows.clone()]).for_each(|((out, score), value)| *out = loss.at(score - value).0);
            }
            OwnTargets::Classes { classes, n_classes: 2 } => {
                let own = scores[0][rows.clone()].iter().zip(&classes[rows.clone()]);
                for ((normaliser, loss), (&score, &class)) in normalisers.iter_mut().zip(&mut losses).zip(own) {
                    let (odds, margin) = (simd::exp(-score.abs()), if class == 1 { -score } else { score });
                    *normaliser = if score > 0.0 { 1.0 } else { odds } / (1.0 + odds);
                    *loss = (if margin > 0.0 { margin } else { 0.0 } + simd::ln(1.0 + odds)).min(LARGEST_LOG_LOSS);
                }
            }
            OwnTargets::Classes { classes, .. } => {
                let all: Vec<&[f64]> = scores.iter().map(|own| &own[rows.clone()]).collect();
                normalisers.fill(f64::MIN);
                for own in &all {
                    normalisers.iter_mut().zip(*own).for_each(|(best, &score)| *best = if score > *best { score } else { *best });
                }
                for own in &all {
                    for ((odds, best), score) in losses.iter_mut().zip(&*normalisers).zip(*own) {
                        *odds += simd::exp(score - best);
                    }
                }
                for (best, &odds) in normalisers.iter_mut().zip(&losses) {
                    *best += simd::ln(odds);
                }
                for (at, (loss, &class)) in losses.iter_mut().zip(&classes[rows.clone()]).enumerate() {
                    *loss = (normalisers[at] - all[class as usize][at]).min(LARGEST_LOG_LOSS);
                }
            }
        });
        if let Some(weights) = &self.weights {
            losses.iter_mut().zip(&weights[rows]).for_each(|(loss, weight)| *loss *= weight);
        }
        lane_sums(&losses).iter().sum()
    }

    /// Whether each class has a score, so that its probabilities must be [`normalise`]d before they are derived.
    pub(super) fn has_softmax(&self) -> bool {
        matches!(self.targets, OwnTargets::Classes { n_classes, .. } if n_classes != 2)
    }

    /// Fills `out` with the weighted gradient and hessian of one score, for the rows from `first` on.
    pub(super) fn derive(
        &self,
        score: usize,
        scores: &[f64],
        probabilities: &[f64],
        first: usize,
        out: &mut [[f64; 2]],
    ) {
        dispatch!(simd::level(), _ => match &self.targets {
            OwnTargets::Values(values, loss) => {
                out.iter_mut().zip(&scores[first..]).zip(&values[first..]).for_each(|((out, score), value)| *out = [loss.at(score - value).1, 1.0]);
            }
            &OwnTargets::Classes { ref classes, n_classes } => {
                // Where all classes step at once, each step is shortened (Friedman, 2001, section 4.6).
                let shortened = n_classes as f64 / (n_classes as f64 - 1.0).max(1.0);
                let (own, damping) = if self.has_softmax() { (score as u32, shortened) } else { (1, 1.0) };
                for ((out, probability), &class) in out.iter_mut().zip(&probabilities[first..]).zip(&classes[first..]) {
                    *out = [probability - f64::from(u8::from(class == own)), damping * probability * (1.0 - probability)];
                }
            }
        });
        if let Some(weights) = &self.weights {
            out.iter_mut().zip(&weights[first..]).for_each(|(out, weight)| *out = out.map(|part| part * weight));
        }
    }

    /// A leaf's step. `sums` are its gradient and hessian, which were never rounded to fixed point.
    pub(super) fn step(&self, rows: &[u32], scores: &[f64], [gradient, hessian]: [f64; 2], l2: f64) -> f64 {
        if let OwnTargets::Values(values, loss @ (Loss::Absolute | Loss::Huber(_) | Loss::Quantile(_))) = &self.targets
        {
            let weights: Option<Vec<f64>> =
                self.weights.as_ref().map(|weights| rows.iter().map(|&row| weights[row as usize]).collect());
            let residuals = rows.iter().map(|&row| values[row as usize] - scores[row as usize]);
            return loss.best_constant(residuals.collect(), weights.as_deref());
        }
        if gradient == 0.0 { 0.0 } else { (-gradient / (hessian + l2)).clamp(-self.max_step(), self.max_step()) }
    }
}

/// Fills `out` with one class's probabilities.
pub(super) fn normalise(scores: &[f64], normalisers: &[f64], out: &mut [f64]) {
    dispatch!(simd::level(), _ => for ((out, score), normaliser) in out.iter_mut().zip(scores).zip(normalisers) {
        *out = simd::exp(score - normaliser);
    });
}

/// The sums of the sizes of every eighth number. Eight sums run side by side where one would wait on itself.
pub(super) fn lane_sums(numbers: &[f64]) -> [f64; 8] {
    let (mut sums, (chunks, rest)) = ([0.0; 8], numbers.as_chunks::<8>());
    for chunk in chunks {
        sums = std::array::from_fn(|lane| sums[lane] + chunk[lane].abs());
    }
    sums.iter_mut().zip(rest).for_each(|(sum, number)| *sum += number.abs());
    sums
}
