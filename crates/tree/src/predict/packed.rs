//! All trees as nodes of 8 bytes, end to end, each in the same order as its plain form.

use std::ops::Range;

use rayon::prelude::*;
use tamiz_core::{Error, MAX_CLASSES, Result, memory};

use super::keys::{ALWAYS_OPEN, KeyFormat, MAX_BITMAP_LEVELS, ZERO, key};
use crate::tree::{Role, left_child};
use crate::{Layout, Side, Split, Tree, Voting};

/// A leaf's `test` is this plus what it votes for. It is above the key of every number.
pub(super) const FIRST_LEAF: u32 = ZERO + f32::INFINITY.to_bits();

/// A leaf with all of its weight in one class votes for that class. The others point into their tree's votes.
const FIRST_MIXED_LEAF: u32 = FIRST_LEAF + MAX_CLASSES as u32;

/// The root of a tree that is too large to pack, which is a leaf.
const NOT_PACKED: u32 = u32::MAX;

#[derive(Debug, Clone, Copy, Default)]
#[repr(align(8))]
pub(super) struct PackedNode {
    /// An odd key, above which a row goes right; where a categorical split's bitmap starts; or a leaf's votes.
    pub(super) test: u32,
    /// From the lowest bit up: the column's place, whether a missing number goes right, whether there is a bitmap, and how
    /// far ahead the left child is. A leaf reads column 0, never goes right, and is its own left child.
    pub(super) link: u32,
}

#[derive(Debug)]
pub(super) struct Packed {
    pub(super) nodes: Vec<PackedNode>,
    /// Where each tree starts, and where the last ends.
    pub(super) roots: Vec<u32>,
    /// For each categorical split, a bit for each level and one for missing. A set bit goes right.
    pub(super) bitmaps: Vec<u8>,
    pub(super) column_bits: u32,
    pub(super) votes: Vec<Votes>,
}

/// The votes of one tree's mixed leaves.
#[derive(Debug, Default)]
pub(super) struct Votes(Vec<Vote>);

#[derive(Debug, Clone, Copy)]
struct Vote {
    output: u32,
    is_last: bool,
    amount: f64,
}

impl Packed {
    /// `trees` must have been checked against `layout`.
    pub(super) fn new(trees: &[Tree], layout: &Layout, format: &KeyFormat, voting: Voting) -> Result<Self> {
        let n_nodes = trees.iter().map(Tree::n_nodes).sum();
        Error::require_at_most("nodes", n_nodes, u32::MAX as usize, "grow fewer trees, or raise `min_samples_leaf`")?;
        let bytes_of = |tree: &Tree| tree.splits.iter().filter_map(|split| bitmap_bytes(split, layout)).sum();
        let n_bytes: Vec<usize> = trees.par_iter().map(bytes_of).collect();

        let (mut nodes, mut bitmaps) = (Vec::new(), vec![0; n_bytes.iter().sum()]);
        memory::resize(&mut nodes, n_nodes);
        let (mut free_nodes, mut free_bytes, mut roots, mut first_byte) =
            (&mut nodes[..], &mut bitmaps[..], vec![0], 0);
        let packers = trees.iter().zip(n_bytes).filter_map(|(tree, n_bytes)| {
            let (nodes, bitmaps) = (free_nodes.split_off_mut(..tree.n_nodes())?, free_bytes.split_off_mut(..n_bytes)?);
            roots.push((n_nodes - free_nodes.len()) as u32);
            first_byte += n_bytes;
            Some((tree, nodes, Packer { layout, format, voting, bitmaps, next_byte: first_byte - n_bytes }))
        });
        let votes = packers.collect::<Vec<_>>().into_par_iter().map(|(tree, nodes, packer)| {
            packer.pack(tree, nodes).unwrap_or_else(|| {
                nodes[0] = PackedNode { test: NOT_PACKED, link: 0 };
                Votes::default()
            })
        });
        Ok(Self { votes: votes.collect(), nodes, roots, bitmaps, column_bits: format.column_bits })
    }

