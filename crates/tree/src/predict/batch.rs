//! Many rows, cut into blocks for the threads and the cache.

use tamiz_core::{Features, even_block, most_likely, share_out};

use super::block::{Block, Purpose, Rows};
use super::{Grove, WALKS_FOR_THREADS};

/// The keys and outputs of one block of rows stay in the second-level cache while every tree passes over them.
const BLOCK_BYTES: usize = 384 << 10;

/// A tree that is larger than that stays in the cache itself, while blocks this many times its size pass in order.
const BLOCK_PER_TREE: usize = 16;
const MAX_BLOCK_BYTES: usize = 32 << 20;

/// Making this many keys takes about as long as one walk.
const KEYS_PER_WALK: usize = 24;

impl Grove {
    /// [`add_row`](Self::add_row) for each row, in parallel, with `width` sums for each.
    ///
    /// # Panics
    /// As for `add_row`, or if `sums` is for more rows than there are.
    pub fn add_rows(&self, x: &Features<'_>, width: usize, sums: &mut [f64]) {
        let n_rows = self.block_rows(x, width);
        share_out(sums.chunks_mut(n_rows * width), self.is_shared(x), |block, index, sums| {
            self.add_block(block, x, index * n_rows, (sums, width), Purpose::Outputs);
        });
    }

    /// Each row's likeliest class.
    pub(super) fn elect(&self, x: &Features<'_>, classes: &mut [u32]) {
        let (width, n_rows) = (self.n_outputs, self.block_rows(x, self.n_outputs));
        share_out(
            classes.chunks_mut(n_rows),
            self.is_shared(x),
            |(block, sums): &mut (Block, Vec<f64>), index, classes| {
                sums.clear();
                sums.resize(classes.len() * width, 0.0);
                self.add_block(block, x, index * n_rows, (sums, width), Purpose::Classes);
                self.average(sums);
                classes
                    .iter_mut()
                    .zip(sums.chunks_exact(width))
                    .for_each(|(class, own)| *class = most_likely(own) as u32);
            },
        );
    }

    fn is_shared(&self, x: &Features<'_>) -> bool {
        x.n_rows() * (self.trees.len() + self.format.columns.count() / KEYS_PER_WALK) >= WALKS_FOR_THREADS
    }

    fn block_rows(&self, x: &Features<'_>, width: usize) -> usize {
        let tree_bytes = size_of_val(&self.packed.nodes[..]) / self.trees.len();
        let bytes =
            if tree_bytes > BLOCK_BYTES { MAX_BLOCK_BYTES.min(BLOCK_PER_TREE * tree_bytes) } else { BLOCK_BYTES };
        let most_rows = bytes.div_ceil(4 * self.format.columns.count() + 8 * width);
        even_block(x.n_rows(), most_rows, self.is_shared(x))
    }

    fn add_block(
        &self,
        block: &mut Block,
        x: &Features<'_>,
        first: usize,
        (sums, width): (&mut [f64], usize),
        purpose: Purpose,
    ) {
        block.keys.fill(&self.format, x, first, sums.len() / width);
        block.add(self, Rows { cell: |row, column| x.cell(first + row, column), sums, width }, purpose);
    }
}
