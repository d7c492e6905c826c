//! The innermost step of the scans, for each norm: on four bytes in a word, or on one `f32`.

use fearless_simd::{Bytes, Simd, SimdBase, SimdFloat};

use super::gauge::Geometry;
use super::products::add_byte_products;

/// How the word in each lane of a panel, and that of a row, go into the lane's sum.
pub(super) trait Fold {
    fn add<S: Simd>(simd: S, sums: S::i32s, lanes: S::i32s, row: S::i32s) -> S::i32s;

    #[inline(always)]
    fn score<S: Simd>(sums: S::i32s) -> S::i32s {
        sums
    }
}

pub(super) struct Products;

impl Fold for Products {
    #[inline(always)]
    fn add<S: Simd>(simd: S, sums: S::i32s, lanes: S::i32s, row: S::i32s) -> S::i32s {
        add_byte_products(simd, sums, lanes, row)
    }
}

pub(super) struct SumOfGaps;

impl Fold for SumOfGaps {
    #[inline(always)]
    fn add<S: Simd>(simd: S, sums: S::i32s, lanes: S::i32s, row: S::i32s) -> S::i32s {
        add_byte_products(simd, sums, gaps::<S>(lanes, row).bitcast(), S::i32s::splat(simd, -1))
    }
}

pub(super) struct LargestGap;

impl Fold for LargestGap {
    #[inline(always)]
    fn add<S: Simd>(_: S, sums: S::i32s, lanes: S::i32s, row: S::i32s) -> S::i32s {
        gaps::<S>(lanes, row).max(sums.bitcast::<S::u8s>()).bitcast()
    }

    #[inline(always)]
    fn score<S: Simd>(sums: S::i32s) -> S::i32s {
        -(sums & 0xff).max(sums >> 8 & 0xff).max(sums >> 16 & 0xff).max(sums >> 24 & 0xff)
    }
}

/// Words that are `f32`. The bits of a sum sort as it does, so its score is minus those.
pub(super) struct Floats<const GEOMETRY: u8>;

impl<const GEOMETRY: u8> Fold for Floats<GEOMETRY> {
    #[inline(always)]
    fn add<S: Simd>(_: S, sums: S::i32s, lanes: S::i32s, row: S::i32s) -> S::i32s {
        let (sums, gaps): (S::f32s, S::f32s) = (sums.bitcast(), lanes.bitcast::<S::f32s>() - row.bitcast::<S::f32s>());
        let sums = if GEOMETRY == Geometry::Squares as u8 {
            gaps.mul_add(gaps, sums)
        } else if GEOMETRY == Geometry::Sum as u8 {
            sums + gaps.abs()
        } else {
            sums.max(gaps.abs())
        };
        sums.bitcast()
    }

    #[inline(always)]
    fn score<S: Simd>(sums: S::i32s) -> S::i32s {
        -sums
    }
}

#[inline(always)]
fn gaps<S: Simd>(a: S::i32s, b: S::i32s) -> S::u8s {
    let (a, b): (S::u8s, S::u8s) = (a.bitcast(), b.bitcast());
    a.max(b) - a.min(b)
}
