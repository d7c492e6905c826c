//! The scans' inner loop: a few rows against a panel of 64 others, with all sums in registers.
//!
//! Each pair gets an integer *score*, which is higher if they are nearer. For the sum and the maximum of differences in
//! bytes, it is minus the distance. For squares it is the dot product less half of the point's squared length, which
//! differs from minus half the squared distance only by a term of the query.

use fearless_simd::{Simd, SimdBase, SimdMask, dispatch};
use tamiz_core::simd;

use super::folds::{Floats, Fold, LargestGap, Products, SumOfGaps};
use super::gauge::Geometry;

/// The lanes of a panel.
pub(super) const PANEL: usize = 64;

/// Rows that share each load from a panel. With four vectors of lanes, their sums fill most of AVX-512's registers.
pub(super) const TILE: usize = 5;

/// A word for each lane, on whole cache lines.
#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
pub(super) struct Words(pub(super) [i32; PANEL]);

impl Default for Words {
    fn default() -> Self {
        Self::ZERO
    }
}

impl Words {
    pub(super) const ZERO: Self = Self([0; PANEL]);
}

/// What a word holds.
#[derive(Clone, Copy)]
pub(super) enum Coding {
    Bytes,
    Floats,
}

pub(super) struct Panels<'a> {
    pub(super) coding: Coding,
    pub(super) geometry: Geometry,
    /// Panel after panel, each word of a row.
    pub(super) words: &'a [Words],
    /// For each panel, what the sums start from.
    pub(super) starts: &'a [Words],
}

/// Takes a row and the number of a lane among all panels, and returns the row's limit if that has changed.
type OnHit<'a> = &'a mut dyn FnMut(usize, usize) -> Option<i32>;

/// Where scores go.
pub(super) enum Sink<'a> {
    /// Row after row, its scores in each panel.
    Keep(&'a mut [Words]),
    /// Only those that reach their row's limit are told.
    Hits(&'a mut [i32], OnHit<'a>),
}

/// What a point's sum starts from, given its squared length about the middle byte. Rounding favours a hit.
pub(super) fn start(geometry: Geometry, squares: i32) -> i32 {
    if geometry == Geometry::Squares { -(squares / 2) } else { 0 }
}

/// A query's words, and what to add to its squared length to get its term.
///
/// The dot product takes the query's bytes as signed, about the `middle`, and the points' as they are. That adds the
/// middle times the sum of the query's, which the term takes back.
pub(super) fn query_words(geometry: Geometry, middle: u8, words: &[[u8; 4]]) -> (impl Iterator<Item = i32>, i32) {
    let shift = if geometry == Geometry::Squares { middle } else { 0 };
    let sum: i32 = words.as_flattened().iter().map(|&byte| i32::from(byte) - i32::from(middle)).sum();
    let words = words.iter().map(move |bytes| i32::from_le_bytes(bytes.map(|byte| byte.wrapping_sub(shift))));
    (words, 2 * i32::from(middle) * sum)
}

/// The least score of a pair whose distance in bytes, squared if need be, is at most `allowed`.
#[inline]
pub(super) fn byte_limit(geometry: Geometry, allowed: f64, query_term: i32) -> i32 {
    // The cast saturates, and rounds toward 0.
    (if geometry == Geometry::Squares { (f64::from(query_term) - allowed) / 2.0 } else { -allowed } as i32)
        .saturating_sub(1)
}

/// The same in floats.
#[inline]
pub(super) fn float_limit(allowed: f64) -> i32 {
    -(allowed as f32).to_bits().cast_signed()
}

/// Scores each of the rows, which are end to end, against each lane of the panels.
pub(super) fn score(panels: &Panels<'_>, rows: &[i32], mut sink: Sink<'_>) {
    macro_rules! by {
        ($fold:ty) => {
            dispatch!(simd::level(), simd => score_with::<_, $fold>(simd, panels, rows, &mut sink))
        };
    }
    match (panels.coding, panels.geometry) {
        (Coding::Bytes, Geometry::Sum) => by!(SumOfGaps),
        (Coding::Bytes, Geometry::Squares) => by!(Products),
        (Coding::Bytes, Geometry::Max) => by!(LargestGap),
        (Coding::Floats, Geometry::Sum) => by!(Floats<{ Geometry::Sum as u8 }>),
        (Coding::Floats, Geometry::Squares) => by!(Floats<{ Geometry::Squares as u8 }>),
        (Coding::Floats, Geometry::Max) => by!(Floats<{ Geometry::Max as u8 }>),
    }
}

