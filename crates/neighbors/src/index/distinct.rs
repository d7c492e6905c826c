//! Equal points merged where they are many, so that an index holds each such place once.

use std::borrow::Cow;
use std::hash::{BuildHasher, Hasher};

use rayon::prelude::*;
use tamiz_core::random::{self, Rng};
use tamiz_core::{Float, group_by_key};

use super::Exact;
use crate::points::with_cells;

const CELLS_PER_TASK: usize = 1 << 15;
const EMPTY: u32 = u32::MAX;

/// A sample of this many times the root of the rows has about 32 repeats if every row has one twin.
const SAMPLE_PER_ROOT: f64 = 8.0;

/// Fewer repeats than this mean that under a fifth of the rows have a twin, and merging would not pay.
const FEW_REPEATS: usize = 6;

/// The rows at each point, ascending. Where few are equal, each row is a point of its own.
#[derive(Debug)]
pub(crate) struct Distinct {
    rows: Vec<u32>,
    /// Where each point's rows start, if any were merged.
    starts: Option<Vec<u32>>,
}

impl Distinct {
    pub(super) fn new(exact: Exact<'_>) -> Self {
        let (n_rows, width) = (exact.n_points(), exact.space.width());
        if !with_cells!(exact.points, cells => has_many_equal_points(cells, width)) {
            return Self {
                rows: (0..n_rows as u32).into_par_iter().with_min_len(CELLS_PER_TASK).collect(),
                starts: None,
            };
        }
        let (group_of_row, n_groups) =
            with_cells!(exact.points, cells => number_equal_points(cells, width, |row| row, n_rows));
        let (starts, rows) = group_by_key(group_of_row.iter().map(|&group| group as usize).zip(0..), n_groups);
        Self { rows, starts: Some(starts.into_iter().map(|start| start as u32).collect()) }
    }

    pub(super) fn len(&self) -> usize {
        self.starts.as_ref().map_or(self.rows.len(), |starts| starts.len() - 1)
    }

    #[inline]
    pub(super) fn rows(&self, point: usize) -> &[u32] {
        match &self.starts {
            Some(starts) => &self.rows[starts[point] as usize..starts[point + 1] as usize],
            None => &self.rows[point..=point],
        }
    }

    /// The first row at each point.
    pub(super) fn representatives(&self) -> Cow<'_, [u32]> {
        let Some(starts) = &self.starts else { return Cow::Borrowed(&self.rows) };
        starts[..starts.len() - 1].iter().map(|&start| self.rows[start as usize]).collect()
    }

    /// The same points, numbered by their place in `order`. They must not have been reordered before.
    pub(super) fn reordered(&self, order: Vec<u32>) -> Self {
        if self.starts.is_none() {
            return Self { rows: order, starts: None };
        }
        let (mut rows, mut starts) = (Vec::with_capacity(self.rows.len()), vec![0]);
        starts.extend(order.iter().map(|&point| {
            self.rows(point as usize).iter().for_each(|&row| rows.push(row));
            rows.len() as u32
        }));
        Self { rows, starts: Some(starts) }
    }
}

/// The sample is drawn at random, since an even one would miss twins that lie side by side.
fn has_many_equal_points<F: Float>(cells: &[F], width: usize) -> bool {
    let (n_rows, mut generator) = (cells.len() / width, random::stream(0, 0));
    let n_drawn = (SAMPLE_PER_ROOT * (n_rows as f64).sqrt()) as usize;
    let mut sample: Vec<usize> = (0..n_drawn).map(|_| generator.random_range(0..n_rows)).collect();
    sample.sort_unstable();
    sample.dedup();
    sample.len() - number_equal_points(cells, width, |at| sample[at], sample.len()).1 >= FEW_REPEATS
}

/// A number for each of `n_rows` listed rows, shared by equal ones, and how many numbers there are.
fn number_equal_points<F: Float>(
    cells: &[F],
    width: usize,
    listed: impl Fn(usize) -> usize + Sync,
    n_rows: usize,
) -> (Vec<u32>, usize) {
    let (keys, point) = (foldhash::fast::RandomState::default(), |row: usize| &cells[listed(row) * width..][..width]);
    let hashes = (0..n_rows).into_par_iter().with_min_len(CELLS_PER_TASK.div_ceil(width)).map(&point).map(|point| {
        let mut hasher = keys.build_hasher();
        let ((pairs, odd), bits) = (point.as_chunks::<2>(), |cell: F| cell.into().to_bits());
        pairs.iter().for_each(|&[a, b]| hasher.write_u128(u128::from(bits(a)) << 64 | u128::from(bits(b))));
        odd.iter().for_each(|&cell| hasher.write_u64(bits(cell)));
        hasher.finish() as u32
    });
    // Each row's hash gives way to its number. The table holds first rows, and is at most half full.
    let mut numbers: Vec<u32> = hashes.collect();
    let (mut table, mut n_groups) = (vec![(EMPTY, 0); (2 * numbers.len()).next_power_of_two()], 0);
    let mask = table.len() - 1;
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

#[cfg(test)]
mod tests {
    use super::has_many_equal_points;

    #[test]
    fn twins_side_by_side_and_one_crowded_point_are_noticed_and_a_rare_twin_is_not() {
        let has_many = |point: fn(u32) -> u32| {
            has_many_equal_points(&(0..100_000).map(|row| f64::from(point(row))).collect::<Vec<_>>(), 1)
        };
        assert!(has_many(|row| row / 2) && has_many(|row| row.max(1000)));
        assert!(!has_many(|row| if row < 1000 { row / 2 } else { row }));
    }
}
