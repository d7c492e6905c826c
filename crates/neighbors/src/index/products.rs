//! Sums of products of small integers: the one operation that has a version for each instruction set.

use fearless_simd::{Bytes, Simd, SimdBase};

/// The largest unsigned byte that [`add_byte_products`] can take with signed ones of up to half its size.
pub(super) fn largest_factor() -> u8 {
    #[cfg(target_arch = "x86_64")]
    if let tamiz_core::simd::Level::Avx2(_) = tamiz_core::simd::level() {
        // Two products of this and its half just fit in 16 bits.
        return 180;
    }
    u8::MAX
}

/// Adds to each lane the four products of its unsigned bytes and its signed ones.
#[inline(always)]
pub(super) fn add_byte_products<S: Simd>(simd: S, sums: S::i32s, unsigned: S::i32s, signed: S::i32s) -> S::i32s {
    #[cfg(target_arch = "x86_64")]
    match (S::i32s::LEN, simd.level().as_avx512(), simd.level().as_avx2()) {
        (16, Some(avx512), _) => {
            let sums = x86::quads_512(avx512, sums.as_slice(), unsigned.as_slice(), signed.as_slice());
            return S::i32s::from_slice(simd, sums.as_slice());
        }
        (8, _, Some(avx2)) => {
            let quads = x86::quads_256(avx2, unsigned.as_slice(), signed.as_slice());
            return sums + S::i32s::from_slice(simd, quads.as_slice());
        }
        _ => {}
    }
    let [(low, low_signed), (high, high_signed)] = widened::<S>(unsigned, signed);
    add_pair_products(simd, add_pair_products(simd, sums, low, low_signed), high, high_signed)
}

/// Adds to each lane the two products of its halves.
#[inline(always)]
pub(super) fn add_pair_products<S: Simd>(simd: S, sums: S::i32s, a: S::i16s, b: S::i16s) -> S::i32s {
    let (a, b): (S::i32s, S::i32s) = (a.bitcast(), b.bitcast());
    #[cfg(target_arch = "x86_64")]
    match (S::i32s::LEN, simd.level().as_avx512(), simd.level().as_avx2(), simd.level().as_sse2()) {
        (16, Some(avx512), ..) => {
            return S::i32s::from_slice(
                simd,
                x86::pairs_512(avx512, sums.as_slice(), a.as_slice(), b.as_slice()).as_slice(),
            );
        }
        (8, _, Some(avx2), _) => {
            return sums + S::i32s::from_slice(simd, x86::pairs_256(avx2, a.as_slice(), b.as_slice()).as_slice());
        }
        (4, .., Some(sse2)) => {
            return sums + S::i32s::from_slice(simd, x86::pairs_128(sse2, a.as_slice(), b.as_slice()).as_slice());
        }
        _ => {}
    }
    #[cfg(target_arch = "aarch64")]
    if let (4, Some(neon)) = (S::i32s::LEN, simd.level().as_neon()) {
        return sums + S::i32s::from_slice(simd, arm::pairs(neon, a.as_slice(), b.as_slice()).as_slice());
    }
    let _ = simd;
    sums + (a >> 16) * (b >> 16) + (a << 16 >> 16) * (b << 16 >> 16)
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::{
        _mm_madd_epi16, _mm256_madd_epi16, _mm256_maddubs_epi16, _mm256_set1_epi16, _mm512_dpbusd_epi32,
        _mm512_dpwssd_epi32,
    };

    use fearless_simd::{Avx2, Avx512, SimdBase, SimdInto, Sse2, i32x4, i32x8, i32x16, kernel};

    kernel!(
        #[inline(always)]
        pub(super) fn quads_512(avx512: Avx512, sums: &[i32], unsigned: &[i32], signed: &[i32]) -> i32x16<Avx512> {
            let load = |words| i32x16::from_slice(avx512, words).into();
            _mm512_dpbusd_epi32(load(sums), load(unsigned), load(signed)).simd_into(avx512)
        }
    );
    kernel!(
        #[inline(always)]
        pub(super) fn quads_256(avx2: Avx2, unsigned: &[i32], signed: &[i32]) -> i32x8<Avx2> {
            let load = |words| i32x8::from_slice(avx2, words).into();
            _mm256_madd_epi16(_mm256_maddubs_epi16(load(unsigned), load(signed)), _mm256_set1_epi16(1)).simd_into(avx2)
        }
    );
    kernel!(
        #[inline(always)]
        pub(super) fn pairs_512(avx512: Avx512, sums: &[i32], a: &[i32], b: &[i32]) -> i32x16<Avx512> {
            let load = |words| i32x16::from_slice(avx512, words).into();
            _mm512_dpwssd_epi32(load(sums), load(a), load(b)).simd_into(avx512)
        }
    );
    kernel!(
        #[inline(always)]
        pub(super) fn pairs_256(avx2: Avx2, a: &[i32], b: &[i32]) -> i32x8<Avx2> {
            _mm256_madd_epi16(i32x8::from_slice(avx2, a).into(), i32x8::from_slice(avx2, b).into()).simd_into(avx2)
        }
    );
    kernel!(
        #[inline(always)]
        pub(super) fn pairs_128(sse2: Sse2, a: &[i32], b: &[i32]) -> i32x4<Sse2> {
            _mm_madd_epi16(i32x4::from_slice(sse2, a).into(), i32x4::from_slice(sse2, b).into()).simd_into(sse2)
        }
    );
}

#[cfg(target_arch = "aarch64")]
mod arm {
    use std::arch::aarch64::{vget_low_s16, vmull_high_s16, vmull_s16, vpaddq_s32, vreinterpretq_s16_s32};

    use fearless_simd::{Neon, SimdBase, SimdInto, i32x4, kernel};

    kernel!(
        #[inline(always)]
        pub(super) fn pairs(neon: Neon, a: &[i32], b: &[i32]) -> i32x4<Neon> {
            let [a, b] = [a, b].map(|words| vreinterpretq_s16_s32(i32x4::from_slice(neon, words).into()));
            vpaddq_s32(vmull_s16(vget_low_s16(a), vget_low_s16(b)), vmull_high_s16(a, b)).simd_into(neon)
        }
    );
}

/// The even bytes of both as 16-bit numbers, and the odd ones.
#[inline(always)]
fn widened<S: Simd>(unsigned: S::i32s, signed: S::i32s) -> [(S::i16s, S::i16s); 2] {
    let (unsigned, signed): (S::i16s, S::i16s) = (unsigned.bitcast(), signed.bitcast());
    [(unsigned & 0xff, signed << 8 >> 8), (unsigned >> 8 & 0xff, signed >> 8)]
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Simd, SimdBase, dispatch};

    use super::{add_byte_products, largest_factor};

    fn four_products<S: Simd>(simd: S, unsigned: u8, signed: i8) -> i32 {
        let splat = |byte| S::i32s::splat(simd, i32::from_le_bytes([byte; 4]));
        add_byte_products(simd, splat(0), splat(unsigned), splat(signed.cast_unsigned())).as_slice()[0]
    }

    #[test]
    fn the_largest_products_do_not_saturate() {
        let largest = largest_factor();
        for signed in [0, largest].map(|byte| byte.wrapping_sub(largest.div_ceil(2)).cast_signed()) {
            let sum = dispatch!(tamiz_core::simd::level(), simd => four_products(simd, largest, signed));
            assert_eq!(sum, 4 * i32::from(largest) * i32::from(signed));
        }
    }
}