#[inline(always)]
fn score_with<S: Simd, G: Fold>(simd: S, panels: &Panels<'_>, rows: &[i32], sink: &mut Sink<'_>) {
    let Some(n_words) = panels.words.len().checked_div(panels.starts.len()) else { return };
    let (n_rows, n_panels) = (rows.len() / n_words, panels.starts.len());
    for (panel, (words, starts)) in panels.words.chunks_exact(n_words).zip(panels.starts).enumerate() {
        let mut at = Place { row: 0, panel, n_panels };
        while at.row < n_rows {
            // Narrower instruction sets have half as many registers.
            at.row += match (n_rows - at.row >= TILE, S::i32s::LEN == 16) {
                (true, true) => tile::<S, G, TILE, 4>(simd, words, starts, rows, at, sink),
                (true, false) => tile::<S, G, TILE, 2>(simd, words, starts, rows, at, sink),
                (false, _) => tile::<S, G, 1, 4>(simd, words, starts, rows, at, sink),
            };
        }
    }
}

#[derive(Clone, Copy)]
struct Place {
    row: usize,
    panel: usize,
    n_panels: usize,
}

/// Scores `R` rows against one panel, `V` vectors of lanes at a time. Returns `R`.
#[inline(always)]
fn tile<S: Simd, G: Fold, const R: usize, const V: usize>(
    simd: S,
    panel: &[Words],
    starts: &Words,
    rows: &[i32],
    at: Place,
    sink: &mut Sink<'_>,
) -> usize {
    let mut own = [&rows[..0]; R];
    for (row, words) in own.iter_mut().enumerate() {
        *words = &rows[(at.row + row) * panel.len()..][..panel.len()];
    }
    for offset in (0..PANEL).step_by(V * S::i32s::LEN) {
        let mut sums = [load::<S, V>(simd, &starts.0[offset..]); R];
        for (at, lanes) in panel.iter().enumerate() {
            let lanes = load::<S, V>(simd, &lanes.0[offset..]);
            for row in 0..R {
                let word = S::i32s::splat(simd, own[row][at]);
                for vector in 0..V {
                    sums[row][vector] = G::add(simd, sums[row][vector], lanes[vector], word);
                }
            }
        }
        for sum in sums.as_flattened_mut() {
            *sum = G::score::<S>(*sum);
        }
        match sink {
            Sink::Keep(kept) => {
                for (row, scores) in sums.iter().enumerate() {
                    let kept = &mut kept[(at.row + row) * at.n_panels + at.panel].0[offset..];
                    kept.chunks_exact_mut(S::i32s::LEN).zip(scores).for_each(|(kept, scores)| scores.store_slice(kept));
                }
            }
            Sink::Hits(limits, on_hit) => {
                let (limits, mut any_hit) = (&mut limits[at.row..][..R], S::i32s::splat(simd, 0).simd_gt(0));
                for (scores, &limit) in sums.iter().zip(&*limits) {
                    any_hit |= scores.iter().fold(scores[0], |best, &scores| best.max(scores)).simd_ge(limit);
                }
                if any_hit.any_true() {
                    // Hiding this copy lets the sums stay in registers where there is no hit.
                    report(std::hint::black_box(sums), at.row, at.panel * PANEL + offset, limits, *on_hit);
                }
            }
        }
    }
    R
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
fn report<S: Simd, W: SimdBase<S, Element = i32>, const R: usize, const V: usize>(
    scores: [[W; V]; R],
    first: usize,
    offset: usize,
    limits: &mut [i32],
    on_hit: OnHit<'_>,
) {
    let mut hits = [0u64; R];
    for (row, (hits, scores)) in hits.iter_mut().zip(&scores).enumerate() {
        for (at, scores) in scores.iter().enumerate() {
            *hits |= scores.simd_ge(limits[row]).to_bitmask() << (at * W::LEN);
        }
    }
    let mut with_hits = hits.iter().enumerate().fold(0u32, |set, (row, &hits)| set | u32::from(hits != 0) << row);
    while with_hits != 0 {
        let row = with_hits.trailing_zeros() as usize;
        let (lane, limit) = (hits[row].trailing_zeros() as usize, &mut limits[row]);
        hits[row] &= hits[row] - 1;
        with_hits &= !(u32::from(hits[row] == 0) << row);
        if scores[row][lane / W::LEN].as_slice()[lane % W::LEN] >= *limit {
            *limit = on_hit(first + row, offset + lane).unwrap_or(*limit);
        }
    }
}
