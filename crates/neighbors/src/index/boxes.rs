//! Building a tree whose nodes hold the bounding boxes of 16 children, one in each vector lane.

use rayon::prelude::*;

use super::frame::sample;
use super::gauge::at_most;

/// The children of a node, and the points of a block.
pub(super) const LANES: usize = 16;

/// A leaf is at most two blocks.
pub(super) const LEAF_POINTS: usize = 2 * LANES;

/// Points that choose the axis and place of a cut.
const CUT_SAMPLE: usize = 24;

/// Past this depth, cuts are at the median, so that skewed data cannot make the tree deep.
const MAX_UNBALANCED_DEPTH: usize = 8;

const POINTS_PER_TASK: usize = 2048;

/// One coordinate of 16 points or boxes.
#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
pub(super) struct Lanes(pub(super) [f32; LANES]);

#[derive(Debug)]
pub(super) enum Child {
    Node(Box<Node>),
    /// Its points are numbered from `first`, and their coordinates start at `at` in its parent's `blocks`.
    Leaf {
        first: u32,
        n_points: u32,
        at: u32,
    },
}

#[derive(Debug)]
pub(super) struct Node {
    pub(super) children: Vec<Child>,
    /// For each coordinate, the children's lowest values and their highest.
    pub(super) bounds: Vec<[Lanes; 2]>,
    /// For each leaf among the children and each of its blocks, every coordinate.
    pub(super) blocks: Vec<Lanes>,
}

#[derive(Debug)]
pub(crate) struct BoxTree {
    pub(super) root: Node,
}

impl BoxTree {
    /// The tree over points that are end to end in `rough`, and the order in which it numbers them.
    pub(super) fn new(rough: &[f32], width: usize) -> (Self, Vec<u32>) {
        let mut order: Vec<u32> = (0..(rough.len() / width) as u32).collect();
        (Self { root: Cloud { rough, width }.node(&mut order, 0, 0) }, order)
    }
}

#[derive(Clone, Copy)]
struct Cloud<'a> {
    rough: &'a [f32],
    width: usize,
}

