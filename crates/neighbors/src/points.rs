//! The training rows as points of a [`Space`].

use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tamiz_core::distance::{Space, are_measurable, require_measurable};
use tamiz_core::{Features, Float, Result, Storage, memory};

/// Cells that are checked and then copied while they are in the cache.
const RUN: usize = 1024;

/// The runs of one task, which fill about a huge page.
const RUNS_PER_TASK: usize = 512;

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
        let ((runs, rest), has_fault) = (source.as_chunks::<RUN>(), AtomicBool::new(false));
        let check = |cells: &[f32]| {
            if !are_measurable(cells) {
                has_fault.store(true, Ordering::Relaxed);
            }
        };
        let mut copy = memory::with_capacity(runs.len() + 1);
        copy.par_extend(runs.par_iter().with_min_len(RUNS_PER_TASK).inspect(|run| check(*run)).copied());
        check(rest);
        if has_fault.into_inner() {
            require_measurable(source, |at| (at / width, at % width))?;
        }
        let mut cells = copy.into_flattened();
        cells.extend(rest);
        Ok(Self::Single(cells))
    }

    pub(crate) fn n_cells(&self) -> usize {
        with_cells!(self, cells => cells.len())
    }

    pub(crate) fn are_measurable(&self) -> bool {
        with_cells!(self, cells => are_measurable(cells))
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
