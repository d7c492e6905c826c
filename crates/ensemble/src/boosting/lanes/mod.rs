//! Small trees applied in byte lanes: one tree to many `rows`, or many `trees` to one row.
//!
//! Every split is asked of every lane, parents first. A lane holds a *label*, which starts as 0. Going left keeps it,
//! and going right at the `n`-th split makes it `n`. So each leaf has a label of its own.

mod rows;
mod trees;

use std::collections::BTreeMap;

use fearless_simd::{Select, Simd, SimdBase, mask8x64, u8x64};
use tamiz_tree::{Grove, Side, Split, Tree};

pub(super) use self::rows::{BLOCK, Block};
use self::trees::Band;
use super::edges::{Edges, MISSING};
use super::model::leaf_value;

const LANES: usize = 64;

/// A block costs about as much as this many single rows, through bands or by walking.
const ROWS_BY_BANDS: usize = 16;
const ROWS_BY_WALKS: usize = 2;

/// A byte in each lane.
#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
struct Bytes([u8; LANES]);

#[derive(Debug)]
struct Step {
    /// The label of the lanes that it divides.
    label: u8,
    /// The place of its column among those that are binned.
    place: u32,
    test: Test,
}

#[derive(Debug)]
enum Test {
    /// A lane goes right if its bin plus `shift` is above `last_left`. A shift of 1 wraps the missing bin to the left.
    Above { shift: u8, last_left: u8 },
    /// 1 for going right: first for a gap, and then for each level.
    Table(Box<[Bytes]>),
}

#[derive(Debug)]
struct LaneTree {
    steps: Vec<Step>,
    /// Where its leaves start in [`LaneTrees::values`].
    first_leaf: usize,
}

#[derive(Debug)]
pub(super) struct LaneTrees {
    /// The columns that some tree reads. Each is cut only where some tree cuts it.
    columns: Vec<CutColumn>,
    trees: Vec<LaneTree>,
    /// Each tree's leaves by label, and then enough zeros for any byte to be a label of the last tree.
    values: Vec<f64>,
    /// The trees side by side, if one row can go through them that way.
    bands: Option<Vec<Band>>,
}

#[derive(Debug)]
struct CutColumn {
    column: usize,
    /// Its place among the grove's read columns.
    read_at: usize,
    edges: Edges,
}

impl LaneTrees {
    /// `None` if a tree has too many leaves, or a column too many thresholds or levels, for a byte.
    pub(super) fn new(grove: &Grove) -> Option<Self> {
        let (columns, mut values) = (cut_columns(grove)?, Vec::new());
        let trees = grove.trees().iter().map(|tree| LaneTree::new(tree, &columns, &mut values));
        let trees: Vec<LaneTree> = trees.collect::<Option<_>>()?;
        values.extend([0.0; 256]);
        Some(Self { bands: Band::all(&trees, columns.len()), columns, trees, values })
    }

    /// Up to this many rows are quicker one by one than as a block.
    pub(super) fn few_rows(&self) -> usize {
        if self.bands.is_some() { ROWS_BY_BANDS } else { ROWS_BY_WALKS }
    }

    /// Whether some rows take long enough to wake another thread for, which is about 80 µs.
    pub(super) fn is_worth_sharing(&self, n_rows: usize) -> bool {
        // In the time of one split, adding a leaf takes about 10 and binning a cell 100.
        n_rows * (self.values.len() + 10 * self.trees.len() + 100 * self.columns.len()) >= 5_000_000
    }

    #[inline(always)]
    fn values_of(&self, tree: &LaneTree) -> &[f64; 256] {
        self.values[tree.first_leaf..].first_chunk().expect("the values are padded")
    }
}

fn cut_columns(grove: &Grove) -> Option<Vec<CutColumn>> {
    let mut cuts = BTreeMap::<usize, Vec<f64>>::new();
    for split in grove.trees().iter().flat_map(Tree::splits) {
        let threshold = if let Split::Numeric { threshold, .. } = split { Some(threshold + 0.0) } else { None };
        cuts.entry(split.column()).or_default().extend(threshold.filter(|&threshold| threshold < f64::MAX));
    }
    let columns = cuts.into_iter().map(|(column, mut cuts)| {
        cuts.sort_unstable_by(f64::total_cmp);
        cuts.dedup();
        let edges = match grove.layout().n_levels(column) {
            Some(n_levels) => {
                Edges::Levels { bin_of_code: (0..u8::try_from(n_levels).ok()?).collect(), n_bins: n_levels as usize }
            }
            None => (cuts.len() < MISSING.into()).then(|| Edges::numeric(&cuts))?,
        };
        Some(CutColumn { column, read_at: grove.read_columns().place_of(column), edges })
    });
    columns.collect()
}

impl LaneTree {
    /// Adds its leaves to `values`.
    fn new(tree: &Tree, columns: &[CutColumn], values: &mut Vec<f64>) -> Option<Self> {
        let (mut steps, mut labels, first_leaf) = (Vec::new(), vec![0u8], values.len());
        values.resize(first_leaf + tree.n_leaves(), 0.0);
        // Nodes are numbered level by level, so each split's children are the next two to be labelled.
        for node in 0..tree.n_nodes() {
            let label = labels[node];
            let Some((split, _)) = tree.split(node) else {
                values[first_leaf + usize::from(label)] = leaf_value(&tree.leaf(node)?);
                continue;
            };
            let place = columns.partition_point(|own| own.column < split.column());
            steps.push(Step { label, place: place as u32, test: Test::new(split, &columns[place].edges) });
            labels.extend([label, u8::try_from(steps.len()).ok()?]);
        }
        Some(Self { steps, first_leaf })
    }
}

impl Test {
    fn new(split: &Split, edges: &Edges) -> Self {
        if let Split::Numeric { threshold, missing, .. } = *split {
            let (shift, mut bin) = (u8::from(missing == Side::Left), [0]);
            edges.apply(&[threshold], 1, &mut bin);
            return Self::Above { shift, last_left: bin[0] + shift };
        }
        let goes_right = |at: usize| split.side(at.checked_sub(1).map_or(f64::NAN, |code| code as f64)) as u8;
        let page = |first: usize| Bytes(std::array::from_fn(|at| goes_right(first + at)));
        Self::Table((0..=edges.n_bins()).step_by(LANES).map(page).collect())
    }
}

impl Bytes {
    const ZERO: Self = Self([0; LANES]);

    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> u8x64<S> {
        u8x64::load_array_ref(simd, &self.0)
    }
}

/// The labels after split number `step`, counted from 0, which divides the lanes that have `label`.
#[inline(always)]
fn divide<S: Simd>(labels: u8x64<S>, label: u8x64<S>, goes_right: mask8x64<S>, step: usize) -> u8x64<S> {
    (labels.simd_eq(label) & goes_right).select(u8x64::splat(labels.simd, step as u8 + 1), labels)
}

/// The bytes at `places` in a table of up to four pages.
#[inline(always)]
fn look_up<S: Simd>(pages: &[Bytes], mut places: u8x64<S>) -> u8x64<S> {
    let mut found = u8x64::splat(places.simd, 0);
    for page in pages {
        found |= page.load(places.simd).swizzle_dyn_precise(places);
        places -= LANES as u8;
    }
    found
}
