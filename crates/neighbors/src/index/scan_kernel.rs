//! The scan's inner loop: a few queries against a panel of points, with all sums in registers.
//!
//! Each pair gets an integer *score*, and is a hit if that is at least the query's limit. For the sum and the maximum of
//! differences, the score is minus the distance in bytes. For squares it is the dot product less half of the point's
//! squared length, which differs from minus half the squared distance only by a term of the query.

use fearless_simd::{Bytes, Simd, SimdBase, SimdMask, dispatch};
use tamiz_core::simd;

use super::frame::Geometry;

/// The points of a panel.
pub(super) const PANEL: usize = 64;

/// Queries that share each load of points. With four vectors of points, their sums fill most of AVX-512's registers.
const TILE: usize = 5;

/// Takes a query and a lane that is a hit, and returns the query's limit if that has changed.
type OnHit<'a> = &'a mut dyn FnMut(usize, usize) -> Option<i32>;

pub(super) struct Panel<'a> {
    pub(super) geometry: Geometry,
    pub(super) words: &'a [i32],
    pub(super) starts: &'a [i32; PANEL],
}

/// What a point's sum starts from, given its squared length about 128. Rounding favours a hit.
pub(super) fn start(geometry: Geometry, squares: i32) -> i32 {
    if geometry == Geometry::Squares { -(squares / 2) } else { 0 }
}

/// A query's words, and what to add to its squared length to get its term.
///
/// The dot product takes the query's bytes as signed, about 128, and the points' as they are. That adds 128 times the
/// sum of the query's, which the term takes back.
pub(super) fn query_words(geometry: Geometry, words: &[[u8; 4]]) -> (impl Iterator<Item = i32>, i32) {
    let flip = if geometry == Geometry::Squares { 0x8080_8080u32.cast_signed() } else { 0 };
    let sum: i32 = words.as_flattened().iter().map(|&byte| i32::from(byte) - 128).sum();
    (words.iter().map(move |&bytes| i32::from_le_bytes(bytes) ^ flip), 256 * sum)
}

/// The least score of a pair whose distance in bytes, squared if need be, is at most `allowed`.
#[inline]
pub(super) fn limit(geometry: Geometry, allowed: f64, query_term: i32) -> i32 {
    // The cast saturates, and rounds toward 0.
    (if geometry == Geometry::Squares { (f64::from(query_term) - allowed) / 2.0 } else { -allowed } as i32)
        .saturating_sub(1)
}

/// Reports every hit between the queries, which are end to end in `queries`, and the panel's points.
pub(super) fn sweep(panel: &Panel<'_>, queries: &[i32], limits: &mut [i32], on_hit: OnHit<'_>) {
    match panel.geometry {
        Geometry::Sum => {
            dispatch!(simd::level(), simd => sweep_with::<_, SumOfGaps>(simd, panel, queries, limits, on_hit))
        }
        Geometry::Squares => {
            dispatch!(simd::level(), simd => sweep_with::<_, Products>(simd, panel, queries, limits, on_hit))
        }
        Geometry::Max => {
            dispatch!(simd::level(), simd => sweep_with::<_, LargestGap>(simd, panel, queries, limits, on_hit))
        }
    }
}

#[inline(always)]
fn sweep_with<S: Simd, G: Fold>(simd: S, panel: &Panel<'_>, queries: &[i32], limits: &mut [i32], on_hit: OnHit<'_>) {
    let mut done = 0;
    while done < limits.len() {
        // Narrower instruction sets have half as many registers.
        done += match (limits.len() - done >= TILE, S::i32s::LEN == 16) {
            (true, true) => tile::<S, G, TILE, 4>(simd, panel, queries, done, limits, on_hit),
            (true, false) => tile::<S, G, TILE, 2>(simd, panel, queries, done, limits, on_hit),
            (false, _) => tile::<S, G, 1, 4>(simd, panel, queries, done, limits, on_hit),
        };
    }
}

