//! Many walks down packed trees at once, without branches, so that their cache misses overlap.

use std::hint::select_unpredictable;
use std::ops::Range;

use fearless_simd::dispatch;
use tamiz_core::simd;

use super::keys::{KeyBlock, RowKeys};
use super::packed::{FIRST_LEAF, Packed, PackedNode};

/// Walks that advance together.
pub(super) const LANES: usize = 256;

/// Levels descended between two removals of the finished walks, which step on the spot. From 4 to 6 time alike.
const STEPS: usize = 5;

/// Walks whose steps alternate, which is as many as the registers hold.
const ABREAST: usize = 4;

/// Takes a lane and a node where the keys leave the way open, and gives the next node.
type Settle<'a> = &'a dyn Fn(usize, usize) -> usize;

#[derive(Clone, Copy)]
struct Cursor {
    lane: u32,
    node: u32,
}

pub(super) struct Walker {
    cursors: [Cursor; LANES],
    /// By lane: where its row's keys start, and the test of its last node.
    starts: [u32; LANES],
    leaves: [u32; LANES],
}

impl Default for Walker {
    fn default() -> Self {
        Self { cursors: [Cursor { lane: 0, node: 0 }; LANES], starts: [0; LANES], leaves: [0; LANES] }
    }
}

impl Walker {
    /// Tree after tree, the leaf of each of the rows. There is a lane for each pair, in that order.
    pub(super) fn leaves(
        &mut self,
        packed: &Packed,
        trees: Range<usize>,
        keys: &KeyBlock,
        rows: &[u32],
        settle: Settle<'_>,
    ) -> &[u32] {
        let mut n_lanes = 0;
        for &root in &packed.roots[trees] {
            for &row in rows {
                self.cursors[n_lanes % LANES] = Cursor { lane: n_lanes as u32, node: root };
                self.starts[n_lanes % LANES] = keys.start_of(row);
                n_lanes += 1;
            }
        }
        // The walk has no vectors, but gains from the shifts that come with them.
        match packed.bitmaps.is_empty() {
            true => dispatch!(simd::level(), _ => self.walk::<false>(packed, keys, n_lanes, settle)),
            false => dispatch!(simd::level(), _ => self.walk::<true>(packed, keys, n_lanes, settle)),
        }
        &self.leaves[..n_lanes]
    }

    /// The remainders change no index, and save checking it.
    #[inline(always)]
    fn walk<const BITMAPS: bool>(
        &mut self,
        packed: &Packed,
        keys: &KeyBlock,
        mut n_walking: usize,
        settle: Settle<'_>,
    ) {
        while n_walking > 0 {
            // The last group is filled up with copies of a walk.
            let (n_padded, last) = (n_walking.next_multiple_of(ABREAST), self.cursors[n_walking - 1]);
            self.cursors[n_walking..n_padded].fill(last);
            for group in self.cursors[..n_padded].as_chunks_mut::<ABREAST>().0 {
                if advance::<BITMAPS>(packed, keys, &self.starts, group).is_none() {
                    advance_with_care(packed, keys, &self.starts, group, settle);
                }
            }
            let mut n_kept = 0;
            for at in 0..n_walking {
                let cursor = self.cursors[at % LANES];
                let test = packed.nodes[cursor.node as usize].test;
                self.leaves[cursor.lane as usize % LANES] = test;
                self.cursors[n_kept % LANES] = cursor;
                n_kept += usize::from(test < FIRST_LEAF);
            }
            n_walking = n_kept;
        }
    }
}

/// One walk alone, which has nothing to overlap with. It gives the leaf, unless the keys leave some step open.
pub(super) fn lone_leaf(packed: &Packed, keys: &KeyBlock) -> Option<u32> {
    let (row, mut node) = (keys.row_at(0), 0);
    while packed.nodes[node].test < FIRST_LEAF {
        node =
            if packed.bitmaps.is_empty() { step::<false>(packed, row, node) } else { step::<true>(packed, row, node) }?;
    }
    Some(packed.nodes[node].test)
}

/// Takes a group down a few levels, unless the keys leave some step open.
#[inline(always)]
fn advance<const BITMAPS: bool>(
    packed: &Packed,
    keys: &KeyBlock,
    starts: &[u32; LANES],
    group: &mut [Cursor; ABREAST],
) -> Option<()> {
    let (mut rows, mut nodes) = ([RowKeys::default(); ABREAST], [0; ABREAST]);
    for at in 0..ABREAST {
        (rows[at], nodes[at]) = (keys.row_at(starts[group[at].lane as usize % LANES]), group[at].node as usize);
    }
    for _ in 0..STEPS {
        for at in 0..ABREAST {
            nodes[at] = step::<BITMAPS>(packed, rows[at], nodes[at])?;
        }
    }
    group.iter_mut().zip(nodes).for_each(|(cursor, node)| cursor.node = node as u32);
    Some(())
}

#[cold]
#[inline(never)]
fn advance_with_care(
    packed: &Packed,
    keys: &KeyBlock,
    starts: &[u32; LANES],
    group: &mut [Cursor],
    settle: Settle<'_>,
) {
    for Cursor { lane, node } in group {
        let (row, lane) = (keys.row_at(starts[*lane as usize]), *lane as usize);
        let next = |node, _| step::<true>(packed, row, node).unwrap_or_else(|| settle(lane, node));
        *node = (0..STEPS).fold(*node as usize, next) as u32;
    }
}

/// The next node, or `None` if the keys leave it open.
#[inline(always)]
fn step<const BITMAPS: bool>(packed: &Packed, keys: RowKeys<'_>, node: usize) -> Option<usize> {
    let PackedNode { test, link } = packed.nodes[node];
    let key = keys.get(link);
    let mut goes_right = key > test;
    if BITMAPS {
        let has_bitmap = link & 2 << packed.column_bits != 0;
        let byte = select_unpredictable(has_bitmap, test as usize + usize::from(key as u16 >> 3), 0);
        let bits = packed.bitmaps.get(byte).copied().unwrap_or(0);
        goes_right = select_unpredictable(has_bitmap, bits >> (key & 7) & 1 != 0, goes_right);
    }
    (key != test).then(|| node + (link as usize >> (packed.column_bits + 2)) + usize::from(goes_right))
}
