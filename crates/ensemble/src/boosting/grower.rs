//! Growing one tree, always at the leaf with the largest gain.

use std::ops::Range;

use fearless_simd::{Simd, SimdBase, SimdMask, dispatch};
use rayon::prelude::*;
use tamiz_core::simd;
use tamiz_tree::{Side, Sketch};

use super::BoostingSettings;
use super::binned::Binned;
use super::histogram::{self, Histogram, Sums};
use super::split::{Candidate, Judge};

/// The fewest rows that are worth a task to divide.
const ROWS_PER_TASK: usize = 1 << 12;

/// Waiting leaves keep their histograms up to this size in all. The others are counted again if they are split.
const KEPT_HISTOGRAM_BYTES: usize = 256 << 20;

pub(super) struct Leaf {
    pub(super) node: usize,
    /// Its part of [`Grower::rows`].
    pub(super) rows: Range<usize>,
    depth: usize,
    total: Sums,
    best: Option<Candidate>,
    /// One for each group, or none.
    histograms: Vec<Histogram>,
}

/// The memory of growing, kept from tree to tree.
#[derive(Default)]
pub(super) struct Grower {
    /// The tree's rows, leaf by leaf.
    pub(super) rows: Vec<u32>,
    moved: Vec<u32>,
    spare: Vec<Vec<Histogram>>,
}

/// What one tree is grown from.
#[derive(Clone, Copy)]
pub(super) struct Task<'a> {
    pub(super) binned: &'a Binned,
    pub(super) settings: &'a BoostingSettings,
    pub(super) judge: Judge,
    pub(super) of_row: &'a [Sums],
    pub(super) allowed: &'a [bool],
    /// Whether other threads are likely to be free.
    pub(super) is_alone: bool,
}

