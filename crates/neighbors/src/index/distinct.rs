//! Equal points merged, so that an index holds each place once.

use std::hash::{BuildHasher, Hasher};

use rayon::prelude::*;
use tamiz_core::{Float, group_by_key};

use crate::points::{Points, with_cells};

const CELLS_PER_TASK: usize = 1 << 15;
const EMPTY: u32 = u32::MAX;

/// The rows at each distinct point, ascending.
#[derive(Debug)]
pub(crate) struct Distinct {
    rows: Vec<u32>,
    starts: Vec<u32>,
}

impl Distinct {
    pub(super) fn new(points: &Points, width: usize) -> Self {
        let (group_of_row, n_groups) = with_cells!(points, cells => number_equal_points(cells, width));
        let (starts, rows) = group_by_key(group_of_row.iter().map(|&group| group as usize).zip(0..), n_groups);
        Self { rows, starts: starts.into_iter().map(|start| start as u32).collect() }
    }

    pub(super) fn len(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub(super) fn rows(&self, point: usize) -> &[u32] {
        &self.rows[self.starts[point] as usize..self.starts[point + 1] as usize]
    }

    /// The first row at each point.
    pub(super) fn representatives(&self) -> Vec<u32> {
        (0..self.len()).map(|point| self.rows(point)[0]).collect()
    }

    /// The same points, numbered by their place in `order`.
    pub(super) fn reordered(&self, order: &[u32]) -> Self {
        let (mut rows, mut starts) = (Vec::with_capacity(self.rows.len()), vec![0]);
        starts.extend(order.iter().map(|&point| {
            self.rows(point as usize).iter().for_each(|&row| rows.push(row));
            rows.len() as u32
        }));
        Self { rows, starts }
    }
}

/// A number for each point, shared by equal ones, and how many numbers there are.
fn number_equal_points<F: Float>(cells: &[F], width: usize) -> (Vec<u32>, usize) {
    let keys = foldhash::fast::RandomState::default();
    let hashes = cells.par_chunks_exact(width).with_min_len(CELLS_PER_TASK.div_ceil(width)).map(|point| {
        let mut hasher = keys.build_hasher();
        let ((pairs, odd), bits) = (point.as_chunks::<2>(), |cell: F| cell.into().to_bits());
        pairs.iter().for_each(|&[a, b]| hasher.write_u128(u128::from(bits(a)) << 64 | u128::from(bits(b))));
        odd.iter().for_each(|&cell| hasher.write_u64(bits(cell)));
        hasher.finish() as u32
    });
    // Each row's hash gives way to its number. The table holds first rows, and is at most half full.
    let mut numbers: Vec<u32> = hashes.collect();
    let (mut table, mut n_groups) = (vec![(EMPTY, 0); (2 * numbers.len()).next_power_of_two()], 0);
    let (mask, point) = (table.len() - 1, |row: usize| &cells[row * width..][..width]);
    for row in 0..numbers.len() {
        let (hash, mut slot) = (numbers[row], numbers[row] as usize & mask);
        numbers[row] = loop {
            match table[slot] {
                (EMPTY, _) => {
                    (table[slot], n_groups) = ((row as u32, hash), n_groups + 1);
                    break n_groups - 1;
                }
                (first, seen) if seen == hash && point(first as usize) == point(row) => break numbers[first as usize],
                _ => slot = (slot + 1) & mask,
            }
        };
    }
    (numbers, n_groups as usize)
}
