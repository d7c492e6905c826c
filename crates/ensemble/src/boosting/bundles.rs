//! Columns as one byte in each row.
//!
//! Columns that are never away from their commonest bin in the same row, such as one-hot ones, share a byte, which is
//! called a *lane*. Its value is 0 if all of them are at their commonest, and otherwise the one's offset plus its bin.
//!
//! A histogram costs one store for each byte of a row. So in the rows, two lanes of few values are the halves of one byte.

use rayon::prelude::*;
use tamiz_core::memory;

use super::binned::{Feature, Group, GroupRows, Source};
use super::columns::{BinnedColumn, ROWS_PER_TASK};

/// The bytes of one group, whose histograms together are about the size of the first-level cache.
const GROUP: usize = 16;

/// The values of half a byte.
pub(super) const NIBBLE: usize = 16;

/// A column can share a lane if at most one row in this many is away from its commonest bin, or if it has two bins.
const SPARSE: usize = 4;
const LANES_TRIED: usize = 16;

/// A column of more bins would leave a lane little room for others.
const MAX_SHARING_BINS: usize = 64;

struct Lane {
    values: Vec<u8>,
    n_values: usize,
    is_shared: bool,
}

/// Puts the columns in lanes and those in groups. Returns the groups, and each lane's value in each row.
pub(super) fn group(columns: Vec<BinnedColumn>, n_rows: usize, min_groups: usize) -> (Vec<Group>, Vec<Vec<u8>>) {
    let mut lanes = Vec::new();
    let features: Vec<Feature> = columns.into_iter().map(|column| place(&mut lanes, column, n_rows)).collect();
    let (plans, mut homes) = (plan_groups(&lanes, min_groups), vec![(0, 0); lanes.len()]);
    for (group, (_, order)) in plans.iter().enumerate() {
        order.iter().enumerate().for_each(|(at, &lane)| homes[lane] = (group, at));
    }
    let groups = plans.par_iter().map(|(n_pairs, order)| {
        let own: Vec<&Lane> = order.iter().map(|&lane| &lanes[lane]).collect();
        let rows = GroupRows::Bytes { n_pairs: *n_pairs, bytes: interleave(&own, *n_pairs) };
        Group { rows, n_values: own.iter().map(|lane| lane.n_values).collect(), features: Vec::new() }
    });
    let mut groups: Vec<Group> = groups.collect();
    for feature in features {
        let (group, lane) = homes[feature.lane];
        groups[group].features.push(Feature { lane, ..feature });
    }
    (groups, lanes.into_iter().map(|lane| lane.values).collect())
}

/// Finds a lane for a column, among all lanes.
fn place(lanes: &mut Vec<Lane>, mut column: BinnedColumn, n_rows: usize) -> Feature {
    let (bins, n_values, commonest) = (column.take_bins(n_rows), column.n_values(), column.commonest);
    if n_values > MAX_SHARING_BINS || (n_values > 2 && column.n_elsewhere * SPARSE > n_rows) {
        let at = lanes.len();
        lanes.push(Lane { values: bins, n_values, is_shared: false });
        return Feature { implied: None, ..Feature::new(column, at, 0, Source::Lane(at)) };
    }
    let clashes = |lane: &Lane| {
        let mut blocks = lane.values.chunks(ROWS_PER_TASK).zip(bins.chunks(ROWS_PER_TASK));
        blocks.any(|(values, bins)| {
            values.iter().zip(bins).fold(false, |found, (&value, &bin)| found | (value != 0) & (bin != commonest))
        })
    };
    let has_room = |&at: &usize| lanes[at].is_shared && lanes[at].n_values + n_values <= 256;
    let mut open = (0..lanes.len()).rev().filter(has_room).take(LANES_TRIED);
    let at = open.find(|&at| !clashes(&lanes[at])).unwrap_or_else(|| {
        lanes.push(Lane { values: vec![0; n_rows], n_values: 1, is_shared: true });
        lanes.len() - 1
    });
    let offset = lanes[at].n_values;
    lanes[at].n_values += n_values;
    for (value, &bin) in lanes[at].values.iter_mut().zip(&bins) {
        *value = if bin == commonest { *value } else { bin.wrapping_add(offset as u8) };
    }
    Feature::new(column, at, offset, Source::Lane(at))
}

/// Deals the bytes out to groups in turn. Gives each group's number of pairs, and its lanes in their order there.
fn plan_groups(lanes: &[Lane], min_groups: usize) -> Vec<(usize, Vec<usize>)> {
    let (mut halves, mut wholes): (Vec<usize>, Vec<usize>) =
        (0..lanes.len()).partition(|&at| lanes[at].n_values <= NIBBLE);
    wholes.extend(halves.split_off(halves.len() / 2 * 2));
    let (pairs, n_bytes) = (halves.as_chunks::<2>().0, halves.len() / 2 + wholes.len());
    let n_groups = n_bytes.div_ceil(GROUP).next_multiple_of(min_groups).min(n_bytes);
    let plan = |group: usize| {
        let (paired, whole): (Vec<usize>, Vec<usize>) =
            (group..n_bytes).step_by(n_groups).partition(|&byte| byte < pairs.len());
        let half = |side: usize| paired.iter().map(move |&byte| pairs[byte][side]);
        (paired.len(), half(0).chain(half(1)).chain(whole.iter().map(|byte| wholes[byte - pairs.len()])).collect())
    };
    (0..n_groups).map(plan).collect()
}

fn interleave(lanes: &[&Lane], n_pairs: usize) -> Vec<u8> {
    let stride = (lanes.len() - n_pairs).next_power_of_two();
    let mut rows = memory::zeroed::<u8>(stride * lanes[0].values.len());
    rows.par_chunks_mut(ROWS_PER_TASK * stride).enumerate().for_each(|(block, rows)| {
        for (at, lane) in lanes.iter().enumerate() {
            let (byte, factor) = if at < n_pairs { (at, NIBBLE as u8) } else { (at - n_pairs, 1) };
            let values = rows.chunks_exact_mut(stride).zip(&lane.values[block * ROWS_PER_TASK..]);
            values.for_each(|(row, &value)| row[byte] += value * factor);
        }
    });
    rows
}
