//! Fetching a column's ranks for the rows of a node.

use fearless_simd::{Level, Simd, SimdBase, dispatch, i32x8};

use super::{Amount, NodeRows};
use crate::ranked::Ranks;

/// Rows are fetched this many at a time, and buffers of ranks have this many spare places twice over.
pub(crate) const PADDING: usize = 8;

/// Fills `out` with a rank for each of the node's entries, and returns the lowest and the highest.
#[inline]
pub(super) fn gather<A: Amount>(level: Level, ranks: &Ranks, node: &NodeRows<A>, out: &mut Vec<i32>) -> (i32, i32) {
    let needed = node.amounts.len() + 2 * PADDING;
    if out.len() < needed {
        out.resize(needed, 0);
    }
    let range = dispatch!(level, simd => match ranks {
        Ranks::Byte(ranks) => fetch(simd, ranks, &node.rows, out),
        Ranks::Short(ranks) => fetch(simd, ranks, &node.rows, out),
        Ranks::Long(ranks) => fetch(simd, ranks, &node.rows, out),
    });
    if node.paired {
        out.copy_within(..node.n_rows, node.n_rows);
    }
    range
}

#[inline(always)]
fn fetch<S: Simd, R: Copy + Into<i32>>(simd: S, ranks: &[R], rows: &[u32], out: &mut [i32]) -> (i32, i32) {
    let (mut low, mut high) = (i32x8::splat(simd, i32::MAX), i32x8::splat(simd, 0));
    for (rows, out) in rows.as_chunks::<PADDING>().0.iter().zip(out.as_chunks_mut::<PADDING>().0) {
        let fetched = i32x8::from_fn(
            simd,
            #[inline(always)]
            |lane| ranks[rows[lane] as usize].into(),
        );
        fetched.store_array(out);
        (low, high) = (low.min(fetched), high.max(fetched));
    }
    (low.reduce_min(), high.reduce_max())
}
