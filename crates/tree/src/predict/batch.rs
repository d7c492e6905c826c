//! Many rows through all trees, a block of rows at a time.

use rayon::prelude::*;
use tamiz_core::{Features, most_likely};

use super::keys::KeyBlock;
use super::walk::{LANES, Walker};
use super::{FEW_ROWS, Grove, WALKS_PER_TASK};

/// The keys and outputs of one block of rows stay in the second-level cache while every tree passes over them.
const BLOCK_BYTES: usize = 384 << 10;

/// A tree that is larger than that stays in the cache itself, while blocks this many times its size pass in order.
const BLOCK_PER_TREE: usize = 16;
const MAX_BLOCK_BYTES: usize = 32 << 20;

/// Trees between two looks at which rows' classes are beyond doubt.
const TREES_PER_LOOK: usize = 6;

struct Batch<'a> {
    grove: &'a Grove,
    x: Features<'a>,
    /// The sums of one row.
    width: usize,
    block_rows: usize,
}

#[derive(Default)]
struct Block {
    keys: KeyBlock,
    walker: Walker,
    /// The rows that still go through the trees.
    open: Vec<u32>,
}

impl Grove {
    /// [`add_row`](Self::add_row) for each row, in parallel, with `width` sums for each.
    ///
    /// # Panics
    /// As for `add_row`, or if `sums` is for more rows than there are.
    pub fn add_rows(&self, x: &Features<'_>, width: usize, sums: &mut [f64]) {
        let batch = Batch::new(self, x, width);
        let blocks = sums.par_chunks_mut(batch.block_rows * width).enumerate();
        blocks.for_each_init(Block::default, |block, (index, sums)| batch.add(index, block, sums, false));
    }

    /// Each row's likeliest class. A row leaves once the trees to come could not change that.
    pub(super) fn elect(&self, x: &Features<'_>, classes: &mut [u32]) {
        let batch = Batch::new(self, x, self.n_outputs);
        let blocks = classes.par_chunks_mut(batch.block_rows).enumerate();
        blocks.for_each_init(<(Block, Vec<f64>)>::default, |(block, sums), (index, classes)| {
            sums.clear();
            sums.resize(classes.len() * batch.width, 0.0);
            batch.add(index, block, sums, true);
            self.average(sums);
            classes
                .iter_mut()
                .zip(sums.chunks_exact(batch.width))
                .for_each(|(class, own)| *class = most_likely(own) as u32);
        });
    }
}

impl<'a> Batch<'a> {
    fn new(grove: &'a Grove, x: &'a Features<'_>, width: usize) -> Self {
        let n_rows = x.n_rows();
        let tree_bytes =
            grove.packed.iter().map(|tree| size_of_val(&tree.nodes[..])).sum::<usize>() / grove.trees.len();
        let bytes =
            if tree_bytes > BLOCK_BYTES { MAX_BLOCK_BYTES.min(BLOCK_PER_TREE * tree_bytes) } else { BLOCK_BYTES };
        let most_rows = (bytes / (4 * grove.format.columns.count() + 8 * width)).max(FEW_ROWS);
        let n_threads = if n_rows * grove.trees.len() < 2 * WALKS_PER_TASK { 1 } else { rayon::current_num_threads() };
        let n_blocks = n_rows.div_ceil(most_rows).next_multiple_of(n_threads).max(1);
        Self { grove, x: x.view(), width, block_rows: n_rows.div_ceil(n_blocks).max(FEW_ROWS) }
    }

    /// Takes the rows of one block, tree by tree.
    fn add(&self, index: usize, Block { keys, walker, open }: &mut Block, sums: &mut [f64], only_to_elect: bool) {
        let (grove, width, first) = (self.grove, self.width, index * self.block_rows);
        keys.fill(&grove.format, &self.x, first, sums.len() / width);
        open.clear();
        open.extend(0..(sums.len() / width) as u32);
        for (n_done, ((tree, packed), turn)) in
            grove.trees.iter().zip(grove.packed.iter()).zip(grove.turns(width)).enumerate()
        {
            if only_to_elect && 2 * n_done > grove.trees.len() && n_done.is_multiple_of(TREES_PER_LOOK) {
                keep_if(open, |row| grove.is_in_doubt(&sums[row * width..][..width], n_done));
            }
            packed.warm_up(open.len());
            for rows in open.chunks(LANES) {
                let cell = |lane: usize, column: usize| self.x.cell(first + rows[lane] as usize, column);
                for (lane, (&leaf, &row)) in walker.rows(keys, tree, packed, rows, &cell).iter().zip(rows).enumerate() {
                    let sums = &mut sums[row as usize * width + turn..];
                    grove.add_votes(tree, packed, leaf, |column| cell(lane, column), sums);
                }
            }
        }
    }
}

/// `retain`, without a branch to guess.
fn keep_if(rows: &mut Vec<u32>, wanted: impl Fn(usize) -> bool) {
    let mut n_kept = 0;
    for at in 0..rows.len() {
        rows[n_kept] = rows[at];
        n_kept += usize::from(wanted(rows[at] as usize));
    }
    rows.truncate(n_kept);
}