impl Grower {
    /// Grows a tree on `self.rows`, whose sums are `total`. `credit` gets each split's column and gain.
    pub(super) fn grow(
        &mut self,
        task: Task<'_>,
        total: Sums,
        mut credit: impl FnMut(u32, f64),
    ) -> (Sketch, Vec<Leaf>) {
        let max_kept = (KEPT_HISTOGRAM_BYTES / (task.binned.lanes.len() * size_of::<[Sums; 256]>()).max(1)).max(2);
        let (mut sketch, mut leaves) = (Sketch::new(), vec![Leaf::new(0, 0..self.rows.len(), 0, total)]);
        self.search(task, &mut leaves[0], None);
        while leaves.len() < task.settings.max_leaves {
            let gains = leaves.iter().enumerate().filter_map(|(at, leaf)| Some((at, leaf.best.as_ref()?.gain)));
            let Some((at, _)) = gains.reduce(|best, next| if next.1 > best.1 { next } else { best }) else { break };
            let mut parent = leaves.swap_remove(at);
            let Some(best) = parent.best.take() else { break };
            credit(task.binned.features[best.feature].column, best.gain);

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
                if child.best.is_none() || leaves.len() >= max_kept {
                    self.recycle(&mut child);
                }
                leaves.push(child);
            }
        }
        leaves.iter_mut().for_each(|leaf| self.recycle(leaf));
        (sketch, leaves)
    }

    fn recycle(&mut self, leaf: &mut Leaf) {
        self.spare.extend(Some(std::mem::take(&mut leaf.histograms)).filter(|histograms| !histograms.is_empty()));
    }

    /// Counts `leaf` and finds its best split. A `sibling` that holds their parent's histograms gets its own, and its split.
    fn search(&mut self, task: Task<'_>, leaf: &mut Leaf, mut sibling: Option<&mut Leaf>) {
        let (groups, rows) = (&task.binned.groups, &self.rows[leaf.rows.clone()]);
        leaf.histograms = self.spare.pop().unwrap_or_else(|| vec![Histogram::new(); groups.len()]);
        let totals = [leaf.can_split(task).then_some(leaf.total), sibling.as_ref().map(|sibling| sibling.total)];
        let mut parents = sibling.iter_mut().flat_map(|sibling| &mut sibling.histograms);
        let jobs: Vec<_> = groups.iter().zip(&mut leaf.histograms).map(|job| (job, parents.next())).collect();
        let found = jobs.into_par_iter().with_min_len(if task.is_alone { 1 } else { usize::MAX }).map(
            |((group, own), mut parent)| {
                histogram::build(group, rows, task.of_row, own);
                parent.iter_mut().for_each(|parent| histogram::subtract(group, parent, own));
                let best = |histogram: Option<&mut Histogram>, total: Option<Sums>| {
                    task.judge.best(task.binned, group, histogram?, total?, task.allowed)
                };
                [best(Some(own), totals[0]), best(parent, totals[1])]
            },
        );
        let better = |a: Option<Candidate>, b: Option<Candidate>| match (a, b) {
            (Some(a), Some(b)) => Some(if (b.gain, a.feature) > (a.gain, b.feature) { b } else { a }),
            (a, b) => a.or(b),
        };
        let [own, siblings] = found.reduce(|| [None, None], |[a, b], [c, d]| [better(a, c), better(b, d)]);
        leaf.best = own;
        if let Some(sibling) = sibling {
            sibling.best = siblings;
        }
    }

    /// Adds the split to the sketch, and divides the leaf's rows.
    fn divide(&mut self, task: Task<'_>, parent: &Leaf, best: &Candidate, sketch: &mut Sketch) -> [Leaf; 2] {
        let (feature, right) = (&task.binned.features[best.feature], parent.total - best.left);
        let heavier = if task.judge.hessian(right) > task.judge.hessian(best.left) { Side::Right } else { Side::Left };
        let missing = best.missing.unwrap_or(heavier);
        let side = |bin: usize| match best
            .places
            .as_ref()
            .map_or(Some(bin), |places| places.get(bin).map(|&place| place.into()))
        {
            Some(place) if bin < feature.edges.n_bins() => {
                if place <= best.place {
                    Side::Left
                } else {
                    Side::Right
                }
            }
            _ => missing,
        };
        let left = sketch.divide(parent.node, feature.edges.split(feature.column, side, missing, heavier));

        let mut goes_left = [feature.implied.is_some_and(|implied| side(implied) == Side::Left); 256];
        goes_left[feature.values()]
            .iter_mut()
            .enumerate()
            .for_each(|(bin, goes_left)| *goes_left = side(bin) == Side::Left);
        let middle = parent.rows.start
            + self.partition(task.is_alone, parent.rows.clone(), &task.binned.lanes[feature.lane], &goes_left);
        debug_assert_eq!((middle - parent.rows.start) as i64, task.judge.rows(best.left));
        [
            Leaf::new(left, parent.rows.start..middle, parent.depth + 1, best.left),
            Leaf::new(left + 1, middle..parent.rows.end, parent.depth + 1, right),
        ]
    }

    /// Moves the rows that go left to the front, keeping both parts in order, and returns how many they are.
    fn partition(&mut self, is_alone: bool, range: Range<usize>, lane: &[u8], goes_left: &[bool; 256]) -> usize {
        tamiz_core::memory::resize(&mut self.moved, self.rows.len());
        let part =
            if is_alone { ROWS_PER_TASK.max(range.len().div_ceil(rayon::current_num_threads())) } else { range.len() };
        let (rows, moved) = (&mut self.rows[range.clone()], &mut self.moved[range]);
        let sifted = rows.par_chunks_mut(part).zip(moved.par_chunks_mut(part)).map(|(rows, moved)| {
            let n_left = dispatch!(simd::level(), simd => sift(simd, rows, moved, lane, goes_left));
            (n_left, rows.len() - n_left)
        });
        let (sifted, mut end): (Vec<(usize, usize)>, usize) = (sifted.collect(), 0);
        for (start, &(n_left, _)) in (0..).step_by(part).zip(&sifted) {
            rows.copy_within(start..start + n_left, end);
            end += n_left;
        }
        let n_left = end;
        for (moved, &(_, n_right)) in moved.chunks(part).zip(&sifted) {
            rows[end..end + n_right].copy_from_slice(&moved[..n_right]);
            end += n_right;
        }
        n_left
    }
}

/// Packs the rows that go left in place and the others into `moved`, and returns how many go left.
#[inline(always)]
fn sift<S: Simd>(simd: S, rows: &mut [u32], moved: &mut [u32], lane: &[u8], goes_left: &[bool; 256]) -> usize {
    let (width, mut n_left) = (S::u32s::LEN, 0);
    let n_whole = rows.len() - rows.len() % width;
    for at in (0..n_whole).step_by(width) {
        let listed = rows[at..at + width].iter().enumerate();
        let bits =
            listed.fold(0, |bits, (at, &row)| bits | u64::from(goes_left[usize::from(lane[row as usize])]) << at);
        let (chunk, mask) = (S::u32s::from_slice(simd, &rows[at..at + width]), S::mask32s::from_bitmask(simd, bits));
        chunk.compress(mask).store_slice(&mut rows[n_left..][..width]);
        chunk.compress(!mask).store_slice(&mut moved[at - n_left..][..width]);
        n_left += bits.count_ones() as usize;
    }
    for at in n_whole..rows.len() {
        let row = rows[at];
        (rows[n_left], moved[at - n_left]) = (row, row);
        n_left += usize::from(goes_left[usize::from(lane[row as usize])]);
    }
    n_left
}

impl Leaf {
    fn new(node: usize, rows: Range<usize>, depth: usize, total: Sums) -> Self {
        Self { node, rows, depth, total, best: None, histograms: Vec::new() }
    }

    fn can_split(&self, task: Task<'_>) -> bool {
        self.rows.len() / 2 >= task.settings.min_samples_leaf && task.settings.max_depth != Some(self.depth)
    }
}
