//! A tree under construction, whose nodes are in any order.

use super::{Contents, Leaves, Moments, Slot, Split, Tree};
use crate::Criterion;

#[derive(Debug, Clone, Default)]
pub(crate) enum DraftNode {
    /// Not yet grown.
    #[default]
    Open,
    Leaf(u32),
    /// The right child follows the left one.
    Split {
        split: Split,
        left: u32,
    },
}

#[derive(Debug, Default)]
pub(crate) struct Draft {
    pub(crate) nodes: Vec<DraftNode>,
    pub(crate) leaves: Leaves,
}

impl Draft {
    /// Starts again from an open root, and keeps the memory.
    pub(crate) fn restart(&mut self) {
        self.nodes.clear();
        self.nodes.push(DraftNode::Open);
        self.leaves.clear();
    }

    /// Makes `node` a split with two open children, and returns the left one.
    pub(crate) fn divide(&mut self, node: usize, split: Split) -> usize {
        let left = self.nodes.len();
        self.nodes[node] = DraftNode::Split { split, left: left as u32 };
        self.nodes.extend([DraftNode::Open, DraftNode::Open]);
        left
    }

    /// Puts `branch` in the place of the open `node`.
    pub(crate) fn graft(&mut self, node: usize, branch: Draft) {
        let (node_offset, leaf_offset) = (self.nodes.len(), self.leaves.len());
        (0..branch.leaves.len()).for_each(|leaf| _ = self.leaves.push(&branch.leaves.get(leaf)));
        self.nodes.extend(branch.nodes.into_iter().map(|moved| match moved {
            DraftNode::Open => DraftNode::Open,
            DraftNode::Leaf(leaf) => DraftNode::Leaf(leaf + leaf_offset as u32),
            DraftNode::Split { split, left } => DraftNode::Split { split, left: left + node_offset as u32 },
        }));
        self.nodes.swap(node, node_offset);
    }

    /// Numbers the nodes level by level, so the tree does not depend on the order in which it grew.
    pub(crate) fn finish(&mut self, criterion: Criterion) -> Tree {
        let mut slots = Vec::with_capacity(self.nodes.len());
        let mut splits = Vec::with_capacity(self.nodes.len() / 2);
        let mut leaves = Leaves::sized_like(&self.leaves);
        let mut queue = Vec::with_capacity(self.nodes.len());
        queue.push(0);
        while let Some(&node) = queue.get(slots.len()) {
            slots.push(match std::mem::take(&mut self.nodes[node as usize]) {
                DraftNode::Leaf(leaf) => Slot::leaf(leaves.push(&self.leaves.get(leaf as usize))),
                DraftNode::Split { split, left } => {
                    queue.extend([left, left + 1]);
                    splits.push(split);
                    Slot::split(splits.len() - 1)
                }
                DraftNode::Open => unreachable!("growth closes every node"),
            });
        }
        Tree { slots, splits, leaves, criterion }
    }
}

/// A regression tree that another algorithm builds, split by split. Its root is node 0.
#[derive(Debug)]
pub struct Sketch(Draft);

impl Sketch {
    /// A tree whose root is open.
    pub fn new() -> Self {
        let mut draft = Draft::default();
        draft.restart();
        Self(draft)
    }

    /// Splits an open node, and returns its left child. The right one is the next number.
    pub fn divide(&mut self, node: usize, split: Split) -> usize {
        self.0.divide(node, split)
    }

    /// Makes an open node a leaf.
    pub fn close(&mut self, node: usize, weight: f64, value: f64) {
        let leaf = self.0.leaves.push(&Contents::Values(Moments { weight, mean: value, deviation: 0.0 }));
        self.0.nodes[node] = DraftNode::Leaf(leaf as u32);
    }

    /// The tree.
    ///
    /// # Panics
    /// If a node is still open.
    pub fn finish(mut self) -> Tree {
        self.0.finish(Criterion::default())
    }
}

impl Default for Sketch {
    fn default() -> Self {
        Self::new()
    }
}
