//! Log odds to probabilities, for several rows side by side.

use crate::simd;

/// How probabilities are given.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scale {
    /// From 0 to 1.
    Probability,
    /// As natural logarithms, which do not underflow.
    Log,
}

/// Turns each class's scores in `N` rows into probabilities. Returns each row's best score, or NaN if it has one.
#[inline(always)]
pub fn softmax<const N: usize>(scores: &mut [[f64; N]], scale: Scale) -> [f64; N] {
    let (mut best, mut totals) = ([f64::NEG_INFINITY; N], [0.0; N]);
    for scores in &*scores {
        for (best, &score) in best.iter_mut().zip(scores) {
            *best = if (score > *best) | score.is_nan() { score } else { *best };
        }
    }
    for scores in &mut *scores {
        let mut odds = [0.0; N];
        for lane in 0..N {
            scores[lane] -= best[lane];
            odds[lane] = simd::exp(scores[lane]);
            totals[lane] += odds[lane];
        }
        if scale == Scale::Probability {
            *scores = odds;
        }
    }
    for scores in scores {
        let pairs = scores.iter_mut().zip(&totals);
        match scale {
            Scale::Probability => pairs.for_each(|(score, total)| *score /= total),
            Scale::Log => pairs.for_each(|(score, total)| *score -= total.ln()),
        }
    }
    best
}
