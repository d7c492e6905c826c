//! Minimal cost-complexity pruning (Breiman, Friedman, Olshen and Stone, 1984, chapter 3).

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::{Draft, DraftNode, Tree};

/// One tree in the sequence that pruning passes through as `ccp_alpha` grows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct PruningStep {
    /// The least `ccp_alpha` that gives this tree.
    pub alpha: f64,
    /// Its number of leaves.
    pub n_leaves: usize,
    /// The weighted mean impurity of its leaves.
    pub impurity: f64,
}

/// Splits that are cut together, when the price of a leaf reaches their mean gain.
#[derive(Debug, Clone, Copy)]
struct Link {
    top: usize,
    gain: f64,
    n_splits: usize,
}

impl Link {
    fn alpha(&self) -> f64 {
        self.gain / self.n_splits as f64
    }
}

impl Ord for Link {
    fn cmp(&self, other: &Self) -> Ordering {
        self.alpha().total_cmp(&other.alpha())
    }
}

impl PartialOrd for Link {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Link {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Link {}

impl Tree {
    /// Every tree that some `ccp_alpha` gives, from this one to the root alone.
    #[doc(alias = "cost_complexity_pruning_path")]
    pub fn pruning_path(&self) -> Vec<PruningStep> {
        let nodes = self.nodes();
        let leaves = nodes.iter().filter(|node| node.split.is_none());
        let total = nodes[0].contents.weight();
        let impurity = leaves.map(|leaf| leaf.contents.weight() / total * leaf.impurity).sum();
        let mut step = PruningStep { alpha: 0.0, n_leaves: self.n_leaves(), impurity };
        let mut path = vec![step];
        for links in weakest_links(&nodes).chunk_by(|a, b| a == b) {
            // A `ccp_alpha` of 0 turns pruning off, so splits that gain nothing go just above it.
            step.alpha = links[0].alpha().max(f64::MIN_POSITIVE);
            step.n_leaves -= links.iter().map(|link| link.n_splits).sum::<usize>();
            step.impurity += links.iter().map(|link| link.gain).sum::<f64>();
            path.push(step);
        }
        path
    }

    /// The smallest subtree that minimises `impurity + alpha × leaves`.
    pub(crate) fn pruned(&self, alpha: f64) -> Tree {
        let nodes = self.nodes();
        let mut is_cut = vec![false; nodes.len()];
        weakest_links(&nodes).iter().take_while(|link| link.alpha() <= alpha).for_each(|link| is_cut[link.top] = true);

        let mut draft = Draft::default();
        for (node, is_cut) in nodes.iter().zip(is_cut) {
            let kept = match (node.split, node.children) {
                (Some(split), Some([left, _])) if !is_cut => {
                    DraftNode::Split { split: split.clone(), left: left as u32 }
                }
                _ => DraftNode::Leaf(draft.leaves.push(&node.contents) as u32),
            };
            draft.nodes.push(kept);
        }
        // The clone gives back the room that was reserved for the nodes that are cut.
        draft.finish(self.criterion).clone()
    }
}

/// The links in the order that they are cut.
fn weakest_links(nodes: &[super::Node<'_>]) -> Vec<Link> {
    let total = nodes[0].contents.weight();
    let mut below: Vec<BinaryHeap<Link>> = vec![BinaryHeap::new(); nodes.len()];
    for (top, node) in nodes.iter().enumerate().rev() {
        let Some([left, right]) = node.children else { continue };
        let mut links = std::mem::take(&mut below[left]);
        links.append(&mut std::mem::take(&mut below[right]));
        // A split cannot go before the splits beneath it, so it joins those that would outlast it.
        let mut link = Link { top, gain: node.contents.weight() / total * node.gain, n_splits: 1 };
        while let Some(&stronger) = links.peek().filter(|&&lower| lower >= link) {
            link = Link { top, gain: link.gain + stronger.gain, n_splits: link.n_splits + stronger.n_splits };
            links.pop();
        }
        links.push(link);
        below[top] = links;
    }
    below.swap_remove(0).into_sorted_vec()
}
