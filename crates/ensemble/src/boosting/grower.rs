//! Growing one tree, always at the leaf with the largest gain.

use std::ops::Range;

use rayon::prelude::*;
use tamiz_core::memory;
use tamiz_tree::{Side, Sketch};

use super::BoostingSettings;
use super::binned::{Binned, Feature, Source};
use super::histogram::{self, Histogram, Sums};
use super::partition::{Sides, partition};
use super::split::{Candidate, Judge};

/// The leaves of one tree keep histograms while all of theirs would fit in this. Later ones are counted again if they are split.
const KEPT_HISTOGRAM_BYTES: usize = 256 << 20;

/// Larger histograms do not stay in the cache, and are kept only by a leaf that would take longer to count again.
const CACHED_BINS: usize = 1 << 16;

pub(super) struct Leaf<'a> {
    pub(super) node: usize,
    /// Its part of the rows of its depth.
    rows: Range<usize>,
    depth: usize,
    total: Sums,
    best: Option<Candidate<'a>>,
    /// One for each group, or none.
    histograms: Vec<Histogram>,
}

/// The memory of growing, kept from tree to tree.
#[derive(Default)]
pub(super) struct Grower {
    /// The rows of the leaves at even depths, and at odd ones. A split moves its rows across.
    rows: [Vec<u32>; 2],
    goes_left: Vec<u64>,
    /// All zeros, but while a listed feature divides a leaf.
    marks: Vec<u8>,
    spare: Vec<Vec<Histogram>>,
}

/// What one tree is grown from.
#[derive(Clone, Copy)]
pub(super) struct Task<'a> {
    pub(super) binned: &'a Binned,
    pub(super) settings: &'a BoostingSettings,
    pub(super) judge: Judge,
    pub(super) of_row: &'a [Sums],
    /// By column.
    pub(super) allowed: &'a [bool],
    /// The most tasks that count one leaf. With 1, a tree stays on its thread.
    pub(super) n_parts: usize,
}

impl Grower {
    /// The rows of the next root, to be filled.
    pub(super) fn root_rows(&mut self) -> &mut Vec<u32> {
        &mut self.rows[0]
    }

    /// They ascend.
    pub(super) fn rows_of(&self, leaf: &Leaf<'_>) -> &[u32] {
        &self.rows[leaf.depth % 2][leaf.rows.clone()]
    }