/// Scores `Q` queries from `first` on, `V` vectors of points at a time. Returns `Q`.
#[inline(always)]
fn tile<S: Simd, G: Fold, const Q: usize, const V: usize>(
    simd: S,
    panel: &Panel<'_>,
    queries: &[i32],
    first: usize,
    limits: &mut [i32],
    on_hit: OnHit<'_>,
) -> usize {
    let (lanes, rows) = (S::i32s::LEN, panel.words.as_chunks::<PANEL>().0);
    let mut own = [&queries[..0]; Q];
    for (query, words) in own.iter_mut().enumerate() {
        *words = &queries[(first + query) * rows.len()..][..rows.len()];
    }
    for offset in (0..PANEL).step_by(V * lanes) {
        let mut sums = [load::<S, V>(simd, &panel.starts[offset..]); Q];
        for (word, points) in rows.iter().enumerate() {
            let points = load::<S, V>(simd, &points[offset..]);
            for query in 0..Q {
                let bytes = S::i32s::splat(simd, own[query][word]);
                for at in 0..V {
                    sums[query][at] = G::add(simd, sums[query][at], points[at], bytes);
                }
            }
        }

        let mut any_hit = S::i32s::splat(simd, 0).simd_gt(0);
        for query in 0..Q {
            let mut best = S::i32s::splat(simd, i32::MIN);
            for sum in &mut sums[query] {
                *sum = G::score::<S>(*sum);
                best = best.max(*sum);
            }
            any_hit |= best.simd_ge(limits[first + query]);
        }
        if any_hit.any_true() {
            report(std::hint::black_box(sums), first, offset, limits, on_hit);
        }
    }
    Q
}

#[inline(always)]
fn load<S: Simd, const V: usize>(simd: S, words: &[i32]) -> [S::i32s; V] {
    let mut vectors = [S::i32s::splat(simd, 0); V];
    for (at, vector) in vectors.iter_mut().enumerate() {
        *vector = S::i32s::from_slice(simd, &words[at * S::i32s::LEN..][..S::i32s::LEN]);
    }
    vectors
}

#[inline(always)]
fn report<S: Simd, W: SimdBase<S, Element = i32>, const Q: usize, const V: usize>(
    scores: [[W; V]; Q],
    first: usize,
    offset: usize,
    limits: &mut [i32],
    on_hit: OnHit<'_>,
) {
    let mut hits = [0u64; Q];
    for (query, (hits, scores)) in hits.iter_mut().zip(&scores).enumerate() {
        for (at, scores) in scores.iter().enumerate() {
            *hits |= scores.simd_ge(limits[first + query]).to_bitmask() << (at * W::LEN);
        }
    }
    let mut with_hits = hits.iter().enumerate().fold(0u32, |set, (query, &hits)| set | u32::from(hits != 0) << query);
    while with_hits != 0 {
        let query = with_hits.trailing_zeros() as usize;
        let (lane, limit) = (hits[query].trailing_zeros() as usize, &mut limits[first + query]);
        hits[query] &= hits[query] - 1;
        with_hits &= !(u32::from(hits[query] == 0) << query);
        if scores[query][lane / W::LEN].as_slice()[lane % W::LEN] >= *limit {
            *limit = on_hit(first + query, offset + lane).unwrap_or(*limit);
        }
    }
}

/// How the four bytes in each lane of points and of a query go into that lane's sum.
trait Fold {
    fn add<S: Simd>(simd: S, sums: S::i32s, points: S::i32s, query: S::i32s) -> S::i32s;

    #[inline(always)]
    fn score<S: Simd>(sums: S::i32s) -> S::i32s {
        sums
    }
}

struct Products;

impl Fold for Products {
    #[inline(always)]
    fn add<S: Simd>(simd: S, sums: S::i32s, points: S::i32s, query: S::i32s) -> S::i32s {
        add_byte_products(simd, sums, points, query)
    }
}

struct SumOfGaps;

impl Fold for SumOfGaps {
    #[inline(always)]
    fn add<S: Simd>(simd: S, sums: S::i32s, points: S::i32s, query: S::i32s) -> S::i32s {
        add_byte_products(simd, sums, gaps::<S>(points, query).bitcast(), S::i32s::splat(simd, -1))
    }
}

struct LargestGap;

impl Fold for LargestGap {
    #[inline(always)]
    fn add<S: Simd>(_: S, sums: S::i32s, points: S::i32s, query: S::i32s) -> S::i32s {
        gaps::<S>(points, query).max(sums.bitcast::<S::u8s>()).bitcast()
    }

    #[inline(always)]
    fn score<S: Simd>(sums: S::i32s) -> S::i32s {
        -(sums & 0xff).max(sums >> 8 & 0xff).max(sums >> 16 & 0xff).max(sums >> 24 & 0xff)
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
