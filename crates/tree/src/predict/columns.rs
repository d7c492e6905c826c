//! The columns that prediction converts, which on wide data are only those that some tree reads.

use std::ops::Range;

use tamiz_core::Features;

use crate::{Split, Tree};

/// Picking out one cell costs about as much as converting this many in a run.
const CELLS_PER_PICK: usize = 4;

/// The columns that some trees read, or all columns if those are a good part of them.
#[derive(Debug, Clone)]
pub struct ReadColumns {
    /// They ascend.
    few: Option<Vec<usize>>,
    len: usize,
}

impl ReadColumns {
    /// The trees' columns must be below `n_columns`.
    pub(super) fn new(trees: &[Tree], n_columns: usize) -> Self {
        // A leaf looks at the first column, so that one is always there.
        let (mut is_read, mut n_read) = (vec![false; n_columns], 0);
        for column in std::iter::once(0).chain(trees.iter().flat_map(Tree::splits).map(Split::column)) {
            n_read += usize::from(!std::mem::replace(&mut is_read[column], true));
            if n_read * CELLS_PER_PICK >= n_columns {
                return Self { few: None, len: n_columns };
            }
        }
        Self { few: Some((0..n_columns).filter(|&column| is_read[column]).collect()), len: n_read }
    }

    /// How many they are.
    pub fn count(&self) -> usize {
        self.len
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = usize> {
        (0..self.len).map(|place| self.few.as_ref().map_or(place, |few| few[place]))
    }

    /// The place among these of a column that a tree reads.
    #[inline]
    pub fn place_of(&self, column: usize) -> usize {
        self.few.as_ref().map_or(column, |few| few.partition_point(|&other| other < column))
    }

    /// These cells of some rows, row after row.
    ///
    /// # Panics
    /// If a row or a column does not exist.
    pub fn of_rows<'r>(&self, x: &'r Features<'_>, rows: Range<usize>, buffer: &'r mut Vec<f64>) -> &'r [f64] {
        let Some(few) = &self.few else { return x.rows(rows, buffer) };
        buffer.resize(rows.len() * few.len(), 0.0);
        rows.zip(buffer.chunks_exact_mut(few.len())).for_each(|(row, out)| x.read_cells(row, few, out));
        buffer
    }

    /// Lends `work` these cells of one row.
    #[inline]
    pub(super) fn of_row<R>(&self, cells: &[f64], work: impl FnOnce(&[f64]) -> R) -> R {
        match &self.few {
            None => work(&cells[..self.len]),
            Some(few) => tamiz_core::Row::new(cells).with_columns(few, |row| work(row.cells())),
        }
    }
}
