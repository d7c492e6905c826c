//! A tree as nodes of 8 bytes, in the same order as its plain form.

use tamiz_core::MAX_CLASSES;

use super::keys::{ALWAYS_OPEN, KeyFormat, MAX_BITMAP_LEVELS, key};
use crate::tree::{Role, left_child};
use crate::{Layout, Side, Split, Tree, Voting};

/// A leaf's `test` is this plus what it votes for. It is above the key of every number.
pub(super) const FIRST_LEAF: i32 = f32::INFINITY.to_bits() as i32;

/// A leaf with all of its weight in one class votes for that class. The others point into [`PackedTree::votes`].
const FIRST_MIXED_LEAF: i32 = FIRST_LEAF + MAX_CLASSES as i32;

/// The one leaf of a tree that is too large to pack.
const NOT_PACKED: i32 = i32::MAX;

#[derive(Debug, Clone, Copy)]
#[repr(align(8))]
pub(super) struct PackedNode {
    /// An odd key, above which a row goes right; where a categorical split's bitmap starts; or a leaf's votes.
    pub(super) test: i32,
    /// From the lowest bit up: the column's place, whether a missing number goes right, whether there is a bitmap, and the
    /// left child. A leaf reads column 0, never goes right, and is its own left child.
    pub(super) link: u32,
}

#[derive(Debug, Clone, Copy)]
struct Vote {
    output: u32,
    is_last: bool,
    amount: f64,
}

#[derive(Debug, Clone, Default)]
pub(super) struct PackedTree {
    pub(super) nodes: Vec<PackedNode>,
    /// For each categorical split, a bit for each level and one for missing. A set bit goes right.
    pub(super) bitmaps: Vec<u8>,
    votes: Vec<Vote>,
}

impl PackedTree {
    /// `tree` must have been checked against `layout`.
    pub(super) fn new(tree: &Tree, layout: &Layout, format: &KeyFormat, voting: Voting) -> Self {
        Self::pack(tree, layout, format, voting)
            .unwrap_or_else(|| Self { nodes: vec![PackedNode { test: NOT_PACKED, link: 0 }], ..Self::default() })
    }

    /// `None` if some field would overflow.
    fn pack(tree: &Tree, layout: &Layout, format: &KeyFormat, voting: Voting) -> Option<Self> {
        let (column_bits, child_shift) = (format.column_bits, format.column_bits + 2);
        if tree.n_nodes() > 1 << (u32::BITS - child_shift) {
            return None;
        }
        let mut packed = Self { nodes: Vec::with_capacity(tree.n_nodes()), ..Self::default() };
        for (node, slot) in tree.slots.iter().enumerate() {
            let (test, fields, child) = match slot.role() {
                Role::Leaf(leaf) => (packed.pack_leaf(tree, leaf, voting)?, 0, node),
                Role::Split(index) => {
                    let split = &tree.splits[index];
                    let (test, flags) = packed.pack_split(split, layout)?;
                    (test, flags << column_bits | format.columns.place_of(split.column()) as u32, left_child(index))
                }
            };
            packed.nodes.push(PackedNode { test, link: (child as u32) << child_shift | fields });
        }
        packed.votes.shrink_to_fit();
        Some(packed)
    }

    /// The test and the two flags.
    #[inline]
    fn pack_split(&mut self, split: &Split, layout: &Layout) -> Option<(i32, u32)> {
        let (levels, missing) = match split {
            Split::Numeric { threshold, missing, .. } => return Some((key(*threshold) | 1, *missing as u32)),
            Split::Categorical { levels, missing, .. } => (levels, missing),
        };
        let Some(n_levels @ ..=MAX_BITMAP_LEVELS) = layout.0[split.column()] else { return Some((ALWAYS_OPEN, 0)) };
        let start = self.bitmaps.len();
        // Every bit starts as that of the levels that are not listed.
        self.bitmaps.resize(start + n_levels as usize / 8 + 1, if levels.side == Side::Left { u8::MAX } else { 0 });
        for place in levels.codes.iter().copied().chain((*missing == levels.side).then_some(n_levels)) {
            self.bitmaps[start + place as usize / 8] ^= 1 << (place % 8);
        }
        // A negative test cannot equal a level's key, so the split is never taken for open.
        Some((!i32::try_from(start).ok()?, 0b10))
    }

    #[inline]
    fn pack_leaf(&mut self, tree: &Tree, leaf: usize, voting: Voting) -> Option<i32> {
        let start = self.votes.len();
        let cast = |output: usize, amount: f64| self.votes.push(Vote { output: output as u32, is_last: false, amount });
        tree.leaves.get(leaf).for_each_vote(voting, cast);
        if let [Vote { output, amount: 1.0, .. }] = self.votes[start..] {
            self.votes.truncate(start);
            return Some(FIRST_LEAF + output as i32);
        }
        self.votes.last_mut()?.is_last = true;
        FIRST_MIXED_LEAF.checked_add(i32::try_from(start).ok()?).filter(|&test| test != NOT_PACKED)
    }

    /// Reads the nodes in order if `n_rows` walks will visit most of them, since memory is far quicker that way.
    pub(super) fn warm_up(&self, n_rows: usize) {
        const NODES_PER_LINE: usize = 8;
        /// A line read in order costs about this many times less than one that a walk waits for.
        const STREAMING_GAIN: usize = 8;
        if self.nodes.len() / NODES_PER_LINE <= STREAMING_GAIN * n_rows {
            std::hint::black_box(self.nodes.iter().step_by(NODES_PER_LINE).fold(0, |seen, node| seen ^ node.link));
        }
    }

    /// Adds the votes of the leaf whose test is `leaf`. Returns false if the tree is not packed.
    #[inline(always)]
    pub(super) fn add_votes(&self, leaf: i32, out: &mut [f64]) -> bool {
        if leaf < FIRST_MIXED_LEAF {
            out[(leaf - FIRST_LEAF) as usize] += 1.0;
            return true;
        }
        for vote in self.votes.iter().skip((leaf - FIRST_MIXED_LEAF) as usize) {
            out[vote.output as usize] += vote.amount;
            if vote.is_last {
                return true;
            }
        }
        false
    }
}
