//! Cells as 32-bit keys, which halve the size of a node and still decide exactly.
//!
//! A number's key is its `f32`, rounded to odd: the key is even only if it stands for exactly that number. Keys never
//! reverse the order of two numbers, so only equal odd keys leave a comparison open, and the plain split settles those.

use fearless_simd::dispatch;
use tamiz_core::{Features, Float, Storage, simd};

use super::ReadColumns;
use crate::Layout;

/// A column with more levels than this gets no bitmaps, and its splits are always left open.
pub(super) const MAX_BITMAP_LEVELS: u32 = 2048;

/// The key of every cell of such a column, and of its splits.
pub(super) const ALWAYS_OPEN: u32 = 1;

/// The key of 0, and of a column's first level. Keys are unsigned, since a walk can then add a comparison's carry.
pub(super) const ZERO: u32 = 1 << 31;

const MISSING_LEFT: u32 = u32::MIN;
const MISSING_RIGHT: u32 = u32::MAX;

/// Cells are converted this many at a time, to stay in the first-level cache.
const CELLS_PER_PASS: usize = 2048;

/// No number's key is above that of `f32::MAX`.
#[inline(always)]
pub(super) fn key<F: Float>(number: F) -> u32 {
    let (number, size) = (number.into(), number.into().abs());
    let nearest = size as f32;
    let mut magnitude = nearest.to_bits();
    if size_of::<F>() > size_of::<f32>() {
        magnitude = (magnitude - u32::from(f64::from(nearest) > size)) | u32::from(f64::from(nearest) != size);
    }
    let key = if number < 0.0 { ZERO.wrapping_sub(magnitude) } else { ZERO.wrapping_add(magnitude) };
    if number.is_nan() { MISSING_LEFT } else { key }
}

/// How the cells of a row become keys.
#[derive(Debug, Clone)]
pub(super) struct KeyFormat {
    pub(super) columns: ReadColumns,
    /// A column's place fits in this many bits.
    pub(super) column_bits: u32,
    /// Each categorical column's place and its number of levels. A missing cell counts as the next level.
    categorical: Vec<(usize, u32)>,
}

impl KeyFormat {
    pub(super) fn new(layout: &Layout, columns: ReadColumns) -> Self {
        let categorical =
            columns.iter().enumerate().filter_map(|(place, column)| Some((place, layout.n_levels(column)?)));
        Self { categorical: categorical.collect(), column_bits: columns.count().next_power_of_two().ilog2(), columns }
    }

    /// Converts whole rows, and returns whether a numeric cell is missing.
    #[inline]
    fn convert<F: Float>(&self, cells: &[F], keys: &mut [u32]) -> bool {
        dispatch!(simd::level(), _ => {
            keys.iter_mut().zip(cells).for_each(|(slot, &cell)| *slot = key(cell));
            for &(column, n_levels) in &self.categorical {
                for (slot, &code) in keys[column..].iter_mut().zip(&cells[column..]).step_by(self.columns.count()) {
                    let place = if code.into().is_nan() { n_levels } else { n_levels.min(code.into() as u32) };
                    *slot = if n_levels > MAX_BITMAP_LEVELS { ALWAYS_OPEN } else { ZERO + place };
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
    keys: Vec<u32>,
    stride: usize,
    /// The bits of a node's link that give the key's place in its row.
    place_mask: u32,
    cells: Vec<f64>,
}

impl KeyBlock {
    #[inline]
    pub(super) fn fill_with_row(&mut self, format: &KeyFormat, cells: &[f64]) {
        // With room for the second copy from the start, a first missing cell allocates nothing.
        self.make_room(3 << format.column_bits);
        let keys = &mut self.keys[..format.columns.count()];
        let has_gaps = format.columns.of_row(cells, |cells| format.convert(cells, keys));
        self.arrange(format, 1, has_gaps);
    }

    pub(super) fn fill(&mut self, format: &KeyFormat, x: &Features<'_>, first: usize, n_rows: usize) {
        let width = format.columns.count();
        self.make_room(n_rows * width + (1 << format.column_bits));
        let (rows_per_pass, mut has_gaps) = (CELLS_PER_PASS.div_ceil(width).max(8), false);
        let singles = if let Storage::F32(matrix) = x.storage() { matrix.as_slice() } else { None };
        let passes = self.keys[..n_rows * width].chunks_mut(rows_per_pass * width);
        for (first, keys) in (first..).step_by(rows_per_pass).zip(passes) {
            has_gaps |= match singles.filter(|_| width == x.n_columns()) {
                Some(cells) => format.convert(&cells[first * width..], keys),
                None => {
                    format.convert(format.columns.of_rows(x, first..first + keys.len() / width, &mut self.cells), keys)
                }
            };
        }
        self.arrange(format, n_rows, has_gaps);
    }

    /// Where a row's keys start.
    #[inline(always)]
    pub(super) fn start_of(&self, row: u32) -> u32 {
        row * self.stride as u32
    }

    /// The keys that any link can point to, from a row's start. They may run on into the next row's.
    #[inline(always)]
    pub(super) fn row_at(&self, start: u32) -> RowKeys<'_> {
        RowKeys { keys: &self.keys[start as usize..][..self.place_mask as usize + 1], place_mask: self.place_mask }
    }

    fn make_room(&mut self, n_keys: usize) {
        self.keys.resize(n_keys.max(self.keys.len()), 0);
    }

    #[inline]
    fn arrange(&mut self, format: &KeyFormat, n_rows: usize, has_gaps: bool) {
        let (width, second_copy) = (format.columns.count(), 1 << format.column_bits);
        (self.stride, self.place_mask) = (width, second_copy as u32 - 1);
        if !has_gaps {
            return;
        }
        (self.stride, self.place_mask) = (second_copy + width, 2 * second_copy as u32 - 1);
        self.make_room(n_rows * self.stride + second_copy);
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

/// One row's keys. Their length is one more than the mask, so that reading one needs no check.
#[derive(Clone, Copy, Default)]
pub(super) struct RowKeys<'a> {
    keys: &'a [u32],
    place_mask: u32,
}

impl RowKeys<'_> {
    #[inline(always)]
    pub(super) fn get(self, link: u32) -> u32 {
        self.keys[link as usize & self.place_mask as usize]
    }
}
