//! Rare columns, such as counts of words, as a list for each row of those that are away from their commonest bin.

use rayon::prelude::*;
use tamiz_core::group_by_key;

use super::binned::{Feature, Group, GroupRows, Source};
use super::columns::{BinnedColumn, Cells};

/// The histograms of this many lanes fill the second-level cache.
const LANES_PER_GROUP: usize = 256;

/// Each group is a pass over the rows, so there are no more than leave a row about this many cells in each.
const CELLS_PER_GROUP: usize = 4;

/// Deals the columns out to groups in turn.
pub(super) fn group(columns: Vec<BinnedColumn>, n_rows: usize, min_groups: usize) -> Vec<Group> {
    let n_lanes = columns.iter().map(BinnedColumn::n_values).sum::<usize>().div_ceil(256);
    let cells_per_row = columns.iter().map(|column| column.n_elsewhere).sum::<usize>().div_ceil(n_rows);
    let n_groups =
        n_lanes.div_ceil(LANES_PER_GROUP).min(cells_per_row.div_ceil(CELLS_PER_GROUP)).next_multiple_of(min_groups);
    let mut dealt: Vec<Vec<BinnedColumn>> = (0..n_groups).map(|_| Vec::new()).collect();
    columns.into_iter().enumerate().for_each(|(at, column)| dealt[at % n_groups].push(column));
    dealt.into_par_iter().map(|columns| list(columns, n_rows)).collect()
}

/// Lays the columns' bins end to end in lanes.
fn list(columns: Vec<BinnedColumn>, n_rows: usize) -> Group {
    let (mut n_values, mut features) = (Vec::<usize>::new(), Vec::new());
    for mut column in columns {
        let offset = n_values.pop_if(|used| *used + column.n_values() <= 256).unwrap_or(0);
        n_values.push(offset + column.n_values());
        if let Cells::Elsewhere(cells) = &mut column.cells {
            let source = Source::Elsewhere(std::mem::take(cells));
            features.push(Feature::new(column, n_values.len() - 1, offset, source));
        }
    }
    let all = features.iter().flat_map(|feature| {
        let cells = if let Source::Elsewhere(cells) = &feature.source { &cells[..] } else { &[] };
        cells.iter().map(|&(row, bin)| (row as usize, (feature.lane << 8 | feature.offset) as u32 + u32::from(bin)))
    });
    let (starts, cells) = group_by_key(all, n_rows);
    Group { rows: GroupRows::Lists { starts, cells }, n_values, features }
}
