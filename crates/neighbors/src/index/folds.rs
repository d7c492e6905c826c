//! The innermost step of the scans, for each norm: on four bytes in a word, or on one `f32`.

use fearless_simd::{Bytes, Simd, SimdBase, SimdFloat};

use super::gauge::Geometry;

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

/// Adds to each lane the four products of its unsigned bytes and its signed ones.
#[inline(always)]
fn add_byte_products<S: Simd>(simd: S, sums: S::i32s, unsigned: S::i32s, signed: S::i32s) -> S::i32s {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_mm256_madd_epi16, _mm512_dpbusd_epi32};

        use fearless_simd::{SimdInto, i32x8, i32x16, kernel};
        kernel!(
            #[inline(always)]
            fn vnni(avx512: Avx512, sums: &[i32], unsigned: &[i32], signed: &[i32]) -> i32x16<fearless_simd::Avx512> {
                let (sums, unsigned, signed) = (
                    i32x16::from_slice(avx512, sums),
                    i32x16::from_slice(avx512, unsigned),
                    i32x16::from_slice(avx512, signed),
                );
                _mm512_dpbusd_epi32(sums.into(), unsigned.into(), signed.into()).simd_into(avx512)
            }
        );
        kernel!(
            #[inline(always)]
            fn pair_products(avx2: Avx2, a: &[i32], b: &[i32]) -> i32x8<fearless_simd::Avx2> {
                _mm256_madd_epi16(i32x8::from_slice(avx2, a).into(), i32x8::from_slice(avx2, b).into()).simd_into(avx2)
            }
        );
        if let (16, Some(avx512)) = (S::i32s::LEN, simd.level().as_avx512()) {
            return S::i32s::from_slice(
                simd,
                vnni(avx512, sums.as_slice(), unsigned.as_slice(), signed.as_slice()).as_slice(),
            );
        }
        if let (8, Some(avx2)) = (S::i32s::LEN, simd.level().as_avx2()) {
            let mut sums = sums;
            for (a, b) in widened::<S>(unsigned, signed) {
                let (a, b): (S::i32s, S::i32s) = (a.bitcast(), b.bitcast());
                sums += S::i32s::from_slice(simd, pair_products(avx2, a.as_slice(), b.as_slice()).as_slice());
            }
            return sums;
        }
    }
    let _ = simd;
    // One product of two bytes fits 16 bits.
    let [(low, low_signed), (high, high_signed)] = widened::<S>(unsigned, signed);
    let (low, high): (S::i32s, S::i32s) = ((low * low_signed).bitcast(), (high * high_signed).bitcast());
    sums + (low >> 16) + (low << 16 >> 16) + (high >> 16) + (high << 16 >> 16)
}

/// The even bytes of both as 16-bit numbers, and the odd ones.
#[inline(always)]
fn widened<S: Simd>(unsigned: S::i32s, signed: S::i32s) -> [(S::i16s, S::i16s); 2] {
    let (unsigned, signed): (S::i16s, S::i16s) = (unsigned.bitcast(), signed.bitcast());
    [(unsigned & 0xff, signed << 8 >> 8), (unsigned >> 8 & 0xff, signed >> 8)]
}
