//! Reading dense matrices of either precision, in any memory layout.

use fearless_simd::dispatch;
use ndarray::{Array2, ArrayView1, ArrayView2, Axis, CowArray, Ix2, s};

use super::Storage;
use crate::{memory, simd, try_share_out};

/// Cells that one task scans. Below eight tasks, waking a thread costs more than it saves.
const CELLS_PER_TASK: usize = 1 << 17;

/// `f32` or `f64`.
pub trait Float: Copy + Into<f64> + PartialOrd + Send + Sync + 'static {
    #[doc(hidden)]
    fn store(matrix: CowArray<'_, Self, Ix2>) -> Storage<'_>;
    #[doc(hidden)]
    fn is_infinite(self) -> bool;
}

impl Float for f32 {
    fn store(matrix: CowArray<'_, Self, Ix2>) -> Storage<'_> {
        Storage::F32(matrix)
    }

    #[inline(always)]
    fn is_infinite(self) -> bool {
        self.abs() == Self::INFINITY
    }
}

impl Float for f64 {
    fn store(matrix: CowArray<'_, Self, Ix2>) -> Storage<'_> {
        Storage::F64(matrix)
    }

    #[inline(always)]
    fn is_infinite(self) -> bool {
        self.abs() == Self::INFINITY
    }
}

/// Writes the rows from `first` on into `out`, row-major, until it is full.
pub(super) fn read_rows<F: Float>(matrix: ArrayView2<'_, F>, first: usize, out: &mut [f64]) {
    let width = matrix.ncols();
    if let Some(cells) = matrix.as_slice() {
        let cells = &cells[first * width..];
        return dispatch!(simd::level(), _ => out.iter_mut().zip(cells).for_each(|(to, &from)| *to = from.into()));
    }
    let block = matrix.slice(s![first..first + out.len() / width, ..]);
    for (column, cells) in block.axis_iter(Axis(1)).enumerate() {
        out[column..].iter_mut().step_by(width).zip(cells).for_each(|(to, &from)| *to = from.into());
    }
}

/// Writes the listed rows into `out`, row-major.
pub(super) fn read_listed_rows<F: Float>(matrix: ArrayView2<'_, F>, rows: &[usize], out: &mut [f64]) {
    let width = matrix.ncols();
    let Some(cells) = matrix.as_slice() else {
        for (column, cells) in matrix.axis_iter(Axis(1)).enumerate() {
            out[column..].iter_mut().step_by(width).zip(rows).for_each(|(to, &row)| *to = cells[row].into());
        }
        return;
    };
    dispatch!(simd::level(), _ => for (&row, out) in rows.iter().zip(out.chunks_exact_mut(width)) {
        convert(&cells[row * width..][..width], out);
    });
}

pub(super) fn read_cells<F: Float>(row: ArrayView1<'_, F>, columns: &[usize], out: &mut [f64]) {
    out.iter_mut().zip(columns).for_each(|(out, &column)| *out = row[column].into());
}

/// A copy of the listed rows.
pub(super) fn select<F: Float>(matrix: ArrayView2<'_, F>, rows: &[usize]) -> Array2<F> {
    let (Some(all), width) = (matrix.as_slice(), matrix.ncols()) else { return matrix.select(Axis(0), rows) };
    let mut cells = memory::with_capacity(rows.len() * width);
    rows.iter().for_each(|&row| cells.extend_from_slice(&all[row * width..][..width]));
    Array2::from_shape_vec((rows.len(), width), cells).expect("each row is whole")
}

/// Writes one column's cells from row `first` on into `out`.
pub(super) fn read_column<F: Float>(matrix: ArrayView2<'_, F>, column: usize, first: usize, out: &mut [f64]) {
    let cells = matrix.slice(s![first..first + out.len(), column]);
    ndarray::Zip::from(out).and(cells).for_each(|to, &from| *to = from.into());
}

/// Copies some columns, a block of rows at a time so that each cache line is fetched once.
pub(super) fn copy_columns<F: Float>(matrix: ArrayView2<'_, F>, columns: std::ops::Range<usize>) -> Vec<Vec<f64>> {
    const BLOCK_ROWS: usize = 256;
    let mut copies: Vec<Vec<f64>> = columns.clone().map(|_| Vec::with_capacity(matrix.nrows())).collect();
    for block in matrix.slice(s![.., columns]).axis_chunks_iter(Axis(0), BLOCK_ROWS) {
        for (copy, cells) in copies.iter_mut().zip(block.columns()) {
            copy.extend((0..cells.len()).map(|row| cells[row].into()));
        }
    }
    copies
}

/// Widens a short run. Overlapping the last chunk with the one before avoids a scalar tail.
#[inline(always)]
fn convert<F: Float>(cells: &[F], out: &mut [f64]) {
    const LANES: usize = 8;
    match (cells.last_chunk::<LANES>(), out.last_chunk_mut::<LANES>()) {
        (Some(cells), Some(out)) => *out = cells.map(Into::into),
        _ => return out.iter_mut().zip(cells).for_each(|(to, &from)| *to = from.into()),
    }
    out.as_chunks_mut::<LANES>()
        .0
        .iter_mut()
        .zip(cells.as_chunks::<LANES>().0)
        .for_each(|(out, cells)| *out = cells.map(Into::into));
}

/// The first infinite cell, as row and column.
pub(super) fn find_infinite<F: Float>(matrix: ArrayView2<'_, F>) -> Option<(usize, usize)> {
    if matrix.as_slice_memory_order().is_some_and(|cells| !has_infinite(cells)) {
        return None;
    }
    matrix.indexed_iter().find(|(_, cell)| cell.is_infinite()).map(|(at, _)| at)
}

pub(super) fn has_infinite<F: Float>(cells: &[F]) -> bool {
    let check = |(): &mut (), _, cells| if any_infinite(cells) { Err(()) } else { Ok(()) };
    try_share_out(cells.chunks(CELLS_PER_TASK), cells.len() >= 8 * CELLS_PER_TASK, check).is_err()
}

/// The same on this thread.
#[inline]
pub(super) fn any_infinite<F: Float>(cells: &[F]) -> bool {
    dispatch!(simd::level(), _ => cells.iter().fold(false, |found, cell| found | cell.is_infinite()))
}
