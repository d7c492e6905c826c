//! Cells as 32-bit keys, which halve the size of a node and still decide exactly.
//!
//! A number's key is its `f32`, rounded to odd: the key is even only if it stands for exactly that number. Keys never
//! reverse the order of two numbers, so only equal odd keys leave a comparison open, and the plain split settles those.

use std::cell::RefCell;

use fearless_simd::dispatch;
use tamiz_core::{Features, simd};

use super::ReadColumns;
use crate::Layout;

/// A column with more levels than this gets no bitmaps, and its splits are always left open.
pub(super) const MAX_BITMAP_LEVELS: u32 = 2048;

/// The key of every cell of such a column, and of its splits.
pub(super) const ALWAYS_OPEN: i32 = 1;

const MISSING_LEFT: i32 = i32::MIN;
const MISSING_RIGHT: i32 = i32::MAX;

/// Cells are converted this many at a time, to stay in the first-level cache.
const CELLS_PER_PASS: usize = 2048;

/// No number's key is above that of `f32::MAX`.
#[inline(always)]
pub(super) fn key(number: f64) -> i32 {
    let nearest = number.abs() as f32;
    let toward_zero = nearest.to_bits().cast_signed() - i32::from(f64::from(nearest) > number.abs());
    let magnitude = toward_zero | i32::from(f64::from(nearest) != number.abs());
    let signed = if number < 0.0 { magnitude.wrapping_neg() } else { magnitude };
    if number.is_nan() { MISSING_LEFT } else { signed }
}

/// How the cells of a row become keys.
#[derive(Debug, Clone)]
pub(super) struct KeyFormat {
    pub(super) columns: ReadColumns,
    /// A column's place fits in this many bits.
    pub(super) column_bits: u32,
    /// Each categorical column's place and its number of levels. Its key is the code, or that number for a missing cell.
    categorical: Vec<(usize, u32)>,
}

impl KeyFormat {
    pub(super) fn new(layout: &Layout, columns: ReadColumns) -> Self {
        let categorical =
            columns.iter().enumerate().filter_map(|(place, column)| Some((place, layout.n_levels(column)?)));
        Self { categorical: categorical.collect(), column_bits: columns.count().next_power_of_two().ilog2(), columns }
    }

    pub(super) fn has_levels(&self) -> bool {
        !self.categorical.is_empty()
    }

    /// Converts whole rows, and returns whether a numeric cell is missing.
    #[inline]
    fn convert(&self, cells: &[f64], keys: &mut [i32]) -> bool {
        dispatch!(simd::level(), _ => {
            keys.iter_mut().zip(cells).for_each(|(slot, &cell)| *slot = key(cell));
            for &(column, n_levels) in &self.categorical {
                for (slot, &code) in keys[column..].iter_mut().zip(&cells[column..]).step_by(self.columns.count()) {
                    let place = if code.is_nan() { n_levels } else { n_levels.min(code as u32) };
                    *slot = if n_levels > MAX_BITMAP_LEVELS { ALWAYS_OPEN } else { place as i32 };
                }
            }
            keys.iter().fold(false, |found, &key| found | (key == MISSING_LEFT))
        })
    }
}

/// The keys of some rows, row after row.
///
/// A missing number's key is below all others. If there is one, each row has a second copy, `2^column_bits` further on,
/// where that key is above all others. A node reads the copy that sends it the right way.
#[derive(Default)]
pub(super) struct KeyBlock {
    pub(super) keys: Vec<i32>,
    pub(super) stride: usize,
    /// The bits of a node's link that give the key's place in its row.
    pub(super) place_mask: u32,
    pub(super) column_bits: u32,
    cells: Vec<f64>,
}

impl KeyBlock {
    /// Lends `work` the keys of one row, in memory that the thread keeps.
    pub(super) fn with_row(format: &KeyFormat, cells: &[f64], work: impl FnOnce(&Self)) {
        thread_local!(static BLOCK: RefCell<KeyBlock> = RefCell::default());
        BLOCK.with_borrow_mut(|block| {
            block.keys.resize(format.columns.count(), 0);
            // With room for the second copy from the start, a first missing cell allocates nothing.
            block.keys.reserve(1 << format.column_bits);
            let has_gaps = format.columns.of_row(cells, |cells| format.convert(cells, &mut block.keys));
            block.arrange(format, 1, has_gaps);
            work(block);
        });
    }

    pub(super) fn fill(&mut self, format: &KeyFormat, x: &Features<'_>, first: usize, n_rows: usize) {
        let rows_per_pass = CELLS_PER_PASS.div_ceil(format.columns.count()).max(8).min(n_rows);
        self.keys.resize(n_rows * format.columns.count(), 0);
        let mut has_gaps = false;
        for (first, keys) in
            (first..).step_by(rows_per_pass).zip(self.keys.chunks_mut(rows_per_pass * format.columns.count()))
        {
            let rows = first..first + keys.len() / format.columns.count();
            has_gaps |= format.convert(format.columns.of_rows(x, rows, &mut self.cells), keys);
        }
        self.arrange(format, n_rows, has_gaps);
    }

    fn arrange(&mut self, format: &KeyFormat, n_rows: usize, has_gaps: bool) {
        let (width, second_copy) = (format.columns.count(), 1 << format.column_bits);
        (self.stride, self.place_mask, self.column_bits) = (width, second_copy as u32 - 1, format.column_bits);
        if !has_gaps {
            return;
        }
        (self.stride, self.place_mask) = (second_copy + width, 2 * second_copy as u32 - 1);
        self.keys.resize(n_rows * self.stride, 0);
        for row in (0..n_rows).rev() {
            self.keys.copy_within(row * width..(row + 1) * width, row * self.stride);
            let (first, second) = self.keys[row * self.stride..][..self.stride].split_at_mut(second_copy);
            second
                .iter_mut()
                .zip(first)
                .for_each(|(to, from)| *to = if *from == MISSING_LEFT { MISSING_RIGHT } else { *from });
        }
    }
}
