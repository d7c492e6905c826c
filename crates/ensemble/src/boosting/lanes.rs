//! Small trees applied to 64 rows at once, with each row's bins and node in one byte lane.

use fearless_simd::{Select, Simd, SimdBase, dispatch, u8x64};
use tamiz_core::simd;
use tamiz_tree::{Grove, Side, Split, Tree};

use super::edges::{Edges, MISSING};
use super::model::leaf_value;

pub(super) const LANES: usize = 64;

/// Every split is applied to every row, which beats walking only while trees are small.
const MAX_NODES: usize = 255;

#[derive(Debug)]
struct Step {
    node: u8,
    left: u8,
    /// The place of its column among those that are binned.
    place: u32,
    test: Test,
}

#[derive(Debug)]
enum Test {
    /// A row goes right if its bin plus `shift` is above `last_left`. A shift of 1 wraps the missing bin to the left.
    Above { shift: u8, last_left: u8 },
    /// 1 for each bin that goes right.
    Table(Box<[u8; 256]>),
}

#[derive(Debug)]
pub(super) struct LaneTrees {
    /// The columns that some tree reads, by their place among the grove's. Each is cut only where some tree cuts it.
    columns: Vec<(usize, Edges)>,
    /// Each tree's splits, and a value for each of its nodes.
    trees: Vec<(Vec<Step>, Box<[f64; 256]>)>,
}

impl LaneTrees {
    /// `None` if a tree is too large, or a column has too many thresholds or levels for a byte.
    pub(super) fn new(grove: &Grove) -> Option<Self> {
        let (trees, layout) = (grove.trees(), grove.layout());
        let mut cuts = std::collections::BTreeMap::<usize, Vec<f64>>::new();
        for split in trees.iter().flat_map(Tree::splits) {
            let threshold = if let Split::Numeric { threshold, .. } = split { Some(threshold + 0.0) } else { None };
            cuts.entry(split.column()).or_default().extend(threshold.filter(|&threshold| threshold < f64::MAX));
        }
        let columns = cuts.into_iter().map(|(column, mut cuts)| {
            cuts.sort_unstable_by(f64::total_cmp);
            cuts.dedup();
            let edges = match layout.n_levels(column) {
                Some(n_levels) => Edges::Levels {
                    bin_of_code: (0..u8::try_from(n_levels).ok()?).collect(),
                    n_bins: n_levels as usize,
                },
                None => (cuts.len() < MISSING.into()).then(|| Edges::numeric(&cuts))?,
            };
            Some((column, edges))
        });
        let columns: Vec<(usize, Edges)> = columns.collect::<Option<_>>()?;
        let trees = trees.iter().map(|tree| {
            let steps = (0..tree.n_nodes())
                .filter_map(|node| tree.split(node).map(|(split, left)| Step::new(node, split, left, &columns)));
            (tree.n_nodes() <= MAX_NODES).then(|| {
                (
                    steps.collect(),
                    Box::new(std::array::from_fn(|node| tree.leaf(node).map_or(0.0, |leaf| leaf_value(&leaf)))),
                )
            })
        });
        let trees = trees.collect::<Option<_>>()?;
        let placed = columns.into_iter().map(|(column, edges)| (grove.read_columns().place_of(column), edges));
        Some(Self { trees, columns: placed.collect() })
    }

    /// Adds each tree in turn to its score, for up to 64 rows of the grove's `width` read columns.
    pub(super) fn add(&self, cells: &[f64], width: usize, bins: &mut Vec<[u8; LANES]>, scores: &mut [[f64; LANES]]) {
        bins.resize(self.columns.len(), [0; LANES]);
        for ((column, edges), bins) in self.columns.iter().zip(&mut *bins) {
            edges.apply(&cells[*column..], width, &mut bins[..cells.len() / width]);
        }
        dispatch!(simd::level(), simd => for round in self.trees.chunks(scores.len()) {
            for ((steps, values), scores) in round.iter().zip(&mut *scores) {
                let leaves = descend(simd, steps, bins);
                // Read back from memory, the bytes are quicker than taken out of a vector one by one.
                scores.iter_mut().zip(std::hint::black_box(&leaves)).for_each(|(score, &leaf)| *score += values[usize::from(leaf)]);
            }
        });
    }
}

/// A parent comes before its children, so one pass takes every row to its leaf.
#[inline(always)]
fn descend<S: Simd>(simd: S, steps: &[Step], bins: &[[u8; LANES]]) -> [u8; LANES] {
    let mut nodes = u8x64::splat(simd, 0);
    for Step { node, left, place, test } in steps {
        let (bins, left) = (&bins[*place as usize], u8x64::splat(simd, *left));
        let child = match test {
            Test::Above { shift, last_left } => {
                (u8x64::load_array_ref(simd, bins) + *shift).simd_gt(*last_left).select(left + 1, left)
            }
            Test::Table(goes_right) => left + u8x64::from_fn(simd, |lane| goes_right[usize::from(bins[lane])]),
        };
        nodes = nodes.simd_eq(*node).select(child, nodes);
    }
    nodes.to_array()
}

impl Step {
    fn new(node: usize, split: &Split, left: usize, columns: &[(usize, Edges)]) -> Self {
        let place = columns.partition_point(|(column, _)| *column < split.column());
        let test = match (split, &columns[place].1) {
            (Split::Numeric { threshold, missing, .. }, Edges::Numeric { edges, .. }) => {
                let shift = u8::from(*missing == Side::Left);
                Test::Above { shift, last_left: edges.partition_point(|edge| edge < threshold) as u8 + shift }
            }
            _ => Test::Table(Box::new(std::array::from_fn(|bin| {
                split.side(if bin == MISSING.into() { f64::NAN } else { bin as f64 }) as u8
            }))),
        };
        Self { node: node as u8, left: left as u8, place: place as u32, test }
    }
}
