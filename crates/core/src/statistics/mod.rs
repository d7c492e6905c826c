//! Weighted statistics of columns, which skip missing cells and neither overflow nor cancel.

mod quantile;
mod range;
mod softmax;
mod summary;

pub use quantile::{commonest, quantiles};
pub use range::ranges;
pub use softmax::{Scale, softmax};
pub use summary::{Groups, Summary, summarise, summarise_every_cell};

/// The weight that counts as one row: 1, so that a whole weight equals that many copies, unless some row weighs less.
pub fn weight_of_one_row(weights: impl Iterator<Item = f64>) -> f64 {
    weights.filter(|&weight| weight > 0.0).fold(1.0, f64::min)
}

/// A power of two that brings `magnitude` near 1, and so changes no digit of what it multiplies.
#[inline(always)]
pub fn unit_for(magnitude: f64) -> f64 {
    let exponent = (magnitude.to_bits() >> 52 & 0x7ff).clamp(1, 2045);
    f64::from_bits((2046 - exponent) << 52)
}
