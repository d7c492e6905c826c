//! One row, or a block of rows, through all trees.

use std::cell::RefCell;
use std::hint::select_unpredictable;
use std::ops::Range;

use super::Grove;
use super::keys::KeyBlock;
use super::walk::{LANES, Walker, lone_leaf};

/// Between two looks at which rows' classes are beyond doubt, there are at least this many trees.
const TREES_PER_LOOK: usize = 6;

/// Covers the rounding of adding one vote, which is at most 1.
const ROUNDING: f64 = 1e-6;

/// What the sums are for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Outputs,
    /// Only the highest matters, so a row leaves once the trees to come could not change which that is.
    Classes,
}

/// The memory of a block, kept for the next.
#[derive(Default)]
pub(super) struct Block {
    pub(super) keys: KeyBlock,
    walker: Walker,
    /// The rows that still go through the trees.
    open: Vec<u32>,
}

/// The rows of a block, apart from their keys.
pub(super) struct Rows<'a, C> {
    /// The exact cell in a row and a column.
    pub(super) cell: C,
    /// Row after row, `width` of them.
    pub(super) sums: &'a mut [f64],
    pub(super) width: usize,
}

impl Block {
    /// Adds the votes for one row, in memory that the thread keeps.
    pub(super) fn add_for_row(grove: &Grove, cells: &[f64], sums: &mut [f64], purpose: Purpose) {
        thread_local!(static BLOCK: RefCell<Block> = RefCell::default());
        BLOCK.with_borrow_mut(|block| {
            block.keys.fill_with_row(&grove.format, cells);
            match (&grove.packed.votes[..], &block.keys) {
                ([votes], keys) => {
                    if !lone_leaf(&grove.packed, keys).is_some_and(|leaf| votes.add(leaf, sums)) {
                        grove.add_plain_votes(&grove.trees[0], |column| cells[column], sums);
                    }
                }
                _ => block.add(grove, Rows { cell: |_, column| cells[column], width: sums.len(), sums }, purpose),
            }
        });
    }

    /// Adds the votes for the rows whose keys it holds, tree by tree.
    #[inline]
    pub(super) fn add(&mut self, grove: &Grove, mut rows: Rows<'_, impl Fn(usize, usize) -> f64>, purpose: Purpose) {
        let (n_trees, width) = (grove.trees.len(), rows.width);
        self.open.clear();
        self.open.extend(0..(rows.sums.len() / width) as u32);
        let mut stage = 0..if purpose == Purpose::Classes { n_trees.min(n_trees / 2 + 2) } else { n_trees };
        while !self.open.is_empty() {
            let abreast = (LANES / self.open.len()).max(1);
            for first in stage.clone().step_by(abreast) {
                self.add_trees(grove, first..stage.end.min(first + abreast), &mut rows);
            }
            if stage.end == n_trees {
                break;
            }
            stage = stage.end..n_trees.min(stage.end + self.close_decided(rows.sums, width, stage.end, n_trees));
        }
    }

    /// Drops the rows whose class the trees after the first `n_done` could not change. Returns how many trees to take
    /// before the next look: enough to decide another row, if its lead grows as it has so far.
    fn close_decided(&mut self, sums: &[f64], width: usize, n_done: usize, n_trees: usize) -> usize {
        let (n_left, mut widest, mut n_kept) = ((n_trees - n_done) as f64, 0.0, 0);
        // This is `retain`, without a branch to guess.
        for at in 0..self.open.len() {
            let lead = lead(&sums[self.open[at] as usize * width..][..width]);
            let is_in_doubt = lead <= n_left + ROUNDING * n_trees as f64;
            widest = select_unpredictable(is_in_doubt & (lead > widest), lead, widest);
            self.open[n_kept] = self.open[at];
            n_kept += usize::from(is_in_doubt);
        }
        self.open.truncate(n_kept);
        let n_needed = (n_left - widest) / (1.0 + widest / n_done as f64);
        TREES_PER_LOOK + n_needed as usize
    }

    /// If the sums have room for several sets of outputs, the trees take turns.
    #[inline]
    fn add_trees(&mut self, grove: &Grove, trees: Range<usize>, rows: &mut Rows<'_, impl Fn(usize, usize) -> f64>) {
        let (Rows { cell, sums, width }, packed) = (rows, &*grove.packed);
        packed.warm_up(trees.clone(), self.open.len());
        for open in self.open.chunks(LANES) {
            let settle = |lane: usize, node: usize| {
                let (tree, row) = (trees.start + lane / open.len(), open[lane % open.len()] as usize);
                let root = packed.roots[tree] as usize;
                let split = grove.trees[tree].split(node - root);
                split.map_or(node, |(split, left)| root + left + split.side(cell(row, split.column())) as usize)
            };
            let mut leaves = self.walker.leaves(packed, trees.clone(), &self.keys, open, &settle).iter();
            let mut turn = trees.start * grove.n_outputs % *width;
            for (tree, votes) in grove.trees[trees.clone()].iter().zip(&packed.votes[trees.clone()]) {
                for (&row, &leaf) in open.iter().zip(&mut leaves) {
                    let sums = &mut sums[row as usize * *width + turn..];
                    if !votes.add(leaf, sums) {
                        grove.add_plain_votes(tree, |column| cell(row as usize, column), sums);
                    }
                }
                turn = if turn + grove.n_outputs < *width { turn + grove.n_outputs } else { 0 };
            }
        }
    }
}

/// How far the highest of `sums` is above the next.
#[inline]
fn lead(sums: &[f64]) -> f64 {
    let (mut highest, mut next) = (0.0, 0.0);
    for &sum in sums {
        let (lower, higher) = (if sum < highest { sum } else { highest }, if sum > highest { sum } else { highest });
        (highest, next) = (higher, if lower > next { lower } else { next });
    }
    highest - next
}
