//! How far a point that belongs in an answer can seem to be, once coordinates and sums are rounded to `f32`.

use tamiz_core::distance::Norm;

/// Twice what storing a coordinate as `f32` can change it by.
const ROUNDING: f64 = f32::EPSILON as f64;

/// Covers sums that underflow.
const TINY: f64 = 1e-17;

/// Covers the roundings of each term, and a tree's running sums along its depth.
const SPARE_ROUNDINGS: f64 = 256.0;

/// The norm that an index works in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Geometry {
    Sum,
    Squares,
    Max,
}

impl Geometry {
    pub(super) fn norm(self) -> Norm {
        match self {
            Self::Sum => Norm::L1,
            Self::Squares => Norm::L2,
            Self::Max => Norm::Max,
        }
    }

    /// What an index adds up in place of `distance`, so as to take no roots.
    #[inline]
    pub(super) fn score(self, distance: f64) -> f64 {
        if self == Self::Squares { distance * distance } else { distance }
    }

    /// The score of `reach` for a tree. It is finite, so that spare lanes stay out.
    #[inline(always)]
    pub(super) fn limit(self, reach: f64) -> f32 {
        at_most(self.score(reach) as f32, f32::MAX)
    }

    /// The inverse of `score`.
    #[inline]
    pub(super) fn distance(self, score: f64) -> f64 {
        if self == Self::Squares { score.sqrt() } else { score }
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Gauge {
    pub(super) geometry: Geometry,
    /// The rough size of 1 in the data's units.
    pub(super) unit: f64,
    /// From a length by the space's norm to a bound on the rough distance.
    stretch: f64,
}

impl Gauge {
    pub(super) fn new(norm: Norm, width: usize, unit: f64) -> Self {
        let width = width as f64;
        let (geometry, norm_ratio) = match norm {
            Norm::L1 => (Geometry::Sum, 1.0),
            Norm::L2 => (Geometry::Squares, 1.0),
            Norm::Max | Norm::Power(6.0..) => (Geometry::Max, 1.0),
            // Hölder's inequality bounds a lower norm by a higher one.
            Norm::Power(p @ ..1.25) => (Geometry::Sum, width.powf(1.0 - 1.0 / p)),
            Norm::Power(p) => (Geometry::Squares, width.powf(0.5 - 1.0 / p).max(1.0)),
        };
        // Each addition raises a score by at most half of `ROUNDING`, and (1 + r)^n is below e^(n r).
        let from_sums = geometry.distance((width * ROUNDING / 2.0).exp());
        Self { geometry, unit, stretch: norm_ratio * from_sums * (1.0 + SPARE_ROUNDINGS * ROUNDING) }
    }

    /// With the query's slack, the most that the rough distance can be for a point within `length`.
    #[inline]
    pub(super) fn reach(&self, length: f64) -> f64 {
        // An exact distance among subnormal numbers is itself rounded.
        (length + f64::MIN_POSITIVE) * self.unit * self.stretch
    }

    /// A near point's rounding error is bounded by the query's size plus the reach. This is the part of the query.
    #[inline(always)]
    pub(super) fn slack(&self, query: &[f32]) -> f64 {
        2.0 * ROUNDING * self.geometry.norm().length(query) + TINY * query.len() as f64
    }
}

/// `min`, without the care for NaN that keeps it from being one instruction.
#[inline(always)]
pub(super) fn at_most<T: PartialOrd>(number: T, limit: T) -> T {
    if number < limit { number } else { limit }
}

/// `coordinate` within `±largest`. Clamping never lengthens a distance.
#[inline(always)]
pub(super) fn clamped(coordinate: f64, largest: f64) -> f64 {
    at_most(if coordinate > -largest { coordinate } else { -largest }, largest)
}
