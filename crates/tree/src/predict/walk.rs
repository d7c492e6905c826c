//! Many walks down packed trees at once, without branches, so that their cache misses overlap.

use std::hint::select_unpredictable;

use super::keys::KeyBlock;
use super::packed::{FIRST_LEAF, PackedNode, PackedTree};
use crate::Tree;

/// Walks that advance together.
pub(super) const LANES: usize = 256;

/// Levels descended between two removals of the finished walks, which step on the spot. From 3 to 5 time alike.
const STEPS: usize = 4;

/// Walks whose steps alternate, which is as many as the registers hold.
const ABREAST: usize = 4;

/// The exact cell in a lane's row and a column.
type Cell<'a> = &'a dyn Fn(usize, usize) -> f64;

#[derive(Clone, Copy)]
struct Cursor {
    lane: u32,
    node: u32,
}

pub(super) struct Walker {
    cursors: [Cursor; LANES],
    leaves: [i32; LANES],
}

impl Default for Walker {
    #[inline]
    fn default() -> Self {
        Self { cursors: [Cursor { lane: 0, node: 0 }; LANES], leaves: [0; LANES] }
    }
}

impl Walker {
    /// The leaf of one tree for each of the listed rows.
    pub(super) fn rows(
        &mut self,
        keys: &KeyBlock,
        tree: &Tree,
        packed: &PackedTree,
        rows: &[u32],
        cell: Cell<'_>,
    ) -> &[i32] {
        let (block, stride) = (&keys.keys[..], keys.stride);
        let lane = |lane: usize| (packed, &block[rows[lane] as usize * stride..][..stride]);
        match packed.bitmaps.is_empty() {
            true => self.walk::<false>(keys, rows.len(), lane, |_| tree, cell),
            false => self.walk::<true>(keys, rows.len(), lane, |_| tree, cell),
        }
    }

    /// The leaf of each tree for the block's first row.
    pub(super) fn trees(
        &mut self,
        keys: &KeyBlock,
        trees: &[Tree],
        packed: &[PackedTree],
        has_bitmaps: bool,
        cell: Cell<'_>,
    ) -> &[i32] {
        let row = &keys.keys[..keys.stride];
        let lane = |lane: usize| (&packed[lane], row);
        match has_bitmaps {
            false => self.walk::<false>(keys, packed.len(), lane, |lane| &trees[lane], cell),
            true => self.walk::<true>(keys, packed.len(), lane, |lane| &trees[lane], cell),
        }
    }

    #[inline(always)]
    fn walk<'a, const BITMAPS: bool>(
        &mut self,
        block: &KeyBlock,
        n_lanes: usize,
        lane_of: impl Fn(usize) -> (&'a PackedTree, &'a [i32]),
        plain_of: impl Fn(usize) -> &'a Tree,
        cell: Cell<'_>,
    ) -> &[i32] {
        let (place_mask, child_shift, bitmap_flag) = (block.place_mask, block.column_bits + 2, 2 << block.column_bits);
        let step = |(tree, keys): (&PackedTree, &[i32]), Cursor { lane, node }| {
            let PackedNode { test, link } = tree.nodes[node as usize];
            let key = keys[(link & place_mask) as usize];
            let mut goes_right = key > test;
            if BITMAPS {
                let has_bitmap = link & bitmap_flag != 0;
                let byte = select_unpredictable(has_bitmap, (!test).wrapping_add(key >> 3), 0);
                let bits = tree.bitmaps.get(byte as usize).copied().unwrap_or(0);
                goes_right = select_unpredictable(has_bitmap, bits >> (key & 7) & 1 != 0, goes_right);
            }
            match key == test {
                true => settle(plain_of(lane as usize), node, lane, cell),
                false => (link >> child_shift) + u32::from(goes_right),
            }
        };
        self.cursors[..n_lanes].iter_mut().zip(0..).for_each(|(cursor, lane)| *cursor = Cursor { lane, node: 0 });
        let mut n_walking = n_lanes;
        while n_walking > 0 {
            // The last group is filled up with copies of a walk.
            let (n_padded, last) = (n_walking.next_multiple_of(ABREAST), self.cursors[n_walking - 1]);
            self.cursors[n_walking..n_padded].fill(last);
            for group in self.cursors[..n_padded].as_chunks_mut::<ABREAST>().0 {
                let (own, mut cursors) = (group.map(|cursor| lane_of(cursor.lane as usize)), *group);
                for _ in 0..STEPS {
                    for at in 0..ABREAST {
                        cursors[at].node = step(own[at], cursors[at]);
                    }
                }
                *group = cursors;
            }
            // The remainders change no index, and save checking it.
            let mut n_kept = 0;
            for at in 0..n_walking {
                let cursor = self.cursors[at % LANES];
                let test = lane_of(cursor.lane as usize).0.nodes[cursor.node as usize].test;
                self.leaves[cursor.lane as usize % LANES] = test;
                self.cursors[n_kept % LANES] = cursor;
                n_kept += usize::from(test < FIRST_LEAF);
            }
            n_walking = n_kept;
        }
        &self.leaves[..n_lanes]
    }
}

/// The next node, where the keys left it open.
#[cold]
#[inline(never)]
fn settle(tree: &Tree, node: u32, lane: u32, cell: Cell<'_>) -> u32 {
    tree.split(node as usize)
        .map_or(node, |(split, left)| left as u32 + split.side(cell(lane as usize, split.column())) as u32)
}