impl Cloud<'_> {
    fn point(&self, point: u32) -> &[f32] {
        &self.rough[point as usize * self.width..][..self.width]
    }

    /// Cuts `points`, which are numbered from `first`, into the children of one node.
    fn node<'p>(self, points: &'p mut [u32], first: usize, depth: usize) -> Node {
        let (is_large, mut scratch) = (points.len() > POINTS_PER_TASK, Scratch::default());
        let mut parts = vec![(first, points)];
        while parts.len() < LANES && parts[0].1.len() > LEAF_POINTS {
            // The largest parts are cut together.
            let is_next = |(_, points): &(usize, &mut [u32])| points.len() > LEAF_POINTS.max(parts[0].1.len() * 2 / 3);
            let n_next = parts.partition_point(is_next).min(LANES - parts.len());
            let (next, at_median) = (&mut parts[..n_next], depth > MAX_UNBALANCED_DEPTH);
            let cut = |scratch: &mut Scratch, (first, points): &mut (usize, &'p mut [u32])| {
                let n_low = self.cut(points, at_median, scratch);
                (*first + n_low, points.split_off_mut(n_low..).unwrap_or_default())
            };
            let highs: Vec<_> = match is_large {
                true => next.par_iter_mut().map_init(Scratch::default, cut).collect(),
                false => next.iter_mut().map(|part| cut(&mut scratch, part)).collect(),
            };
            parts.extend(highs);
            parts.sort_unstable_by_key(|(_, points)| std::cmp::Reverse(points.len()));
        }

        let below = |(first, points): &mut (usize, &mut [u32])| {
            (points.len() > LEAF_POINTS).then(|| self.node(points, *first, depth + 1))
        };
        let nodes: Vec<_> =
            if is_large { parts.par_iter_mut().map(below).collect() } else { parts.iter_mut().map(below).collect() };

        let empty = [Lanes([f32::INFINITY; LANES]), Lanes([f32::NEG_INFINITY; LANES])];
        let n_blocks: usize =
            parts.iter().map(|(_, points)| points.len()).filter(|&n| n <= LEAF_POINTS).map(|n| n.div_ceil(LANES)).sum();
        let mut node = Node {
            children: Vec::new(),
            bounds: vec![empty; self.width],
            blocks: Vec::with_capacity(n_blocks * self.width),
        };
        for ((first, points), child) in parts.iter().zip(nodes) {
            match child {
                Some(child) => node.adopt(child),
                None => self.add_leaf(&mut node, *first, points, &mut scratch),
            }
        }
        node
    }

    /// Moves the points below a cut to the front, and returns how many they are. Both sides get some.
    fn cut(self, points: &mut [u32], at_median: bool, scratch: &mut Scratch) -> usize {
        let (axis, mean) = self.widest_axis(points, scratch);
        let coordinate = |point: u32| self.rough[point as usize * self.width + axis];
        let mut n_low = 0;
        for at in 0..if at_median { 0 } else { points.len() } {
            let is_low = coordinate(points[at]) < mean;
            points.swap(n_low, at);
            n_low += usize::from(is_low);
        }
        if (1..points.len()).contains(&n_low) {
            return n_low;
        }
        points.select_nth_unstable_by(points.len() / 2, |&a, &b| coordinate(a).total_cmp(&coordinate(b)));
        points.len() / 2
    }

    /// The coordinate that varies most in a sample, and its mean there.
    fn widest_axis(self, points: &[u32], Scratch([sums, squares]): &mut Scratch) -> (usize, f32) {
        let (origin, n_sampled) = (self.point(points[0]), (points.len() / 4).min(CUT_SAMPLE));
        [&mut *sums, &mut *squares].into_iter().for_each(|buffer| refill(buffer, self.width, 0.0));
        for at in sample(points.len(), n_sampled) {
            for ((sum, square), (cell, origin)) in
                sums.iter_mut().zip(&mut *squares).zip(self.point(points[at]).iter().zip(origin))
            {
                (*sum, *square) = (*sum + (cell - origin), *square + (cell - origin) * (cell - origin));
            }
        }
        let n = n_sampled as f32;
        // The bits of a variance sort as it does.
        let variances =
            sums.iter().zip(&*squares).map(|(sum, square)| (square - sum * (sum / n)).to_bits().cast_signed());
        let axis = variances.zip(0..).map(|(bits, axis): (i32, i64)| i64::from(bits) << 32 | axis).max().unwrap_or(0)
            as u32 as usize;
        (axis, origin[axis] + sums[axis] / n)
    }

    fn add_leaf(self, node: &mut Node, first: usize, points: &[u32], Scratch([lows, highs]): &mut Scratch) {
        let (at, lane) = (node.blocks.len(), node.children.len());
        node.children.push(Child::Leaf { first: first as u32, n_points: points.len() as u32, at: at as u32 });
        // Spare lanes are infinitely far from every query.
        node.blocks.resize(at + points.len().div_ceil(LANES) * self.width, Lanes([f32::INFINITY; LANES]));
        refill(lows, self.width, f32::INFINITY);
        refill(highs, self.width, f32::NEG_INFINITY);
        for (place, &point) in points.iter().enumerate() {
            let (point, block) = (self.point(point), &mut node.blocks[at + place / LANES * self.width..]);
            block.iter_mut().zip(point).for_each(|(lanes, &cell)| lanes.0[place % LANES] = cell);
            for ((low, high), &cell) in lows.iter_mut().zip(&mut *highs).zip(point) {
                (*low, *high) = (at_most(*low, cell), -at_most(-*high, -cell));
            }
        }
        for ([low, high], bounds) in node.bounds.iter_mut().zip(lows.iter().zip(&*highs)) {
            (low.0[lane], high.0[lane]) = (*bounds.0, *bounds.1);
        }
    }
}

impl Node {
    fn adopt(&mut self, child: Node) {
        let lane = self.children.len();
        for ([low, high], [lows, highs]) in self.bounds.iter_mut().zip(&child.bounds) {
            low.0[lane] = lows.0.into_iter().fold(f32::INFINITY, at_most);
            high.0[lane] = -highs.0.into_iter().fold(f32::INFINITY, |most, high| at_most(most, -high));
        }
        self.children.push(Child::Node(Box::new(child)));
    }
}

/// Two rows of numbers.
#[derive(Default)]
struct Scratch([Vec<f32>; 2]);

fn refill(buffer: &mut Vec<f32>, len: usize, value: f32) {
    buffer.clear();
    buffer.resize(len, value);
}
