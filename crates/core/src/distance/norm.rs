//! The one exact routine behind every built-in distance.

use serde::{Deserialize, Serialize};

use crate::Float;

/// Sums run in this many lanes on every CPU, so that all give the same bits.
const LANES: usize = 8;

/// A sum of squares in this range has lost nothing to overflow or underflow.
const SAFE_SQUARES: std::ops::Range<f64> = 1e-280..1e300;

/// A way to measure the length of a row.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Norm {
    /// The sum of the magnitudes.
    L1,
    /// The root of the sum of the squares.
    L2,
    /// The largest magnitude.
    Max,
    /// The `p`-th root of the sum of the `p`-th powers, for a finite `p` from 1 up.
    Power(f64),
}

impl Norm {
    /// The length of `a - b`. No power overflows or underflows on the way.
    #[inline(always)]
    pub fn between<F: Float>(self, a: &[f64], b: &[F]) -> f64 {
        self.of_pairs(
            a,
            b,
            #[inline(always)]
            |a, b| (a - b.into()).abs(),
        )
    }

    /// The length of `row`.
    #[inline(always)]
    pub fn length<F: Float>(self, row: &[F]) -> f64 {
        self.of_pairs(
            row,
            row,
            #[inline(always)]
            |cell, _| cell.abs(),
        )
    }

    #[inline(always)]
    fn of_pairs<A: Float, F: Float>(self, a: &[A], b: &[F], size: impl Fn(f64, F) -> f64 + Copy) -> f64 {
        let add = |sum: f64, term: f64| sum + term;
        let larger = |most: f64, size: f64| if size > most { size } else { most };
        let (power, largest) = match self {
            Self::L1 => return fold(a, b, size, add),
            Self::Max => return fold(a, b, size, larger),
            Self::Power(power) => (power, fold(a, b, size, larger)),
            Self::L2 => match fold(
                a,
                b,
                #[inline(always)]
                |a, b| size(a, b) * size(a, b),
                add,
            ) {
                squares if SAFE_SQUARES.contains(&squares) => return squares.sqrt(),
                _ => (2.0, fold(a, b, size, larger)),
            },
        };
        if largest == 0.0 { 0.0 } else { relative_to_largest(a, b, size, power, largest) }
    }
}

fn relative_to_largest<A: Float, F: Float>(
    a: &[A],
    b: &[F],
    size: impl Fn(f64, F) -> f64,
    power: f64,
    largest: f64,
) -> f64 {
    /// Up to this power, scaling by a power of two cannot overflow. It rounds nothing, so equal distances stay equal.
    const MODEST: f64 = 64.0;
    let scale = if power <= MODEST { 1.0 / crate::statistics::unit_for(largest) } else { largest };
    let raise =
        |size: f64| if power.fract() == 0.0 && power <= MODEST { size.powi(power as i32) } else { size.powf(power) };
    let sum = fold(a, b, |a, b| raise(size(a, b) / scale), |sum, term| sum + term);
    scale * if power == 2.0 { sum.sqrt() } else { sum.powf(power.recip()) }
}

#[inline(always)]
fn fold<A: Float, F: Float>(a: &[A], b: &[F], term: impl Fn(f64, F) -> f64, join: impl Fn(f64, f64) -> f64) -> f64 {
    let ((a_chunks, a_rest), (b_chunks, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut rest = 0.0;
    for (&a, &b) in a_rest.iter().zip(b_rest) {
        rest = join(rest, term(a.into(), b));
    }
    if a_chunks.is_empty() {
        return rest;
    }
    let mut lanes = [0.0; LANES];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        for lane in 0..LANES {
            lanes[lane] = join(lanes[lane], term(a[lane].into(), b[lane]));
        }
    }
    // Hiding the lanes keeps the compiler from narrowing the loop above to suit the sum below.
    let lanes = std::hint::black_box(lanes);
    let [a, b, c, d]: [f64; 4] = std::array::from_fn(|lane| join(lanes[lane], lanes[lane + 4]));
    join(join(join(a, c), join(b, d)), rest)
}
