//! Gradients and hessians in fixed point.

use tamiz_core::simd;
use tamiz_core::statistics::unit_for;

use super::histogram::Sums;

/// A sum of gradients stays within what an `f64` holds exactly.
const GRADIENT_STEPS: f64 = (1u64 << 49) as f64;

/// Each tree has its own, so that the sums fill their bits however small the gradients have become.
///
/// A unit and a number of steps are kept apart, since their product could overflow.
#[derive(Clone, Copy)]
pub(super) struct Scale {
    /// The bits below a hessian, which count rows.
    pub(super) count_bits: u32,
    gradient_unit: f64,
    hessian_unit: f64,
    hessian_steps: f64,
}

impl Scale {
    /// For rows whose gradients' sizes sum to `pull`, and whose hessians sum to `weight`.
    pub(super) fn new(n_rows: usize, [pull, weight]: [f64; 2], l2: f64) -> Self {
        let count_bits = n_rows.bit_width();
        Self {
            count_bits,
            gradient_unit: unit_for(pull),
            hessian_unit: unit_for(weight + l2 * f64::EPSILON),
            hessian_steps: GRADIENT_STEPS.min((1u64 << (61 - count_bits)) as f64),
        }
    }

    #[inline(always)]
    pub(super) fn row(self, [gradient, hessian]: [f64; 2]) -> Sums {
        let gradient = simd::nearest(gradient * self.gradient_unit * GRADIENT_STEPS);
        Sums([gradient, simd::nearest(self.hessian(hessian)) << self.count_bits | 1])
    }

    #[inline(always)]
    pub(super) fn hessian(self, hessian: f64) -> f64 {
        hessian * self.hessian_unit * self.hessian_steps
    }

    /// A leaf's step, which is a gradient over a hessian.
    pub(super) fn step(self, step: f64) -> f64 {
        step * (self.gradient_unit / self.hessian_unit * (GRADIENT_STEPS / self.hessian_steps))
    }

    /// A gain, which is a step times a gradient, back in the units of the loss.
    pub(super) fn true_gain(self, gain: f64) -> f64 {
        gain / self.step(1.0) / GRADIENT_STEPS / self.gradient_unit
    }
}
