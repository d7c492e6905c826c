//! The training rows as points of a [`Space`].

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tamiz_core::distance::{Space, require_measurable};
use tamiz_core::{Features, Float, Result, Storage, memory};

/// Cells that one task copies: about a huge page.
const CELLS_PER_TASK: usize = 1 << 19;

/// Points end to end, in the precision that they came in.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Points {
    Single(Vec<f32>),
    Double(Vec<f64>),
}

impl Points {
    pub(crate) fn new(x: &Features<'_>, space: &Space) -> Result<Self> {
        let Storage::F32(matrix) = x.storage() else { return space.embed_all(x).map(Self::Double) };
        if !space.is_identity() {
            return space.embed_all(x).map(Self::Double);
        }
        let (matrix, width) = (matrix.as_standard_layout(), x.n_columns());
        let source = matrix.as_slice().expect("the layout is standard");
        let mut cells = memory::zeroed(source.len());
        let tasks = cells.par_chunks_mut(CELLS_PER_TASK).zip(source.par_chunks(CELLS_PER_TASK)).enumerate();
        let copied = tasks.map(|(task, (to, from))| {
            to.copy_from_slice(from);
            require_measurable(to, |at| ((task * CELLS_PER_TASK + at) / width, (task * CELLS_PER_TASK + at) % width))
        });
        copied.find_first(Result::is_err).unwrap_or(Ok(())).map(|()| Self::Single(cells))
    }

    pub(crate) fn n_cells(&self) -> usize {
        with_cells!(self, cells => cells.len())
    }

    pub(crate) fn are_measurable(&self) -> bool {
        with_cells!(self, cells => require_measurable(cells, |_| (0, 0)).is_ok())
    }

    #[inline]
    pub(crate) fn distance(&self, space: &Space, query: &[f64], point: usize) -> f64 {
        with_cells!(self, cells => space.distance(query, &cells[point * query.len()..][..query.len()]))
    }

    /// Copies a point into `out`, which is of its width.
    pub(crate) fn read(&self, point: usize, out: &mut [f64]) {
        fn widen<F: Float>(cells: &[F], out: &mut [f64]) {
            out.iter_mut().zip(cells).for_each(|(to, &from)| *to = from.into());
        }
        with_cells!(self, cells => widen(&cells[point * out.len()..], out));
    }
}

/// Runs `$work` with `$cells` as the slice of either precision.
macro_rules! with_cells {
    ($points:expr, $cells:ident => $work:expr) => {
        match $points {
            $crate::points::Points::Single($cells) => $work,
            $crate::points::Points::Double($cells) => $work,
        }
    };
}
pub(crate) use with_cells;
