//! A lone small tree, as AdaBoost's are, applied by asking each split of a whole block of rows.

use std::hint::select_unpredictable;

use tamiz_core::{Features, share_out};

use super::WALKS_FOR_THREADS;
use super::walk::LANES;
use crate::{Contents, Tree};

/// Up to this many splits, a tree reads so few cells that making keys of all of them would cost more.
pub(super) const FEW_SPLITS: usize = 7;

/// Gives each row its part of `out`: what `answer_of` writes for its leaf.
pub(super) fn answer<T: Copy + Default + Send + Sync>(
    tree: &Tree,
    x: &Features<'_>,
    answer_of: impl Fn(&Contents<'_>, &mut [T]),
    out: &mut [T],
) {
    let Some(width) = out.len().checked_div(x.n_rows()) else { return };
    let mut answers = vec![T::default(); tree.n_nodes() * width];
    for (node, answer) in answers.chunks_exact_mut(width).enumerate() {
        tree.leaf(node).inspect(|leaf| answer_of(leaf, answer));
    }
    share_out(out.chunks_mut(LANES * width), x.n_rows() >= 2 * WALKS_FOR_THREADS, |(), block, out| {
        let leaves = leaves(tree, x, block * LANES, out.len() / width);
        for (at, answers) in (0..width).map(|at| (at, &answers[at..])) {
            out[at..].iter_mut().step_by(width).zip(leaves).for_each(|(out, leaf)| *out = answers[leaf * width]);
        }
    });
}

/// A parent comes before its children, so one pass takes every row to its leaf.
fn leaves(tree: &Tree, x: &Features<'_>, first: usize, n_rows: usize) -> [usize; LANES] {
    let (mut cells, mut nodes) = ([0.0; LANES], [0; LANES]);
    for (parent, (split, left)) in (0..tree.n_nodes()).filter_map(|node| Some((node, tree.split(node)?))) {
        x.read_column(split.column(), first, &mut cells[..n_rows]);
        for (node, &cell) in nodes.iter_mut().zip(&cells[..n_rows]) {
            *node = select_unpredictable(*node == parent, left + split.side(cell) as usize, *node);
        }
    }
    nodes
}
