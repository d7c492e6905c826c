//! The lowest and highest value of each column, at the speed of reading them.

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::{Groups, summarise};
use crate::{Features, simd};

/// Cells that are compared as one flat run, with a lowest and highest for each of them.
const CELLS_PER_PASS: usize = 512;
const PASSES_PER_TASK: usize = 256;

/// Each column's lowest and highest value among the rows that carry weight, or zeros if it has none.
pub fn ranges(x: &Features<'_>, weights: Option<&[f64]>) -> Vec<[f64; 2]> {
    if weights.is_some() || x.as_sparse().is_some() {
        return summarise(x, Groups::one(weights)).iter().map(|summary| [summary.low, summary.high]).collect();
    }
    let (width, none) = (x.n_columns(), [f64::INFINITY, f64::NEG_INFINITY]);
    let pass_rows = CELLS_PER_PASS.div_ceil(width.max(1));
    let passes = (0..x.n_rows()).into_par_iter().step_by(pass_rows).with_min_len(PASSES_PER_TASK);
    let tasks = passes.fold(
        || (none.map(|end| vec![end; pass_rows * width]), Vec::new()),
        |([mut lows, mut highs], mut buffer), first| {
            let cells = x.rows(first..x.n_rows().min(first + pass_rows), &mut buffer);
            dispatch!(simd::level(), _ => for ((low, high), &cell) in lows.iter_mut().zip(&mut highs).zip(cells) {
                (*low, *high) = (if cell < *low { cell } else { *low }, if cell > *high { cell } else { *high });
            });
            ([lows, highs], buffer)
        },
    );
    let mut ranges = vec![none; width];
    for ([lows, highs], _) in tasks.collect::<Vec<_>>() {
        for (at, (low, high)) in lows.into_iter().zip(highs).enumerate() {
            let [lowest, highest] = &mut ranges[at % width];
            (*lowest, *highest) = (low.min(*lowest), high.max(*highest));
        }
    }
    // Adding 0 turns -0 into 0, whichever a thread met first.
    ranges.into_iter().map(|range| if range == none { [0.0; 2] } else { range.map(|end| end + 0.0) }).collect()
}
