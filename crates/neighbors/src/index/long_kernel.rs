//! The inner loop for long rows: a few queries against a few points, with the vector lanes along the rows.

use std::ops::Range;

use fearless_simd::{Bytes, Simd, SimdBase, SimdInt, dispatch};
use tamiz_core::simd;

use super::gauge::Geometry;
use super::kernel::{PANEL, Words};
use super::products::add_pair_products;

/// Coordinates are within this many steps of 0, so that a lane can add the squared gaps of [`STEPS`] vectors.
pub(super) const LARGEST: f64 = 4095.0;
const STEPS: usize = 16;
const _: () = assert!(2.0 * STEPS as f64 * (2.0 * LARGEST) * (2.0 * LARGEST) <= i32::MAX as f64);

/// The points and the most queries whose sums are in registers together.
const POINTS: usize = 4;
const QUERIES: usize = 4;

/// This much of the queries stays in the second-level cache while all points pass.
const SLAB_BYTES: usize = 384 << 10;

/// A stretch of one row's coordinates.
#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
pub(super) struct Piece(pub(super) [i16; Self::LEN]);

impl Piece {
    pub(super) const LEN: usize = 512;
}

/// Fills `scores` with whole panels for each query: minus the bits of its sum with each point, as for a pass in floats.
pub(super) fn score(geometry: Geometry, queries: &[Piece], points: &[Piece], n_pieces: usize, scores: &mut Vec<Words>) {
    let (n_queries, n_points) = (queries.len() / n_pieces, points.len() / n_pieces);
    let (n_panels, slab) = (n_points.div_ceil(PANEL), SLAB_BYTES.div_ceil(n_queries * size_of::<Piece>()));
    scores.clear();
    scores.resize(n_queries * n_panels, Words::ZERO);
    for pieces in (0..n_pieces).step_by(slab).map(|first| first..n_pieces.min(first + slab)) {
        for first in (0..n_points).step_by(POINTS) {
            // The last few are filled up with copies of a point.
            let points = std::array::from_fn(|at| &points[(first + at).min(n_points - 1) * n_pieces..][pieces.clone()]);
            let tiles = Tiles { queries, n_pieces, pieces: pieces.clone(), points };
            let mut take = |query: usize, sums: [f32; POINTS]| {
                for (score, sum) in scores[query * n_panels + first / PANEL].0[first % PANEL..].iter_mut().zip(sums) {
                    let before = f32::from_bits((-*score).cast_unsigned());
                    *score =
                        -if geometry == Geometry::Max { before.max(sum) } else { before + sum }.to_bits().cast_signed();
                }
            };
            dispatch!(simd::level(), simd => match geometry {
                Geometry::Sum => tiles.all::<_, { Geometry::Sum as u8 }>(simd, &mut take),
                Geometry::Squares => tiles.all::<_, { Geometry::Squares as u8 }>(simd, &mut take),
                Geometry::Max => tiles.all::<_, { Geometry::Max as u8 }>(simd, &mut take),
            });
        }
    }
}

/// Some pieces of all queries, and the same of a few points.
struct Tiles<'a> {
    queries: &'a [Piece],
    n_pieces: usize,
    pieces: Range<usize>,
    points: [&'a [Piece]; POINTS],
}

/// Takes a query and its sums with the few points.
type Take<'a> = &'a mut dyn FnMut(usize, [f32; POINTS]);

impl Tiles<'_> {
    #[inline(always)]
    fn all<S: Simd, const GEOMETRY: u8>(&self, simd: S, take: Take<'_>) {
        let (mut query, n_queries) = (0, self.queries.len() / self.n_pieces);
        while query < n_queries {
            // Narrower instruction sets have half as many registers.
            query += match n_queries - query {
                QUERIES.. if S::i32s::LEN == 16 => self.tile::<S, GEOMETRY, QUERIES>(simd, query, take),
                2.. => self.tile::<S, GEOMETRY, 2>(simd, query, take),
                _ => self.tile::<S, GEOMETRY, 1>(simd, query, take),
            };
        }
    }

    /// Takes `Q` queries from `first` on, and returns `Q`.
    #[inline(always)]
    fn tile<S: Simd, const GEOMETRY: u8, const Q: usize>(&self, simd: S, first: usize, take: Take<'_>) -> usize {
        let (mut totals, lanes, is_max) =
            ([[S::f32s::splat(simd, 0.0); POINTS]; Q], S::i16s::LEN, GEOMETRY == Geometry::Max as u8);
        for (at, piece) in self.pieces.clone().enumerate() {
            let queries: [&Piece; Q] =
                std::array::from_fn(|query| &self.queries[(first + query) * self.n_pieces + piece]);
            let points: [&Piece; POINTS] = std::array::from_fn(|point| &self.points[point][at]);
            for run in 0..Piece::LEN / (STEPS * lanes) {
                let mut sums = [[S::i32s::splat(simd, 0); POINTS]; Q];
                for offset in (0..STEPS).map(|step| (run * STEPS + step) * lanes) {
                    for query in 0..Q {
                        let own = S::i16s::from_slice(simd, &queries[query].0[offset..][..lanes]);
                        for point in 0..POINTS {
                            let gaps = own - S::i16s::from_slice(simd, &points[point].0[offset..][..lanes]);
                            sums[query][point] = add_gaps::<S, GEOMETRY>(simd, sums[query][point], gaps);
                        }
                    }
                }
                for (total, sums) in totals.as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
                    *total = if is_max {
                        total.max(sums.to_float::<S::f32s>())
                    } else {
                        *total + sums.to_float::<S::f32s>()
                    };
                }
            }
        }
        for (query, totals) in (first..).zip(totals) {
            let mut sums = [0.0; POINTS];
            for (sum, totals) in sums.iter_mut().zip(totals) {
                *sum = if is_max { totals.reduce_max() } else { totals.reduce_sum() };
            }
            take(query, sums);
        }
        Q
    }
}

#[inline(always)]
fn add_gaps<S: Simd, const GEOMETRY: u8>(simd: S, sums: S::i32s, gaps: S::i16s) -> S::i32s {
    if GEOMETRY == Geometry::Squares as u8 {
        return add_pair_products(simd, sums, gaps, gaps);
    }
    let sizes: S::i32s = gaps.abs().bitcast();
    let (low, high) = (sizes & 0xffff, sizes >> 16);
    if GEOMETRY == Geometry::Sum as u8 { sums + low + high } else { sums.max(low.max(high)) }
}
