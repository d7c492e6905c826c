//! A grown tree in its plain form, which is the reference for every faster one.

mod contents;
mod draft;
mod node;
mod prune;
mod split;

pub(crate) use contents::Leaves;
pub use contents::{ClassWeight, Contents, Moments};
pub use draft::Sketch;
pub(crate) use draft::{Draft, DraftNode};
pub use node::Node;
pub use prune::PruningStep;
pub use split::{LevelSet, Side, Split};

use crate::Criterion;

/// Whether a node is a split or a leaf, and which one, packed into a word.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Slot(u32);

/// An unpacked [`Slot`].
pub(crate) enum Role {
    Split(usize),
    Leaf(usize),
}

impl Slot {
    pub(crate) fn split(index: usize) -> Self {
        Self((index as u32) << 1)
    }

    pub(crate) fn leaf(index: usize) -> Self {
        Self((index as u32) << 1 | 1)
    }

    #[inline]
    pub(crate) fn role(self) -> Role {
        let index = (self.0 >> 1) as usize;
        if self.0 & 1 == 0 { Role::Split(index) } else { Role::Leaf(index) }
    }
}

/// A binary tree. Nodes are numbered level by level from the root, which is 0.
///
/// In that order the children of split number `i` are nodes `2i + 1` and `2i + 2`, so no links are kept, and none can
/// be wrong.
#[derive(Debug, Clone, PartialEq)]
pub struct Tree {
    pub(crate) slots: Vec<Slot>,
    pub(crate) splits: Vec<Split>,
    pub(crate) leaves: Leaves,
    pub(crate) criterion: Criterion,
}

/// The left child of split number `split`. The right child follows it.
#[inline]
pub(crate) fn left_child(split: usize) -> usize {
    2 * split + 1
}

impl Tree {
    /// The number of splits and leaves.
    pub fn n_nodes(&self) -> usize {
        self.slots.len()
    }

    /// The number of leaves.
    pub fn n_leaves(&self) -> usize {
        self.splits.len() + 1
    }

    /// The most splits on the way from the root to a leaf.
    pub fn depth(&self) -> usize {
        // Node `n` is a child of split `(n - 1) / 2`, and the last node is among the deepest.
        let split_nodes: Vec<usize> = (0..self.n_nodes()).filter(|&node| self.split(node).is_some()).collect();
        std::iter::successors(Some(self.n_nodes() - 1), |&node| node.checked_sub(1).map(|n| split_nodes[n / 2])).count()
            - 1
    }

    /// The splits, level by level.
    pub fn splits(&self) -> &[Split] {
        &self.splits
    }

    /// The split at `node` and its left child, or `None` for a leaf.
    #[inline]
    pub fn split(&self, node: usize) -> Option<(&Split, usize)> {
        match self.slots.get(node)?.role() {
            Role::Split(split) => Some((&self.splits[split], left_child(split))),
            Role::Leaf(_) => None,
        }
    }

    /// The training rows at `node`, or `None` unless it is a leaf.
    #[inline]
    pub fn leaf(&self, node: usize) -> Option<Contents<'_>> {
        match self.slots.get(node)?.role() {
            Role::Leaf(leaf) => Some(self.leaves.get(leaf)),
            Role::Split(_) => None,
        }
    }

    /// The nodes that a row passes, from the root to its leaf. `cell` gives the row's value in a column.
    pub fn path(&self, cell: impl Fn(usize) -> f64) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(0), move |&node| {
            self.split(node).map(|(split, left)| left + split.side(cell(split.column())) as usize)
        })
    }

    /// The leaf that a row reaches. `cell` gives the row's value in a column.
    pub fn leaf_for(&self, cell: impl Fn(usize) -> f64) -> Contents<'_> {
        self.path(cell).last().and_then(|node| self.leaf(node)).expect("every path ends in a leaf")
    }
}