    /// Grows a tree on the root's rows, whose sums are `total`. `credit` gets each split's column and gain.
    pub(super) fn grow<'a>(
        &mut self,
        task: Task<'a>,
        total: Sums,
        mut credit: impl FnMut(u32, f64),
    ) -> (Sketch, Vec<Leaf<'a>>) {
        let n_rows = self.rows[0].len();
        memory::resize(&mut self.rows[1], n_rows);
        let max_kept = (KEPT_HISTOGRAM_BYTES / (task.binned.n_lanes * size_of::<[Sums; 256]>()).max(1)).max(2);
        let (mut sketch, mut leaves) = (Sketch::new(), vec![Leaf::new(0, 0..n_rows, 0, total)]);
        self.search(task, &mut leaves[0], None);
        while leaves.len() < task.settings.max_leaves {
            let gains = leaves.iter().enumerate().filter_map(|(at, leaf)| Some((at, leaf.best.as_ref()?.gain)));
            let Some((at, _)) = gains.reduce(|best, next| if next.1 > best.1 { next } else { best }) else { break };
            let mut parent = leaves.swap_remove(at);
            let Some(best) = parent.best.take() else { break };
            credit(best.feature.column, best.gain);

            let [mut small, mut large] = self.divide(task, &parent, &best, &mut sketch);
            if small.rows.len() > large.rows.len() {
                std::mem::swap(&mut small, &mut large);
            }
            large.histograms = parent.histograms;
            if leaves.len() + 2 < task.settings.max_leaves && large.can_split(task) {
                let has_parents = !large.histograms.is_empty();
                self.search(task, &mut small, has_parents.then_some(&mut large));
                if !has_parents {
                    self.search(task, &mut large, None);
                }
            }
            for mut child in [small, large] {
                if child.best.is_none() || leaves.len() >= max_kept || !child.keeps_histograms(task) {
                    self.recycle(&mut child);
                }
                leaves.push(child);
            }
        }
        leaves.iter_mut().for_each(|leaf| self.recycle(leaf));
        (sketch, leaves)
    }

    fn recycle(&mut self, leaf: &mut Leaf<'_>) {
        self.spare.extend(Some(std::mem::take(&mut leaf.histograms)).filter(|histograms| !histograms.is_empty()));
    }

    /// Counts `leaf` and finds its best split. A `sibling` that holds their parent's histograms gets its own, and its split.
    fn search<'a>(&mut self, task: Task<'a>, leaf: &mut Leaf<'a>, mut sibling: Option<&mut Leaf<'a>>) {
        let groups = &task.binned.groups;
        if leaf.keeps_histograms(task) {
            leaf.histograms = self.spare.pop().unwrap_or_else(|| vec![Histogram::new(); groups.len()]);
        }
        let (rows, n_parts) = (self.rows_of(leaf), task.n_parts.div_ceil(groups.len().max(1)));
        let totals = [leaf.can_split(task).then_some(leaf.total), sibling.as_ref().map(|sibling| sibling.total)];
        let (mut kept, mut parents) =
            (leaf.histograms.iter_mut(), sibling.iter_mut().flat_map(|sibling| &mut sibling.histograms));
        let jobs: Vec<_> = groups.iter().map(|group| (group, kept.next(), parents.next())).collect();
        let jobs = jobs.into_par_iter().with_min_len(if task.n_parts > 1 { 1 } else { usize::MAX });
        let found = jobs.map_init(Histogram::new, |passing, (group, kept, mut parent)| {
            let own = kept.unwrap_or(passing);
            histogram::build(group, rows, task.of_row, n_parts, own);
            parent.iter_mut().for_each(|parent| histogram::subtract(group, parent, own));
            let best = |histogram: Option<&mut Histogram>, total: Option<Sums>| {
                task.judge.best(group, histogram?, total?, task.allowed)
            };
            [best(Some(own), totals[0]), best(parent, totals[1])]
        });
        let better = |a: Option<Candidate<'a>>, b: Option<Candidate<'a>>| match (a, b) {
            (Some(a), Some(b)) => Some(if (b.gain, a.feature.column) > (a.gain, b.feature.column) { b } else { a }),
            (a, b) => a.or(b),
        };
        let [own, siblings] = found.reduce(|| [None, None], |[a, b], [c, d]| [better(a, c), better(b, d)]);
        leaf.best = own;
        if let Some(sibling) = sibling {
            sibling.best = siblings;
        }
    }

    /// Adds the split to the sketch, and divides the leaf's rows.
    fn divide<'a>(
        &mut self,
        task: Task<'a>,
        parent: &Leaf<'_>,
        best: &Candidate<'_>,
        sketch: &mut Sketch,
    ) -> [Leaf<'a>; 2] {
        let (feature, right) = (best.feature, parent.total - best.left);
        let heavier = if task.judge.hessian(right) > task.judge.hessian(best.left) { Side::Right } else { Side::Left };
        let missing = best.missing.unwrap_or(heavier);
        let goes_left = best.goes_left(missing);
        let left = sketch.divide(parent.node, feature.edges.split(feature.column, &goes_left, missing, heavier));
        let middle = parent.rows.start + self.move_rows(task, parent, feature, &goes_left);
        debug_assert_eq!((middle - parent.rows.start) as i64, task.judge.rows(best.left));
        [
            Leaf::new(left, parent.rows.start..middle, parent.depth + 1, best.left),
            Leaf::new(left + 1, middle..parent.rows.end, parent.depth + 1, right),
        ]
    }

    /// Moves a leaf's rows to the next depth, with those that go left first, and returns how many they are.
    fn move_rows(&mut self, task: Task<'_>, leaf: &Leaf<'_>, feature: &Feature, by_bin: &[bool; 256]) -> usize {
        let [even, odd] = &mut self.rows;
        let (from, to) = if leaf.depth.is_multiple_of(2) { (even, odd) } else { (odd, even) };
        let mut divide = |bytes: &[u8], goes_left: &[bool; 256]| {
            let (rows, out) = (&from[leaf.rows.clone()], &mut to[leaf.rows.clone()]);
            partition(rows, Sides { bytes, goes_left }, task.n_parts, &mut self.goes_left, out)
        };
        let mut goes_left = [feature.implied.is_some_and(|bin| by_bin[bin]); 256];
        match &feature.source {
            Source::Lane(lane) => {
                goes_left[feature.values()].copy_from_slice(&by_bin[..feature.values().len()]);
                divide(&task.binned.lanes[*lane], &goes_left)
            }
            Source::Elsewhere(cells) => {
                goes_left[1] = !goes_left[0];
                self.marks.resize(task.of_row.len(), 0);
                cells.iter().for_each(|&(row, bin)| {
                    self.marks[row as usize] = u8::from(by_bin[usize::from(bin)] != goes_left[0])
                });
                let n_left = divide(&self.marks, &goes_left);
                cells.iter().for_each(|&(row, _)| self.marks[row as usize] = 0);
                n_left
            }
        }
    }
}

impl Leaf<'_> {
    fn new(node: usize, rows: Range<usize>, depth: usize, total: Sums) -> Self {
        Self { node, rows, depth, total, best: None, histograms: Vec::new() }
    }

    fn keeps_histograms(&self, task: Task<'_>) -> bool {
        let n_bins = task.binned.n_bins;
        n_bins <= CACHED_BINS || self.rows.len() as f64 * task.binned.cells_per_row >= 2.0 * n_bins as f64
    }

    fn can_split(&self, task: Task<'_>) -> bool {
        self.rows.len() / 2 >= task.settings.min_samples_leaf && task.settings.max_depth != Some(self.depth)
    }
}
