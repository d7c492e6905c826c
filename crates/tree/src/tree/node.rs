//! Every node's statistics, worked out from the leaves.

use super::{Contents, Split, Tree};

/// One node of a [`Tree`], with everything that is known of it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Node<'a> {
    /// How it divides its rows, or `None` for a leaf.
    pub split: Option<&'a Split>,
    /// The numbers of its left and right child, or `None` for a leaf.
    pub children: Option<[usize; 2]>,
    /// Its class counts, or the moments of its targets.
    pub contents: Contents<'a>,
    /// By the tree's criterion, or the variance for a regression.
    pub impurity: f64,
    /// Its impurity less the weighted mean of its children's. A leaf's is 0.
    pub gain: f64,
}

impl Tree {
    /// All nodes, by number.
    pub fn nodes(&self) -> Vec<Node<'_>> {
        self.nodes_in_units(1.0)
    }

    /// Adds to each column's entry the gains of its splits, each times its node's share of the weight.
    pub(crate) fn add_gains(&self, scale: f64, gains: &mut [f64]) {
        let nodes = self.nodes_in_units(scale);
        let total = nodes[0].contents.weight();
        for node in &nodes {
            if let Some(split) = node.split {
                gains[split.column()] += node.contents.weight() / total * node.gain;
            }
        }
    }

    /// The largest size of a leaf's mean or deviation. In this unit, squares neither overflow nor vanish.
    pub(crate) fn target_scale(&self) -> f64 {
        let sizes = (0..self.n_leaves()).map(|leaf| match self.leaves.get(leaf) {
            Contents::Values(moments) => moments.mean.abs().max(moments.deviation),
            Contents::Classes(_) => 1.0,
        });
        sizes.fold(f64::MIN_POSITIVE, f64::max)
    }

    /// The nodes, with a regression's targets measured in units of `scale`.
    fn nodes_in_units(&self, scale: f64) -> Vec<Node<'_>> {
        // Children come after their parent, so a pass from the back meets them first.
        let last = self.n_nodes() - 1;
        let mut backwards: Vec<Node<'_>> = Vec::with_capacity(self.n_nodes());
        for node in (0..=last).rev() {
            let split = self.split(node);
            let children = split.map(|(_, left)| [left, left + 1]);
            let below = children.map(|children| children.map(|child| &backwards[last - child]));
            let contents = match below {
                Some([left, right]) => left.contents.merged(&right.contents),
                None => self.leaf(node).expect("a node that does not split is a leaf"),
            };
            let impurity = contents.impurity(self.criterion, scale);
            let gain = below.map_or(0.0, |[left, right]| gain(impurity, left, right, scale));
            backwards.push(Node { split: split.map(|(split, _)| split), children, contents, impurity, gain });
        }
        backwards.reverse();
        backwards
    }
}

fn gain(impurity: f64, left: &Node<'_>, right: &Node<'_>, scale: f64) -> f64 {
    let (left_weight, right_weight) = (left.contents.weight(), right.contents.weight());
    let (p, q) = (left_weight / (left_weight + right_weight), right_weight / (left_weight + right_weight));
    match (&left.contents, &right.contents) {
        // The variance between the children, which needs no subtraction of squares.
        (Contents::Values(left), Contents::Values(right)) => {
            ((p * q).sqrt() * (left.mean - right.mean) / scale).powi(2)
        }
        _ => (impurity - p * left.impurity - q * right.impurity).max(0.0),
    }
}