    /// Reads some trees in order if `n_rows` walks down each will visit most of it, since memory is far quicker that way.
    #[inline]
    pub(super) fn warm_up(&self, trees: Range<usize>, n_rows: usize) {
        const NODES_PER_LINE: usize = 8;
        /// A line read in order costs about this many times less than one that a walk waits for.
        const STREAMING_GAIN: usize = 8;
        let nodes = &self.nodes[self.roots[trees.start] as usize..self.roots[trees.end] as usize];
        if n_rows > 1 && nodes.len() / NODES_PER_LINE <= STREAMING_GAIN * n_rows * trees.len() {
            std::hint::black_box(nodes.iter().step_by(NODES_PER_LINE).fold(0, |seen, node| seen ^ node.link));
        }
    }
}

fn bitmap_bytes(split: &Split, layout: &Layout) -> Option<usize> {
    let n_levels = layout.0[split.column()].filter(|&n_levels| n_levels <= MAX_BITMAP_LEVELS)?;
    Some(n_levels as usize / 8 + 1)
}

/// Writes one tree.
struct Packer<'a> {
    layout: &'a Layout,
    format: &'a KeyFormat,
    voting: Voting,
    /// What is left of the tree's share of the bitmaps, and where that starts among all.
    bitmaps: &'a mut [u8],
    next_byte: usize,
}

impl Packer<'_> {
    /// `None` if some field would overflow.
    fn pack(mut self, tree: &Tree, nodes: &mut [PackedNode]) -> Option<Votes> {
        let (column_bits, mut votes) = (self.format.column_bits, Votes::default());
        for (node, (slot, packed)) in tree.slots.iter().zip(nodes).enumerate() {
            *packed = match slot.role() {
                Role::Leaf(leaf) => PackedNode { test: votes.push(tree, leaf, self.voting)?, link: 0 },
                Role::Split(index) => {
                    let (split, ahead) = (&tree.splits[index], (left_child(index) - node) as u64);
                    let (test, flags) = self.test_and_flags(split)?;
                    let link =
                        (ahead << 2 | flags) << column_bits | self.format.columns.place_of(split.column()) as u64;
                    PackedNode { test, link: link.try_into().ok()? }
                }
            };
        }
        votes.0.shrink_to_fit();
        Some(votes)
    }

    #[inline]
    fn test_and_flags(&mut self, split: &Split) -> Option<(u32, u64)> {
        let (levels, missing) = match split {
            Split::Numeric { threshold, missing, .. } => return Some((key(*threshold) | 1, *missing as u64)),
            Split::Categorical { levels, missing, .. } => (levels, missing),
        };
        let Some(n_bytes) = bitmap_bytes(split, self.layout) else { return Some((ALWAYS_OPEN, 0)) };
        let (bitmap, n_levels) = (self.bitmaps.split_off_mut(..n_bytes)?, self.layout.0[split.column()]?);
        // Every bit starts as that of the levels that are not listed.
        bitmap.fill(if levels.side == Side::Left { u8::MAX } else { 0 });
        for place in levels.codes.iter().copied().chain((*missing == levels.side).then_some(n_levels)) {
            bitmap[place as usize / 8] ^= 1 << (place % 8);
        }
        self.next_byte += n_bytes;
        // A test below every level's key is never taken for open.
        Some((u32::try_from(self.next_byte - n_bytes).ok().filter(|&start| start < ZERO)?, 0b10))
    }
}

impl Votes {
    /// Takes a leaf, and returns its test.
    #[inline]
    fn push(&mut self, tree: &Tree, leaf: usize, voting: Voting) -> Option<u32> {
        let start = self.0.len();
        let cast = |output: usize, amount: f64| self.0.push(Vote { output: output as u32, is_last: false, amount });
        tree.leaves.get(leaf).for_each_vote(voting, cast);
        if let [Vote { output, amount: 1.0, .. }] = self.0[start..] {
            self.0.truncate(start);
            return Some(FIRST_LEAF + output);
        }
        self.0.last_mut()?.is_last = true;
        FIRST_MIXED_LEAF.checked_add(start.try_into().ok()?).filter(|&test| test != NOT_PACKED)
    }

    /// Adds the votes of the leaf whose test is `leaf`. Returns false if the tree is not packed.
    #[inline(always)]
    pub(super) fn add(&self, leaf: u32, out: &mut [f64]) -> bool {
        if leaf < FIRST_MIXED_LEAF {
            out[(leaf - FIRST_LEAF) as usize] += 1.0;
            return true;
        }
        for vote in self.0.iter().skip((leaf - FIRST_MIXED_LEAF) as usize) {
            out[vote.output as usize] += vote.amount;
            if vote.is_last {
                return true;
            }
        }
        false
    }
}
